package diagnosis

import (
	"fmt"

	"github.com/rmqsim/rmqsim/model/history"
)

// sourceOfRepeat says why a key was delivered a second time, as the end of a
// sentence, with the events that show it.
func (an *anomaly) sourceOfRepeat(first, second call) (string, events) {
	if first.begin.seq > second.begin.seq {
		first, second = second, first
	}
	a, b := an.records(first, second)
	saved, copied := "its delay offset", "the delay offsets"
	if isReplay(a, b) && an.at(a.Copy()).QueueID() == history.TimerQueue {
		saved, copied = "its timers' checkpoint", "the timers' checkpoint"
	}
	switch slow, sentBack := an.timedOut(first, second); {
	case isReplay(a, b) && a.Actor != b.Actor:
		return an.text(b.Actor) + " took over with an old copy of " + copied + ", and released the message once more", events{a, b}
	case isReplay(a, b):
		return "the broker died before it saved " + saved + ", and released the message once more", events{an.brokerDeathBetween(a, b)}
	case sentBack.found():
		return fmt.Sprintf("the listener outlasted consumeTimeout: after %v the client sent it back for a retry, and let the listener run on",
			between(slow.begin, sentBack)), events{sentBack}
	case first.begin.Message == second.begin.Message && second.begin.Retries() > first.begin.Retries() && !an.storedApart(a, b):
		return "a delivery was not acknowledged, and was retried", events{an.ofKey.before(second.begin).last(is(history.SendBack))}
	case !a.found():
		return "RocketMQ delivers at least once", nil
	}
	switch a, b = an.unretried(a), an.unretried(b); {
	case a == b:
		if death := an.deathAfter(first.begin); death.found() && death.seq < second.begin.seq {
			return an.text(death.Actor) + " went down before its offset was saved", events{death}
		}
		return "its queue was read again from an offset that had not moved past it", nil
	case isReplay(a, b):
		return "the broker released the delayed message once more", events{a, b}
	case a.Kind == history.Committed && b.Kind == history.Committed:
		return an.sourceOfSecondCommit(inOrder(a, b))
	default:
		return an.sourceOfSecondSend(inOrder(an.sendOf(a), an.sendOf(b)))
	}
}

func inOrder(a, b event) (earlier, later event) {
	if a.seq > b.seq {
		return b, a
	}
	return a, b
}

// records is those that two deliveries were given, the older first.
func (x *index) records(first, second call) (a, b event) {
	return inOrder(x.at(first.begin.Copy()), x.at(second.begin.Copy()))
}

// unretried is the record whose delivery began the retries that led to this one.
func (x *index) unretried(record event) event {
	for record.Retries() > 0 && record.Copy() != 0 {
		record = x.at(record.Copy())
	}
	return record
}

// storedApart reports whether two records are known to go back to two copies of a message, and not to one.
func (x *index) storedApart(a, b event) bool {
	a, b = x.unretried(a), x.unretried(b)
	return a != b && isConsumable(a) && isConsumable(b) && a.Retries() == 0 && b.Retries() == 0
}

// timedOut finds which of two deliveries the client sent back while its listener was still running.
func (an *anomaly) timedOut(a, b call) (slow call, sentBack event) {
	if a.begin.seq > b.begin.seq {
		a, b = b, a
	}
	return a, an.ofKey.before(b.begin).after(a.begin).first(func(e event) bool {
		return e.Kind == history.SendBack && e.Actor == a.begin.Actor && e.Copy() == a.begin.Copy() && an.ranAt(a, e.seq)
	})
}

// lateAnswer is the listener's own COMMIT behind b, if a check had committed the same half as a before it.
func (x *index) lateAnswer(a, b event) event {
	if a.Kind != history.Committed || b.Kind != history.Committed || x.firstHalf(a.Copy()) != x.firstHalf(b.Copy()) {
		return noEvent
	}
	if check, own := x.answerBehind(a), x.answerBehind(b); check.Kind == history.CheckAnswer && own.Kind == history.LocalAnswer && check.seq < own.seq {
		return own
	}
	return noEvent
}

// isReplay reports whether two records were released from one delayed record.
func isReplay(a, b event) bool {
	return a.Kind == history.Released && b.Kind == history.Released && a.seq != b.seq && a.Copy() == b.Copy()
}

func (an *anomaly) sourceOfSecondCommit(a, b event) (string, events) {
	half, other := an.at(an.firstHalf(a.Copy())), an.at(an.firstHalf(b.Copy()))
	if half != other {
		if an.isOrphan(half) || an.isOrphan(other) {
			if an.h.GroupOf(half.Actor) != an.h.GroupOf(other.Actor) {
				return "a send was stored, and retried on another group, and each group committed its own half", events{half, other}
			}
			return "a send whose reply was lost left an orphan half, which a check committed too", events{an.ofKey.first(isFailedAttempt)}
		}
		return an.sourceOfSecondSend(inOrder(an.sendOf(a), an.sendOf(b)))
	}
	overtaken := an.ofKey.before(a).after(an.at(a.Copy())).first(func(e event) bool {
		return e.Kind == history.HalfCopied && an.firstHalf(e.Copy()) == half.seq
	})
	asked := an.at(an.at(an.answerBehind(b).Cause).Cause)
	switch death := an.brokerDeathBetween(an.at(a.Copy()), asked); {
	case an.lateAnswer(a, b).found():
		return "a check committed it while the listener was still running, and then the listener's own COMMIT did", events{a, b}
	case an.answerBehind(b).Kind == history.LocalAnswer:
		return "a check committed it while the listener's COMMIT was on its way, and then that did", events{a, b}
	case a.Actor != b.Actor:
		return an.text(b.Actor) + " was master without the op or the cursor that settled the half, and checked it again", events{a, asked, b}
	case overtaken.found():
		return "a commit came after the scan had passed its half, and a check committed the copy too", events{overtaken, a, b}
	case death.found():
		return "the broker went down before it had saved that the half was settled, and checked it again", events{death}
	default:
		return "the op of its commit had not been written when the scan came, so a check committed it again", events{a, asked, b}
	}
}

func (an *anomaly) sourceOfSecondSend(a, b event) (string, events) {
	if a == b {
		return "its discarded half was resumed", events{an.ofKey.last(is(history.HalfStored))}
	}
	if failure := an.ofKey.after(a).before(b).last(isFailedAttempt); failure.found() {
		return "a send was stored, reported as failed and sent again", events{failure}
	}
	return "the application sent it twice", events{a, b}
}

func (an *anomaly) brokerDeathBetween(a, b event) event {
	return an.deaths[an.h.BrokerOf(a.Event)].before(b).after(a).last(anything)
}
