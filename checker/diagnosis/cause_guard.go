package diagnosis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a guard that the code has, and that did not hold.

const insertIgnoreMark = "Write the mark with INSERT IGNORE, which counts 0 rows for a repeat, and skip the effect then."

var nullInKey = &rule{
	cause:   "null-in-key",
	kinds:   duplicateEffect,
	summary: "The unique key that should stop a repeat has a column that was NULL, and no two NULLs are equal",
	remedy:  "Make that column NOT NULL, and give it a value such as 0 where it has none.",
	find: onRedelivery(func(an *anomaly, first, second *application) *explanation {
		for _, w := range an.lastingWrites(second.thread) {
			if w.NullInKey == "" || !isAddition(w) {
				continue
			}
			same := firstOf(an.lastingWrites(first.thread), func(p *write) bool { return p.NullInKey == w.NullInKey && isSameCall(p.Step, w.Step) })
			if same != nil && itemOf(same) != itemOf(w) {
				return because("Both inserted the same row into %s. Its unique key let the second in, as the column %s was NULL.", w.Table, w.NullInKey).
					shownBy(an.lasting(same)).blamingSite(an.siteOfWrite(w))
			}
		}
		return nil
	}),
}

var upsertFoundRow = &rule{
	cause:   "upsert-found-row",
	kinds:   duplicateEffect,
	summary: "The consumer's mark is an upsert, whose count of rows is the same for a repeat as for a new message",
	remedy:  insertIgnoreMark,
	find: onRedelivery(func(an *anomaly, _, second *application) *explanation {
		g, found := an.twice.guardWith(func(g guard) bool {
			wrote := slices.ContainsFunc(an.data().writesOf[second.thread], func(w *write) bool { return w.Step == g.Step })
			return an.twice.wasMarked(g) && g.mark.Before == nil && g.mark.Statement == g.Statement && !wrote &&
				hasWord(strings.ToUpper(g.Statement), "DUPLICATE") && sqlWith(history.Writes)(an.at(g.Event)) && an.at(g.Event).Rows() == 1
		})
		if !found {
			return nil
		}
		if !an.h.Facts.Guest && an.branchOn(g.read) == nil {
			return an.upsertUnchecked(g)
		}
		return because("The second upsert met %s and changed nothing, but counted 1 row, as the driver counts the rows found. The listener went on.", itemOf(g.mark)).
			blamingSite(an.siteOfRead(g.read)).involving(second.site)
	}),
}

// upsertUnchecked is for a script that does not look at the count.
func (an *anomaly) upsertUnchecked(upsert guard) *explanation {
	f := because("Its upsert met %s, which stops nothing, and the listener went on.", itemOf(upsert.mark)).
		blamingSite(an.siteOfRead(upsert.read)).advising(insertIgnoreMark).as(noDedupe)
	if g, found := an.twice.guardWith(func(g guard) bool { return g.mark == upsert.mark && g.Tick < upsert.Tick && !g.Saw(g.mark) }); found {
		f.why = "The second delivery looked for the mark, and did not see the first one's. " + f.why
		f.involving(an.siteOfRead(g.read)).as(checkThenAct)
	}
	return f.involving(an.twice.second.site)
}

var markOverwritten = &rule{
	cause:   "mark-overwritten",
	kinds:   duplicateEffect,
	summary: "The state that said the work was done was overwritten, so a repeat did it again",
	remedy:  "Make that write conditional, so that it never replaces the state that says done, or keep the mark in a row of its own.",
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		if first.at > second.at {
			first, second = second, first
		}
		for _, mark := range an.lastingWrites(first.thread) {
			again := firstOf(an.lastingWrites(second.thread), func(w *write) bool {
				return w.Lasted > mark.Lasted && itemOf(w) == itemOf(mark) && w.Statement == mark.Statement
			})
			if again == nil || mark.Commit < first.done.seq || !names(mark, an.Key) {
				continue
			}
			r := an.readBefore(again, func(r *read) bool { return r.Covers(mark) && r.Saw(mark) && r.Since <= second.at })
			over := firstOf(an.data().versions[itemOf(mark)], func(w *write) bool {
				return r != nil && w.Lasted > mark.Lasted && r.Saw(w) && w.Thread != second.thread && w.After != nil && replaces(w, mark) && replaces(again, w)
			})
			if over != nil {
				return because("%s recorded the work in %s, and then %s wrote over that. The repeat read the new state, and applied the effect again.",
					capital(an.who(first.thread)), itemOf(mark), an.who(over.Thread)).
					inOrder(an.lasting(mark), an.lasting(over), an.at(r.Event)).blamingSite(an.siteOfWrite(over)).involving(an.siteOfRead(r), an.siteOfWrite(mark))
			}
		}
		return nil
	}),
}

var conflictIgnored = &rule{
	cause:   "conflict-ignored",
	kinds:   []checker.Kind{checker.DuplicateEffect, anyInvariant},
	summary: "A conditional write changed no row, and the rest of its transaction was committed all the same",
	remedy:  "Roll the whole transaction back when that statement changes no row.",
	find: func(an *anomaly) *explanation {
		if an.Kind != checker.DuplicateEffect {
			return onSuspect(func(an *anomaly, w *write) *explanation {
				key := an.keyOf(an.turn.Thread)
				return an.ignoredConflict(w, func(r *read) bool {
					return an.breaks(w) && slices.Contains(an.shownTrail().Tables, r.Table) || names(w, key) && mentions(r.Step, key) && w.Tick > r.Tick
				})
			})(an)
		}
		return onRepeat(func(an *anomaly, first, second *application) *explanation {
			for _, w := range slices.Concat(second.writes, first.writes) {
				if f := an.ignoredConflict(w, func(r *read) bool { return mentions(r.Step, an.Key) }); f != nil {
					return f
				}
			}
			return nil
		})(an)
	},
}

// ignoredConflict looks, in the transaction of w, for a write whose condition another thread had made false.
func (an *anomaly) ignoredConflict(w *write, relevant func(*read) bool) *explanation {
	f := an.data()
	for _, r := range slices.Backward(f.readsOf[w.Thread]) {
		if r.Transaction != w.Transaction || r.Table == "" || !sqlWith(history.Writes)(an.at(r.Event)) || !relevant(r) {
			continue
		}
		madeUp := func(own *write) bool {
			return own.Transaction == r.Transaction && (own.Step == r.Step || own.Table == r.Table && own.Tick > r.Tick)
		}
		if slices.ContainsFunc(f.writesOf[w.Thread], madeUp) || slices.ContainsFunc(f.Rewrites, madeUp) {
			continue
		}
		like := firstOf(an.suspects, func(own *write) bool {
			return own.Transaction == r.Transaction && own.Statement == r.Statement && own.Tick < r.Tick && an.breaks(own) && !isSameCall(own.Step, r.Step)
		})
		if like != nil && !begins(r.Step, "INSERT") && an.missMatters(r) {
			return because("A conditional write by %s changed %s. For the next row its condition was false, and the transaction still committed the first change.", an.who(w.Thread), itemOf(like)).
				inOrder(an.at(like.Event), an.at(r.Event), an.lasting(like)).blamingSite(an.siteOfRead(r)).decidedAt(an.branchOn(r)).
				advising("Undo the earlier changes when that statement changes no row: roll back, to a savepoint if the rest is to be committed.")
		}
		other := lastOf(f.Writes, func(o *write) bool { return o.Thread != w.Thread && r.Saw(o) && flips(r, o) })
		if other == nil || !r.Finds(other.Before) {
			continue
		}
		return because("%s had changed %s, so a conditional write by %s found no row. Its transaction still committed its write to %s.",
			capital(an.who(other.Thread)), itemOf(other), an.whoElse(w.Thread, other.Thread), w.Table).
			inOrder(an.lasting(other), an.at(r.Event), an.lasting(w)).blamingSite(an.siteOfRead(r)).involving(an.siteOfWrite(w), an.siteOfWrite(other))
	}
	return nil
}

// missMatters reports whether the invariant is known to hold where the statement of r does find its rows.
func (an *anomaly) missMatters(r *read) bool {
	if an.usualTrail() == nil {
		return slices.ContainsFunc(an.shownTrail().Writes, func(w *write) bool { return w.Statement == r.Statement && w.Lasted < an.turn.Tick && !an.breaks(w) })
	}
	run := an.usualRun()
	return !slices.ContainsFunc(run.data().Reads, func(u *read) bool {
		return isSameCall(u.Step, r.Step) && run.at(u.Event).Rows() == 0 && run.lastingWrites(u.Thread) != nil && run.keyOf(u.Thread) == an.keyOf(r.Thread)
	})
}

var claimExpired = &rule{
	cause:   "claim-expired",
	kinds:   duplicateEffect,
	summary: "A claim on the work passed to another worker, and its first holder still went on to apply the effect",
	remedy:  "In the transaction of the effect, finish the claim with an UPDATE whose condition is that it is still this holder's, and roll back if that changes no row.",
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		for _, pair := range [][2]*application{{second, first}, {first, second}} {
			holder := pair[0]
			claim := lastOf(an.lastingWrites(holder.thread), func(w *write) bool { return w.Commit < holder.done.seq && an.isClaim(w) && !an.isRemote(w.Step) })
			if claim == nil {
				continue
			}
			taken := firstOf(an.lastingWrites(pair[1].thread), func(w *write) bool {
				return w.Lasted > claim.Lasted && w.Commit < holder.done.seq && w.Thread != claim.Thread &&
					w.Statement == claim.Statement && an.isClaim(w) && (itemOf(w) == itemOf(claim) || an.contendsFor(w.Step, claim))
			})
			if taken == nil || an.text(holder.done.Actor) == history.Remote && an.givenUpBefore(holder.done).found() {
				continue
			}
			culprit := holder.site
			if finish := firstOf(slices.Concat(an.data().writesOf[holder.thread], an.data().Rewrites), func(w *write) bool {
				return w.Thread == holder.thread && w.Tick > claim.Tick && itemOf(w) == itemOf(claim) && w.Since < holder.done.seq
			}); finish != nil {
				culprit = an.siteOfWrite(finish)
			}
			return because("%s claimed %s. While it was held up, the claim was taken again, %v later. Both holders then applied the effect.",
				capital(an.who(claim.Thread)), itemOf(claim), between(an.lasting(claim), an.lasting(taken))).
				inOrder(an.lasting(claim), an.lasting(taken), holder.done).blamingSite(culprit).involving(an.siteOfWrite(claim), holder.site).advising(an.remedyIfRemote(holder))
		}
		return nil
	}),
}

// isClaim reports whether w changed a row of the order so that its own statement would not again.
func (an *anomaly) isClaim(w *write) bool {
	return w.Table != "" && w.After != nil && names(w, an.Key) &&
		slices.ContainsFunc(an.data().readsOf[w.Thread], func(r *read) bool { return r.Step == w.Step && flips(r, w) })
}

// lockOutlived is the kind of markExpired that lets two deliveries race.
var lockOutlived = &rule{
	kinds: duplicateEffect,
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		for _, holder := range []*application{first, second} {
			for _, held := range an.lastingWrites(holder.thread) {
				taken := an.takenFrom(holder, held)
				if taken == nil {
					continue
				}
				f := because("The lock %s had expired while its holder was still at work, and was taken again %v after it was set.", held.Key, rounded(taken.At-held.At)).
					shownBy(an.lasting(taken)).blamingSite(an.siteOfWrite(held)).involving(holder.site).
					advising("A lock that expires does not stop a slow holder. " + cmp.Or(an.remedyIfRemote(holder), dedupeInTransaction))
				return f.as(markExpired)
			}
		}
		return nil
	}),
}

// takenFrom is another thread's taking of a lock in Redis that had expired before its holder's effect, or nil.
func (x *index) takenFrom(holder *application, held *write) *write {
	if held.Table != "" || held.After == nil || !x.looksFor(held.Thread, held) {
		return nil
	}
	next := firstOf(x.data().versions[itemOf(held)], func(w *write) bool { return w.Lasted > held.Lasted })
	if next == nil || next.Before != nil || next.Thread == held.Thread || next.Since > holder.at || !x.ranAt(holder.call, next.Since) {
		return nil
	}
	return next
}
