package search

import (
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/enumerate"
)

// work is what the workload gets done with no faults.
type work struct {
	// done counts deliveries by topic, writes by table and effects by name.
	done    map[workKind]int
	updated map[column]bool // those of numbers
	retries int
	passes  bool
}

type workKind struct {
	event history.Kind
	name  string
}

type column struct {
	table string
	index int
}

// measureWork needs the job surveyed.
func (w *worker) measureWork() (*work, error) {
	plan := enumerate.WholePlan(w.job.drawn.Rules)
	plan.Linger = 0
	o, err := w.judge(&plan, cluster.Options{Trace: []history.Question{}})
	if err != nil {
		return nil, err
	}
	h, did := o.history, &work{done: map[workKind]int{}, updated: map[column]bool{}, passes: len(o.verdict.Violations) == 0}
	for i := range h.Events {
		switch e := &h.Events[i]; {
		case e.Kind == history.Consumed && e.Retries() > 0:
			did.retries++
		case e.Kind == history.Consumed:
			did.done[workKind{e.Kind, h.Text(e.Topic)}]++
		case e.Kind == history.RowWrite:
			did.done[workKind{e.Kind, h.Text(e.Item().Table)}]++
		case e.Kind == history.Effect:
			did.done[workKind{e.Kind, h.Text(e.Name())}]++
		}
	}
	for _, write := range h.Flow.Writes {
		for i := range min(len(write.Before), len(write.After)) {
			if write.Before[i] != write.After[i] && write.After[i].IsNumber() {
				did.updated[column{write.Table, i}] = true
			}
		}
	}
	return did, nil
}

// covers asks for as much of each sort, or for some if the original is wrong even with no faults. A number
// that never changes any more may leave the ground truth with nothing to look at.
func (w *work) covers(original *work) bool {
	for kind, n := range original.done {
		if did := w.done[kind]; did == 0 || original.passes && did < n {
			return false
		}
	}
	for c := range original.updated {
		if !w.updated[c] {
			return false
		}
	}
	return w.retries <= original.retries
}
