package search

import (
	"errors"
	"fmt"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/search/enumerate"
)

// failingRoutines runs the application with no fault, and tells of each part that
// fails more often than not. Faults have little left to break in such a part.
func (p *pool) failingRoutines() (sentences []string, err error) {
	spec := p.job.Scenario.Spec
	err = p.first(func(w *worker) error {
		w.survey()
		w.seed.Store(uint64(enumerate.RootPath(0)))
		h, err := w.simulate(&p.job.tree.Roots[0].Plan, cluster.Options{Explain: true})
		if err != nil {
			return err
		}
		for _, routine := range diagnosis.Routines(h) {
			if sentence := describeFailing(spec, &routine); sentence != "" {
				sentences = append(sentences, sentence)
			}
		}
		return nil
	})
	if d, is := errors.AsType[*doubt](err); is {
		return []string{"the run with no faults has no verdict: " + d.text}, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w\nin the run of %s with no faults", err, p.job.Name())
	}
	return sentences, nil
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
