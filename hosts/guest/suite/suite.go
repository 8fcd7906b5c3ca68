// Package suite runs one test of guest code: its saved failures, then its seeds, or else
// the one run that is to be replayed. It words the result.
package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// Test is a system under test, and what its language's host does for it.
type Test struct {
	Name string // with a slash before that of each subtest
	Options
	// Load makes a dry run of the code.
	Load func(scenarios.Options) (Program, error)
	// OptionName is that of a guest.Language.
	OptionName func(name string) string
	// SavedFolder has a folder of failure files for each test.
	SavedFolder string
	// Command words the command that replays a seed or a failure file. It is nil if there is none.
	Command func(what string) string
	// SourcePath says where the file of a guest.Position is.
	SourcePath func(file string) string
}

// Program is code that has had its dry run.
type Program struct {
	Scenario     *scenarios.Scenario
	NewSimulator func(*scenarios.Scenario) search.Simulator
	// Notices is what the host has to add to a verdict.
	Notices func() []string
}

// Run returns what there is to tell, even with an error. It heeds the variables of the environment.
func (t Test) Run(getenv func(string) string) (report string, passed bool, err error) {
	var outputs *files.Outputs
	if out := getenv(outVariable); out != "" && getenv(ReplayVariable) == "" {
		outputs = &files.Outputs{Dir: within(out, t.Name)}
		defer outputs.Release()
		if err := outputs.Claim(); err != nil {
			return "", false, err
		}
	}
	refuse := func(err error) error {
		if outputs == nil {
			return err
		}
		return errors.Join(err, outputs.Refuse(err.Error()))
	}
	s, err := newSubject(t, getenv)
	if err != nil {
		return "", false, refuse(err)
	}
	if what := getenv(ReplayVariable); what != "" {
		return s.replay(what)
	}
	defer showProgress(os.Stderr, s.Name, s.Seeds, s.runner.Runs)()
	scenario, err := s.savedThenSeeds()
	if scenario == nil {
		return "", false, refuse(err)
	}
	report = reports.Terminal{}.Account(scenario)
	if outputs != nil {
		suite := &result.Suite{Format: result.Format, Scenarios: []*result.Scenario{scenario}}
		if err != nil {
			suite.Stopped, suite.Error = "an error ended the test", err.Error()
		}
		report, err = report+"\nreport: "+outputs.Report()+"\n", errors.Join(err, outputs.Publish(suite))
	}
	return report, passes(scenario), err
}

func passes(s *result.Scenario) bool {
	return s.Verdict == result.Pass || s.Verdict == result.AsExpected
}

// Search returns what the seeds find, and uses no saved failure and no environment variable.
// The error is a mistake in the system, or says why no verdict can be given.
func (t Test) Search() ([]result.Finding, error) {
	s, err := newSubject(t, func(string) string { return "" })
	if err != nil {
		return nil, err
	}
	defer showProgress(os.Stderr, s.Name, s.Seeds, s.runner.Runs)()
	scenario, err := s.sweep(s.job)
	if err != nil {
		return nil, err
	}
	if scenario.Verdict == result.Inconclusive {
		return nil, errors.New(reports.Terminal{}.Account(scenario))
	}
	return scenario.Violations, nil
}

// subject is a test that is ready to run.
type subject struct {
	Test
	own      Program
	programs map[time.Time]Program // by date, as a saved failure keeps its own
	runner   search.Runner
	job      *search.Job
	paths    map[*search.Failure]string // of saved failures
}

// budgetPerSeed is what pairs of faults may cost for each seed, in steps of the simulator.
const budgetPerSeed = 8000

func newSubject(t Test, getenv func(string) string) (s *subject, err error) {
	if err := cmp.Or(t.check(t.OptionName), t.readEnvironment(getenv)); err != nil {
		return nil, err
	}
	s = &subject{Test: t, programs: map[time.Time]Program{}, paths: map[*search.Failure]string{}}
	if s.own, err = s.programOn(time.Time{}); err != nil {
		return nil, err
	}
	s.job = &search.Job{Scenario: s.own.Scenario}
	s.Seeds.Budget = budgetPerSeed * min(s.Seeds.Count, search.DefaultBudget/budgetPerSeed)
	s.runner = search.Runner{Workers: s.Workers, RerunAll: s.Twice, NewSimulator: s.newSimulator, Command: s.command, Runs: new(atomic.Int64)}
	return s, nil
}

// programOn returns the program whose runs begin on that date, unless the test sets its own.
func (s *subject) programOn(date time.Time) (program Program, err error) {
	o := s.scenario()
	o.Date = date
	if date = o.DateSet(); s.programs[date].Scenario == nil {
		s.programs[date], err = s.Load(o)
	}
	return s.programs[date], err
}

func (s *subject) newSimulator(scenario *scenarios.Scenario) search.Simulator {
	return s.programs[scenario.Spec.Date].NewSimulator(scenario)
}

func (s *subject) sweep(job *search.Job) (*result.Scenario, error) {
	scenario, err := s.runner.Sweep(context.Background(), job, s.Seeds)
	if scenario != nil { // as it is if only a file could not be written
		s.annotate(scenario)
	}
	return scenario, err
}

// annotate adds what only a guest has: its source, and its host's notices.
func (s *subject) annotate(scenario *result.Scenario) {
	for i := range scenario.Violations {
		f := &scenario.Violations[i]
		f.Code = s.sourceLine(f.Where)
		for j := range f.Others {
			f.Others[j].Code = s.sourceLine(f.Others[j].Where)
		}
	}
	phantom := func(f result.Finding) bool { return f.Kind == checker.PhantomMessage }
	if !scenario.Terms.OneRun && scenario.Figures.Owed == 0 && slices.ContainsFunc(scenario.Violations, phantom) {
		scenario.Setup.Notices = append(scenario.Setup.Notices, "no key was owed in any run, though messages were delivered: look at the test's owed first")
	}
	scenario.Setup.Notices = append(scenario.Setup.Notices, s.own.Notices()...)
}

func (s *subject) sourceLine(where string) string {
	colon := strings.LastIndex(where, ":")
	line, _ := strconv.Atoi(where[colon+1:])
	text, _ := os.ReadFile(s.SourcePath(where[:max(colon, 0)])) // a test may run far from its source
	return strings.TrimSpace(result.Script{FirstLine: 1, Text: string(text)}.Line("", line))
}

// replay shows one run as a timeline: that of a seed, or of a failure file.
func (s *subject) replay(what string) (report string, passed bool, err error) {
	job := s.job
	seed, notSeed := strconv.ParseUint(what, 10, 63)
	if notSeed != nil {
		if job, err = s.load(what); err != nil {
			return "", false, fmt.Errorf("%s: %w", ReplayVariable, err)
		}
	}
	run, err := s.runner.Replay(job, seed)
	if err != nil {
		return "", false, err
	}
	s.annotate(&run.Scenario)
	if dir := filepath.Dir(what); strings.HasPrefix(dir, filepath.Clean(s.SavedFolder)) && dir != within(s.SavedFolder, s.Name) {
		run.Setup.Notices = append(run.Setup.Notices, "this file was saved by another test than "+s.Name+": does the command lack an option of your own?")
	}
	var text strings.Builder
	err = reports.Terminal{}.Timeline(&text, run, reports.Filter{Brief: true})
	return text.String(), passes(&run.Scenario), err
}
