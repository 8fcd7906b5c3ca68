package checker

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// An effect names its key. Where a listener was handed several messages of that key at once, and the effect is not
// named after a tag, nobody knows which of them it is for. This file lists the messages that each may be for.

// unit is what must have each effect once: a message, or where the order is owed tags, all those with one tag.
type unit struct {
	tag     history.Name
	message history.Seq
}

// candidate is a delivery that an effect may be for.
type candidate struct {
	unit
	delivery history.Seq
	accepted history.Seq // its ACK
	due      bool
	turn     int // of its unit
}

// placing is one effect of a stream.
type placing struct {
	effect     *history.Event
	candidates []candidate // in the order of the batch; only one if there is no doubt
	chosen     int
	passed     int // the latest turn that an earlier call had accepted
	left       int // how many doubtful effects its call has, from this one on
}

func (p *placing) choice() candidate { return p.candidates[p.chosen] }

// deliveryOf is the Consumed event that an effect is for.
func (l *ledger) deliveryOf(effect *history.Event) history.Seq {
	if delivery, placed := l.placed[effect]; placed {
		return delivery
	}
	return effect.Cause
}

func (l *ledger) placeEffects() {
	if l.placed = nil; len(l.effects) == 0 || !slices.ContainsFunc(l.subscriptions, func(s subscription) bool { return s.Batches }) {
		return
	}
	l.placed = map[*history.Event]history.Seq{}
	for _, effects := range l.readPlacings() {
		markTurns(effects)
		for _, part := range apart(effects) {
			if !slices.ContainsFunc(part, func(p placing) bool { return len(p.candidates) > 1 }) {
				continue
			}
			for _, p := range place(part) {
				l.placed[p.effect] = p.choice().delivery
			}
		}
	}
}

// markTurns numbers the units of a stream as they first came.
func markTurns(effects []placing) {
	turns, passed, accepted := map[unit]int{}, 0, 0
	for i := range effects {
		e := &effects[i]
		if i > 0 && e.effect.Thread != effects[i-1].effect.Thread {
			passed = accepted
		}
		e.passed = passed
		for n := range e.candidates {
			c := &e.candidates[n]
			c.turn = cmp.Or(turns[c.unit], len(turns)+1)
			if turns[c.unit] = c.turn; c.accepted != 0 {
				accepted = max(accepted, c.turn)
			}
		}
	}
}

// apart splits a stream into parts that have no candidate's unit in common, so that each is placed by itself.
func apart(effects []placing) (parts [][]placing) {
	joined := map[unit]unit{}
	root := func(u unit) unit {
		for next, has := joined[u]; has; next, has = joined[u] {
			u = next
		}
		return u
	}
	for _, e := range effects {
		first := root(e.candidates[0].unit)
		for _, c := range e.candidates[1:] {
			if other := root(c.unit); other != first {
				joined[other] = first
			}
		}
	}
	numbers := map[unit]int{}
	for _, e := range effects {
		parts = appendTo(parts, numbers, root(e.candidates[0].unit), e)
	}
	return parts
}

// appendTo adds p to the list that has the number of id, which it opens if need be.
func appendTo[ID comparable](lists [][]placing, numbers map[ID]int, id ID, p placing) [][]placing {
	if _, known := numbers[id]; !known {
		numbers[id], lists = len(lists), append(lists, nil)
	}
	lists[numbers[id]] = append(lists[numbers[id]], p)
	return lists
}

// readPlacings lists the effects of each stream that is consumed in batches.
func (l *ledger) readPlacings() (streams [][]placing) {
	type call struct {
		thread int32
		key    history.Name
	}
	given, accepted := map[call][]history.Seq{}, map[history.Seq]history.Seq{}
	for i := range l.h.Events {
		if e := &l.h.Events[i]; e.Kind == history.Consumed {
			given[call{e.Thread, e.Key}] = append(given[call{e.Thread, e.Key}], history.Seq(i))
		} else if e.Kind == history.ConsumeAnswer && e.Outcome == history.Ack {
			accepted[e.Cause] = history.Seq(i)
		}
	}
	numbers := map[streamID]int{}
	for _, seq := range l.effects {
		e := &l.h.Events[seq]
		cause := &l.h.Events[e.Cause]
		if cause.Kind != history.Consumed || cause.Key != e.Key {
			continue
		}
		if order := l.accountOf(cause); order != nil && l.subscriptions[order.subscription].Batches {
			p := placing{effect: e, candidates: l.candidates(order, e, given[call{cause.Thread, e.Key}], accepted)}
			streams = appendTo(streams, numbers, l.streamOf(order, cause), p)
		}
	}
	return streams
}

// candidates leaves out the messages that are not owed, unless the batch has no others.
func (l *ledger) candidates(order *account, effect *history.Event, batch []history.Seq, accepted map[history.Seq]history.Seq) (all []candidate) {
	byTag := order.scope == restOfOrder
	if byTag && l.isTag(effect.Name(), order.subscription) {
		return []candidate{{unit: unit{tag: effect.Name()}, delivery: effect.Cause}}
	}
	due := l.due(order)
	for _, delivery := range batch {
		e := &l.h.Events[delivery]
		c := candidate{unit: unit{message: e.Message}, delivery: delivery, due: true, accepted: accepted[delivery]}
		if byTag {
			c.unit = unit{tag: l.h.TagOf(e)}
			c.due = slices.ContainsFunc(due, func(a *account) bool { return a.tag == c.tag })
		}
		all = append(all, c)
	}
	if slices.ContainsFunc(all, func(c candidate) bool { return c.due }) {
		all = slices.DeleteFunc(all, func(c candidate) bool { return !c.due })
	}
	return all
}
