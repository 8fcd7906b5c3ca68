package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that a consumer of an earlier topic should have sent.

var lostUpstream = &rule{
	cause:   "lost-upstream",
	kinds:   lostMessage,
	summary: "The service that should send this message never handled the one that sets it off",
	remedy:  "Mend the loss on the earlier topic.",
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		for _, s := range an.triggers() {
			if f := an.neverGiven(s); f != nil && !attempt.found() {
				return f
			}
		}
		return nil
	}),
}

// neverGiven explains a message whose sender did not get the one that sets it off by that subscription, or returns nil.
func (an *anomaly) neverGiven(s history.Subscription) *explanation {
	ofGroup := func(kind history.Kind) test {
		return func(e event) bool { return e.Kind == kind && an.text(e.Group) == s.Group }
	}
	if an.ofKey.first(ofGroup(history.Consumed)).found() {
		return nil
	}
	answers := an.ofKey.all(ofGroup(history.FinalOwed))
	what, owed := "this key", answers.first(anything)
	if an.ofOrder().first(ofGroup(history.Consumed)).found() { // for another step
		what = "the message for this step"
		if an.Tag != "" {
			if owed = answers.first(func(e event) bool { return e.Has(history.ByTag) }); !owed.found() {
				return nil
			}
		}
	}
	f := because("%s sends to %s, and was itself never given %s from %s.", s.Service, an.Topic, what, s.Topic)
	switch {
	case owed.Outcome == history.Yes:
		return f.shownBy(owed)
	case owed.Outcome != history.No && an.isUsualTrigger(s):
		return an.withEarlierLoss(f, s)
	default:
		return nil
	}
}

// isUsualTrigger reports whether, with no faults, the message is sent on a delivery of the same key by that subscription.
func (an *anomaly) isUsualTrigger(s history.Subscription) bool {
	u := an.usualStep()
	by := u.by()
	return by.Kind == history.Consumed && by.Key == u.made.Key && u.run.text(by.Key) == an.Key && u.run.text(by.Group) == s.Group && u.run.text(by.Topic) == s.Topic
}

// withEarlierLoss adds why a subscription was sent nothing. With no ground truth, it has no finding of its own to tell that.
func (an *anomaly) withEarlierLoss(f *explanation, s history.Subscription) *explanation {
	earlier := an.open(checker.Violation{Kind: checker.LostMessage, Key: an.Key, Group: s.Group, Topic: s.Topic, At: an.At})
	if an.later || !earlier.isUnsent() {
		return f
	}
	r, loss := earlier.tryRules(checker.LostMessage)
	if loss == nil || r == unknownCause {
		return f
	}
	loss.why = fmt.Sprintf("%s On the way to %s: %s", f.why, s.Topic, loss.why)
	return loss.advising(cmp.Or(loss.remedy, r.remedy)).as(nil) // the cause stays that of the caller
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

// unappliedUpstream is for a consumer that left nothing for a job to send, and whose own effect is missing too.
var unappliedUpstream = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		if attempt.found() || !an.isRelayed() || an.waitsInMemory() {
			return nil
		}
		for _, ack := range filter(an.callsFeedingRelay(), isAcked) {
			for _, v := range an.violations() {
				if v.Kind == checker.LostEffect && v.Key == an.Key && v.Group == an.text(ack.begin.Group) {
					return because("A job of %s sends to %s, and that service committed nothing for it to send: %s.", an.usualStep().service(), an.Topic, an.open(v).story()).
						shownBy(ack.begin, ack.answer, an.at(v.At)).advising(fmt.Sprintf("Mend the %s in %s.", v.Kind, v.Group)).as(lostUpstream)
				}
			}
		}
		return nil
	}),
}

// retryLostUpstream is for a consumer that never acknowledged, and so could count on another delivery to send the message.
var retryLostUpstream = &rule{
	kinds: lostMessage,
	find:  onUnsent(func(an *anomaly, _ event) *explanation { return an.neverAcked() }),
}

func (an *anomaly) neverAcked() *explanation {
	calls, task := an.callsOfSender(), "send it"
	if an.isRelayed() {
		calls, task = an.callsFeedingRelay(), "leave it for a job to send"
	}
	if len(calls) == 0 || slices.ContainsFunc(calls, isAcked) || len(an.unsettled) > 0 || an.isNeverTried() {
		return nil
	}
	last := calls[len(calls)-1]
	how, shown := an.interruption(last)
	end := an.ofKey.after(last.begin).last(func(e event) bool {
		return e.Kind == history.DeadLetter && e.Group == last.begin.Group || is(history.RecordLost, history.SendBackFailed, history.DelayDropped, history.Abandoned)(e)
	})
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
	if an.throwsAnyway(last.answer) {
		an.blamingThrow(f, last.answer).advising("Fix that listener, and redrive its dead letters.")
	}
	return an.notingReader(f, end).as(lostUpstream)
}

// throwsAnyway reports whether an answer is a failure that the key meets with no faults too.
func (an *anomaly) throwsAnyway(answer event) bool {
	run := an.usualRun()
	return isThrown(answer) && run != nil && run.about(an.Key).first(func(e event) bool {
		return e.Kind == answer.Kind && run.text(e.Text()) == an.text(answer.Text())
	}).found()
}

func (an *anomaly) blamingThrow(f *explanation, answer event) *explanation {
	f.why += fmt.Sprintf(" It fails with no faults too: %s.", an.text(answer.Text()))
	return f.blaming(answer)
}

// emptyTransaction is for a message that was owed before its transactional send began, and whose
// listener committed nothing. The check is then right not to answer COMMIT.
var emptyTransaction = &rule{
	kinds: lostMessage,
	find: func(an *anomaly) *explanation {
		local, commit := an.tx.local, an.tx.commit
		if !local.begin.found() || local.answer.Outcome == history.Commit || commit.seq > local.begin.seq || an.tx.broker.first(is(history.Committed)).found() {
			return nil
		}
		caller, due := an.callOf(an.origin(local.begin.Thread)), an.eventOf(an.calledFor())
		if !due.found() || due.seq > local.begin.seq {
			return nil
		}
		cause := lostUpstream
		if caller.begin.Kind != history.Consumed {
			cause = commitThenSend
		}
		f := because("The message was owed before its transactional send began, and the listener of that send committed nothing.").
			inOrder(due, local.begin).shownBy(caller.answer).as(cause)
		_, failure := an.interruption(local)
		switch {
		case an.throwsAnyway(local.answer):
			return an.blamingThrow(f, local.answer).advising("Fix that listener. The send does not throw when its listener does, so take it for done only if its state is COMMIT.")
		case commit.found() || cause != lostUpstream:
			return nil // a check could have found the caller's commit
		case !isAcked(caller):
			return cmp.Or(an.ackedUnsent(), an.neverAcked(), f.as(unknownCause))
		case failure.found() || isThrown(local.answer):
			f.why += fmt.Sprintf(" It had failed, and %s answered ACK all the same.", an.text(caller.begin.Group))
			return f.blaming(caller.answer).involving(site{event: failure.or(local.answer)}).
				advising("Answer RETRY unless the state of the send is COMMIT. The send does not throw when its listener fails.")
		default:
			f.why += fmt.Sprintf(" It answered %v, with no failure.", local.answer.Outcome)
			return f.blaming(local.answer).as(unknownCause)
		}
	},
}

// unforwarded is for a consumer that should have sent the message. It had its redeliveries for
// that, so the mistake is in the delivery that was acknowledged.
var unforwarded = &rule{
	kinds: lostMessage,
	find:  onUnsent(func(an *anomaly, _ event) *explanation { return an.ackedUnsent() }),
}

func (an *anomaly) ackedUnsent() *explanation {
	if an.isNeverTried() {
		return nil
	}
	for _, ack := range an.acksOfSender() {
		for _, find := range []func(call) *explanation{an.ackedFailedSend, an.skippedByMark, an.skippedAsRepeat} {
			if f := find(ack); f != nil {
				return f.involving(an.usualStep().site())
			}
		}
	}
	return nil
}

func (an *anomaly) ackedFailedSend(ack call) *explanation {
	send, failure := an.failedSend(ack.begin.Thread), ack.steps.last(func(e event) bool { return an.isFailedSend(e) && an.text(e.Key) == an.Key })
	if send == nil && an.at(failure.Cause).Kind != history.HalfSent {
		return nil
	}
	return because("The send failed, and the listener answered ACK, so nothing sent it again.").
		blamingSite(site{step: send, event: failure}).involving(site{event: ack.answer}).
		advising("Answer RETRY when the send fails, and send on the path that finds the work done too.").as(commitThenSend)
}

func (an *anomaly) skippedByMark(ack call) *explanation {
	g, found := an.wentBy(ack)
	if !found || ack.steps.first(an.isAttempt).found() {
		return nil
	}
	first := an.callOf(an.origin(g.mark.Thread))
	how, shown := an.interruptedSend(first)
	if first.begin.Group != ack.begin.Group || !shown.found() {
		return nil
	}
	return because("One delivery wrote %s, and %s before its message was stored. Another found that, and acknowledged without sending.", itemOf(g.mark), how).
		shownBy(shown, ack.begin, an.lasting(g.mark), ack.answer).blamingSite(an.siteOfRead(g.read)).decidedAt(an.skipAfter(g.read)).involving(an.siteOfWrite(g.mark)).
		advising("Send the message on the path that finds the work done too, and let its consumer dedupe.").as(commitThenSend)
}

// skippedAsRepeat is for a retry that went well and did not send, though it read nothing that another had written of the order.
func (an *anomaly) skippedAsRepeat(ack call) *explanation {
	refused := filter(an.callsOfSender(), func(c call) bool { return c.answer.found() && !isAcked(c) && c.answer.seq < ack.begin.seq })
	_, informed := an.wentBy(ack)
	if len(refused) == 0 || informed || !an.usualStep().made.found() || ack.steps.first(func(e event) bool { return an.isAttempt(e) || isFailure(e) }).found() {
		return nil
	}
	_, failure := an.interruptedSend(refused[0])
	return because("One delivery failed before its message was stored. The retry read nothing that it had written, and was acknowledged without sending.").
		inOrder(refused[0].begin, failure, ack.begin).blaming(ack.answer).decidedAt(an.turnFromSend(ack)).
		advising("Send the message on every delivery, and let its consumer dedupe. Neither the memory of a process nor the retry count proves that it was sent.").as(retrySkipped)
}

// interruptedSend is interruption, shown by the failure of a send if there was one.
func (an *anomaly) interruptedSend(c call) (string, event) {
	how, shown := an.interruption(c)
	return cmp.Or(how, "it failed"), c.steps.last(is(history.SendFailed)).or(shown)
}

// turnFromSend is the branch by which a call left the path that leads to the send with no faults, or nil.
func (an *anomaly) turnFromSend(c call) *history.Branch {
	send := an.usualStep().step
	return lastOf(an.departures(c.begin.Thread, 0, never), func(b *history.Branch) bool { return send != nil && b.Line <= send.Line })
}
