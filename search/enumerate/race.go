package enumerate

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/draw"
)

// A request's time is the earliest that it can come. So any request may come in the middle
// of any later work, however far apart the scenario has them.

// mostRaces is how many requests of one root are held back in turn.
const mostRaces = 6

// addTogether has an order's first request wait for its last.
func (b *builder) addTogether(order Root) {
	own := b.requestsFor(order.Key)
	first, last := own[0], own[len(own)-1]
	if last.at-first.at > b.Blip && draw.MayMove(b.Spec, first.load, first.key) {
		root := b.rootOf(Together, order.Key, order.helpers, last.at)
		root.Plan.Faults = append(slices.Clip(root.Plan.Faults), draw.Late(first.load, first.key, faults.Trigger{Time: last.at}))
		b.add(root)
	}
}

// addRaces holds back each request of an order, alone and beside the next order. Requests
// of other loads take part too, since they may touch the same rows under keys of their own.
func (b *builder) addRaces(order Root) {
	if !b.Allows(faults.Stall) && !b.Allows(faults.SlowSQL) {
		return
	}
	keys := slices.Clone(order.Plan.Only)
	if next := b.neighbour(order); next != "" {
		keys = append(keys, next)
	}
	for _, load := range b.Spec.Workload {
		if !slices.ContainsFunc(load.Keys, func(key string) bool { return slices.Contains(keys, key) }) {
			keys = append(keys, load.Keys[0])
		}
	}
	plan := order.Plan
	plan.Only = keys
	if h, _ := b.read(&plan); h == nil {
		return
	}
	points, loads := b.reader.Points(nil), map[int]bool{}
	var roots []Root
	for _, r := range b.requestsFor(keys...) {
		if loads[r.load] || !draw.MayMove(b.Spec, r.load, r.key) {
			continue
		}
		root := b.rootOf(Race, order.Key, nil, r.at)
		root.Plan.Only, root.Plan.Faults = keys, append(slices.Clip(root.Plan.Faults), draw.Late(r.load, r.key, faults.Trigger{}))
		root.due, root.holds, loads[r.load] = r.at, b.holdsWithin(points, r), true
		roots = append(roots, root)
	}
	for _, root := range roots[:min(len(roots), mostRaces)] {
		if !slices.ContainsFunc(b.Roots, root.same) {
			b.add(root)
		}
	}
}

func (r Root) same(other Root) bool {
	return r.Role == other.Role && slices.Equal(r.Plan.Faults, other.Plan.Faults) && slices.Equal(r.Plan.Only, other.Plan.Only)
}

// holdsWithin has a fault for each step of a request's handler, which outlasts the other thread's.
func (b *builder) holdsWithin(points []aim.Point, r request) (holds []faults.Fault) {
	for i := range points {
		if p := &points[i]; p.Call.Kind == history.Request && p.Call.Index() == r.load && p.Within.Key == r.key && aim.CanStall(p.Event) {
			holds = append(holds, p.Hold(min(3*time.Second, b.Outage)))
		}
	}
	return holds
}

// races lets the request come as each other thread is about to take each of its steps. That
// thread waits while the request runs to its end, or to each of its own steps.
func (t *Tree) races(root *Root, points []aim.Point, add func([]faults.Fault)) (count int) {
	last := len(root.Plan.Faults) - 1
	late := root.Plan.Faults[last]
	late.At.Event = history.Fault // that of the stall
	for i := range points {
		p := &points[i]
		if p.Event.Kind == history.Request && p.Event.Index() == late.Load-1 && p.At.Key == late.Request {
			break
		}
		if !aim.CanStall(p.Event) || p.Service == "" || p.Event.At < root.due-t.Blip {
			continue
		}
		late.Nth = p.Faults + 1
		race := slices.Concat(root.Plan.Faults[:last], []faults.Fault{p.Hold(min(time.Second, t.Outage/3)), late})
		add(race)
		for _, hold := range root.holds {
			add(append(slices.Clip(race), hold))
		}
		count++
	}
	return count
}
