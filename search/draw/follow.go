package draw

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// Order is one way through the application, as runs of the order Key have shown it.
type Order struct {
	Key     string
	Targets []Target
}

// Target is one step. Each is as likely to be aimed at as any other, however rare it is.
type Target struct {
	Faults []faults.Fault // those that fit it
	// After is empty if a run with no fault has the step, or else has the faults that lead to it.
	After []faults.Fault
}

// followOrder aims several faults at one order, since the bugs that matter need them to
// meet. The last request is a favourite, as no later traffic covers up what happens to it.
func (d *drawer) followOrder() {
	if len(d.Orders) == 0 {
		return
	}
	order := &d.Orders[d.Below(len(d.Orders))]
	load, _ := choose(d, d.Spec.Workload, func(l app.Load) bool { return slices.Contains(l.Keys[:min(len(l.Keys), 1000)], order.Key) })
	index := d.Below(len(load.Keys))
	if d.Percent(20) {
		index = len(load.Keys) - 1
	}
	aimed := make([]faults.Fault, 0, 8)
	aimOne := func(candidates []faults.Fault) {
		if f, found := choose(d, candidates, func(f faults.Fault) bool { return slices.Contains(d.kinds, f.Do) }); found {
			aimed = append(aimed, f)
			d.aimAt(f, order.Key, &load, index)
		}
	}
	if d.Percent(50) { // only a thread that is held up can meet another
		if target, found := choose(d, order.Targets, func(t Target) bool { return len(t.After) == 0 && t.first(holdsUp...) >= 0 }); found {
			i := target.first(holdsUp...)
			aimOne(target.Faults[i : i+1])
		}
	}
	for range 1 + d.Below(3) {
		target := order.Targets[d.Below(len(order.Targets))]
		if len(d.kinds) > 0 && d.Percent(40) {
			target = d.targetOf(order, d.kinds[d.Below(len(d.kinds))])
		}
		if !slices.ContainsFunc(aimed, func(f faults.Fault) bool { return slices.Contains(target.After, f) }) {
			aimOne(target.After)
		}
		aimOne(target.Faults)
	}
	if d.Percent(15) {
		d.delayRequest(load.Keys[index])
	}
}

// targetOf draws a step for that kind, so that one which fits few steps is not rare.
func (d *drawer) targetOf(order *Order, kind faults.Kind) Target {
	target, _ := choose(d, order.Targets, func(t Target) bool { return t.first(kind) >= 0 })
	if i := target.first(kind); i >= 0 {
		target.Faults = target.Faults[i : i+1]
	}
	return target
}

// first is the index of the first fault that is of one of those kinds, or -1.
func (t Target) first(kinds ...faults.Kind) int {
	for i := range t.Faults {
		if slices.Contains(kinds, t.Faults[i].Do) {
			return i
		}
	}
	return -1
}

// holdsUp is the kinds that hold a thread up.
var holdsUp = []faults.Kind{faults.Stall, faults.SlowSQL}

// aimAt moves a fault from the surveyed order to another, and draws its lengths afresh.
func (d *drawer) aimAt(f faults.Fault, surveyed string, load *app.Load, index int) {
	if nth := max(f.Nth, 1); !strings.Contains(f.Key, surveyed) { // by count alone, for work that goes under another key or none
		f.Key, f.Nth = "", nth+d.Below(nth*(index+1))
	} else if f.Key = strings.Replace(f.Key, surveyed, load.Keys[index], 1); d.Percent(15) { // a later try
		f.Nth = nth + d.Below(1<<d.Below(5))
	}
	if f.Nth == 1 {
		f.Nth = 0
	}
	if f.Key == "" && f.Step > 0 && d.Percent(50) { // a later turn of a loop
		f.Step += d.Below(2 * (index + 1))
	}
	if !f.Do.Has(faults.Trap) && d.Percent(15) {
		f.After = d.scaled(time.Millisecond, 10*time.Second)
	}
	d.add(f)
}

// delayRequest has one of a key's requests come together with its last one.
func (d *drawer) delayRequest(key string) {
	var loads []int
	var last time.Duration
	for n := range d.Spec.Workload {
		if i := slices.Index(d.Spec.Workload[n].Keys, key); i >= 0 && len(d.Spec.Workload) > 1 {
			loads, last = append(loads, n), max(last, d.Spec.Workload[n].At(i))
		}
	}
	if load, found := choose(d, loads, func(n int) bool { return MayMove(d.Spec, n, key) }); found && len(loads) > 1 && last > 0 {
		d.plan.Faults = append(d.plan.Faults, Late(load, key, faults.Trigger{Time: last}))
	}
}

// Late has a load's request for the key come at the trigger.
func Late(load int, key string, at faults.Trigger) faults.Fault {
	return faults.Fault{Do: faults.LateRequest, Request: key, Load: load + 1, At: at, Drawn: true}
}

// MayMove reports whether that request, and those for its key which would wait for it, may come later.
func MayMove(spec *app.Spec, load int, key string) bool {
	own := &spec.Workload[load]
	return !slices.ContainsFunc(spec.Workload, func(l app.Load) bool {
		return l.Exact && slices.Contains(l.Keys, key) && l.At(slices.Index(l.Keys, key)) >= own.At(slices.Index(own.Keys, key))
	})
}

// followJob aims a fault at one of the changes that background work makes, whenever it has some to make.
func (d *drawer) followJob() {
	kind, found := choose(d, d.kinds, func(k faults.Kind) bool {
		return k.Has(faults.OnService) && !slices.Contains(ofListeners, k)
	})
	changes := []history.Kind{history.SQL, history.SQL, history.DBCommit, history.Redis, history.CallDone}
	event, _ := choose(d, changes, func(k history.Kind) bool {
		return (k != history.Redis || d.Spec.Uses.Redis) && (k != history.CallDone || d.Spec.Uses.Calls)
	})
	service, _ := choose(d, d.Spec.Services, func(s app.Service) bool { return len(s.Jobs) > 0 || s.StartsClients })
	f := faults.Fault{Do: kind, Target: service.Name, At: faults.Trigger{Event: event}, Background: true}
	if nth := 1 + d.Below(4<<d.Below(3)); nth > 1 {
		f.Nth = nth
	}
	if found {
		d.add(f)
	}
}

// buildBacklog keeps a consumer of batches away in some seeds, and moves the traps for it to any message of a batch.
func (d *drawer) buildBacklog() {
	for _, away := range d.Backlogs(d.Spec.Workload[0].Start) {
		if !d.Percent(30) {
			continue
		}
		for i := range d.plan.Faults {
			if f := &d.plan.Faults[i]; f.Drawn && f.Target == away.Target && f.At.Event == history.Consumed && f.Step > 0 {
				f.Step += d.Below(4 * f.Step)
			}
		}
		d.add(away)
	}
}

// ofListeners is the kinds that background work has no step for.
var ofListeners = []faults.Kind{faults.LoseCheck, faults.LoseAnswer, faults.LoseSendBack, faults.Unregistered}
