package simtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rmqsim/rmqsim/hosts/golang"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// Run tests a system under one seed after another. If a run breaks a guarantee, it
// fails t with the smallest story that does so, and a command that replays it.
//
// It saves each failure in the folder testdata/simtest/TESTNAME, and tries the saved
// ones first. So a test calls Run once: use subtests for several systems.
func Run(t testing.TB, describe func(*System), with ...Option) {
	t.Helper()
	if report, passed, err := runTest(t, describe, with); err != nil {
		t.Fatalf("\n%ssimtest: %v", report, err)
	} else if !passed {
		t.Fatalf("\n%s", report)
	} else {
		t.Logf("\n%s", report)
	}
}

func runTest(t testing.TB, describe func(*System), with []Option) (report string, passed bool, err error) {
	var outputs *files.Outputs
	if out := os.Getenv(outVariable); out != "" && os.Getenv(replayVariable) == "" {
		outputs = &files.Outputs{Dir: within(out, t.Name())}
		defer outputs.Release()
		if err := outputs.Claim(); err != nil {
			return "", false, err
		}
	}
	o, err := collect(with)
	if err != nil {
		return "", false, err
	}
	if err := o.readEnvironment(); err != nil {
		return "", false, err
	}
	s, err := newSubject(t, t.Name(), describe, o)
	if err != nil {
		return "", false, err
	}
	if what := os.Getenv(replayVariable); what != "" {
		return s.replay(what)
	}
	scenario, err := s.savedThenSeeds()
	if scenario == nil {
		return "", false, err
	}
	report = reports.Terminal{}.Account(scenario)
	if outputs != nil {
		suite := &result.Suite{Format: result.Format, Scenarios: []*result.Scenario{scenario}}
		if err != nil {
			suite.Stopped = "an error ended the test"
		}
		report, err = report+"\nreport: "+outputs.Report()+"\n", errors.Join(err, outputs.Publish(suite))
	}
	return report, passes(scenario), err
}

func passes(s *result.Scenario) bool {
	return s.Verdict == result.Pass || s.Verdict == result.AsExpected
}

// Finding is the runs that broke a guarantee in one way.
type Finding struct {
	Kind  string // such as "lost-message"; see docs/violations.md
	Cause string
	Story string
	Where string   // file:line of the code at fault, if it is known
	Lines []string // Where, and up to two other lines that take part
	Seed  uint64   // the first that shows it
}

// Search is Run for a caller that is no test. It returns what it finds, and uses no
// saved failure and no environment variable. The error is a mistake in the system,
// or says why no verdict can be given.
func Search(describe func(*System), with ...Option) ([]Finding, error) {
	o, err := collect(with)
	if err != nil {
		return nil, err
	}
	s, err := newSubject(nil, "the system", describe, o)
	if err != nil {
		return nil, err
	}
	scenario, err := s.sweep(s.job)
	if err != nil {
		return nil, err
	}
	if scenario.Verdict == result.Inconclusive {
		return nil, errors.New(reports.Terminal{}.Account(scenario))
	}
	var findings []Finding
	for _, f := range scenario.Violations {
		findings = append(findings, Finding{Kind: string(f.Kind), Cause: string(f.Cause), Story: f.Story, Where: f.Where, Lines: f.Lines, Seed: f.FirstSeed})
	}
	return findings, nil
}

// subject is a system that is ready to run.
type subject struct {
	*golang.Program
	name     string
	t        *testing.T
	describe func(*System)
	options  scenarios.Options
	programs map[time.Time]*golang.Program // by date, as a saved failure keeps its own
	runner   search.Runner
	job      *search.Job
	seeds    search.Seeds
	paths    map[*search.Failure]string // of saved failures
	rerun    string                     // the command that runs the test, if there is one
}

// budgetPerSeed is what pairs of faults may cost for each seed, in steps of the simulator.
const budgetPerSeed = 8000

func newSubject(tb testing.TB, name string, describe func(*System), o *options) (*subject, error) {
	t, isTest := tb.(*testing.T)
	if !isTest {
		t = new(testing.T) // synctest wants one, though nothing is reported to it
	}
	s := &subject{name: name, describe: describe, t: t, options: o.scenario, seeds: o.seeds, programs: map[time.Time]*golang.Program{}, paths: map[*search.Failure]string{}}
	var err error
	if s.Program, err = s.programOn(time.Time{}); err != nil {
		return nil, err
	}
	s.job = &search.Job{Scenario: s.Scenario}
	s.seeds.Budget = budgetPerSeed * min(s.seeds.Count, search.DefaultBudget/budgetPerSeed)
	s.runner = search.Runner{Workers: o.workers, RerunAll: o.twice, NewSimulator: s.newSimulator, Command: s.command}
	if tb != nil {
		s.rerun = rerunCommand(tb)
	}
	return s, nil
}

// programOn returns the program whose runs begin on that date, unless the test sets its own.
func (s *subject) programOn(date time.Time) (program *golang.Program, err error) {
	o := s.options
	o.Date = date
	if date = o.DateSet(); s.programs[date] == nil {
		s.programs[date], err = golang.NewProgram(s.t, s.name, func(b *golang.Definition) { s.describe(&System{b}) }, o)
	}
	return s.programs[date], err
}

func (s *subject) newSimulator(scenario *scenarios.Scenario) search.Simulator {
	return s.programs[scenario.Spec.Date].NewSimulator(scenario)
}

func (s *subject) sweep(job *search.Job) (*result.Scenario, error) {
	scenario, err := s.runner.Sweep(context.Background(), job, s.seeds)
	if scenario != nil { // as it is if only a file could not be written
		s.annotate(scenario)
	}
	return scenario, err
}

// annotate adds what only Go code has: its source, and goroutines that it left.
func (s *subject) annotate(scenario *result.Scenario) {
	for i := range scenario.Violations {
		f := &scenario.Violations[i]
		f.Code = sourceLine(f.Where)
		for j := range f.Others {
			f.Others[j].Code = sourceLine(f.Others[j].Where)
		}
	}
	if leak := s.Bubbles.Leak(); leak != nil {
		scenario.Setup.Notices = append(scenario.Setup.Notices, leak.Error())
	}
}

func sourceLine(where string) string {
	colon := strings.LastIndex(where, ":")
	line, _ := strconv.Atoi(where[colon+1:])
	text, _ := os.ReadFile(where[:max(colon, 0)]) // a test binary may run far from its source
	return strings.TrimSpace(result.Script{FirstLine: 1, Text: string(text)}.Line("", line))
}

// replay shows one run as a timeline: that of a seed, or of a failure file.
func (s *subject) replay(what string) (report string, passed bool, err error) {
	job := s.job
	seed, notSeed := strconv.ParseUint(what, 10, 63)
	if notSeed != nil {
		if job, err = s.load(what); err != nil {
			return "", false, fmt.Errorf("%s: %w", replayVariable, err)
		}
	}
	run, err := s.runner.Replay(job, seed)
	if err != nil {
		return "", false, err
	}
	s.annotate(&run.Scenario)
	var text strings.Builder
	err = reports.Terminal{}.Timeline(&text, run, reports.Filter{Brief: true})
	return text.String(), passes(&run.Scenario), err
}
