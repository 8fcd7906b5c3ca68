package checker_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/checker"
	. "github.com/rmqsim/rmqsim/model/history"
)

// tagged makes a message of o-1 consumable, with the ground truth of that instant.
func (r *recorder) tagged(tag string, owed Outcome) Seq {
	record := r.store("o-1", Event{Kind: Stored, Cause: r.add("o-1", Event{Kind: Sent}.WithTag(r.Intern(tag)))})
	visible := r.add("o-1", Event{Kind: Visible}.WithCopy(record))
	r.add("o-1", Event{Kind: Owed, Cause: visible, Outcome: owed}.WithTag(r.Intern(tag)).WithFlags(ByTag))
	return record
}

// deliver publishes a message that is owed, and has it accepted.
func (r *recorder) deliver(tag string, effects ...string) {
	r.consumeCopy("o-1", r.tagged(tag, Yes), Ack, effects...)
}

// deadLetter publishes the message paid, which is owed, gets that answer, and ends as a dead letter.
func (r *recorder) deadLetter(answer Outcome) {
	record := r.tagged("paid", Yes)
	r.consumeCopy("o-1", record, answer)
	r.retry(record, Event{}.WithDelayLevel(-1), dead(1))
}

// owes records the final list of tags for o-1.
func (r *recorder) owes(tags ...string) {
	order := Event{Kind: FinalOwed, Outcome: Yes}
	if len(tags) == 0 {
		order.Outcome = No
	}
	r.add("o-1", order.WithFlags(ListsTags))
	for _, tag := range tags {
		r.add("o-1", order.WithTag(r.Intern(tag)).WithFlags(ByTag))
	}
}

// counted is an order that is owed created and paid, gets the messages listed, and has these counts.
func counted(delivered string, counts map[string]int) func(*recorder) {
	return func(r *recorder) {
		for tag := range strings.FieldsSeq(delivered) {
			r.deliver(tag)
		}
		r.owes("created", "paid")
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			r.count(name, counts[name])
		}
	}
}

func TestEachMessageOfAnOrderIsJudgedByItself(t *testing.T) {
	type n = map[string]int
	assertStories(t, map[string]story{
		"all is well":            {EffectsAsked, nil, counted("created paid", n{"created": 1, "paid": 1})},
		"one is lost":            {EffectsAsked, []string{"lost-message o-1 paid cg-ship"}, counted("created created", n{"created": 1, "paid": 0})},
		"one has no effect":      {EffectsAsked, []string{"lost-effect o-1 paid cg-ship"}, counted("created paid", n{"created": 1, "paid": 0})},
		"one has no count":       {EffectsAsked, []string{"lost-effect o-1 paid cg-ship"}, counted("created paid", n{"created": 1})},
		"one is applied twice":   {EffectsAsked, []string{"duplicate-effect o-1 paid cg-ship"}, counted("created paid", n{"created": 1, "paid": 2})},
		"a tag that is not due":  {EffectsAsked, nil, counted("created paid", n{"created": 1, "paid": 1, "refunded": 0})},
		"the order lacks a name": {EffectsAsked, []string{"lost-effect o-1 cg-ship"}, counted("created paid", n{"ship": 0})},
		"for want of a message":  {EffectsAsked, []string{"lost-message o-1 paid cg-ship"}, counted("created", n{"ship": 0})},
		"the order has it twice": {EffectsAsked, []string{"duplicate-effect o-1 cg-ship"}, counted("created paid", n{"ship": 2})},
		"a count with no name is that of the only message": {EffectsAsked, []string{"lost-effect o-1 paid cg-ship"}, func(r *recorder) {
			r.deliver("paid")
			r.owes("paid")
			r.count("", 0)
		}},
		"the order lacks what a dead message would have done": {EffectsAsked, []string{"dead-letter o-1 paid cg-ship"}, func(r *recorder) {
			r.deadLetter(Retry)
			counted("created", n{"ship": 0})(r)
		}},
		"though its dead message was accepted too": {EffectsAsked, []string{"lost-effect o-1 cg-ship"}, func(r *recorder) {
			r.deadLetter(Ack)
			counted("created", n{"ship": 0})(r)
		}},
		"a dead message of an order that lacks nothing": {EffectsAsked, nil, func(r *recorder) {
			r.deadLetter(Retry)
			counted("created", n{"ship": 1})(r)
		}},
		"a name is a tag if it was sent": {EffectsAsked, []string{"lost-effect o-1 created cg-ship", "lost-effect o-1 paid cg-ship"}, func(r *recorder) {
			r.add("o-2", Event{Kind: Sent}.WithTag(r.Intern("refunded")))
			counted("created paid", n{"refunded": 0})(r)
		}},
		"the list ends the history": {EffectsAsked, []string{"lost-message o-1 paid cg-ship"}, func(r *recorder) {
			r.deliver("created")
			r.count("ship", 0)
			r.owes("created", "paid")
		}},
		"one is never due": {EffectsOff, []string{"phantom-message o-1 paid cg-ship"}, func(r *recorder) {
			r.deliver("created")
			r.consumeCopy("o-1", r.tagged("paid", No), Ack)
			r.owes("created")
		}},
		"one is due too late": {EffectsOff, []string{"early-message o-1 paid cg-ship"}, func(r *recorder) {
			r.consumeCopy("o-1", r.tagged("paid", No), Ack)
			r.owes("paid")
		}},
		"one is dead": {EffectsOff, []string{"dead-letter o-1 paid cg-ship"}, func(r *recorder) {
			r.deliver("created")
			r.deadLetter(Retry)
			r.owes("created", "paid")
		}},
		"another group is owed the message whose effect they share": {EffectsAsked, nil, func(r *recorder) {
			r.billing("", func() { counted("created paid", n{"created": 1, "paid": 1})(r) })
			r.deliver("created")
			r.owes("created")
			r.count("created", 1)
			r.count("paid", 1)
		}},
	})
}

func TestARecordedEffectBelongsToOneMessage(t *testing.T) {
	after := func(write func(*recorder)) func(*recorder) {
		return func(r *recorder) {
			r.Facts.Subscriptions[0].EffectNames = []string{"paid"}
			r.deliver("created", "ship")
			write(r)
			r.owes("created", "paid")
		}
	}
	assertStories(t, map[string]story{
		"each may record the same name":                  {EffectsRecorded, nil, after(func(r *recorder) { r.deliver("paid", "ship") })},
		"each must record something":                     {EffectsRecorded, []string{"lost-effect o-1 paid cg-ship"}, after(func(r *recorder) { r.deliver("paid") })},
		"a job's goes by the tag that it is named after": {EffectsRecorded, nil, after(func(r *recorder) { r.job("paid") })},
	})
}

func TestAJobsEffectServesTheMessageThatBestExplainsIt(t *testing.T) {
	// job has created record ship, and paid, if it is delivered, bill.
	job := func(delivered bool, names ...string) func(*recorder) {
		return func(r *recorder) {
			r.Facts.Subscriptions[0].EffectNames = []string{"bill"}
			if r.deliver("created", "ship"); delivered {
				r.deliver("paid", "bill")
			}
			r.job(names...)
			r.owes("created", "paid")
		}
	}
	assertStories(t, map[string]story{
		"one that has had nothing": {EffectsRecorded, nil, job(false, "bill")},
		"one that has it already":  {EffectsRecorded, []string{"duplicate-effect o-1 paid cg-ship"}, job(true, "bill")},
		"one that lacks what its tag has in other orders": {EffectsRecorded, nil, func(r *recorder) {
			r.consumeCopy("o-2", r.store("o-2", Event{Kind: Stored, Cause: r.add("o-2", Event{Kind: Sent}.WithTag(r.Intern("paid")))}), Ack, "ship")
			job(true, "ship")(r)
		}},
		"the one it is named after, if the listener has had nothing to record": {EffectsRecorded, nil, func(r *recorder) {
			r.job("paid")
			r.owes("paid")
		}},
	})
}

func TestTheSecondMessageOfAnOrderIsNoRepeat(t *testing.T) {
	r := newRecorder(EffectsOff)
	counted("created paid paid", nil)(r)
	verdict := checker.New().Judge(r.History)
	assert.Equal(t, 1, verdict.Figures.Repeats)
	assert.Len(t, verdict.Figures.Latencies, 1)
	assert.Equal(t, []checker.Activity{{Group: group, Topic: topic, Owed: 2, Delivered: 2, Acked: 2}}, verdict.Groups)
}
