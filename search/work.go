package search

import "github.com/rmqsim/rmqsim/model/history"

// work counts what a run has done: its deliveries by topic, its writes by table and its effects by name.
type work struct {
	done    map[workKind]int
	retries int
}

type workKind struct {
	event history.Kind
	name  string
}

func workOf(h *history.History) work {
	w := work{done: map[workKind]int{}}
	for i := range h.Events {
		switch e := &h.Events[i]; {
		case e.Kind == history.Consumed && e.Retries() > 0:
			w.retries++
		case e.Kind == history.Consumed:
			w.done[workKind{e.Kind, h.Text(e.Topic)}]++
		case e.Kind == history.RowWrite:
			w.done[workKind{e.Kind, h.Text(e.Item().Table)}]++
		case e.Kind == history.Effect:
			w.done[workKind{e.Kind, h.Text(e.Name())}]++
		}
	}
	return w
}

// doesTheWorkOf asks for as much of each sort, or for some if the original is wrong even with no faults. It allows no more failures.
func (b *baseline) doesTheWorkOf(original *baseline) bool {
	for kind, n := range original.work.done {
		if did := b.work.done[kind]; did == 0 || original.passes && did < n {
			return false
		}
	}
	return b.err == nil && b.work.retries <= original.work.retries
}
