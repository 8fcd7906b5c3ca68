package diagnosis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes that lie between two writers of the same data. Each is looked for among
// the suspects: the writes that undid an effect, or that broke an invariant.

var undoneOrInvariant = []checker.Kind{checker.LostEffect, anyInvariant}

var lostUpdate = &rule{
	cause:   "lost-update",
	kinds:   undoneOrInvariant,
	summary: "A step wrote a row or key by what it had read, and another had changed it in between",
	remedy:  "Put the condition and the arithmetic into the UPDATE and act on its row count, or read with FOR UPDATE in the same transaction.",
	find: func(an *anomaly) *explanation {
		for _, w := range slices.Concat(an.suspects, an.rewrites, an.committedWithBreak()) {
			other := an.previous(w)
			if other == nil || other.Thread == w.Thread || !replaces(w, other) && !an.breaks(w) && !an.countsOnce(w, other) {
				continue
			}
			r := an.basisOf(w, other)
			if r == nil || r.Saw(other) {
				continue
			}
			f := because("%s read %s without the change that %s made to it, and then wrote it.", capital(an.who(w.Thread)), itemOf(w), an.whoElse(other.Thread, w.Thread))
			culprit := an.siteOfWrite(w)
			switch {
			case r != an.readBefore(w, func(r *read) bool { return r.Covers(other) }):
				culprit = an.siteOfRead(r)
				f.advising("The row was read again, but not that value. Take it from the later read, or put the arithmetic into the UPDATE.")
			case an.isStale(r, other) && slices.ContainsFunc(an.locksBetween(other, r), func(lock *read) bool { return lock.Covers(other) }) && !an.at(r.Event).Has(history.Replica):
				f.why += " It held a lock, but that query read a snapshot from before the lock."
				f.advising("Take the value from the locking read itself, or put the arithmetic into the UPDATE.")
				culprit = an.siteOfRead(r)
			case an.testsChange(w.Statement, other):
				f.advising("The condition of that write let the changed row through. Have it require the very value that was read.")
			case w.Table != "" && hides(r, other):
				f.advising("That change had made the query's condition false. Put the condition into the UPDATE too, and act on its row count.")
			case w.Table == "":
				f.advising("Read and write the key in one command or one script, such as INCRBY.")
			case isAddition(other) && !mentions(w.Step, w.Key) && !mentions(w.Step, an.keyOf(other.Thread)):
				f = because("%s read %s without row %s, which %s then committed. Its write took in that row too.", capital(an.who(w.Thread)), w.Table, w.Key, an.whoElse(other.Thread, w.Thread)).
					advising("Change only the rows that were read, each by its id, or read them with FOR UPDATE in the same transaction.")
			}
			return f.shownBy(an.lasting(other), an.lasting(w)).blamingSite(culprit).involving(an.siteOfRead(r), an.siteOfWrite(w), an.siteOfWrite(other))
		}
		return nil
	},
}

// testsChange reports whether the WHERE of a statement names a column that an update by other changed.
func (x *index) testsChange(statement string, other *write) bool {
	_, condition, _ := strings.Cut(strings.ToUpper(statement), "WHERE")
	for column := range min(len(other.Before), len(other.After)) {
		if changed(other, column) && hasWord(condition, strings.ToUpper(x.columnName(other.Table, column))) {
			return true
		}
	}
	return false
}

// committedWithBreak is what the change that broke an invariant wrote to rows that it once read, even if it no
// longer does, and to rows that had ceased to match the query that picked them.
func (an *anomaly) committedWithBreak() []*write {
	w := firstOf(an.suspects, an.breaks)
	if w == nil || w.Table == "" || an.Kind.BuiltIn() {
		return nil
	}
	onceRead := map[item]bool{}
	for _, shown := range an.shownTrail().Writes {
		onceRead[itemOf(shown)] = true
	}
	return filter(an.lastingWrites(w.Thread), func(own *write) bool {
		return own.Transaction == w.Transaction && (onceRead[itemOf(own)] || an.hadCeasedToMatch(own))
	})
}

// hadCeasedToMatch reports whether the thread of w had picked its row by a query, which the write before w made false unseen.
func (x *index) hadCeasedToMatch(w *write) bool {
	other := x.previous(w)
	return other != nil && x.readBefore(w, func(r *read) bool { return hides(r, other) && !r.Saw(other) }) != nil
}

// hides reports whether w made a row disappear from r.
func hides(r *read, w *write) bool { return r.Finds(w.Before) && flips(r, w) }

// basisOf is the last read on which w could be based, among those that depend on the other write.
// One that names a column to which w gave a value of its own comes before one that names none.
func (x *index) basisOf(w, other *write) *read {
	covers := func(r *read) bool { return r.Covers(other) }
	return cmp.Or(x.readBefore(w, func(r *read) bool {
		for column, v := range w.After {
			if slices.Contains(w.Args, v.Text()) && changed(other, column) && !isAddition(other) && covers(r) && selects(r, x.columnName(w.Table, column)) {
				return true
			}
		}
		return false
	}), x.readBefore(w, covers))
}

// selects reports whether a query returns that column.
func selects(r *read, column string) bool {
	list, _, _ := strings.Cut(strings.ToUpper(r.Statement), " FROM ")
	return hasWord(list, strings.ToUpper(column)) || strings.Contains(list, "*")
}

// countsOnce reports whether w came to the very number that another order's write had, so that two changes count as one.
func (an *anomaly) countsOnce(w, other *write) bool {
	if !slices.Equal(w.Before, w.After) || an.ownerOf(w.Thread) == an.ownerOf(other.Thread) || !slices.Contains(an.shownTrail().Writes, other) {
		return false
	}
	for column, v := range w.After {
		if _, isNumber := v.Number(); isNumber && changed(other, column) && slices.Contains(w.Args, v.Text()) {
			return true
		}
	}
	return false
}

var staleSnapshot = &rule{
	cause:   "stale-snapshot",
	kinds:   []checker.Kind{checker.LostMessage, checker.LostEffect, checker.DuplicateEffect, anyInvariant},
	summary: "A step decided by a snapshot or a replica that lacked an earlier commit",
	remedy:  "Make that query a locking read (FOR UPDATE), or take the lock that guards it before the transaction's first plain read.",
	find: func(an *anomaly) *explanation {
		switch an.Kind {
		case checker.LostMessage:
			return onCheckRollback(func(an *anomaly, check call) *explanation {
				lookup := an.lookup(check)
				r := lastOf(an.data().readsOf[lookup.Thread], func(r *read) bool { return r.Event == lookup.seq && !lookup.Has(history.Replica) })
				return an.staleRead(r, an.lastingWrites(an.tx.local.begin.Thread))
			})(an)
		case checker.DuplicateEffect:
			return onRepeat(func(an *anomaly, _, _ *application) *explanation {
				g, _ := an.twice.guardWith(func(g guard) bool { return an.isStale(g.read, g.mark) })
				return an.staleRead(g.read, []*write{g.mark})
			})(an)
		}
		if ack := an.idleAck(); ack.answer.found() {
			r := lastOf(an.data().readsOf[ack.begin.Thread], func(r *read) bool { return mentions(r.Step, an.Key) })
			return an.staleRead(r, an.data().Writes)
		}
		return onSuspect(func(an *anomaly, w *write) *explanation {
			if !an.breaks(w) {
				return nil
			}
			for _, other := range slices.Backward(an.shownTrail().Writes) {
				r := an.readBefore(w, func(r *read) bool { return r.Covers(other) })
				if f := an.staleRead(r, []*write{other}); f != nil {
					return f.involving(an.siteOfWrite(w))
				}
			}
			return nil
		})(an)
	},
}

// staleUnderLock is the kind of staleSnapshot in which the rows that were read are not the invariant's own.
var staleUnderLock = &rule{
	kinds: []checker.Kind{anyInvariant},
	find: onSuspect(func(an *anomaly, w *write) *explanation {
		r := an.readBefore(w, func(r *read) bool { return r.Transaction == w.Transaction && !an.at(r.Event).Has(history.Locks) })
		if r == nil || !an.breaks(w) || !an.branchesBetween(r, w) {
			return nil
		}
		for _, rival := range slices.Backward(slices.Concat(an.shownTrail().Writes, an.data().versions[itemOf(w)])) {
			if rival.Lasted <= r.View || rival.Lasted > r.Tick {
				continue
			}
			missed := lastOf(an.lastingWrites(rival.Thread), func(other *write) bool { return other.Transaction == rival.Transaction && an.isStale(r, other) })
			if missed != nil && an.locksBetween(missed, r) != nil {
				return an.staleRead(r, []*write{missed}).involving(an.siteOfWrite(w)).as(staleSnapshot)
			}
		}
		return nil
	}),
}

// branchesBetween reports whether a script tested anything after r and before w. Real code is taken to have.
func (x *index) branchesBetween(r *read, w *write) bool {
	return x.h.Facts.Guest || slices.ContainsFunc(x.data().Branches, func(b *history.Branch) bool { return b.Thread == w.Thread && r.Tick < b.Tick && b.Tick < w.Tick })
}

// isStale reports whether r missed a write that had lasted before it was even issued.
func (x *index) isStale(r *read, w *write) bool {
	return w.Lasted != 0 && w.Lasted < r.Tick && !r.Saw(w) && r.Covers(w)
}

// locksBetween is the locking reads that the transaction of r had made by then, and after w had lasted.
func (x *index) locksBetween(w *write, r *read) []*read {
	return filter(x.data().readsOf[r.Thread], func(own *read) bool {
		return own.Transaction == r.Transaction && own.Tick < r.Tick && own.Saw(w) && x.at(own.Event).Has(history.Locks)
	})
}

// staleRead explains r, if it is not nil and is stale for one of the writes.
func (an *anomaly) staleRead(r *read, writes []*write) *explanation {
	missed := lastOf(writes, func(w *write) bool { return r != nil && an.isStale(r, w) })
	if missed == nil {
		return nil
	}
	source, remedy := "a snapshot that its transaction had taken earlier", ""
	if an.at(r.Event).Has(history.Replica) {
		source, remedy = "a replica that was behind", "Run that query on the primary."
	} else if an.locksBetween(missed, r) == nil {
		remedy = "Make that query a locking read (FOR UPDATE)."
	}
	return because("%s had committed %s. After that, %s read %s, and decided without it.", capital(an.who(missed.Thread)), itemOf(missed), an.whoElse(r.Thread, missed.Thread), source).
		inOrder(an.lasting(missed), an.at(r.Event)).blamingSite(an.siteOfRead(r)).involving(an.siteOfWrite(missed)).advising(remedy)
}

var writeSkew = &rule{
	cause:   "write-skew",
	kinds:   []checker.Kind{anyInvariant},
	summary: "A step wrote one row by what it had read of others, and another step changed those in between",
	remedy:  "Have both steps lock one and the same row with FOR UPDATE before they read, or let a unique index enforce the rule.",
	find: onSuspect(func(an *anomaly, w *write) *explanation {
		if !an.breaks(w) {
			return nil
		}
		for _, other := range slices.Backward(an.shownTrail().Writes) {
			r := an.readBefore(w, func(r *read) bool { return r.Covers(other) })
			if other.Thread == w.Thread || other.Lasted > w.Lasted || itemOf(other) == itemOf(w) || r == nil || r.Saw(other) {
				continue
			}
			f := because("%s read without %s, which %s then committed. It went on to write %s, and held no lock that would have kept the other out.",
				capital(an.who(w.Thread)), itemOf(other), an.whoElse(other.Thread, w.Thread), itemOf(w)).
				shownBy(an.lasting(other), an.lasting(w)).blamingSite(an.siteOfRead(r)).involving(an.siteOfWrite(w))
			if w.Table == "" && r.Table != "" {
				f.advising("Do not replace a value in Redis by a copy from MySQL that may be behind. Write it only if it is absent, or only with a newer version.")
			}
			if theirs := an.readBefore(other, func(r *read) bool { return r.Covers(w) }); theirs != nil {
				f.involving(an.siteOfRead(theirs))
			}
			return f.involving(an.siteOfWrite(other))
		}
		return an.missedEachOther(w)
	}),
}

// missedEachOther explains two transactions that each wrote a row, and then looked for the other's in vain.
func (an *anomaly) missedEachOther(w *write) *explanation {
	miss := func(own, other *write) *read {
		return lastOf(an.data().readsOf[own.Thread], func(r *read) bool {
			return r.Transaction == own.Transaction && !an.at(r.Event).Has(history.Writes) && r.Covers(other) && !r.Saw(other)
		})
	}
	for _, other := range slices.Backward(an.shownTrail().Writes) {
		r, theirs := miss(w, other), miss(other, w)
		if other.Thread != w.Thread && other.Lasted < w.Lasted && itemOf(other) != itemOf(w) && r != nil && theirs != nil {
			return because("%s and %s each wrote a row, and each read without the other's, which was not committed yet.", capital(an.who(other.Thread)), an.whoElse(w.Thread, other.Thread)).
				shownBy(an.lasting(other), an.lasting(w)).blamingSite(an.siteOfRead(r)).involving(an.siteOfRead(theirs), an.siteOfWrite(w))
		}
	}
	return nil
}

var overwrittenEffect = &rule{
	cause:   "overwritten-effect",
	kinds:   undoneOrInvariant,
	summary: "The effect was applied, and a later write that did not look replaced it",
	remedy:  "Make the later write conditional on the state that it expects, or keep the effect in a row of its own.",
	find: onSuspect(func(an *anomaly, w *write) *explanation {
		effect := an.previous(w)
		if effect == nil || effect.Thread == w.Thread || !an.breaks(w) || !replaces(w, effect) || an.Kind != checker.LostEffect && !an.isBlind(w, effect) {
			return nil
		}
		verb := "wrote over it"
		if w.After == nil {
			verb = "deleted it"
		}
		return because("%s wrote %s, and then %s %s.", capital(an.who(effect.Thread)), itemOf(w), an.whoElse(w.Thread, effect.Thread), verb).
			shownBy(an.lasting(effect), an.lasting(w)).blamingSite(an.callerOf(an.lasting(w), an.siteOfWrite(w))).involving(an.siteOfWrite(w), an.siteOfWrite(effect))
	}),
}

// isBlind reports whether w, which replaced a change of state, would have been made
// just the same without that change, by a thread that had done all it meant to.
func (an *anomaly) isBlind(w, effect *write) bool {
	thread := an.byThread.group(w.Thread)
	return effect.Before != nil && effect.Statement != w.Statement && !thread.first(func(e event) bool { return isFailure(e) || isSend(e) }).found() &&
		!slices.ContainsFunc(an.data().readsOf[w.Thread], func(r *read) bool {
			return r.Tick <= w.Tick && r.Covers(effect) && (r.Step != w.Step || flips(r, effect))
		})
}

func onSuspect(find func(*anomaly, *write) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		for _, w := range an.suspects {
			if f := find(an, w); f != nil {
				return f
			}
		}
		return nil
	}
}
