package diagnosis

import (
	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/history"
)

// grouping groups the events of a history by a small number.
type grouping struct {
	ends   []int32 // by number: where its group ends in events
	events events
}

// build groups the events by their number, and leaves out those whose number is 0.
func (x *grouping) build(h *history.History, number func(*history.Event) int32) {
	x.ends = x.ends[:0]
	for i := range h.Events {
		if n := int(number(&h.Events[i])); n > 0 {
			x.ends = append(x.ends, make([]int32, max(n+1-len(x.ends), 0))...)
			x.ends[n]++
		}
	}
	var total int32
	for n, size := range x.ends {
		x.ends[n], total = total, total+size
	}
	x.events = reuse.Zeroed(x.events, int(total))
	for i := range h.Events {
		if n := number(&h.Events[i]); n > 0 {
			x.events[x.ends[n]] = event{&h.Events[i], history.Seq(i)}
			x.ends[n]++
		}
	}
}

func (x *grouping) group(n int32) events {
	if n <= 0 || int(n) >= len(x.ends) {
		return nil
	}
	return x.events[x.ends[n-1]:x.ends[n]:x.ends[n]]
}

// keyChains links the events of each key. Nearly every event has a key, and a link
// takes a quarter of the memory of a place in an index.
type keyChains struct {
	first []history.Seq // by key
	next  []history.Seq // by event
}

func (c *keyChains) build(h *history.History) {
	c.first, c.next = reuse.Zeroed(c.first, h.NameCount()), reuse.Zeroed(c.next, len(h.Events))
	for seq := h.Last(); seq > 0; seq-- {
		if key := h.Events[seq].Key; key != 0 {
			c.first[key], c.next[seq] = seq, c.first[key]
		}
	}
}

// of lists the events of a key.
func (c *keyChains) of(h *history.History, key history.Name) (t events) {
	for seq := c.first[key]; seq != 0; seq = c.next[seq] {
		t = append(t, event{&h.Events[seq], seq})
	}
	return t
}
