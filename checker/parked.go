package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// parking is where a long fault has left orders for an operator.
type parking struct {
	*ledger
	keys      map[string]bool
	discarded map[route]bool
	// sent leaves out what a delivery sent whose own message is now a dead letter.
	sent      map[route]bool
	requested map[string]bool
	// waiting has the records that the fault has parked, and those that a reader was failing on until it did.
	waiting []history.Seq
	// gone has those that no operator will look for: they were lost, or accepted by a reader that mends.
	gone map[history.Seq]bool
}

// route is an order's messages on a topic: those with a tag, or with none, all.
type route struct{ key, topic, tag string }

// excuseParked takes out the violations that say no more than that an order was parked
// after a long fault, and returns how many orders were.
func (l *ledger) excuseParked(found []Violation) (rest []Violation, parked int) {
	if l.longFault == 0 || len(found) == 0 {
		return found, 0
	}
	p, counted := l.readParking(), map[string]bool{}
	if len(p.keys) == 0 {
		return found, 0
	}
	rest = slices.DeleteFunc(found, func(v Violation) bool {
		excused := p.excuses(v)
		if excused && p.keys[v.Key] {
			counted[v.Key] = true
		}
		return excused
	})
	return rest, len(counted)
}

func (p *parking) excuses(v Violation) bool {
	switch own := (route{v.Key, v.Topic, v.Tag}); v.Kind {
	case DeadLetter:
		return p.keys[v.Key] && (v.At > p.longFault || p.parkedAgain(v.At))
	case LostMessage: // it may be the next step of a parked order, which may have a key of its own
		return p.discarded[own] || !p.sent[own] && (p.keys[v.Key] || !p.requested[v.Key])
	case LostEffect:
		return p.keys[v.Key] && !p.acked(v)
	default: // nobody can say which order an invariant is about
		return !v.Kind.BuiltIn()
	}
}

// parkedAgain reports whether a reader had taken up a dead letter when the fault parked its message
// once more: in the reader's own queue or, if the reader had sent it back, in the same one.
func (p *parking) parkedAgain(letter history.Seq) bool {
	first := &p.h.Events[letter]
	return slices.ContainsFunc(p.waiting, func(record history.Seq) bool {
		e := &p.h.Events[record]
		alike := e.Key == first.Key && e.Group == first.Group && e.Topic == first.Topic && p.h.TagOf(e) == p.h.TagOf(first)
		return record == letter || p.gone[letter] && alike
	})
}

func (l *ledger) readParking() *parking {
	h := l.h
	p := &parking{l, map[string]bool{}, map[route]bool{}, map[route]bool{}, map[string]bool{}, nil, map[history.Seq]bool{}}
	mark := func(routes map[route]bool, e *history.Event) {
		own := route{key: h.Text(e.Key), topic: h.Text(e.Topic)}
		routes[own] = true
		own.tag = h.Text(h.TagOf(e))
		routes[own] = true
	}
	dead, delivering := map[history.Seq]bool{}, map[int32]history.Seq{}
	for i := range h.Events {
		if e := &h.Events[i]; e.Kind == history.RecordLost {
			p.gone[e.Copy()] = true
		} else if e.Kind == history.Consumed {
			delivering[e.Thread] = e.Message
		} else if e.Kind == history.ConsumeAnswer && e.Outcome == history.Ack && l.isMending(&h.Events[e.Cause]) {
			p.gone[Unretried(h, h.Events[e.Cause].Copy())] = true
		}
	}
	for seq := l.longFault; seq <= h.Last(); seq++ {
		for record := seq; p.isParked(record); record = Unretried(h, h.Events[record].Copy()) {
			p.waiting = append(p.waiting, record)
		}
	}
	for _, record := range p.waiting {
		e := &h.Events[record]
		if p.keys[h.Text(e.Key)] = true; e.Kind == history.Discard {
			mark(p.discarded, e)
		} else {
			dead[e.Message] = e.Message != 0
		}
	}
	for i := range h.Events {
		if e := &h.Events[i]; e.Kind == history.Request {
			p.requested[h.Text(e.Key)] = true
		} else if (e.Kind == history.HalfSent || e.Kind == history.Sent) && !dead[delivering[e.Thread]] {
			mark(p.sent, e)
		}
	}
	return p
}

func (p *parking) isParked(record history.Seq) bool {
	kind := p.h.Events[record].Kind
	return (kind == history.DeadLetter || kind == history.Discard) && !p.gone[record]
}

// Unretried follows a retry back to the record that its group first failed on.
func Unretried(h *history.History, record history.Seq) history.Seq {
	for e := &h.Events[record]; (e.Kind == history.Released || e.Kind == history.Delayed) && e.Retries() > 0; e = &h.Events[record] {
		record = e.Copy()
	}
	return record
}

// isMending reports whether a delivery is to a reader that is meant to mend what it accepts.
func (l *ledger) isMending(delivery *history.Event) bool {
	return slices.ContainsFunc(l.subscriptions, func(s subscription) bool { return s.Mends && s.group == delivery.Group && s.topic == delivery.Topic })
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
