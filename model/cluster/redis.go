package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// addRedis gives the server, which is up before the run begins, a machine if a fault will need one.
func (r *Run) addRedis() {
	if slices.ContainsFunc(r.plan.Faults, faults.Fault.HitsRedis) {
		m := &machine{name: r.History.Intern(history.RedisServer), host: r.NewHost(history.RedisServer), run: r, program: redisProgram{r.cluster.redis}, boots: 1}
		m.node = r.Boot(m.host, m.name)
		r.redisMachine, r.machines = m, append(r.machines, m)
	}
}

// redisProgram is a server that appends each write to its file before it replies.
type redisProgram struct{ store *redis.Store }

func (p redisProgram) boot(*world.Node)     {}
func (p redisProgram) stop(stopped func())  { stopped() }
func (p redisProgram) died(*sim.Host, bool) { p.store.Restart() }

// failOverRedis has a replica that is lag behind take over after down.
func (r *Run) failOverRedis(lag, down time.Duration) {
	reverted := r.cluster.redis.FailOver(r.Now(), lag)
	if r.tracer != nil {
		r.tracer.failedOver(reverted)
	}
	why := "its replica has every write"
	if len(reverted) > 0 {
		why = "its replica lacks the last write to " + reverted[0].Key
	}
	if len(reverted) > 1 {
		why += fmt.Sprintf(", and to %d more", len(reverted)-1)
	}
	r.redisMachine.end(history.Event{Kind: history.Kill}.WithText(r.History.Intern(why)), down)
}

// redisRequest is a command or an atomic procedure, and what came of it.
type redisRequest struct {
	redis.Command
	procedure *app.Procedure // nil for a command

	reply redis.Reply
	err   error
	event history.Event
	step  *history.Step // nil unless the run is traced
}

func (t *thread) Redis(c redis.Command) (redis.Reply, error) {
	requests := [1]redisRequest{{Command: c}}
	if err := t.redisRoundTrip(requests[:]); err != nil {
		return redis.Reply{}, err
	}
	return requests[0].reply, requests[0].err
}

func (t *thread) RedisAtomic(p app.Procedure) error {
	requests := [1]redisRequest{{Command: redis.Command{Name: "EVAL"}, procedure: &p}}
	err := t.redisRoundTrip(requests[:])
	return cmp.Or(err, requests[0].err)
}

func (t *thread) RedisPipeline(commands []redis.Command) ([]redis.Reply, error) {
	requests := make([]redisRequest, len(commands))
	for i, c := range commands {
		requests[i].Command = c
	}
	err := t.redisRoundTrip(requests)
	replies := make([]redis.Reply, len(requests))
	for i := 0; i < len(requests) && err == nil; i++ {
		replies[i], err = redis.Fold(requests[i].reply, requests[i].err)
	}
	return replies, err
}

// redisRoundTrip fails if the replies do not come back.
func (t *thread) redisRoundTrip(requests []redisRequest) (err error) {
	r := t.process.run
	for range requests {
		if err := t.Stall(); err != nil {
			return err
		}
	}
	if err := t.Sleep(2 * t.Node.Host.Trip(r.SQL)); err != nil {
		return err
	}
	if r.redisMachine != nil && !r.redisMachine.up() || t.hitsAny(world.RedisFails, len(requests)) {
		err = redis.ErrRefused
	}
	succeeded := 0
	for i := range requests {
		q := &requests[i]
		if q.err = err; err == nil && i > 0 && requests[i-1].err == redis.ErrReset { //nolint:errorlint // the store's own
			err, q.err = redis.ErrReset, redis.ErrReset
		}
		if t.serveRedis(q); q.err == nil {
			succeeded++
		}
	}
	if t.hitsAny(world.RedisTimesOut, succeeded) {
		err = cmp.Or(t.Sleep(dependencyTimeout), redis.ErrTimeout)
	}
	for i := range requests {
		q := &requests[i]
		if q.event.Outcome = outcomeOf(q.err); err != nil {
			q.event.Outcome = history.Failed
		}
		if seq := t.Record(q.event); q.step != nil {
			q.step.Event = seq
		}
	}
	return t.unlessKilled(err)
}

// hitsAny passes a failpoint once for each command of a pipeline, as traps count commands.
func (t *thread) hitsAny(point world.Failpoint, commands int) bool {
	return commands > 0 && (t.Hits(point) || t.hitsAny(point, commands-1))
}

// serveRedis runs a request unless it has failed already, and makes its event. That names
// the first key that it changed, or else the first that it names.
func (t *thread) serveRedis(q *redisRequest) {
	r := t.process.run
	q.Name = strings.ToUpper(q.Name)
	store, key := r.cluster.redis, q.Key()
	before := store.Version()
	if q.err == nil {
		r.runOnRedis(t, q)
	}
	wrote := store.Version() != before
	if q.procedure != nil {
		key = q.procedure.Name
	} else if wrote {
		key = store.Changed()[0]
	}
	q.event = history.Event{Kind: history.Redis}.WithStatement(t.Node.Intern(q.Name))
	item := history.Item{Key: t.Node.Intern(key)}
	version := r.redisWrites[item.Key]
	if wrote {
		if r.redisWrites == nil {
			r.redisWrites = map[history.Name]int{}
		}
		version++
		r.redisWrites[item.Key] = version
		r.harness.Changed(t.Key, nil)
		q.event = q.event.WithFlags(history.Writes)
	}
	q.event = q.event.WithItem(item, version)
}

func (r *Run) runOnRedis(t *thread, q *redisRequest) {
	store := r.cluster.redis
	if r.tracer != nil {
		traced := &tracedRedis{tracer: r.tracer, step: r.tracer.newStep(t, q.Name, nil)}
		if q.procedure != nil {
			traced.within, _ = r.cluster.application.(app.Locator)
		}
		q.step, store.Observe = traced.step, traced.access
		defer traced.end()
	}
	if q.procedure != nil {
		q.err = r.cluster.application.RunAtomic(redis.Instant{Store: store, At: r.Now()}, q.procedure.ID)
	} else {
		q.reply, q.err = store.Do(r.Now(), q.Command)
	}
}
