package checker

import "github.com/rmqsim/rmqsim/model/history"

// The causes of a message that became consumable while it was not owed. They also
// explain a consumer that accepted it, found no order and did nothing.

var unowedKinds = []Kind{PhantomMessage, PhantomEffect, EarlyMessage, LostEffect}

var sendThenCommit = &rule{
	cause:   "send-then-commit",
	kinds:   unowedKinds,
	summary: "A plain message was sent before its order was committed",
	remedy:  "Send a transactional message and commit in its listener, or relay the message from a table.",
	find: onUnowed(history.Sent, func(m *matter, send event) *finding {
		rest := m.thread(send).after(send)
		if commit := rest.first(isCommit); !m.neverOwed() {
			return because("A plain message is consumable at once, and this one was sent before the order was committed.").
				shownBy(commit).blaming(send)
		}
		return because("A plain message cannot be taken back, and this one was sent for an order that was then not committed.").
			shownBy(m.undoing(send)).blaming(send)
	}),
}

var commitBeforeCommit = &rule{
	cause:   "commit-before-commit",
	kinds:   unowedKinds,
	summary: "The listener answered COMMIT while its database transaction was still open",
	remedy:  "Commit inside the listener, in a transaction of its own: do not join the caller's, or send from inside one.",
	find: onUnowed(history.LocalAnswer, func(m *matter, answer event) *finding {
		thread := m.thread(answer)
		write := thread.before(answer).last(sqlWith(history.SQLWrites))
		closed := thread.before(answer).after(write).first(func(e event) bool {
			return isCommit(e) || isRollback(e) || isFailure(e)
		})
		commit := thread.after(answer).first(isCommit)
		if open := write.found() && write.Queue&history.SQLCommits == 0 && !closed.found(); !open && !commit.found() {
			return nil
		}
		if commit.found() && !m.neverOwed() {
			return because("The listener answered COMMIT %v before MySQL committed.", between(answer, commit)).
				shownBy(write, commit).blaming(answer)
		}
		return because("The listener answered COMMIT with its writes uncommitted, and they never were.").
			shownBy(write, m.undoing(answer)).blaming(answer)
	}),
}

var commitWithoutOrder = &rule{
	cause:   "commit-without-order",
	kinds:   unowedKinds,
	summary: "The listener answered COMMIT although its transaction did not make the message due",
	remedy:  "Answer COMMIT only once the order is committed; answer UNKNOWN after an error.",
	find: onUnowed(history.LocalAnswer, func(m *matter, answer event) *finding {
		local := m.callOf(m.at(answer.Ref))
		trouble := local.steps.first(func(e event) bool { return e.Outcome == history.Failed || isRollback(e) })
		if trouble.found() {
			return because("A step of the local transaction failed, and the listener answered COMMIT all the same.").
				shownBy(trouble).blaming(answer)
		}
		return because("The listener answered COMMIT, but what it had committed does not make the message owed.").
			shownBy(local.steps.last(isCommit)).blaming(answer)
	}),
}

var splitTransaction = &rule{
	cause:   "split-transaction",
	kinds:   unowedKinds,
	summary: "The listener commits in several steps, and the check took the first for the whole",
	remedy:  "Put all of the listener's writes in one transaction. In Spring, a call within one bean bypasses @Transactional.",
	find: onUnowed(history.CheckAnswer, func(m *matter, answer event) *finding {
		check := m.callOf(m.at(answer.Ref))
		begin := m.trail.before(answer).last(is(history.LocalBegin))
		read := check.steps.last(sqlWith(history.SQLReads))
		if !begin.found() || !read.found() || check.steps.first(isFailure).found() {
			return nil
		}
		local := m.callOf(begin)
		part := local.steps.before(read).first(isCommit)
		failure := local.steps.after(part).first(isFailure)
		if finished := local.answer.found() && local.answer.seq < read.seq && !failure.found(); !part.found() || finished {
			return nil
		}
		return because("The listener had committed writes that do not make the message owed, and had not finished. The check then answered COMMIT.").
			shownBy(failure.or(m.undoing(part)), read, answer).blaming(part)
	}),
}

var checkWithoutOrder = &rule{
	cause:   "check-without-order",
	kinds:   unowedKinds,
	summary: "The check answered COMMIT for a transaction that had not committed",
	remedy:  "Answer COMMIT only on finding a row that the local transaction wrote. A stored half does not prove that it ran.",
	find: onUnowed(history.CheckAnswer, func(m *matter, answer event) *finding {
		check := m.callOf(m.at(answer.Ref))
		half := m.at(m.firstHalf(m.at(check.begin.Ref).Ref))
		f := because("The check answered COMMIT when the order was not committed.")
		switch failure := check.steps.last(isFailure); {
		case failure.found():
			f = because("The check's query failed, and it answered COMMIT without knowing the outcome.")
		case m.isOrphan(half):
			f = because("The half was an orphan: it was stored but its send failed, so no local transaction ran for it. The check answered COMMIT.")
		}
		return f.shownBy(half, m.undoing(m.at(half.Ref)), check.steps.last(isStep)).blaming(answer)
	}),
}

// onUnowed applies find where the key was not owed when it became consumable, and
// an event of that kind (a plain send, or a listener's COMMIT) let it out.
func onUnowed(kind history.Kind, find func(*matter, event) *finding) func(*matter) *finding {
	return func(m *matter) *finding {
		owed := m.trail.first(func(e event) bool { return e.Kind == history.Owed && e.Group == m.group && e.Topic == m.topic })
		if m.Kind == LostEffect && owed.Outcome != history.No || m.Kind == PhantomEffect && len(m.deliveries) == 0 {
			return nil
		}
		release := m.releaseBefore(owed.or(m.shown))
		if release.Kind != kind {
			return nil
		}
		f := find(m, release)
		if f != nil && len(m.deliveries) > 0 {
			f.shownBy(owed, m.deliveries[0].begin)
		}
		return f
	}
}

func (m *matter) neverOwed() bool { return m.Kind == PhantomMessage || m.Kind == PhantomEffect }

// releaseBefore is the send or the COMMIT that first made the key consumable.
func (m *matter) releaseBefore(e event) event {
	switch record := m.trail.first(func(e event) bool { return isConsumable(e) && e.Topic == m.topic }); {
	case record.Kind == history.Committed:
		return m.answerBehind(record)
	case record.found():
		return m.sendOf(record)
	}
	return m.trail.before(e).first(func(e event) bool { // there are no events of the broker's
		return e.Kind == history.Sent && e.Topic == m.topic ||
			e.Outcome == history.Commit && (e.Kind == history.LocalAnswer || e.Kind == history.CheckAnswer)
	})
}

var isRollback = is(history.LocalRollback, history.DBRollback)

// undoing is what kept the thread of e from committing after e.
func (m *matter) undoing(e event) event {
	rest := m.thread(e).after(e)
	trouble := rest.first(func(e event) bool {
		return isRollback(e) || e.Outcome == history.Failed || e.Kind == history.SendFailed
	})
	if trouble.found() || rest.first(is(history.RequestDone)).found() {
		return trouble
	}
	return m.deathAfter(e)
}

// isOrphan reports whether no local transaction ran for a half.
func (m *matter) isOrphan(half event) bool {
	return m.at(half.Ref).Kind == history.HalfSent &&
		!m.trail.first(func(e event) bool { return e.Kind == history.LocalBegin && e.Ref == half.seq }).found()
}
