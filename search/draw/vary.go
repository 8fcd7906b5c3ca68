package draw

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/sim"
)

// farthestShift is by how many occurrences of its event a fault may move.
const farthestShift = 16

// applicationSteps is the events that one edit of the code can put in each other's place.
var applicationSteps = []history.Kind{history.SQL, history.SQL, history.Redis, history.CallDone, history.DBCommit, history.Effect}

// Vary makes a plan near a recorded one. An edit that mends nothing can still move a
// statement, and the fault with it. So most seeds move the drawn faults a little, and
// the rest draw faults of the same kinds afresh.
func (s *Source) Vary(recorded *faults.Plan, seed uint64) faults.Plan {
	spec, policy := s.Spec, s.Policy
	r := sim.NewRand(seed, "variation")
	if !slices.ContainsFunc(recorded.Faults, func(f faults.Fault) bool { return f.Drawn }) || r.Percent(30) {
		return s.redraw(recorded, seed)
	}
	plan := *recorded
	plan.Seed, plan.Horizon, plan.Faults = seed, 0, slices.Clone(plan.Faults)
	if r.Percent(30) {
		plan.Timing = drawTiming(spec, policy, seed)
	}
	// The faults of one handler move together.
	shift := func() int { return (1 + r.Below(1<<r.Below(5))) * []int{1, 1, -1}[r.Below(3)] }
	common := shift()
	for i := range plan.Faults {
		f := &plan.Faults[i]
		if !f.Drawn || len(plan.Faults) > 1 && r.Percent(40) {
			continue
		}
		switch {
		case f.Do == faults.LateRequest:
			continue
		case f.Step > 0:
			f.Step = max(f.Step+common, 1)
		case f.At.Event == history.Begin:
			f.At.Time = max(f.At.Time+scaled(&r, time.Millisecond, 10*time.Second)*time.Duration(1-2*r.Below(2)), 0)
		case slices.Contains(applicationSteps, f.At.Event) && r.Percent(60):
			f.Nth = max(f.Nth, 1) + common
		default:
			moveToStep(f, &r)
		}
		if f.Nth < 2 {
			f.Nth = 0
		}
		if r.Percent(25) {
			lengthen(f, policy.MaxOutage)
		}
	}
	return plan
}

func moveToStep(f *faults.Fault, r *sim.Rand) {
	if r.Percent(75) {
		f.At.Event = applicationSteps[r.Below(len(applicationSteps))]
	}
	f.Nth = 1 + r.Below(min(2<<r.Below(4), farthestShift)+f.Nth)
}

// lengthen takes back some of what shrinking cut off.
func lengthen(f *faults.Fault, longest time.Duration) {
	for _, length := range []*time.Duration{&f.For, &f.Restart, &f.By} {
		if *length > 0 {
			*length = max(*length, min(4**length, longest))
		}
	}
}

func (s *Source) redraw(recorded *faults.Plan, seed uint64) faults.Plan {
	same := *s.Policy
	same.Mix, same.Kinds = faults.None, nil
	for _, f := range recorded.Faults {
		if f.Drawn && f.Do != faults.LateRequest {
			same.Mix, same.Kinds = faults.Chosen, append(same.Kinds, f.Do)
		}
	}
	return (&Source{&aim.Rules{Spec: s.Spec, Policy: &same, Lengths: s.Lengths}, s.Orders}).Plan(seed)
}
