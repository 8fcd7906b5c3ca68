package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that became consumable while it was not owed. They also
// explain a consumer that accepted it, found no order and did nothing.

var unowedKinds = []checker.Kind{checker.PhantomMessage, checker.PhantomEffect, checker.EarlyMessage, checker.LostEffect}

var owedByConsumer = &rule{
	cause:   "owed-by-consumer",
	kinds:   []checker.Kind{checker.EarlyMessage},
	summary: "The ground truth calls a key owed only once its consumer has handled it",
	remedy:  "Have the function that says what is owed read what the producer commits. As it is, it can show no lost message.",
	find: func(an *anomaly) *explanation {
		due := an.due()
		if due == nil || !an.isOwn(an.callOf(an.origin(due.Thread))) {
			return nil
		}
		return because("The key became owed by a write of %s itself. The mistake is in the ground truth, and perhaps none in the application.", an.Group).
			shownBy(an.origin(due.Thread), an.siteOfTurn(due).event).inOrder(an.shown, an.eventOf(due)).blamingSetting("owed")
	},
}

// owedNoLonger is for a message that was rightly sent, and whose order was changed while it was on its way.
var owedNoLonger = &rule{
	kinds: []checker.Kind{checker.PhantomMessage},
	find: func(an *anomaly) *explanation {
		trail, release := an.trail(owedQuestion(an.h, an.Violation)), an.releaseBefore(an.shown)
		turn := lastTurn(trail)
		if turn == nil || turn.Answer != 0 || len(trail.Turns) < 3 || len(turn.Writes) == 0 {
			return nil
		}
		due := &trail.Turns[len(trail.Turns)-2]
		if due.Answer != 1 || due.After > release.seq || due.Thread == turn.Thread {
			return nil
		}
		changed := *an
		changed.turn, changed.suspects = turn, turn.Writes
		if f := lostUpdate.find(&changed); f != nil {
			f.why = "The order was owed when it was committed. " + f.why
			return f.as(lostUpdate)
		}
		return because("The order was owed when it was committed, and %s changed it before the message could be consumed. Either that write is wrong, or the ground truth goes by a state that may change.", an.who(turn.Thread)).
			inOrder(an.eventOf(due), an.eventOf(turn)).blamingSite(an.siteOfTurn(turn)).involving(an.siteOfTurn(due)).as(unknownCause)
	},
}

var sendThenCommit = &rule{
	cause:   "send-then-commit",
	kinds:   unowedKinds,
	summary: "A plain message was sent before its order was committed",
	remedy:  "Send a transactional message and commit in its listener, or relay the message from a table.",
	find: onUnowed(history.Sent, func(an *anomaly, send event) *explanation {
		if commit := an.eventOf(an.due()).or(an.thread(send).after(send).first(isCommit)).or(an.ofKey.after(send).first(isCommit)); !an.neverOwed() {
			return because("A plain message is consumable at once, and this one was sent before the order was committed.").
				inOrder(send, commit).blaming(send).involving(site{event: an.writeBehind(commit)})
		}
		if an.isMiskeyed(send) {
			return because("%s sent it under the key %s, which nothing on the sending side wrote to MySQL or Redis.", capital(an.who(send.Thread)), an.Key).
				blaming(send).advising("Send it under the key that the ground truth knows or, if this key is meant, correct the ground truth.").as(unknownCause)
		}
		trouble := an.undoing(send)
		if commit := an.commitOfStep(send); commit.found() && !trouble.found() {
			return because("%s sent it, and what that step committed does not make it owed.", capital(an.who(send.Thread))).
				shownBy(commit).blaming(send).involving(site{event: an.writeBehind(commit)}).
				advising("Send it only for what is committed or, if this message is due, correct the ground truth.").as(unknownCause)
		}
		return because("A plain message cannot be taken back, and this one was sent for an order that was then not committed.").
			shownBy(trouble).blaming(send)
	}),
}

// commitOfStep is the last commit by the call that e is part of, or by another try of its step.
func (an *anomaly) commitOfStep(e event) event {
	return an.ofOrder().last(func(c event) bool { return isCommit(c) && an.isSameWork(an.origin(c.Thread), an.origin(e.Thread)) })
}

// isMiskeyed reports whether a consumer passed a message on under a key that it never wrote, and no fault kept it from that.
func (an *anomaly) isMiskeyed(send event) bool {
	c := an.callOf(an.origin(send.Thread))
	if c.begin.Kind != history.Consumed || an.ofOrder().before(send).first(is(history.Consumed)).found() {
		return false
	}
	_, cut := an.interruption(c)
	backs := func(w *write) bool { return names(w, an.Key) && an.keyOf(w.Thread) != an.Key }
	return an.traced() && !slices.ContainsFunc(an.data().Writes, backs) && (!cut.found() || an.withNoFaults() != nil)
}

var commitBeforeCommit = &rule{
	cause:   "commit-before-commit",
	kinds:   unowedKinds,
	summary: "The listener answered COMMIT while its database transaction was still open",
	remedy:  "Commit inside the listener, in a transaction of its own: do not join the caller's, or send from inside one.",
	find: onUnowed(history.LocalAnswer, func(an *anomaly, answer event) *explanation {
		thread := an.thread(answer)
		write := thread.before(answer).last(func(e event) bool { return sqlWith(history.Writes)(e) && !e.Has(history.Commits) })
		begin := thread.before(write).last(func(e event) bool { return e.Kind == history.SQL && e.Flags() == 0 })
		joined, culprit := begin.seq < answer.Cause, answer
		if joined && write.found() {
			culprit = begin.or(answer) // the caller's transaction
		}
		closed := thread.before(answer).after(write).first(func(e event) bool {
			return isCommit(e) && an.beganBefore(e, write) || !joined && (isRollback(e) || isFailure(e)) || isFailure(e) && e.Has(history.Writes)
		})
		commit := thread.after(answer).first(func(e event) bool { return isCommit(e) && an.beganBefore(e, answer) })
		if open := write.found() && !closed.found(); !open && !commit.found() {
			return nil
		}
		if commit.found() && !an.neverOwed() {
			return because("The listener answered COMMIT %v before MySQL committed.", between(answer, commit)).
				inOrder(answer, commit).blaming(culprit).involving(site{event: answer}, site{event: write})
		}
		return because("The listener answered COMMIT with its writes uncommitted, and they never were.").
			shownBy(an.undoing(answer)).blaming(culprit).involving(site{event: answer}, site{event: write})
	}),
}

// beganBefore reports whether the transaction of a commit had written by e, or made the key owed.
func (an *anomaly) beganBefore(commit, e event) bool {
	return !an.traced() || commit == an.eventOf(an.due()) ||
		slices.ContainsFunc(an.lastingWrites(commit.Thread), func(w *write) bool { return w.Commit == commit.seq && w.Since < e.seq })
}

var commitWithoutOrder = &rule{
	cause:   "commit-without-order",
	kinds:   unowedKinds,
	summary: "The listener answered COMMIT although its transaction did not make the message due",
	remedy:  "Answer COMMIT only once the order is committed; answer UNKNOWN after an error.",
	find: onUnowed(history.LocalAnswer, func(an *anomaly, answer event) *explanation {
		local := an.callOf(an.at(answer.Cause))
		trouble := local.steps.first(func(e event) bool { return e.Outcome == history.Failed || isRollback(e) })
		if trouble.found() {
			return because("A step of the local transaction failed, and the listener answered COMMIT all the same.").
				blaming(answer).involving(site{event: trouble})
		}
		return because("The listener answered COMMIT, but what it had committed does not make the message owed.").
			shownBy(local.steps.last(isCommit)).blaming(answer)
	}),
}

// onUnowed applies find where the key was not owed when it became consumable, and
// an event of that kind (a plain send, or a listener's COMMIT) let it out.
func onUnowed(kind history.Kind, find func(*anomaly, event) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		owed := an.ofKey.first(func(e event) bool { return e.Kind == history.Owed && e.Group == an.group && e.Topic == an.topic })
		if an.Kind == checker.LostEffect && owed.Outcome != history.No || an.Kind == checker.PhantomEffect && len(an.deliveries) == 0 {
			return nil
		}
		release := an.releaseBefore(owed.or(an.shown))
		if release.Kind != kind {
			return nil
		}
		f := find(an, release)
		if f == nil {
			return nil
		}
		if len(an.deliveries) > 0 {
			f.shownBy(owed, an.deliveries[0].begin)
		}
		if f.rule != nil || kind == history.Sent {
			return f
		}
		switch own := an.ofKey.before(release).last(an.answersSuccess); {
		case kind == history.CheckAnswer && own.Outcome == history.Rollback:
			f.why += " The listener had committed, and answered ROLLBACK."
			f.shownBy(own).advising("Have the check read what the listener commits, and answer as the listener does for it: ROLLBACK.")
		case an.commitMeansUndo():
			f.why += " This listener answers ROLLBACK for success, so its message undoes the work."
			f.advising("Answer COMMIT only once the work can no longer succeed: fence the transaction, and answer UNKNOWN after an error.")
		}
		return f
	}
}

func (an *anomaly) neverOwed() bool {
	return an.Kind == checker.PhantomMessage || an.Kind == checker.PhantomEffect
}

// releaseBefore is the send or the COMMIT that first made the key consumable by its group.
func (an *anomaly) releaseBefore(e event) event {
	subscription := an.subscription()
	taken := func(e event) bool { return e.Topic == an.topic && subscription.Takes(an.text(an.h.TagOf(e.Event))) }
	switch record := an.ofKey.first(func(e event) bool { return isConsumable(e) && taken(e) }); {
	case record.Kind == history.Committed:
		return an.answerBehind(record)
	case record.found():
		return an.sendOf(record)
	}
	return an.ofKey.before(e).first(func(e event) bool { // there are no events of the broker's
		return e.Kind == history.Sent && taken(e) ||
			e.Outcome == history.Commit && (e.Kind == history.LocalAnswer || e.Kind == history.CheckAnswer)
	})
}

var isRollback = is(history.LocalRollback, history.DBRollback)

// undoing is what kept the thread of e from committing after e.
func (an *anomaly) undoing(e event) event {
	rest := an.thread(e).after(e)
	trouble := rest.first(func(e event) bool {
		return isRollback(e) || e.Outcome == history.Failed || e.Kind == history.SendFailed
	})
	if trouble.found() || rest.first(is(history.RequestDone, history.ConsumeAnswer)).found() {
		return trouble
	}
	return an.deathAfter(e)
}

// isOrphan reports whether no local transaction ran for a half.
func (an *anomaly) isOrphan(half event) bool {
	return an.at(half.Cause).Kind == history.HalfSent &&
		!an.ofKey.first(func(e event) bool { return e.Kind == history.LocalBegin && e.Copy() == half.seq }).found()
}
