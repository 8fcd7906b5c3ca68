package search

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/enumerate"
	"github.com/rmqsim/rmqsim/search/result"
)

// endurance is the longest outage of one sort that has parked no order.
type endurance struct {
	parkedBy history.Kind // what a longer one ends in
	length   time.Duration
	group    string
	unknown  bool // some run had no verdict
}

func (e *endurance) millis() result.Millis {
	if e.unknown {
		return 0
	}
	return result.Millis(e.length.Milliseconds())
}

// ridesOut finds the longest outages that park no order, by trying them on each of the tree's orders.
func (p *pool) ridesOut() (*result.RidesOut, error) {
	producer, dependency := endurance{parkedBy: history.Discard}, endurance{parkedBy: history.DeadLetter}
	var groups []string
	err := p.first(func(w *worker) error {
		for i := range p.job.tree.Roots {
			if root := &p.job.tree.Roots[i]; root.Role == enumerate.Order {
				for _, plan := range w.outagePlans(enumerate.RootPath(i), root) {
					if plan.Faults[len(plan.Faults)-1].At.Event == history.LocalCommit {
						w.bisect(plan, &producer)
					} else {
						w.bisect(plan, &dependency)
						groups = append(groups, w.parkingGroups(plan)...)
					}
				}
			}
		}
		return nil
	})
	if err != nil || producer.millis()+dependency.millis() == 0 {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(groups))), func(group string) bool { return group == dependency.group })
	return &result.RidesOut{Producer: producer.millis(), Dependency: dependency.millis(), Group: dependency.group, Others: others}, nil
}

// parkingGroups lists the groups that get a dead letter when the plan's outage is at its longest.
func (w *worker) parkingGroups(plan faults.Plan) (groups []string) {
	o, err := w.judgePlain(withLength(plan, len(plan.Faults)-1, w.job.tree.Longest))
	if err != nil {
		return nil
	}
	for i := range o.history.Events {
		if e := &o.history.Events[i]; e.Kind == history.DeadLetter {
			groups = append(groups, o.history.Text(e.Group))
		}
	}
	return groups
}

// outagePlans has a plan for each outage that may park the order. Its last fault is that outage.
func (w *worker) outagePlans(path enumerate.Path, root *enumerate.Root) (plans []faults.Plan) {
	h, err := w.runPath(path, &root.Plan)
	if err != nil {
		return nil
	}
	w.reader.Read(h, &root.Plan)
	for _, point := range w.reader.Points(nil) {
		for _, outage := range outagesAt(&point, w.job.Scenario.Spec) {
			plan := root.Plan
			// At worst, a scan comes just as the half is old enough.
			plan.Timing.ScanPhase = (point.Event.At+h.Facts.CheckTimeout+10*time.Millisecond)%h.Facts.CheckInterval + time.Millisecond
			plan.Faults, plan.Linger = append(slices.Clip(plan.Faults), outage), 0
			plans = append(plans, plan)
		}
	}
	return plans
}

// bisect lowers an endurance, if the plan's outage parks an order sooner.
func (w *worker) bisect(plan faults.Plan, e *endurance) {
	parks := func(length time.Duration) bool {
		o, err := w.judgePlain(withLength(plan, len(plan.Faults)-1, length))
		e.unknown = e.unknown || err != nil
		if e.unknown || o.verdict.Parked == 0 {
			return false
		}
		first := slices.IndexFunc(o.history.Events, func(event history.Event) bool { return event.Kind == e.parkedBy })
		if first >= 0 {
			e.group = o.history.Text(o.history.Events[first].Group)
		}
		return first >= 0
	}
	if longest := cmp.Or(e.length, w.job.tree.Longest); !e.unknown && parks(longest) {
		harmless, _ := threshold(0, longest, parks)
		e.length = max(roundDown(harmless), result.AnyOutage.Duration())
	}
}

// roundDown keeps about two digits.
func roundDown(d time.Duration) time.Duration {
	switch {
	case d > time.Hour:
		return d.Truncate(time.Minute)
	case d > 10*time.Second:
		return d.Truncate(time.Second)
	case d > 100*time.Millisecond:
		return d.Truncate(100 * time.Millisecond)
	}
	return d
}

// outagesAt has the outages that can begin at a point and end with its order parked.
func outagesAt(p *aim.Point, spec *app.Spec) (outages []faults.Fault) {
	add := func(f faults.Fault, kind faults.Kind, target string) {
		f.Do, f.Target, f.Long = kind, target, true
		if kind == faults.Kill {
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
