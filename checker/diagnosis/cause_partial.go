package diagnosis

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The cause of work that was left half done.

// jobStep is how soon after its last event a job is taken to be still running. Its end leaves none.
const jobStep = 10 * time.Millisecond

var outsideTransaction = &rule{
	cause:   "effect-outside-transaction",
	kinds:   []checker.Kind{anyInvariant},
	summary: "A step made one change that lasted, and then failed before the rest of its work did",
	remedy:  "Make both changes in one transaction.",
	find: onSuspect(func(an *anomaly, w *write) *explanation {
		begin := an.origin(w.Thread)
		completed := slices.ContainsFunc(an.shownTrail().Writes, func(later *write) bool {
			return later.Lasted > w.Lasted && an.ownerOf(later.Thread) == an.ownerOf(w.Thread)
		})
		how, shown := an.cutShortAfter(w)
		missing := an.usualMend(w)
		if reply := an.replyTo(an.lasting(w)); missing != nil && !shown.found() && isFailure(reply) {
			how, shown = "was told that this had failed", reply
		}
		if !shown.found() || an.cameLate(w) || an.heldAfter(w) || missing == nil && (completed || !an.leftUndone(w, shown)) {
			return nil
		}
		if g, ack := an.skippedAfter(w); ack.found() {
			remedy := "On the path that finds the mark, do the steps that follow its transaction too, and make each of them idempotent."
			if next := an.usualSequel(w); next != nil && next.Table != "" && !an.usualRun().isRemote(next.Step) {
				remedy = "Make the write to " + next.Table + " in the transaction of the mark."
			}
			return because("One delivery committed %s, and %s. Another found that, and acknowledged without doing the rest of the work.", itemOf(g.mark), how).
				shownBy(an.lasting(w), shown, ack).blamingSite(an.siteOfRead(g.read)).decidedAt(an.skipAfter(g.read)).involving(an.siteOfWrite(w)).as(markBeforeEffect).advising(remedy)
		}
		if r, rest := an.resumedAfter(w); rest != nil && an.isUnusual(rest) {
			return because("The first try changed %s, and %s. The repeat met that change, and wrote %s as no run without faults does.", itemOf(w), how, itemOf(rest)).
				shownBy(shown).inOrder(an.lasting(w), an.lasting(rest)).blamingSite(an.siteOfRead(r)).involving(an.siteOfWrite(w), an.siteOfWrite(rest)).as(repeatDiffered)
		} else if rest != nil {
			return nil
		}
		f := because("%s changed %s for good, and %s. Nothing took the change back or finished the work.", capital(an.who(w.Thread)), itemOf(w), how).
			shownBy(begin, an.lasting(w), shown).blamingSite(an.siteOfWrite(w))
		if missing != nil {
			f.involving(site{step: missing.Step, event: noEvent})
		} else if lost := an.rolledBackWrites(w.Thread); lost != nil {
			f.involving(an.siteOfWrite(lost[0]))
		} else if isFailure(shown) {
			f.involving(site{event: shown})
		}
		if w.Table == "" || an.text(an.lasting(w).Actor) == history.Remote {
			f.advising("No transaction covers that change. Make it from a message that is sent with the commit, and make it idempotent; or reconcile it.")
		}
		return f
	}),
}

// resumedAfter finds a repeat of the delivery that made w, which read that and went on to a write that the first had not got to.
func (an *anomaly) resumedAfter(w *write) (met *read, rest *write) {
	made := an.lastingWrites(w.Thread)
	for _, r := range an.data().Reads {
		if !r.Saw(w) || !r.Covers(w) || !an.isRepeatOf(r.Thread, w.Thread) {
			continue
		}
		if rest = firstOf(an.lastingWrites(r.Thread), func(next *write) bool {
			return next.Tick > r.Tick && !slices.ContainsFunc(made, func(own *write) bool { return own.Statement == next.Statement }) &&
				slices.Contains(an.shownTrail().Tables, next.Table)
		}); rest != nil {
			return r, rest
		}
	}
	return nil, nil
}

// heldAfter reports whether the invariant held at some time with w in force, and another change broke it.
func (an *anomaly) heldAfter(w *write) bool {
	return w.Lasted < an.turn.Tick && an.ownerOf(w.Thread) != an.ownerOf(an.turn.Thread)
}

// usualMend is for a write that breaks the invariant in a run with no faults too. It is the write
// of that run with which the same thread mends it at once, if the thread of w did not go on with that.
func (an *anomaly) usualMend(w *write) *write {
	run := an.usualRun()
	if run == nil || !an.breaks(w) || an.ownerOf(w.Thread).key != 0 {
		return nil
	}
	trail := run.data().Trails[shownQuestion(an.h, an.Violation)]
	for i := 1; trail != nil && i < len(trail.Turns); i++ {
		broke, mended := &trail.Turns[i-1], &trail.Turns[i]
		if mended.Answer != 1 || mended.Thread != broke.Thread || len(mended.Writes) == 0 ||
			!slices.ContainsFunc(broke.Writes, func(u *write) bool { return u.Statement == w.Statement }) {
			continue
		}
		next := firstOf(an.shownTrail().Writes, func(later *write) bool { return later.Thread == w.Thread && later.Lasted > w.Lasted })
		if next == nil || next.Statement != mended.Writes[0].Statement {
			return mended.Writes[0]
		}
	}
	return nil
}

// cameLate reports whether a callee made w after its caller had seen a call fail.
func (x *index) cameLate(w *write) bool {
	commit := x.lasting(w)
	return x.text(commit.Actor) == history.Remote && x.thread(commit).before(commit).first(func(e event) bool { return e.Kind == history.CallDone && isFailure(e) }).found()
}

// skippedAfter finds a later delivery that was acknowledged on finding what the maker of w had committed with it.
func (an *anomaly) skippedAfter(w *write) (guard, event) {
	begin := an.origin(w.Thread)
	order := an.open(checker.Violation{Key: an.text(begin.Key), Group: an.text(begin.Group), Topic: an.text(begin.Topic)})
	for _, d := range order.deliveries {
		if g, found := order.wentBy(d); found && d.answer.Outcome == history.Ack && g.mark.Transaction == w.Transaction && g.mark != w {
			return g, d.answer
		}
	}
	return guard{}, noEvent
}

// leftUndone reports whether more was to follow w. The run with no faults shows it, or other orders
// that made the same write. Otherwise only a write that failed or was rolled back does.
func (an *anomaly) leftUndone(w *write, cut event) bool {
	if an.usualSequel(w) != nil {
		return true
	}
	concerning := an.shownTrail().Writes
	peers := filter(concerning, func(p *write) bool {
		return p.Statement == w.Statement && an.sameStep(p, w) && an.ownerOf(p.Thread) != an.ownerOf(w.Thread)
	})
	wentOn := slices.ContainsFunc(peers, func(p *write) bool {
		own := an.lastingWrites(p.Thread)
		follows := func(next *write) bool {
			nextRound := an.origin(p.Thread).Key == 0 && // of a job's loop
				slices.ContainsFunc(own, func(done *write) bool { return done.Lasted == p.Lasted && done.Statement == next.Statement })
			return next.Lasted > p.Lasted && an.ownerOf(next.Thread) == an.ownerOf(p.Thread) && !nextRound
		}
		return slices.ContainsFunc(own, follows) && slices.ContainsFunc(concerning, follows)
	})
	undisturbed := slices.ContainsFunc(peers, func(p *write) bool {
		_, cut := an.cutShortAfter(p)
		return !cut.found()
	})
	return wentOn || !undisturbed && cut.Thread == w.Thread && cut.Key != 0 && !isFailure(an.replyTo(an.lasting(w)))
}

// sameStep reports whether two writes to one table were made for the same sort of call.
func (x *index) sameStep(a, b *write) bool {
	from, other := x.origin(a.Thread), x.origin(b.Thread)
	return a.Table == b.Table && from.Kind == other.Kind && from.Group == other.Group && from.Index() == other.Index() && from.Name() == other.Name()
}

// cutShortAfter says what kept the thread of w from finishing, with the event that shows it.
func (an *anomaly) cutShortAfter(w *write) (string, event) {
	thread := an.byThread.group(w.Thread)
	rest := thread.after(an.at(w.Since))
	rolledBack := rest.first(func(e event) bool { return isRollback(e) && e.Rows() > 0 })
	failure := rest.first(func(e event) bool {
		return isFailure(e) && (e.Kind != history.SQL || e.Flags() == 0 || !e.Has(history.Commits) || e.Since() > w.Commit) || isThrown(e)
	})
	finished := rest.first(isAnswer).found()
	death := an.deathAfter(thread.first(anything))
	switch {
	case rolledBack.found():
		return "its transaction was then rolled back", rolledBack
	case failure.found() && !rest.after(failure).first(isChange).found():
		return "then failed", failure
	case !finished && death.found() && (thread[0].Key != 0 || death.At-thread.last(anything).At < jobStep):
		return "then its process died", death
	default:
		return "", noEvent
	}
}
