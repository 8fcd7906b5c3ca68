package linear

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// object is a queue or a row. The half queue and the schedule queues have no name.
type object struct {
	name  history.Name // a topic or a row
	table history.Name // a row's
	queue int16
}

const (
	halfQueue int16 = -1
	aRow      int16 = -2
)

// appendedTo returns the queue of a record, if it is one that clients rely on.
func appendedTo(e *history.Event) (object, bool) {
	switch e.Kind {
	case history.HalfStored, history.HalfCopied:
		return object{queue: halfQueue}, true
	case history.Delayed:
		return object{queue: e.Queue}, true
	case history.Committed, history.Stored, history.Released:
		return object{name: e.Topic, queue: e.Queue}, true
	default:
		return object{}, false
	}
}

// operationAt returns the operation that the event at seq records, if any. It
// spans that event alone until widen has seen the rest of the history.
func operationAt(events []history.Event, seq history.Seq) (object, operation, bool) {
	e := &events[seq]
	op := operation{call: seq, at: seq, back: seq, value: int64(e.Offset)}
	switch e.Kind {
	case history.RowWrite, history.RowRead:
		op.verb, op.value = read, e.Value
		if e.Kind == history.RowWrite {
			op.verb = write
		}
		return object{name: e.Text, table: e.Topic, queue: aRow}, op, true
	case history.Pulled:
		queue := object{name: e.Topic, queue: e.Queue}
		op.verb = pull
		if home, _ := appendedTo(&events[e.Ref]); home != queue || events[e.Ref].Offset != e.Offset {
			op.verb = misread
		}
		return queue, op, e.Ref != 0
	case history.RecordLost:
		queue, ok := appendedTo(&events[e.Ref])
		op.verb, op.value = miss, int64(events[e.Ref].Offset)
		return queue, op, ok
	default:
		queue, ok := appendedTo(e)
		op.verb = extend
		return queue, op, ok
	}
}

// fate is what later events say of an event.
type fate struct {
	back     history.Seq // when its caller heard of it
	lost     history.Seq // when recovery missed it
	promised bool        // it was acknowledged as stored, or pulled
}

func fatesOf(events []history.Event) []fate {
	fates := make([]fate, len(events))
	nextSQL := map[int32]history.Seq{} // by thread
	for seq := history.Seq(len(events) - 1); seq > 0; seq-- {
		switch e := &events[seq]; e.Kind {
		case history.SQL:
			nextSQL[e.Thread] = seq
		case history.RowWrite, history.RowRead:
			fates[seq].back = nextSQL[e.Thread]
		case history.SendAcked:
			fates[e.Since].back = seq
			fates[e.Since].promised = fates[e.Since].promised || e.Outcome == history.OK
		case history.Pulled:
			fates[e.Ref].promised = true
		case history.RecordLost:
			fates[e.Ref].lost = seq
		}
	}
	return fates
}

// widen stretches op from its request to its reply. One that got no reply ends at
// its own event, which shows that it had taken effect by then, so no operation
// stays open and a quiet point always comes.
func widen(op operation, events []history.Event, fates []fate) operation {
	switch e := &events[op.at]; {
	case op.verb == miss:
	case op.verb != extend:
		op.call = min(e.Since+1, op.at)
	case events[e.Ref].Kind == history.Sent, events[e.Ref].Kind == history.HalfSent:
		op.call = e.Ref
	}
	op.back = max(op.at, fates[op.at].back)
	if lost := fates[op.at].lost; lost != 0 {
		op.back = min(op.back, lost-1)
	}
	return op
}

// joinPulls makes one operation of the records of one pull. Apart, they would
// have a search try every order of them.
func joinPulls(ops []operation, events []history.Event) []operation {
	joined := ops[:0]
	for _, op := range ops {
		if n := len(joined); n > 0 && op.verb == pull && joined[n-1].verb == pull &&
			joined[n-1].call == op.call && events[joined[n-1].at].Actor == events[op.at].Actor {
			joined[n-1].value = max(joined[n-1].value, op.value)
			continue
		}
		joined = append(joined, op)
	}
	return joined
}

// forgetUnseen drops the appends that a power loss undid before any client knew
// of them, which for clients never happened. One stays if a record after it does.
func forgetUnseen(ops []operation, events []history.Event, fates []fate) []operation {
	var kept []operation
	nextAppend := history.Seq(len(events))
	for _, op := range slices.Backward(ops) {
		switch f := fates[op.at]; {
		case op.verb == miss && !fates[events[op.at].Ref].promised:
			continue
		case op.verb == extend && f.lost != 0 && !f.promised && nextAppend > f.lost:
			continue
		case op.verb == extend:
			nextAppend = op.at
		}
		kept = append(kept, op)
	}
	slices.Reverse(kept)
	return kept
}
