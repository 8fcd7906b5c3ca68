package search

import (
	"errors"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
)

// variations is how many plans a regression test tries: the recorded one, and others near it.
const variations = 1000

// widen turns a regression test whose own plan no longer shows its violation into a
// search around that plan, since an edit can move a fault without mending anything.
func (c *crew) widen() error {
	job := c.job
	if !job.Regression || job.varied {
		return nil
	}
	gone := false
	err := c.first(func(w *worker) error {
		o, err := w.play(&job.Failure.Plan, false)
		gone = err == nil && !slices.ContainsFunc(slices.Collect(o.violations), job.recurs)
		return nil // the sweep meets any error again
	})
	if _, is := errors.AsType[*Runaway](err); is {
		return err
	}
	if gone {
		varied := *job
		varied.varied = true
		c.job = &varied
		for _, w := range c.workers {
			w.job = c.job
		}
	}
	return nil
}

// recurs goes by the kind alone, as an edit may change the diagnosis too.
func (j *Job) recurs(v checker.Violation) bool { return v.Kind == j.Failure.Violation.Kind }

// keepRecurring leaves the application's other bugs to its own sweep.
func (j *Job) keepRecurring(o *outcome) {
	o.verdict.Violations = slices.DeleteFunc(o.verdict.Violations, func(v checker.Violation) bool { return !j.recurs(v) })
	o.breaches = slices.DeleteFunc(o.breaches, func(d checker.Diagnosis) bool { return !j.recurs(d.Violation) })
}
