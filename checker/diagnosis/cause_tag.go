package diagnosis

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// The cause of a message that was sent in place of another. One goes missing,
// the other is not owed, and its effect may stand in the way of the first's.

var tagChanged = &rule{
	cause:   "tag-changed",
	kinds:   []checker.Kind{checker.LostMessage, checker.PhantomMessage, checker.LostEffect},
	summary: "A step was repeated, and sent another tag than its first try had settled on",
	remedy:  "Store the outcome with the step, and on every try send the one that is stored.",
	find: func(an *anomaly) *explanation {
		for _, send := range an.storedSends() {
			if w, tag := an.settledBefore(send); w != nil && an.followsFromSwap(send, tag) {
				first := an.origin(w.Thread)
				return because("%s wrote %s, and its outcome was %q. Then %s left that as it was, and sent the tag %q instead.",
					capital(an.who(w.Thread)), itemOf(w), tag, an.whoElse(send.Thread, w.Thread), an.text(send.Tag())).
					inOrder(first, an.lasting(w), send).shownBy(an.origin(send.Thread)).blaming(send).involving(an.siteOfWrite(w))
			}
		}
		return nil
	},
}

// storedSends is the attempts by which a tagged message of the key, with whichever tag, reached the topic.
func (an *anomaly) storedSends() (sends events) {
	for _, record := range an.ofOrder().all(func(e event) bool { return isConsumable(e) && e.Topic == an.topic }) {
		if send := an.sendOf(record); send.Tag() != 0 {
			sends = append(sends, send)
		}
	}
	return sends
}

// settledBefore finds the write with which another try of the sender's step had settled on another tag, or returns nil.
func (an *anomaly) settledBefore(send event) (w *write, tag string) {
	sent := an.text(send.Tag())
	for _, try := range an.otherTries(send) {
		for _, w := range an.lastingWrites(try.Thread) {
			changedSince := slices.ContainsFunc(an.data().versions[itemOf(w)], func(v *write) bool { return v.Thread == send.Thread || hasValue(v, sent) })
			if changedSince || !names(w, an.Key) || an.lasting(w).seq > send.seq {
				continue
			}
			if tag := an.tagIn(w); tag != "" && !an.sendsTag(an.thread(send), tag) && an.areAlternatives(tag, sent) {
				return w, tag
			}
		}
	}
	return nil, ""
}

// otherTries is the beginnings of the other calls for the same request or message as that of e, before e.
func (an *anomaly) otherTries(e event) events {
	begin := an.origin(e.Thread)
	return an.ofOrder().before(e).all(func(other event) bool { return other != begin && an.isSameWork(other, begin) })
}

// isSameWork reports whether two events begin calls that have the same work to do.
func (x *index) isSameWork(a, b event) bool {
	return is(history.Request, history.Consumed)(a) && a.Kind == b.Kind && a.Key == b.Key && a.Group == b.Group && a.Topic == b.Topic &&
		x.h.TagOf(a.Event) == x.h.TagOf(b.Event) && x.serviceOf(a.Actor) == x.serviceOf(b.Actor) && (a.Kind == history.Consumed || a.Name() == b.Name())
}

// tagIn is the tag that a write stands for: one of the topic's that it stores, or else the one that its thread went on to send.
func (an *anomaly) tagIn(w *write) string {
	for _, v := range w.After {
		if tag := v.Text(); an.isTag(tag) {
			return tag
		}
	}
	if due := an.due(); due != nil && an.Kind == checker.LostMessage && an.Tag != "" && slices.Contains(due.Writes, w) {
		return an.Tag
	}
	return an.text(an.thread(an.lasting(w)).after(an.lasting(w)).first(an.isAttempt).Tag())
}

// isTag reports whether the key is sent or owed with that tag on the topic, or a subscription asks for it by name.
func (an *anomaly) isTag(text string) bool {
	tag := an.name(text)
	return tag != 0 && an.ofOrder().first(func(e event) bool { return e.Topic == an.topic && an.h.TagOf(e.Event) == tag }).found() ||
		slices.ContainsFunc(an.h.Facts.Subscriptions, func(s history.Subscription) bool { return s.Topic == an.Topic && s.Takes(text) && !s.Takes("") })
}

func (an *anomaly) sendsTag(steps events, tag string) bool {
	return steps.first(func(e event) bool { return an.isAttempt(e) && an.text(e.Tag()) == tag }).found()
}

// areAlternatives reports whether, with no faults, the order is sent with at most one of two tags.
func (an *anomaly) areAlternatives(a, b string) bool {
	run := an.usualRun()
	sends := func(tag string) bool {
		return run.sendsTo(an.Topic).first(func(e event) bool { return run.text(e.Key) == an.Key && run.text(e.Tag()) == tag }).found()
	}
	return a != b && run != nil && (!sends(a) || !sends(b))
}

// followsFromSwap reports whether the violation comes of that send's being made in place of one with the tag.
func (an *anomaly) followsFromSwap(send event, tag string) bool {
	brought := func(delivery event) bool {
		return delivery.Kind == history.Consumed && an.h.TagOf(delivery.Event) == send.Tag()
	}
	switch an.Kind {
	case checker.PhantomMessage:
		return brought(an.shown)
	case checker.LostMessage:
		return cmp.Or(an.Tag, tag) == tag && an.subscription().Takes(tag) && !an.sendsTag(an.storedSends(), tag)
	default:
		g, found := an.wentBy(an.ack())
		return found && an.Tag == tag && an.origin(g.mark.Thread).Group == an.group && brought(an.origin(g.mark.Thread))
	}
}

func hasValue(w *write, text string) bool {
	return slices.ContainsFunc(w.After, func(v value.Value) bool { return v.Text() == text })
}

// sentInstead is for a lost message whose step was tried again and sent another, where nothing shows which was meant.
var sentInstead = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		first := an.origin(attempt.or(an.eventOf(an.calledFor())).Thread)
		other := an.storedSends().first(func(send event) bool {
			return slices.Contains(an.otherTries(send), first) && an.areAlternatives(an.Tag, an.text(send.Tag()))
		})
		if an.Tag == "" || !other.found() {
			return nil
		}
		return because("No message with this tag was stored. The step that called for it was repeated, and then sent the tag %q.", an.text(other.Tag())).
			inOrder(first, other).shownBy(attempt).blaming(other).as(unknownCause)
	}),
}
