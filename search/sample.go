package search

import (
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/search/enumerate"
	"github.com/rmqsim/rmqsim/sim"
)

// sample chooses the runs of one level that fit a budget, by a hash of their paths.
type sample struct {
	short, long     stratum
	planned, points int64
	cut             bool // some family was too large to list
}

// stratum is what some runs would cost, and what they may.
type stratum struct{ cost, budget int64 }

func (s *sample) add(family *enumerate.Family, parentCost, longCost int64) {
	for i := range family.Plans {
		if family.Plans[i].IsLong() {
			s.long.cost += max(longCost, parentCost)
		} else {
			s.short.cost += parentCost
		}
	}
	s.planned, s.points, s.cut = s.planned+int64(len(family.Plans)), s.points+int64(family.Points), s.cut || family.Cut
}

// fit favours the short faults, which are the cheaper and the likelier.
func (s *sample) fit(budget int64) {
	s.short.budget = min(s.short.cost, max(budget-budget/4, budget-s.long.cost))
	s.long.budget = budget - s.short.budget
}

func (s *sample) takes(path enumerate.Path, plan *faults.Plan) bool {
	of := s.short
	if plan.IsLong() {
		of = s.long
	}
	return of.budget >= of.cost || int64(sim.Scramble(uint64(path))%uint64(of.cost)) < of.budget
}

func (s *sample) whole() bool {
	return !s.cut && s.short.budget >= s.short.cost && s.long.budget >= s.long.cost
}
