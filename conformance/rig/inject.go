package rig

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
)

// The methods here make a run a faults.System.

func (r *run) Watch(kind history.Kind, fn func(history.Seq)) {
	r.watchers[kind] = append(r.watchers[kind], fn)
}

func (r *run) Extend(t time.Duration) { r.harness.Extend(t) }

func (r *run) Hold(load int, key string) (release func()) { return r.harness.Hold(load, key) }

func (r *run) Up(machine history.Name) bool {
	if in := r.instanceNamed(machine); in != nil {
		return in.current != nil
	}
	return r.broker.server != nil
}

// Apply kills, since Refusal lets no other fault through that is not a trap.
func (r *run) Apply(_ *faults.Fault, machine history.Name, _ []history.Name, down time.Duration) (undo func()) {
	if in := r.instanceNamed(machine); in != nil {
		r.kill(in.current, down, "")
	} else {
		r.killBroker(down)
	}
	return nil
}

// instanceNamed is nil for the broker.
func (r *run) instanceNamed(machine history.Name) *instance {
	if i := slices.IndexFunc(r.instances, func(in *instance) bool { return in.name == r.h.Text(machine) }); i >= 0 {
		return r.instances[i]
	}
	return nil
}

func (r *run) origin(in *instance, key string, thread int32) world.Origin {
	return world.Origin{Actor: r.name(in.name), Key: r.name(key), ID: thread}
}
