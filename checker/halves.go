package checker

import (
	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/history"
)

// Halves follows each transaction through the copies of its half. The broker keeps
// no such state; this is the view that an operator would like to have.
type Halves struct {
	first   []history.Seq // by half record: the one of which it is a copy, or itself
	ends    []Ends        // by first record
	pending int
}

// Ends is the set of ways in which a transaction has ended.
type Ends uint8

// The ends.
const (
	WasCommitted Ends = 1 << iota
	WasRolledBack
	WasDiscarded
	WasLost
)

func (t *Halves) reset(h *history.History) {
	t.first, t.ends, t.pending = reuse.Zeroed(t.first, len(h.Events)), reuse.Zeroed(t.ends, len(h.Events)), 0
}

// EndsOf returns how the transaction of a half record has ended so far.
func (t *Halves) EndsOf(record history.Seq) Ends { return t.ends[t.first[record]] }

// First is the half record of which record is a copy, or record itself.
func (t *Halves) First(record history.Seq) history.Seq { return t.first[record] }

// Read follows the halves of a whole history.
func (t *Halves) Read(h *history.History) {
	t.reset(h)
	for i := range h.Events {
		t.see(&h.Events[i], history.Seq(i))
	}
}

func (t *Halves) see(e *history.Event, seq history.Seq) {
	switch e.Kind {
	case history.HalfStored:
		t.first[seq] = seq
		t.pending++
	case history.HalfCopied:
		t.first[seq] = t.first[e.Copy()]
	case history.Committed:
		t.end(e.Copy(), WasCommitted)
	case history.RolledBack:
		t.end(e.Copy(), WasRolledBack)
	case history.Discard:
		t.end(e.Copy(), WasDiscarded)
	case history.RecordLost:
		if t.first[e.Copy()] == e.Copy() {
			t.end(e.Copy(), WasLost)
		}
	}
}

func (t *Halves) end(record history.Seq, how Ends) {
	first := t.first[record]
	if first == 0 {
		return
	}
	if t.ends[first] == 0 {
		t.pending--
	}
	t.ends[first] |= how
}
