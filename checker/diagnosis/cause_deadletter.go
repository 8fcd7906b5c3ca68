package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that was refused until its retries ran out.

var claimLeftBehind = &rule{
	cause:   "claim-left-behind",
	kinds:   []checker.Kind{checker.DeadLetter},
	summary: "A delivery took a lock or a claim and never gave it back, so every retry was turned away",
	remedy:  "Let the claim expire well within the retries, or take it in the transaction of the effect, so that a failure undoes it.",
	find: func(an *anomaly) *explanation {
		last := an.lastRefusal()
		g, found := an.markSeenBy(last)
		if !found || last.steps.first(isFailure).found() {
			return nil
		}
		holder := an.callOf(an.origin(g.mark.Thread))
		how, shown := an.interruption(holder)
		if !an.isOwn(holder) || !shown.found() || shown == holder.answer && shown.Text() == 0 {
			return nil
		}
		return because("One delivery wrote %s, and %s. The last retry still found it there, and answered RETRY without doing the work.", itemOf(g.mark), how).
			shownBy(holder.begin, shown, last.answer).blamingSite(an.siteOfWrite(g.mark)).involving(an.siteOfRead(g.read), site{event: last.answer})
	},
}

var outageOutlastsRetries = &rule{
	cause:   "outage-outlasts-retries",
	kinds:   []checker.Kind{checker.DeadLetter},
	summary: "The retries ran out while a dependency of the consumer was failing",
	remedy:  "Raise maxReconsumeTimes until the retries outlast your longest outage, and redrive the dead-letter queue.",
	find: func(an *anomaly) *explanation {
		// A listener that also fails with no fault at hand would fail at any length.
		first, last := an.deliveries[0], an.lastRefusal()
		if slices.ContainsFunc(an.deliveries, func(d call) bool { return d.answer.Outcome == history.Retry && !an.isTransient(d) }) &&
			(!an.isTransient(last) || an.usualRun() == nil || an.withNoFaults() != nil) {
			return nil
		}
		if !last.answer.found() {
			return an.neverInTime()
		}
		f := because("Faults failed the listener until its retries ran out, %v after the first delivery.", between(first.begin, an.shown)).
			blamingSetting("maxReconsumeTimes")
		if s := an.subscription(); s.RetryLevel < 0 && !s.Orderly {
			f = because("A fault failed the listener. With delayLevelWhenNextConsume=%d, a message that is sent back gets no retry.", s.RetryLevel).
				blamingSetting("delayLevelWhenNextConsume").advising("Leave delayLevelWhenNextConsume at 0, or redrive the dead-letter queue.")
		}
		return an.notingReader(f.shownBy(first.begin, last.steps.first(isFailure), last.answer), an.shown)
	},
}

// neverInTime is for a dead letter that no listener refused.
func (an *anomaly) neverInTime() *explanation {
	slow, sentBack := an.timedOut(an.deliveries[0], an.deliveries[len(an.deliveries)-1])
	return because("No delivery was refused, but each outlasted consumeTimeout. The client sent the first back after %v, and so on until the retries ran out.", between(slow.begin, sentBack)).
		inOrder(slow.begin, sentBack).blamingSetting("consumeTimeout").advising("Make the listener faster, or raise consumeTimeout above its longest run.").as(consumeTimeout)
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
		f.shownBy(first.begin, last.begin, last.steps.last(func(e event) bool { return e.Outcome == history.Failed })).blaming(last.answer)
		if g, found := an.wentBy(last); found {
			f.why += an.whatItFound(g.read)
			f.involving(an.siteOfRead(g.read), an.siteOfWrite(g.mark))
		}
		return f
	},
}

// isTransient reports whether a dependency failed the call for a passing reason. The history
// has no error of Redis, so one that comes while no fault lasts is taken for its reply to a wrong command.
func (x *index) isTransient(c call) bool {
	const brokenConnection, lockTimeout = 0, 1205
	underFault := x.faults.before(c.answer).first(func(fault event) bool { return fault.At+fault.Duration() >= c.begin.At }).found()
	return c.steps.first(func(e event) bool {
		return e.Kind == history.Fault || e.Kind == history.SendFailed && underFault || isFailure(e) && (e.Kind == history.Redis && underFault ||
			e.Kind == history.SQL && (e.ErrorCode() == brokenConnection || e.ErrorCode() == lockTimeout || e.ErrorCode() == deadlock))
	}).found()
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
