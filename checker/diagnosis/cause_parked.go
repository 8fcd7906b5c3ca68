package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// What the readers of dead letters and discarded halves made of them.

var notMended = &rule{
	cause:   "not-mended",
	kinds:   []checker.Kind{checker.DeadLetter, checker.LostMessage},
	summary: "The reader of parked messages accepted one, and the order still lacks its effect",
	remedy:  "Have the reader answer ACK only once it has applied the message, sent it again or resumed it.",
	find: func(an *anomaly) *explanation {
		return an.unmended(an.ofKey.last(func(e event) bool {
			return e.Topic == an.topic && (e.Kind == history.Discard && an.Kind == checker.LostMessage || e.Kind == history.DeadLetter && e.Group == an.group)
		}))
	},
}

// unmended explains a parked message that a reader which is meant to mend it has accepted in vain, or returns nil.
func (an *anomaly) unmended(parked event) *explanation {
	r, found := an.readInVain(parked, true)
	if !found {
		return nil
	}
	f := because("The message was parked, and %s. Nothing will bring it back.", r.deeds).shownBy(parked, r.begin, r.answer)
	if r.astray.found() && !r.steps.first(isChange).found() {
		return f.blaming(r.astray).advising(fmt.Sprintf("Have the reader send it to %s, with the key and the tag that it had.", an.text(parked.Topic)))
	}
	return f.shownBy(r.astray, r.steps.first(func(e event) bool { return e.Outcome == history.Failed })).blaming(r.answer)
}

// notingReader tells of another reader that has accepted a parked message in vain. That one may only be meant to raise an alarm.
func (an *anomaly) notingReader(f *explanation, parked event) *explanation {
	if r, found := an.readInVain(parked, false); found {
		f.why += fmt.Sprintf(" Once it was parked, %s. If that reader is meant to mend it, the mistake is there: give it `mends: true`.", r.deeds)
		f.shownBy(r.astray, r.answer)
	}
	return f
}

// reading is a reader's call that accepted a parked message.
type reading struct {
	call
	astray event  // a send that does not lead back to the group, if it made one
	deeds  string // a clause that says what it did
}

// readInVain finds a reading that has not put the message back on its way, by a reader that is or is not meant to.
func (an *anomaly) readInVain(parked event, mends bool) (reading, bool) {
	answer := an.byKey.of(an.h, parked.Key).last(func(e event) bool {
		read := an.at(e.Cause)
		return e.Kind == history.ConsumeAnswer && e.Outcome == history.Ack && checker.Unretried(an.h, read.Copy()) == parked.seq &&
			slices.ContainsFunc(an.h.Facts.Subscriptions, func(s history.Subscription) bool { return s.Mends == mends && s.Group == an.text(read.Group) })
	})
	if !parked.found() || !answer.found() || an.ofKey.after(parked).first(func(e event) bool { return e.Kind == history.HalfStored && e.Topic == parked.Topic }).found() {
		return reading{}, false
	}
	r := reading{an.callOf(an.at(answer.Cause)), noEvent, an.text(answer.Group) + " read it there and answered ACK"}
	for _, ack := range r.steps.all(is(history.SendAcked)) {
		send := an.at(ack.Cause)
		how := an.straying(send, parked)
		if how == "" || send.Topic != parked.Topic && an.wasLostToo(send) {
			return reading{}, false
		}
		r.astray, r.deeds = send, fmt.Sprintf("%s sent it %s, and answered ACK", an.text(answer.Group), how)
	}
	if r.steps.first(func(e event) bool { return isFailure(e) || e.Kind == history.SendFailed && e.Topic == parked.Topic }).found() {
		r.astray, r.deeds = noEvent, an.text(answer.Group)+" read it there, failed, and answered ACK"
	}
	return r, true
}

// straying says how a send misses those who wait for a parked message, or is empty if it does not.
func (an *anomaly) straying(send, parked event) string {
	tag := an.text(send.Tag())
	takes := func(s history.Subscription) bool {
		return s.Topic == an.text(parked.Topic) && (parked.Kind == history.Discard || s.Group == an.text(parked.Group)) && s.Takes(tag)
	}
	switch topic := an.text(send.Topic); {
	case strings.HasPrefix(topic, history.RetryPrefix):
		return ""
	case send.Topic != parked.Topic:
		return fmt.Sprintf("to %s, not to %s", topic, an.text(parked.Topic))
	case send.Key != parked.Key:
		return fmt.Sprintf("again under another key, %q", an.text(send.Key))
	case !slices.ContainsFunc(an.h.Facts.Subscriptions, takes):
		return fmt.Sprintf("again with the tag %q, which is not subscribed to", tag)
	default:
		return ""
	}
}

// wasLostToo reports whether a message was itself parked or lost. It might otherwise have mended the order by another road.
func (an *anomaly) wasLostToo(send event) bool {
	return an.byKey.of(an.h, send.Key).after(send).first(func(e event) bool {
		return e.Kind == history.RecordLost || e.Topic == send.Topic && (e.Kind == history.DeadLetter || e.Kind == history.Discard)
	}).found()
}
