package checker

import "github.com/rmqsim/rmqsim/model/history"

// sourceOfRepeat says why a key was delivered a second time, as the end of a
// sentence, with the event that shows it.
func (m *matter) sourceOfRepeat(first, second call) (string, event) {
	a, b := m.at(first.begin.Ref), m.at(second.begin.Ref)
	if a.seq > b.seq {
		a, b = b, a
	}
	switch {
	case isReplay(a, b):
		return "the broker died before it saved its delay offset, and released the message once more", m.brokerDeathBetween(a, b)
	case a.Count > 0 || second.begin.Count > 0:
		return "a delivery failed or timed out, and was retried", m.trail.before(second.begin).last(is(history.SendBack))
	case !a.found():
		return "RocketMQ delivers at least once", noEvent
	case a == b:
		death := m.deathAfter(first.begin)
		if death.found() && death.seq < second.begin.seq {
			return m.text(death.Actor) + " went down before its offset was saved", death
		}
		return "its queue was assigned afresh before the offset was saved", noEvent
	case a.Kind == history.Committed && b.Kind == history.Committed:
		return m.sourceOfSecondCommit(a, b)
	default:
		return m.sourceOfSecondSend(m.sendOf(a), m.sendOf(b))
	}
}

// isReplay reports whether two records were released from one delayed record.
func isReplay(a, b event) bool {
	return a.Kind == history.Released && b.Kind == history.Released && a.seq != b.seq && a.Ref == b.Ref
}

func (m *matter) sourceOfSecondCommit(a, b event) (string, event) {
	half, other := m.at(m.firstHalf(a.Ref)), m.at(m.firstHalf(b.Ref))
	if half != other {
		if m.isOrphan(half) || m.isOrphan(other) {
			return "a send whose reply was lost left an orphan half, which a check committed too", m.trail.first(is(history.SendFailed))
		}
		return m.sourceOfSecondSend(m.sendOf(a), m.sendOf(b))
	}
	overtaken := m.trail.before(a).after(m.at(a.Ref)).first(func(e event) bool {
		return e.Kind == history.HalfCopied && m.firstHalf(e.Ref) == half.seq
	})
	asked := m.at(m.at(m.answerBehind(b).Ref).Ref)
	switch death := m.brokerDeathBetween(m.at(a.Ref), asked); {
	case overtaken.found():
		return "a commit came after the scan had passed its half, and a check committed the copy too", overtaken
	case death.found():
		return "the broker went down before it had saved that the half was settled, and checked it again", death
	default:
		return "the op of its commit had not been written when the scan came, so a check committed it again", asked
	}
}

func (m *matter) sourceOfSecondSend(a, b event) (string, event) {
	if a == b {
		return "its discarded half was resumed", m.trail.last(is(history.HalfStored))
	}
	if failure := m.trail.after(a).before(b).last(is(history.SendFailed)); failure.found() {
		return "a send was stored, reported as failed and sent again", failure
	}
	return "the application sent it twice", b
}

func (m *matter) brokerDeathBetween(a, b event) event {
	return m.deaths[m.name(history.Broker)].before(b).after(a).last(anything)
}
