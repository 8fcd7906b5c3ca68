package search

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// play runs a plan, judges it and names the causes. Most causes lie in what was read
// and written, which only a second, traced run records.
func (w *worker) play(plan *faults.Plan, explain bool) (outcome, error) {
	o, err := w.judge(plan, cluster.Options{Explain: explain})
	if err != nil || len(o.verdict.Violations) == 0 {
		return o, err
	}
	o.causes = w.classifier.Causes(nil, o.history, o.verdict.Violations)
	if !w.classifier.WantsFlow() && !explain && !slices.ContainsFunc(plan.Faults, isSkew) {
		return o, nil
	}
	questions := diagnosis.Questions(o.history, o.verdict.Violations)
	needSkew := w.needSkew(plan, o.verdict.Violations)
	if o, err = w.judge(plan, cluster.Options{Explain: explain, Trace: questions}); err != nil {
		return o, err
	}
	if len(o.verdict.Violations) == 0 {
		return o, &doubt{result.NotRepeatable, "one run of a plan showed a violation, and the next did not"}
	}
	if o.history.Flow != nil {
		o.history.Flow.NeedSkew = needSkew
	}
	o.causes = w.classifier.Causes(nil, o.history, o.verdict.Violations)
	return o, nil
}

func isSkew(f faults.Fault) bool { return f.Do == faults.ClockSkew }

// needSkew runs the plan with true clocks, and returns where those violations show that are then gone.
func (w *worker) needSkew(plan *faults.Plan, violations []checker.Violation) (shownAt []history.Seq) {
	if !slices.ContainsFunc(plan.Faults, isSkew) {
		return nil
	}
	violations = slices.Clone(violations)
	unskewed := *plan
	unskewed.Faults = slices.DeleteFunc(slices.Clone(plan.Faults), isSkew)
	o, err := w.judge(&unskewed, cluster.Options{})
	for _, v := range violations {
		if err == nil && !o.recurs(v) {
			shownAt = append(shownAt, v.At)
		}
	}
	return shownAt
}

// recurs reports whether the run breaks the same guarantee as v, for the same key and group.
func (o *outcome) recurs(v checker.Violation) bool {
	return slices.ContainsFunc(o.verdict.Violations, func(other checker.Violation) bool {
		other.At = v.At
		return other == v
	})
}
