package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a delivered message that had no effect.

var transactionLeftOpen = &rule{
	cause:   "transaction-left-open",
	kinds:   []Kind{LeakedTransaction, LostEffect},
	summary: "A path through the code neither commits nor rolls back its transaction",
	remedy:  "End the transaction on every path: defer its Rollback as soon as it has begun, and commit before you answer.",
	find: func(m *matter) *finding {
		begin := m.at(m.leaked.Ref)
		if m.Kind == LostEffect && m.leaked.found() {
			begin = m.unendedTransaction(m.ack())
		}
		if !begin.found() {
			return nil
		}
		steps := m.thread(begin).after(begin)
		return because("The transaction that begins here was never ended, so it keeps its connection and its locks, and what it wrote is not committed.").
			shownBy(steps.first(is(history.SQL)), steps.first(is(history.ConsumeAnswer, history.CheckAnswer, history.RequestDone))).blaming(begin)
	},
}

// unendedTransaction is the statement that began a transaction in which the call
// wrote, with no failure and no end.
func (m *matter) unendedTransaction(c call) event {
	write := c.steps.last(is(history.SQL))
	if write.Queue&history.SQLWrites == 0 || write.Queue&history.SQLCommits != 0 || c.steps.after(write).first(isRollback).found() {
		return noEvent
	}
	return c.steps.before(write).last(func(e event) bool { return e.Kind == history.SQL && e.Queue == 0 })
}

var markBeforeEffect = &rule{
	cause:   "mark-before-effect",
	kinds:   []Kind{LostEffect},
	summary: "The consumer marked the message as done before doing it, and then skipped the redelivery",
	remedy:  "Write the mark and the effect in one transaction, under a unique key. Give each remote call its own idempotency key.",
	find: func(m *matter) *finding {
		ack := m.ack()
		if !ack.answer.found() {
			return nil
		}
		// A process that dies inside a Redis command leaves a mark and no event.
		seen := ack.steps.first(is(history.Redis))
		for _, d := range m.deliveries {
			mark := d.steps.before(ack.answer).first(func(e event) bool { return isRedisWrite(e) || isCommit(e) })
			if !d.answer.found() && !ack.steps.first(isChange).found() && seen.Outcome == history.OK {
				mark = mark.or(seen)
			}
			if !mark.found() || d.answer.Outcome == history.Ack {
				continue
			}
			how, shown := m.interruption(d)
			return because("One delivery left its mark, and %s before the work was done. Another saw the mark and acknowledged the message.", how).
				shownBy(d.begin, shown, ack.begin, ack.answer).blaming(mark)
		}
		return nil
	},
}

var retrySkipped = &rule{
	cause:   "retry-skipped",
	kinds:   []Kind{LostEffect},
	summary: "The consumer failed, and then skipped the retry without asking MySQL or Redis",
	remedy:  "Keep marks in a table, in the transaction of the effect: one in memory outlives a rollback. Let a message that keeps failing reach the dead-letter queue.",
	find: func(m *matter) *finding {
		ack := m.ack()
		if !ack.answer.found() || ack.steps.first(isWork).found() {
			return nil
		}
		for _, d := range m.deliveries {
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
	kinds:   []Kind{LostEffect},
	summary: "The consumer acknowledged a message that it had failed to apply",
	remedy:  "Answer RETRY, or let the failure out, unless the effect is known to be committed.",
	find: func(m *matter) *finding {
		for _, d := range m.deliveries {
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
	kinds:   []Kind{LostEffect},
	summary: "The consumer acknowledged the message, and its effect is not there",
	remedy:  "Apply the effect on every path that answers ACK, and check that `effects` counts what the listener writes.",
	find: func(m *matter) *finding {
		ack := m.ack()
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
	kinds:   []Kind{DeadLetter},
	summary: "The retries ran out while a dependency of the consumer was failing",
	remedy:  "Raise maxReconsumeTimes until the retries outlast your longest outage, and redrive the dead-letter queue.",
	find: func(m *matter) *finding {
		// A listener that also fails with no fault at hand would fail at any length.
		if slices.ContainsFunc(m.deliveries, func(d call) bool { return d.answer.Outcome == history.Retry && !isTransient(d) }) {
			return nil
		}
		first, last := m.deliveries[0], m.lastRefusal()
		return because("Faults failed the listener until its retries ran out, %v after the first delivery.", between(first.begin, m.shown)).
			shownBy(first.begin, last.steps.first(isFailure), last.answer).blamingSetting("maxReconsumeTimes")
	},
}

var poisonMessage = &rule{
	cause:   "poison-message",
	kinds:   []Kind{DeadLetter},
	summary: "The consumer fails on this message even when nothing else is wrong",
	remedy:  "Fix the listener, or park what it cannot handle in a table. Alert on the dead-letter queue.",
	find: func(m *matter) *finding {
		first, last := m.deliveries[0], m.lastRefusal()
		f := because("The listener was called %s in %v and never accepted it.", counted(len(m.deliveries), "time"), between(first.begin, m.shown))
		if last.answer.Text != 0 {
			f.why += " It last failed with: " + m.text(last.answer.Text)
		}
		return f.shownBy(first.begin, last.begin).blaming(last.answer)
	},
}

// isTransient reports whether a dependency failed the call for a passing reason.
func isTransient(c call) bool {
	const brokenConnection, lockTimeout, deadlock = 0, 1205, 1213
	return c.steps.first(func(e event) bool {
		return e.Kind == history.Fault || isFailure(e) && (e.Kind == history.Redis ||
			e.Kind == history.SQL && (e.Count == brokenConnection || e.Count == lockTimeout || e.Count == deadlock))
	}).found()
}

// isWork reports whether e reads or changes anything outside its process. BEGIN and COMMIT alone do not.
func isWork(e event) bool {
	if e.Kind == history.SQL {
		return e.Queue&(history.SQLReads|history.SQLWrites) != 0 || isFailure(e)
	}
	return isStep(e) || isLasting(e)
}

// isLasting reports whether e is a change that outlives the listener.
var isLasting = is(history.Effect, history.DBCommit, history.LocalCommit)

// ack is the first delivery that was acknowledged.
func (m *matter) ack() call {
	if i := slices.IndexFunc(m.deliveries, func(d call) bool { return d.answer.Outcome == history.Ack }); i >= 0 {
		return m.deliveries[i]
	}
	return noCall
}

// lastRefusal is the last delivery that was answered RETRY.
func (m *matter) lastRefusal() call {
	for _, d := range slices.Backward(m.deliveries) {
		if d.answer.Outcome == history.Retry {
			return d
		}
	}
	return noCall
}

// interruption says what stopped a delivery that was not acknowledged.
func (m *matter) interruption(d call) (string, event) {
	if !d.answer.found() {
		return "its process died", m.deathAfter(d.begin)
	}
	return "it failed", d.steps.first(isFailure).or(d.answer)
}
