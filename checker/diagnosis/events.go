package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// event is an event with its position. A search that finds nothing gives
// noEvent, whose fields are all zero, so that searches can be chained.
type event struct {
	*history.Event
	seq history.Seq
}

var noEvent = event{Event: &history.Event{}}

func (e event) found() bool { return e.seq != 0 }

// or returns e, or other if e was not found.
func (e event) or(other event) event {
	if e.found() {
		return e
	}
	return other
}

// events is some events of a history, in order.
type events []event

// test says whether an event is one that a search wants.
type test func(event) bool

func is(kinds ...history.Kind) test {
	return func(e event) bool { return slices.Contains(kinds, e.Kind) }
}

func (t events) first(wanted test) event {
	if i := slices.IndexFunc(t, wanted); i >= 0 {
		return t[i]
	}
	return noEvent
}

func (t events) last(wanted test) event {
	for i := len(t) - 1; i >= 0; i-- {
		if wanted(t[i]) {
			return t[i]
		}
	}
	return noEvent
}

func (t events) all(wanted test) events {
	var some events
	for _, e := range t {
		if wanted(e) {
			some = append(some, e)
		}
	}
	return some
}

// before is the part of t that precedes e, or all of it if e was not found.
func (t events) before(e event) events {
	if !e.found() {
		return t
	}
	return t[:t.position(e.seq)]
}

// after is the part of t that follows e.
func (t events) after(e event) events { return t[t.position(e.seq+1):] }

func (t events) position(seq history.Seq) int {
	i, _ := slices.BinarySearchFunc(t, seq, func(e event, seq history.Seq) int { return int(e.seq - seq) })
	return i
}

// anything is the test that every event passes.
func anything(event) bool { return true }

var (
	isSend   = is(history.HalfSent, history.Sent)
	isCommit = is(history.LocalCommit, history.DBCommit)
	isStep   = is(history.SQL, history.Redis, history.Call)
)

// isConsumable reports whether e appends a record that consumers can pull.
var isConsumable = is(history.Committed, history.Stored, history.Released)

// duplicateKey is MySQL's error for a second row with one key. Applications ask
// for it, to fence and to dedupe, so it is an answer and not a failure.
const duplicateKey = 1062

// isFailure reports whether e is a dependency failing its caller.
func isFailure(e event) bool {
	switch e.Kind {
	case history.SQL:
		return e.Outcome == history.Failed && e.ErrorCode() != duplicateKey
	case history.Redis, history.CallDone:
		return e.Outcome == history.Failed
	default:
		return false
	}
}

// isThrown reports whether e is the end of a call that let a failure out.
func isThrown(e event) bool { return isAnswer(e) && e.Text() != 0 }

// sqlWith tests for a statement that has a flag and did not fail.
func sqlWith(flag history.Flags) test {
	return func(e event) bool { return e.Kind == history.SQL && e.Has(flag) && e.Outcome != history.Failed }
}

// isFailedAttempt leaves out a send that made none, and so cannot have been stored.
func isFailedAttempt(e event) bool { return e.Kind == history.SendFailed && e.Cause != 0 }

func isRedisWrite(e event) bool { return e.Kind == history.Redis && e.Has(history.Writes) }
