package search

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/shrink"
)

// Shrinking one finding may simulate shrinkEvents events. However small or large
// a run is, it counts as at least leastCost and at most mostCost of them.
const (
	shrinkEvents = 1_000_000
	leastCost    = 500
	mostCost     = shrinkEvents / 5
)

// shrink keeps the kind of violation and the story of its key. The cause is asked for
// only if that has let it change, since a finding must show what it is filed under.
func (w *worker) shrink(plan faults.Plan, wanted class, h *history.History, v checker.Violation) (faults.Plan, bool) {
	story := storyOf(h, v.Key)
	shrunk, minimal := w.shrinkWhile(plan, v.Key, w.judgePlain, func(o *outcome) bool {
		same := func(v checker.Violation) bool { return v.Kind == wanted.kind && storyOf(o.history, v.Key) == story }
		return slices.ContainsFunc(o.verdict.Violations, same) ||
			slices.ContainsFunc(o.breaches, func(d diagnosis.Diagnosis) bool { return classOf(&d) == wanted })
	})
	if o, err := w.play(&shrunk, false); err == nil && o.shows(wanted) {
		return shrunk, minimal
	}
	return w.shrinkWhile(plan, v.Key, func(p *faults.Plan) (outcome, error) { return w.play(p, false) }, func(o *outcome) bool { return o.shows(wanted) })
}

func (w *worker) judgePlain(plan *faults.Plan) (outcome, error) {
	return w.judge(plan, cluster.Options{})
}

func (w *worker) shrinkWhile(plan faults.Plan, key string, run func(*faults.Plan) (outcome, error), holds func(*outcome) bool) (faults.Plan, bool) {
	return shrink.Plan(plan, shrink.Failure{
		Budget: shrinkEvents, Keys: workloadKeys(w.job.Scenario.Spec), Suspect: key, Pinned: w.job.Scenario.Faults.Timing,
		Redraw: w.job.plan,
		Fails: func(candidate *faults.Plan) (bool, int) {
			o, err := run(candidate)
			if err != nil { // whatever this is, it is not the failure in hand, and it may have been costly
				return false, mostCost
			}
			return holds(&o), min(max(len(o.history.Events), leastCost), mostCost)
		},
	})
}

// story is which turns a key's messages have taken.
type story struct{ sent, rolledBack, discarded, lost, accepted, dead bool }

func storyOf(h *history.History, key string) (s story) {
	name, _ := h.Lookup(key)
	for i := 0; name != 0 && i < len(h.Events); i++ {
		if e := &h.Events[i]; e.Key == name {
			s.sent = s.sent || e.Kind.IsAppend()
			s.rolledBack = s.rolledBack || e.Kind == history.RolledBack
			s.discarded = s.discarded || e.Kind == history.Discard
			s.lost = s.lost || e.Kind == history.RecordLost || e.Kind == history.DelayDropped
			s.accepted = s.accepted || e.Kind == history.ConsumeAnswer && e.Outcome == history.Ack
			s.dead = s.dead || e.Kind == history.DeadLetter
		}
	}
	return s
}
