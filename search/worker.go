package search

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/result"
)

// worker runs one plan after another on one goroutine, and reuses its memory.
type worker struct {
	*Runner
	job        *Job
	simulator  Simulator // nil before the first run, and after a panic
	checker    *checker.Checker
	classifier diagnosis.Classifier
	reader     aim.Reader
	patience   time.Duration // that of the runs which it judges

	// What the watchdog reads: the seed in hand, and a count that is odd during a run.
	seed, beats atomic.Uint64
}

// outcome is a judged run. It is valid until its worker's next.
type outcome struct {
	history *history.History
	verdict *checker.Verdict
	// causes has that of each of the verdict's violations.
	causes   []diagnosis.Cause
	breaches []diagnosis.Diagnosis
}

// violations yields the checker's violations and then the breaches.
func (o *outcome) violations(yield func(class, checker.Violation) bool) {
	for i, v := range o.verdict.Violations {
		if !yield(class{v.Kind, o.causes[i]}, v) {
			return
		}
	}
	for i := range o.breaches {
		if !yield(classOf(&o.breaches[i]), o.breaches[i].Violation) {
			return
		}
	}
}

// class is what violations are grouped by.
type class struct {
	kind  checker.Kind
	cause diagnosis.Cause
}

func classOf(d *diagnosis.Diagnosis) class { return class{d.Kind, d.Cause} }

// first finds the earliest violation of a class.
func (o *outcome) first(wanted class) (checker.Violation, bool) {
	for c, v := range o.violations {
		if c == wanted {
			return v, true
		}
	}
	return checker.Violation{}, false
}

func (o *outcome) shows(wanted class) bool {
	_, found := o.first(wanted)
	return found
}

// doubt is an error that spoils a run and does not end the command.
type doubt struct {
	kind result.DoubtKind
	text string
}

func (d *doubt) Error() string { return d.text }

// simulate runs a plan. The history is valid until the worker's next run.
func (w *worker) simulate(plan *faults.Plan, options cluster.Options) (*history.History, error) {
	w.beats.Add(1)
	defer w.beats.Add(1)
	if w.simulator == nil {
		w.simulator, w.checker = w.newSimulator(w.job.Scenario), &checker.Checker{Allowed: w.job.terms().Allow}
	}
	if w.Runs != nil {
		w.Runs.Add(1)
	}
	h, err := w.simulator.Run(plan, options)
	_, tooLong := errors.AsType[*cluster.LimitError](err)
	if mistake, is := errors.AsType[*app.Mistake](err); tooLong || is && mistake.Endless && plan.IsLong() {
		return nil, &doubt{result.TooLong, err.Error()}
	}
	return h, err
}

func (w *worker) holds(h *history.History) bool { return w.checker.TruthHolds(h) }

// judge runs a plan and judges it, but names no causes.
func (w *worker) judge(plan *faults.Plan, options cluster.Options) (outcome, error) {
	options.Holds, options.Patience = w.holds, w.patience
	h, err := w.simulate(plan, options)
	if err != nil {
		return outcome{history: h}, err
	}
	return w.outcomeOf(plan, h), nil
}

func (w *worker) outcomeOf(plan *faults.Plan, h *history.History) outcome {
	o := outcome{history: h, verdict: w.checker.Judge(h)}
	if len(plan.Only) > 0 {
		o.verdict.Violations = slices.DeleteFunc(o.verdict.Violations, func(v checker.Violation) bool { return slices.Contains(w.job.wholeOnly, v.Kind) })
	}
	o.breaches = w.job.breaches(plan, o.history, &o.verdict.Figures)
	if w.job.varied && plan.Seed != w.job.Failure.Plan.Seed {
		w.job.keepRecurring(&o)
	}
	return o
}

// comparedEvents is how much of a first run is kept, to show where a second one differs.
const comparedEvents = 200_000

// playTwice is play for a run that must be seen to repeat.
func (w *worker) playTwice(plan *faults.Plan, explain bool) (outcome, error) {
	o, err := w.judge(plan, cluster.Options{Direct: true})
	if err != nil {
		return o, err
	}
	digest, opening := o.history.Digest(), o.history.Prefix(comparedEvents)
	if explain {
		if err := w.confirm(plan, o.history); err != nil {
			return o, err
		}
	}
	if o, err = w.play(plan, explain); err == nil && o.history.Digest() != digest {
		err = &doubt{result.NotRepeatable, w.locateDifference(plan, opening, o.history)}
	}
	return o, err
}

// attempt turns a panic in do into a doubt. The next run then gets a new simulator.
func (w *worker) attempt(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &doubt{result.Panicked, fmt.Sprintf("the simulator itself failed: %v%s", cause, callers())}
			defer func() { _ = recover() }() // a broken simulator may fail to close as well
			w.close()
		}
	}()
	return do()
}

func (w *worker) close() {
	if simulator := w.simulator; simulator != nil {
		w.simulator = nil
		simulator.Close()
	}
}

// callers lists the innermost frames of a panic. Unlike a stack dump, the text
// is the same for every worker.
func callers() string {
	const shown = 5
	var lines []string
	stack := make([]uintptr, 32)
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack)])
	for more := true; more && len(lines) < shown; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.HasPrefix(frame.Function, "runtime.") {
			lines = append(lines, fmt.Sprintf("\nin %s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line))
		}
	}
	return strings.Join(lines, "")
}

// note puts a seed's doubt in the tally. Any other error is returned, with the
// way to see it again.
func (w *worker) note(tally *result.Tally, seed uint64, err error) error {
	var d *doubt
	if errors.As(err, &d) {
		tally.AddDoubt(result.Doubt{Kind: d.kind, Seeds: 1, FirstSeed: seed, Text: d.text, Replay: w.command(w.job, seed, "")})
	} else if err != nil {
		return w.blame(seed, err)
	}
	return nil
}

func (w *worker) blame(seed uint64, err error) error {
	return fmt.Errorf("%w\nin seed %d of %s: %s", err, seed, w.job.Name(), w.command(w.job, seed, ""))
}
