package diagnosis

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a ROLLBACK for a transaction that committed.

var lostMessage = []checker.Kind{checker.LostMessage}

var ambiguousCommit = &rule{
	cause:   "ambiguous-commit",
	kinds:   lostMessage,
	summary: "A commit that reported failure had been applied, and the listener answered ROLLBACK",
	remedy:  "Answer UNKNOWN when the commit fails, and let the check read what happened.",
	find: func(an *anomaly) *explanation {
		local, commit := an.tx.rollback, an.tx.commit
		reply := an.replyTo(commit)
		if local.begin.Kind != history.LocalBegin || !isFailure(reply) || reply.seq > local.answer.seq {
			return nil
		}
		return because("The commit was applied, but its caller saw an error. The listener took that for a rollback, so the broker dropped the half.").
			shownBy(commit, reply, an.rolledBack()).blaming(local.answer)
	},
}

var rollbackDespiteCommit = &rule{
	cause:   "rollback-despite-commit",
	kinds:   lostMessage,
	summary: "The listener answered ROLLBACK, and its writes were committed all the same",
	remedy:  "Let a failure leave the database transaction, so that it rolls back, and catch it outside.",
	find: func(an *anomaly) *explanation {
		local := an.tx.rollback
		if local.begin.Kind != history.LocalBegin || !an.tx.commit.found() {
			return nil
		}
		f := because("The listener answered ROLLBACK, but what it had written was committed.")
		failure := local.steps.first(func(e event) bool { return e.Outcome == history.Failed })
		if failure.found() {
			f = because("A step of the listener failed and it answered ROLLBACK, but its earlier writes were committed.")
		}
		return f.shownBy(local.steps.first(sqlWith(history.Writes)), failure, an.tx.commit, an.rolledBack()).blaming(local.answer)
	},
}

var errorMeansRollback = &rule{
	cause:   "error-means-rollback",
	kinds:   lostMessage,
	summary: "The check failed to read the order and answered ROLLBACK",
	remedy:  "Answer UNKNOWN when the check fails; the broker will ask again.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		// A check that went on to read MySQL did not answer from the failure.
		failure := check.steps.last(isFailure)
		if !failure.found() || check.steps.after(failure).first(sqlWith(history.Reads)).found() {
			return nil
		}
		return because("The check's query failed, and it answered ROLLBACK without knowing the outcome.").
			shownBy(failure).blaming(check.answer)
	}),
}

var replicaCheck = &rule{
	cause:   "replica-check",
	kinds:   lostMessage,
	summary: "The check read a replica that did not have the order yet",
	remedy:  "Run the check's query on the primary.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		read := check.steps.last(sqlWith(history.Replica))
		if read.Outcome != history.Stale || !an.doneBefore(read) {
			return nil
		}
		return because("The check read the replica %v after the commit. The replica was behind, so it answered ROLLBACK.", between(an.tx.commit, read)).
			shownBy(check.answer).blaming(read)
	}),
}

var cachedCheck = &rule{
	cause:   "cached-check",
	kinds:   lostMessage,
	summary: "The check answered ROLLBACK from a cache that was out of date",
	remedy:  "Never cache the absence of an order; ask MySQL each time until the outcome is final.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		if check.steps.first(is(history.SQL)).found() {
			return nil
		}
		hit := check.steps.last(is(history.Redis))
		filled := an.ofKey.before(check.begin).last(func(e event) bool {
			return e.Kind == history.SQL && an.thread(e).first(anything).Kind == history.Check
		})
		if !hit.found() && !filled.found() {
			return nil
		}
		return because("The check did not ask MySQL. It answered ROLLBACK from what had been cached earlier.").
			shownBy(filled, check.answer).blaming(hit.or(check.answer))
	}),
}

var racyCheck = &rule{
	cause:   "racy-check",
	kinds:   []checker.Kind{checker.LostMessage, anyInvariant},
	summary: "The check decided while the local transaction was still running",
	remedy: "Fence the transaction: let the check insert an \"aborted\" row under a unique key that the local " +
		"transaction must insert too, and answer from whichever row won.",
	find: func(an *anomaly) *explanation {
		if an.Kind != checker.LostMessage {
			return an.contradictedCheck()
		}
		return onCheckRollback(func(an *anomaly, check call) *explanation {
			read := check.steps.last(sqlWith(history.Reads))
			if an.doneBefore(read.or(check.begin)) && !an.missedCommit(read) {
				return nil
			}
			return because("The check ran before the local transaction committed, found no order and answered ROLLBACK.").
				shownBy(read).blaming(check.answer)
		})(an)
	},
}

// missedCommit reports whether a read was under way at the commit and did not see it.
func (an *anomaly) missedCommit(read event) bool {
	return read.found() && (read.Outcome == history.Stale || read.Rows() == 0 && read.Since() < an.tx.commit.seq)
}

// contradictedCheck looks for a check that ended its half, with no fence, while
// the local transaction ran on to a commit and another answer, and had the last word.
func (an *anomaly) contradictedCheck() *explanation {
	for _, end := range an.eventsNamedBy(an.shown).all(is(history.Committed, history.RolledBack)) {
		check := an.callOf(an.at(an.answerBehind(end).Cause))
		if check.begin.Kind != history.Check || check.steps.first(isCommit).found() {
			continue
		}
		half := an.firstHalf(end.Copy())
		local := an.callOf(an.byKey.appendTo(nil, an.h, end.Key).first(func(e event) bool { return e.Kind == history.LocalBegin && e.Copy() == half }))
		commit := an.thread(local.begin).after(check.begin).first(is(history.LocalCommit))
		overruled := end.Kind == history.RolledBack && an.halves.EndsOf(half)&checker.WasCommitted != 0
		if commit.found() && local.answer.Outcome != check.answer.Outcome && !overruled {
			return because("The check of %s answered %v before the local transaction committed, and the broker acted on it.", an.text(end.Key), check.answer.Outcome).
				shownBy(local.begin, end, commit, local.answer).blaming(check.answer)
		}
	}
	return nil
}

var blindCheck = &rule{
	cause:   "blind-check",
	kinds:   lostMessage,
	summary: "The check answered ROLLBACK without reading the database",
	remedy:  "Answer from a row that the local transaction writes. Memory is per process and dies with it.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		if check.steps.first(isStep).found() {
			return nil
		}
		return because("The check on %s ran no query and answered ROLLBACK.", an.text(check.begin.Actor)).blaming(check.answer)
	}),
}

var mutableStatus = &rule{
	cause:   "mutable-status",
	kinds:   lostMessage,
	summary: "The check answered ROLLBACK because the order had changed since it was committed",
	remedy:  "Answer whether the transaction committed, from a row that never changes, and send a later change as its own message.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		change := an.changeSeenBy(check)
		if !change.found() || !an.tx.commit.found() {
			return nil
		}
		return because("The order was changed after its commit. The check judged its present state and answered ROLLBACK.").
			shownBy(change, check.steps.last(sqlWith(history.Reads))).blaming(check.answer)
	}),
}

// changeSeenBy is a write, by neither the local transaction nor the check, to the
// order or to a row that the check read.
func (an *anomaly) changeSeenBy(check call) event {
	byOthers := func(e event) bool { return e.Thread != check.begin.Thread }
	for _, read := range check.steps.all(is(history.RowRead)) {
		change := an.byRow.group(int32(read.Item().Key)).before(read).after(an.tx.commit).last(func(e event) bool {
			return e.Item() == read.Item() && e.Cause != an.tx.commit.seq && byOthers(e)
		})
		if change.found() {
			return an.at(change.Cause).or(change)
		}
	}
	return an.ofKey.before(check.answer).after(an.tx.commit).last(func(e event) bool { return isCommit(e) && byOthers(e) })
}

var wrongCheck = &rule{
	cause:   "wrong-check",
	kinds:   lostMessage,
	summary: "The check had the facts and answered ROLLBACK for a message that is owed",
	remedy:  "Make the check look for what the local transaction really writes, and agree with `owed`.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		return because("The check ran after the local transaction was over, and still answered ROLLBACK.").
			shownBy(check.steps.last(isStep)).blaming(check.answer)
	}),
}

// onCheckRollback applies find where a check's ROLLBACK dropped the half, and adds
// to its story why the check had the last word.
func onCheckRollback(find func(*anomaly, call) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		if an.tx.rollback.begin.Kind != history.Check {
			return nil
		}
		f := find(an, an.tx.rollback)
		if f == nil || !an.tx.local.begin.found() {
			return f
		}
		how, shown := an.lostCommit()
		f.why += " That was the last word, as " + how + "."
		return f.shownBy(an.tx.commit, shown, an.rolledBack())
	}
}

func (an *anomaly) rolledBack() event { return an.tx.broker.first(is(history.RolledBack)) }
