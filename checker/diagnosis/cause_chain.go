package diagnosis

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that a consumer of an earlier topic should have sent.

var lostUpstream = &rule{
	cause:   "lost-upstream",
	kinds:   lostMessage,
	summary: "The service that should send this message never handled the one that sets it off",
	remedy:  "Mend the loss on the earlier topic.",
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		u := an.usualStep()
		for _, s := range an.h.Facts.Subscriptions {
			sends := an.produces(s.Service) || u.by().Kind == history.Consumed && u.run.text(u.by().Group) == s.Group
			ofGroup := func(kind history.Kind) event {
				return an.ofKey.first(func(e event) bool { return e.Kind == kind && an.text(e.Group) == s.Group })
			}
			owed := ofGroup(history.FinalOwed)
			if !attempt.found() && s.Topic != an.Topic && sends && owed.Outcome == history.Yes && !ofGroup(history.Consumed).found() {
				return because("%s sends to %s, and was itself never given this key from %s.", s.Service, an.Topic, s.Topic).shownBy(owed)
			}
		}
		return nil
	}),
}

// droppedUpstream is for a consumer that should have sent the message, failed with nothing done, and acknowledged.
var droppedUpstream = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		u := an.usualStep()
		if attempt.found() || u.run != nil && (!u.made.found() || u.run.callOf(u.by()).steps.first(isFailure).found()) {
			return nil // with no faults it does not send either, or sends in spite of a failure
		}
		for _, ack := range an.acksOfSender() {
			if failure := an.mishandled(ack); failure.Kind == history.SQL && !ack.steps.first(isCommit).found() {
				f := because("A step of the listener that should send it failed. It committed nothing, did not send it, and answered ACK.")
				return an.blamingMishandling(f.shownBy(ack.begin, failure, ack.answer), ack, failure).
					involving(u.site()).advising("Have that listener retry each message that it has failed to handle.").as(lostUpstream)
			}
		}
		return nil
	}),
}

// retryLostUpstream is for a consumer that never acknowledged, and so could count on another delivery to send the message.
var retryLostUpstream = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, _ event) *explanation {
		calls, task := an.callsOfSender(), "send it"
		if an.isRelayed() {
			calls, task = an.callsFeedingRelay(), "leave it for a job to send"
		}
		if len(calls) == 0 || slices.ContainsFunc(calls, isAcked) || len(an.unsettled) > 0 {
			return nil
		}
		last := calls[len(calls)-1]
		how, shown := an.interruption(last)
		end := an.ofKey.after(last.begin).last(is(history.DeadLetter, history.RecordLost, history.SendBackFailed, history.DelayDropped, history.Abandoned))
		if f := an.unmended(end); f != nil {
			return f.involving(an.usualStep().site()).as(notMended)
		} else if !shown.found() {
			return nil
		}
		f := because("A listener of %s was to %s, on a message from %s, and %s. That message was never acknowledged, and was not delivered again.",
			an.text(last.begin.Group), task, an.text(last.begin.Topic), how).shownBy(last.begin, shown, last.answer, end)
		if !end.found() {
			return f.as(unknownCause)
		}
		return f.as(lostUpstream)
	}),
}

// unforwarded is for a consumer that should have sent the message. It had its redeliveries for
// that, so the mistake is in the delivery that was acknowledged.
var unforwarded = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		for _, ack := range an.acksOfSender() {
			if f := an.ackedUnsent(ack); f != nil {
				return f.involving(an.usualStep().site()).as(commitThenSend)
			}
		}
		return nil
	}),
}

// callsOfSender is the deliveries of the key to the consumer, if any, that should have sent the message.
// With no run to compare, that is any whose service produces the topic.
func (an *anomaly) callsOfSender() (calls []call) {
	group := an.origin(an.eventOf(cmp.Or(an.turn, an.due())).Thread).Group
	if u := an.usualStep(); u.made.found() {
		group = an.name(u.run.text(u.by().Group))
	}
	for _, begin := range an.ofKey.all(is(history.Consumed)) {
		if begin.Group == group || an.usualRun() == nil && begin.Topic != an.topic && an.produces(an.serviceOf(begin.Actor)) {
			calls = append(calls, an.callOf(begin))
		}
	}
	return calls
}

func (an *anomaly) acksOfSender() []call { return filter(an.callsOfSender(), isAcked) }

// callsFeedingRelay is the deliveries of the key to the service whose job sends the message, unless that has committed something for the key.
func (an *anomaly) callsFeedingRelay() (calls []call) {
	u := an.usualStep()
	ofService := an.ofKey.all(func(e event) bool { return an.serviceOf(e.Actor) == u.run.serviceOf(u.made.Actor) })
	if ofService.first(isCommit).found() {
		return nil
	}
	for _, begin := range ofService.all(is(history.Consumed)) {
		calls = append(calls, an.callOf(begin))
	}
	return calls
}

func (an *anomaly) ackedUnsent(ack call) *explanation {
	if send := an.failedSend(ack.begin.Thread); send != nil {
		return because("The send failed, and the listener answered ACK, so nothing sent it again.").
			blamingSite(site{step: send, event: ack.steps.last(an.isFailedSend)}).involving(site{event: ack.answer}).
			advising("Answer RETRY when the send fails, and send on the path that finds the work done too.")
	}
	g, found := an.wentBy(ack)
	if !found || ack.steps.first(isSend).found() {
		return nil
	}
	first := an.callOf(an.origin(g.mark.Thread))
	how, shown := an.interruption(first)
	if shown = first.steps.last(is(history.SendFailed)).or(shown); first.begin.Group != ack.begin.Group || !shown.found() {
		return nil
	}
	return because("One delivery wrote %s, and %s before its message was stored. Another found that, and acknowledged without sending.", itemOf(g.mark), how).
		shownBy(shown, ack.begin, an.lasting(g.mark), ack.answer).blamingSite(an.siteOfRead(g.read)).decidedAt(an.skipAfter(g.read)).involving(an.siteOfWrite(g.mark)).
		advising("Send the message on the path that finds the work done too, and let its consumer dedupe.")
}

// isLeftToConsumer reports whether the send is for a consumer in another service than the one that made the commit.
func (an *anomaly) isLeftToConsumer(commit event) bool {
	u := an.usualStep()
	return u.by().Kind == history.Consumed && u.run.serviceOf(u.by().Actor) != an.serviceOf(an.origin(commit.Thread).Actor)
}
