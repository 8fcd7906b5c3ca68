package diagnosis

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// deadlock is MySQL's code for the error that rolls a whole transaction back.
const deadlock = 1213

var deadlockIgnored = &rule{
	cause:   "deadlock-ignored",
	kinds:   []checker.Kind{checker.LostEffect, checker.DuplicateEffect, anyInvariant},
	summary: "A deadlock rolled a transaction back, and the code went on with its remaining statements",
	remedy:  "After error 1213, begin the whole transaction again. Only a lock wait timeout leaves its earlier statements in force.",
	find: func(an *anomaly) *explanation {
		for _, thread := range an.threadsAtWork() {
			if f := an.wentOnAfterDeadlock(thread); f != nil {
				return f
			}
		}
		return nil
	},
}

// threadsAtWork is those that made the suspects, applied the effect twice, or acknowledged a message that lacks it.
func (an *anomaly) threadsAtWork() (threads []int32) {
	threads = an.suspectThreads()
	if an.twice != nil {
		threads = append(threads, an.twice.first.thread, an.twice.second.thread)
	}
	if an.Kind == checker.LostEffect {
		threads = append(threads, an.ack().begin.Thread)
	}
	return threads
}

// wentOnAfterDeadlock explains a thread that repeated the statement of a deadlock and not a write that it undid.
func (an *anomaly) wentOnAfterDeadlock(thread int32) *explanation {
	steps := an.byThread.group(thread)
	failure := steps.first(func(e event) bool { return e.Kind == history.SQL && e.ErrorCode() == deadlock })
	if !failure.found() {
		return nil
	}
	repeatOf := func(step event) event {
		return steps.after(failure).first(func(e event) bool { return e.Kind == history.SQL && e.Statement() == step.Statement() && !isFailure(e) })
	}
	again := repeatOf(failure)
	lost := firstOf(an.rolledBackWrites(thread), func(w *write) bool { return w.Since < failure.seq && !repeatOf(an.at(w.Event)).found() })
	if !again.found() || lost == nil {
		return nil
	}
	return because("A deadlock rolled back the transaction of %s, with its write to %s. The code repeated only the statement that had failed, and went on.", an.who(thread), lost.Table).
		inOrder(an.at(lost.Event), failure, again).blamingSite(an.siteOfCatch(failure)).decidedAt(an.excuse(an.catchOf(failure))).involving(an.siteOfWrite(lost))
}
