package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a delivered message that had no effect.

var transactionLeftOpen = &rule{
	cause:   "transaction-left-open",
	kinds:   []checker.Kind{checker.LeakedTransaction, checker.LostEffect},
	summary: "A path through the code neither commits nor rolls back its transaction",
	remedy:  "End the transaction on every path: defer its Rollback as soon as it has begun, and commit before you answer.",
	find: func(an *anomaly) *explanation {
		begin := an.at(an.leaked.Cause)
		if an.Kind == checker.LostEffect && an.leaked.found() {
			begin = an.unendedTransaction(an.ack())
		}
		if !begin.found() {
			return nil
		}
		steps := an.thread(begin).after(begin)
		return because("The transaction that begins here was never ended, so it keeps its connection and its locks, and what it wrote is not committed.").
			shownBy(steps.first(is(history.SQL)), steps.first(is(history.ConsumeAnswer, history.CheckAnswer, history.RequestDone))).blaming(begin)
	},
}

// unendedTransaction is the statement that began a transaction in which the call
// wrote, with no failure and no end.
func (an *anomaly) unendedTransaction(c call) event {
	write := c.steps.last(is(history.SQL))
	if !write.Has(history.Writes) || write.Has(history.Commits) || c.steps.after(write).first(isRollback).found() {
		return noEvent
	}
	return c.steps.before(write).last(func(e event) bool { return e.Kind == history.SQL && e.Flags() == 0 })
}

var markBeforeEffect = &rule{
	cause:   "mark-before-effect",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer marked the message as done before doing it, and then skipped the redelivery",
	remedy:  "Write the mark and the effect in one transaction, under a unique key. Give each remote call its own idempotency key.",
	find: func(an *anomaly) *explanation {
		ack := an.ack()
		if !ack.answer.found() {
			return nil
		}
		// A process that dies inside a Redis command leaves a mark and no event.
		seen := ack.steps.first(is(history.Redis))
		for _, d := range an.deliveries {
			mark := d.steps.before(ack.answer).first(func(e event) bool { return isRedisWrite(e) || isCommit(e) })
			if !d.answer.found() && !ack.steps.first(isChange).found() && seen.Outcome == history.OK {
				mark = mark.or(seen)
			}
			if !mark.found() || d.answer.Outcome == history.Ack {
				continue
			}
			how, shown := an.interruption(d)
			return because("One delivery left its mark, and %s before the work was done. Another saw the mark and acknowledged the message.", how).
				shownBy(d.begin, shown, ack.begin, ack.answer).blaming(mark)
		}
		return nil
	},
}

var retrySkipped = &rule{
	cause:   "retry-skipped",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer failed, and then skipped the retry without asking MySQL or Redis",
	remedy:  "Keep marks in a table, in the transaction of the effect: one in memory outlives a rollback. Let a message that keeps failing reach the dead-letter queue.",
	find: func(an *anomaly) *explanation {
		ack := an.ack()
		if !ack.answer.found() || ack.steps.first(isWork).found() {
			return nil
		}
		for _, d := range an.deliveries {
			if d.answer.Outcome == history.Retry && d.begin.Actor == ack.begin.Actor && d.begin.seq < ack.begin.seq {
				return because("One delivery failed. The same process acknowledged the retry with no query and no write, so it went by its memory or by the retry count.").
					shownBy(d.begin, d.steps.first(isFailure).or(d.answer), ack.begin).blaming(ack.answer)
			}
		}
		return nil
	},
}

var ackDespiteFailure = &rule{
	cause:   "ack-despite-failure",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer acknowledged a message that it had failed to apply",
	remedy:  "Answer RETRY, or let the failure out, unless the effect is known to be committed.",
	find: func(an *anomaly) *explanation {
		for _, d := range an.deliveries {
			if failure := d.steps.last(isFailure); failure.found() && d.answer.Outcome == history.Ack {
				return because("A step of the listener failed and it answered ACK, so the message was never retried.").
					shownBy(d.begin, failure).blaming(d.answer)
			}
		}
		return nil
	},
}

var ackWithoutEffect = &rule{
	cause:   "ack-without-effect",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer acknowledged the message, and its effect is not there",
	remedy:  "Apply the effect on every path that answers ACK, and check that `effects` counts what the listener writes.",
	find: func(an *anomaly) *explanation {
		ack := an.ack()
		if !ack.answer.found() {
			return nil
		}
		if done := ack.steps.last(isLasting); done.found() {
			return because("The listener made a change and answered ACK, but the effect is not there at the end.").
				shownBy(ack.begin, done).blaming(ack.answer)
		}
		return because("The listener answered ACK and committed nothing.").shownBy(ack.begin, ack.steps.last(isStep)).blaming(ack.answer)
	},
}

var outageOutlastsRetries = &rule{
	cause:   "outage-outlasts-retries",
	kinds:   []checker.Kind{checker.DeadLetter},
	summary: "The retries ran out while a dependency of the consumer was failing",
	remedy:  "Raise maxReconsumeTimes until the retries outlast your longest outage, and redrive the dead-letter queue.",
	find: func(an *anomaly) *explanation {
		// A listener that also fails with no fault at hand would fail at any length.
		if slices.ContainsFunc(an.deliveries, func(d call) bool { return d.answer.Outcome == history.Retry && !isTransient(d) }) {
			return nil
		}
		first, last := an.deliveries[0], an.lastRefusal()
		return because("Faults failed the listener until its retries ran out, %v after the first delivery.", between(first.begin, an.shown)).
			shownBy(first.begin, last.steps.first(isFailure), last.answer).blamingSetting("maxReconsumeTimes")
	},
}

var poisonMessage = &rule{
	cause:   "poison-message",
	kinds:   []checker.Kind{checker.DeadLetter},
	summary: "The consumer fails on this message even when nothing else is wrong",
	remedy:  "Fix the listener, or park what it cannot handle in a table. Alert on the dead-letter queue.",
	find: func(an *anomaly) *explanation {
		first, last := an.deliveries[0], an.lastRefusal()
		f := because("The listener was called %s in %v and never accepted it.", prose.Counted(len(an.deliveries), "time"), between(first.begin, an.shown))
		if last.answer.Text() != 0 {
			f.why += " It last failed with: " + an.text(last.answer.Text())
		}
		return f.shownBy(first.begin, last.begin).blaming(last.answer)
	},
}

// isTransient reports whether a dependency failed the call for a passing reason.
func isTransient(c call) bool {
	const brokenConnection, lockTimeout, deadlock = 0, 1205, 1213
	return c.steps.first(func(e event) bool {
		return e.Kind == history.Fault || isFailure(e) && (e.Kind == history.Redis ||
			e.Kind == history.SQL && (e.ErrorCode() == brokenConnection || e.ErrorCode() == lockTimeout || e.ErrorCode() == deadlock))
	}).found()
}

// isWork reports whether e reads or changes anything outside its process. BEGIN and COMMIT alone do not.
func isWork(e event) bool {
	if e.Kind == history.SQL {
		return e.Has(history.Reads|history.Writes) || isFailure(e)
	}
	return isStep(e) || isLasting(e)
}

// isLasting reports whether e is a change that outlives the listener.
var isLasting = is(history.Effect, history.DBCommit, history.LocalCommit)

// ack is the first delivery that was acknowledged.
func (an *anomaly) ack() call {
	if i := slices.IndexFunc(an.deliveries, func(d call) bool { return d.answer.Outcome == history.Ack }); i >= 0 {
		return an.deliveries[i]
	}
	return noCall
}

// lastRefusal is the last delivery that was answered RETRY.
func (an *anomaly) lastRefusal() call {
	for _, d := range slices.Backward(an.deliveries) {
		if d.answer.Outcome == history.Retry {
			return d
		}
	}
	return noCall
}

// interruption says what stopped a delivery that was not acknowledged.
func (an *anomaly) interruption(d call) (string, event) {
	if !d.answer.found() {
		return "its process died", an.deathAfter(d.begin)
	}
	return "it failed", d.steps.first(isFailure).or(d.answer)
}
