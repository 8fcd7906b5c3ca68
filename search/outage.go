package search

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/enumerate"
	"github.com/rmqsim/rmqsim/search/result"
)

// threshold bisects between a length that is harmless and one that harms, until they
// are within a second or a hundredth of each other.
func threshold(harmless, harmful time.Duration, harms func(time.Duration) bool) (time.Duration, time.Duration) {
	for harmful-harmless > max(harmful/100, min(harmful/10, time.Second), time.Millisecond) {
		if middle := ((harmless + harmful) / 2).Round(time.Millisecond); harms(middle) {
			harmful = middle
		} else {
			harmless = middle
		}
	}
	return harmless, harmful
}

// withLength returns the plan with a new length for the longest time of one fault.
func withLength(plan faults.Plan, i int, length time.Duration) *faults.Plan {
	plan.Faults = slices.Clone(plan.Faults)
	f, old := &plan.Faults[i], plan.Faults[i].Length()
	for _, field := range []*time.Duration{&f.For, &f.Restart, &f.By} {
		if field.Abs() == old {
			*field = length * (*field / old)
		}
	}
	return &plan
}

// neededOutage is how long the longest fault of a shrunk plan must last for it to fail.
// One that comes several times lasts from its first to its last.
func neededOutage(plan *faults.Plan, h *history.History, fails func(*faults.Plan) bool) *result.Millis {
	var needed time.Duration
	first := map[int]time.Duration{}
	for i := range h.Events {
		if e := &h.Events[i]; e.Kind == history.Fault && plan.Faults[e.Index()].Times > 1 {
			if _, again := first[e.Index()]; !again {
				first[e.Index()] = e.At
			}
			needed = max(needed, e.At-first[e.Index()])
		}
	}
	for i := range plan.Faults {
		if length := plan.Faults[i].Length(); length > needed {
			_, least := threshold(needed, length, func(d time.Duration) bool { return fails(withLength(*plan, i, d)) })
			needed = max(needed, least)
		}
	}
	return new(result.Millis(needed.Milliseconds()))
}

// ridesOut finds the longest outages that park no order, by trying them on each of the tree's orders.
func (p *pool) ridesOut() (*result.RidesOut, error) {
	var found result.RidesOut
	err := p.first(func(w *worker) error {
		for i := range p.job.tree.Roots {
			if root := &p.job.tree.Roots[i]; root.Role == enumerate.Order {
				w.tryOutages(enumerate.RootPath(i), root, &found)
			}
		}
		return nil
	})
	if found == (result.RidesOut{}) {
		return nil, err
	}
	return &found, err
}

func (w *worker) tryOutages(path enumerate.Path, root *enumerate.Root, found *result.RidesOut) {
	h, err := w.runPath(path, &root.Plan)
	if err != nil {
		return
	}
	w.reader.Read(h, &root.Plan)
	var plans []faults.Plan
	for _, point := range w.reader.Points(nil) {
		for _, outage := range outagesAt(&point, w.job.Scenario.Spec) {
			plan := root.Plan
			// At worst, a scan comes just as the half is old enough.
			plan.Timing.ScanPhase = (point.Event.At+h.Facts.CheckTimeout+10*time.Millisecond)%h.Facts.CheckInterval + time.Millisecond
			plan.Faults, plan.Linger = append(slices.Clip(plan.Faults), outage), 0
			plans = append(plans, plan)
		}
	}
	for _, plan := range plans {
		var parkedBy history.Event
		var group string
		parks := func(length time.Duration) bool {
			o, err := w.judgePlain(withLength(plan, len(plan.Faults)-1, length))
			if e := parking(&o, err); e != nil {
				parkedBy, group = *e, o.history.Text(e.Group)
				return true
			}
			return false
		}
		if longest := w.job.tree.Longest; parks(longest) {
			harmless, _ := threshold(0, longest, parks)
			note(found, &parkedBy, group, result.Millis(max(roundDown(harmless).Milliseconds(), 1)))
		}
	}
}

func note(found *result.RidesOut, parkedBy *history.Event, group string, length result.Millis) {
	switch {
	case parkedBy.Kind == history.Discard && (found.Producer == 0 || length < found.Producer):
		found.Producer = length
	case parkedBy.Kind == history.DeadLetter && (found.Dependency == 0 || length < found.Dependency):
		found.Dependency, found.Group = length, group
	}
}

// roundDown keeps about two digits.
func roundDown(d time.Duration) time.Duration {
	switch {
	case d > time.Hour:
		return d.Truncate(time.Minute)
	case d > 10*time.Second:
		return d.Truncate(time.Second)
	}
	return d.Truncate(100 * time.Millisecond)
}

// outagesAt has the outages that can begin at a point and end with its order parked.
func outagesAt(p *aim.Point, spec *app.Spec) (outages []faults.Fault) {
	add := func(f faults.Fault, kind faults.Kind, target string) {
		if f.Do, f.Target, f.Long = kind, target, true; kind == faults.Kill {
			f.All, f.Restart = true, time.Second
		} else {
			f.For = time.Second
		}
		outages = append(outages, f)
	}
	switch p.Event.Kind {
	case history.LocalCommit:
		add(p.At, faults.Kill, p.Service)
		add(p.Elsewhere, faults.Kill, spec.MySQLOf(p.Service))
	case history.Consumed:
		add(p.Elsewhere, faults.Kill, spec.MySQLOf(p.Service))
		if spec.Uses.Redis {
			add(p.At, faults.RedisError, p.Service)
		}
		if spec.Uses.Calls {
			add(p.At, faults.CallError, p.Service)
		}
	}
	return outages
}

// parking returns the last event that parked an order, if one then stayed undone.
func parking(o *outcome, err error) *history.Event {
	if err != nil || o.verdict.Parked == 0 {
		return nil
	}
	for seq := o.history.Last(); ; seq-- {
		if e := &o.history.Events[seq]; e.Kind == history.Discard || e.Kind == history.DeadLetter {
			return e
		}
	}
}
