package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that never reached the broker.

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
			if failure := an.mishandled(ack); failure.found() && !ack.steps.first(isCommit).found() {
				f := because("A step of the listener that should send it failed, and it answered ACK with nothing committed or sent.")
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
		calls := an.callsOfSender()
		if len(calls) == 0 || len(an.acksOfSender()) > 0 || len(an.unsettled) > 0 {
			return nil
		}
		last := calls[len(calls)-1]
		how, shown := an.interruption(last)
		end := an.ofKey.after(last.begin).last(is(history.DeadLetter, history.RecordLost, history.SendBackFailed, history.DelayDropped, history.Abandoned))
		if !shown.found() {
			return nil
		}
		return because("A listener of %s was to send it, on a message from %s, and %s. That message was never acknowledged, and was not delivered again.",
			an.text(last.begin.Group), an.text(last.begin.Topic), how).shownBy(last.begin, shown, last.answer, end).blamingSite(an.usualStep().site()).
			advising("Mend the loss on the earlier topic. Or write the message to a table with the listener's other writes, and relay it.").as(lostUpstream)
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

func (an *anomaly) acksOfSender() []call {
	return slices.DeleteFunc(an.callsOfSender(), func(c call) bool { return c.answer.Outcome != history.Ack })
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

var commitThenSend = &rule{
	cause:   "commit-then-send",
	kinds:   lostMessage,
	summary: "The order was committed first, and the send that should follow failed or never ran",
	remedy:  "Commit inside a transactional send, or write the message to a table in the same transaction and relay it.",
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		bySender := an.ofKey.first(func(e event) bool { return isCommit(e) && an.produces(an.serviceOf(e.Actor)) })
		commit := an.thread(attempt).last(isCommit).or(bySender).or(an.ofKey.first(isCommit))
		if due := an.eventOf(cmp.Or(an.turn, an.due())); due.found() && (due.Thread == commit.Thread || !commit.found()) {
			commit = due
		}
		failure := an.thread(attempt.or(commit)).last(an.isFailedSend)
		reply, death := an.replyTo(commit), an.deathAfter(an.origin(commit.Thread))
		switch done := an.thread(commit).last(is(history.RequestDone, history.ConsumeAnswer)); {
		case !commit.found():
			return nil
		case an.isRelayed():
			return an.unqueued(commit)
		case !failure.found() && an.isLeftToConsumer(commit):
			return nil
		case failure.found() && failure.seq < commit.seq:
			return because("The send failed with %s, the order was committed all the same, and nothing sent it again.", an.text(failure.Text())).
				inOrder(failure, commit).blaming(failure).involving(site{event: an.writeBehind(commit)})
		case failure.found():
			return because("The order was committed, the send failed with %s, and nothing sent it again.", an.text(failure.Text())).
				shownBy(attempt).inOrder(commit, failure).blaming(failure).involving(site{event: an.writeBehind(commit)})
		case !done.found() && death.found():
			return an.blamingSend(because("The order was committed, and %s died before its message reached the broker.", an.text(death.Actor)).
				shownBy(commit, attempt, death), attempt, commit)
		case isFailure(reply):
			return an.blamingSend(because("The commit was applied, but its caller saw an error and never sent the message.").
				shownBy(commit, done), attempt, reply)
		case done.Text() != 0:
			return because("The order was committed, and then its handler failed before its message was stored: %s.", an.text(done.Text())).
				shownBy(commit, an.thread(commit).after(commit).last(isFailure)).blaming(done)
		default:
			return nil
		}
	}),
}

// isFailedSend passes over a send to another topic than that of a lost message.
func (an *anomaly) isFailedSend(e event) bool {
	return e.Kind == history.SendFailed && (an.Kind != checker.LostMessage || cmp.Or(e.Topic, an.at(e.Cause).Topic) == an.topic)
}

// failedSend is a thread's last send of the key that failed, with or without an attempt, or nil.
func (an *anomaly) failedSend(thread int32) *history.Step {
	return an.sendWith(func(s *history.Send) bool { return s.Thread == thread && s.Failed })
}

// sendWith is the last plain send of the violation's message that passes the test, or nil.
func (an *anomaly) sendWith(wanted func(*history.Send) bool) *history.Step {
	send := lastOf(an.data().Sends, func(s *history.Send) bool {
		return s.Key == an.Key && (an.Kind != checker.LostMessage || s.Topic == an.Topic && (an.Tag == "" || s.Tag == an.Tag)) && wanted(s)
	})
	if send == nil {
		return nil
	}
	return send.Step
}

// blamingSend blames the attempt, or else the send that never ran, which was to follow that step.
func (an *anomaly) blamingSend(f *explanation, attempt, step event) *explanation {
	if u := an.usualStep(); !attempt.found() && u.made.found() {
		return f.blamingSite(u.site()).involving(site{event: step})
	}
	return f.blaming(attempt.or(step))
}

// isLeftToConsumer reports whether the send is for a consumer in another service than the one that made the commit.
func (an *anomaly) isLeftToConsumer(commit event) bool {
	u := an.usualStep()
	return u.by().Kind == history.Consumed && u.run.serviceOf(u.by().Actor) != an.serviceOf(an.origin(commit.Thread).Actor)
}

// isRelayed reports whether it is for a job to send the message.
func (an *anomaly) isRelayed() bool {
	u := an.usualStep()
	return u.made.found() && u.run.inBackground(u.made.Thread)
}

// unqueued explains an order that was committed without the row that a job relays.
func (an *anomaly) unqueued(commit event) *explanation {
	u, c := an.usualStep(), an.callOf(an.origin(commit.Thread))
	entry := lastOf(u.run.data().Writes, func(w *write) bool {
		return w.Lasted != 0 && w.Since < u.made.seq && u.run.origin(w.Thread).Kind == c.begin.Kind && u.run.looksFor(u.made.Thread, w)
	})
	how, shown := an.interruption(c)
	if entry == nil || !shown.found() {
		return nil
	}
	if slices.ContainsFunc(an.lastingWrites(commit.Thread), func(w *write) bool { return w.Statement == entry.Statement && names(w, an.Key) }) {
		return because("The order was committed with its entry in %s, and the job never sent it.", describeTable(entry)).shownBy(commit).as(unknownCause)
	}
	if isFailure(shown) && shown.seq < commit.seq {
		return because("The write to %s failed, and %s committed the order without it, so the job had nothing to send.", describeTable(entry), an.who(commit.Thread)).
			inOrder(shown, commit).blamingSite(an.siteOfCatch(shown)).involving(site{event: shown}).advising("Let that failure roll the order back.").as(partialCommit)
	}
	return because("%s committed the order, and %s with no write to %s that lasted, so the job had nothing to send.", capital(an.who(commit.Thread)), how, describeTable(entry)).
		shownBy(commit, shown).blamingSite(site{step: entry.Step, event: noEvent}).involving(site{event: an.writeBehind(commit)}).
		advising("Make that write in the order's own transaction, to a table of the same database.")
}

var neverSent = &rule{
	cause:      "never-sent",
	kinds:      lostMessage,
	summary:    "The key is owed, and no message for it was stored in the topic",
	remedy:     "Send the message on this path too or, if none is due, correct the ground truth.",
	needsTruth: true,
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		f := because("Nothing was ever sent to %s for this key.", an.Topic)
		if attempt.found() {
			f = because("No send of this key to %s was stored, and yet it is owed.", an.Topic)
		}
		if due := cmp.Or(an.turn, an.due()); due != nil {
			f.blamingSite(an.siteOfTurn(due)).involving(an.usualStep().site())
		}
		return f.shownBy(an.ofKey.first(is(history.Request)), an.ofKey.first(isCommit), attempt,
			an.ofKey.last(is(history.SendFailed, history.RequestDone)))
	}),
}

var laterStepUnsent = &rule{
	cause:   "later-step-unsent",
	kinds:   []checker.Kind{checker.LostEffect},
	summary: "A later step of the order was committed, and the message for that step never reached the broker",
	remedy:  "Send each step's message as safely as the first: commit inside a transactional send, or relay it from a table.",
	find: func(an *anomaly) *explanation {
		if !an.later || len(an.deliveries) > 0 {
			return nil
		}
		message := *an
		message.Kind = checker.LostMessage
		message.gather()
		r, f := message.tryRules(checker.LostMessage)
		if f == nil {
			return nil
		}
		if r == neverSent {
			f.why = "No message for it was stored."
		} else if r != commitThenSend {
			f.as(r)
		}
		f.why = fmt.Sprintf("An earlier message was delivered, but a change by %s called for another. %s", an.who(an.turn.Thread), f.why)
		return f.shownBy(an.eventOf(an.turn))
	},
}

// onUnsent applies find, with the last attempt if there was one, where no send of
// the key to the topic was acknowledged or left a record that could be delivered.
func onUnsent(find func(an *anomaly, attempt event) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		arrived := an.ofKey.first(func(e event) bool {
			if e.Kind == history.SendAcked {
				return e.Outcome == history.OK && an.at(e.Cause).Topic == an.topic
			}
			return (isConsumable(e) || e.Kind == history.Delayed) && e.Topic == an.topic && !an.lossOf(e).found()
		})
		if arrived.found() || an.tx.local.begin.found() {
			return nil
		}
		return find(an, an.ofKey.last(func(e event) bool { return isSend(e) && e.Topic == an.topic }))
	}
}

// produces reports whether a service has a producer for the violation's topic.
func (an *anomaly) produces(service string) bool {
	return slices.ContainsFunc(an.h.Facts.Producers, func(p history.Producer) bool { return p.Service == service && p.Topic == an.Topic })
}

func (x *index) serviceOf(actor history.Name) string {
	for _, instance := range x.h.Facts.Instances {
		if instance.Name == x.text(actor) {
			return instance.Service
		}
	}
	return ""
}
