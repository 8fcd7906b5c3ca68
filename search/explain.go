package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/result"
)

// mostDiagnoses is how many violations of one kind and cause a run explains.
const mostDiagnoses = 5

// explainAll gives each finding its story and its failure file. Only the whole of a sweep shows which are overshadowed.
func (p *pool) explainAll(ctx context.Context, seeds Seeds, scenario *result.Scenario, extent result.Extent) error {
	shrunk := *scenario
	shrunk.Violations = slices.Clone(scenario.Violations) // the watchdog may leave workers behind
	plans, troubles := make([]faults.Plan, len(shrunk.Violations)), make([]error, len(shrunk.Violations))
	err := p.eachFinding(troubles, func(w *worker, i int) (err error) {
		plans[i], err = w.shrinkFinding(&shrunk.Violations[i], p.patience)
		return err
	})
	if err != nil {
		return err
	}
	stuck := p.patchAll(ctx, seeds, &shrunk, plans, troubles)
	findings := slices.Clone(shrunk.Violations)
	err = p.eachFinding(troubles, func(w *worker, i int) error {
		f := &findings[i]
		wanted := class{f.Kind, f.Suggested()}
		if extent != result.OneShard && shrunk.Overshadows(f) {
			f.Withdraw()
		}
		return w.explain(f, plans[i], wanted, p.patience)
	})
	if err != nil {
		return err
	}
	scenario.Violations = findings
	scribe := worker{Runner: p.Runner, job: p.job}
	for i := range findings {
		err = cmp.Or(err, scribe.note(&scenario.Tally, findings[i].Told(), troubles[i]))
	}
	return cmp.Or(err, stuck)
}

// eachFinding hands out those that have had no trouble yet.
func (p *pool) eachFinding(troubles []error, do func(w *worker, i int) error) error {
	var next atomic.Int64
	return p.run(min(p.cores(), len(troubles)), func(_ int, w *worker) {
		for i := int(next.Add(1) - 1); i < len(troubles); i = int(next.Add(1) - 1) {
			if troubles[i] == nil {
				troubles[i] = w.attempt(func() error { return do(w, i) })
			}
		}
	}, func() {})
}

// shrinkFinding returns the plan that is to tell its story. It shrinks with that patience, to a plan that fails with none.
func (w *worker) shrinkFinding(f *result.Finding, patience time.Duration) (faults.Plan, error) {
	wanted := class{f.Kind, f.Cause}
	w.patience = patience
	plan, err := w.plan(f.Told())
	if err != nil {
		return plan, err
	}
	if patience > 0 {
		plan = w.withoutLinger(plan, wanted)
	}
	first, violation, err := w.reproduce(&plan, wanted, false)
	if err == nil && f.Kind != result.WrongCount { // without its faults, any count is wrong for a duller reason
		var minimal bool
		plan, minimal = w.shrink(plan, wanted, first.history, violation)
		f.Unshrunk = !minimal
	}
	if w.patience = 0; err == nil && patience > 0 {
		if o, err := w.play(&plan, false); err != nil || !o.shows(wanted) { // it has shrunk to what is mended later
			return w.shrinkFinding(f, 0)
		}
	}
	f.Group, f.Faults = violation.Group, len(plan.Faults)
	return plan, err
}

// explain tells of a plan that shows the wanted class, which is that of f unless its cause is withdrawn.
func (w *worker) explain(f *result.Finding, plan faults.Plan, wanted class, patience time.Duration) error {
	w.patience = 0
	o, _, err := w.reproduce(&plan, wanted, true)
	if err != nil {
		return err
	}
	f.OnlyPowerLoss = f.OnlyPowerLoss && losesPower(o.history)

	// From here on it is the run that a replay of the failure file would give.
	failure := &Failure{Format: failureFormat, Date: w.job.Scenario.Spec.Date, Plan: plan, Digest: result.Digest(o.history.Digest()), Scenario: w.job.Scenario.Resolved}
	failure.Violation = Violation{Kind: f.Kind, Cause: f.Cause, Withdrawn: f.Withdrawn, Patch: f.Patch}
	recorded := &Job{Scenario: w.job.Scenario, Failure: failure}
	o.breaches = recorded.breaches(&plan, o.history, &o.verdict.Figures)
	f.Run, _ = recorded.narrate(plan.Seed, &plan, &o) // the sweep has noted any doubt
	w.tryCures(&plan, f.Run)
	d := &f.Run.Diagnoses[slices.IndexFunc(f.Run.Diagnoses, func(d diagnosis.Diagnosis) bool { return classOf(&d) == class{f.Kind, f.Cause} })]
	tell(f, f.Run, d)
	if w.needsPace(plan, wanted) {
		f.Plan = append(slices.Clip(f.Plan), "idle jobs run late, by "+plan.Pace.String()+" or more, as if paused")
		f.Faults++
	}
	w.patience = patience
	f.NeedsOutage = neededOutage(&plan, f.Run.History, func(shorter *faults.Plan) bool {
		o, err := w.play(shorter, false)
		return err == nil && o.shows(wanted)
	})
	failure.Violation.Key, failure.Violation.Story = d.Key, d.Story
	if w.Out != "" && (!w.OnlyNew || w.job.isNews(f)) {
		if f.File, err = failure.write(w.Out, w.job.Scenario.Name); err != nil {
			return err
		}
		f.Replay = w.command(w.job, f.FirstSeed, f.File)
	}
	setReplay(f.Run, f.Replay)
	return nil
}

// unpacedJobRuns is how many a run is given at the jobs' own pace.
const unpacedJobRuns = 100_000

// needsPace reports whether a violation is gone when jobs keep their own pace.
func (w *worker) needsPace(plan faults.Plan, wanted class) bool {
	if spec := w.job.Scenario.Spec; plan.Pace == 0 || spec.Settle > unpacedJobRuns*spec.Background {
		return false
	}
	plan.Pace = 0
	o, err := w.judgePlain(&plan)
	return err == nil && !slices.ContainsFunc(o.verdict.Violations, func(v checker.Violation) bool { return v.Kind == wanted.kind }) && len(o.breaches) == 0
}

// isNews reports whether a finding is unexpected, and has no failure file yet.
func (j *Job) isNews(f *result.Finding) bool {
	terms := j.terms()
	return terms.Standing(f.Kind, f.Cause) == result.Unexpected && (j.Failure == nil || f.FirstSeed != j.Failure.Plan.Seed)
}

// reproduce runs a plan twice, and finds in it a violation that it has shown before.
func (w *worker) reproduce(plan *faults.Plan, wanted class, explain bool) (outcome, checker.Violation, error) {
	o, err := w.playTwice(plan, explain)
	if err != nil {
		return o, checker.Violation{}, err
	}
	violation, found := o.first(wanted)
	if !found {
		err = &doubt{result.NotRepeatable, fmt.Sprintf("one run of a plan showed %s (%s), and the next did not", wanted.kind, wanted.cause)}
	}
	return o, violation, err
}

// Replay runs one seed, or the plan of the job's failure file, and explains it.
// If the run is in such doubt that it has no history to show, History holds only
// its beginning.
func (r *Runner) Replay(job *Job, seed uint64) (*result.Run, error) {
	if job.Failure != nil {
		seed = job.Failure.Plan.Seed
	}
	var explained *result.Run
	err := r.alone(job, func(w *worker) error {
		run := &result.Run{Scenario: *job.blank(seed), History: history.New(job.Scenario.Spec.Facts())}
		run.Seeds = 1
		var refusal error
		trouble := w.attempt(func() error {
			plan, err := w.plan(seed)
			if refusal = r.refuseTooLarge(job); err != nil || refusal != nil {
				return err
			}
			o, err := w.playTwice(&plan, true)
			if err == nil {
				run, err = job.narrate(seed, &plan, &o)
				w.tryCures(&plan, run)
			}
			return err
		})
		explained = run
		return cmp.Or(refusal, w.note(&run.Tally, seed, trouble))
	})
	if err != nil {
		return nil, err
	}
	setReplay(explained, r.command(job, seed, ""))
	explained.Judge(result.Whole)
	if explained.Changed && job.Failure.Scenario != nil && explained.Verdict == result.Pass && len(job.options.Set) == 0 && len(job.options.BrokerConf) == 0 {
		explained.Verdict = result.Inconclusive
		explained.Reasons = []string{"the recorded violation did not come back, though its scenario and plan are the same"}
	}
	return explained, nil
}

// narrate makes a run that owns its history, judged as a sweep of one seed. Its
// error is a doubt about the verdict.
func (j *Job) narrate(seed uint64, plan *faults.Plan, o *outcome) (*result.Run, error) {
	h := o.history.Clone()
	run := &result.Run{
		Scenario: *j.blank(seed), History: h, Diagnoses: diagnose(h, o),
		Plan: describe(plan.Faults), Timing: plan.Timing.String(), Script: j.script(),
		Changed: j.Failure != nil && j.Failure.Digest != result.Digest(h.Digest()),
	}
	if j.Failure == nil { // what was measured is the scenario's own run
		run.Measured = measure(h, j.Scenario.Measured)
	} else {
		run.Recorded = checker.Violation{Kind: j.Failure.Violation.Kind, Key: j.Failure.Violation.Key}
		if !run.Changed {
			j.Failure.Violation.retell(o, run.Diagnoses)
		}
	}
	c := counter{Tally: result.Tally{Seeds: 1, Reruns: 1}}
	err := c.addSeed(seed, plan, o)
	for i, fired := range c.fired {
		if !fired && plan.Faults[i].Do != faults.LateRequest { // which leaves no event
			run.Unfired = append(run.Unfired, i)
		}
	}
	run.Merge(c.total(j))
	run.Unreached = nil
	for i := range slices.Backward(run.Diagnoses) { // so that the first of each class has the last word
		d := &run.Diagnoses[i]
		f := &run.Violations[slices.IndexFunc(run.Violations, func(f result.Finding) bool { return class{f.Kind, f.Cause} == classOf(d) })]
		tell(f, run, d)
	}
	run.Terms.OneRun = true
	run.Judge(result.Whole)
	return run, err
}

// script is empty for a guest.
func (j *Job) script() (s result.Script) {
	if resolved := j.Scenario.Resolved; resolved != nil {
		s.File, s.FirstLine, s.Text = resolved.Script()
	}
	return s
}

func setReplay(run *result.Run, command string) {
	run.Replay = command
	for i := range run.Violations {
		run.Violations[i].Replay = command
	}
}

func diagnose(h *history.History, o *outcome) (diagnoses []diagnosis.Diagnosis) {
	explained := map[class]int{}
	for i, v := range o.verdict.Violations {
		c := class{v.Kind, o.causes[i]}
		if explained[c]++; explained[c] <= mostDiagnoses {
			diagnoses = append(diagnoses, diagnosis.Explain(h, v))
		}
	}
	for _, d := range o.breaches {
		diagnoses = append(diagnoses, explainBreach(h, &o.verdict.Figures, d))
	}
	return diagnoses
}

// tell puts a diagnosis into a finding, in words that need no history.
func tell(f *result.Finding, run *result.Run, d *diagnosis.Diagnosis) {
	f.Faults, f.Plan = len(run.Plan), run.Plan
	f.Group, f.Story, f.Why, f.Setting, f.Remedy, f.Patch = d.Group, d.Story, d.Why, d.Setting, d.Remedy, d.Patch
	f.Evidence, f.Sides = result.Evidence(run.History, d.Evidence)
	f.Where, f.Code, f.Lines, f.Others = "", "", nil, nil
	for i, line := range d.Lines {
		code := cmp.Or(strings.TrimSpace(run.Script.Line(line.File, line.Line)), tagsAt(&run.History.Facts, line))
		if p := d.Patch; code == "" && i == 0 && p != nil && len(p.Old) > 0 { // it is in the schema
			code = strings.TrimSpace(p.Old[0])
		}
		if f.Lines = append(f.Lines, line.String()); i == 0 {
			f.Where, f.Code = line.String(), code
		} else {
			f.Others = append(f.Others, result.Source{Where: line.String(), Code: code})
		}
	}
}

// tagsAt is the tags that a subscription has on that line of the scenario, as a setting, or else empty.
func tagsAt(facts *history.Facts, line diagnosis.Line) string {
	for _, s := range facts.Subscriptions {
		if s.TagsAt.File == line.File && s.TagsAt.Line == line.Line {
			return "tags: " + s.Tags
		}
	}
	return ""
}

// measure finds the simulated counterpart of each time measured on the real system.
func measure(h *history.History, measured []scenarios.Measurement) (found []result.Measurement) {
	for _, m := range measured {
		pair := result.Measurement{Event: m.Event, Key: m.Key, Real: m.Elapsed, From: nthAfter(h, 0, m.From, m.Key, 1)}
		if pair.From != 0 {
			pair.At = nthAfter(h, pair.From, m.Event, m.Key, m.Nth)
		}
		if pair.At != 0 {
			pair.Simulated = h.Events[pair.At].At - h.Events[pair.From].At
		}
		found = append(found, pair)
	}
	return found
}

// nthAfter finds an event that has the key or none, or returns 0.
func nthAfter(h *history.History, after history.Seq, kind history.Kind, key string, nth int) history.Seq {
	for seq := after + 1; seq <= h.Last(); seq++ {
		if e := &h.Events[seq]; e.Kind == kind && (e.Key == 0 || h.Text(e.Key) == key) {
			if nth--; nth <= 0 {
				return seq
			}
		}
	}
	return 0
}
