package cluster

import (
	"cmp"
	"strings"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/model/world"
)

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
	err := t.redisRoundTrip(requests[:])
	return requests[0].reply, cmp.Or(err, requests[0].err)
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
	if t.hitsAny(world.RedisFails, len(requests)) {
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
		q.event.Outcome = outcomeOf(cmp.Or(err, q.err))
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
	store, name, key := r.cluster.redis, strings.ToUpper(q.Name), q.Key()
	before := store.Version()
	if q.err == nil {
		r.runOnRedis(t, name, q)
	}
	wrote := store.Version() != before
	if q.procedure != nil {
		key = q.procedure.Name
	} else if wrote {
		key = store.Changed()[0]
	}
	q.event = history.Event{Kind: history.Redis}.WithStatement(t.Node.Intern(name))
	item := history.Item{Key: t.Node.Intern(key)}
	if wrote {
		if r.redisWrites == nil {
			r.redisWrites = map[history.Name]int{}
		}
		r.redisWrites[item.Key]++
		r.harness.Changed(t.Key, nil)
		q.event = q.event.WithFlags(history.Writes)
	}
	q.event = q.event.WithItem(item, r.redisWrites[item.Key])
}

func (r *Run) runOnRedis(t *thread, name string, q *redisRequest) {
	store := r.cluster.redis
	if r.tracer != nil {
		traced := &tracedRedis{tracer: r.tracer, step: r.tracer.newStep(t, name, nil)}
		q.step, store.Observe = traced.step, traced.access
		defer traced.end()
	}
	if q.procedure != nil {
		q.err = r.cluster.application.RunAtomic(redis.Instant{Store: store, At: r.Now()}, q.procedure.ID)
	} else {
		q.reply, q.err = store.Do(r.Now(), q.Command)
	}
}
