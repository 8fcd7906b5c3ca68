package result

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// thread is one call into the application that has events in some evidence.
type thread struct {
	id    int32
	began history.Seq
	steps []history.Seq // of the evidence
}

// Evidence puts events into words. If two calls into the application that they tell of ran
// at the same time, sides names those two, and each of their steps says whose it is.
func Evidence(h *history.History, seqs []history.Seq) (steps []Step, sides []string) {
	pair := overlapping(h, threadsOf(h, seqs))
	for _, seq := range seqs {
		step := StepOf(h, seq)
		step.Side = 1 + slices.IndexFunc(pair, func(t thread) bool { return t.id == h.Events[seq].Thread })
		steps = append(steps, step)
	}
	for _, t := range pair {
		sides = append(sides, t.name(h))
	}
	if len(sides) == 2 && sides[0] == sides[1] {
		sides[1] = "another" + sides[1][len("a"):]
	}
	return steps, sides
}

// threadsOf lists the threads of those events, in the order that they began.
func threadsOf(h *history.History, seqs []history.Seq) (threads []thread) {
	steps := map[int32][]history.Seq{}
	for _, seq := range seqs {
		if e := &h.Events[seq]; e.Thread != 0 && e.Kind != history.Fault {
			steps[e.Thread] = append(steps[e.Thread], seq)
		}
	}
	for seq := history.Seq(1); len(steps) > 0; seq++ {
		if e := &h.Events[seq]; steps[e.Thread] != nil && e.Kind != history.Fault {
			threads = append(threads, thread{e.Thread, seq, steps[e.Thread]})
			delete(steps, e.Thread)
		}
	}
	return threads
}

// overlapping looks for a thread that took a step after a later one had taken one of its own.
// Of several such pairs it picks that with the most steps.
func overlapping(h *history.History, threads []thread) (pair []thread) {
	most := 0
	for i, a := range threads {
		for _, b := range threads[i+1:] {
			if steps := len(a.steps) + len(b.steps); slices.Min(b.steps) < slices.Max(a.steps) && steps > most && !unrelated(h, a, b) {
				pair, most = []thread{a, b}, steps
			}
		}
	}
	return pair
}

// unrelated reports whether two threads are deliveries to different members of a broadcast, and
// the evidence does not have both at the data. They run at once by design, and share nothing else.
func unrelated(h *history.History, a, b thread) bool {
	first, second := &h.Events[a.began], &h.Events[b.began]
	members := first.Kind == history.Consumed && second.Kind == history.Consumed &&
		first.Group == second.Group && first.Actor != second.Actor && h.Facts.Broadcasts(h.Text(first.Group))
	return members && (!a.usesData(h) || !b.usesData(h))
}

func (t thread) usesData(h *history.History) bool {
	return slices.ContainsFunc(t.steps, func(seq history.Seq) bool {
		e := &h.Events[seq]
		return (e.Kind == history.SQL || e.Kind == history.Redis || e.Kind == history.DBCommit) && e.Outcome != history.Failed
	})
}

func (t thread) name(h *history.History) string {
	e := &h.Events[t.began]
	name, of := "a thread", " for "
	switch e.Kind {
	case history.Request:
		name = "a request"
	case history.Check:
		name, of = "a check", " of "
	case history.Consumed:
		name, of = "a delivery", " of "
	case history.Job:
		name = "a job"
	}
	if e.Key != 0 {
		name += of + h.Text(e.Key)
	}
	return name + " on " + h.Text(e.Actor)
}
