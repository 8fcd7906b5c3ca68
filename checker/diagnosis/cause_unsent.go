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
		if acks, send := an.acksOfSender(), an.usualStep().step; len(acks) == 1 && send != nil {
			f.decidedAt(lastOf(an.departures(acks[0].begin.Thread, 0, never), func(b *history.Branch) bool { return b.Line <= send.Line }))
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
