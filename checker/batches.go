package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// An effect names its key. Where a listener was handed several messages of that key at once, and the effect is not
// named after a tag, nobody knows which of them it is for. This file finds the reading that does the listener
// most justice, on one assumption: that it goes through a batch in order.

// placementSteps bounds each search for one.
const placementSteps = 10_000

// unit is what must have each effect once: a message, or where the order is owed tags, all those with one tag.
type unit struct {
	tag     history.Name
	message history.Seq
}

type unitEffect struct {
	unit
	name history.Name
}

// candidate is a delivery that an effect may be for.
type candidate struct {
	unit
	delivery      history.Seq
	due, accepted bool
}

// placing is one effect of a stream.
type placing struct {
	effect     *history.Event
	candidates []candidate // in the order of the batch; only one if there is no doubt
	chosen     int
	left       int // how many doubtful effects its call has, from this one on
}

func (p *placing) delivery() history.Seq { return p.candidates[p.chosen].delivery }

// strictness is what a placement must achieve.
type strictness uint8

const (
	faultless strictness = iota // no effect is repeated, and each message that is due has one
	unrepeated
	anyhow // the listener repeats itself, so it is taken to skip nothing
)

// placement is the search for one stream.
type placement struct {
	effects []placing
	has     map[unitEffect]int
	served  map[unit]int
	due     []unit
	strictness
	steps int
}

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
		if slices.ContainsFunc(effects, func(p placing) bool { return len(p.candidates) > 1 }) {
			for _, p := range place(effects) {
				l.placed[p.effect] = p.delivery()
			}
		}
	}
}

// readPlacings lists the effects of each stream that is consumed in batches.
func (l *ledger) readPlacings() (streams [][]placing) {
	type call struct {
		thread int32
		key    history.Name
	}
	given, accepted := map[call][]history.Seq{}, map[history.Seq]bool{}
	for i := range l.h.Events {
		if e := &l.h.Events[i]; e.Kind == history.Consumed {
			given[call{e.Thread, e.Key}] = append(given[call{e.Thread, e.Key}], history.Seq(i))
		} else if e.Kind == history.ConsumeAnswer && e.Outcome == history.Ack {
			accepted[e.Cause] = true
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
			id := l.streamOf(order, cause)
			n, known := numbers[id]
			if !known {
				n, streams = len(streams), append(streams, nil)
				numbers[id] = n
			}
			streams[n] = append(streams[n], placing{effect: e, candidates: l.candidates(order, e, given[call{cause.Thread, e.Key}], accepted)})
		}
	}
	return streams
}

// candidates leaves out the messages that are not owed, unless the batch has no others.
func (l *ledger) candidates(order *account, effect *history.Event, batch []history.Seq, accepted map[history.Seq]bool) (all []candidate) {
	byTag := order.scope == restOfOrder
	if byTag && l.isTag(effect.Name(), order.subscription) {
		return []candidate{{unit: unit{tag: effect.Name()}, delivery: effect.Cause}}
	}
	for _, delivery := range batch {
		e := &l.h.Events[delivery]
		c := candidate{unit: unit{message: e.Message}, delivery: delivery, due: true, accepted: accepted[delivery]}
		if byTag {
			c.unit = unit{tag: l.h.TagOf(e)}
			c.due = slices.ContainsFunc(l.due(order), func(a *account) bool { return a.tag == c.tag })
		}
		all = append(all, c)
	}
	if slices.ContainsFunc(all, func(c candidate) bool { return c.due }) {
		all = slices.DeleteFunc(all, func(c candidate) bool { return !c.due })
	}
	return all
}

// place chooses a candidate for each effect.
func place(effects []placing) []placing {
	p := placement{effects: effects, has: map[unitEffect]int{}, served: map[unit]int{}}
	doubtful, left, listed := 0, map[int32]int{}, map[unit]bool{}
	for i := range slices.Backward(effects) {
		e := &effects[i]
		if len(e.candidates) == 1 {
			p.count(e, 1)
			continue
		}
		doubtful++
		left[e.effect.Thread]++
		e.left = left[e.effect.Thread]
		for _, c := range e.candidates {
			if c.due && !listed[c.unit] {
				listed[c.unit], p.due = true, append(p.due, c.unit)
			}
		}
	}
	for !p.from(0, doubtful) {
		p.strictness, p.steps = p.strictness+1, 0
	}
	return effects
}

func (p *placement) count(e *placing, n int) {
	u := e.candidates[e.chosen].unit
	p.has[unitEffect{u, e.effect.Name()}] += n
	p.served[u] += n
}

// from places the effects from the ith on, of which so many are doubtful.
func (p *placement) from(i, doubtful int) bool {
	if p.steps++; p.strictness == faultless && p.unserved() > doubtful || p.strictness < anyhow && p.steps > placementSteps {
		return false
	}
	for i < len(p.effects) && len(p.effects[i].candidates) == 1 {
		i++
	}
	if i == len(p.effects) {
		return true
	}
	e := &p.effects[i]
	for _, e.chosen = range p.choices(i) {
		if p.count(e, 1); p.from(i+1, doubtful-1) {
			return true
		}
		p.count(e, -1)
	}
	return false
}

func (p *placement) unserved() (n int) {
	for _, u := range p.due {
		if p.served[u] == 0 {
			n++
		}
	}
	return n
}

// choices lists the candidates that the ith effect may go to, the likeliest first. With anyhow there is always one.
func (p *placement) choices(i int) []int {
	e := &p.effects[i]
	first, resumed := p.position(i)
	// A listener that accepts a message has dealt with it, so it is not passed over while there are effects to go round.
	var waiting []int
	for n, c := range e.candidates[first:] {
		if c.due && c.accepted && p.served[c.unit] == 0 && !slices.ContainsFunc(waiting, func(w int) bool { return e.candidates[w].unit == c.unit }) {
			waiting = append(waiting, first+n)
		}
	}
	if len(waiting) >= e.left {
		return waiting[:1]
	}
	last := len(e.candidates) - 1
	if waiting != nil {
		last = waiting[0]
	}
	var choices []int
	for step := range last - first + 1 {
		n := first + (min(resumed, last)-first+step)%(last-first+1)
		if p.has[unitEffect{e.candidates[n].unit, e.effect.Name()}] == 0 {
			choices = append(choices, n)
		}
	}
	if p.strictness == anyhow {
		return slices.Concat(p.repeats(i, first, last), choices, []int{first})
	}
	return choices
}

// repeats lists the candidates for which the ith effect would be that of another delivery over again.
func (p *placement) repeats(i, first, last int) (repeats []int) {
	e := &p.effects[i]
	for n := first; n <= last; n++ {
		given := slices.ContainsFunc(p.effects[:i], func(earlier placing) bool {
			return earlier.delivery() == e.candidates[n].delivery && earlier.effect.Name() == e.effect.Name()
		})
		if !given && p.has[unitEffect{e.candidates[n].unit, e.effect.Name()}] > 0 {
			repeats = append(repeats, n)
		}
	}
	return repeats
}

// position is how far the ith effect's call has come in its batch, and where a listener that skips what it has done would go on.
func (p *placement) position(i int) (first, resumed int) {
	e := &p.effects[i]
	for _, earlier := range slices.Backward(p.effects[:i]) {
		if earlier.effect.Thread == e.effect.Thread && len(earlier.candidates) > 1 {
			return earlier.chosen, earlier.chosen
		}
	}
	if i > 0 {
		latest := p.effects[i-1].candidates[p.effects[i-1].chosen].unit
		resumed = max(slices.IndexFunc(e.candidates, func(c candidate) bool { return c.unit == latest }), 0)
	}
	return 0, resumed
}
