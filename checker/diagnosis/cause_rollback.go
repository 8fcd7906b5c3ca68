package diagnosis

import (
	"slices"
	"strings"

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
		if again := local.steps.after(reply).last(func(e event) bool { return e.Kind == history.SQL && e.ErrorCode() == duplicateKey }); again.found() {
			return because("The commit was applied, but its caller saw an error and tried again. That try met the first one's row, and the listener answered ROLLBACK for the duplicate key.").
				shownBy(commit, an.rolledBack()).inOrder(reply, again, local.answer).blaming(local.answer).involving(site{event: again}, site{event: reply}).
				advising("A duplicate key may be the listener's own earlier commit: read the row, or answer UNKNOWN and let the check do so.")
		}
		if asked := local.steps.after(reply).last(sqlWith(history.Reads)); asked.Has(history.Replica) && an.asksAbout(asked, commit) {
			return because("The commit was applied, but its caller saw an error. The listener then asked the replica, and answered ROLLBACK.").
				shownBy(commit, an.rolledBack()).inOrder(reply, asked, local.answer).blaming(local.answer).involving(site{event: asked}, site{event: reply})
		}
		return because("The commit was applied, but its caller saw an error. The listener took that for a rollback, so the broker dropped the half.").
			shownBy(commit, an.rolledBack()).inOrder(reply, local.answer).blaming(local.answer).involving(site{event: reply})
	},
}

// asksAbout reports whether the result of a query depends on what a commit wrote.
func (x *index) asksAbout(query, commit event) bool {
	return slices.ContainsFunc(x.data().readsOf[query.Thread], func(r *read) bool {
		return r.Event == query.seq && slices.ContainsFunc(x.lastingWrites(commit.Thread), func(w *write) bool { return w.Commit == commit.seq && r.Covers(w) })
	})
}

var rollbackDespiteCommit = &rule{
	cause:      "rollback-despite-commit",
	kinds:      lostMessage,
	summary:    "The listener answered ROLLBACK, and its writes, or its caller's, were committed all the same",
	needsTruth: true,
	remedy:     letFailureOut,
	find: func(an *anomaly) *explanation {
		local := an.tx.rollback
		if local.begin.Kind != history.LocalBegin || !an.tx.commit.found() {
			return nil
		}
		if timeout := local.steps.first(isFailure); timeout.Kind == history.CallDone && an.text(an.tx.commit.Actor) == history.Remote && timeout.seq < an.tx.commit.seq {
			f := because("A remote call failed, and its work was committed later all the same. The listener answered ROLLBACK.").
				inOrder(timeout, an.tx.commit).shownBy(an.rolledBack()).blaming(local.answer).involving(site{event: timeout}).
				advising("After a failed call answer ROLLBACK only if the callee says that the work is not done and never will be. Otherwise answer UNKNOWN.")
			return f.as(ambiguousCommit)
		}
		if an.isCallersCommit(local) {
			return because("The listener answered ROLLBACK, but the caller of the send committed the order by itself.").
				shownBy(an.tx.commit, an.rolledBack()).blaming(local.answer).involving(site{event: an.writeBehind(an.tx.commit)}).
				advising("Commit the order inside the listener. If the caller must commit it, answer ROLLBACK only for an order that never will be.")
		}
		f := because("The listener answered ROLLBACK, but what it had written was committed.")
		failure := local.steps.first(func(e event) bool { return e.Outcome == history.Failed })
		if failure.found() {
			f = because("A step of the listener failed and it answered ROLLBACK, but its earlier writes were committed.")
		}
		if failure.seq > an.tx.commit.seq {
			f.advising("The order was committed before that step failed. Answer UNKNOWN after a failure, and let the check read what happened.")
		}
		return f.shownBy(an.writeBehind(an.tx.commit), an.tx.commit, an.rolledBack()).blaming(local.answer).involving(site{event: failure})
	},
}

// isCallersCommit reports whether the commit that the message stands for holds no write of its listener.
func (an *anomaly) isCallersCommit(local call) bool {
	commit := an.tx.commit
	if commit.seq < local.begin.seq {
		return true
	}
	return commit.seq > local.answer.seq && an.text(commit.Actor) != history.Remote && an.traced() &&
		!slices.ContainsFunc(an.lastingWrites(commit.Thread), func(w *write) bool {
			return an.lasting(w) == commit && local.begin.seq <= w.Since && w.Since < local.answer.seq
		})
}

var errorMeansRollback = &rule{
	cause:   "error-means-rollback",
	kinds:   lostMessage,
	summary: "The check failed to read the order and answered ROLLBACK",
	remedy:  "Answer UNKNOWN when the check fails; the broker will ask again.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		// A check that went on to read MySQL did not answer from the failure.
		failure := check.steps.last(isFailure)
		if !failure.found() || an.lookups(check).after(failure).first(sqlWith(history.Reads)).found() {
			return nil
		}
		return because("The check's query failed, and it answered ROLLBACK without knowing the outcome.").
			blaming(check.answer).involving(site{event: failure})
	}),
}

var replicaCheck = &rule{
	cause:   "replica-check",
	kinds:   lostMessage,
	summary: "The check read a replica that did not have the order yet",
	remedy:  "Run the check's query on the primary.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		read := an.lookups(check).last(sqlWith(history.Replica))
		if read.Outcome != history.Stale || !an.doneBefore(read) {
			return nil
		}
		return because("The check read the replica %v after the commit. The replica was behind, so it answered ROLLBACK.", between(an.tx.commit, read)).
			inOrder(an.tx.commit, read, check.answer).blaming(read)
	}),
}

var cachedCheck = &rule{
	cause:   "cached-check",
	kinds:   lostMessage,
	summary: "The check answered ROLLBACK from a cache that was out of date",
	remedy:  "Never cache the absence of an order; ask MySQL each time until the outcome is final.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		hit := an.lookup(check)
		if an.lookups(check).first(is(history.SQL)).found() || an.tx.commit.Kind == history.Redis && hit.found() {
			return nil
		}
		if hit.found() {
			f := because("The check did not ask MySQL. It answered ROLLBACK from Redis, which did not have the outcome.").shownBy(check.answer).blaming(hit)
			if r := lastOf(an.data().readsOf[hit.Thread], func(r *read) bool { return r.Event == hit.seq }); r != nil && r.Absent {
				return f.advising("Ask MySQL when Redis has no answer: a missing key does not prove a rollback.")
			} else if r != nil {
				if filled := lastOf(an.data().Writes, func(w *write) bool { return r.Saw(w) && r.Covers(w) }); filled != nil {
					f.involving(an.siteOfWrite(filled))
				}
			}
			return f
		}
		for _, earlier := range slices.Backward(an.ofKey.before(check.begin).all(is(history.Check))) {
			if filled := an.lookup(an.callOf(earlier)); filled.found() && earlier.Actor == check.begin.Actor {
				return because("The check did not ask MySQL. It answered ROLLBACK from what its process had read earlier.").
					blaming(check.answer).involving(site{event: filled})
			}
		}
		return nil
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
			read := an.lookup(check)
			if an.isBlindCheck(check) || an.doneBefore(read.or(check.begin)) && !an.missedCommit(read) {
				return nil
			}
			f := because("The check ran before the local transaction committed, found no order and answered ROLLBACK.")
			if an.tx.commit.found() {
				f.inOrder(check.begin, an.tx.commit)
			}
			return f.blaming(check.answer).involving(site{event: read}, site{event: an.writeBehind(an.tx.commit)})
		})(an)
	},
}

// missedCommit reports whether a read was under way at the commit and did not see it.
func (an *anomaly) missedCommit(read event) bool {
	if an.traced() {
		return slices.ContainsFunc(an.data().readsOf[read.Thread], func(r *history.Read) bool {
			return r.Event == read.seq && slices.ContainsFunc(an.lastingWrites(an.tx.local.begin.Thread), func(w *write) bool {
				return an.lasting(w) == an.tx.commit && r.Covers(w) && !r.Saw(w)
			})
		})
	}
	return read.found() && (read.Outcome == history.Stale || read.Rows() == 0 && read.Since() < an.tx.commit.seq)
}

// contradictedCheck looks for a check that ended its half without seeing the local
// transaction, which ran on to a commit and another answer, and that had the last word.
func (an *anomaly) contradictedCheck() *explanation {
	for _, key := range an.suspectKeys() {
		order := an.open(checker.Violation{Key: an.text(key)})
		for _, end := range order.ofKey.all(is(history.Committed, history.RolledBack)) {
			ofMessage := func(kind history.Kind) event { // an orphan half belongs to the same one
				return order.ofKey.first(func(e event) bool { return e.Kind == kind && e.Message == end.Message })
			}
			check, local := an.callOf(an.at(an.answerBehind(end).Cause)), an.callOf(ofMessage(history.LocalBegin))
			overruled := end.Kind == history.RolledBack && ofMessage(history.Committed).found()
			if commit := an.commitMissedBy(check, local); check.begin.Kind == history.Check && commit.found() && !overruled {
				return because("The check of %s began before the local transaction committed, and answered %v without seeing its writes. The broker acted on that.", order.Key, check.answer.Outcome).
					inOrder(check.begin, commit).shownBy(local.begin, end, local.answer).
					blaming(check.answer).involving(site{event: order.lookup(check)}, site{event: an.writeBehind(commit)})
			}
		}
	}
	return nil
}

// commitMissedBy is a commit of the local transaction that would have changed the answer of a check with no
// fence: one that the check looked for too early, or one after which the listener gave the opposite answer.
func (an *anomaly) commitMissedBy(check, local call) event {
	fenced := slices.ContainsFunc(an.lastingWrites(check.begin.Thread), func(w *write) bool { return an.looksFor(local.begin.Thread, w) })
	if fenced || local.answer.Outcome == check.answer.Outcome || an.sawLocal(check, local) {
		return noEvent
	}
	if w := firstOf(an.lastingWrites(local.begin.Thread), func(w *write) bool { return w.Commit > check.begin.seq && an.looksFor(check.begin.Thread, w) }); w != nil {
		return an.lasting(w)
	}
	if !local.answer.found() || local.answer.Outcome == history.Unknown {
		return noEvent
	}
	return local.steps.after(check.begin).last(is(history.LocalCommit))
}

var blindCheck = &rule{
	cause:   "blind-check",
	kinds:   lostMessage,
	summary: "The check answered ROLLBACK without reading the database",
	remedy:  "Answer from a row that the local transaction writes. Memory is per process and dies with it.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		if !an.isBlindCheck(check) {
			return nil
		}
		return because("The check on %s ran no query about the order and answered ROLLBACK.", an.text(check.begin.Actor)).blaming(check.answer)
	}),
}

func (an *anomaly) isBlindCheck(check call) bool {
	return !an.lookup(check).found() && !check.steps.first(is(history.Call)).found()
}

var mutableStatus = &rule{
	cause:   "mutable-status",
	kinds:   lostMessage,
	summary: "The check answered ROLLBACK because the order had changed since it was committed",
	remedy:  "Answer whether the transaction committed, from a row that never changes, and send a later change as its own message.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		change := an.changeSeenBy(check)
		if change == nil {
			return nil
		}
		if change.After == nil && an.origin(change.Thread).Key == 0 {
			f := because("%s deleted %s, which the check goes by.", capital(an.who(change.Thread)), itemOf(change)).
				inOrder(an.tx.commit, an.lasting(change), check.answer).blamingSite(an.siteOfWrite(change)).involving(site{event: an.lookup(check)})
			return f.as(brokenFence).advising(keepFence)
		}
		return because("The order was changed after its commit. The check judged its present state and answered ROLLBACK.").
			inOrder(an.tx.commit, an.lasting(change), check.answer).
			blaming(check.answer).involving(site{event: an.lookup(check)}, an.siteOfWrite(change))
	}),
}

// changeSeenBy is a write to the order that came after its commit, and that the check saw.
func (an *anomaly) changeSeenBy(check call) *write {
	f := an.data()
	return lastOf(f.Writes, func(w *write) bool {
		later := an.tx.commit.found() && an.lasting(w).seq > an.tx.commit.seq && an.origin(w.Thread).Kind != history.Check
		return later && names(w, an.Key) && slices.ContainsFunc(f.readsOf[check.begin.Thread], func(r *read) bool { return r.Saw(w) && r.Covers(w) })
	})
}

var wrongCheck = &rule{
	cause:   "wrong-check",
	kinds:   lostMessage,
	summary: "The check had the facts and answered ROLLBACK for a message that is owed",
	remedy:  "Make the check look for what the local transaction really writes, and agree with the ground truth.",
	find: onCheckRollback(func(an *anomaly, check call) *explanation {
		lookup := an.lookup(check).or(check.steps.last(is(history.Call)))
		early := an.lookups(check).first(an.missedCommit)
		if early.found() && lookup.Kind == history.SQL && lookup.Has(history.Writes) {
			f := because("The check looked before the commit. Its own write came after it, and it answered ROLLBACK without looking again.").
				inOrder(an.tx.commit, lookup).blaming(lookup).involving(site{event: early}, site{event: check.answer}).
				advising("Read the row again after the check's insert, and answer from whichever row won.")
			return f.as(brokenFence)
		}
		query := check.steps.after(lookup).last(sqlWith(history.Reads)) // one that looked for the wrong thing is no lookup
		return because("The check looked after the local transaction was over, and still answered ROLLBACK.").
			provided(an.traced()).blaming(check.answer).involving(site{event: query}, site{event: lookup}, site{event: an.writeBehind(an.tx.commit)})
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
		if !strings.Contains(f.why, "ROLLBACK") {
			f.why += " The check answered ROLLBACK."
		}
		f.why += " That was the last word, as " + how + "."
		return f.shownBy(an.tx.commit, shown, an.rolledBack())
	}
}

func (an *anomaly) rolledBack() event { return an.tx.broker.first(is(history.RolledBack)) }
