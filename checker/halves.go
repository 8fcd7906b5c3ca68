package checker

import "github.com/rmqsim/rmqsim/model/history"

// halves follows each transaction through the copies of its half. The broker keeps
// no such state; this is the view that an operator would like to have.
type halves struct {
	records []halfRecord // by event; set for half records only
	pending int
}

type halfRecord struct {
	first history.Seq // the record of which it is a copy, or itself
	ends  ends        // kept on the first record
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
	t.records, t.pending = zeroed(t.records, len(h.Events)), 0
}

// endsOf returns how the transaction of a half record has ended so far.
func (t *halves) endsOf(record history.Seq) ends { return t.records[t.records[record].first].ends }

func (t *halves) see(e *history.Event, seq history.Seq) {
	switch e.Kind {
	case history.HalfStored:
		t.records[seq].first = seq
		t.pending++
	case history.HalfCopied:
		t.records[seq].first = t.records[e.Ref].first
	case history.Committed:
		t.end(e.Ref, committed)
	case history.RolledBack:
		t.end(e.Ref, rolledBack)
	case history.Discard:
		t.end(e.Ref, discarded)
	case history.RecordLost:
		if t.records[e.Ref].first == e.Ref {
			t.end(e.Ref, vanished)
		}
	}
}

func (t *halves) end(record history.Seq, how ends) {
	first := t.records[record].first
	if first == 0 {
		return
	}
	if t.records[first].ends == 0 {
		t.pending--
	}
	t.records[first].ends |= how
}
