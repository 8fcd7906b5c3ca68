package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a delivered message that had no effect.

var transactionLeftOpen = &rule{
	cause:   "transaction-left-open",
	kinds:   []checker.Kind{checker.LeakedTransaction, checker.LostEffect},
	summary: "A path through the code neither commits nor rolls back its transaction",
	remedy:  "End the transaction on every path: " + deferRollback + ", and commit before you answer.",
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

const markWithEffect = "Write the mark and the effect in one transaction, under a unique key."

var markBeforeEffect = &rule{
	cause:   "mark-before-effect",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "The consumer marked the message as done before doing it, and then skipped the redelivery",
	remedy:  markWithEffect,
	find: func(an *anomaly) *explanation {
		for _, ack := range an.idleAcks() {
			g, found := an.markSeenBy(ack)
			if !found {
				g, found = an.turnedOn(ack)
			}
			if !found || an.cameWithEffect(g.mark) {
				continue
			}
			marker := an.callOf(an.origin(g.mark.Thread))
			if f := an.staleRead(an.readBefore(g.mark, func(r *read) bool { return r.Table != g.Table && mentions(r.Step, an.Key) }), an.data().Writes); f != nil {
				f.why += " It kept that result in " + itemOf(g.mark).String() + ", by which a later delivery was acknowledged."
				return f.shownBy(ack.answer).involving(an.siteOfWrite(g.mark)).as(staleSnapshot).
					advising(f.remedy + " Never cache the absence of an order.")
			}
			if how, shown := an.interruption(marker); an.isOwn(marker) && marker.answer.Outcome != history.Ack && shown.found() {
				return an.markedTooEarly(g, marker, ack, how, shown).shownBy(marker.begin, shown, ack.begin, ack.answer)
			}
		}
		return nil
	},
}

// markedTooEarly explains a mark that a delivery left before something stopped it.
func (an *anomaly) markedTooEarly(g guard, marker, ack call, how string, stop event) *explanation {
	if isFailure(stop) && stop.seq <= g.mark.Since && an.isUnusual(g.mark) {
		return because("A step of one delivery failed, and it then wrote %s as no run without faults does. Another went by that, and acknowledged the message.", itemOf(g.mark)).
			inOrder(stop, an.lasting(g.mark), ack.answer).blamingSite(an.siteOfWrite(g.mark)).involving(an.siteOfRead(g.read)).
			advising("Store nothing for a step that has failed, so that the retry makes it again.")
	}
	if u := an.usualStep(); an.hasMade(marker, u, g.mark.Transaction) && !an.isPartOfWork(g.mark) {
		return because("One delivery did a part of the work, wrote %s after it, and %s. Another read that, and acknowledged the message without this effect.", itemOf(g.mark), how).
			blamingSite(an.siteOfRead(g.read)).involving(an.siteOfWrite(g.mark)).as(unknownCause)
	}
	f := because("One delivery left its mark, %s, and %s before the work was done. Another saw the mark and acknowledged the message.", itemOf(g.mark), how)
	called := marker.steps.before(an.at(g.mark.Since + 1)).first(func(e event) bool { return e.Kind == history.CallDone && !isFailure(e) })
	switch {
	case an.isLease(g.mark):
		return f.blaming(ack.answer).involving(an.siteOfWrite(g.mark)).
			advising("That mark says only that the work has begun. Answer RETRY while it is there, and ACK only on proof that the work is done.")
	case g.Table == "" && slices.ContainsFunc(an.rolledBackWrites(g.mark.Thread), func(w *write) bool { return w.Tick < g.mark.Tick && names(w, an.Key) }):
		f.advising("Set the mark in Redis only after the transaction has committed: a rollback does not undo it.")
	case an.isPartOfWork(g.mark):
		f.why = fmt.Sprintf("One delivery did a part of the work, %s, and %s before the rest. Another saw that part and acknowledged the message.", itemOf(g.mark), how)
		return f.blamingSite(an.siteOfRead(g.read)).decidedAt(an.skipAfter(g.read)).
			advising("Skip only the part that is done and go on with the others, or do all parts in one transaction.")
	case an.removesItself(g.mark):
		f.advising("To delete the mark after a failure is not enough: a delivery that sees it meanwhile must answer RETRY. " + dedupeInTransaction)
	case called.found():
		f.advising("Let the mark name exactly the step that is done, so that a repeat goes on with the others.")
	case an.callsOut():
		f.advising("Write the mark only after the remote call has succeeded, and give that call an idempotency key, so that it can be repeated.")
	}
	return f.blamingSite(an.siteOfCommit(g.mark)).involving(an.siteOfWrite(g.mark), an.siteOfRead(g.read))
}

// hasMade reports whether a call had committed the usual statement of the missing effect by then, as for another of its parts.
func (x *index) hasMade(c call, u usualStep, by history.Tick) bool {
	return u.made.found() && slices.ContainsFunc(x.lastingWrites(c.begin.Thread), func(w *write) bool {
		return w.Table != "" && w.Statement == u.step.Statement && w.Lasted < by
	})
}

// isPartOfWork reports whether the statement of a mark, or another of its transaction, also makes the missing effect when all goes well.
func (an *anomaly) isPartOfWork(mark *write) bool {
	u := an.usualStep()
	return u.made.found() && mark.Table != "" && slices.ContainsFunc(an.lastingWrites(mark.Thread), func(w *write) bool {
		return w.Transaction == mark.Transaction && w.Statement == u.step.Statement
	})
}

// ownMarkMet is the kind of markBeforeEffect that needs no second delivery. A try that
// the client gave up on may end after the listener has.
var ownMarkMet = &rule{
	kinds: []checker.Kind{checker.LostEffect},
	find: func(an *anomaly) *explanation {
		for _, ack := range an.idleAcks() {
			for _, mark := range an.data().writesOf[ack.begin.Thread] {
				again := firstOf(an.data().readsOf[ack.begin.Thread], func(r *read) bool {
					return r.Table == "" && r.Event != mark.Event && isSameCommand(r.Statement, mark.Statement) && r.Saw(mark) && r.Covers(mark) &&
						an.at(r.Event).Item() == an.at(mark.Event).Item()
				})
				if again == nil || !names(mark, an.Key) || !an.onlyTriedAgain(ack, mark, again) {
					continue
				}
				return because("The command that left the mark, %s, was sent again, as its answer was lost or late. It then met its own mark, and the listener took the message for a repeat.", itemOf(mark)).
					shownBy(ack.begin, an.at(mark.Event), an.at(again.Event), ack.answer).blamingSite(an.siteOfRead(again)).as(markBeforeEffect)
			}
		}
		return nil
	},
}

// onlyTriedAgain reports whether a call had trouble with the command that left a mark, and did no other work from then on.
func (an *anomaly) onlyTriedAgain(c call, mark *write, again *read) bool {
	first := an.at(mark.Event)
	troubled := isFailure(first) || first.seq > again.Since || an.disturbed(c.begin, c.answer)
	return troubled && !c.steps.after(an.at(mark.Since)).first(func(e event) bool {
		return isWork(e) && (e.Kind != history.Redis || e.Item() != first.Item())
	}).found()
}

// resent is the try that succeeded, if a Redis command failed and was sent again, as a client does by itself.
func (x *index) resent(c call, failure event) event {
	if failure.Kind != history.Redis || !isFailure(failure) {
		return noEvent
	}
	return c.steps.after(failure).first(func(e event) bool {
		return e.Kind == history.Redis && !isFailure(e) && e.Item() == failure.Item() && isSameCommand(x.text(e.Statement()), x.text(failure.Statement()))
	})
}

// isSameCommand takes a script for the same, whether it is sent whole or by its hash.
func isSameCommand(a, b string) bool {
	return a == b || strings.HasPrefix(a, "EVAL") && strings.HasPrefix(b, "EVAL")
}

// cameWithEffect reports whether a mark was committed together with a write to another table, which the ground truth reads.
func (an *anomaly) cameWithEffect(mark *write) bool {
	uncounted := an.shown.Kind == history.FinalOwed // it does not list this effect, so any table may hold it
	return slices.ContainsFunc(an.lastingWrites(mark.Thread), func(w *write) bool {
		return w.Transaction == mark.Transaction && w.Table != mark.Table && (uncounted || slices.Contains(an.shownTrail().Tables, w.Table))
	})
}

// callsOut reports whether a remote call makes the effect when all goes well.
func (an *anomaly) callsOut() bool {
	u := an.usualStep()
	return u.made.found() && u.run.text(u.made.Actor) == history.Remote
}

// isLease reports whether a mark is one that a delivery deletes when all has gone well.
func (x *index) isLease(mark *write) bool {
	run := x.usualRun()
	return run != nil && slices.ContainsFunc(run.data().versions[itemOf(mark)], func(w *write) bool { return w.Statement == mark.Statement && run.removesItself(w) })
}

// removesItself reports whether the thread that left a mark went on to delete it.
func (x *index) removesItself(mark *write) bool {
	return slices.ContainsFunc(x.lastingWrites(mark.Thread), func(w *write) bool { return itemOf(w) == itemOf(mark) && w.After == nil })
}

// emptyWrite is for the statement that makes the effect, if it ran and did not.
var emptyWrite = &rule{
	kinds: []checker.Kind{checker.LostEffect},
	find: func(an *anomaly) *explanation {
		ack, u := an.idleAck(), an.usualStep()
		step := ack.steps.last(func(e event) bool {
			return isStep(e) && e.Kind != history.Call && u.made.found() && an.text(e.Statement()) == u.step.Statement
		})
		changed := slices.ContainsFunc(an.data().writesOf[step.Thread], func(w *write) bool { return w.Event == step.seq })
		if !step.found() || isFailure(step) || changed || u.step.Statement != "EXEC" && step.Kind == history.Redis {
			return nil
		}
		return because("The statement that makes the effect ran and changed nothing. The listener answered ACK all the same.").
			inOrder(step, ack.answer).blaming(step).involving(site{event: ack.answer}).as(conflictIgnored).
			advising("Look at the result of that statement, and answer RETRY if it changed nothing and the order is not yet done.")
	},
}
