package diagnosis

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of messages that a concurrent consumer applied in another order than was meant.

var stepsOutOfOrder = &rule{
	cause:   "steps-out-of-order",
	kinds:   undoneOrInvariant,
	summary: "Two messages about the same data were applied in another order than they were sent in",
	remedy:  "Make each step conditional on the state or version that it follows, and answer RETRY for one that has come too early.",
	find: func(an *anomaly) *explanation {
		for _, w := range an.suspects {
			if later := an.previous(w); later != nil && an.overtook(later.Thread, w.Thread) && replaces(w, later) {
				return cmp.Or(an.sentAheadOf(w, an.siteOfWrite(later)), an.overtaking(later.Thread, w.Thread, "The older one then wrote over %s.", itemOf(w)).
					blamingSite(an.siteOfWrite(w)).involving(an.siteOfWrite(later)))
			}
		}
		return an.cameTooEarly()
	},
}

// ordersOutOfOrder is the kind of stepsOutOfOrder whose messages have different keys.
var ordersOutOfOrder = &rule{kinds: []checker.Kind{anyInvariant}, find: onSuspect((*anomaly).overwroteNewer)}

// overwroteNewer explains a delivery that wrote over the row of a later order, if the two come the other way round with no faults.
func (an *anomaly) overwroteNewer(w *write) *explanation {
	newer, versions := an.previous(w), an.data().versions[itemOf(w)]
	if newer == nil || versions[len(versions)-1] != w || newer.Statement != w.Statement || !replaces(w, newer) {
		return nil
	}
	late, early := an.origin(w.Thread), an.origin(newer.Thread)
	if late.Kind != history.Consumed || early.Kind != history.Consumed || late.Key == early.Key || an.usualRun() == nil {
		return nil
	}
	run := an.usualRun()
	usual := func(key history.Name) *write {
		return firstOf(run.data().versions[itemOf(w)], func(u *write) bool {
			return u.Statement == w.Statement && run.keyOf(u.Thread) == an.text(key)
		})
	}
	first, second := usual(late.Key), usual(early.Key)
	if first == nil || second == nil || first.Lasted > second.Lasted {
		return nil
	}
	if an.readBefore(w, func(r *read) bool { return r.Covers(newer) && r.Saw(newer) }) != nil && !isSameCall(w.Step, first.Step) {
		return nil // it built on the newer value
	}
	return because("With no faults %s writes %s before %s does. Here it came after, and wrote over the newer value.", an.text(late.Key), itemOf(w), an.text(early.Key)).
		inOrder(an.lasting(newer), an.lasting(w)).shownBy(early, late).blamingSite(an.siteOfWrite(w)).
		advising("Let that write through only if its version is strictly greater than the stored one. Each change needs a version of its own, which a time may not give.").
		as(stepsOutOfOrder)
}

// overtook reports whether both threads are deliveries of one key, and the first was given a message that was sent after the second's.
func (x *index) overtook(later, earlier int32) bool {
	a, b := x.origin(later), x.origin(earlier)
	return a.Kind == history.Consumed && b.Kind == history.Consumed && a.Key == b.Key && b.Message != 0 && a.Message > b.Message
}

func (x *index) overtaking(later, earlier int32, outcome string, of item) *explanation {
	a, b := x.origin(later), x.origin(earlier)
	return because("The message that was sent second was applied first. "+outcome, of).
		inOrder(x.at(b.Message), x.at(a.Message)).shownBy(a, b)
}

// sentAheadOf explains a step that came before w only because the maker of w, on this try or another, had passed the order on first, or returns nil.
func (x *index) sentAheadOf(w *write, early site) *explanation {
	delivery := x.origin(early.step.Thread)
	send := x.at(delivery.Message)
	byMaker := func() bool { return x.isSameWork(x.origin(send.Thread), x.origin(w.Thread)) }
	for send.found() && !byMaker() && x.origin(send.Thread).Kind == history.Consumed {
		send = x.at(x.origin(send.Thread).Message)
	}
	if send.Kind != history.Sent || !byMaker() || send.seq > x.lasting(w).seq {
		return nil
	}
	return because("%s sent to %s before %s was committed. That message led to %s, which got to the same data first.",
		capital(x.who(w.Thread)), x.text(send.Topic), itemOf(w), x.whoElse(delivery.Thread, w.Thread)).
		inOrder(send, delivery, x.lasting(w)).blaming(send).involving(x.siteOfWrite(w), early).
		advising("Commit before that send, and send on every delivery.").as(sendThenCommit)
}

// missedBy reports whether a thread looked for what another wrote, and did not see it. Two that miss each other overlap, in whichever order.
func (x *index) missedBy(reader, writer int32) bool {
	return slices.ContainsFunc(x.data().readsOf[reader], func(r *read) bool {
		return slices.ContainsFunc(x.lastingWrites(writer), func(w *write) bool { return flips(r, w) && !r.Saw(w) })
	})
}

// cameTooEarly looks for a delivery that was acknowledged with nothing done, for want of what an older message was yet to write.
func (an *anomaly) cameTooEarly() *explanation {
	for _, key := range an.suspectKeys() {
		deliveries := an.byKey.of(an.h, key).all(is(history.Consumed))
		for _, begin := range deliveries {
			d := an.callOf(begin)
			if d.answer.Outcome != history.Ack || an.hadEffect(d) || an.Kind == checker.LostEffect && !an.isOwn(d) {
				continue
			}
			for _, older := range deliveries.all(func(e event) bool { return an.overtook(begin.Thread, e.Thread) && !an.missedBy(e.Thread, begin.Thread) }) {
				for _, w := range an.lastingWrites(older.Thread) {
					r := lastOf(an.data().readsOf[begin.Thread], func(r *read) bool { return flips(r, w) && r.Finds(w.After) })
					alike := slices.ContainsFunc(an.lastingWrites(begin.Thread), func(own *write) bool { return own.Statement == w.Statement }) // in either order
					if r != nil && !r.Saw(w) && !alike && !an.isRepeatOf(begin.Thread, older.Thread) {
						if f := an.sentAheadOf(w, an.siteOfRead(r)); f != nil {
							return f.shownBy(d.answer)
						}
						return an.overtaking(begin.Thread, older.Thread, "It looked for %s before the older one had written it, and was acknowledged.", itemOf(w)).
							shownBy(d.answer).blamingSite(an.siteOfRead(r)).involving(an.siteOfWrite(w)).
							advising("Answer RETRY for a step that has come too early, or have it leave a row that the older step then respects.")
					}
				}
			}
		}
	}
	return nil
}
