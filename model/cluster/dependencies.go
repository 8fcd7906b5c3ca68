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
	errCallFailed = errors.New("the remote service is unavailable")
	// ErrCallTimeout says that the caller has given up.
	ErrCallTimeout = errors.New("the remote call timed out")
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
	err := t.call(p)
	t.Record(history.Event{Kind: history.CallDone, Cause: call, Outcome: outcomeOf(err)}.WithText(t.Failure(err)))
	return t.unlessKilled(err)
}

func (t *thread) call(callee app.Procedure) error {
	r, trip := t.process.run, t.Node.Host.Trip(t.process.run.Call)
	if t.Hits(world.CallFails) {
		r.cluster.application.DropRemote(callee.ID)
		return t.failAfter(2*trip, errCallFailed)
	}
	if late, timesOut := t.HitsFor(world.CallTimesOut); timesOut {
		r.serve(trip+late, t.Origin, callee, func(error) {})
		return t.failAfter(dependencyTimeout, ErrCallTimeout)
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
	endAfter(dependencyTimeout, ErrCallTimeout)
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

// serve runs callee after d, whatever becomes of its caller.
func (r *Run) serve(d time.Duration, caller world.Origin, callee app.Procedure, done func(error)) {
	application := r.cluster.application
	end := func(err error) {
		if r.calls--; errors.Is(err, app.ErrKilled) {
			err = errCallFailed
		}
		done(err)
	}
	r.calls++
	r.remote.node.After(d, func() {
		server := r.serverOf(callee.Service)
		if server == nil {
			application.DropRemote(callee.ID)
			end(errCallFailed)
			return
		}
		caller.Actor, caller.Local = server.node.Name, 0
		server.node.Go(func(task *sim.Task) {
			if err := task.Proceed(); err != nil {
				application.DropRemote(callee.ID)
				end(err)
				return
			}
			end(r.screen(application.RunRemote(server.wrap(&world.Thread{Task: task, Node: server.node, Origin: caller}), callee.ID)))
			if r.harness.Changed(caller.Key, nil); r.tracer != nil {
				r.tracer.askAgain(caller.ID, nil)
			}
		})
	})
}

// serverOf takes in turn the processes of a service that are ready, and is nil if none is.
func (r *Run) serverOf(name string) *process {
	if name == "" {
		return r.remote
	}
	s := r.services[r.cluster.Spec.ServiceIndex(name)]
	for range s.instances {
		s.calls++
		if p := s.instances[s.calls%len(s.instances)].serving(); p != nil {
			return p
		}
	}
	return nil
}
