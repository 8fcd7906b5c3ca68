package diagnosis

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a remote call that took effect after its caller had given up on it.

var lateCall = &rule{
	cause:   "late-call",
	kinds:   []checker.Kind{checker.DuplicateEffect, anyInvariant},
	summary: "A remote call took effect after its caller had given up on it and gone on",
	remedy:  "Have the callee dedupe by a unique key. " + noQueryTells,
	find: func(an *anomaly) *explanation {
		if an.Kind != checker.DuplicateEffect {
			return onSuspect(func(an *anomaly, w *write) *explanation {
				f, r := an.overtakenCall(w, func(r *read) bool { return an.breaks(w) && an.ownerOf(r.Thread) == an.ownerOf(w.Thread) })
				if f != nil && f.remedy == "" {
					f.decidedAt(cmp.Or(an.departures(r.Thread, r.Tick, never)...)).advising(repeatTheCall)
				}
				return f
			})(an)
		}
		return onRepeat(func(an *anomaly, first, second *application) *explanation {
			for _, w := range slices.Concat(first.writes, second.writes) {
				if f, r := an.overtakenCall(w, func(r *read) bool {
					return (r.Thread == first.thread || r.Thread == second.thread || an.keyOf(r.Thread) == an.Key) && !begins(r.Step, "INSERT")
				}); f != nil {
					if toleratesDuplicate(w.Statement) && f.remedy == "" {
						f.advising("Give the callee the same key on every attempt. " + noQueryTells)
						if r.Thread == w.Thread {
							f.decidedAt(an.branchOn(r)).advising(repeatTheCall)
						}
					}
					return f
				}
			}
			return nil
		})(an)
	},
}

const (
	noQueryTells   = "A query cannot tell that a call which timed out will not arrive yet."
	repeatTheCall  = noQueryTells + " Repeat the very same call until its outcome is known, and try no other key or way meanwhile."
	leaveTombstone = "Let a cancellation that finds nothing leave a row under the same unique key, so that the late call is refused."
)

// branchOn is the branch that follows a read with no step in between, or nil.
func (x *index) branchOn(r *read) *history.Branch {
	next := firstOf(x.data().readsOf[r.Thread], func(later *read) bool { return later.Tick > r.Tick })
	return firstOf(x.data().Branches, func(b *history.Branch) bool {
		return b.Thread == r.Thread && b.Tick > r.Tick && (next == nil || b.Tick < next.Tick)
	})
}

// skipAfter is the branch by which a thread left work out, on what it had read. A helper
// may only pass the result up, so the last unusual branch of a caller goes before its own.
func (x *index) skipAfter(r *read) *history.Branch {
	own, last := x.branchOn(r), lastOf(x.departures(r.Thread, r.Tick, never), x.usuallyLeadsToWork)
	if own == nil || last != nil && last.Depth < own.Depth {
		return last
	}
	return own
}

// isLockingLookup reports whether r is a query in a transaction that takes a lock, as one does that means to write.
func (x *index) isLockingLookup(r *read) bool {
	return begins(r.Step, "SELECT") && slices.ContainsFunc(x.data().readsOf[r.Thread], func(own *read) bool {
		return own.Transaction == r.Transaction && x.at(own.Event).Has(history.Locks)
	})
}

// cancelledTooEarly is the kind of lateCall whose caller was held up, while another thread gave up on it.
var cancelledTooEarly = &rule{
	kinds: []checker.Kind{anyInvariant},
	find: onSuspect(func(an *anomaly, suspect *write) *explanation {
		w := firstOf(slices.Concat([]*write{suspect}, an.lastingWrites(suspect.Thread)), func(w *write) bool { return w.Transaction == suspect.Transaction && isAddition(w) })
		if w == nil || !an.isRemote(w.Step) {
			return nil
		}
		versions, key := an.data().versions[itemOf(w)], an.keyOf(w.Thread)
		if versions[len(versions)-1] != w {
			return nil
		}
		r := lastOf(an.data().Reads, func(r *read) bool {
			return r.Thread != w.Thread && r.Tick < w.Lasted && r.Covers(w) && an.isRemote(r.Step) && mentions(r.Step, key) &&
				(begins(r.Step, "UPDATE") || begins(r.Step, "DELETE") || r.Statement != w.Statement && an.isLockingLookup(r))
		})
		if r == nil || slices.ContainsFunc(an.data().writesOf[r.Thread], func(own *write) bool { return itemOf(own) == itemOf(w) }) {
			return nil
		}
		return because("A remote call by %s was to change %s, which was not there yet. The call that made the row, by %s, came %v later.",
			an.who(r.Thread), itemOf(w), an.who(w.Thread), between(an.at(r.Event), an.lasting(w))).
			inOrder(an.at(r.Event), an.lasting(w)).blamingSite(an.siteOfRead(r)).involving(an.siteOfWrite(w)).advising(leaveTombstone).as(lateCall)
	}),
}

var ambiguousCall = &rule{
	cause:   "ambiguous-call",
	kinds:   []checker.Kind{anyInvariant},
	summary: "A remote call took effect and was reported as failed, and its caller went on as if it had been refused",
	remedy:  "Tell a refusal from a failure. After a failure, repeat the very same call until its outcome is known.",
	find: onSuspect(func(an *anomaly, w *write) *explanation {
		if !an.isRemote(w.Step) {
			return nil
		}
		failure := an.replyTo(an.lasting(w))
		if !isFailure(failure) || failure.Key == 0 || an.callOf(an.origin(w.Thread)).answer.Outcome == history.Retry {
			return nil
		}
		instead := firstOf(an.lastingWrites(w.Thread), func(next *write) bool {
			return next.Since >= failure.seq && !an.isRemote(next.Step) && slices.Contains(an.shownTrail().Tables, next.Table) && an.isUnusual(next)
		})
		if instead == nil || an.followedUp(failure, instead) {
			return nil
		}
		return because("A remote call by %s was reported as failed, and its write to %s was committed all the same. The caller never found that out, and wrote %s in a way that it does not after a success.",
			an.who(w.Thread), describeTable(w), itemOf(instead)).
			shownBy(an.lasting(w)).inOrder(failure, an.lasting(instead)).blamingSite(an.siteOfCatch(failure)).decidedAt(an.excuse(an.catchOf(failure))).involving(an.siteOfWrite(instead), an.siteOfWrite(w))
	}),
}

// followedUp reports whether the caller asked again after a call had failed, or a later step took up what it wrote instead.
func (x *index) followedUp(failure event, instead *write) bool {
	answered := x.byKey.of(x.h, failure.Key).after(failure).first(func(e event) bool {
		return e.Kind == history.CallDone && !isFailure(e) && (e.seq <= instead.Since || x.at(e.Cause).Label() == x.at(failure.Cause).Label())
	})
	return answered.found() || slices.ContainsFunc(x.data().versions[itemOf(instead)], func(later *write) bool {
		return later.Lasted > instead.Lasted && later.Thread != instead.Thread && (x.inBackground(later.Thread) || x.origin(later.Thread).Key == failure.Key)
	})
}

// isRemote reports whether a callee took a step.
func (x *index) isRemote(s *history.Step) bool { return x.text(x.at(s.Event).Actor) == history.Remote }

// givenUpBefore is the failure of the remote call that made a commit, if the caller had seen it by then.
func (x *index) givenUpBefore(commit event) event {
	calls := x.thread(commit).before(commit)
	if x.text(commit.Actor) != history.Remote || calls.last(is(history.Call, history.CallDone)).Kind == history.Call {
		return noEvent
	}
	return calls.last(func(e event) bool { return e.Kind == history.CallDone && isFailure(e) })
}

// overtakenCall explains a write by a call that had timed out, if a search missed it in the meantime.
func (an *anomaly) overtakenCall(w *write, relevant func(*read) bool) (*explanation, *read) {
	failure := an.givenUpBefore(an.lasting(w))
	if !failure.found() {
		return nil, nil
	}
	missed := filter(an.data().Reads, func(r *read) bool {
		return r.Since >= failure.seq && r.Tick < w.Lasted && r.Transaction != w.Transaction && r.Covers(w) && relevant(r)
	})
	if missed == nil {
		return nil, nil
	}
	r, call := missed[len(missed)-1], site{event: an.at(failure.Cause)}
	f := because("A remote call timed out, and committed its write to %s %v later. In between, %s had looked for that row and missed it.",
		w.Table, between(failure, an.lasting(w)), an.who(r.Thread)).inOrder(failure, an.lasting(w))
	if an.at(r.Event).Has(history.Writes) {
		return f.blamingSite(an.siteOfRead(r)).involving(an.siteOfWrite(w), call).advising(leaveTombstone), r
	}
	return f.blamingSite(call).involving(an.siteOfRead(r), an.siteOfWrite(w)), r
}

var fallbackAfterFailure = &rule{
	cause:   "fallback-after-failure",
	kinds:   duplicateEffect,
	summary: "After a failure the code did the work another way, and the first way was taken too",
	remedy:  "A step that fails may still take effect. Store which way an order takes before the first attempt, and keep to it until its outcome is known.",
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		if len(first.writes) == 0 || len(second.writes) == 0 || first.writes[0].Statement == second.writes[0].Statement || first.begin.Group != second.begin.Group || !first.isDelivery() {
			return nil
		}
		for _, pair := range [][2]*application{{second, first}, {first, second}} {
			fallback, other := pair[0], pair[1]
			begun := an.callBehind(fallback).event.or(fallback.done)
			failure := fallback.steps.before(begun).first(func(e event) bool { return isFailure(e) && e.Kind == history.CallDone })
			alike := other.steps.before(other.done).first(func(e event) bool { return e.Kind == history.Call && e.Label() == an.at(failure.Cause).Label() })
			if !failure.found() || !alike.found() || an.text(other.done.Actor) != history.Remote || !an.isUnusual(fallback.writes[0]) {
				continue
			}
			w, failed := fallback.writes[0], lastOf(an.data().Catches, func(c *history.Catch) bool { return c.Thread == fallback.thread && c.Since == failure.seq })
			f := because("A remote call failed, and the listener turned to %s instead. The work was done in %s as well.", describeTable(w), describeTable(other.writes[0])).
				inOrder(failure, begun).blamingSite(an.callBehind(fallback)).involving(site{event: an.at(failure.Cause)})
			if asked := fallback.steps.after(failure).before(begun).last(is(history.Call)); asked.found() && an.at(failure.Cause).Label() != asked.Label() {
				f.advising(repeatTheCall)
			}
			if failed != nil {
				f.decidedAt(an.departure(fallback.thread, failed.Tick, w.Transaction))
			}
			return f
		}
		return nil
	}),
}
