package checker_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/checker"
	. "github.com/rmqsim/rmqsim/model/history"
)

func TestAHalfEndsInEachWayThatAnyOfItsCopiesDoes(t *testing.T) {
	r := newRecorder(EffectsOff)
	ended, lost, open := r.half("o-1"), r.half("o-2"), r.half("o-3")
	copied := r.store("o-1", Event{Kind: HalfCopied}.WithCopy(ended))
	r.add("o-1", Event{Kind: RolledBack}.WithCopy(ended))
	r.store("o-1", Event{Kind: Discard}.WithCopy(copied))
	r.add("o-2", Event{Kind: RecordLost}.WithCopy(lost))
	r.add("o-3", Event{Kind: RecordLost}.WithCopy(r.store("o-3", Event{Kind: HalfCopied}.WithCopy(open))))

	var halves checker.Halves
	halves.Read(r.History)

	assert.Equal(t, ended, halves.First(copied))
	assert.Equal(t, []checker.Ends{checker.WasRolledBack | checker.WasDiscarded, checker.WasLost, 0},
		[]checker.Ends{halves.EndsOf(copied), halves.EndsOf(lost), halves.EndsOf(open)})
}

func TestTheBacklogHasTheKeysThatAGroupWillGetOrIsOwed(t *testing.T) {
	r := newRecorder(EffectsOff)
	for _, key := range []string{"lost", "lost too", "not owed", "delivered"} {
		r.publish(key, Yes)
	}
	r.add("unknown", Event{Kind: Visible})
	r.now = time.Second
	r.consume("delivered", Ack)
	r.now = 2 * time.Second
	r.publish("delivered", Yes)
	r.finish("lost", Yes)
	r.finish("lost too", Yes)
	r.finish("not owed", No)
	r.finish("delivered", Yes)

	assert.Equal(t, []checker.Level{{Undelivered: 3}, {At: time.Second, Undelivered: 2}}, checker.Backlog(r.History))
}

func TestChecksLeaveTheBacklogWhenTheyAreDroppedOrTheirProducerDies(t *testing.T) {
	r := newRecorder(EffectsOff)
	dropped, pending, producer := r.half("o-1"), r.half("o-2"), r.Intern("orders/1")
	r.Add(Event{Kind: CheckSent}.WithCopy(dropped).WithPeer(producer))
	r.Add(Event{Kind: CheckSent}.WithCopy(pending).WithPeer(producer))
	r.now = time.Second
	r.add("o-1", Event{Kind: CheckDropped}.WithCopy(dropped))
	r.now = 2 * time.Second
	r.add("", Event{Kind: Kill, Actor: producer})

	assert.Equal(t, []checker.Level{
		{Halves: 2, Checks: 2}, {At: time.Second, Halves: 2, Checks: 1}, {At: 2 * time.Second, Halves: 2},
	}, checker.Backlog(r.History))
}

func TestLatencyCountsFromTheFirstLocalCommitOrElseTheFirstCommit(t *testing.T) {
	for want, commits := range map[time.Duration][]Kind{
		4 * time.Second: {DBCommit, DBCommit, DBCommit},
		3 * time.Second: {DBCommit, LocalCommit, LocalCommit},
		2 * time.Second: {DBCommit, DBCommit, LocalCommit},
	} {
		r := newRecorder(EffectsOff)
		r.publish("o-1", Yes)
		for _, kind := range commits {
			r.now += time.Second
			r.add("o-1", Event{Kind: kind}.WithRows(1))
		}
		r.retry(r.failed(3), Event{}, dead(4))
		r.now = 5 * time.Second
		r.consume("o-1", Ack)

		figures := checker.New().Judge(r.History).Figures
		assert.Equal(t, []time.Duration{want}, figures.Latencies, commits)
		assert.Equal(t, []int{3, 1}, []int{figures.Changes, figures.DeadLetters})
	}
}

func TestSituationsThatReachNoProbe(t *testing.T) {
	for name, write := range map[string]func(*recorder){
		"a death after its listeners have answered": func(r *recorder) {
			r.add("o-1", Event{Kind: LocalAnswer, Cause: r.add("o-1", Event{Kind: LocalBegin})})
			r.consume("o-1", Ack)
			r.Add(Event{Kind: Kill})
		},
		"a statement that fails after an earlier one's commit": func(r *recorder) {
			r.add("o-1", Event{Kind: SQL, Outcome: Failed}.WithSince(r.add("o-1", Event{Kind: DBCommit})))
		},
		"a retry that follows the failure": func(r *recorder) {
			r.consume("o-1", Retry)
			r.consume("o-1", Ack)
		},
	} {
		r := newRecorder(EffectsOff)
		write(r)
		assert.Empty(t, probeNames(checker.New().Judge(r.History).Probes), name)
	}
}

func TestHowLongARecordWaitedAndHadTo(t *testing.T) {
	for name, c := range map[string]struct {
		passed, skew, waited, due time.Duration
	}{
		"less than a tick of the clock":   {0, 0, 0, 5 * time.Second},
		"a clock set back to its storing": {time.Second, -time.Second, 0, 0},
		"a clock set back a little less":  {time.Second, -999 * time.Millisecond, time.Millisecond, 5 * time.Second},
		"a clock set forward":             {time.Second, time.Second, 2 * time.Second, 5 * time.Second},
	} {
		r := newRecorder(EffectsOff)
		r.now = time.Minute
		delayed := r.delay(2)
		r.skew = c.skew
		released := r.release(delayed, c.passed)
		waited, due := checker.DelayOf(r.History, &r.Events[released])
		assert.Equal(t, []time.Duration{c.waited, c.due}, []time.Duration{waited, due}, name)
	}
}
