package diagnosis

import (
	"slices"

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
		applied := an.firstApplication()
		if applied.begin.Kind != history.Request {
			return nil
		}
		return because("The handler of the request made this change by itself, and nothing took it back when the order did not come about.").
			shownBy(applied.done, an.undoing(applied.done), an.ofKey.last(is(history.RolledBack))).blamingSite(an.callBehind(&applied))
	},
}

var effectByJob = &rule{
	cause:   "effect-by-job",
	kinds:   []checker.Kind{checker.PhantomEffect},
	summary: "A job applied the effect to a key that is not owed",
	remedy:  "Have the job select only the orders that are due, as the ground truth does.",
	find: func(an *anomaly) *explanation {
		applied := an.firstApplication()
		if !applied.begin.found() || applied.begin.Key != 0 {
			return nil
		}
		f := because("%s applied it, and no delivery did.", capital(an.who(applied.thread))).shownBy(applied.done)
		if selection := an.selectionOf(&applied); selection != nil {
			return f.blamingSite(an.siteOfRead(selection)).involving(applied.site)
		}
		return f.blamingSite(applied.site)
	},
}

// firstApplication is what first gave the key the effect that the violation shows. It has no begin if that is not known.
func (an *anomaly) firstApplication() application {
	if e := an.shown; e.Kind == history.Effect {
		return an.recordedBy(e)
	}
	turns := an.shownTrail().Turns
	for i := 1; i < len(turns); i++ {
		if turns[i].Answer > 0 {
			return an.applicationOf(&turns[i])
		}
	}
	return application{call: noCall}
}

// selectionOf is the query by which a job came upon the key: one that did not name it, and found a row that does.
func (an *anomaly) selectionOf(a *application) *read {
	return firstOf(an.data().readsOf[a.thread], func(r *read) bool {
		return r.Since < a.at && !mentions(r.Step, an.Key) && slices.ContainsFunc(an.data().Writes, func(w *write) bool {
			return w.Table == r.Table && w.Thread != a.thread && r.Saw(w) && r.Finds(w.After) && names(w, an.Key)
		})
	})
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
