package diagnosis

import "github.com/rmqsim/rmqsim/model/history"

// transaction is one transactional send, from its half to its end. Any of its
// events may be missing.
type transaction struct {
	half     event // as first stored
	local    call
	commit   event  // the commit in MySQL that the message stands for
	broker   events // what the broker did with the half and its copies
	rollback call   // the listener's call whose ROLLBACK the broker accepted
}

// findTransaction finds the send that owed the key to the topic: the last one
// that committed in MySQL, or else the last one.
func (an *anomaly) findTransaction() {
	begin, commit := noEvent, noEvent
	for _, e := range an.ofKey {
		if e.Kind != history.LocalBegin || an.thread(e).before(e).last(is(history.HalfSent)).Topic != an.topic {
			continue
		}
		if c := an.commitOf(e); c.found() || !commit.found() {
			begin, commit = e, c
		}
	}
	tx := &an.tx
	tx.half, tx.local, tx.commit = an.at(begin.Copy()), an.callOf(begin), commit
	if !begin.found() {
		tx.half = an.ofKey.last(func(e event) bool {
			return e.Kind == history.HalfStored && e.Topic == an.topic && !an.isForwardedHalf(an.sendOf(e))
		})
		tx.commit = an.ofKey.first(isCommit)
	}
	for _, e := range an.ofKey {
		if tx.half.found() && an.firstHalf(e.Copy()) == tx.half.seq && e.Kind != history.Replicated && an.h.GroupOf(e.Actor) == an.h.GroupOf(tx.half.Actor) {
			tx.broker = append(tx.broker, e)
		}
	}
	tx.rollback = an.callOf(an.at(an.acceptedRollback().Cause))
}

// isForwardedHalf reports whether send is a consumer's transactional one. If its listener
// never ran, it is as good as unsent: it is for the redelivery to send another, and not for a check to commit it.
func (x *index) isForwardedHalf(send event) bool {
	return send.Kind == history.HalfSent && x.origin(send.Thread).Kind == history.Consumed
}

// commitOf is the commit of a local transaction's thread that made the key owed. Failing
// that, it is the last inside it, or the last on its thread, by its caller or a remote callee, or a write to Redis.
func (an *anomaly) commitOf(begin event) event {
	thread := an.thread(begin)
	if due := an.eventOf(an.calledFor()); due.found() && due.Thread == begin.Thread && due.Kind != history.Call {
		if due.Kind == history.LocalCommit && due.Cause != begin.seq { // another try by the same request
			return noEvent
		}
		return due
	}
	return thread.last(func(e event) bool { return e.Kind == history.LocalCommit && e.Cause == begin.seq }).
		or(thread.last(is(history.DBCommit))).or(thread.after(begin).last(isRedisWrite))
}

// replyTo is the return of the statement, command or remote call that made a
// commit. It may come first: a server that has lost its client still goes on.
func (x *index) replyTo(commit event) event {
	thread := x.thread(commit)
	switch {
	case commit.Kind == history.Redis:
		return commit
	case x.text(commit.Actor) == history.Remote:
		return thread.last(func(e event) bool { return e.Kind == history.CallDone && e.Cause < commit.seq })
	}
	reply := thread.last(func(e event) bool { return e.Kind == history.SQL && e.Since() < commit.seq })
	if !reply.Has(history.Commits) {
		return noEvent
	}
	return reply
}

// acceptedRollback is the answer on which the broker dropped the half. With no
// events of the broker's, it is any ROLLBACK.
func (an *anomaly) acceptedRollback() event {
	tx := &an.tx
	if tx.half.found() || !tx.local.begin.found() {
		return an.answerBehind(tx.broker.first(is(history.RolledBack)))
	}
	return an.ofKey.after(tx.local.begin).first(func(e event) bool {
		return e.Outcome == history.Rollback && (e.Kind == history.LocalAnswer || e.Kind == history.CheckAnswer)
	})
}

// doneBefore reports whether the local transaction had its outcome before e.
func (an *anomaly) doneBefore(e event) bool {
	tx := &an.tx
	done := tx.commit.or(tx.local.answer).or(an.deathAfter(tx.local.begin))
	return done.seq < e.seq
}

// lostCommit says why the listener's own COMMIT did not mend a wrong check, as the
// end of a sentence, with the event that shows it.
func (an *anomaly) lostCommit() (string, event) {
	answer := an.tx.local.answer
	death := an.deathAfter(an.tx.local.begin)
	stored := an.tx.broker.first(func(e event) bool { return e.Kind == history.Committed && an.answerBehind(e) == answer })
	switch lost := an.ofKey.after(answer).first(an.isLossOf(answer)); {
	case !answer.found():
		return "the producer died before it answered", death
	case answer.Outcome != history.Commit:
		return "the listener answered " + answer.Outcome.String(), answer
	case an.text(lost.Text()) == history.EndTooLate:
		return "the listener's COMMIT came after the half's immunity and was refused", lost
	case stored.found():
		if report := an.lossOf(stored); report.found() && an.explainLoss(report).outage.Kind == history.PowerLoss {
			return "the broker lost its commit in a power loss", report
		}
		return "the broker lost its commit", an.lossOf(stored)
	default:
		return "the listener's COMMIT was lost", lost.or(answer)
	}
}

func (x *index) isLossOf(answer event) test {
	return func(e event) bool { return e.Kind == history.EndLost && x.at(e.Cause).Cause == answer.seq }
}
