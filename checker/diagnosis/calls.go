package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// How the calls of a listener went.

// isWork reports whether e reads or changes anything outside its process. BEGIN and COMMIT alone do not.
func isWork(e event) bool {
	if e.Kind == history.SQL {
		return e.Has(history.Reads|history.Writes) || isFailure(e)
	}
	return isStep(e) || isLasting(e)
}

// isLasting reports whether e is a change that outlives the listener.
var isLasting = is(history.Effect, history.DBCommit, history.LocalCommit)

// ack is the first delivery that was acknowledged.
func (an *anomaly) ack() call {
	if i := slices.IndexFunc(an.deliveries, isAcked); i >= 0 {
		return an.deliveries[i]
	}
	return noCall
}

// idleAcks is the deliveries that were acknowledged, if the effect was never there.
func (an *anomaly) idleAcks() []call {
	return filter(an.deliveries, func(d call) bool { return d.answer.Outcome == history.Ack && len(an.suspects) == 0 })
}

// idleAck is the first of them.
func (an *anomaly) idleAck() call { return append(an.idleAcks(), noCall)[0] }

// isOwn reports whether c is one of the deliveries that the violation is about.
func (an *anomaly) isOwn(c call) bool {
	return slices.ContainsFunc(an.deliveries, func(d call) bool { return d.begin == c.begin })
}

// mishandled is the failure that stopped a call's work. That is seldom one of a read, of
// a write on the side, or of the clearing up that followed.
func (an *anomaly) mishandled(c call) event {
	failures := c.steps.all(func(e event) bool { return isFailure(e) && !an.resent(c, e).found() })
	onEffect := failures.first(func(e event) bool { return e.Has(history.Writes) && an.truthReads(e) })
	return onEffect.
		or(failures.first(func(e event) bool {
			return e.Kind == history.CallDone || e.Kind == history.SQL && e.Has(history.Writes) != e.Has(history.Commits)
		})).
		or(failures.first(func(e event) bool { return e.Kind == history.SQL && e.Flags() == 0 })).
		or(failures.first(func(e event) bool { return e.Has(history.Writes) })).or(failures.first(anything))
}

// interruption says what stopped a call. The event is not found if nothing did.
func (an *anomaly) interruption(c call) (string, event) {
	switch failure := an.mishandled(c); {
	case failure.found():
		return "it failed", failure
	case !c.answer.found():
		return "its process died", an.deathAfter(c.begin)
	case c.answer.Outcome == history.Retry || c.answer.Outcome == history.Failed:
		return "it failed", c.answer
	default:
		return "", noEvent
	}
}

// truthReads reports whether a statement names a table that the violation's function reads.
func (an *anomaly) truthReads(e event) bool {
	return slices.ContainsFunc(an.shownTrail().Tables, func(table string) bool { return hasWord(an.text(e.Statement()), unqualified(table)) })
}

func isAcked(c call) bool { return c.answer.Outcome == history.Ack }
