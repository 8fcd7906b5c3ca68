package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// anomaly is one violation and the events that concern it.
type anomaly struct {
	*index
	checker.Violation
	group, topic history.Name
	shown        event        // where it shows
	ofKey        events       // the events of its key, less those of its other messages
	deliveries   []call       // of its key, to its group
	tx           transaction  // the one that should have sent a lost message
	spent        *spentChecks // of its half, if that was discarded
	usual        *usualStep   // nil until it is asked for
	twice        *repeat      // what is behind a duplicate effect, if that is known

	turn     *history.Turn  // the change that broke an invariant, or after which an effect was lacking
	suspects []*write       // that may be to blame for that
	rewrites []*write       // the same, among those that changed nothing
	lacked   *[]orderWrite  // nil until it is asked for
	upstream *history.Trail // stands for the invariant's own, where the sender of a message is suspected
	later    bool           // the turn called for a further message, and ofKey begins with it
	presumed bool           // no check showed it: it is suspected behind an invariant
}

// open gathers what concerns v.
func (x *index) open(v checker.Violation) *anomaly {
	an := &anomaly{index: x, Violation: v, group: x.name(v.Group), topic: x.name(v.Topic), shown: x.at(v.At)}
	an.ofKey = an.ofOrder()
	if tag := x.name(v.Tag); tag != 0 {
		an.ofKey = slices.DeleteFunc(an.ofKey, func(e event) bool { return an.isOfOtherMessage(e, tag) })
	}
	if member := x.name(v.Instance); member != 0 {
		an.ofKey = slices.DeleteFunc(an.ofKey, func(e event) bool {
			begin := x.origin(e.Thread)
			if begin.Kind == history.Consumed {
				return begin.Group == an.group && begin.Actor != member
			}
			return e.Kind == history.Effect && e.Actor != member
		})
	}
	if v.Group != "" && !an.ofKey.first(is(history.Request)).found() {
		an.adoptRequests()
	}
	if v.Kind == checker.LostEffect {
		an.findLack()
	}
	an.gather()
	return an
}

// ofOrder is the events of the key, with those of all its messages.
func (an *anomaly) ofOrder() events { return an.about(an.Key) }

// subscription is that of the violation's group to its topic, or else one that takes everything.
func (an *anomaly) subscription() *history.Subscription {
	all := an.h.Facts.Subscriptions
	if i := slices.IndexFunc(all, func(s history.Subscription) bool { return s.Group == an.Group && s.Topic == an.Topic }); i >= 0 {
		return &all[i]
	}
	return &history.Subscription{}
}

func (an *anomaly) gather() {
	an.usual, an.deliveries, an.tx = nil, nil, transaction{half: noEvent, local: noCall, commit: noEvent, rollback: noCall}
	for _, e := range an.ofKey {
		if e.Kind == history.Consumed && e.Group == an.group && e.Topic == an.topic {
			an.deliveries = append(an.deliveries, an.callOf(e))
		}
	}
	switch an.Kind {
	case checker.LostMessage:
		an.findTransaction()
		an.spent = an.spentChecks()
	case checker.DuplicateEffect:
		an.twice = an.repeatShown()
	}
}

// isOfOtherMessage reports whether e, or the call that it is part of, concerns only messages with another tag.
// A message of another topic that has no tag may lead to any of them.
func (an *anomaly) isOfOtherMessage(e event, tag history.Name) bool {
	tagged := func(e event) bool {
		send := an.at(e.Message)
		return e.Has(history.ByTag) || send.found() && (send.Tag() != 0 || send.Topic == an.topic)
	}
	if tagged(e) {
		return an.h.TagOf(e.Event) != tag
	}
	thread := an.thread(e)
	return thread.first(tagged).found() && !thread.first(func(e event) bool { return tagged(e) && an.h.TagOf(e.Event) == tag }).found()
}

// adoptRequests is for a key that the application made up. It adds the events of the
// calls that sent it or made it owed, which are recorded under another key.
func (an *anomaly) adoptRequests() {
	var threads []int32
	for _, send := range an.ofKey.all(isSend) {
		threads = append(threads, send.Thread)
	}
	if due := an.due(); due != nil {
		threads = append(threads, due.Thread)
	}
	for _, thread := range threads {
		if key := an.origin(thread).Key; key != 0 && key != an.name(an.Key) {
			an.ofKey = append(an.ofKey, an.byThread.group(thread).all(func(e event) bool {
				return e.Key == key && e.Message == 0 || e.Kind == history.LocalCommit && an.at(e.Cause).Key == an.name(an.Key)
			})...)
		}
	}
	slices.SortFunc(an.ofKey, func(a, b event) int { return int(a.seq - b.seq) })
	an.ofKey = slices.Compact(an.ofKey)
}

// findLack looks at the change after which an effect was lacking. Either it undid the
// effect, or it was a later step of the order, which called for one more message.
func (an *anomaly) findLack() {
	trail := an.shownTrail()
	if an.turn = lastTurn(trail); an.turn == nil {
		return
	}
	undoes := func(w *write) bool {
		return slices.ContainsFunc(trail.Turns[len(trail.Turns)-2].Writes, func(effect *write) bool {
			return itemOf(effect) == itemOf(w) && an.wasApplied(effect)
		})
	}
	begin := an.origin(an.turn.Thread)
	if had := trail.Turns[len(trail.Turns)-2].Answer > 0; had && slices.ContainsFunc(an.turn.Writes, undoes) {
		an.suspects = an.turn.Writes
		return
	}
	sends := an.ofKey.all(func(e event) bool { return isSend(e) && e.Topic == an.topic && e.seq <= an.turn.After })
	owed := an.ofKey.first(func(e event) bool { return e.Kind == history.Owed && e.Group == an.group })
	if an.later = len(sends) > 0 && begin.Group != an.group && owed.Outcome != history.No; !an.later {
		return
	}
	from := max(begin.seq, sends[0].seq+1)
	if local := an.at(an.eventOf(an.turn).Cause); local.Kind == history.LocalBegin && local.Message < from {
		an.later = false // it is the first message's own transaction
		return
	}
	isOld := func(e event) bool { return e.Message != 0 && e.Message < from }
	an.ofKey = an.ofKey.after(an.at(begin.seq - 1)).all(func(e event) bool {
		return !isOld(e) && (e.Thread == begin.Thread || !isOld(an.origin(e.Thread)))
	})
}

// wasApplied reports whether a consumer or a job made w, and not the producer.
func (x *index) wasApplied(w *write) bool { return x.origin(w.Thread).Kind != history.Request }
