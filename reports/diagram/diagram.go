// Package diagram reads from a run what both its plot and its page draw: which
// key matters, how each event should strike the reader, and what lasts.
package diagram

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search/result"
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
		history.RecordLost, history.Truncated, history.SendFailed, history.SendBackFailed, history.Unsettled:
		return Bad
	case history.Promoted, history.Demoted:
		return Doubtful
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

// Chief returns the violation that matters most, or nil: that of the failure file which the
// run came from, or else the first of an order. One that the scenario allows matters least.
func Chief(run *result.Run) (chief *diagnosis.Diagnosis) {
	best := -1
	for i := range run.Diagnoses {
		d, rank := &run.Diagnoses[i], 0
		for _, holds := range []bool{
			d.Kind == run.Recorded.Kind, d.Kind == run.Recorded.Kind && d.Key == run.Recorded.Key,
			run.Terms.Standing(d.Kind, d.Cause) != result.Allowed, OrderOf(run, d) != "",
		} {
			if rank *= 2; holds {
				rank++
			}
		}
		if rank > best {
			chief, best = d, rank
		}
	}
	return chief
}

// OrderOf returns the key of a violation, or "" if it has none, or is that of a row, or d is nil.
func OrderOf(run *result.Run, d *diagnosis.Diagnosis) string {
	if d == nil || !run.HasKey(d.Key) {
		return ""
	}
	return d.Key
}

// Violations lists all of a run's violations. Those that the run is
// too long to have explained get their cause's summary for a story.
func Violations(run *result.Run) (all []diagnosis.Diagnosis) {
	if len(run.Diagnoses) == 0 {
		return nil
	}
	all = slices.Clone(run.Diagnoses)
	violations := checker.New().Judge(run.History).Violations
	for i, cause := range new(diagnosis.Classifier).Causes(run.History, violations) {
		v := violations[i]
		if slices.ContainsFunc(run.Diagnoses, func(d diagnosis.Diagnosis) bool { return d.Violation == v }) {
			continue
		}
		if !slices.ContainsFunc(run.Diagnoses, func(d diagnosis.Diagnosis) bool { return d.Kind == v.Kind && d.Cause == cause }) {
			cause = diagnosis.UnknownCause // the search has withdrawn it
		}
		all = append(all, diagnosis.Diagnosis{Violation: v, Cause: cause, Story: v.Key + ". " + cause.Summary()})
	}
	return all
}

// BearsOnAll reports whether e belongs in the story of every key. A fault that
// trips one call into the application does not.
func BearsOnAll(e *history.Event) bool {
	return reports.ConcernsAll(e.Kind) && (e.Kind != history.Fault || e.Key == 0 || e.Thread == 0)
}

// Produces reports whether actor is a service that has a producer, or an instance of one.
func Produces(facts *history.Facts, actor string) bool {
	if i := slices.IndexFunc(facts.Instances, func(in history.Instance) bool { return in.Name == actor }); i >= 0 {
		actor = facts.Instances[i].Service
	}
	return slices.ContainsFunc(facts.Producers, func(p history.Producer) bool { return p.Service == actor })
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
