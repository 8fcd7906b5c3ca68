// Package diagnosis explains a violation: its cause, the events that prove it, the line
// at fault and the remedy. Like the checker, it reads only the history.
package diagnosis

import (
	"cmp"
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
	// needsTruth says that only `owed` or `effects` can tell it from what the application means to do.
	needsTruth bool
	// find returns the proof that the rule applies to an, or nil. It may count on the
	// rules before it having found nothing.
	find func(an *anomaly) *explanation
}

// anyInvariant stands, in a rule's kinds, for the scenario's own invariants.
const anyInvariant checker.Kind = ""

// rules is every diagnosis, in the order that they are tried.
var rules = []*rule{
	// Behind a broken invariant, something that went wrong for one key.
	deadlockIgnored, partialCommit, undoneAfterCommit, appliedTwice, followsFromViolation,
	// The way that it was sent or consumed.
	sharedClientID, listenerReordered, twoOwners, lateRepeat, lateRetry, halfOvertaken, queueListChanged, differentQueues, sendsOvertook,
	repeatInBatch, notMended, queueBlocked, retryIgnored, broadcastDropped, startOffset, timerDropped, timerRefused, timerIgnored, delayedHalf, unconfirmedSend,
	// One message was sent in place of another.
	tagChanged, sentInstead,
	// The message was stored for its consumers, or should have been retried.
	sendBackIgnored, offsetAhead, offsetReused, misdirectedEnd, mixedSubscriptions, tagNotSubscribed,
	// The ground truth, or the wrong service, had the last word.
	owedByConsumer, sharedProducerGroup,
	// Two writers of the same data.
	transactionLeftOpen, fallbackAfterFailure, lateCall, lostUpdate, staleSnapshot, stepsOutOfOrder, conflictIgnored, writeSkew, ordersOutOfOrder, repeatUndid,
	// The broker was told to roll back.
	sendStatusIgnored, emptyTransaction, ambiguousCommit, rollbackDespiteCommit,
	errorMeansRollback, replicaCheck, brokenFence, cachedCheck, racyCheck, blindCheck, mutableStatus, wrongCheck,
	// The broker gave up on the half, or never asked.
	tooFewInSync, immunityOutlastsChecks, firstProducerOnly, noCheckListener, lateListener, unknownForever, checkBacklog, idleSuccessor,
	producerShutDown, outageOutlastsChecks, immunityClockRace,
	// Nothing reached the broker.
	lostUpstream, outboxSkipped, warningIgnored, backupMissed, unforwarded, retryLostUpstream, lostFromMemory, matchedUnsent, reconcilerMissed, agedOut,
	commitThenSend, droppedUpstream, unappliedUpstream, neverSent, laterStepUnsent,
	// Work that was left half done, or undone.
	repeatDiffered, cancelledTooEarly, writeLacking, uncheckedMessage, leftWaiting, ambiguousCall, outsideTransaction, overwrittenEffect, decidedUpstream, staleUnderLock, sharedField,
	// The consumer.
	jobSkipped, markBeforeEffect, ownMarkMet, duplicateInBatch, markShared, ackDespiteFailure, retrySkipped,
	owedNoLonger, outboxOutsideTransaction, sendThenCommit, commitBeforeCommit, commitWithoutOrder, splitTransaction, checkWithoutOrder, // these mislead it too
	emptyWrite, ackWithoutEffect, claimLeftBehind, outageOutlastsRetries, poisonMessage,
	// A repeat: first the guards that had their mark and failed, then those whose mark came too late, then none.
	twoGroups, dedupeKeyChanged, dedupeByMessageID, claimExpired, markPurged, markOverwritten, lockOutlived, markExpired,
	checkThenAct, effectBeforeMark, markRemoved, lockReleased, repeatWithoutRedelivery,
	nullInKey, upsertFoundRow, delayReplay, consumeTimeout, slowExecute, noDedupe,
	// An effect that no delivery brought about.
	effectBeforeCommit, effectByJob,
	// Replication and failover.
	retryNotReplicated, uncleanElection, deposedMaster, lostInFailover, onlyOnSlave, diskLost, noMaster,
	// The machine, and the end of the run.
	powerLoss, stillPending, clockSkew, redisFailover,
	unknownCause,
}

var unknownCause = &rule{
	cause:   UnknownCause,
	summary: "Cause unknown: the history fits no diagnosis",
	remedy:  "Replay the run and follow its timeline.",
}

// diagnose returns the rule that explains an, with its account.
func (an *anomaly) diagnose() (r *rule, f *explanation) {
	if an.Kind.BuiltIn() {
		r, f = an.tryRules(an.Kind)
	} else {
		r, f = an.diagnoseInvariant()
	}
	if lost := an.byFailover(f); lost != nil {
		return redisFailover, lost
	}
	if f == nil {
		return unknownCause, because("The history fits no diagnosis. These are the last turns that the key took.").shownBy(an.landmarks()...)
	}
	if skewed := an.bySkew(f); skewed != nil {
		return clockSkew, skewed
	}
	return r, f
}

// tryRules returns the first rule for that kind that fits. If the history refutes its
// account there is none, since the later rules count on its not fitting.
func (an *anomaly) tryRules(kind checker.Kind) (*rule, *explanation) {
	for _, r := range an.rules {
		if !slices.Contains(r.kinds, kind) {
			continue
		}
		if f := r.find(an); f != nil && f.refuted {
			break
		} else if f != nil {
			return cmp.Or(f.rule, r), f
		}
	}
	return nil, nil
}

// Causes lists every cause.
func Causes() (causes []Cause) {
	for _, r := range rules {
		if r.cause != "" {
			causes = append(causes, r.cause)
		}
	}
	return causes
}

// Summary is a line that says what the cause is, or empty if it is that of no rule or patch.
func (c Cause) Summary() string { return cmp.Or(c.rule().summary, patchSummaries[c]) }

// Remedy says what to change.
func (c Cause) Remedy() string { return c.rule().remedy }

// IsInferred reports whether the cause is inferred from what the application read and wrote,
// and does not follow links that the broker recorded. One bug can look like several such causes.
func (c Cause) IsInferred() bool {
	kinds := c.rule().kinds
	return len(kinds) > 0 && !slices.ContainsFunc(kinds, func(kind checker.Kind) bool {
		return kind != checker.LostEffect && kind != checker.DuplicateEffect && kind != anyInvariant
	})
}

// IsOfEarlierLoss reports whether the cause only points up a chain of services.
func (c Cause) IsOfEarlierLoss() bool { return c == lostUpstream.cause }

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
