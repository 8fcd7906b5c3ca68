package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// This file finds the placement of a batch's effects that does the listener most justice, on one
// assumption: that it goes through a batch in order. The search backtracks.

// These bound each search. A step that looks for a matching costs as much as several.
const (
	placementSteps = 10_000
	stepsPerEffect = 100
	matchingSteps  = 16
)

type unitEffect struct {
	unit
	name history.Name
}

// strictness is what a placement must achieve.
type strictness uint8

const (
	inTurn    strictness = iota // as faultless, and no effect goes back to an earlier message
	faultless                   // no effect is repeated, and each message that is due has one
	unrepeated
	anyhow // the listener repeats itself, so it is taken to skip nothing
)

// placement is the search for one part of a stream.
type placement struct {
	effects []placing
	has     map[unitEffect]int
	served  map[unit]int
	due     []unit
	offers  map[unit][]offer
	tried   map[progress]bool
	strictness
	steps int // that are left
}

// offer is a doubtful effect, and one of its candidates.
type offer struct{ effect, candidate int }

// progress is an offer that was taken, how many effects its unit then had, and how many units had any.
type progress struct {
	offer
	effects, units int
}

// place chooses a candidate for each effect.
func place(effects []placing) []placing {
	p := placement{effects: effects, has: map[unitEffect]int{}, served: map[unit]int{}, offers: map[unit][]offer{}, tried: map[progress]bool{}}
	left := map[int32]int{}
	for i := range slices.Backward(effects) {
		e := &effects[i]
		if len(e.candidates) == 1 {
			p.count(e, 1)
			continue
		}
		left[e.effect.Thread]++
		e.left = left[e.effect.Thread]
		for n, c := range e.candidates {
			if c.due && p.offers[c.unit] == nil {
				p.due = append(p.due, c.unit)
			}
			p.offers[c.unit] = append(p.offers[c.unit], offer{i, n})
		}
	}
	for ; ; p.strictness++ {
		if p.steps = placementSteps + stepsPerEffect*len(effects); p.from(0) {
			return effects
		}
	}
}

func (p *placement) count(e *placing, n int) {
	u := e.choice().unit
	p.has[unitEffect{u, e.effect.Name()}] += n
	if p.served[u] += n; p.served[u] == 0 {
		delete(p.served, u)
	}
}

// from places the effects from the ith on.
func (p *placement) from(i int) bool {
	if p.steps--; p.strictness < anyhow && p.steps < 0 || p.strictness <= faultless && !p.canServeAll(i) {
		return false
	}
	for ; i < len(p.effects) && len(p.effects[i].candidates) == 1; i++ {
		if p.goesBack(i) {
			return false
		}
	}
	if i == len(p.effects) {
		return true
	}
	e := &p.effects[i]
	for _, e.chosen = range p.choices(i) {
		if p.count(e, 1); !p.goesBack(i) && !p.triedAlready(i) && p.from(i+1) {
			return true
		}
		p.count(e, -1)
	}
	return false
}

func (p *placement) goesBack(i int) bool {
	turn := p.effects[i].choice().turn
	return p.strictness == inTurn && (turn < p.effects[i].passed || i > 0 && turn < p.effects[i-1].choice().turn)
}

// triedAlready keeps the search for inTurn polynomial: what can follow depends only on the progress so far.
func (p *placement) triedAlready(i int) bool {
	if p.strictness != inTurn {
		return false
	}
	e := &p.effects[i]
	now := progress{offer{i, e.chosen}, p.served[e.choice().unit], len(p.served)}
	tried := p.tried[now]
	p.tried[now] = true
	return tried
}

// canServeAll reports whether each due unit that has no effect can be matched with one of its own, from the ith on.
// That spares the search nearly all its dead ends.
func (p *placement) canServeAll(i int) bool {
	p.steps -= matchingSteps
	reached := map[int32]int{} // by thread
	for _, e := range p.effects[:i] {
		reached[e.effect.Thread] = max(reached[e.effect.Thread], e.chosen)
	}
	open := func(o offer) bool { return o.effect >= i && o.candidate >= reached[p.effects[o.effect].effect.Thread] }
	matches := make([]struct{ unit, seenFor int }, len(p.effects)) // each one more than an index of due
	var augment func(u, root int) bool
	augment = func(u, root int) bool {
		offers := p.offers[p.due[u-1]]
		if free := slices.IndexFunc(offers, func(o offer) bool { return matches[o.effect].unit == 0 && open(o) }); free >= 0 {
			matches[offers[free].effect].unit = u
			return true
		}
		for _, o := range offers {
			if m := &matches[o.effect]; m.seenFor != root && open(o) {
				if m.seenFor = root; augment(m.unit, root) {
					m.unit = u
					return true
				}
			}
		}
		return false
	}
	for n, u := range p.due {
		if p.served[u] == 0 && !augment(n+1, n+1) {
			return false
		}
	}
	return true
}

// choices lists the candidates that the ith effect may go to, the likeliest first. With anyhow there is always one.
func (p *placement) choices(i int) []int {
	e := &p.effects[i]
	first, resumed := p.position(i)
	var waiting []int // none is passed over while there are effects to go round
	for n, c := range e.candidates[first:] {
		if p.awaits(i, c) && !slices.ContainsFunc(waiting, func(w int) bool { return e.candidates[w].unit == c.unit }) {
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
	if n := slices.IndexFunc(e.candidates[first:], func(c candidate) bool { return c.due && p.served[c.unit] == 0 }); n >= 0 {
		if resumed = min(resumed, first+n); p.strictness == inTurn {
			last = first + n
		}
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

// awaits reports whether a candidate must get an effect of the call that has the ith. A listener that
// accepts a message has dealt with it, unless it left that to a call that ran beside it.
func (p *placement) awaits(i int, c candidate) bool {
	return c.due && c.accepted != 0 && p.served[c.unit] == 0 && !slices.ContainsFunc(p.offers[c.unit], func(o offer) bool {
		other := &p.effects[o.effect]
		return o.effect > i && other.effect.Thread != p.effects[i].effect.Thread && other.candidates[o.candidate].delivery < c.accepted
	})
}

// repeats lists the candidates for which the ith effect would be that of another delivery over again.
func (p *placement) repeats(i, first, last int) (repeats []int) {
	e := &p.effects[i]
	for n := first; n <= last; n++ {
		given := slices.ContainsFunc(p.effects[:i], func(earlier placing) bool {
			return earlier.choice().delivery == e.candidates[n].delivery && earlier.effect.Name() == e.effect.Name()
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
		latest := p.effects[i-1].choice().unit
		resumed = max(slices.IndexFunc(e.candidates, func(c candidate) bool { return c.unit == latest }), 0)
	}
	return 0, resumed
}
