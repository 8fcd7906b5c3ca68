package linear

import (
	"cmp"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/rmqsim/rmqsim/model/history"
)

// searchBudget bounds the searches of one history. A step costs one, and one more
// for every 64 operations of its stretch, as porcupine keeps a bit for each.
const searchBudget = 1 << 21

// stretch is the operations of one object between two quiet points.
type stretch struct {
	start state
	ops   []operation
}

// cut splits the operations of one object wherever none is in flight and every
// legal order of those before leaves the same state.
func cut(ops []operation) []stretch {
	slices.SortStableFunc(ops, func(a, b operation) int { return cmp.Compare(a.call, b.call) })
	var (
		stretches             []stretch
		start, end            state
		from                  int
		busyUntil, writeUntil history.Seq
		certain               = true
	)
	for i, op := range ops {
		if i > from && op.call > busyUntil && certain {
			stretches = append(stretches, stretch{start, ops[from:i]})
			start, from = end, i
		}
		busyUntil = max(busyUntil, op.back)
		switch {
		case op.verb == write:
			end, certain = state{true, op.value}, op.call > writeUntil
			writeUntil = max(writeUntil, op.back)
		case op.verb == read && op.call > writeUntil:
			end, certain = state{true, op.value}, true
		case op.verb == extend:
			end = state{true, max(end.value, op.value+1)}
		}
	}
	return append(stretches, stretch{start, ops[from:]})
}

// firstIllegal steps through s in the order of the history, and returns the event
// of the first operation that this order does not allow, or 0.
func (s stretch) firstIllegal() history.Seq {
	slices.SortFunc(s.ops, func(a, b operation) int { return cmp.Compare(a.at, b.at) })
	now := s.start
	for _, op := range s.ops {
		var legal bool
		if now, legal = now.step(op); !legal {
			return op.at
		}
	}
	return 0
}

// search has porcupine look for a legal order, at the expense of budget. Once
// that is spent every step is refused, which unwinds the search at once.
func (s stretch) search(budget *int) porcupine.CheckResult {
	switch {
	case porcupine.CheckOperations(s.model(budget), s.operations()):
		return porcupine.Ok
	case *budget < 0:
		return porcupine.Unknown
	default:
		return porcupine.Illegal
	}
}

func (s stretch) model(budget *int) porcupine.Model {
	cost := 1 + len(s.ops)/64
	return porcupine.Model{
		Init: func() any { return s.start },
		Step: func(now, op, _ any) (bool, any) {
			if *budget -= cost; *budget < 0 {
				return false, now
			}
			next, legal := now.(state).step(op.(operation))
			return legal, next
		},
	}
}

func (s stretch) operations() []porcupine.Operation {
	ops := make([]porcupine.Operation, len(s.ops))
	for i, op := range s.ops {
		ops[i] = porcupine.Operation{Input: op, Call: int64(op.call), Return: int64(op.back)}
	}
	return ops
}
