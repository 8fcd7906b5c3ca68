package search

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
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
	if !explain && !slices.ContainsFunc(plan.Faults, isSkew) && !slices.ContainsFunc(plan.Faults, isFailover) {
		if o.causes = w.classifier.Untraced(o.history, o.verdict.Violations); o.causes != nil {
			return o, nil
		}
	}
	questions := diagnosis.Questions(o.history, o.verdict.Violations)
	violations := slices.Clone(o.verdict.Violations)
	needSkew, needLoss := w.needSkew(plan, violations), w.needLoss(plan, violations)
	tracing := cluster.Options{Explain: explain, Trace: questions}
	if o, err = w.judge(plan, tracing); err != nil {
		return o, err
	}
	if len(o.verdict.Violations) == 0 {
		return o, &doubt{result.NotRepeatable, "one run of a plan showed a violation, and the next did not"}
	}
	if flow := o.history.Flow; flow != nil {
		flow.NeedSkew, flow.NeedLoss = needSkew, needLoss
	}
	if o.causes = w.classifier.Causes(o.history, o.verdict.Violations); w.classifier.WantsUsual() {
		h := o.history.Clone()
		h.Flow.Usual = w.usual(*plan, diagnosis.UsualKeys(violations), tracing)
		o = w.outcomeOf(plan, h)
		o.causes = w.classifier.Causes(h, o.verdict.Violations)
	}
	return o, nil
}

// usual runs those orders with no faults, or all if there are none, to show how they go when all is well.
func (w *worker) usual(plan faults.Plan, keys []string, tracing cluster.Options) *history.History {
	plan.Faults, plan.Linger = nil, 0
	if len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return !isRequested(w.job.Scenario.Spec, key) }) {
		plan.Only = keys
	}
	o, err := w.judge(&plan, tracing)
	if err != nil {
		return nil
	}
	return o.history.Clone()
}

func isRequested(spec *app.Spec, key string) bool {
	return slices.ContainsFunc(spec.Workload, func(load app.Load) bool { return slices.Contains(load.Keys, key) })
}

func isSkew(f faults.Fault) bool     { return f.Do == faults.ClockSkew }
func isFailover(f faults.Fault) bool { return f.Do == faults.RedisFailover }

// needSkew runs the plan with true clocks.
func (w *worker) needSkew(plan *faults.Plan, violations []checker.Violation) []history.Seq {
	if !slices.ContainsFunc(plan.Faults, isSkew) {
		return nil
	}
	return w.goneWith(*plan, slices.DeleteFunc(slices.Clone(plan.Faults), isSkew), violations)
}

// needLoss runs the plan with a Redis that is down as long, and loses nothing.
func (w *worker) needLoss(plan *faults.Plan, violations []checker.Violation) []history.Seq {
	if !slices.ContainsFunc(plan.Faults, isFailover) {
		return nil
	}
	kills := slices.Clone(plan.Faults)
	for i := range kills {
		if f := &kills[i]; isFailover(*f) {
			f.Do, f.Target, f.By = faults.Kill, history.RedisServer, 0
		}
	}
	return w.goneWith(*plan, kills, violations)
}

// goneWith runs the plan with other faults, and returns where those violations show that are then gone.
func (w *worker) goneWith(plan faults.Plan, others []faults.Fault, violations []checker.Violation) (shownAt []history.Seq) {
	plan.Faults = others
	o, err := w.judge(&plan, cluster.Options{})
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
