package search

import (
	"errors"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
)

// variations is how many plans a regression test tries: the recorded one, and others near it.
const variations = 1000

// widen turns a regression test whose own plan no longer shows its violation into a
// search around that plan, since an edit can move a fault without mending anything.
func (p *pool) widen() error {
	job := p.job
	if !job.Regression || job.varied {
		return nil
	}
	gone := false
	err := p.first(func(w *worker) error {
		o, err := w.play(&job.Failure.Plan, false)
		if gone = err == nil; gone { // the sweep meets any error again
			job.keepRecurring(&o)
			gone = len(o.verdict.Violations)+len(o.breaches) == 0
		}
		return nil
	})
	if _, is := errors.AsType[*Runaway](err); is {
		return err
	}
	if gone {
		varied := *job
		varied.varied = true
		p.job = &varied
		for _, w := range p.workers {
			w.job = p.job
		}
	}
	return nil
}

// recurs goes by the kind alone, as an edit may change the diagnosis too.
func (j *Job) recurs(v checker.Violation) bool { return v.Kind == j.Failure.Violation.Kind }

// keepRecurring leaves the application's other bugs to its own sweep.
func (j *Job) keepRecurring(o *outcome) {
	o.verdict.Violations = slices.DeleteFunc(o.verdict.Violations, func(v checker.Violation) bool { return !j.recurs(v) })
	o.breaches = slices.DeleteFunc(o.breaches, func(d diagnosis.Diagnosis) bool { return !j.recurs(d.Violation) })
}
