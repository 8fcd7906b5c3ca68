package diagnosis

import "github.com/rmqsim/rmqsim/model/history"

// sourceOfRepeat says why a key was delivered a second time, as the end of a
// sentence, with the event that shows it.
func (an *anomaly) sourceOfRepeat(first, second call) (string, event) {
	a, b := an.at(first.begin.Copy()), an.at(second.begin.Copy())
	if a.seq > b.seq {
		a, b = b, a
	}
	switch {
	case isReplay(a, b):
		return "the broker died before it saved its delay offset, and released the message once more", an.brokerDeathBetween(a, b)
	case a.Retries() > 0 || second.begin.Retries() > 0:
		return "a delivery failed or timed out, and was retried", an.ofKey.before(second.begin).last(is(history.SendBack))
	case !a.found():
		return "RocketMQ delivers at least once", noEvent
	case a == b:
		death := an.deathAfter(first.begin)
		if death.found() && death.seq < second.begin.seq {
			return an.text(death.Actor) + " went down before its offset was saved", death
		}
		return "its queue was assigned afresh before the offset was saved", noEvent
	case a.Kind == history.Committed && b.Kind == history.Committed:
		return an.sourceOfSecondCommit(a, b)
	default:
		return an.sourceOfSecondSend(an.sendOf(a), an.sendOf(b))
	}
}

// isReplay reports whether two records were released from one delayed record.
func isReplay(a, b event) bool {
	return a.Kind == history.Released && b.Kind == history.Released && a.seq != b.seq && a.Copy() == b.Copy()
}

func (an *anomaly) sourceOfSecondCommit(a, b event) (string, event) {
	half, other := an.at(an.firstHalf(a.Copy())), an.at(an.firstHalf(b.Copy()))
	if half != other {
		if an.isOrphan(half) || an.isOrphan(other) {
			return "a send whose reply was lost left an orphan half, which a check committed too", an.ofKey.first(is(history.SendFailed))
		}
		return an.sourceOfSecondSend(an.sendOf(a), an.sendOf(b))
	}
	overtaken := an.ofKey.before(a).after(an.at(a.Copy())).first(func(e event) bool {
		return e.Kind == history.HalfCopied && an.firstHalf(e.Copy()) == half.seq
	})
	asked := an.at(an.at(an.answerBehind(b).Cause).Cause)
	switch death := an.brokerDeathBetween(an.at(a.Copy()), asked); {
	case overtaken.found():
		return "a commit came after the scan had passed its half, and a check committed the copy too", overtaken
	case death.found():
		return "the broker went down before it had saved that the half was settled, and checked it again", death
	default:
		return "the op of its commit had not been written when the scan came, so a check committed it again", asked
	}
}

func (an *anomaly) sourceOfSecondSend(a, b event) (string, event) {
	if a == b {
		return "its discarded half was resumed", an.ofKey.last(is(history.HalfStored))
	}
	if failure := an.ofKey.after(a).before(b).last(is(history.SendFailed)); failure.found() {
		return "a send was stored, reported as failed and sent again", failure
	}
	return "the application sent it twice", b
}

func (an *anomaly) brokerDeathBetween(a, b event) event {
	return an.deaths[an.h.BrokerOf(a.Event)].before(b).after(a).last(anything)
}
