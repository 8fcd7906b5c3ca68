package search

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// threshold bisects between a length that is harmless and one that harms, until they
// are within a second or a hundredth of each other.
func threshold(harmless, harmful time.Duration, harms func(time.Duration) bool) (time.Duration, time.Duration) {
	for harmful-harmless > max(harmful/100, min(harmful/10, time.Second), time.Millisecond) {
		if middle := ((harmless + harmful) / 2).Round(time.Millisecond); harms(middle) {
			harmful = middle
		} else {
			harmless = middle
		}
	}
	return harmless, harmful
}

// withLength returns the plan with a new length for the longest time of one fault.
func withLength(plan faults.Plan, i int, length time.Duration) *faults.Plan {
	plan.Faults = slices.Clone(plan.Faults)
	f, old := &plan.Faults[i], plan.Faults[i].Length()
	for _, field := range []*time.Duration{&f.For, &f.Restart, &f.By} {
		if field.Abs() == old {
			*field = length * (*field / old)
		}
	}
	return &plan
}

// neededOutage is how long the longest fault of a shrunk plan must last for it to fail.
// One that comes several times lasts from its first to its last.
func neededOutage(plan *faults.Plan, h *history.History, fails func(*faults.Plan) bool) *result.Millis {
	var needed time.Duration
	first := map[int]time.Duration{}
	for i := range h.Events {
		if e := &h.Events[i]; e.Kind == history.Fault && plan.Faults[e.Index()].Times > 1 {
			if _, again := first[e.Index()]; !again {
				first[e.Index()] = e.At
			}
			needed = max(needed, e.At-first[e.Index()])
		}
	}
	for i := range plan.Faults {
		if length := plan.Faults[i].Length(); length > needed {
			_, least := threshold(needed, length, func(d time.Duration) bool { return fails(withLength(*plan, i, d)) })
			needed = max(needed, least)
		}
	}
	return new(result.Millis(needed.Milliseconds()))
}
