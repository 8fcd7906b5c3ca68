package diagnosis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a guard that the code has, and that did not hold.

var dedupeKeyChanged = &rule{
	cause:   "dedupe-key-changed",
	kinds:   duplicateEffect,
	summary: "The effect is deduplicated by a unique key, and the repeat came with another value of it",
	remedy:  "Make that key from the order and the step alone, or store it before the first attempt and use the stored one on every repeat.",
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		for _, w := range second.writes {
			old := firstOf(first.writes, func(p *write) bool { return p.Step != w.Step && p.Statement == w.Statement && p.Before == nil })
			if old == nil || w.Before != nil || !toleratesDuplicate(w.Statement) {
				continue
			}
			column := an.changedKey(old, w)
			if column < 0 {
				continue
			}
			was, now := old.After[column].Text(), w.After[column].Text()
			if id := an.data().MessageIDs[second.thread]; hasWord(now, id) {
				return nil // dedupeByMessageID tells of that
			}
			f := because("The unique key of %s would have stopped the repeat, but it had %q in it once and %q the other time.", w.Table, was, now)
			if send := an.at(second.begin.Message); second.begin.Message != first.begin.Message && an.knew(send, now) {
				return f.blaming(send).involving(second.site)
			}
			return f.blamingSite(an.callBehind(second)).involving(second.site)
		}
		return nil
	}),
}

// toleratesDuplicate reports whether an INSERT is written to meet its own row. The key of any other may be a mere row id.
func toleratesDuplicate(statement string) bool {
	statement = strings.ToUpper(statement)
	return hasWord(statement, "IGNORE") || hasWord(statement, "DUPLICATE") || strings.HasPrefix(statement, "REPLACE")
}

// changedKey is a column for whose sake alone the insert w did not meet the row of old, or -1. The application gave its value.
func (x *index) changedKey(old, w *write) int {
	for column, v := range w.After {
		row := slices.Clone(old.After)
		row[column] = v
		if slices.Contains(w.Args, v.Text()) && slices.ContainsFunc(x.data().readsOf[w.Thread], func(r *read) bool {
			return r.Step == w.Step && r.Table == w.Table && r.Finds(row) && !r.Finds(old.After)
		}) {
			return column
		}
	}
	return -1
}

// knew reports whether the sender of a message had used a value before it sent.
func (x *index) knew(send event, value string) bool {
	return slices.ContainsFunc(x.data().readsOf[send.Thread], func(r *read) bool { return r.Since < send.seq && mentions(r.Step, value) })
}

var upsertFoundRow = &rule{
	cause:   "upsert-found-row",
	kinds:   duplicateEffect,
	summary: "The consumer's mark is an upsert, whose count of rows is the same for a repeat as for a new message",
	remedy:  "Write the mark with INSERT IGNORE, which counts 0 rows for a repeat, and skip the effect then.",
	find: onRedelivery(func(an *anomaly, _, second *application) *explanation {
		g, found := an.twice.guardWith(func(g guard) bool {
			wrote := slices.ContainsFunc(an.data().writesOf[second.thread], func(w *write) bool { return w.Step == g.Step })
			return an.twice.wasMarked(g) && g.mark.Before == nil && g.mark.Statement == g.Statement && !wrote &&
				hasWord(strings.ToUpper(g.Statement), "DUPLICATE") && sqlWith(history.Writes)(an.at(g.Event)) && an.at(g.Event).Rows() == 1
		})
		if !found {
			return nil
		}
		return because("The second upsert met %s and changed nothing, but counted 1 row, as the driver counts the rows found. The listener went on.", itemOf(g.mark)).
			blamingSite(an.siteOfRead(g.read)).involving(second.site)
	}),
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
				return an.ignoredConflict(w, func(r *read) bool { return an.breaks(w) && slices.Contains(an.shownTrail().Tables, r.Table) })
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
		other := lastOf(f.Writes, func(o *write) bool { return o.Thread != w.Thread && r.Saw(o) && flips(r, o) })
		if other == nil || !r.Finds(other.Before) || slices.ContainsFunc(f.writesOf[w.Thread], madeUp) || slices.ContainsFunc(f.Rewrites, madeUp) {
			continue
		}
		return because("%s had changed %s, so a conditional write by %s found no row. Its transaction still committed its write to %s.",
			capital(an.who(other.Thread)), itemOf(other), an.who(w.Thread), w.Table).
			inOrder(an.lasting(other), an.at(r.Event), an.lasting(w)).blamingSite(an.siteOfRead(r)).involving(an.siteOfWrite(w), an.siteOfWrite(other))
	}
	return nil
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
				f := because("The lock %s had expired while its holder was still at work, and was taken again %v after it was set.", held.Key, between(an.at(held.Since), an.at(taken.Since))).
					shownBy(an.lasting(taken)).blamingSite(an.siteOfWrite(held)).involving(holder.site).
					advising("A lock that expires does not stop a slow holder. " + cmp.Or(an.remedyIfRemote(holder), dedupeInTransaction))
				f.rule = markExpired
				return f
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
