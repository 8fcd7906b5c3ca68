package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a repeat that applied nothing twice, and still broke an invariant.

// repeatUndid is the kind of lateRepeat that needs no orderly consumer.
var repeatUndid = &rule{
	kinds: undoneOrInvariant,
	find: onSuspect(func(an *anomaly, w *write) *explanation {
		between := an.previous(w)
		first := firstOf(an.data().versions[itemOf(w)], func(p *write) bool {
			return between != nil && p.Lasted < between.Lasted && an.isRepeatOf(w.Thread, p.Thread) && isSameCall(w.Step, p.Step)
		})
		if first == nil || !an.breaks(w) || between.Thread == first.Thread || !replaces(w, between) {
			return nil
		}
		return because("%s wrote %s, and %s changed it. Then the message came again, and its write undid that change.", capital(an.who(first.Thread)), itemOf(w), an.whoElse(between.Thread, first.Thread)).
			inOrder(an.lasting(first), an.lasting(between), an.lasting(w)).shownBy(an.origin(w.Thread)).blamingSite(an.siteOfWrite(w)).involving(an.siteOfWrite(between)).
			advising("Make that write only if this very step of the order is not yet recorded as done, or only over an older version.").as(lateRepeat)
	}),
}

// isRepeatOf reports whether two threads are deliveries of one step of an order to one group.
func (x *index) isRepeatOf(thread, other int32) bool {
	a, b := x.origin(thread), x.origin(other)
	if thread == other || a.Kind != history.Consumed || b.Kind != history.Consumed || a.Key != b.Key || a.Group != b.Group || a.Topic != b.Topic {
		return false
	}
	tag := x.h.TagOf(a.Event)
	return a.Message == b.Message || tag == x.h.TagOf(b.Event) && x.data().Bodies[thread] == x.data().Bodies[other] && (tag != 0 || x.sameSender(a, b))
}

// sameSender reports whether the messages of two deliveries were sent for one request, or by background work.
func (x *index) sameSender(a, b event) bool {
	from, other := x.at(a.Message).Thread, x.at(b.Message).Thread
	return from == other || x.inBackground(from) && x.inBackground(other)
}

var repeatDiffered = &rule{
	cause:   "repeat-differed",
	kinds:   undoneOrInvariant,
	summary: "A repeat met what its first try had done, and then wrote something else than that try would have",
	remedy:  "Take \"already done\" for a success, and go on with the result of the first try.",
	find: onSuspect(func(an *anomaly, w *write) *explanation {
		key := an.origin(w.Thread).Key
		for _, r := range an.data().readsOf[w.Thread] {
			if key == 0 || r.Tick >= w.Tick {
				break
			}
			met := firstOf(an.data().created[r.Table], func(p *write) bool {
				return p.Statement == r.Statement && r.Saw(p) && r.Covers(p) && (an.isRepeatOf(w.Thread, p.Thread) || p.Thread == w.Thread)
			})
			if met == nil || slices.ContainsFunc(an.lastingWrites(met.Thread), func(p *write) bool { return p != w && p.Statement == w.Statement }) {
				continue
			}
			if f := an.differedAfter(r, met, w); f != nil {
				return f.inOrder(an.lasting(met), an.at(r.Event), an.lasting(w)).shownBy(an.origin(w.Thread))
			}
		}
		return nil
	}),
}

// differedAfter explains w, if it has a value that the write which r met had not, or comes of a branch that only a repeat takes.
func (an *anomaly) differedAfter(r *read, met, w *write) *explanation {
	caller := an.callerOf(an.at(r.Event), an.siteOfRead(r))
	for i, now := range r.Args[:min(len(r.Args), len(met.Args))] {
		if was := met.Args[i]; was != now && slices.Contains(w.Args, now) {
			f := because("The first try stored %q in %s. The repeat came with %q, which %s did not take, and stored that in %s.", was, describeTable(met), now, describeTable(met), describeTable(w)).
				advising("Make that value from the order alone, or commit it before the first attempt, or use the one that the first try stored.")
			if clock := lastOf(an.data().Clocks, func(s *history.Step) bool { return s.Thread == w.Thread && s.Tick < r.Tick }); clock != nil {
				return f.blamingSite(site{step: clock, event: noEvent}).involving(caller, an.siteOfWrite(w))
			}
			return f.blamingSite(caller).involving(an.siteOfWrite(w))
		}
	}
	branch := an.departure(w.Thread, r.Tick, w.Tick)
	if branch == nil || !an.isUnusual(w) {
		return nil
	}
	return because("The first try had written %s. The repeat met that, took a branch that no run without faults takes, and wrote %s as if the step had been refused.", itemOf(met), itemOf(w)).
		blamingSite(an.siteOfWrite(w)).decidedAt(branch).involving(caller)
}
