// Package shrink makes a failing plan as simple as it can be.
package shrink

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
)

// Failure is what the shrinker must know of a failure.
type Failure struct {
	// Fails runs a plan, and says whether it still fails in the same way and what
	// the run cost. It must not keep or change the plan.
	Fails func(*faults.Plan) (fails bool, cost int)
	// Budget is the most that all runs may cost; the last one may overdraw it.
	Budget int
	// Keys is the workload's keys, and Suspect the one that failed, if one did.
	Keys    []string
	Suspect string
	// Pinned is the timing that the scenario fixes. What is set in it stays.
	Pinned faults.Timing
	// Redraw, if set, gives the scenario's plan for another seed.
	Redraw func(seed uint64) faults.Plan
}

// A story of more than shortStory faults is usually a coincidence: some of them
// only shift time so that the others meet. Up to redraws fresh plans are then
// aimed at the same key, to reach the same failure more directly.
const (
	shortStory = 3
	redraws    = 1000
)

// Plan returns a simpler plan that fails as the given one does: fewer and
// shorter faults, fewer requests, rounder times. It is deterministic. If the
// budget sufficed, minimal is true and no single fault can be removed, nor any key
// of a workload that is small enough to list.
func Plan(plan faults.Plan, failure Failure) (shrunk faults.Plan, minimal bool) {
	s := shrinker{Failure: failure, best: plan}
	s.shrink()
	minimal = !s.refused
	for n := uint64(1); n <= redraws && minimal && s.Redraw != nil && s.Budget > 0 && len(s.best.Faults) > shortStory; n++ {
		s.tryAfresh(s.Redraw(plan.Seed + n))
	}
	return s.best, minimal
}

// tryAfresh takes another plan in place of the best one, if it shrinks to fewer faults.
func (s *shrinker) tryAfresh(plan faults.Plan) {
	plan.Seed, plan.Faults = s.best.Seed, slices.Clone(plan.Faults)
	for i := range plan.Faults {
		if f := &plan.Faults[i]; f.Drawn && f.Key != "" && slices.Contains(s.Keys, s.Suspect) {
			f.Key = s.Suspect
		}
	}
	fresh := shrinker{Failure: s.Failure, best: plan}
	if fresh.try(func(*faults.Plan) {}) {
		if fresh.shrink(); !fresh.refused && len(fresh.best.Faults) < len(s.best.Faults) {
			s.best = fresh.best
		}
	}
	s.Budget = fresh.Budget
}

func (s *shrinker) shrink() {
	// The suspect alone, or among the first keys, is often enough, and makes every later run cheap.
	if keys, at := s.keys(), slices.Index(s.keys(), s.Suspect); at >= 0 && len(keys) > 1 {
		for _, only := range [][]string{{s.Suspect}, keys[:at+1], keys[:max(at+1, min(mostKeys, len(keys)))]} {
			if len(only) < len(keys) && s.try(func(p *faults.Plan) { p.Only = only }) {
				break
			}
		}
	}
	// Each step can let an earlier one go further. Every change makes something
	// smaller, so this ends.
	for before := -1; before != s.changes; {
		before = s.changes
		if s.best.Timing.Jitter != 0 {
			s.try(func(p *faults.Plan) { p.Timing.Jitter = 0 })
		}
		thin(s, s.best.Faults, 0, func(p *faults.Plan, rest []faults.Fault) { p.Faults = rest })
		if len(s.keys()) <= 2*mostKeys {
			thin(s, s.keys(), 1, func(p *faults.Plan, rest []string) { p.Only = rest })
		}
		for i := range s.best.Faults {
			s.simplifyFault(i)
		}
		s.shorten(0, func(p *faults.Plan) *time.Duration { return &p.Linger })
		s.roundTiming()
	}
}

// mostKeys is the most keys that a plan lists, so that its file stays small enough to open.
const mostKeys = 3000

type shrinker struct {
	Failure
	best    faults.Plan
	changes int
	refused bool // a run was left out for lack of budget
}

// try keeps a change to the best plan if the plan still fails with it.
func (s *shrinker) try(change func(*faults.Plan)) bool {
	if s.Budget <= 0 {
		s.refused = true
		return false
	}
	plan := s.best
	plan.Faults = slices.Clone(plan.Faults)
	if change(&plan); len(plan.Only) > mostKeys {
		return false
	}
	fails, cost := s.Fails(&plan)
	s.Budget -= max(cost, 1)
	if fails {
		s.best = plan
		s.changes++
	}
	return fails
}

func (s *shrinker) keys() []string {
	if len(s.best.Only) > 0 {
		return s.best.Only
	}
	return s.Keys
}

// thin removes runs of items, from all of them down to one at a time, and leaves
// at least keep. Later items go first, since they cannot have caused earlier events.
func thin[T any](s *shrinker, items []T, keep int, set func(*faults.Plan, []T)) {
	for size := len(items); size > 0; size /= 2 {
		for end := len(items); end > 0 && !s.refused; end -= size {
			rest := slices.Concat(items[:max(end-size, 0)], items[end:])
			if len(rest) >= keep && s.try(func(p *faults.Plan) { set(p, rest) }) {
				items = rest
			}
		}
	}
}

// lengths are the values that a fault's lengths are shortened to. They are far
// apart, so that a shrunk plan does not sit on the very edge of failing.
var lengths = []time.Duration{
	0, time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 20 * time.Second, 30 * time.Second, 45 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour,
}

// field picks one time out of a plan.
type field func(*faults.Plan) *time.Duration

func (s *shrinker) simplifyFault(i int) {
	if s.best.Faults[i].Nth > 1 {
		s.try(func(p *faults.Plan) { p.Faults[i].Nth = 0 })
	}
	s.lessen(func(p *faults.Plan) *int { return &p.Faults[i].Times })
	shortestFor := time.Duration(0) // a trap with no length hits one step
	if s.best.Faults[i].Do.Has(faults.Lasts) {
		shortestFor = time.Millisecond
	}
	s.shorten(shortestFor, func(p *faults.Plan) *time.Duration { return &p.Faults[i].For })
	s.shorten(time.Second, func(p *faults.Plan) *time.Duration { return &p.Faults[i].Restart })
	s.shorten(time.Millisecond, func(p *faults.Plan) *time.Duration { return &p.Faults[i].By })
	s.shorten(0, func(p *faults.Plan) *time.Duration { return &p.Faults[i].After })
	s.round(func(p *faults.Plan) *time.Duration { return &p.Faults[i].At.Time })
}

// lessen bisects a count.
func (s *shrinker) lessen(of func(*faults.Plan) *int) {
	for low, high := 1, *of(&s.best); low < high; {
		if middle := (low + high) / 2; s.try(func(p *faults.Plan) { *of(p) = middle }) {
			high = middle
		} else {
			low = middle + 1
		}
	}
}

// shorten bisects the lengths from shortest up to the field's own. It keeps the
// sign, which a clock skew may have.
func (s *shrinker) shorten(shortest time.Duration, of field) {
	now := *of(&s.best)
	low, _ := slices.BinarySearch(lengths, shortest)
	high, _ := slices.BinarySearch(lengths, now.Abs())
	for low < high {
		middle := (low + high) / 2
		if s.try(func(p *faults.Plan) { *of(p) = lengths[middle] * (now / now.Abs()) }) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	s.round(of)
}

// round cuts as many digits off a time as can go, but never all of them.
func (s *shrinker) round(of field) {
	now := *of(&s.best)
	tried := time.Duration(0)
	for unit := time.Second; unit >= time.Microsecond; unit /= 10 {
		rounder := now.Truncate(unit)
		if rounder == now || rounder != tried && s.try(func(p *faults.Plan) { *of(p) = rounder }) {
			return
		}
		tried = rounder
	}
}

func (s *shrinker) roundTiming() {
	pinned := faults.Plan{Timing: s.Pinned}
	for _, of := range []field{
		func(p *faults.Plan) *time.Duration { return &p.Timing.ScanPhase },
		func(p *faults.Plan) *time.Duration { return &p.Timing.OpPhase },
		func(p *faults.Plan) *time.Duration { return &p.Timing.Network },
		func(p *faults.Plan) *time.Duration { return &p.Timing.SQL },
		func(p *faults.Plan) *time.Duration { return &p.Timing.Call },
		func(p *faults.Plan) *time.Duration { return &p.Timing.Flush },
	} {
		if *of(&pinned) == 0 {
			s.round(of)
		}
	}
}
