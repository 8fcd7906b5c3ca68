package result

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// thread is one call into the application that has events in some evidence.
type thread struct {
	id          int32
	first, last history.Seq
	steps       int // of the evidence
}

// Evidence puts events into words. If two calls into the application that they tell of ran
// at the same time, sides names those two, and each of their steps says whose it is.
func Evidence(h *history.History, seqs []history.Seq) (steps []Step, sides []string) {
	pair := overlapping(threadsOf(h, seqs))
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
	steps, index := map[int32]int{}, map[int32]int{}
	for _, seq := range seqs {
		if e := &h.Events[seq]; e.Thread != 0 && e.Kind != history.Fault {
			steps[e.Thread]++
		}
	}
	for seq := history.Seq(1); len(steps) > 1 && seq <= h.Last(); seq++ {
		e := &h.Events[seq]
		if steps[e.Thread] == 0 || e.Kind == history.Fault || e.Kind == history.Heal {
			continue
		}
		if _, begun := index[e.Thread]; !begun {
			index[e.Thread], threads = len(threads), append(threads, thread{id: e.Thread, first: seq, steps: steps[e.Thread]})
		}
		threads[index[e.Thread]].last = seq
	}
	return threads
}

// overlapping picks, of the pairs in which one began before the other ended, that with the most steps.
func overlapping(threads []thread) (pair []thread) {
	for i, a := range threads {
		for _, b := range threads[i+1:] {
			if b.first < a.last && (pair == nil || a.steps+b.steps > pair[0].steps+pair[1].steps) {
				pair = []thread{a, b}
			}
		}
	}
	return pair
}

func (t thread) name(h *history.History) string {
	e := &h.Events[t.first]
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
