package cluster

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
)

// recheckAfter is how long a key may be touched and not consumable before the
// ground truth is asked about it all the same.
const recheckAfter = time.Second

// truth asks the application what should have happened, and records its answers.
type truth struct {
	run     *Run
	keys    *keySet
	state   committedState
	groups  []watchedGroup
	touched []history.Name // since the last recheck
}

// watchedGroup is a group's subscription to a topic. If several services have it,
// the first one's ground truth stands for all.
type watchedGroup struct {
	*broker.Subscription
	others            []*broker.Subscription
	spec              *app.Consumer
	service, consumer int

	consumable  nameSet
	owedEarlier nameSet  // of the keys that are not
	owedReads   []string // the tables that its owed function has read
	awaited     bool     // a key has lacked its effect as it became consumable
}

// committedState is an app.Truth.
type committedState struct {
	now      func() time.Duration
	database *mysql.Database
	redis    *redis.Store
	reads    *[]string // if not nil, it collects the tables that are read
}

func (s *committedState) Now() time.Duration { return s.now() }

func (s *committedState) Redis(c redis.Command) (redis.Reply, error) { return s.redis.Read(s.now(), c) }

func (s *committedState) Query(sql string, args []mysql.Value) (*mysql.Result, error) {
	statement, err := s.database.Prepare(sql)
	if err != nil {
		return nil, err
	}
	for _, table := range statement.Tables {
		if s.reads != nil && !slices.Contains(*s.reads, table) {
			*s.reads = append(*s.reads, table)
		}
	}
	return s.database.Peek(statement, args, s.now())
}

// initial returns the state that every run begins with. The function reports whether
// the last answer was about that state, since a guest may keep its own in variables.
func (t *truth) initial() (_ app.Truth, wasRead func() bool) {
	c := t.run.cluster
	if c.initial == nil {
		c.initial = &committedState{
			now: func() time.Duration { return 0 }, database: mysql.NewDatabase(c.Spec.Schema, mysql.Options{}), redis: redis.New(),
		}
	}
	var reads []string
	c.initial.reads = &reads
	return c.initial, func() bool {
		defer func() { reads = nil }()
		return t.run.guest == nil || len(reads) > 0
	}
}

func (t *truth) watch(s *service) {
	for i := range s.subscriptions {
		sub := &s.subscriptions[i]
		known := slices.IndexFunc(t.groups, func(g watchedGroup) bool { return g.Group == sub.Group && g.Topic == sub.Topic })
		if known >= 0 {
			t.groups[known].others = append(t.groups[known].others, sub)
		} else {
			t.groups = append(t.groups, watchedGroup{Subscription: sub, spec: &s.Consumers[i], service: s.index, consumer: i})
		}
	}
}

func (g *watchedGroup) wants(r *store.Record) bool {
	return g.Topic == r.Queue.Topic &&
		(g.Wants(r) || slices.ContainsFunc(g.others, func(s *broker.Subscription) bool { return s.Wants(r) }))
}

func (t *truth) requested(key history.Name) {
	t.keys.requested.add(key)
	t.keys.add(key)
}

func (t *truth) sent(key history.Name) {
	if t.keys.add(key) {
		t.touch(key)
	}
}

// touch has the key looked at soon. An order can be due, get its effect without a
// message and then be cancelled, and only this shows that the effect was right.
func (t *truth) touch(key history.Name) {
	if key == 0 || !slices.ContainsFunc(t.groups, func(g watchedGroup) bool { return g.mayMiss(key) }) {
		return
	}
	if t.touched = append(t.touched, key); len(t.touched) == 1 {
		t.run.After(recheckAfter, t.recheck)
	}
}

func (g *watchedGroup) mayMiss(key history.Name) bool {
	return g.spec.ChecksOwed && g.spec.Effects != history.EffectsOff && !g.consumable.has(key) && !g.owedEarlier.has(key)
}

func (t *truth) recheck() {
	for _, key := range t.touched {
		for i := range t.groups {
			if g := &t.groups[i]; g.mayMiss(key) {
				if owed, err := t.owed(g, t.run.History.Text(key)); err == nil && owed != history.No {
					g.owedEarlier.add(key)
				}
			}
		}
	}
	t.touched = t.touched[:0]
}

func (t *truth) owed(g *watchedGroup, key string) (history.Outcome, error) {
	t.state.reads = &g.owedReads
	defer func() { t.state.reads = nil }()
	return t.run.cluster.application.Owed(&t.state, g.service, g.consumer, key)
}

// visible asks each group that can now consume a key for the first time whether it should.
func (t *truth) visible(r *store.Record, event history.Seq) {
	for i := range t.groups {
		if g := &t.groups[i]; r.Key != 0 && g.wants(r) && g.consumable.add(r.Key) && g.spec.ChecksOwed {
			e := history.Event{Kind: history.Owed, Key: r.Key, Ref: event}
			if g.spec.Effects == history.EffectsAsked && !g.awaited && t.lacksEffect(g, r.Key) {
				g.awaited, e.Queue = true, history.EffectAwaited
			}
			t.recordOwed(g, e)
		}
	}
}

// lacksEffect takes a function that fails this early for one that finds nothing.
func (t *truth) lacksEffect(g *watchedGroup, key history.Name) bool {
	some, missing := false, false
	err := t.run.cluster.application.Effects(&t.state, g.service, g.consumer, t.run.History.Text(key), func(_ string, n int) {
		some, missing = true, missing || n == 0
	})
	return err != nil || missing || !some
}

func (t *truth) recordOwed(g *watchedGroup, e history.Event) {
	owed, err := t.owed(g, t.run.History.Text(e.Key))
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
	unsent := t.keys.unsent()
	for i := range t.groups {
		t.recordGroup(&t.groups[i], unsent)
	}
	h := t.run.History
	for i, name := range t.run.cluster.Spec.Invariants {
		holds, why, err := t.run.cluster.application.Invariant(&t.state, i)
		e := history.Event{Kind: history.Invariant, Group: h.Intern(name), Outcome: history.OK}
		if !holds {
			e.Outcome, e.Text = history.Failed, h.Intern(why)
		}
		t.record(e, err)
	}
}

func (t *truth) recordGroup(g *watchedGroup, unsent []string) {
	h, keys := t.run.History, slices.Clip(t.keys.seen)
	var listed nameSet
	for _, text := range t.furtherKeys(g, unsent) {
		if key := h.Intern(text); key != 0 && listed.add(key) && !t.keys.isSeen.has(key) {
			keys = append(keys, key)
		}
	}
	from := h.Last()
	for _, key := range keys {
		if t.run.Err == nil {
			t.recordKey(g, key)
		}
	}
	if g.spec.Keys != app.KeysOff {
		t.flagUnlisted(g, h.Events[from+1:], listed)
	}
}

// furtherKeys is what the group's own function lists, and the unsent values that
// the run has made it owed. Any other value may be no key at all.
func (t *truth) furtherKeys(g *watchedGroup, unsent []string) (keys []string) {
	c := t.run.cluster
	if g.spec.Keys == app.KeysListed {
		var err error
		if keys, err = c.application.Keys(&t.state, g.service, g.consumer); err != nil {
			t.run.Abort(err)
		}
	}
	if g.spec.Keys == app.KeysOff || !g.spec.ChecksOwed {
		return keys
	}
	for _, value := range unsent {
		if now, err := t.owed(g, value); err != nil || now != history.Yes {
			continue
		}
		initial, wasRead := t.initial()
		if before, err := c.application.Owed(initial, g.service, g.consumer, value); err != nil || before != history.Yes || !wasRead() {
			keys = append(keys, value)
		}
	}
	return keys
}

func (t *truth) recordKey(g *watchedGroup, key history.Name) {
	if g.spec.ChecksOwed {
		e := history.Event{Kind: history.FinalOwed, Key: key}
		if g.owedEarlier.has(key) {
			e.Queue = history.OwedEarlier
		}
		t.recordOwed(g, e)
	}
	if t.run.Err != nil || g.spec.Effects != history.EffectsAsked {
		return
	}
	h, counted, applied := t.run.History, false, false
	owed := h.Last()
	e := history.Event{Kind: history.FinalEffects, Key: key, Group: g.Group, Topic: g.Topic}
	err := t.run.cluster.application.Effects(&t.state, g.service, g.consumer, h.Text(key), func(name string, n int) {
		counted, applied, e.Text, e.Count = true, applied || n > 0, h.Intern(name), int32(min(n, 1<<30))
		t.run.Record(e)
	})
	if err != nil || !counted { // no effect at all is a count of 0
		t.record(e, err)
	}
	if applied && g.spec.ChecksOwed && h.Events[owed].Outcome == history.No {
		t.flagThereAtStart(g, key, h.Events[owed+1:])
	}
}

// flagThereAtStart marks the effects that count even if nothing is done, as they do
// for a function that asks whether the order is no longer unpaid.
func (t *truth) flagThereAtStart(g *watchedGroup, key history.Name, effects []history.Event) {
	h := t.run.History
	initial, wasRead := t.initial()
	// A function that fails on that state counts nothing there.
	_ = t.run.cluster.application.Effects(initial, g.service, g.consumer, h.Text(key), func(name string, n int) {
		i := slices.IndexFunc(effects, func(e history.Event) bool { return h.Text(e.Text) == name })
		if wasRead() && n > 0 && i >= 0 {
			effects[i].Queue |= history.ThereAtStart
		}
	})
}

// flagUnlisted marks the owed keys that would have gone unjudged, had they not been
// sent. A table that owed does not read, such as the consumer's, proves nothing.
func (t *truth) flagUnlisted(g *watchedGroup, final []history.Event, listed nameSet) {
	searched := false
	for i := range final {
		e := &final[i]
		if e.Kind != history.FinalOwed || e.Outcome != history.Yes || t.keys.requested.has(e.Key) {
			continue
		}
		if !searched {
			t.keys.storedIn(g.owedReads, &listed)
			searched = true
		}
		if !listed.has(e.Key) {
			e.Queue |= history.Unlisted
		}
	}
}
