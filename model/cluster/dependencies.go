package cluster

import (
	"errors"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// dependencyTimeout is how long a caller waits for Redis or a remote service. The callee goes on.
const dependencyTimeout = 3 * time.Second

var (
	errRedisDown    = errors.New("redis: connection refused")
	errRedisTimeout = errors.New("redis: command timed out")
	errCallFailed   = errors.New("the remote service is unavailable")
	errCallTimeout  = errors.New("the remote call timed out")
)

func (t *thread) Redis(c redis.Command) (reply redis.Reply, err error) {
	err = t.redisRoundTrip(c.Name, c.Key(), func(server app.RedisServer) (err error) {
		reply, err = server.Redis(c)
		return err
	})
	return reply, err
}

func (t *thread) RedisAtomic(p app.Procedure) error {
	return t.redisRoundTrip("EVAL", p.Name, func(server app.RedisServer) error {
		return t.process.run.cluster.application.RunAtomic(server, p.ID)
	})
}

func (t *thread) redisRoundTrip(command, key string, do func(app.RedisServer) error) error {
	r := t.process.run
	if err := t.Stall(); err != nil {
		return err
	}
	if err := t.Sleep(2 * t.Node.Host.Trip(r.SQL)); err != nil {
		return err
	}
	store, err := r.cluster.redis, errRedisDown
	before := store.Version()
	var step *history.Step
	switch r.redisNow = (redis.Instant{Store: store, At: r.Now()}); {
	case t.Hits(world.RedisFails):
	case r.tracer != nil:
		step, err = r.tracer.onRedis(t, command, r.redisNow, do)
	default:
		err = do(&r.redisNow)
	}
	e := t.redisEvent(command, key, store.Version() != before)
	if err == nil && t.Hits(world.RedisTimesOut) {
		if err = t.Sleep(dependencyTimeout); err == nil {
			err = errRedisTimeout
		}
	}
	e.Outcome = outcomeOf(err)
	if seq := t.Record(e); step != nil {
		step.Event = seq
	}
	return t.unlessKilled(err)
}

// redisEvent is for a command that has just run.
func (t *thread) redisEvent(command, key string, wrote bool) history.Event {
	r := t.process.run
	e := history.Event{Kind: history.Redis}.WithStatement(t.Node.Intern(command))
	item := history.Item{Key: t.Node.Intern(key)}
	if wrote {
		if r.redisWrites == nil {
			r.redisWrites = map[history.Name]int{}
		}
		r.redisWrites[item.Key]++
		r.harness.Changed(t.Key, nil)
		e = e.WithFlags(history.Writes)
	}
	return e.WithItem(item, r.redisWrites[item.Key])
}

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
