package checker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/checker"
	. "github.com/rmqsim/rmqsim/model/history"
)

// story is a history, and its violations, each as its kind and then its key, tag and group.
type story struct {
	effects EffectSource
	want    []string
	write   func(r *recorder)
}

func assertStories(t *testing.T, stories map[string]story) {
	t.Helper()
	for name, s := range stories {
		r := newRecorder(s.effects)
		s.write(r)
		assert.Equal(t, s.want, violationsOf(checker.New(), r), name)
	}
}

func violationsOf(c *checker.Checker, r *recorder) (found []string) {
	for _, v := range c.Judge(r.History).Violations {
		found = append(found, strings.Join(strings.Fields(fmt.Sprintln(v.Kind, v.Key, v.Tag, v.Group)), " "))
	}
	return found
}

// billing adds a second group on the topic, which counts its effects with that function, and writes its part.
func (r *recorder) billing(effectsFunc string, write func()) {
	second := r.Facts.Subscriptions[0]
	second.Group, second.EffectsFunc = "cg-bill", effectsFunc
	r.Facts.Subscriptions = append(r.Facts.Subscriptions, second)
	r.group = second.Group
	write()
	r.group = group
}

// job records effects of o-1 in one run of a job.
func (r *recorder) job(names ...string) {
	thread := int32(r.Last()) + 1
	r.Add(Event{Kind: Job, Thread: thread})
	for _, name := range names {
		r.Add(Event{Kind: Effect, Key: r.Intern("o-1"), Thread: thread}.WithName(r.Intern(name)))
	}
}

func (r *recorder) backgroundCommit() { r.Add(Event{Kind: DBCommit}.WithRows(1)) }

func (r *recorder) flagLast(flags Flags) { r.Events[r.Last()] = r.Events[r.Last()].WithFlags(flags) }

func (r *recorder) count(name string, n int) {
	r.add("o-1", Event{Kind: FinalEffects}.WithName(r.Intern(name)).WithCount(n))
}

func TestOnlyBackgroundWorkMendsAKeyWhoseEffectsAreCounted(t *testing.T) {
	lost := []string{"lost-message o-1 cg-ship"}
	assertStories(t, map[string]story{
		"a request's commit": {EffectsAsked, lost, func(r *recorder) {
			r.add("o-1", Event{Kind: DBCommit}.WithRows(1))
			r.finish("o-1", Yes, 1)
		}},
		"a job that came after the handler's effects": {EffectsAsked, lost, func(r *recorder) {
			r.backgroundCommit()
			r.finish("o-1", Yes)
			r.flagLast(AppliedByHandler)
			r.count("a", 1)
		}},
		"a delivery to a group that shares the effect": {EffectsAsked, lost, func(r *recorder) {
			r.backgroundCommit()
			r.billing("", func() { r.order("o-1", Yes, Yes, 1) })
			r.finish("o-1", Yes, 1)
		}},
		"a job, though a group with other effects got the message": {EffectsAsked, nil, func(r *recorder) {
			r.backgroundCommit()
			r.billing("bills", func() { r.order("o-1", Yes, Yes, 1) })
			r.finish("o-1", Yes, 1)
		}},
		"a job, for two groups that share the effect": {EffectsAsked, nil, func(r *recorder) {
			r.backgroundCommit()
			r.billing("", func() { r.finish("o-1", Yes, 1) })
			r.finish("o-1", Yes, 1)
		}},
	})
}

func TestAJobMendsAKeyIfItRecordsWhatEveryAcknowledgedKeyHas(t *testing.T) {
	lost := []string{"lost-message o-1 cg-ship"}
	mend := func(names ...string) func(*recorder) {
		return func(r *recorder) {
			r.consume("o-2", Ack, "ship", "mail", "gift")
			r.consume("o-3", Ack, "mail", "ship")
			r.consume("o-4", Retry, "ship")
			r.consume("o-5", Ack)
			r.billing("", func() { r.consume("o-2", Ack, "bill") })
			r.job(names...)
			r.finish("o-1", Yes)
		}
	}
	assertStories(t, map[string]story{
		"all of it":  {EffectsRecorded, nil, mend("ship", "mail")},
		"part of it": {EffectsRecorded, lost, mend("ship", "gift")},
		"with no other key, a name that the listener can record": {EffectsRecorded, nil, func(r *recorder) {
			r.Facts.Subscriptions[0].EffectNames = []string{"ship"}
			r.job("ship")
			r.finish("o-1", Yes)
		}},
		"not in a job": {EffectsRecorded, lost, func(r *recorder) {
			r.consume("o-2", Ack, "ship")
			r.reconcile("o-1", "ship")
			r.finish("o-1", Yes)
		}},
	})
}

func TestWhoseEffectItIs(t *testing.T) {
	assertStories(t, map[string]story{
		"one of no group may be there once, and is reported once": {EffectsRecorded, []string{"duplicate-effect o-1"}, func(r *recorder) {
			r.reconcile("o-2", "audit")
			r.job("audit", "mail", "audit", "mail", "audit")
		}},
		"a group with no way to count has no duplicates": {EffectsOff, nil, func(r *recorder) { r.consume("o-1", Ack, "ship", "ship") }},
		"one from another topic of the group": {EffectsRecorded, []string{"lost-effect o-1 cg-ship"}, func(r *recorder) {
			consumed := r.add("o-1", Event{Kind: Consumed, Topic: r.Intern("refunds")})
			r.add("o-1", Event{Kind: Effect, Cause: consumed}.WithName(r.Intern("ship")))
			r.order("o-1", Yes, Yes)
		}},
		"one that was there at the start": {EffectsAsked, nil, func(r *recorder) {
			r.finish("o-1", No, 1)
			r.flagLast(ThereAtStart)
		}},
		"one of a key that was owed earlier": {EffectsAsked, nil, func(r *recorder) {
			r.finish("o-1", No)
			r.flagLast(OwedEarlier)
			r.count("a", 1)
		}},
		"one that a group with the same function is owed": {EffectsAsked, nil, func(r *recorder) {
			r.billing("", func() { r.order("o-1", Yes, Yes, 1) })
			r.finish("o-1", No, 1)
		}},
		"and not one with another function": {EffectsAsked, []string{"phantom-effect o-1 cg-ship"}, func(r *recorder) {
			r.billing("bills", func() { r.order("o-1", Yes, Yes, 1) })
			r.finish("o-1", No, 1)
		}},
		"a job's, that another group records and is owed": {EffectsRecorded, nil, func(r *recorder) {
			r.Facts.Subscriptions[0].EffectNames = []string{"ship"}
			r.job("ship")
			r.billing("", func() { r.finish("o-1", Yes) })
			r.finish("o-1", No)
		}},
	})
}

func TestTheEffectOfAPhantomMessageIsReportedIfThatIsAllowed(t *testing.T) {
	r := newRecorder(EffectsAsked)
	r.order("o-1", No, No, 1)
	assert.Equal(t, []string{"phantom-message o-1 cg-ship", "phantom-effect o-1 cg-ship"},
		violationsOf(&checker.Checker{Allowed: []checker.Kind{checker.PhantomMessage}}, r))
}

func TestWhatABrokenGuaranteeOfTheBrokerOrARowNames(t *testing.T) {
	r := newRecorder(EffectsOff)
	record := r.publish("o-1", Yes)
	r.Add(Event{Kind: SendAcked, Outcome: OK}.WithCopy(record))
	lost := r.Add(Event{Kind: RecordLost}.WithCopy(record))
	for hash := range uint64(2) {
		r.Add(Event{Kind: RowRead}.WithItem(Item{Table: r.Intern("stock"), Key: r.Intern("7")}, 0).WithHash(hash).WithSince(r.Last()))
	}
	assert.Equal(t, []checker.Violation{
		{Kind: checker.NotLinearizable, Key: "o-1", Topic: topic, At: lost},
		{Kind: checker.NotLinearizable, Key: "7", Topic: "stock", At: r.Last()},
	}, checker.New().Judge(r.History).Violations)
}

func TestTheActivityOfEachGroupAndTopicIsCountedOnce(t *testing.T) {
	r := newRecorder(EffectsAsked)
	r.Facts.Subscriptions = append(r.Facts.Subscriptions, r.Facts.Subscriptions[0], Subscription{Group: group, Topic: "refunds"})
	r.Intern("refunds")
	r.billing("bills", func() {
		r.publish("o-1", Yes)
		r.flagLast(EffectAwaited)
	})
	r.backgroundCommit()
	r.finish("o-1", Yes, 1)
	r.consume("o-2", Retry)
	for _, key := range []string{"o-3", "o-4"} {
		r.order(key, Yes, Yes)
		r.flagLast(Unlisted)
	}
	assert.Equal(t, []checker.Activity{
		{Group: group, Topic: topic, Owed: 3, Delivered: 3, Acked: 2, Mended: 1, Unlisted: "o-3"},
		{Group: group, Topic: "refunds"},
		{Group: "cg-bill", Topic: topic, Awaited: true},
	}, checker.New().Judge(r.History).Groups)
}
