package diagnosis

import (
	"math/big"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The cause of a step that was taken back, although the work that went with it was done.

var undoneAfterCommit = &rule{
	cause:   "undone-after-commit",
	kinds:   undoneOrInvariant,
	summary: "A commit was applied and reported as failed, and its caller took back the step that went with it",
	remedy:  "After a failed commit, read whether it was applied before you compensate, or leave the step in place for the retry.",
	find: func(an *anomaly) *explanation {
		for _, thread := range an.suspectThreads() {
			for _, undo := range an.lastingWrites(thread) {
				if f := an.compensation(undo); f != nil {
					return f
				}
			}
		}
		return nil
	},
}

func (an *anomaly) suspectThreads() (threads []int32) {
	for _, w := range an.suspects {
		if !slices.Contains(threads, w.Thread) {
			threads = append(threads, w.Thread)
		}
	}
	return threads
}

// compensation explains a write that a thread made only because a step had failed, and
// that took back an earlier one although the work was done.
func (an *anomaly) compensation(undo *write) *explanation {
	f, owner := an.data(), an.ownerOf(undo.Thread)
	failure := an.byThread.group(undo.Thread).before(an.at(undo.Since + 1)).last(isFailure)
	if !failure.found() {
		return nil
	}
	done := lastOf(f.versions[itemOf(undo)], func(p *write) bool {
		return p.Lasted < undo.Lasted && an.ownerOf(p.Thread) == owner && (reverses(undo, p) || an.Kind == checker.LostEffect && an.breaks(undo) && p.Statement != undo.Statement)
	})
	if done == nil || !an.bearsOnBreak(undo) || !an.isOnlyAfterFailure(undo, done) {
		return nil
	}
	applied := firstOf(an.lastingWrites(undo.Thread), func(w *write) bool { return w.Step != undo.Step && an.replyTo(an.lasting(w)) == failure })
	if applied != nil {
		account := because("%s saw an error from a write to %s that was committed. It then took back its change to %s.",
			capital(an.who(undo.Thread)), describeTable(applied), itemOf(undo)).
			shownBy(an.lasting(applied)).inOrder(failure, an.lasting(undo)).blamingSite(an.callerOf(an.lasting(undo), an.siteOfWrite(undo))).involving(an.siteOfWrite(applied), an.siteOfWrite(done))
		if failure.Kind == history.CallDone {
			account.decidedAt(an.excuse(an.catchOf(failure))).advising(ambiguousCall.remedy)
		}
		return account
	}
	if again := an.deduped(done, undo); again != nil {
		return because("%s failed, and took back its change to %s. The retry made that step again, but it met the same row and changed nothing.", capital(an.who(undo.Thread)), itemOf(undo)).
			inOrder(failure, an.lasting(undo), an.at(again.Event)).blamingSite(an.callerOf(an.lasting(undo), an.siteOfWrite(undo))).involving(an.siteOfRead(again), an.siteOfWrite(undo)).
			advising("Leave the step in place for the retry. Take it back only if the message is given up for good.")
	}
	other := firstOf(f.Writes, func(w *write) bool {
		return w.Lasted != 0 && w.Thread != undo.Thread && an.ownerOf(w.Thread) == owner && failure.Kind == history.SQL &&
			(w.Statement == an.text(failure.Statement()) || an.wasToFollow(w, undo))
	})
	redone := slices.ContainsFunc(f.versions[itemOf(undo)], func(w *write) bool {
		return w.Lasted > undo.Lasted && an.ownerOf(w.Thread) == owner && w.Statement == done.Statement && !reverses(w, done)
	})
	if other == nil || redone {
		return nil
	}
	return because("%s failed to write to %s, and took back the change to %s. Another delivery did make that write, and counted on the change.",
		capital(an.who(undo.Thread)), describeTable(other), itemOf(undo)).
		shownBy(an.lasting(other)).inOrder(failure, an.lasting(undo)).blamingSite(an.callerOf(an.lasting(undo), an.siteOfWrite(undo))).involving(an.siteOfWrite(other), an.siteOfWrite(done)).
		advising("Leave the step in place for the retry: a delivery cannot know that no other is finishing the work.")
}

// deduped finds a repeat of the step that made done, if it came after undo and wrote nothing.
func (x *index) deduped(done, undo *write) *read {
	return firstOf(x.data().Reads, func(r *read) bool {
		return r.Saw(undo) && r.Covers(undo) && isSameCall(r.Step, done.Step) && !slices.ContainsFunc(x.data().writesOf[r.Thread], func(w *write) bool { return w.Step == r.Step })
	})
}

// wasToFollow reports whether w, by another delivery, is a write that the maker of undo never got to commit.
func (x *index) wasToFollow(w, undo *write) bool {
	from, other := x.origin(w.Thread), x.origin(undo.Thread)
	return from.Kind == history.Consumed && from.Group == other.Group && itemOf(w) != itemOf(undo) &&
		!slices.ContainsFunc(x.lastingWrites(undo.Thread), func(own *write) bool { return own.Statement == w.Statement })
}

// reverses reports whether undo puts back what was there before w, or moves a number back by as much.
func reverses(undo, w *write) bool {
	if itemOf(undo) != itemOf(w) {
		return false
	}
	for column := range min(len(w.Before), len(w.After), len(undo.Before), len(undo.After)) {
		if by := shift(w, column); by.Sign() != 0 && by.Add(by, shift(undo, column)).Sign() == 0 {
			return true
		}
	}
	return slices.Equal(undo.After, w.Before) || w.Table == "" && w.Before == nil && undo.After != nil && undo.After[1].Text() == "0"
}

// shift is what w added to a column, or 0 if that has no number.
func shift(w *write, column int) *big.Rat {
	number := func(text string) *big.Rat {
		if n, is := new(big.Rat).SetString(text); is {
			return n
		}
		return new(big.Rat)
	}
	after := number(w.After[column].Text())
	return after.Sub(after, number(w.Before[column].Text()))
}

// bearsOnBreak reports whether the invariant reads what w wrote, or the step that broke it did.
func (an *anomaly) bearsOnBreak(w *write) bool {
	return slices.Contains(an.shownTrail().Writes, w) ||
		slices.ContainsFunc(an.data().readsOf[an.turn.Thread], func(r *read) bool { return r.Covers(w) && r.Saw(w) })
}

// isOnlyAfterFailure tells a compensation from the release of a lock: no thread that met no failure took back its like of done.
func (an *anomaly) isOnlyAfterFailure(undo, done *write) bool {
	for _, run := range filter([]*index{an.index, an.usualRun()}, func(run *index) bool { return run != nil }) {
		for _, p := range run.data().Writes {
			undone := func(u *write) bool {
				return u.Lasted > p.Lasted && u.Statement == undo.Statement && itemOf(u) == itemOf(p) && (reverses(u, p) || !reverses(undo, done))
			}
			if p.Statement == done.Statement && slices.ContainsFunc(run.lastingWrites(p.Thread), undone) && !run.byThread.group(p.Thread).first(isFailure).found() {
				return false
			}
		}
	}
	return true
}
