package search

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/draw"
	"github.com/rmqsim/rmqsim/search/enumerate"
	"github.com/rmqsim/rmqsim/search/result"
)

// Job is a scenario to sweep, or to run under the plan of a failure file.
type Job struct {
	Scenario *scenarios.Scenario
	Failure  *Failure
	// Regression says that Scenario is today's, and not the one that Failure holds. The
	// job passes only if plans near the recorded one do not show its violation either.
	Regression bool

	// Where the job came from, and how it was changed on the way.
	source  scenarios.Source
	options scenarios.Options
	varied  bool // a regression test has gone on to those plans
	edited  bool // to test a patch

	// What the survey has found. It is nil before.
	baseline  baseline
	tree      *enumerate.Tree
	drawn     *draw.Source
	wholeOnly []checker.Kind // invariants that a part of the workload cannot be held to
}

// Load finds and reads files, folders and built-in names, and with none, the
// library. A failure file gets its scenario as it is today.
//
// Failure files in Out are left out unless a name points into it, so that
// a run of the current folder does not depend on the runs before it.
func (r *Runner) Load(names []string, o scenarios.Options) ([]*Job, error) {
	sources, err := scenarios.Find(names...)
	if err != nil {
		return nil, err
	}
	if r.Out != "" && !slices.ContainsFunc(names, func(name string) bool { return within(name, r.Out) }) {
		sources = slices.DeleteFunc(sources, func(s scenarios.Source) bool {
			return !s.Builtin && strings.HasSuffix(s.Path, result.FailureEnding) && within(s.Path, r.Out)
		})
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("there is no scenario in %s", strings.Join(names, ", "))
	}
	return r.loadAll(sources, o, true)
}

// LoadRecorded is Load for replays: a failure file gets the scenario that it holds.
func (r *Runner) LoadRecorded(names []string, o scenarios.Options) ([]*Job, error) {
	sources, err := scenarios.Find(names...)
	if err != nil {
		return nil, err
	}
	return r.loadAll(sources, o, false)
}

func within(path, dir string) bool {
	path, pathErr := filepath.Abs(path)
	dir, dirErr := filepath.Abs(dir)
	relative, err := filepath.Rel(dir, path)
	return cmp.Or(pathErr, dirErr, err) == nil && filepath.IsLocal(relative)
}

// resolve loads the scenario of the job's failure file.
func (j *Job) resolve() (*scenarios.Scenario, error) {
	o := j.options
	if o.Date = j.Failure.Date; !j.Regression {
		return j.Failure.Scenario.Load(o)
	}
	scenario, err := j.Failure.Scenario.LoadCurrent(o)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w (run needs the scenario as it is today; replay needs only the failure file)", err)
	}
	return scenario, err
}

func (r *Runner) loadAll(sources []scenarios.Source, o scenarios.Options, current bool) ([]*Job, error) {
	jobs := make([]*Job, len(sources))
	for i, source := range sources {
		jobs[i] = &Job{source: source, options: o, Regression: current}
		if err := r.guard(source.Path, jobs[i].load); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

func (j *Job) load() error {
	data, err := j.source.Read()
	if err != nil {
		return err
	}
	if !isFailure(j.source.Path, data) {
		j.Regression = false
		j.Scenario, err = j.source.Load(j.options)
		return err
	}
	if j.Failure, err = ParseFailure(j.source.Path, data); err != nil {
		return err
	}
	if j.Failure.Scenario == nil {
		return fmt.Errorf("%s: it holds no scenario; a failure of Go code is replayed by its own test", j.source.Path)
	}
	if j.Scenario, err = j.resolve(); err != nil {
		return fmt.Errorf("%s: its scenario: %w", j.source.Path, err)
	}
	if err := j.Failure.Fits(j.Scenario.Spec); err != nil {
		return fmt.Errorf("%s: %w", j.source.Path, err)
	}
	return nil
}

// Name is the scenario's name, or for a regression test, its failure file's.
func (j *Job) Name() string {
	if j.Regression && j.source.Path != "" {
		return j.source.Name()
	}
	return j.Scenario.Name
}

func (j *Job) random() bool {
	return j.Failure == nil && (!j.Scenario.Faults.Pinned() || j.Scenario.UsesChance)
}

// plan is that of a seed. The job must have been surveyed, unless it has only a failure's plan.
func (j *Job) plan(seed uint64) faults.Plan {
	switch {
	case j.Failure == nil:
		return j.drawn.Plan(seed)
	case j.varied && seed != j.Failure.Plan.Seed:
		return j.drawn.Vary(&j.Failure.Plan, seed)
	}
	return j.Failure.Plan
}

// counts is the scenario's counts, if they apply: a shrunk plan has lost faults
// and keys that they reckon with.
func (j *Job) counts() []scenarios.Count {
	if j.Failure != nil && j.Failure.Violation.Kind != result.WrongCount {
		return nil
	}
	return j.Scenario.Counts
}

// blank is the job's result before any seed is run.
func (j *Job) blank(first uint64) *result.Scenario {
	s := &result.Scenario{
		Name: j.Name(), About: j.Scenario.About, Input: j.Scenario.Input, FirstSeed: first,
		Setup: j.setup(), Terms: j.terms(),
	}
	if j.Failure != nil {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %#v", s.Input, j.Failure.Plan))
		s.Input = fmt.Sprintf("%x", sum[:8])
	}
	return s
}

func (j *Job) setup() result.Setup {
	spec, policy := j.Scenario.Spec, &j.Scenario.Faults
	setup := result.Setup{
		RocketMQ: string(spec.Profile.Version), Client: string(spec.Profile.Client), Mix: string(policy.Mix),
		Window: result.Duration(policy.Window), MaxOutage: result.Duration(policy.MaxOutage),
		Script: describe(policy.Script), ChecksOff: checksOff(spec), Notices: j.Scenario.Notices,
	}
	if spec.Cluster != nil {
		setup.Layout = describeLayout(new(spec.Facts()))
	}
	if j.Failure != nil {
		scripted := slices.DeleteFunc(slices.Clone(j.Failure.Plan.Faults), func(f faults.Fault) bool { return f.Drawn })
		setup.Mix, setup.Script = result.RecordedMix, describe(scripted)
		if j.varied {
			setup.Mix = result.VariedMix
		}
		return setup
	}
	if longest := aim.LengthsOf(spec, policy).Longest; policy.Mix != faults.None && !policy.OnlyShort && longest > policy.MaxOutage {
		setup.Longest = result.Duration(longest)
	}
	for _, kind := range policy.Kinds {
		setup.Kinds = append(setup.Kinds, string(kind))
	}
	return setup
}

func describe(plan []faults.Fault) (lines []string) {
	for _, fault := range plan {
		lines = append(lines, fault.String())
	}
	return lines
}

func checksOff(spec *app.Spec) (off []string) {
	by := func(key string) string {
		if spec.HasGuests() { // which have no scenario file
			return ""
		}
		return " (" + key + ": none)"
	}
	for _, c := range spec.Judged() {
		if history.IsParking(c.Topic) { // it is judged by what it does for other groups
			continue
		}
		if !c.ChecksOwed {
			off = append(off, fmt.Sprintf("lost, phantom and early messages for %s on %s", c.Group, c.Topic)+by("owed"))
		}
		if c.Effects == history.EffectsOff {
			off = append(off, fmt.Sprintf("lost and duplicate effects for %s on %s, once it has accepted a message", c.Group, c.Topic)+by("effects"))
		}
		if c.Keys == app.KeysOff {
			off = append(off, fmt.Sprintf("keys that were neither requested nor sent, for %s on %s", c.Group, c.Topic)+by("keys"))
		}
	}
	return off
}

func (j *Job) terms() result.Terms {
	// A failure's plan has shown that it tests something, even where the mended
	// application owes nothing under it.
	spec := j.Scenario.Spec
	terms := result.Terms{
		OneRun: j.Failure != nil, MayOweNothing: j.Failure != nil || len(j.Scenario.Counts) > 0,
		OtherChecks: len(spec.Invariants)+len(j.Scenario.Limits) > 0,
	}
	for _, c := range spec.Judged() {
		terms.OtherChecks = terms.OtherChecks || c.Effects != history.EffectsOff && !c.MayIdle
		terms.Groups = append(terms.Groups, result.GroupTerms{
			Group: c.Group, Topic: c.Topic, MayIdle: c.MayIdle, Owed: c.ChecksOwed, Effects: c.Effects == history.EffectsAsked,
		})
	}
	for _, e := range j.Scenario.Expect {
		terms.Expect = append(terms.Expect, result.Expectation{Kind: checker.Kind(e.Kind), Cause: diagnosis.Cause(e.Cause)})
	}
	for _, e := range j.Scenario.AllowCauses {
		terms.AllowCauses = append(terms.AllowCauses, result.Expectation{Kind: checker.Kind(e.Kind), Cause: diagnosis.Cause(e.Cause)})
	}
	for _, kind := range j.Scenario.Allow {
		terms.Allow = append(terms.Allow, checker.Kind(kind))
	}
	for _, limit := range j.Scenario.Limits {
		if percent, ok := percentiles[limit.Figure]; ok {
			terms.Latency = append(terms.Latency, result.LatencyLimit{Percent: percent, Max: result.Duration(limit.Max)})
		}
	}
	return terms
}
