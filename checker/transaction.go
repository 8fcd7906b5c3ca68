package checker

import "github.com/rmqsim/rmqsim/model/history"

// transaction is one transactional send, from its half to its end. Any of its
// events may be missing.
type transaction struct {
	half     event // as first stored
	local    call
	commit   event // the commit in MySQL that the message stands for
	broker   trail // what the broker did with the half and its copies
	rollback call  // the listener's call whose ROLLBACK the broker accepted
}

// findTransaction finds the send that owed the key to the topic: the last one
// that committed in MySQL, or else the last one.
func (m *matter) findTransaction() {
	begin, commit := noEvent, noEvent
	for _, e := range m.trail {
		if e.Kind != history.LocalBegin || m.thread(e).before(e).last(is(history.HalfSent)).Topic != m.topic {
			continue
		}
		if c := m.commitOf(e); c.found() || !commit.found() {
			begin, commit = e, c
		}
	}
	tx := &m.tx
	tx.half, tx.local, tx.commit = m.at(begin.Ref), m.callOf(begin), commit
	if !begin.found() {
		tx.half = m.trail.last(func(e event) bool { return e.Kind == history.HalfStored && e.Topic == m.topic })
		tx.commit = m.trail.first(isCommit)
	}
	for _, e := range m.trail {
		if tx.half.found() && m.firstHalf(e.Ref) == tx.half.seq && e.Actor == tx.half.Actor {
			tx.broker = append(tx.broker, e)
		}
	}
	tx.rollback = m.callOf(m.at(m.acceptedRollback().Ref))
}

// commitOf is the last commit inside a local transaction. Failing that, it is the
// last on its thread, by its caller or a remote callee, or a write to Redis.
func (q *inquiry) commitOf(begin event) event {
	thread := q.thread(begin)
	return thread.last(func(e event) bool { return e.Kind == history.LocalCommit && e.Ref == begin.seq }).
		or(thread.last(is(history.DBCommit))).or(thread.after(begin).last(isRedisWrite))
}

// replyTo is the return of the statement, command or remote call that made a
// commit. It may come first: a server that has lost its client still goes on.
func (q *inquiry) replyTo(commit event) event {
	thread := q.thread(commit)
	switch {
	case commit.Kind == history.Redis:
		return commit
	case q.text(commit.Actor) == history.Remote:
		return thread.last(func(e event) bool { return e.Kind == history.CallDone && e.Ref < commit.seq })
	}
	reply := thread.last(func(e event) bool { return e.Kind == history.SQL && e.Since < commit.seq })
	if reply.Queue&history.SQLCommits == 0 {
		return noEvent
	}
	return reply
}

// acceptedRollback is the answer on which the broker dropped the half. With no
// events of the broker's, it is any ROLLBACK.
func (m *matter) acceptedRollback() event {
	tx := &m.tx
	if tx.half.found() || !tx.local.begin.found() {
		return m.answerBehind(tx.broker.first(is(history.RolledBack)))
	}
	return m.trail.after(tx.local.begin).first(func(e event) bool {
		return e.Outcome == history.Rollback && (e.Kind == history.LocalAnswer || e.Kind == history.CheckAnswer)
	})
}

// doneBefore reports whether the local transaction had its outcome before e.
func (m *matter) doneBefore(e event) bool {
	tx := &m.tx
	done := tx.commit.or(tx.local.answer).or(m.deathAfter(tx.local.begin))
	return done.seq < e.seq
}

// lostCommit says why the listener's own COMMIT did not mend a wrong check, as the
// end of a sentence, with the event that shows it.
func (m *matter) lostCommit() (string, event) {
	answer := m.tx.local.answer
	death := m.deathAfter(m.tx.local.begin)
	stored := m.tx.broker.first(func(e event) bool { return e.Kind == history.Committed && m.answerBehind(e) == answer })
	switch lost := m.trail.after(answer).first(m.isLossOf(answer)); {
	case !answer.found():
		return "the producer died before it answered", death
	case answer.Outcome != history.Commit:
		return "the listener answered " + answer.Outcome.String(), answer
	case m.text(lost.Text) == history.EndTooLate:
		return "the listener's COMMIT came after the half's immunity and was refused", lost
	case stored.found():
		return "the broker lost its commit in a power loss", m.lossOf(stored)
	default:
		return "the listener's COMMIT was lost", lost.or(answer)
	}
}

func (q *inquiry) isLossOf(answer event) test {
	return func(e event) bool { return e.Kind == history.EndLost && q.at(e.Ref).Since == answer.seq }
}
