package diagnosis

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a mark that came too late, or did not stay.

var markPurged = &rule{
	cause:   "mark-purged",
	kinds:   duplicateEffect,
	summary: "Something else deleted the consumer's mark while the work could still come again",
	remedy:  "Keep a mark for as long as a redelivery or a job can come back to its order, or purge the two together.",
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		g, found := an.twice.guardWith(func(g guard) bool {
			removal := an.removal(g)
			if removal == nil || removal.Thread == first.thread {
				return false
			}
			by := an.origin(removal.Thread)
			return by.Kind != history.Consumed || !first.isDelivery() || by.Key != first.begin.Key && an.isMember(g.mark)
		})
		if !found {
			return nil
		}
		removal := an.removal(g)
		if an.isMember(g.mark) {
			return because("The mark was a member of %s, and %s dropped it from there. Then %s looked for it, and applied the effect again.", itemOf(g.mark), an.who(removal.Thread), an.who(second.thread)).
				blamingSite(an.siteOfWrite(removal)).involving(an.siteOfRead(g.read), an.siteOfWrite(g.mark))
		}
		if removal.After != nil {
			f := because("The work was recorded in %s, and %s wrote over that. Then %s read the new state, and applied the effect again.",
				itemOf(g.mark), an.who(removal.Thread), an.who(second.thread))
			return f.as(markOverwritten).blamingSite(an.siteOfWrite(removal)).involving(an.siteOfRead(g.read), an.siteOfWrite(g.mark))
		}
		if moved, r := an.movedTo(removal, second); r != nil {
			return because("%s moved the mark from %s to %s. The repeat looked in %s before that, and in %s after it, so it missed both.",
				capital(an.who(removal.Thread)), removal.Table, moved.Table, moved.Table, removal.Table).
				shownBy(an.lasting(removal)).blamingSite(an.siteOfRead(r)).involving(an.siteOfRead(g.read), an.siteOfWrite(removal)).
				advising("Look in the table that marks are moved to last, with a locking read, or keep all marks in one table.")
		}
		return because("The mark was %s, which %s took away. Then %s looked for it, and applied the effect again.",
			itemOf(g.mark), an.who(removal.Thread), an.who(second.thread)).
			blamingSite(an.siteOfWrite(removal)).involving(an.siteOfRead(g.read), an.siteOfWrite(g.mark))
	}),
}

// movedTo finds the row that took the place of a deleted mark, and a search by the repeat that missed it.
func (an *anomaly) movedTo(removal *write, repeat *application) (*write, *read) {
	moved := firstOf(an.lastingWrites(removal.Thread), func(w *write) bool {
		return w.Transaction == removal.Transaction && isAddition(w) && names(w, an.Key)
	})
	return moved, firstOf(an.data().readsOf[repeat.thread], func(r *read) bool { return moved != nil && r.Covers(moved) && !r.Saw(moved) })
}

var checkThenAct = &rule{
	cause:   "check-then-act",
	kinds:   duplicateEffect,
	summary: "Two deliveries ran at once, and each found that the message was new",
	remedy:  dedupeInTransaction,
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		g, found := an.twice.guardWith(func(g guard) bool {
			late := g.mark.Thread == first.thread && g.mark.Lasted > g.View
			// A step that reads and writes one row or key does so under its lock.
			serialised := slices.ContainsFunc(an.data().writesOf[second.thread], func(w *write) bool { return w.Step == g.Step && g.Covers(w) })
			unwritten := !g.Saw(g.mark) && an.ranAt(first.call, g.Since) && an.looksFor(first.thread, g.mark) &&
				!slices.ContainsFunc(an.lastingWrites(first.thread), func(w *write) bool { return g.Covers(w) && g.Saw(w) })
			blind := begins(g.Step, "INSERT") && g.mark.Before != nil // to a change of a row that is there
			return !serialised && !blind && !an.isStale(g.read, g.mark) && (late || unwritten)
		})
		if _, met := an.metMark(); !found || met {
			return nil
		}
		f := because("The second delivery looked for %s before the first had committed it.", describeMark(g.mark))
		if !an.twice.isRedelivery() {
			f = because("%s and %s worked on the order at once. One read %s before the other had committed its change to it, so both applied the effect.",
				capital(an.who(first.thread)), an.whoElse(second.thread, first.thread), itemOf(g.mark)).as(repeatWithoutRedelivery)
		}
		remedy, culprit := dedupeInTransaction, an.siteOfRead(g.read)
		if g.mark.Before != nil && g.Table != "" {
			remedy = "Change that row with an UPDATE whose condition is the old state, in the transaction of the effect, and skip the effect if it changes no row."
			if own := firstOf(slices.Concat(an.data().writesOf[second.thread], an.data().Rewrites), func(w *write) bool {
				return w.Thread == second.thread && w.Tick > g.Tick && itemOf(w) == itemOf(g.mark)
			}); own != nil {
				culprit = an.siteOfWrite(own)
			}
		}
		if call := an.callBehind(second); call != second.site && g.Since < call.event.seq {
			culprit = call // no query can be atomic with another call
		}
		return f.blamingSite(culprit).involving(an.siteOfRead(g.read), an.siteOfWrite(g.mark), second.site).advising(cmp.Or(an.remedyIfRemote(second), remedy))
	}),
}

// describeMark leaves out the number of a new row, which means nothing to the reader.
func describeMark(w *write) string {
	if w.Table != "" && w.Before == nil {
		return "its row in " + w.Table
	}
	return itemOf(w).String()
}

var effectBeforeMark = &rule{
	cause:   "effect-before-mark",
	kinds:   duplicateEffect,
	summary: "The effect and the consumer's mark are not one atomic step, and a fault came between them",
	remedy:  markWithEffect,
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		g, found := an.twice.guardWith(func(g guard) bool {
			marked := slices.ContainsFunc(an.lastingWrites(first.thread), g.Covers)
			return !marked && !g.Saw(g.mark) && !slices.Contains(second.writes, g.mark) && an.looksFor(first.thread, g.mark)
		})
		how, shown := an.interruption(first.call)
		if r, failure := an.failedMark(first, second); !found && r != nil {
			return because("%s had its effect, and then failed to write its mark. The other found none.", capital(an.who(first.thread))).
				inOrder(first.done, failure).blamingSite(an.callBehind(first)).involving(site{event: failure}, an.siteOfRead(r)).advising(an.remedyIfRemote(first))
		}
		if !found || !shown.found() || shown.seq > second.at && !slices.ContainsFunc(an.rolledBackWrites(first.thread), g.Covers) {
			return nil
		}
		if outer := an.outerMark(first, g); outer != nil {
			return because("%s wrote its mark, and committed the effect in another transaction. Then %s, and the mark was rolled back. The other found none.", capital(an.who(first.thread)), how).
				shownBy(shown, first.done).blamingSite(an.siteOfCommit(first.writes[0])).involving(first.site, an.siteOfWrite(outer)).
				advising("Let the effect join the transaction of the mark, and begin none of its own.")
		}
		f := because("%s had its effect, and %s with no mark that lasted. The other found none.", capital(an.who(first.thread)), how).
			shownBy(shown).blamingSite(an.callBehind(first)).involving(an.siteOfWrite(g.mark), an.siteOfRead(g.read))
		return f.advising(an.remedyIfRemote(first))
	}),
}

// outerMark is a mark whose transaction was open while the same process committed the effect in another, or nil.
func (an *anomaly) outerMark(a *application, g guard) *write {
	if len(a.writes) == 0 || a.writes[0].Table == "" || a.done.Actor != a.begin.Actor {
		return nil
	}
	effect := a.writes[0]
	return firstOf(an.rolledBackWrites(a.thread), func(mark *write) bool {
		ended := an.thread(a.done).after(an.at(mark.Event)).before(a.done).first(isRollback)
		return g.Covers(mark) && mark.Tick < effect.Tick && mark.Transaction != effect.Transaction && !ended.found()
	})
}

var markRemoved = &rule{
	cause:   "mark-removed-after-effect",
	kinds:   duplicateEffect,
	summary: "The consumer removed its mark after a failure, though part of the work had been done",
	remedy:  "Make each step idempotent by itself: give every remote call an idempotency key, and let the callee dedupe.",
	find: onRepeat(func(an *anomaly, first, _ *application) *explanation {
		var failure event
		g, found := an.twice.guardWith(func(g guard) bool {
			removal := an.removal(g)
			if removal == nil {
				return false
			}
			remover := an.callOf(an.origin(removal.Thread))
			failure = remover.steps.before(an.at(removal.Event)).last(isFailure)
			return remover.answer.Outcome == history.Retry || failure.found() && remover.answer.Outcome != history.Ack
		})
		if !found {
			return nil
		}
		removal := an.removal(g)
		f := because("The first delivery had an effect, failed and removed its mark, so the second did it all again.")
		if removal.Thread != first.thread {
			f = because("The first delivery had an effect. Another failed and removed the mark, so the next did it all again.")
		}
		if an.isGuardOfEffect(g) {
			f.advising("Never delete the mark after a failure. It commits with the effect, so if it is there, the work is done.")
		} else if an.text(first.done.Actor) != history.Remote && first.done.Kind != history.Call {
			f.advising("A step that reports a failure may have been applied. " + markWithEffect)
		}
		return f.shownBy(failure).blamingSite(an.siteOfWrite(removal)).involving(first.site)
	}),
}

var markExpired = &rule{
	cause:   "mark-expired",
	kinds:   duplicateEffect,
	summary: "The consumer's mark in Redis was gone when the message came again",
	remedy:  "Keep the mark for longer than any redelivery can take, best in MySQL with the effect.",
	find: onRepeat(func(an *anomaly, first, _ *application) *explanation {
		g, found := an.twice.guardWith(an.expired)
		if !found {
			return nil
		}
		set := an.lastSeen(g.read, itemOf(g.mark))
		f := because("The mark %s had expired when it was looked for again, %v after it was set.", set.Key, rounded(g.At-set.At))
		if first.done.Kind == history.Redis {
			f.advising("Keep the mark for as long as the effect itself, or for longer than any redelivery can take.")
		}
		return f.blamingSite(an.siteOfWrite(set)).involving(an.siteOfRead(g.read))
	}),
}

// lockReleased is the kind of markExpired in which the consumer deletes the mark itself.
var lockReleased = &rule{
	kinds: duplicateEffect,
	find: onRepeat(func(an *anomaly, _, _ *application) *explanation {
		g, found := an.twice.guardWith(func(g guard) bool { return g.Table == "" && an.removal(g) != nil })
		if !found {
			return nil
		}
		return because("The mark %s was set and deleted again, so it did not stop the second delivery.", g.mark.Key).
			blamingSite(an.siteOfWrite(g.mark)).involving(an.siteOfWrite(an.removal(g))).
			advising("A lock that is released is no mark. " + dedupeInTransaction).as(markExpired)
	}),
}
