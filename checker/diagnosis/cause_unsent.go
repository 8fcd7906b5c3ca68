package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that never reached the broker.

var commitThenSend = &rule{
	cause:   "commit-then-send",
	kinds:   lostMessage,
	summary: "The order was committed first, and the send that should follow failed or never ran",
	remedy:  "Commit inside a transactional send, or write the message to a table in the same transaction and relay it.",
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		bySender := an.ofKey.first(func(e event) bool { return isCommit(e) && an.produces(an.serviceOf(e.Actor)) })
		commit := an.thread(attempt).last(isCommit).or(bySender).or(an.ofKey.first(isCommit))
		if due := an.eventOf(an.calledFor()); due.found() && (due.Thread == commit.Thread || !commit.found()) {
			commit = due
		}
		failure := an.thread(attempt.or(commit)).last(an.isFailedSend)
		reply, death := an.replyTo(commit), an.deathAfter(an.origin(commit.Thread))
		switch done := an.thread(commit).last(is(history.RequestDone, history.ConsumeAnswer)); {
		case !commit.found() || an.isNeverTried():
			return nil
		case an.isRelayed() && !an.waitsInMemory():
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

// lostFromMemory is for a call that ended well, and left the send to a job that knows of it only from the memory of their process.
var lostFromMemory = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		if !an.waitsInMemory() || an.ofKey.first(an.isFailedSend).found() {
			return nil
		}
		u, answer := an.usualStep(), an.inSendingService().last(is(history.RequestDone, history.ConsumeAnswer))
		death := an.deathAfter(answer)
		if !death.found() || isThrown(answer) || answer.Outcome == history.Retry || an.departure(answer.Thread, 0, never) != nil {
			return nil
		}
		f := because("%s left the send to %s, which finds its work in no table or Redis key, and so in memory. %s went down before the message reached the broker.",
			capital(an.who(answer.Thread)), u.run.who(u.made.Thread), an.text(death.Actor)).inOrder(answer, death).shownBy(attempt).as(commitThenSend)
		if answer.Kind == history.RequestDone {
			return f.blamingSite(u.site())
		}
		return f.blaming(answer).involving(u.site()).advising("Send the message, or write it to a table that a job relays, before you answer ACK.")
	}),
}

// isAttempt reports whether e tries to send the key to the violation's topic.
func (an *anomaly) isAttempt(e event) bool {
	return isSend(e) && e.Topic == an.topic && an.text(e.Key) == an.Key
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
		due := an.calledFor()
		f.shownBy(an.ofKey.first(is(history.Request)), an.ofKey.first(isCommit), an.eventOf(due), attempt, an.ofKey.last(is(history.SendFailed, history.RequestDone)))
		if acks := an.acksOfSender(); len(acks) > 0 && !attempt.found() {
			return an.endingIn(f, acks[0])
		}
		if due != nil && an.isPathOfSend(due) {
			return f.blamingSite(an.siteOfTurn(due)).involving(an.usualStep().site())
		}
		return f.advising(findTheSender)
	}),
}

const findTheSender = "Check that some code sends it, to this topic and under this key, and that a job which is to relay it runs and finds its row. " +
	"If none is due, correct the ground truth."

// isPathOfSend reports whether the call that made a message due is the one to send it, for all that is
// known: no consumer or job is, its service can, and it has written nothing else that one might relay.
func (an *anomaly) isPathOfSend(due *history.Turn) bool {
	service := an.serviceOf(an.origin(due.Thread).Actor)
	if an.sendingGroup() != 0 || an.isRelayed() {
		return false
	}
	if u := an.usualStep(); u.made.found() {
		return u.service() == service
	}
	return an.produces(service) && !slices.ContainsFunc(an.lastingWrites(due.Thread), func(w *write) bool {
		return isAddition(w) && names(w, an.Key) && !slices.Contains(due.Writes, w)
	})
}

// endingIn adds what the delivery did that should have sent the message. It has a line only if that listener is seen to send it with no faults.
func (an *anomaly) endingIn(f *explanation, ack call) *explanation {
	u, other := an.usualStep(), ack.steps.last(isSend)
	f.why += fmt.Sprintf(" %s was given it from %s, ", an.text(ack.begin.Group), an.text(ack.begin.Topic))
	if other.found() {
		f.why += fmt.Sprintf("sent %s to %s, ", an.text(other.Key), an.text(other.Topic))
	}
	f.why += "and answered ACK."
	f.shownBy(ack.begin, ack.steps.last(isCommit), other, ack.answer)
	if !u.made.found() || other.Topic == an.topic {
		return f.advising(findTheSender)
	}
	return f.blaming(ack.answer).decidedAt(an.turnFromSend(ack)).involving(u.site())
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

// onUnsent applies find, with the last attempt if there was one, to a message that isUnsent.
func onUnsent(find func(an *anomaly, attempt event) *explanation) func(*anomaly) *explanation {
	return func(an *anomaly) *explanation {
		if !an.isUnsent() {
			return nil
		}
		return find(an, an.ofKey.last(an.isAttempt))
	}
}

// isUnsent reports whether no send of the key to the topic was acknowledged or left a record that could be delivered.
func (an *anomaly) isUnsent() bool {
	return !an.tx.local.begin.found() && !an.ofKey.first(func(e event) bool {
		if e.Kind == history.SendAcked {
			return e.Outcome == history.OK && an.at(e.Cause).Topic == an.topic && !an.isForwardedHalf(an.at(e.Cause))
		}
		return (isConsumable(e) || e.Kind == history.Delayed) && e.Topic == an.topic && !an.lossOf(e).found()
	}).found()
}

func (x *index) serviceOf(actor history.Name) string {
	for _, instance := range x.h.Facts.Instances {
		if instance.Name == x.text(actor) {
			return instance.Service
		}
	}
	return ""
}
