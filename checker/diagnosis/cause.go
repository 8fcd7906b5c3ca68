// Package diagnosis explains a violation: its cause, the events that prove it, the line
// at fault and the remedy. Like the checker, it reads only the history.
package diagnosis

import (
	"fmt"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
)

// Cause is the stable id of a diagnosis. It is safe in a file name.
type Cause string

// UnknownCause is the cause of a violation that fits no diagnosis.
const UnknownCause Cause = "unknown"

// rule is one diagnosis. To add one, write it beside its relatives and list it in rules.
type rule struct {
	cause   Cause
	kinds   []checker.Kind // the violations that it can explain
	summary string
	remedy  string
	// find returns the proof that the rule applies to an, or nil. It may count on the
	// rules before it having found nothing.
	find func(an *anomaly) *explanation
}

// anyInvariant stands, in a rule's kinds, for the scenario's own invariants.
const anyInvariant checker.Kind = ""

// rules is every diagnosis, in the order that they are tried.
var rules = []*rule{
	// The message was stored for its consumers, or should have been retried.
	sendBackIgnored, offsetReused, misdirectedEnd, mixedSubscriptions, tagNotSubscribed,
	// The broker was told to roll back.
	ambiguousCommit, rollbackDespiteCommit,
	errorMeansRollback, replicaCheck, cachedCheck, racyCheck, blindCheck, mutableStatus, wrongCheck,
	// The broker gave up on the half, or never asked.
	immunityOutlastsChecks, firstProducerOnly, noCheckListener, unknownForever, checkBacklog, idleSuccessor,
	outageOutlastsChecks, delayedHalf, immunityClockRace,
	// Nothing reached the broker.
	lostUpstream, outboxSkipped, commitThenSend, neverSent,
	// The consumer.
	transactionLeftOpen, markBeforeEffect, retrySkipped, ackDespiteFailure,
	sendThenCommit, commitBeforeCommit, commitWithoutOrder, splitTransaction, checkWithoutOrder, // these mislead it too
	ackWithoutEffect, outageOutlastsRetries, poisonMessage,
	repeatWithoutRedelivery, markRemoved, checkThenAct, effectBeforeMark, markExpired, delayReplay, noDedupe,
	// An effect that no delivery brought about.
	effectBeforeCommit, effectByJob,
	// The machine, and the end of the run.
	powerLoss, stillPending,
	unknownCause,
}

var unknownCause = &rule{
	cause:   UnknownCause,
	summary: "Cause unknown: the history fits no diagnosis",
	remedy:  "Replay the run and follow its timeline.",
}

// explanation is a rule's account of one violation.
type explanation struct {
	why      string
	evidence []event // those that were not found are ignored
	culprit  event   // its line of the application is at fault
	setting  string
}

func because(format string, args ...any) *explanation {
	return &explanation{why: fmt.Sprintf(format, args...), culprit: noEvent}
}

func (f *explanation) shownBy(evidence ...event) *explanation {
	f.evidence = append(f.evidence, evidence...)
	return f
}

func (f *explanation) blaming(culprit event) *explanation {
	f.culprit = culprit
	return f.shownBy(culprit)
}

func (f *explanation) blamingSetting(setting string) *explanation {
	f.setting = setting
	return f
}

// diagnose returns the first rule that explains an.
func (an *anomaly) diagnose() (*rule, *explanation) {
	kind := an.Kind
	if !kind.BuiltIn() {
		kind = anyInvariant
	}
	for _, r := range rules {
		if !slices.Contains(r.kinds, kind) {
			continue
		}
		if f := r.find(an); f != nil {
			return r, f
		}
	}
	if kind == anyInvariant {
		return unknownCause, because("Only the application knows what its invariant means. These are the last writes and failures that led to it.")
	}
	return unknownCause, because("The history fits no diagnosis. These are the last turns that the key took.")
}

// Causes lists every cause.
func Causes() []Cause {
	causes := make([]Cause, len(rules))
	for i, r := range rules {
		causes[i] = r.cause
	}
	return causes
}

// Summary is a line that says what the cause is, or empty if c is not one of Causes.
func (c Cause) Summary() string { return c.rule().summary }

// Remedy says what to change.
func (c Cause) Remedy() string { return c.rule().remedy }

func (c Cause) rule() *rule {
	if i := slices.IndexFunc(rules, func(r *rule) bool { return r.cause == c }); i >= 0 {
		return rules[i]
	}
	return &rule{}
}

// between is the time from one event to another, for a person to read.
func between(from, to event) time.Duration { return rounded(to.At - from.At) }

// rounded keeps about three figures of d.
func rounded(d time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Second, 100 * time.Millisecond, time.Millisecond} {
		if d.Abs() >= 10*unit {
			return d.Round(unit)
		}
	}
	return d.Round(10 * time.Microsecond)
}
