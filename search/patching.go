package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/search/repair"
	"github.com/rmqsim/rmqsim/search/result"
)

// For one finding, mostEdits are tried on its plan. Of those that pass it, mostVaried go on to
// nearPlans near it, and of those, mostSearched to a whole search.
const (
	mostEdits    = 400
	mostVaried   = 40
	nearPlans    = 200
	mostSearched = 3
)

// patcher looks for a small edit of a script or its schema, with which a search that has failed passes.
type patcher struct {
	*pool
	ctx   context.Context
	seeds Seeds
	edits []*repair.Edit
	// searched has the outcome of each whole search, as that is the same for every finding.
	searched map[*repair.Edit]error
}

// errStillFails ends the runs of an edit at the first that does.
var errStillFails = errors.New("the edit does not mend it")

// patchAll gives each unexpected finding a patch, if it can find one and the search is thorough enough to test it.
func (p *pool) patchAll(ctx context.Context, seeds Seeds, scenario *result.Scenario, plans []faults.Plan, troubles []error) error {
	if !p.Patch || seeds.Depth == 0 || p.job.Failure != nil || p.job.Scenario.Editable == nil || p.job.Scenario.Faults.Mix == faults.None {
		return nil
	}
	pt := &patcher{pool: p, ctx: ctx, searched: map[*repair.Edit]error{}, seeds: Seeds{
		First: seeds.First, Count: min(seeds.of(p.job).count, DefaultSeeds), Depth: min(seeds.Depth, DefaultDepth), Budget: seeds.Budget,
	}}
	for i := range scenario.Violations {
		f := &scenario.Violations[i]
		if troubles[i] != nil || f.Kind == result.WrongCount || f.Kind == result.OverLimit || scenario.Terms.Standing(f.Kind, f.Cause) != result.Unexpected {
			continue
		}
		if err := pt.patch(f, &plans[i]); err != nil {
			return err
		}
	}
	return nil
}

// patch goes by that finding alone, so that shards agree.
func (pt *patcher) patch(f *result.Finding, plan *faults.Plan) error {
	var d *diagnosis.Diagnosis
	err := pt.first(func(w *worker) error {
		if o, violation, err := w.reproduce(plan, class{f.Kind, f.Cause}, true); err == nil { // explain meets an error again
			d = new(diagnosis.Explain(o.history, violation))
		}
		return nil
	})
	if err != nil || d == nil {
		return err
	}
	if pt.edits == nil {
		pt.edits = repair.Edits(pt.job.Scenario.Editable)
	}
	edit, err := pt.find(plan, repair.Suspects(pt.edits, d))
	if edit == nil {
		return err
	}
	if f.Patch = &edit.Patch; edit.Cause(d) != f.Cause {
		f.Withdrawn, f.Cause = f.Cause, edit.Cause(d)
	}
	return nil
}

// find returns the first edit that passes, or nil.
func (pt *patcher) find(plan *faults.Plan, suspects []*repair.Edit) (*repair.Edit, error) {
	varied, searched := 0, 0
	for _, edit := range suspects[:min(len(suspects), mostEdits)] {
		if pt.ctx.Err() != nil || varied == mostVaried || searched == mostSearched {
			break
		}
		scenario, err := pt.job.Scenario.Editable.With(edit.Code)
		job := &Job{Scenario: scenario, edited: true}
		if err == nil {
			err = pt.alone(job, func(w *worker) error {
				if err := w.passes(plan); err != nil {
					return err
				}
				varied++
				return w.passesNear(plan, &pt.job.baseline)
			})
		}
		if err == nil {
			searched++
			if _, known := pt.searched[edit]; !known {
				edit.Patch.Runs, pt.searched[edit] = pt.search(job)
			}
			err = pt.searched[edit]
		}
		if runaway, stuck := errors.AsType[*Runaway](err); stuck {
			return nil, fmt.Errorf("%w\nwhile trying an edit of %s:%d as a patch; --patch=false tries none", runaway, edit.Patch.File, edit.Patch.Line)
		} else if err == nil {
			return edit, nil
		}
	}
	return nil, nil
}

// search counts its runs, if its verdict is good.
func (pt *patcher) search(job *Job) (int64, error) {
	p := pool{Runner: &Runner{Workers: pt.Workers, Watchdog: pt.Watchdog, Runs: pt.Runs}, job: job}
	defer p.close()
	seeds, err := p.tally(pt.ctx, pt.seeds.of(job), pt.seeds.First)
	if err != nil {
		return 0, err
	}
	enumerated, err := p.enumerate(pt.ctx, pt.seeds)
	whole := job.blank(pt.seeds.First)
	whole.Merge(&seeds)
	whole.Merge(&enumerated)
	whole.Setup.Failing = job.baseline.failing
	whole.Judge(result.Whole)
	if err != nil || pt.ctx.Err() != nil || whole.Verdict == result.Fail || whole.Verdict == result.Inconclusive {
		return 0, cmp.Or(err, errStillFails)
	}
	return whole.Seeds + whole.Exhaustive.Runs, nil
}

// passes runs a plan of an edited job.
func (w *worker) passes(plan *faults.Plan) error {
	o, err := w.play(plan, false)
	if err == nil && w.job.isRefutedBy(&o) {
		return errStillFails
	}
	return err
}

// passesNear is for an edit that may have moved a step away from its fault, or switched a feature off.
func (w *worker) passesNear(plan *faults.Plan, original *baseline) error {
	if w.survey(); !w.job.baseline.doesTheWorkOf(original) {
		return errStillFails
	}
	for seed := range uint64(nearPlans) {
		if near := w.job.drawn.Vary(plan, seed); !near.IsLong() || plan.IsLong() {
			if err := w.passes(&near); errors.Is(err, errStillFails) {
				return err
			}
		}
	}
	return nil
}

// isRefutedBy reports whether the job is edited, and the run shows something unexpected.
func (j *Job) isRefutedBy(o *outcome) bool {
	for found := range o.violations {
		if j.edited && new(j.terms()).Standing(found.kind, found.cause) == result.Unexpected {
			return true
		}
	}
	return false
}
