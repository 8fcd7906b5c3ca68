package diagnosis

import (
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of messages that an orderly group applied out of order.

var outOfOrder = []checker.Kind{checker.OutOfOrder}

const guardByVersion = "Number an order's messages, and apply each only by an UPDATE that names the number before it."

// inversion is the two deliveries of a violation: of the message that came late, and of the one that overtook it.
type inversion struct{ late, early passage }

// passage is a delivery, the record that it was given, and the attempt that sent that.
type passage struct{ delivery, record, send event }

func (an *anomaly) inversion() inversion {
	follow := func(delivery event) passage {
		record := an.at(delivery.Copy())
		return passage{delivery, record, an.sendOf(record)}
	}
	return inversion{follow(an.shown), follow(an.at(an.Overtaker))}
}

// onInversion adds both deliveries to the evidence.
func onInversion(find func(an *anomaly, late, early passage) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		v := an.inversion()
		if f := find(an, v.late, v.early); f != nil {
			return f.shownBy(v.late.delivery, v.early.delivery)
		}
		return nil
	}
}

func (x *index) messageName(delivery event, untagged string) string {
	if tag := x.h.TagOf(delivery.Event); tag != 0 {
		return fmt.Sprintf("the %q message", x.text(tag))
	}
	return untagged
}

// lockBehind is where the process of a delivery took its queue.
func (x *index) lockBehind(p passage) event {
	return x.queueing.before(p.delivery).last(func(e event) bool {
		return e.Kind == history.Locked && e.Actor == p.delivery.Actor && e.Group == p.delivery.Group && x.sameQueue(e, p.record)
	})
}

// changeOf is a delivery's own effect, or else the first thing that lasts of its call, or else its answer.
func (x *index) changeOf(p passage) event {
	c := x.callOf(p.delivery)
	return c.steps.first(isEffectOf(p.delivery)).or(c.steps.first(isLasting)).or(c.answer)
}

var twoOwners = &rule{
	cause:   "two-owners",
	kinds:   outOfOrder,
	summary: "A queue passed to another instance while its old owner was still at work on it",
	remedy:  "A queue's lock does not stop a listener that is running. " + guardByVersion,
	find: onInversion(func(an *anomaly, late, early passage) *explanation {
		old, next := an.lockBehind(late), an.lockBehind(early)
		if !old.found() || old.seq > next.seq || old.Actor == next.Actor || !an.sameQueue(late.record, early.record) || late.record.seq > early.record.seq {
			return nil
		}
		return because("%s took over the queue and applied the later message. %s still had the earlier one, and applied that %v afterwards.",
			an.text(next.Actor), an.text(old.Actor), between(an.changeOf(early), an.changeOf(late))).shownBy(next, an.changeOf(early)).blaming(an.changeOf(late))
	}),
}

// deliveredBefore is the deliveries of the late message that came before the one that overtook it.
func (an *anomaly) deliveredBefore(late, early passage) []call {
	tag := an.h.TagOf(late.delivery.Event)
	return filter(an.deliveries, func(d call) bool {
		same := d.begin.Message == late.delivery.Message || tag != 0 && an.h.TagOf(d.begin.Event) == tag && tag != an.h.TagOf(early.delivery.Event)
		return same && d.begin.seq < early.delivery.seq && d.begin != late.delivery
	})
}

// tookHold reports whether a delivery made a change that lasts, and that was not for another message of its batch.
func (x *index) tookHold(d call) bool {
	committed := d.steps.first(isCommit).found() && (d.answer.Outcome == history.Ack || x.h.BatchOf(d.begin.seq) == nil)
	return committed || d.steps.first(isEffectOf(d.begin)).found()
}

func isEffectOf(delivery event) test {
	return func(e event) bool { return e.Kind == history.Effect && e.Cause == delivery.seq }
}

var listenerReordered = &rule{
	cause:   "listener-reordered",
	kinds:   outOfOrder,
	summary: "One call of the listener applied a later message of the order before an earlier one",
	remedy:  "Apply a batch, or the steps that a listener catches up on, from the first to the last, on one thread.",
	find: onInversion(func(an *anomaly, late, early passage) *explanation {
		thread := an.thread(late.delivery)
		first, second := thread.first(isEffectOf(early.delivery)), thread.last(isEffectOf(late.delivery))
		if !first.found() || second.seq <= first.seq || late.delivery.seq > early.delivery.seq {
			return nil
		}
		f := because("The listener was given both in one batch, in their order, and applied the later one first.")
		if late.delivery == early.delivery {
			f = because("The listener applied several steps for one message, and a later one first.")
		}
		return f.shownBy(first).blaming(second)
	}),
}

var lateRepeat = &rule{
	cause:   "late-repeat",
	kinds:   outOfOrder,
	summary: "A message came again after a later one, and was applied over it",
	remedy:  guardByVersion,
	find: onInversion(func(an *anomaly, late, early passage) *explanation {
		applied := filter(an.deliveredBefore(late, early), an.tookHold)
		if len(applied) == 0 {
			return nil
		}
		source, shown := an.sourceOfRepeat(applied[0], an.callOf(late.delivery))
		return because("Both had been applied in order. Then the earlier one came again, because %s.", source).
			shownBy(applied[0].begin).shownBy(shown...).blaming(an.changeOf(late))
	}),
}

var lateRetry = &rule{
	cause:   "late-retry",
	kinds:   outOfOrder,
	summary: "A message was passed over or lost, and came again only after a later one of its order",
	remedy:  "Have the consumer answer a step that comes early by reading the earlier ones from the order, and skip a step that it has applied.",
	find: onInversion(func(an *anomaly, late, early passage) *explanation {
		for _, d := range slices.Backward(an.deliveredBefore(late, early)) {
			if f := an.passedOver(d); f != nil {
				source, shown := an.sourceOfRepeat(d, an.callOf(late.delivery))
				f.why += fmt.Sprintf(" The queue went on to the later one. Then the earlier came again, because %s.", source)
				return f.shownBy(d.begin).shownBy(shown...).blaming(d.answer)
			}
		}
		if late.delivery.Message < early.delivery.Message {
			return nil
		}
		return because("The first send of the earlier message had not reached the listener. The application sent it again, after the later one.").
			shownBy(early.send).blaming(late.send)
	}),
}

// passedOver says why an orderly queue did not wait for a delivery that applied nothing, if it did not.
func (an *anomaly) passedOver(d call) *explanation {
	ignored := an.abandonment(d, history.AbandonedRetryLater)
	switch sentBack := d.steps.first(func(e event) bool { return e.Kind == history.SendBack && e.Copy() == d.begin.Copy() }); {
	case ignored.found():
		return because("The listener answered ConsumeRetryLater for the earlier message, which an orderly Go client ignores.").shownBy(ignored).advising(retryIgnored.remedy)
	case sentBack.found():
		return because("The earlier message used up maxReconsumeTimes.").shownBy(sentBack).blamingSetting("maxReconsumeTimes")
	case d.answer.Outcome == history.Ack:
		return because("The listener accepted the earlier message, and did not apply it.").shownBy(d.steps.first(isFailure)).
			advising("Answer ACK only for a message that is applied, and otherwise suspend the queue.")
	}
	return nil
}

var halfOvertaken = &rule{
	cause:   "half-overtaken",
	kinds:   outOfOrder,
	summary: "A half waited for its check, and a later message of the order was committed first",
	remedy:  "A transactional message takes its place in the queue only at its commit. Have the consumer answer a step that comes early by reading the earlier ones from the order.",
	find: onInversion(func(an *anomaly, late, early passage) *explanation {
		if late.record.Kind != history.Committed || late.record.seq < early.record.seq {
			return nil
		}
		answer := an.answerBehind(late.record)
		f := because("The earlier message was still a half when the later one became consumable. A check committed it %v after that.", between(early.record, late.record))
		if answer.Kind != history.CheckAnswer {
			f = because("The earlier message was still a half when the later one became consumable. Its own COMMIT came %v after that.", between(early.record, late.record))
		}
		return f.shownBy(early.record, answer, late.record).blaming(late.send)
	}),
}

var queueListChanged = &rule{
	cause:   "queue-list-changed",
	kinds:   outOfOrder,
	summary: "The producer's list of queues changed between two sends, so one shard key chose two queues",
	remedy:  "Keep ordered topics on one broker group, with a slave to take over. Or else have the consumer catch up from the order's own rows.",
	find: onInversion(func(an *anomaly, late, early passage) *explanation {
		before, after := late.send.Manner().Among, early.send.Manner().Among
		if before == 0 || after == 0 || before == after || an.sameQueue(late.record, early.record) {
			return nil
		}
		return because("The producer chose among %d queues for the earlier message and among %d for the later, as a broker group had left or joined its route. Nothing orders two queues.", before, after).
			shownBy(late.send).blaming(early.send)
	}),
}

var differentQueues = &rule{
	cause:   "different-queues",
	kinds:   outOfOrder,
	summary: "An order's messages were sent to different queues, and an orderly consumer keeps the order only within one",
	remedy:  "Send them all with the order's id as the shard key, by clients of one language. Java's transactional send takes none.",
	find: onInversion(func(an *anomaly, late, early passage) *explanation {
		if !late.record.found() || an.sameQueue(late.record, early.record) {
			return nil
		}
		f, culprit := because("A send with no shard key takes the next queue in turn, and each queue is consumed by itself."), early.send
		if early.send.Manner().Among > 0 && late.send.Manner().Among == 0 {
			culprit = late.send
		}
		switch manner := culprit.Manner(); {
		case manner.Among > 0 && len(an.h.Facts.Groups) > 1:
			f = because("Both sends chose their queues, and chose differently: by two shard keys, by two hashes, or from the queues of different broker groups.")
		case manner.Among > 0:
			f = because("Both sends chose their queues, and chose differently: by two shard keys, or by two hashes.")
		case manner.Batch && an.isGo():
			f = because("The Go client sends a batch with no shard key, whatever its messages have, and each queue is consumed by itself.").
				advising("Send an order's messages one by one, with its id as the shard key.")
		}
		return f.shownBy(late.record, early.record).blaming(culprit)
	}),
}

var sendsOvertook = &rule{
	cause:   "sends-overtook",
	kinds:   outOfOrder,
	summary: "The producer did not wait for one message to be stored before it sent the next",
	remedy:  "Send an order's messages synchronously, or as one batch.",
	find: onInversion(func(_ *anomaly, late, early passage) *explanation {
		if manner := late.send.Manner(); !manner.Async && !manner.OneWay || late.record.seq < early.record.seq {
			return nil
		}
		return because("The later send reached the broker first.").shownBy(early.send, early.record, late.record).blaming(late.send)
	}),
}
