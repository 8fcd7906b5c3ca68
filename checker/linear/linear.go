// Package linear checks that each queue of a history behaved as a log and each row
// as a register, with event positions for time.
//
// The order of the history is one candidate linearization, so one pass steps the
// model in that order and, for most histories, proves them legal. An object that
// fails it is cut into stretches, and porcupine decides each stretch that fails too.
package linear

import (
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/rmqsim/rmqsim/model/history"
)

// Checker checks one history after another and reuses its memory. The zero value
// is ready.
type Checker struct {
	newest  []int32 // by name: the latest object that has it, as an index into objects
	objects []tracked
	budget  int // what is left of searchBudget
}

type tracked struct {
	object
	state    state
	namesake int32 // the object before it that has the same name, or 0
	doubted  bool  // the order of the history is not legal for it
}

// Result is what a check found.
type Result struct {
	// Illegal has an event for each object that has no legal order: the first
	// operation that is out of place in the first stretch that has none.
	Illegal     []history.Seq
	OutOfBudget bool
}

// Check checks every queue and row of h.
func (c *Checker) Check(h *history.History) Result {
	var result Result
	c.budget = searchBudget
	for _, ops := range c.doubted(h) {
		lastMiss := lastMiss(ops)
		for _, s := range cut(ops) {
			at := s.firstIllegal()
			if at == 0 || h.Events[at].Kind.IsAppend() && s.ops[len(s.ops)-1].at < lastMiss {
				continue
			}
			found := s.search(&c.budget)
			result.OutOfBudget = result.OutOfBudget || found == porcupine.Unknown
			if found == porcupine.Illegal {
				result.Illegal = append(result.Illegal, at)
				break
			}
		}
	}
	return result
}

// lastMiss is the last event at which a record that was promised is found to be lost, or 0. A new
// master uses its offset again before that, and it is the loss that is worth reporting.
func lastMiss(ops []operation) history.Seq {
	for _, op := range slices.Backward(ops) {
		if op.verb == miss {
			return op.at
		}
	}
	return 0
}

// doubted returns the operations of each object for which the order of the
// history is not legal.
func (c *Checker) doubted(h *history.History) [][]operation {
	if c.stepInOrder(h) {
		return nil
	}
	fates := fatesOf(h.Events)
	lists := make([][]operation, len(c.objects))
	for seq := range history.Seq(len(h.Events)) {
		if o, op, ok := operationAt(h, seq); ok {
			if i := c.find(o); c.objects[i].doubted {
				lists[i] = append(lists[i], widen(op, h.Events, fates))
			}
		}
	}
	for i, ops := range lists {
		lists[i] = forgetUnseen(joinPulls(ops, h.Events), h.Events, fates)
	}
	return slices.DeleteFunc(lists, func(ops []operation) bool { return len(ops) == 0 })
}

// stepInOrder reports whether the order of the history is legal for every object.
func (c *Checker) stepInOrder(h *history.History) bool {
	c.newest = append(c.newest[:0], make([]int32, h.NameCount())...)
	c.objects = append(c.objects[:0], tracked{})
	allLegal := true
	for seq := range h.Among(&recordsOperation) {
		if o, op, ok := operationAt(h, seq); ok {
			t := &c.objects[c.find(o)]
			var legal bool
			if t.state, legal = t.state.step(op); !legal {
				t.doubted, allLegal = true, false
			}
		}
	}
	return allLegal
}

// recordsOperation spares most events the call of operationAt.
var recordsOperation = func() (kinds history.Kinds) {
	for kind := range history.KindCount {
		kinds[kind] = kind.IsAppend() || slices.Contains([]history.Kind{history.RowWrite, history.RowRead, history.Pulled, history.RecordLost}, kind)
	}
	return kinds
}()

// find returns the index of o, and starts to track it if it is new.
func (c *Checker) find(o object) int32 {
	for i := c.newest[o.name()]; i != 0; i = c.objects[i].namesake {
		if c.objects[i].object == o {
			return i
		}
	}
	c.objects = append(c.objects, tracked{object: o, namesake: c.newest[o.name()]})
	c.newest[o.name()] = int32(len(c.objects) - 1)
	return c.newest[o.name()]
}
