package checker

import "github.com/rmqsim/rmqsim/model/history"

// The causes of an effect for a key that was never owed.

var effectBeforeCommit = &rule{
	cause:   "effect-before-commit",
	kinds:   []Kind{PhantomEffect},
	summary: "The producer applied the effect itself, and its order was then not committed",
	remedy:  "Leave the effect to the consumer of the message, or send a message that undoes it.",
	find: func(m *matter) *finding {
		changes := m.trail.all(func(e event) bool { return isChange(e) && m.thread(e)[0].Kind == history.Request })
		applied := changes.first(func(e event) bool { return e == m.shown })
		// A count does not say which write it counts, unless only one can be meant.
		if m.shown.Kind == history.FinalEffects && len(changes) == 1 && len(m.deliveries) == 0 && !m.jobChange().found() {
			applied = changes[0]
		}
		if !applied.found() {
			return nil
		}
		culprit := m.writeBehind(applied)
		if m.text(applied.Actor) == history.Remote { // the callee only does as it is asked
			culprit = m.thread(applied).before(applied).last(is(history.Call))
		}
		return because("The handler of the request made this change by itself, and nothing took it back when the order did not come about.").
			shownBy(applied, m.undoing(applied), m.trail.last(is(history.RolledBack))).blaming(culprit)
	},
}

var effectByJob = &rule{
	cause:   "effect-by-job",
	kinds:   []Kind{PhantomEffect},
	summary: "A job applied the effect to a key that is not owed",
	remedy:  "Have the job select only the orders that are due, as `owed` does.",
	find: func(m *matter) *finding {
		applied := m.jobChange()
		if !applied.found() || len(m.deliveries) > 0 {
			return nil
		}
		return because("The job %s applied it, and no delivery did.", m.text(m.jobOf(applied).Text)).blaming(m.writeBehind(applied))
	},
}

// jobChange is the recorded effect if a job caused it, or else a job's last write to
// a row that is named after the key.
func (m *matter) jobChange() event {
	byJob := func(e event) bool { return m.jobOf(e).found() }
	if m.shown.Kind == history.Effect {
		return trail{m.shown}.first(byJob)
	}
	return m.at(m.byRow.group(int32(m.name(m.Key))).last(byJob).Ref)
}

// writeBehind is the last statement that wrote what a commit made permanent, or else the change itself.
func (m *matter) writeBehind(change event) event {
	if reply := m.replyTo(change); !isCommit(change) || reply.Queue&history.SQLWrites != 0 {
		return change
	}
	written := m.thread(change).before(change).last(func(e event) bool { return e.Actor == change.Actor && sqlWith(history.SQLWrites)(e) })
	if written.Queue&history.SQLCommits != 0 {
		return change
	}
	return written.or(change)
}
