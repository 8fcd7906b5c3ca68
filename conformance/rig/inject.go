package rig

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
)

// fault is a fault of the plan on its way: waiting for its event, then, unless it is a kill, a trap for
// the steps that it matches.
type fault struct {
	faults.Fault
	index   int32
	targets []*instance
	seen    int         // occurrences of its event
	cause   history.Seq // the one that set it off
	set     bool
	expires time.Duration // for a trap that lasts
}

func (r *run) armFaults() {
	for i, planned := range r.plan.Faults {
		f := &fault{Fault: planned, index: int32(i)}
		f.targets = slices.DeleteFunc(slices.Clone(r.instances), func(in *instance) bool { return f.Target != "" && !in.isNamed(f.Target) })
		r.faults = append(r.faults, f)
		if f.At.Event == history.Begin {
			r.fireAfter(f, f.At.Time+f.After)
		}
	}
}

func (r *run) trigger(seq history.Seq) {
	e := r.h.Events[seq]
	for _, f := range r.faults {
		if f.At.Event == e.Kind && f.cause == 0 && (f.Key == "" || f.Key == r.h.Text(e.Key)) {
			r.observe(f, seq, r.h.Text(e.Actor))
		}
	}
}

// observe counts an occurrence of the fault's event. The one that sets it off narrows it to that event's
// instance and key.
func (r *run) observe(f *fault, seq history.Seq, actor string) {
	own := slices.IndexFunc(f.targets, func(in *instance) bool { return in.name == actor })
	if own < 0 && f.Target != "" && f.Target != history.Broker && f.At.Event.Source() != history.FromOthers {
		return
	}
	if f.seen++; f.seen < f.Nth {
		return
	}
	if own >= 0 && !f.All && f.Target != "" {
		f.targets = f.targets[own : own+1]
	}
	if f.cause = seq; f.For == 0 {
		f.Key = r.h.Text(r.h.Events[seq].Key)
	}
	r.fireAfter(f, f.After)
}

func (r *run) fireAfter(f *fault, d time.Duration) {
	switch {
	case r.calledOff(f, d):
	case d == 0:
		r.fire(f)
	default:
		r.after(d, func() { r.fire(f) })
	}
}

func (r *run) calledOff(f *fault, in time.Duration) bool {
	return f.Drawn && r.plan.Horizon > 0 && r.now()+in > r.plan.Horizon
}

func (r *run) fire(f *fault) {
	down := cmp.Or(f.Restart, defaultRestart)
	switch {
	case f.Do != faults.Kill:
		f.set, f.expires = true, r.now()+f.For
	case f.Target == history.Broker && r.broker.server != nil:
		r.recordFault(f, history.Broker, f.Key, 0, down)
		r.killBroker(down)
	default:
		for _, in := range f.targets {
			if in.current != nil {
				r.recordFault(f, in.name, f.Key, 0, down)
				r.kill(in.current, down, "")
			}
		}
	}
}

// trapped returns the fault that hits a step, if one does.
func (r *run) trapped(kind faults.Kind, in *instance, key string, thread int32) *fault {
	for _, f := range r.faults {
		armed := f.set && (f.For > 0 && r.now() < f.expires || f.For == 0 && !r.calledOff(f, 0))
		if armed && f.Do == kind && (f.Key == "" || f.Key == key) && (f.Target == "" || slices.Contains(f.targets, in)) {
			f.set = f.For > 0
			r.recordFault(f, in.name, key, thread, f.By)
			return f
		}
	}
	return nil
}

func (r *run) recordFault(f *fault, actor, key string, thread int32, length time.Duration) {
	r.add(history.Event{
		Kind: history.Fault, Actor: r.name(actor), Text: r.name(string(f.Do)), Count: f.index,
		Ref: f.cause, Value: int64(length), Key: r.name(key), Thread: thread,
	})
}
