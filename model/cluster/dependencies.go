package cluster

import (
	"errors"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// dependencyTimeout is how long a caller waits for Redis or a remote service. The callee goes on.
const dependencyTimeout = 3 * time.Second

var (
	errCallFailed  = errors.New("the remote service is unavailable")
	errCallTimeout = errors.New("the remote call timed out")
)

// unlessKilled returns err, unless the event just recorded set off a kill.
func (t *thread) unlessKilled(err error) error {
	if killed := t.Proceed(); killed != nil {
		return killed
	}
	return err
}

func (t *thread) Call(p app.Procedure) error {
	_ = t.Stall() // a dead process records nothing, and does not proceed
	call := t.Record(history.Event{Kind: history.Call}.WithName(t.Node.Intern(p.Name)))
	if err := t.Proceed(); err != nil {
		t.process.run.cluster.application.DropRemote(p.ID)
		return err
	}
	err := t.call(p.ID)
	t.Record(history.Event{Kind: history.CallDone, Cause: call, Outcome: outcomeOf(err)}.WithText(t.Failure(err)))
	return t.unlessKilled(err)
}

func (t *thread) call(callee app.ProcedureID) error {
	r, trip := t.process.run, t.Node.Host.Trip(t.process.run.Call)
	if t.Hits(world.CallFails) {
		r.cluster.application.DropRemote(callee)
		return t.failAfter(2*trip, errCallFailed)
	}
	if late, timesOut := r.FiresFor(world.CallTimesOut, t.Origin); timesOut {
		r.serve(trip+late, t.Origin, callee, func(error) {})
		return t.failAfter(dependencyTimeout, errCallTimeout)
	}
	var result error
	waiting := true
	endAfter := func(d time.Duration, err error) {
		t.Node.After(d, func() {
			if waiting {
				waiting, result = false, err
				t.Task.Resume()
			}
		})
	}
	r.serve(trip, t.Origin, callee, func(err error) { endAfter(trip, err) })
	endAfter(dependencyTimeout, errCallTimeout)
	if err := t.Park(); err != nil {
		return err
	}
	return result
}

func (t *thread) failAfter(d time.Duration, failure error) error {
	if err := t.Sleep(d); err != nil {
		return err
	}
	return failure
}

// serve runs callee in the remote service after d, whatever becomes of its caller.
func (r *Run) serve(d time.Duration, caller world.Origin, callee app.ProcedureID, done func(error)) {
	node := r.remote.node
	caller.Actor, caller.Local = node.Name, 0
	r.calls++
	node.After(d, func() {
		node.Go(func(task *sim.Task) {
			t := r.remote.wrap(&world.Thread{Task: task, Node: node, Origin: caller})
			done(r.screen(r.cluster.application.RunRemote(t, callee)))
			r.harness.Changed(caller.Key, nil)
			if r.calls--; r.tracer != nil {
				r.tracer.askAgain(caller.ID, nil)
			}
		})
	})
}
