package search

import (
	"errors"
	"fmt"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/enumerate"
)

// baseline is what the workload does with no fault. Of a large one, only the first requests are run.
type baseline struct {
	err     error
	partial bool           // requests were left out
	events  int64          // that a run of all of them would take
	broken  []checker.Kind // invariants
	passes  bool
	work    work
	// failing tells of each part that fails more often than not. Faults have little left to break there.
	failing []string
}

// runBaseline also returns the history, unless the run has failed.
func (w *worker) runBaseline(plan *faults.Plan) (b baseline, h *history.History) {
	spec := w.job.Scenario.Spec
	w.seed.Store(uint64(enumerate.RootPath(0)))
	b.partial = len(plan.Only) > 0
	b.err = w.attempt(func() (err error) {
		if h, err = w.simulate(plan, cluster.Options{Holds: w.holds, Patience: w.job.briefPatience(), Explain: true}); err != nil {
			return err
		}
		b.events, b.broken = projectEvents(spec, h), w.broken(h)
		b.work, b.passes = workOf(h), len(w.checker.Judge(h).Violations) == 0
		for _, routine := range diagnosis.Routines(h) {
			if sentence := describeFailing(spec, &routine); sentence != "" {
				b.failing = append(b.failing, sentence)
			}
		}
		return nil
	})
	if b.err != nil {
		return b, nil
	}
	return b, h
}

// failingRoutines surveys the job, and tells what goes wrong in its baseline.
func (p *pool) failingRoutines() ([]string, error) {
	err := p.first(func(w *worker) error {
		w.survey()
		return p.job.baseline.err
	})
	if d, is := errors.AsType[*doubt](err); is {
		return []string{"the run with no faults has no verdict: " + d.text}, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w\nin the run of %s with no faults", err, p.job.Name())
	}
	return p.job.baseline.failing, nil
}

func describeFailing(spec *app.Spec, r *diagnosis.Routine) string {
	if 2*r.Failed <= r.Calls || r.Kind == diagnosis.Starts && r.Failed < r.Calls || mayFail(spec, r) {
		return ""
	}
	var what, advice string
	switch r.Kind {
	case diagnosis.Requests:
		what, advice = "requests to "+spec.Services[spec.Workload[r.Load].Service].Name, "workload"
	case diagnosis.JobRuns:
		what, advice = "runs of the job "+r.Name, "job"
	case diagnosis.Starts:
		what = "runs of the start function of " + r.Name
	case diagnosis.Background:
		what = "runs of a statement in the background"
	}
	sentence := fmt.Sprintf("%d of %d %s fail with no fault", r.Failed, r.Calls, what)
	if r.File != "" {
		sentence += fmt.Sprintf(", most often at %s:%d", r.File, r.Line)
	}
	if r.Error != "" {
		sentence += ": " + r.Error
	}
	if advice != "" {
		sentence += fmt.Sprintf(" (if that is intended, give the %s may_fail: true)", advice)
	}
	return sentence
}

func mayFail(spec *app.Spec, r *diagnosis.Routine) bool {
	if r.Kind == diagnosis.Requests {
		return spec.Workload[r.Load].MayFail
	}
	for _, service := range spec.Services {
		for _, job := range service.Jobs {
			if r.Kind == diagnosis.JobRuns && job.Name == r.Name && job.MayFail {
				return true
			}
		}
	}
	return false
}
