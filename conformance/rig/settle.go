package rig

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/conformance/mysqld"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

const (
	pollEvery = 10 * time.Millisecond
	// linger is how long nothing must happen, since a frame may be on its way.
	linger = 2 * time.Second
)

// settle follows the commit log until nothing is pending and each job has run again and changed nothing.
// While a job could still mend what the ground truth shows, it goes on.
func (r *run) settle() error {
	quiet, longestJob := time.Duration(0), r.longestJob()
	for read := r.h.Last(); r.failure == nil; {
		r.waiting(func() { time.Sleep(pollEvery) })
		r.readCommitLog()
		pending := r.pending()
		if pending != "" || slices.ContainsFunc(r.h.Events[read+1:], changesState) {
			quiet = r.now()
		}
		if read = r.h.Last(); r.now() > r.Limit {
			return fmt.Errorf("the run was given up after %v of real time, with %s. Its last events:%s",
				r.Limit, cmp.Or(pending, "the application still at work"), r.lastEvents())
		}
		if r.working > 0 || r.now() < quiet+linger+longestJob {
			continue
		}
		r.recordFinalTruth()
		if longestJob == 0 || r.now() > r.spec.LastRequest()+r.spec.Settle || checker.New().TruthHolds(r.h) {
			break
		}
		r.h.Events, quiet = r.h.Events[:read+1], r.now()
	}
	return r.failure
}

func (r *run) lastEvents() (lines string) {
	const shown = 12
	for seq := max(r.h.Last()-shown, 0) + 1; seq <= r.h.Last(); seq++ {
		e := r.h.Events[seq]
		lines += fmt.Sprintf("\n  %8.3fs %s %s", e.At.Seconds(), r.h.Text(e.Actor), r.h.Describe(seq))
	}
	return lines
}

func changesState(e history.Event) bool {
	switch e.Kind {
	case history.Job, history.Print, history.SQL, history.Call, history.CallDone, history.DBRollback:
		return false
	case history.DBCommit, history.Redis:
		return e.Count > 0
	default:
		return true
	}
}

func (r *run) longestJob() (longest time.Duration) {
	for _, service := range r.spec.Services {
		for _, job := range service.Jobs {
			longest = max(longest, job.Every)
		}
	}
	return longest
}

// pending names something that the broker or a consumer has yet to do.
func (r *run) pending() string {
	switch {
	case r.broker.cursor < r.store.halves:
		return "halves that the scan has not passed"
	case slices.ContainsFunc(r.store.records, func(rec *record) bool { return rec.Topic == scheduleTopic && !rec.succeeded }):
		return "delayed messages"
	}
	for _, s := range r.h.Facts.Subscriptions {
		for q, length := range r.store.lengths {
			if (q.topic == s.Topic || q.topic == history.RetryPrefix+s.Group) && r.store.consumed[position{s.Group, q}] < length {
				return "messages that " + s.Group + " has not finished"
			}
		}
	}
	return ""
}

// truth is an app.Truth. It reads without letting the application run, on a connection of its own.
type truth struct{ *run }

func (t truth) Now() time.Duration { return t.now() }

func (t truth) Redis(c redis.Command) (redis.Reply, error) { return t.redis.Read(t.now(), c) }

func (t truth) Query(sql string, args []mysql.Value) (*mysql.Result, error) {
	statement, err := t.spec.Schema.Prepare(sql)
	if err != nil {
		return nil, err
	}
	return mysqld.Exec(context.Background(), t.truthConn, statement, args)
}

// eachConsumer calls do with the start of an event about each subscription.
func (r *run) eachConsumer(key string, do func(service, consumer int, c *app.Consumer, e history.Event)) {
	for s, service := range r.spec.Services {
		for i, c := range service.Consumers {
			do(s, i, &c, history.Event{At: r.now(), Key: r.name(key), Group: r.name(c.Group), Topic: r.name(c.Topic)})
		}
	}
}

func (r *run) owed(service, consumer int, key string) history.Outcome {
	outcome, err := r.app.Owed(truth{r}, service, consumer, key)
	r.abort("asking what is owed", err)
	return outcome
}

func (r *run) recordOwed(key, topic string, visible history.Seq) {
	r.eachConsumer(key, func(service, consumer int, c *app.Consumer, e history.Event) {
		if c.ChecksOwed && c.Topic == topic {
			e.Kind, e.Ref, e.Outcome = history.Owed, visible, r.owed(service, consumer, key)
			r.h.Add(e)
		}
	})
}

func (r *run) recordFinalTruth() {
	for _, key := range slices.Sorted(maps.Keys(r.keys)) {
		r.eachConsumer(key, func(service, consumer int, c *app.Consumer, e history.Event) {
			if c.ChecksOwed {
				owed := e
				owed.Kind, owed.Outcome = history.FinalOwed, r.owed(service, consumer, key)
				r.h.Add(owed)
			}
			if c.Effects == history.EffectsAsked {
				r.abort("counting effects", r.app.Effects(truth{r}, service, consumer, key, func(name string, n int) {
					e.Kind, e.Text, e.Count = history.FinalEffects, r.name(name), int32(n)
					r.h.Add(e)
				}))
			}
		})
	}
	for i, name := range r.spec.Invariants {
		holds, why, err := r.app.Invariant(truth{r}, i)
		r.abort("checking "+name, err)
		e := history.Event{At: r.now(), Kind: history.Invariant, Group: r.name(name), Outcome: history.OK}
		if !holds {
			e.Outcome, e.Text = history.Failed, r.name(why)
		}
		r.h.Add(e)
	}
}
