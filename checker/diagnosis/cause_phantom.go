package diagnosis

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// The causes of an effect for a key that was never owed.

var effectBeforeCommit = &rule{
	cause:   "effect-before-commit",
	kinds:   []checker.Kind{checker.PhantomEffect},
	summary: "The producer applied the effect itself, and its order was then not committed",
	remedy:  "Leave the effect to the consumer of the message, or send a message that undoes it.",
	find: func(an *anomaly) *explanation {
		changes := an.ofKey.all(func(e event) bool { return isChange(e) && an.thread(e)[0].Kind == history.Request })
		applied := changes.first(func(e event) bool { return e == an.shown })
		// A count does not say which write it counts, unless only one can be meant.
		if an.shown.Kind == history.FinalEffects && len(changes) == 1 && len(an.deliveries) == 0 && !an.jobChange().found() {
			applied = changes[0]
		}
		if !applied.found() {
			return nil
		}
		culprit := an.writeBehind(applied)
		if an.text(applied.Actor) == history.Remote { // the callee only does as it is asked
			culprit = an.thread(applied).before(applied).last(is(history.Call))
		}
		return because("The handler of the request made this change by itself, and nothing took it back when the order did not come about.").
			shownBy(applied, an.undoing(applied), an.ofKey.last(is(history.RolledBack))).blaming(culprit)
	},
}

var effectByJob = &rule{
	cause:   "effect-by-job",
	kinds:   []checker.Kind{checker.PhantomEffect},
	summary: "A job applied the effect to a key that is not owed",
	remedy:  "Have the job select only the orders that are due, as `owed` does.",
	find: func(an *anomaly) *explanation {
		applied := an.jobChange()
		if !applied.found() || len(an.deliveries) > 0 {
			return nil
		}
		return because("The job %s applied it, and no delivery did.", an.text(an.jobOf(applied).Name())).blaming(an.writeBehind(applied))
	},
}

// jobChange is the recorded effect if a job caused it, or else a job's last write to
// a row that is named after the key.
func (an *anomaly) jobChange() event {
	byJob := func(e event) bool { return an.jobOf(e).found() }
	if an.shown.Kind == history.Effect {
		return events{an.shown}.first(byJob)
	}
	return an.at(an.byRow.group(int32(an.name(an.Key))).last(byJob).Cause)
}

// writeBehind is the last statement that wrote what a commit made permanent, or else the change itself.
func (an *anomaly) writeBehind(change event) event {
	if reply := an.replyTo(change); !isCommit(change) || reply.Has(history.Writes) {
		return change
	}
	written := an.thread(change).before(change).last(func(e event) bool { return e.Actor == change.Actor && sqlWith(history.Writes)(e) })
	if written.Has(history.Commits) {
		return change
	}
	return written.or(change)
}
