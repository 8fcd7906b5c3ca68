package cluster

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/broker"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/model/store"
)

// truth asks the application what should have happened, and records its answers.
// It is the app.Truth through which the application looks.
type truth struct {
	run    *Run
	keys   []history.Name // all that were requested or sent, in order
	met    nameSet
	groups []watchedGroup
}

// watchedGroup is a group's subscription to a topic. If several services have it,
// the first one's ground truth stands for all.
type watchedGroup struct {
	*broker.Subscription
	others   []*broker.Subscription
	service  *service
	consumer int
	asked    nameSet // the keys that have become consumable
}

// nameSet is a set of names, as bits.
type nameSet []uint64

// add reports whether name is new.
func (s *nameSet) add(name history.Name) bool {
	word, bit := int(name/64), uint64(1)<<(name%64)
	for len(*s) <= word {
		*s = append(*s, 0)
	}
	isNew := (*s)[word]&bit == 0
	(*s)[word] |= bit
	return isNew
}

func (t *truth) Now() time.Duration  { return t.run.Now() }
func (t *truth) Redis() *redis.Store { return t.run.cluster.redis }

func (t *truth) Query(sql string, args []mysql.Value) (*mysql.Result, error) {
	database := t.run.cluster.database
	statement, err := database.Prepare(sql)
	if err != nil {
		return nil, err
	}
	return database.Peek(statement, args, t.Now())
}

func (t *truth) watch(s *service) {
	for i := range s.subscriptions {
		sub := &s.subscriptions[i]
		known := slices.IndexFunc(t.groups, func(g watchedGroup) bool { return g.Group == sub.Group && g.Topic == sub.Topic })
		if known >= 0 {
			t.groups[known].others = append(t.groups[known].others, sub)
		} else {
			t.groups = append(t.groups, watchedGroup{Subscription: sub, service: s, consumer: i})
		}
	}
}

func (g *watchedGroup) wants(r *store.Record) bool {
	return g.Topic == r.Queue.Topic &&
		(g.Wants(r) || slices.ContainsFunc(g.others, func(s *broker.Subscription) bool { return s.Wants(r) }))
}

func (t *truth) meet(key history.Name) {
	if key != 0 && t.met.add(key) {
		t.keys = append(t.keys, key)
	}
}

// visible asks each group that can now consume a key for the first time whether it should.
func (t *truth) visible(r *store.Record, event history.Seq) {
	for i := range t.groups {
		if g := &t.groups[i]; r.Key != 0 && g.wants(r) && g.asked.add(r.Key) {
			t.recordOwed(g, history.Event{Kind: history.Owed, Key: r.Key, Ref: event})
		}
	}
}

func (t *truth) recordOwed(g *watchedGroup, e history.Event) {
	if !g.service.Consumers[g.consumer].ChecksOwed {
		return
	}
	owed, err := t.run.cluster.application.Owed(t, g.service.index, g.consumer, t.run.History.Text(e.Key))
	e.Group, e.Topic, e.Outcome = g.Group, g.Topic, owed
	t.record(e, err)
}

func (t *truth) record(e history.Event, err error) {
	if err != nil {
		t.run.Abort(err)
		return
	}
	t.run.Record(e)
}

func (t *truth) recordFinal() {
	for i := range t.groups {
		t.recordGroup(&t.groups[i])
	}
	h := t.run.History
	for i, name := range t.run.cluster.Spec.Invariants {
		holds, why, err := t.run.cluster.application.Invariant(t, i)
		e := history.Event{Kind: history.Invariant, Group: h.Intern(name), Outcome: history.OK}
		if !holds {
			e.Outcome, e.Text = history.Failed, h.Intern(why)
		}
		t.record(e, err)
	}
}

func (t *truth) recordGroup(g *watchedGroup) {
	h := t.run.History
	effects := history.Event{Kind: history.FinalEffects, Group: g.Group, Topic: g.Topic}
	count := func(name string, n int) {
		effects.Text, effects.Count = h.Intern(name), int32(min(n, 1<<30))
		t.run.Record(effects)
	}
	for _, key := range t.keys {
		t.recordOwed(g, history.Event{Kind: history.FinalOwed, Key: key})
		if t.run.Err == nil && g.service.Consumers[g.consumer].Effects == history.EffectsAsked {
			effects.Key = key
			if err := t.run.cluster.application.Effects(t, g.service.index, g.consumer, h.Text(key), count); err != nil {
				t.run.Abort(err)
			}
		}
		if t.run.Err != nil {
			return
		}
	}
}
