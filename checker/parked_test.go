package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/checker"
	. "github.com/rmqsim/rmqsim/model/history"
)

func (r *recorder) longFault() { r.Add(Event{Kind: Fault}.WithFlags(Long)) }

// discard has the broker give up on the half of a key that is owed.
func (r *recorder) discard(key string) Seq {
	defer r.finish(key, Yes)
	return r.store(key, Event{Kind: Discard}.WithCopy(r.half(key)))
}

func TestALongFaultExcusesOnlyWhatItHasParked(t *testing.T) {
	lost := []string{"lost-message o-1 cg-ship"}
	afterFault := func(write func(*recorder)) func(*recorder) {
		return func(r *recorder) {
			r.longFault()
			r.discard("o-1")
			write(r)
		}
	}
	assertStories(t, map[string]story{
		"a discard before the fault": {EffectsOff, lost, func(r *recorder) {
			r.discard("o-1")
			r.longFault()
		}},
		"a discard that a power loss took": {EffectsOff, lost, func(r *recorder) {
			r.longFault()
			r.add("o-1", Event{Kind: RecordLost}.WithCopy(r.discard("o-1")))
		}},
		"a power loss that took another record": {EffectsOff, nil, afterFault(func(r *recorder) {
			r.add("o-1", Event{Kind: RecordLost}.WithCopy(r.half("o-1")))
		})},
		"a dead letter": {EffectsOff, nil, func(r *recorder) {
			r.longFault()
			r.deadLetter(Retry)
			r.owes("paid")
		}},
		"a key that was never sent": {EffectsOff, nil, afterFault(func(r *recorder) { r.finish("o-2", Yes) })},
		"a requested key that was never sent": {EffectsOff, []string{"lost-message o-2 cg-ship"}, afterFault(func(r *recorder) {
			r.add("o-2", Event{Kind: Request})
			r.finish("o-2", Yes)
		})},
		"a key that was rolled back, and is a dead letter of another topic": {EffectsOff, lost, func(r *recorder) {
			r.longFault()
			r.add("o-1", Event{Kind: RolledBack}.WithCopy(r.half("o-1")))
			r.store("o-1", Event{Kind: DeadLetter, Topic: r.Intern("watch"), Group: r.Intern("cg-watch")})
			r.finish("o-1", Yes)
		}},
		"a key that a dead letter's own deliveries sent and rolled back": {EffectsOff, nil, func(r *recorder) {
			r.longFault()
			earlier := Event{Topic: r.Intern("earlier"), Group: r.Intern("cg-earlier"), Thread: 7, Cause: r.add("o-1", Event{Kind: Sent, Topic: r.Intern("earlier")})}
			earlier.Kind = Consumed
			r.add("o-1", earlier)
			r.add("o-1", Event{Kind: HalfSent, Thread: 7})
			earlier.Kind = DeadLetter
			r.store("o-1", earlier)
			r.finish("o-1", Yes)
		}},
		"a key that was sent and not parked": {EffectsOff, []string{"lost-message o-2 cg-ship"}, afterFault(func(r *recorder) {
			r.half("o-2")
			r.finish("o-2", Yes)
		})},
		"a missing effect of a message that was refused": {EffectsAsked, nil, afterFault(func(r *recorder) {
			r.consume("o-1", Retry)
			r.count("a", 0)
		})},
		"and of one that was accepted": {EffectsAsked, []string{"lost-effect o-1 cg-ship"}, afterFault(func(r *recorder) {
			r.consume("o-1", Ack)
			r.count("a", 0)
		})},
		"a duplicate": {EffectsAsked, []string{"duplicate-effect o-1 cg-ship"}, afterFault(func(r *recorder) { r.count("a", 2) })},
	})
}

const reader = "cg-ops"

// letter has the group refuse o-1 for good, and gives its dead letters a reader that mends.
func (r *recorder) letter() Seq {
	r.Facts.Subscriptions = append(r.Facts.Subscriptions[:1], Subscription{Group: reader, Topic: DeadLetterPrefix + group, Mends: true})
	record := r.failed(3)
	r.consumeCopy("o-1", record, Retry)
	return r.retry(record, Event{}.WithRetries(3), dead(4))
}

// read has the reader answer for a parked record. If it refuses, the record goes to its own dead-letter queue.
func (r *recorder) read(parked Seq, answer Outcome) Seq {
	e := Event{Kind: Consumed, Group: r.Intern(reader), Topic: r.Intern(DeadLetterPrefix + group)}
	r.add("o-1", Event{Kind: ConsumeAnswer, Cause: r.add("o-1", e.WithCopy(parked)), Outcome: answer})
	if answer == Ack {
		return 0
	}
	e.Kind = DeadLetter
	return r.store("o-1", e.WithCopy(parked))
}

func TestALongFaultExcusesWhatItHasKeptAReaderFromMending(t *testing.T) {
	unmended := []string{"dead-letter o-1 cg-ship"}
	afterLetter := func(write func(*recorder, Seq)) func(*recorder) {
		return func(r *recorder) {
			write(r, r.letter())
			r.finish("o-1", Yes)
		}
	}
	assertStories(t, map[string]story{
		"a reader that gives up after the fault": {EffectsOff, nil, afterLetter(func(r *recorder, letter Seq) {
			r.longFault()
			r.read(letter, Retry)
		})},
		"with no long fault": {EffectsOff, unmended, afterLetter(func(r *recorder, letter Seq) { r.read(letter, Retry) })},
		"before the fault": {EffectsOff, unmended, afterLetter(func(r *recorder, letter Seq) {
			r.read(letter, Retry)
			r.longFault()
		})},
		"a reader that accepts it in vain": {EffectsOff, unmended, afterLetter(func(r *recorder, letter Seq) {
			r.longFault()
			r.read(letter, Ack)
		})},
		"and gives up on a repeat of it": {EffectsOff, unmended, afterLetter(func(r *recorder, letter Seq) {
			r.longFault()
			r.read(letter, Ack)
			r.read(letter, Retry)
		})},
		"a reader's dead letter that a power loss took": {EffectsOff, unmended, afterLetter(func(r *recorder, letter Seq) {
			r.longFault()
			r.add("o-1", Event{Kind: RecordLost}.WithCopy(r.read(letter, Retry)))
		})},
		"a redrive that the fault parks": {EffectsOff, nil, afterLetter(func(r *recorder, letter Seq) {
			r.read(letter, Ack)
			r.longFault()
			r.letter()
		})},
		"a second dead letter, where nobody took up the first": {EffectsOff, unmended, afterLetter(func(r *recorder, _ Seq) {
			r.longFault()
			r.letter()
		})},
		"a discard whose reader gives up after the fault": {EffectsOff, nil, func(r *recorder) {
			discard := r.discard("o-1")
			r.longFault()
			r.read(discard, Retry)
		}},
	})
}

func TestParkedOrdersAreCounted(t *testing.T) {
	r := newRecorder(EffectsOff)
	r.longFault()
	r.discard("o-1")
	r.discard("o-2")
	r.finish("o-3", Yes)
	assert.Equal(t, 2, checker.New().Judge(r.History).Parked)
}
