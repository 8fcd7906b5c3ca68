package rig

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/conformance/bridge"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/model/world"
)

var outcomes = map[string]history.Outcome{
	bridge.Commit: history.Commit, bridge.Rollback: history.Rollback, bridge.Unknown: history.Unknown,
	bridge.Ack: history.Ack, bridge.Retry: history.Retry, bridge.Suspend: history.Suspend,
}

// thread is an app.Thread on the real stack.
type thread struct {
	run      *run
	process  *process
	id       int32
	key      string
	local    history.Seq // the LocalBegin that it is inside
	consumed history.Seq // the Consumed that it handles, or the first of them
	batch    history.Batch
}

func (r *run) newThread(p *process, key string) *thread {
	r.threads++
	return &thread{run: r, process: p, id: r.threads, key: key}
}

func (t *thread) alive() error {
	if t.process.life.Err() != nil {
		return app.ErrKilled
	}
	return nil
}

// waiting is the run's, for a thread that stands still while its process is paused.
func (t *thread) waiting(wait func()) {
	t.run.awake(t.process)
	t.run.waiting(wait)
	t.run.awake(t.process)
}

// add records an event of this thread. It has the thread's key unless it has one of its own.
func (t *thread) add(e history.Event) history.Seq {
	e.Actor, e.Thread, e.Key = t.run.name(t.process.name), t.id, cmp.Or(e.Key, t.run.name(t.key))
	return t.run.Record(e)
}

func (t *thread) failedIf(e history.Event, err error) history.Event {
	if err != nil {
		e.Outcome = history.Failed
		e = e.WithText(t.run.name(err.Error()))
	}
	return e
}

// survived takes the error of a call into the application, and reports whether its end is to be recorded.
func (t *thread) survived(err error) bool {
	if isMistake(err) {
		t.run.abort("the application", err)
	}
	return t.alive() == nil && !isMistake(err)
}

func isMistake(err error) bool {
	_, is := errors.AsType[*app.Mistake](err)
	return is
}

// answer records a listener's answer.
func (t *thread) answer(e history.Event, err error) {
	if err != nil {
		e = e.WithText(t.run.name(err.Error()))
	}
	t.add(e)
}

// wordFor is a listener's answer for the client. A failure is thrown there too.
func wordFor(answer history.Outcome, err error) string {
	for word, outcome := range outcomes {
		if err == nil && outcome == answer {
			return word
		}
	}
	return bridge.Throw
}

func (t *thread) origin() world.Origin { return t.run.origin(t.process.instance, t.key, t.id) }

// hits reports whether that step of the thread goes wrong.
func (t *thread) hits(step world.Failpoint) bool { return t.run.failpoints.Fires(step, t.origin()) }

func (t *thread) Now() time.Duration      { return t.run.Now() }
func (t *thread) Chance(percent int) bool { return t.run.chance.IntN(100) < percent }
func (t *thread) Locate(app.Locator)      {}

func (t *thread) Print(line string) {
	t.add(history.Event{Kind: history.Print}.WithText(t.run.name(line)))
}

func (t *thread) Sleep(d time.Duration) error {
	t.waiting(func() {
		select {
		case <-time.After(d):
		case <-t.process.life.Done():
		}
	})
	return t.alive()
}

func (t *thread) Redis(c redis.Command) (reply redis.Reply, err error) {
	key := c.Key()
	err = t.redisRoundTrip(strings.ToUpper(c.Name), &key, func(server redis.Instant) (err error) {
		if reply, err = server.Redis(c); len(server.Store.Changed()) > 0 {
			key = server.Store.Changed()[0]
		}
		return err
	})
	return reply, err
}

func (t *thread) RedisAtomic(p app.Procedure) error {
	return t.redisRoundTrip("EVAL", &p.Name, func(server redis.Instant) error { return t.run.app.RunAtomic(server, p.ID) })
}

func (t *thread) redisRoundTrip(command string, key *string, do func(redis.Instant) error) error {
	if err := t.Sleep(0); err != nil {
		return err
	}
	before := t.run.redis.Version()
	err := do(redis.Instant{Store: t.run.redis, At: t.Now()})
	e := history.Event{Kind: history.Redis, Outcome: history.OK}.WithStatement(t.run.name(command)).WithItem(history.Item{Key: t.run.name(*key)}, 0)
	if err != nil {
		e.Outcome = history.Failed
	}
	if t.run.redis.Version() != before {
		e = e.WithFlags(history.Writes)
		t.run.harness.Changed(t.run.name(t.key), nil)
	}
	t.add(e)
	return cmp.Or(t.alive(), err)
}

func (t *thread) Call(p app.Procedure) error {
	if err := t.alive(); err != nil {
		t.run.app.DropRemote(p.ID)
		return err
	}
	call := t.add(history.Event{Kind: history.Call}.WithName(t.run.name(p.Name)))
	remote := &thread{run: t.run, process: t.run.remote, id: t.id, key: t.key, consumed: t.consumed}
	done := make(chan error, 1)
	t.run.work(0, func() { done <- t.run.app.RunRemote(remote, p.ID) })
	var err error
	t.waiting(func() {
		select {
		case err = <-done:
		case <-t.process.life.Done():
		}
	})
	if t.alive() == nil {
		t.add(t.failedIf(history.Event{Kind: history.CallDone, Cause: call, Outcome: history.OK}, err))
	}
	return cmp.Or(t.alive(), err)
}

func (t *thread) Effect(name, key string, tx app.Session) {
	delivery := &t.run.h.Events[t.consumed]
	e := history.Event{Kind: history.Effect, Key: t.run.name(key), Cause: t.consumed, Group: delivery.Group, Topic: delivery.Topic}.
		WithName(t.run.name(name))
	e.Cause = t.batch.CauseOf(t.run.h, &e)
	if s, ok := tx.(*session); ok && s.inTransaction {
		s.effects = append(s.effects, e)
	} else if t.alive() == nil {
		t.add(e)
	}
}
