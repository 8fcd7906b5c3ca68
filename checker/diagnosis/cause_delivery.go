package diagnosis

import (
	"fmt"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes that lie in the way that a message is sent or consumed: by timer, one way, in order, in a broadcast, or from where.

var sharedClientID = &rule{
	cause:   "shared-client-id",
	kinds:   []checker.Kind{checker.LostMessage, checker.LostEffect, checker.DuplicateEffect, checker.OutOfOrder, checker.Unsettled},
	summary: "Instances of a group have one client id, so they read the same queues and leave the others unread",
	remedy:  "Leave instanceName unset, or put something of the process in it. If each instance has an IP address of its own, say `own_ip: true`.",
	find: func(an *anomaly) *explanation {
		i := slices.IndexFunc(an.h.Facts.Subscriptions, func(s history.Subscription) bool {
			return s.ClientID != "" && !s.Broadcast && (s.Group == an.Group || an.Kind == checker.Unsettled)
		})
		if i < 0 {
			return nil
		}
		s, shown := an.h.Facts.Subscriptions[i], an.readByTwo()
		switch an.Kind {
		case checker.LostMessage, checker.LostEffect:
			shown = events{an.leftInQueue()}.all(event.found)
		case checker.Unsettled:
			shown = an.unsettled.all(func(e event) bool { return an.text(e.Name()) == history.PendingMessages })
		}
		if len(shown) == 0 {
			return nil
		}
		return because("The instances of %s have the instanceName %q at one address, and so one client id. Each finds itself at the same place among the members of %s, and takes the same share of the queues.",
			s.Service, s.ClientID, s.Group).shownBy(shown...).blamingSetting("instanceName")
	},
}

// leftInQueue is a record of the key that the group had neither accepted nor sent back when the run was cut off.
func (an *anomaly) leftInQueue() event {
	switch {
	case len(an.unsettled) == 0, an.ack().answer.found(), an.ofKey.first(is(history.SendBack)).found():
		return noEvent
	case len(an.deliveries) > 0: // by an instance that was alone for a moment
		return an.at(an.deliveries[0].begin.Copy())
	}
	return an.stranded()
}

// readByTwo is two deliveries of one record to instances that were both alive.
func (an *anomaly) readByTwo() events {
	for i, a := range an.deliveries {
		for _, b := range an.deliveries[i+1:] {
			if death := an.deathAfter(a.begin); a.begin.Copy() == b.begin.Copy() && a.begin.Actor != b.begin.Actor && (!death.found() || death.seq > b.begin.seq) {
				return events{a.begin, b.begin}
			}
		}
	}
	return nil
}

var repeatInBatch = &rule{
	cause:   "repeat-in-batch",
	kinds:   duplicateEffect,
	summary: "Two copies of a message came in one batch, and the listener applied both",
	remedy:  "Dedupe each message by a unique key as it is applied. A look at the marks before the loop misses a copy in the same batch.",
	find: onRepeat(func(an *anomaly, first, second *application) *explanation {
		copies := filter(an.deliveries, func(d call) bool { return d.begin.Thread == first.thread })
		if first.thread != second.thread || len(copies) < 2 || an.h.TagOf(copies[0].begin.Event) != an.h.TagOf(copies[1].begin.Event) {
			return nil
		}
		source, shown := an.sourceOfRepeat(copies[0], copies[1])
		return because("The batch had it twice, because %s.", source).shownBy(copies[0].begin, copies[1].begin).shownBy(shown...).blamingSite(second.site)
	}),
}

var queueBlocked = &rule{
	cause:   "queue-blocked",
	kinds:   []checker.Kind{checker.LostMessage, checker.LostEffect, checker.Unsettled},
	summary: "An orderly listener keeps failing on one message, which holds up its whole queue",
	remedy:  "Set maxReconsumeTimes, which for an orderly consumer is unlimited, or park what the listener cannot handle in a table.",
	find: func(an *anomaly) *explanation {
		if len(an.unsettled) == 0 {
			return nil
		}
		waiting := an.stranded()
		answer := an.blockers().last(func(e event) bool {
			blocker := an.at(e.Cause)
			return an.Kind == checker.Unsettled || blocker.Group == an.group &&
				(an.isOwn(call{begin: blocker}) || waiting.found() && an.sameQueue(an.at(blocker.Copy()), waiting) && blocker.Copy() < waiting.seq)
		})
		if !answer.found() {
			return nil
		}
		blocker := an.at(answer.Cause)
		f := because("The listener had failed on %s %d times when the run was cut off. Nothing behind it in its queue is delivered meanwhile.", an.text(blocker.Key), blocker.Retries()+1)
		if answer.Kind == history.Abandoned {
			f = because("The listener panicked on %s. That ends the goroutine of its queue, while the client keeps the queue locked.", an.text(blocker.Key)).
				advising("Recover in the listener, and answer SuspendCurrentQueueAMoment.")
			answer = an.callOf(blocker).answer
		}
		return f.shownBy(blocker, waiting).blaming(answer).blamingSetting("maxReconsumeTimes")
	},
}

// blockers is the failures by which orderly listeners were holding up their queues as the run was cut off.
func (an *anomaly) blockers() events {
	const longestPause = time.Minute
	found := an.queueing.all(func(e event) bool { return an.text(e.Text()) == history.AbandonedInPanic && !an.deathAfter(e).found() })
	end, seen := an.unsettled[0], map[history.Seq]bool{}
	for e := end; e.found() && end.At-e.At <= longestPause; e = an.at(e.seq - 1) {
		record := an.at(e.Cause).Copy()
		if e.Kind != history.ConsumeAnswer || seen[record] {
			continue
		}
		seen[record] = true
		if e.Outcome == history.Retry && an.h.Facts.IsOrderly(an.text(e.Group)) {
			found = append(found, e)
		}
	}
	return found
}

// onAbandoned explains a message whose last delivery was given up on for that reason.
func onAbandoned(reason, why string) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		last := an.refusalShown()
		gone := an.abandonment(last, reason)
		if !gone.found() || an.ack().answer.found() {
			return nil
		}
		return because("%s", why).shownBy(last.begin, last.steps.first(isFailure), gone).blaming(last.answer)
	}
}

// refusalShown is the delivery at which the violation shows, or else the last that failed.
func (an *anomaly) refusalShown() call {
	if an.shown.Kind == history.Abandoned {
		return an.callOf(an.at(an.shown.Cause))
	}
	return an.lastRefusal()
}

// abandonment is where the client gave up on a delivery for that reason.
func (x *index) abandonment(d call, reason string) event {
	return d.steps.first(func(e event) bool {
		return e.Kind == history.Abandoned && e.Cause == d.begin.seq && x.text(e.Text()) == reason
	})
}

var retryIgnored = &rule{
	cause:   "retry-later-ignored",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "An orderly Go listener answered ConsumeRetryLater, which its client ignores",
	remedy:  "Answer SuspendCurrentQueueAMoment; in a script, SUSPEND.",
	find:    onAbandoned(history.AbandonedRetryLater, "The listener asked for a retry as a concurrent one does. The client went on to the next message, whose success moves the offset past this one."),
}

const unlessBroadcast = "If one instance is enough, set messageModel to CLUSTERING. Otherwise "

var broadcastDropped = &rule{
	cause:   "broadcast-dropped",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "A broadcast listener failed, and a broadcast is never retried",
	remedy:  unlessBroadcast + "make the consumer orderly, so that it retries in place, or retry inside the listener.",
	find: func(an *anomaly) *explanation {
		f := onAbandoned(history.AbandonedInBroadcast, "The listener failed. A broadcast group has no retry topic, so the client logged that and moved on.")(an)
		if f == nil {
			return an.sentBackInBroadcast()
		}
		refusal := an.refusalShown()
		if an.isTransient(refusal) { // the listener was right to ask for a retry
			f.blamingSite(site{event: noEvent}).blamingSetting("messageModel")
		}
		failures := refusal.steps.all(isFailure)
		if len(failures.all(func(e event) bool { return e.Label() == failures[0].Label() })) < 2 {
			return f
		}
		f.why += " The listener's own retries had run out."
		return f.advising(unlessBroadcast + "make the consumer orderly, so that it retries in place for as long as the failure lasts.")
	},
}

// sentBackInBroadcast explains a message that an instance handed back to the broker, from which no broadcast gets it again.
func (an *anomaly) sentBackInBroadcast() *explanation {
	last := an.lastRefusal()
	back := an.ofKey.after(last.begin).first(func(e event) bool {
		return e.Kind == history.SendBack && e.Actor == last.begin.Actor && e.Copy() == last.begin.Copy()
	})
	if !an.inBroadcast() || !back.found() || an.ack().answer.found() {
		return nil
	}
	f := because("The listener failed and the client kept the message, to send it back after consumeTimeout. A broadcast group reads no retry topic.").
		advising("Recover in the listener, and retry there.")
	if an.h.Facts.IsOrderly(an.Group) {
		f = because("The listener failed until maxReconsumeTimes was used up. The client then sent the message back, and moved on.").
			blamingSetting("maxReconsumeTimes").advising("Leave maxReconsumeTimes unset, so that the consumer retries in place for as long as the failure lasts.")
	}
	return f.shownBy(last.begin, last.steps.first(isFailure), back).blaming(last.answer)
}

const dedupeInInstance = "Make the effect safe to repeat, as setting an entry of a cache is, or keep a lasting mark for each instance. " +
	"A mark that the instances of a broadcast share lets only one of them apply it."

// inBroadcast reports whether each instance of the violation's group is meant to apply the message.
func (an *anomaly) inBroadcast() bool {
	return an.h.Facts.Broadcasts(an.Group)
}

// placeInBatch is a sentence that says where a delivery stood in its batch, or empty if it came alone.
func (an *anomaly) placeInBatch(d call) string {
	batch := an.h.BatchOf(d.begin.seq)
	if batch == nil {
		return ""
	}
	return fmt.Sprintf("The message was number %d in a batch of %d.", slices.Index(batch, d.begin.seq)+1, len(batch))
}

var startOffset = &rule{
	cause:   "start-offset",
	kinds:   lostMessageOrEffect,
	summary: "A consumer found no offset for a queue, and began past the message",
	remedy:  "Set consumeFromWhere to CONSUME_FROM_FIRST_OFFSET, and dedupe. Keep a broadcast consumer's offset file and address through a deploy.",
	find: func(an *anomaly) *explanation {
		record, unfinished := an.stranded(), noEvent
		if an.Kind == checker.LostEffect && !an.ack().answer.found() && len(an.deliveries) > 0 {
			unfinished = an.deliveries[len(an.deliveries)-1].begin
			record = an.at(unfinished.Copy())
		}
		skip := an.queueing.after(record).last(func(e event) bool {
			return e.Kind == history.Skipped && e.Group == an.group && an.sameQueue(e, record) && e.Offset() > record.Offset() &&
				(an.Instance == "" || an.text(e.Actor) == an.Instance)
		})
		if !skip.found() {
			return nil
		}
		f := because("The message had offset %d. %s took that queue with no offset stored, and consumeFromWhere had it begin at %d.", record.Offset(), an.text(skip.Actor), skip.Offset())
		if death := an.deathAfter(unfinished); death.found() && death.seq < skip.seq {
			f.why = an.text(death.Actor) + " went down before it had accepted the message. " + f.why
			f.shownBy(death)
		}
		return f.inOrder(record, skip).shownBy(unfinished).blamingSetting("consumeFromWhere")
	},
}

var timerDropped = &rule{
	cause:   "timer-dropped",
	kinds:   lostMessage,
	summary: "The broker's store was busy when a timer fell due, and the message was dropped after three tries",
	remedy:  "Set timerEnableRetryUntilSuccess=true, and have a job look for what is overdue.",
	find: func(an *anomaly) *explanation {
		dropped := an.ofKey.last(func(e event) bool {
			return e.Kind == history.DelayDropped && e.Topic == an.topic && an.at(e.Message).Kind == history.Sent
		})
		if !dropped.found() {
			return nil
		}
		return because("When the timer fell due, the broker failed three times to append the message. It then dropped it, and told nobody.").
			shownBy(an.at(dropped.Copy()), dropped).blamingSetting("timerEnableRetryUntilSuccess")
	},
}

var timerRefused = &rule{
	cause:   "timer-refused",
	kinds:   lostMessage,
	summary: "The broker refuses a timer that is over timerMaxDelaySec, or any if timerWheelEnable is off",
	remedy:  "Raise timerMaxDelaySec, or send a shorter timer whose listener sets the next.",
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		facts, failure := &an.h.Facts, an.ofKey.after(attempt).first(isFailedAttempt)
		var f *explanation
		switch {
		case attempt.Timer() == 0 || attempt.DelayLevel() > 0 || facts.IgnoresTimers || !failure.found():
			return nil
		case facts.RefusesTimers:
			f = because("With timerWheelEnable off, the broker refuses every timer, however often it is sent.").
				blamingSetting("timerWheelEnable").advising("Set timerWheelEnable=true, or use a delay level.")
		case facts.LongestTimer > 0 && attempt.Timer() > facts.LongestTimer:
			f = because("Its timer of %v is over timerMaxDelaySec, which allows %v, so the broker refuses it.", attempt.Timer(), facts.LongestTimer).
				blamingSetting("timerMaxDelaySec")
		default:
			return nil
		}
		return f.shownBy(failure).blaming(attempt)
	}),
}

var timerIgnored = &rule{
	cause:   "timer-ignored",
	kinds:   []checker.Kind{checker.EarlyDelay},
	summary: "A timer message was sent to a 4.9 broker, which delivers it at once",
	remedy:  "Use a delay level, or a 5.x broker.",
	find: func(an *anomaly) *explanation {
		send := an.at(an.shown.Cause)
		if send.Timer() == 0 || !an.h.Facts.IgnoresTimers {
			return nil
		}
		return because("To this broker the timer is a property like any other.").blaming(send)
	},
}

var unconfirmedSend = &rule{
	cause:   "unconfirmed-send",
	kinds:   lostMessage,
	summary: "A one-way or asynchronous send never reached the log, and nothing sent it again",
	remedy:  "Send it synchronously from a local message table, or as a transactional message.",
	find: func(an *anomaly) *explanation {
		send := an.ofKey.last(func(e event) bool { return isSend(e) && e.Topic == an.topic })
		if !send.found() {
			return an.unstarted()
		}
		manner := send.Manner()
		if !manner.Async && !manner.OneWay || an.ofKey.first(func(e event) bool { return e.Kind.IsAppend() && e.Message == send.Message }).found() {
			return nil
		}
		f := because("The send was asynchronous, so its caller had gone on. The broker never stored it.")
		if manner.OneWay {
			f = because("The send was one-way, and the broker never stored it. Such a send has no reply, and is not retried.")
		}
		return an.advisingRelay(f).shownBy(an.ofKey.after(send).first(is(history.SendFailed))).blaming(send)
	},
}

// unstarted explains a send whose caller went on, and that never came to an attempt.
func (an *anomaly) unstarted() *explanation {
	send := an.sendWith(func(s *history.Send) bool { return s.Unawaited })
	if send == nil {
		return nil
	}
	f := because("The caller did not wait for the send, which never reached a broker.")
	return an.advisingRelay(f).shownBy(an.origin(send.Thread)).blamingSite(site{step: send, event: noEvent})
}

// advisingRelay is for code that sends from a table already.
func (an *anomaly) advisingRelay(f *explanation) *explanation {
	if an.queuedFor() != nil {
		f.advising("Send synchronously, and mark the row as sent only once the broker has acknowledged its message.")
	}
	return f
}
