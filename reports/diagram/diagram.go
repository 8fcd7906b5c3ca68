// Package diagram reads from a run what both its plot and its page draw: which
// key matters, how each event should strike the reader, and what lasts.
package diagram

import (
	"cmp"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios/result"
)

// Tone is how an event should strike the reader.
type Tone uint8

// The tones.
const (
	Plain    Tone = iota
	Good          // a message or a transaction gets through
	Doubtful      // the outcome is put off
	Injected      // a fault
	Bad           // something is lost or refused
)

// ToneOf returns the tone of e.
func ToneOf(e *history.Event) Tone {
	switch e.Kind {
	case history.Fault, history.Heal, history.Kill, history.Stop, history.PowerLoss:
		return Injected
	case history.CheckDropped, history.EndLost, history.Discard, history.DelayDropped, history.DeadLetter,
		history.RecordLost, history.SendFailed, history.SendBackFailed, history.Unsettled:
		return Bad
	case history.LocalCommit, history.Committed, history.Consumed:
		return Good
	}
	switch e.Outcome {
	case history.Unknown, history.Retry, history.Stale:
		return Doubtful
	case history.Failed:
		return Bad
	}
	return Plain
}

// ViolatedKey returns the key of the violation that matters most, or "". A
// violation that the scenario allows matters least.
func ViolatedKey(run *result.Run) string {
	var allowed string
	for i := range run.Diagnoses {
		switch d := &run.Diagnoses[i]; {
		case d.Key == "" || !run.HasKey(d.Key):
		case run.Terms.Standing(d.Kind, d.Cause) == result.Allowed:
			allowed = cmp.Or(allowed, d.Key)
		default:
			return d.Key
		}
	}
	return allowed
}

// IsTruth reports whether events of a kind are the checker's questions, and not
// something that a process did.
func IsTruth(kind history.Kind) bool {
	switch kind {
	case history.Owed, history.FinalOwed, history.FinalEffects, history.Invariant, history.Unsettled:
		return true
	default:
		return false
	}
}
