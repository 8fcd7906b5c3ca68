package linear

import (
	"errors"
	"io"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
)

// lookBack is how many legal stretches a picture shows before the illegal one, or more if it
// takes more to show the operation that is contradicted.
const lookBack = 4

// Visualize writes porcupine's HTML page for at, an event of Result.Illegal.
func Visualize(w io.Writer, h *history.History, at history.Seq) error {
	holds := func(s stretch) bool {
		return slices.ContainsFunc(s.ops, func(op operation) bool { return op.at == at })
	}
	for _, ops := range new(Checker).doubted(h) {
		stretches := cut(ops)
		if i := slices.IndexFunc(stretches, holds); i >= 0 {
			return draw(w, h, join(stretches[min(max(i-lookBack, 0), sourceOf(h, at, stretches[:i+1])):i+1]))
		}
	}
	return errors.New("the history has no illegal operation at that event")
}

// sourceOf returns the index of the last stretch that has the append of the record which the
// event at is about, or the write of the version that it read. With none, it is that of the last.
func sourceOf(h *history.History, at history.Seq, stretches []stretch) int {
	e := &h.Events[at]
	for i, s := range slices.Backward(stretches) {
		if slices.ContainsFunc(s.ops, func(op operation) bool {
			return op.verb == extend && op.at == e.Copy() || op.verb == write && e.Kind == history.RowRead && op.value == int64(e.Hash())
		}) {
			return i
		}
	}
	return len(stretches) - 1
}

func join(stretches []stretch) stretch {
	whole := stretch{start: stretches[0].start}
	for _, s := range stretches {
		whole.ops = append(whole.ops, s.ops...)
	}
	return whole
}

func draw(w io.Writer, h *history.History, s stretch) error {
	budget := searchBudget
	model := s.model(&budget)
	model.DescribeOperation = func(input, _ any) string { return label(h, input.(operation)) }
	model.DescribeState = func(now any) string { return describeState(now.(state), s.ops[0].verb) }
	ops := s.operations()
	var busyUntil []int64 // by lane; porcupine draws the operations of a lane side by side
	for i := range ops {
		lane := slices.IndexFunc(busyUntil, func(until int64) bool { return until < ops[i].Call })
		if lane < 0 {
			lane, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		ops[i].ClientId, busyUntil[lane] = lane, ops[i].Return
	}
	_, info := porcupine.CheckOperationsVerbose(model, ops, 0)
	return porcupine.Visualize(model, info, w)
}

// label may hold anything, as porcupine's page sets it as text. It sets states as HTML.
func label(h *history.History, op operation) string {
	if key := h.Events[op.at].Key; key != 0 && op.verb != pull {
		return h.Text(key) + ": " + op.String()
	}
	return op.String()
}

func describeState(s state, by verb) string {
	switch {
	case !s.known:
		return "unknown"
	case by == read || by == write:
		return content(s.value)
	default:
		return prose.Counted(s.value, "record")
	}
}
