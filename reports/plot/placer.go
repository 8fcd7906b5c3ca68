package plot

import (
	"cmp"
	"math"
	"slices"
)

// What a place costs, in points of distance from the glyph.
const (
	costOfArrow  = 90 // for each that the label hides
	costOfLeader = 70 // for each leader that runs through a label
	costOfInside = 4  // for being on the side of the lane that has more arrows
	tooCostly    = 50 // worth moving the lanes apart for
)

// placer finds each label the cheapest place at which it touches no other.
type placer struct {
	left, right float64
	gaps        []float64 // the height above each lane, and below the last
	arrows      []segment
	placed      []*label
}

// placeAll places the largest labels first, and then lets each move to a better
// place. It returns the lane of the label that is worst off, and that label's
// cost, which is infinite if it found no place.
func (p *placer) placeAll(labels []*label) (lane int, worst float64) {
	labels = slices.Clone(labels)
	slices.SortStableFunc(labels, func(a, b *label) int { return cmp.Compare(b.height, a.height) })
	for range 3 {
		worst = 0
		for _, l := range labels {
			p.placed = slices.DeleteFunc(p.placed, func(other *label) bool { return other == l })
			if cost := p.place(l); cost > worst {
				lane, worst = l.lane, cost
			}
			if math.IsInf(worst, 1) {
				return lane, worst
			}
			p.placed = append(p.placed, l)
		}
	}
	return lane, worst
}

func (p *placer) place(l *label) float64 {
	const stride, reach = 4, 200
	best, least := box{}, math.Inf(1)
	for _, top := range p.rows(l) {
		for shift := 0.0; shift <= reach; shift += stride {
			for _, centre := range []float64{l.anchor.x + shift, l.anchor.x - shift} {
				left := min(max(centre-l.width/2, p.left), p.right-l.width)
				l.at = box{left, top, left + l.width, top + l.height}
				if cost := p.cost(l, least); cost < least {
					best, least = l.at, cost
				}
			}
		}
	}
	l.at = best
	return least
}

// rows lists the heights at which l can begin without reaching another lane.
func (p *placer) rows(l *label) (tops []float64) {
	const stride = 11
	for away := float64(laneClear); away+l.height+laneClear <= p.gaps[l.lane]; away += stride {
		tops = append(tops, l.anchor.y-away-l.height)
	}
	for away := float64(laneClear); away+l.height+laneClear <= p.gaps[l.lane+1]; away += stride {
		tops = append(tops, l.anchor.y+away)
	}
	return tops
}

// cost rates where l is now. It gives up once the cost has reached limit.
func (p *placer) cost(l *label, limit float64) float64 {
	leader := l.leader()
	cost := leader.length() + math.Abs((l.at.left+l.at.right)/2-l.anchor.x)/4
	if inner := l.at.top > l.anchor.y; inner == (l.lane < len(p.gaps)/2) {
		cost += costOfInside
	}
	if cost >= limit {
		return cost
	}
	for _, other := range p.placed {
		if l.at.grown(labelGap, 1).overlaps(other.at) {
			return math.Inf(1)
		}
		if leader.crosses(other.at) || other.leader().crosses(l.at) {
			cost += costOfLeader
		}
	}
	for _, arrow := range p.arrows {
		if arrow.crosses(l.at.grown(2, 0)) {
			cost += costOfArrow
		}
	}
	return cost
}
