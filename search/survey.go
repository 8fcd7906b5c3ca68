package search

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/draw"
	"github.com/rmqsim/rmqsim/search/enumerate"
)

// survey runs the application to learn its steps, once for a job. What a seed means depends on those.
func (w *worker) survey() {
	job := w.job
	if job.tree != nil || job.Failure != nil && !job.varied {
		return
	}
	rules := aim.NewRules(job.Scenario.Spec, &job.Scenario.Faults)
	var whole *history.History
	job.baseline, whole = w.runBaseline(new(enumerate.WholePlan(rules)))
	run := w.pathRunner(job.briefPatience())
	job.tree = enumerate.NewTree(rules, whole, run)
	job.drawn = &draw.Source{Rules: rules, Orders: job.tree.Survey(run)}
	job.wholeOnly = w.wholeOnly()
}

// wholeOnly finds the invariants that fail for no other reason than that requests are left out.
func (w *worker) wholeOnly() (kinds []checker.Kind) {
	var anyway []checker.Kind
	for i, root := range w.job.tree.Roots {
		if len(w.job.Scenario.Spec.Invariants) == 0 || root.Role == enumerate.Together || root.Role == enumerate.Race {
			continue
		}
		broken := w.job.baseline.broken
		if root.Role != enumerate.Whole {
			root.Plan.Faults = nil
			h, err := w.runPath(enumerate.RootPath(i), &root.Plan)
			if err != nil {
				continue
			}
			broken = w.broken(h)
		}
		for _, kind := range broken {
			if len(root.Plan.Only) == 0 {
				anyway = append(anyway, kind)
			} else if !slices.Contains(anyway, kind) && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// broken lists the scenario's own invariants that a run breaks.
func (w *worker) broken(h *history.History) (kinds []checker.Kind) {
	if len(w.job.Scenario.Spec.Invariants) == 0 {
		return nil
	}
	for _, v := range w.checker.Judge(h).Violations {
		if !v.Kind.BuiltIn() {
			kinds = append(kinds, v.Kind)
		}
	}
	return kinds
}

// runPath is an enumerate.Run.
func (w *worker) runPath(path enumerate.Path, plan *faults.Plan) (*history.History, error) {
	return w.pathRunner(0)(path, plan)
}

func (w *worker) pathRunner(patience time.Duration) enumerate.Run {
	return func(path enumerate.Path, plan *faults.Plan) (h *history.History, err error) {
		w.seed.Store(uint64(path))
		err = w.attempt(func() (err error) {
			h, err = w.simulate(plan, cluster.Options{Holds: w.holds, Patience: patience})
			return err
		})
		return h, err
	}
}

// plan is that of a seed, or of an enumerated run.
func (w *worker) plan(seed uint64) (faults.Plan, error) {
	defer w.seed.Store(seed)
	if w.survey(); w.job.Failure == nil && enumerate.IsPath(seed) {
		return w.job.tree.Plan(enumerate.Path(seed), w.runPath)
	}
	return w.job.plan(seed), nil
}
