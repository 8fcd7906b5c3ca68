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
	summary: "The service that should send this message was never given the one that sets it off",
	remedy:  "Mend the loss on the earlier topic.",
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		for _, s := range an.h.Facts.Subscriptions {
			ofGroup := func(kind history.Kind) event {
				return an.ofKey.first(func(e event) bool { return e.Kind == kind && an.text(e.Group) == s.Group })
			}
			owed := ofGroup(history.FinalOwed)
			if !attempt.found() && s.Topic != an.Topic && an.produces(s.Service) && owed.Outcome == history.Yes && !ofGroup(history.Consumed).found() {
				return because("%s sends to %s, and was itself never given this key from %s.", s.Service, an.Topic, s.Topic).shownBy(owed)
			}
		}
		return nil
	}),
}

const markAfterSend = "Mark a row as sent, or move past it, only after the broker has acknowledged its message."

var outboxSkipped = &rule{
	cause:   "outbox-skipped",
	kinds:   lostMessage,
	summary: "The job that relays messages passed over this one",
	remedy: "Select unsent rows by their status, not by a rising id or time, " +
		"and mark a row as sent only after the broker has acknowledged it.",
	find: onUnsent(func(an *anomaly, attempt event) *explanation {
		commit := an.eventOf(an.due()).or(an.ofKey.first(isCommit))
		if f := an.droppedFromPoll(commit); f != nil {
			return f
		}
		if job := an.jobOf(attempt); job.found() {
			if agedOut.find(an) != nil {
				return nil
			}
			return because("The job %s failed to send it, and never tried again.", an.text(job.Name())).
				shownBy(commit, an.ofKey.last(is(history.SendFailed))).blaming(attempt).advising(markAfterSend)
		}
		if mark := an.markByJob(commit); mark.found() && !attempt.found() {
			rest := an.thread(mark).after(mark)
			// If a job came back to the row, that write did not strand it.
			return because("The job %s changed its row, and then did not send it.", an.text(an.jobOf(mark).Name())).provided(!an.jobOf(an.nextWrite(mark)).found()).
				shownBy(commit, rest.first(func(e event) bool { return e.Outcome == history.Failed })).blaming(an.writeBehind(an.at(mark.Cause))).
				advising("If that write claims the row, a job must take back claims that are old, and none took this one. If it marks it as sent, make it only after the broker has acknowledged its message.")
		}
		other := an.relayed[an.topic].before(commit).last(anything).or(an.relayed[an.topic].first(anything))
		if attempt.found() || !commit.found() || !other.found() {
			return nil
		}
		job := an.jobOf(other)
		f := because("The job %s sent other keys and never this one.", an.text(job.Name())).
			provided(!an.relayed[an.topic].first(func(e event) bool { return an.text(e.Key) == an.Key }).found())
		written := an.writeBehind(commit)
		if written.found() && written.seq < other.seq && other.seq < commit.seq {
			f = because("Its row was written but not yet committed when the job %s sent %s. The job never came back for it.",
				an.text(job.Name()), an.text(other.Key)).advising(selectByStatus)
		}
		return f.shownBy(written, other, commit).blaming(an.scanBehind(other, commit))
	}),
}

// scanBehind is the query with which a job found a message to send, in a table that the commit wrote to.
func (an *anomaly) scanBehind(send, commit event) event {
	scan := lastOf(an.data().readsOf[send.Thread], func(r *read) bool {
		return r.Since < send.seq && an.at(r.Event).Has(history.Reads) && !mentions(r.Step, an.text(send.Key)) &&
			slices.ContainsFunc(an.lastingWrites(commit.Thread), func(w *write) bool { return w.Table == r.Table && names(w, an.Key) })
	})
	if scan == nil {
		return noEvent
	}
	return an.at(scan.Event)
}

// markByJob is a job's write to a row that commit had been the last to write.
func (an *anomaly) markByJob(commit event) event {
	for _, write := range an.thread(commit).all(is(history.RowWrite)) {
		if next := an.nextWrite(write); an.jobOf(next).found() {
			return next
		}
	}
	return noEvent
}

// nextWrite is the one that follows a RowWrite in its row.
func (x *index) nextWrite(write event) event {
	return x.byRow.group(int32(write.Item().Key)).after(write).first(func(e event) bool { return e.Item() == write.Item() })
}

// sendSkippedOnRetry is for a consumer that forwards. Its retry would have mended the failed send.
var sendSkippedOnRetry = &rule{
	kinds: lostMessage,
	find: onUnsent(func(an *anomaly, _ event) *explanation {
		commit := an.eventOf(cmp.Or(an.turn, an.due()))
		failed := an.callOf(an.origin(commit.Thread))
		how, shown := an.interruption(failed)
		if failed.begin.Kind != history.Consumed || failed.answer.Outcome == history.Ack || !shown.found() {
			return nil
		}
		for _, begin := range an.ofKey.all(func(e event) bool { return e.Kind == history.Consumed && e.Group == failed.begin.Group }) {
			retry := an.callOf(begin)
			r := firstOf(an.data().readsOf[begin.Thread], func(r *read) bool {
				return slices.ContainsFunc(an.lastingWrites(commit.Thread), func(w *write) bool { return r.Saw(w) && r.Covers(w) && names(w, an.Key) })
			})
			if r != nil && retry.answer.Outcome == history.Ack && !retry.steps.first(is(history.Sent, history.HalfSent, history.SendFailed)).found() {
				f := because("One delivery committed, and %s before its message was stored. Another found that work done, and acknowledged without sending.", how).
					shownBy(shown, begin).inOrder(commit, retry.answer).blamingSite(an.siteOfRead(r)).involving(site{event: retry.answer}, site{event: shown}).
					advising("Send the message on the path that finds the work done too, and let its consumer dedupe.")
				f.rule = markBeforeEffect
				return f
			}
		}
		return nil
	}),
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
		failure := an.thread(attempt.or(commit)).last(is(history.SendFailed))
		reply, death := an.replyTo(commit), an.deathAfter(an.origin(commit.Thread))
		switch done := an.thread(commit).last(is(history.RequestDone, history.ConsumeAnswer)); {
		case !commit.found():
			return nil
		case failure.found() && failure.seq < commit.seq:
			return because("The send failed with %s, the order was committed all the same, and nothing sent it again.", an.text(failure.Text())).
				inOrder(failure, commit).blaming(failure).involving(site{event: an.writeBehind(commit)})
		case failure.found():
			return because("The order was committed, the send failed with %s, and nothing sent it again.", an.text(failure.Text())).
				shownBy(attempt).inOrder(commit, failure).blaming(failure).involving(site{event: an.writeBehind(commit)})
		case !done.found() && death.found():
			f := because("The order was committed, and %s died before its message reached the broker.", an.text(death.Actor)).
				shownBy(commit, attempt, death).blaming(attempt.or(commit))
			f.beforeSend = !attempt.found()
			return f
		case isFailure(reply):
			f := because("The commit was applied, but its caller saw an error and never sent the message.").
				shownBy(commit, done).blaming(reply)
			f.beforeSend = true
			return f
		case done.Text() != 0:
			return because("The order was committed, and then its handler failed before its message was stored: %s.", an.text(done.Text())).
				shownBy(commit, an.thread(commit).after(commit).last(isFailure)).blaming(done)
		default:
			return nil
		}
	}),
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
			f.blamingSite(an.siteOfTurn(due))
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
			f.rule = r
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
