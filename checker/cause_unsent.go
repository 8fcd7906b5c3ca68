package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of a message that never reached the broker.

var lostUpstream = &rule{
	cause:   "lost-upstream",
	kinds:   lostMessage,
	summary: "The service that should send this message was never given the one that sets it off",
	remedy:  "Mend the loss on the earlier topic.",
	find: onUnsent(func(m *matter, attempt event) *finding {
		for _, s := range m.h.Facts.Subscriptions {
			ofGroup := func(kind history.Kind) event {
				return m.trail.first(func(e event) bool { return e.Kind == kind && m.text(e.Group) == s.Group })
			}
			owed := ofGroup(history.FinalOwed)
			if !attempt.found() && s.Topic != m.Topic && m.produces(s.Service) && owed.Outcome == history.Yes && !ofGroup(history.Consumed).found() {
				return because("%s sends to %s, and was itself never given this key from %s.", s.Service, m.Topic, s.Topic).shownBy(owed)
			}
		}
		return nil
	}),
}

var outboxSkipped = &rule{
	cause:   "outbox-skipped",
	kinds:   lostMessage,
	summary: "The job that relays messages passed over this one",
	remedy: "Select unsent rows by their status, not by a rising id or time, " +
		"and mark a row as sent only after the broker has acknowledged it.",
	find: onUnsent(func(m *matter, attempt event) *finding {
		commit := m.trail.first(isCommit)
		if job := m.jobOf(attempt); job.found() {
			return because("The job %s failed to send it, and never tried again.", m.text(job.Text)).
				shownBy(commit, m.trail.last(is(history.SendFailed))).blaming(attempt)
		}
		if mark := m.markByJob(commit); mark.found() && !attempt.found() {
			rest := m.thread(mark).after(mark)
			return because("The job %s changed its row, and then did not send it.", m.text(m.jobOf(mark).Text)).
				shownBy(commit, rest.first(func(e event) bool { return e.Outcome == history.Failed })).blaming(mark)
		}
		other := m.relayed[m.topic].before(commit).last(anything).or(m.relayed[m.topic].first(anything))
		if attempt.found() || !commit.found() || !other.found() {
			return nil
		}
		job := m.jobOf(other)
		f := because("The job %s sent other keys and never this one.", m.text(job.Text))
		written := m.thread(commit).before(commit).last(sqlWith(history.SQLWrites))
		if written.found() && written.seq < other.seq && other.seq < commit.seq {
			f = because("Its row was written but not yet committed when the job %s sent %s. The job never came back for it.",
				m.text(job.Text), m.text(other.Key))
		}
		return f.shownBy(written, other, commit).blaming(m.thread(other).before(other).last(sqlWith(history.SQLReads)))
	}),
}

// markByJob is a job's write to a row that commit had been the last to write.
func (m *matter) markByJob(commit event) event {
	for _, write := range m.thread(commit).all(is(history.RowWrite)) {
		next := m.byRow.group(int32(write.Text)).after(write).first(func(e event) bool { return e.Topic == write.Topic })
		if m.jobOf(next).found() {
			return next
		}
	}
	return noEvent
}

var commitThenSend = &rule{
	cause:   "commit-then-send",
	kinds:   lostMessage,
	summary: "The order was committed first, and the send that should follow failed or never ran",
	remedy:  "Commit inside a transactional send, or write the message to a table in the same transaction and relay it.",
	find: onUnsent(func(m *matter, attempt event) *finding {
		bySender := m.trail.first(func(e event) bool { return isCommit(e) && m.produces(m.serviceOf(e.Actor)) })
		commit := m.thread(attempt).last(isCommit).or(bySender).or(m.trail.first(isCommit))
		failure := m.thread(attempt.or(commit)).last(is(history.SendFailed))
		reply := m.replyTo(commit)
		switch done := m.thread(commit).last(is(history.RequestDone, history.ConsumeAnswer)); {
		case !commit.found():
			return nil
		case failure.found():
			return because("The order was committed, the send failed with %s, and nothing sent it again.", m.text(failure.Text)).
				shownBy(commit, attempt).blaming(failure)
		case !done.found() && m.deathAfter(commit).found():
			return because("The order was committed, and %s died before its message reached the broker.", m.text(commit.Actor)).
				shownBy(commit, attempt, m.deathAfter(commit)).blaming(attempt.or(reply))
		case isFailure(reply):
			return because("The commit was applied, but its caller saw an error and never sent the message.").
				shownBy(commit, done).blaming(reply)
		case done.Text != 0:
			return because("The order was committed, and then its handler failed before its message was stored: %s.", m.text(done.Text)).
				shownBy(commit).blaming(done)
		default:
			return nil
		}
	}),
}

var neverSent = &rule{
	cause:   "never-sent",
	kinds:   lostMessage,
	summary: "The key is owed, and no message for it was stored in the topic",
	remedy:  "Send the message on this path too or, if none is due, correct `owed`.",
	find: onUnsent(func(m *matter, attempt event) *finding {
		f := because("Nothing was ever sent to %s for this key.", m.Topic)
		if attempt.found() {
			f = because("No send of this key to %s was stored, and yet it is owed.", m.Topic)
		}
		return f.shownBy(m.trail.first(is(history.Request)), m.trail.first(isCommit), attempt,
			m.trail.last(is(history.SendFailed, history.RequestDone)))
	}),
}

// onUnsent applies find, with the last attempt if there was one, where no send of
// the key to the topic was acknowledged or left a record that could be delivered.
func onUnsent(find func(m *matter, attempt event) *finding) func(*matter) *finding {
	return func(m *matter) *finding {
		arrived := m.trail.first(func(e event) bool {
			if e.Kind == history.SendAcked {
				return e.Outcome == history.OK && m.at(e.Ref).Topic == m.topic
			}
			return (isConsumable(e) || e.Kind == history.Delayed) && e.Topic == m.topic && !m.lossOf(e).found()
		})
		if arrived.found() || m.tx.local.begin.found() {
			return nil
		}
		return find(m, m.trail.last(func(e event) bool { return isSend(e) && e.Topic == m.topic }))
	}
}

// produces reports whether a service has a producer for the violation's topic.
func (m *matter) produces(service string) bool {
	return slices.ContainsFunc(m.h.Facts.Producers, func(p history.Producer) bool { return p.Service == service && p.Topic == m.Topic })
}

func (q *inquiry) serviceOf(actor history.Name) string {
	for _, instance := range q.h.Facts.Instances {
		if instance.Name == q.text(actor) {
			return instance.Service
		}
	}
	return ""
}
