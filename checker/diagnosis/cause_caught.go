package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The cause of a transaction that was committed although one of its statements had failed.

var partialCommit = &rule{
	cause:   "partial-commit",
	kinds:   []checker.Kind{checker.LostEffect, checker.DuplicateEffect, anyInvariant},
	summary: "A statement failed, which undoes only itself, and its transaction went on to commit",
	remedy:  "Roll the whole transaction back when a statement fails, and retry from its beginning.",
	find: func(an *anomaly) *explanation {
		for _, w := range an.committedBehind() {
			if f := an.wentOnAfterFailure(w); f != nil {
				return f
			}
		}
		return nil
	},
}

// committedBehind is writes of the transactions that may have brought the violation about.
func (an *anomaly) committedBehind() []*write {
	switch {
	case an.Kind == checker.LostEffect:
		return an.lastingWrites(an.idleAck().begin.Thread)
	case an.Kind != checker.DuplicateEffect:
		return filter(an.suspects, an.breaks)
	case an.twice != nil && an.twice.first.done == an.twice.second.done:
		return an.twice.second.writes
	default:
		return nil
	}
}

// wentOnAfterFailure explains a write to MySQL that failed inside the transaction of w.
func (an *anomaly) wentOnAfterFailure(w *write) *explanation {
	steps := an.byThread.group(w.Thread).before(an.at(w.Commit))
	steps = steps.after(steps.before(an.at(w.Event)).last(isBoundary))
	failure := steps.last(func(e event) bool {
		return e.Kind == history.SQL && isFailure(e) && e.Has(history.Writes) && !e.Has(history.Commits) && (an.Kind.BuiltIn() || an.truthReads(e))
	})
	if w.Table == "" || an.at(w.Event).Has(history.Commits) || !failure.found() {
		return nil
	}
	repeated := steps.after(failure).first(func(e event) bool {
		return sqlWith(history.Writes)(e) && steps.before(failure).first(func(old event) bool { return an.isSameStep(old, e) }).found()
	})
	if repeated.found() {
		return because("A statement of %s failed, which left the earlier ones in force. The code tried them again inside the same transaction, and committed.", an.who(w.Thread)).
			inOrder(failure, repeated, an.lasting(w)).blamingSite(an.siteOfCatch(failure)).involving(site{event: repeated}, site{event: failure})
	}
	if an.Kind.BuiltIn() || steps.after(failure).first(func(e event) bool { return sqlWith(history.Writes)(e) && e.Statement() == failure.Statement() }).found() {
		return nil // the answer is to blame, or the statement was made up for
	}
	return an.withoutFailed(failure, w)
}

// isBoundary reports whether e begins or rolls back a transaction.
func isBoundary(e event) bool { return e.Kind == history.SQL && e.Flags() == 0 && !isFailure(e) }

func (an *anomaly) withoutFailed(failure event, w *write) *explanation {
	return because("A statement of %s failed, and its transaction committed the write to %s without it.", an.who(w.Thread), w.Table).
		inOrder(failure, an.lasting(w)).blamingSite(an.siteOfCatch(failure)).decidedAt(an.excuse(an.catchOf(failure))).involving(site{event: failure}, an.siteOfWrite(w))
}

// isSameStep reports whether two events ran one statement with the same arguments.
func (x *index) isSameStep(a, b event) bool {
	stepOf := func(e event) *history.Step {
		if r := firstOf(x.data().readsOf[e.Thread], func(r *read) bool { return r.Event == e.seq }); r != nil {
			return r.Step
		}
		if w := firstOf(x.data().writesOf[e.Thread], func(w *write) bool { return w.Event == e.seq }); w != nil {
			return w.Step
		}
		return nil
	}
	first, second := stepOf(a), stepOf(b)
	return first != nil && second != nil && isSameCall(first, second)
}

// siteOfCatch is where the application caught a failure, if that is known, or else where it met it.
func (x *index) siteOfCatch(failure event) site {
	if catch := x.catchOf(failure); catch != nil {
		return site{step: catch.Step, event: failure}
	}
	return site{event: failure}
}

func (x *index) catchOf(failure event) *history.Catch {
	return firstOf(x.data().Catches, func(c *history.Catch) bool { return c.Thread == failure.Thread && c.Since >= failure.seq })
}

func (x *index) failureAt(catch *history.Catch) event {
	return x.byThread.group(catch.Thread).before(x.at(catch.Since + 1)).last(isFailure)
}

// excuse is the last test that a function made of a failure which it had caught. It is nil if
// there is none, or if the test only led to another try.
func (x *index) excuse(catch *history.Catch) (last *history.Branch) {
	if catch == nil || slices.ContainsFunc(x.data().Catches, func(c *history.Catch) bool {
		return c != catch && c.Thread == catch.Thread && x.failureAt(c).Statement() == x.failureAt(catch).Statement()
	}) {
		return nil
	}
	for _, b := range x.data().Branches {
		if b.Thread != catch.Thread || b.Tick < catch.Tick {
			continue
		}
		if b.Depth != catch.Depth || x.byThread.group(b.Thread).after(x.at(catch.Since)).before(x.at(b.Since+1)).first(isStep).found() {
			break
		}
		last = b
	}
	return last
}

// blamingMishandling blames the answer that followed a failure, unless that is the answer of
// every success too and a helper had swallowed the failure.
func (an *anomaly) blamingMishandling(f *explanation, c call, failure event) *explanation {
	catch, usual := an.catchOf(failure), an.usualStep()
	if catch != nil && catch.Depth > 0 && usual.made.found() && !c.steps.first(is(history.LocalBegin)).found() {
		if success := usual.run.callOf(usual.by()).answer; an.h.Notes[c.answer.seq].Line > 0 && usual.run.h.Notes[success.seq] == an.h.Notes[c.answer.seq] {
			return f.blamingSite(an.siteOfCatch(failure)).decidedAt(an.excuse(catch)).involving(site{event: c.answer})
		}
	}
	return f.blaming(c.answer).involving(an.siteOfCatch(failure), site{event: failure})
}
