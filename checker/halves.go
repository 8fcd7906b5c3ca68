package checker

import "github.com/rmqsim/rmqsim/model/history"

// halves follows each transaction through the copies of its half. The broker keeps
// no such state; this is the view that an operator would like to have.
type halves struct {
	first   []history.Seq // by half record: the one of which it is a copy, or itself
	ends    []ends        // by first record
	pending int
}

// ends is the set of ways in which a transaction has ended.
type ends uint8

const (
	committed ends = 1 << iota
	rolledBack
	discarded
	vanished
)

func (t *halves) reset(h *history.History) {
	t.first, t.ends, t.pending = zeroed(t.first, len(h.Events)), zeroed(t.ends, len(h.Events)), 0
}

// endsOf returns how the transaction of a half record has ended so far.
func (t *halves) endsOf(record history.Seq) ends { return t.ends[t.first[record]] }

func (t *halves) see(e *history.Event, seq history.Seq) {
	switch e.Kind {
	case history.HalfStored:
		t.first[seq] = seq
		t.pending++
	case history.HalfCopied:
		t.first[seq] = t.first[e.Ref]
	case history.Committed:
		t.end(e.Ref, committed)
	case history.RolledBack:
		t.end(e.Ref, rolledBack)
	case history.Discard:
		t.end(e.Ref, discarded)
	case history.RecordLost:
		if t.first[e.Ref] == e.Ref {
			t.end(e.Ref, vanished)
		}
	}
}

func (t *halves) end(record history.Seq, how ends) {
	first := t.first[record]
	if first == 0 {
		return
	}
	if t.ends[first] == 0 {
		t.pending--
	}
	t.ends[first] |= how
}
