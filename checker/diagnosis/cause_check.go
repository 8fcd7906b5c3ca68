package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a check that answered COMMIT for a message which was not owed.

var splitTransaction = &rule{
	cause:   "split-transaction",
	kinds:   unowedKinds,
	summary: "The listener commits in several steps, and the check took the first for the whole",
	remedy:  "Put all of the listener's writes in one transaction.",
	find: onUnowed(history.CheckAnswer, func(an *anomaly, answer event) *explanation {
		check := an.callOf(an.at(answer.Cause))
		begin := an.ofKey.before(answer).last(is(history.LocalBegin))
		read := an.lookups(check).last(sqlWith(history.Reads))
		if !begin.found() || !read.found() || check.steps.first(isFailure).found() {
			return nil
		}
		local := an.callOf(begin)
		part := local.steps.before(read).first(func(e event) bool {
			return isCommit(e) && (!an.traced() || slices.ContainsFunc(an.lastingWrites(e.Thread), func(w *write) bool {
				return w.Commit == e.seq && an.looksFor(read.Thread, w)
			}))
		})
		failure := local.steps.after(part).first(isFailure)
		if finished := local.answer.found() && local.answer.seq < read.seq && !failure.found(); !part.found() || finished || !an.commitsInSteps(local, part) {
			return nil
		}
		remedy := ""
		if !an.isGo() {
			remedy = "Put all of the listener's writes in one transaction. In Spring, a call within one bean bypasses @Transactional."
		}
		return because("The listener had committed writes that do not make the message owed, and had not finished. The check then answered COMMIT.").
			shownBy(failure.or(an.undoing(part))).inOrder(part, read, answer).blaming(an.writeBehind(part)).involving(site{event: read}).advising(remedy)
	}),
}

// commitsInSteps reports whether a local transaction went on after a commit, here or in the run with no faults.
func (an *anomaly) commitsInSteps(local call, first event) bool {
	usual := an.usualRun()
	if usual == nil || local.steps.after(an.replyTo(first).or(first)).first(isWork).found() {
		return true
	}
	again := usual.callOf(usual.about(an.Key).first(is(history.LocalBegin)))
	return len(again.steps.all(isCommit)) > 1
}

var checkWithoutOrder = &rule{
	cause:   "check-without-order",
	kinds:   unowedKinds,
	summary: "The check answered COMMIT for a transaction that had not committed",
	remedy:  "Answer COMMIT only on finding a row that the local transaction wrote. A stored half does not prove that it ran.",
	find: onUnowed(history.CheckAnswer, func(an *anomaly, answer event) *explanation {
		check := an.callOf(an.at(answer.Cause))
		half := an.at(an.firstHalf(an.at(check.begin.Cause).Copy()))
		f := because("The check answered COMMIT when the order was not committed.")
		switch failure := check.steps.last(isFailure); {
		case failure.found():
			f = because("The check's query failed, and it answered COMMIT without knowing the outcome.")
		case an.isOrphan(half):
			f = because("The half was an orphan: it was stored but its send failed, so no local transaction ran for it. The check answered COMMIT.")
		}
		f.shownBy(half, an.undoing(an.at(half.Cause))).blaming(answer).involving(site{event: check.steps.last(isFailure).or(an.lookup(check))})
		if !check.steps.first(isWork).found() {
			f.why += " It had read nothing from MySQL or Redis."
			if branch := an.lastBranch(answer.Thread); branch != nil {
				if branch.Holds && an.h.Notes[answer.seq].Line <= branch.Line+1 { // the answer is its body
					f.decidedAt(branch)
				}
				return f.advising("Answer COMMIT only on finding a row that the local transaction wrote. Neither the message nor the memory of a process proves that it committed.")
			}
		}
		if g, found := an.wentBy(check); found {
			if refused := an.committedThoughRefused(g); refused != nil {
				return refused.shownBy(answer)
			}
			f.why += an.sawThat(g.read, g.mark)
			if send := an.at(check.begin.Message); send.found() && an.origin(g.mark.Thread).Kind == history.Request && g.mark.Thread != send.Thread {
				f.why += " That was the transaction of another message."
				f.others = nil
				return f.blamingSite(an.siteOfRead(firstOf(an.data().readsOf[g.Thread], func(r *read) bool { return r.Covers(g.mark) }))).
					involving(site{event: send}, an.siteOfWrite(g.mark)).
					advising("Do not answer COMMIT from this query, whose rows another message can have written. Look only for a row of this message's own transaction.")
			}
			f.involving(an.siteOfRead(g.read), an.siteOfWrite(g.mark)).
				advising("Answer COMMIT only on finding what this message's local transaction alone writes, and commits together with the order.")
		}
		return f
	}),
}

// committedThoughRefused explains a check that went by what a listener had committed for an order that it turned down.
func (an *anomaly) committedThoughRefused(g guard) *explanation {
	local := an.callOf(an.byThread.group(g.mark.Thread).before(an.lasting(g.mark)).last(is(history.LocalBegin)))
	setback := local.steps.before(an.lasting(g.mark)).after(an.at(g.mark.Event)).last(isSetback)
	// A write that follows all that the listener learned may be its record of the refusal.
	learned := local.steps.after(an.at(g.mark.Event)).first(func(e event) bool { return isSetback(e) || isStep(e) && isWork(e) && !e.Has(history.Writes) })
	f := because("The listener answered ROLLBACK, but its transaction had committed %s.", itemOf(g.mark)).inOrder(an.lasting(g.mark), local.answer)
	switch {
	case !learned.found() || an.commitMeansUndo():
		return nil
	case local.answer.Outcome == history.Rollback:
	case setback.found() && setback.Outcome != history.Failed && !local.steps.after(setback).first(sqlWith(history.Writes)).found():
		f = because("The listener's last write changed no row, and its transaction committed %s without the order.", itemOf(g.mark)).inOrder(setback, an.lasting(g.mark))
	case an.isWhole(local, g.mark) && local.begin.Message == an.origin(g.Thread).Message && an.usuallyDecides():
		f = because("The listener's transaction had committed %s on a path that does not make the message owed.", itemOf(g.mark)).shownBy(an.lasting(g.mark))
	default:
		return nil
	}
	f.why += " The check took that for a success, and answered COMMIT."
	return f.shownBy(setback).blamingSite(an.siteOfWrite(g.mark)).involving(site{event: local.answer}, an.siteOfRead(g.read)).as(rollbackDespiteCommit).
		advising("Roll the database transaction back on each path that ends in ROLLBACK, or make that write only once the order has succeeded.")
}

// isWhole reports whether a call did all its work in the transaction of w, with no failure unless that of the commit.
func (x *index) isWhole(c call, w *write) bool {
	return !c.steps.first(func(e event) bool { return isFailure(e) && !e.Has(history.Commits) || isCommit(e) && e.seq != w.Commit }).found()
}

// usuallyDecides reports whether, with no faults, the listener settles the order itself and leaves nothing to the check.
func (an *anomaly) usuallyDecides() bool {
	run := an.usualRun()
	if run == nil {
		return false
	}
	answer := run.about(an.Key).first(is(history.LocalAnswer))
	return answer.found() && answer.Outcome != history.Unknown
}
