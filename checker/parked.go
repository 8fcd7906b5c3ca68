package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// excuseParked takes out the violations that say no more than that an order was parked
// after a long fault, and returns how many orders were. An operator can find those.
func (l *ledger) excuseParked(found []Violation) (rest []Violation, parked int) {
	if l.longFault == 0 || len(found) == 0 {
		return found, 0
	}
	isParked, sent := map[string]bool{}, map[[2]string]bool{}
	for i := range l.h.Events {
		switch e := &l.h.Events[i]; e.Kind {
		case history.DeadLetter, history.Discard:
			if history.Seq(i) > l.longFault {
				isParked[l.h.Text(e.Key)] = true
			}
		case history.RecordLost:
			if lost := l.h.Events[e.Copy()].Kind; lost == history.DeadLetter || lost == history.Discard {
				delete(isParked, l.h.Text(e.Key))
			}
		case history.HalfSent, history.Sent:
			sent[[2]string{l.h.Text(e.Key), l.h.Text(e.Topic)}] = true
		}
	}
	if len(isParked) == 0 {
		return found, 0
	}
	counted := map[string]bool{}
	rest = slices.DeleteFunc(found, func(v Violation) bool {
		switch {
		case v.Kind == DeadLetter, v.Kind == LostMessage && isParked[v.Key], v.Kind == LostEffect && isParked[v.Key] && !l.acked(v):
			if isParked[v.Key] {
				counted[v.Key] = true
			}
			return isParked[v.Key]
		case v.Kind == LostMessage: // the next step of a parked order may have a key of its own
			return !sent[[2]string{v.Key, v.Topic}]
		default: // nobody can say which order an invariant is about
			return !v.Kind.BuiltIn()
		}
	})
	return rest, len(counted)
}

// acked reports whether the listener accepted the message that a violation is about.
func (l *ledger) acked(v Violation) bool {
	for a := range l.all {
		if s := l.subscriptions[a.subscription]; l.h.Text(a.key) == v.Key && l.h.Text(a.tag) == v.Tag && s.Group == v.Group && s.Topic == v.Topic {
			return a.acked != 0 && a.scope != restOfOrder
		}
	}
	return false
}
