package diagram_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports/diagram"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

func load(t *testing.T, name string, set ...string) *search.Job {
	jobs, err := new(search.Runner).LoadRecorded([]string{name}, scenarios.Options{Set: set})
	require.NoError(t, err)
	return jobs[0]
}

func replay(t require.TestingT, job *search.Job, seed uint64) *result.Run {
	run, err := new(search.Runner).Replay(job, seed)
	require.NoError(t, err)
	return run
}

// stretch is a span or a stay by the kinds of event at its ends. Begin is "never".
type stretch[What any] struct {
	what        What
	from, until history.Kind
}

func TestSpansEndWithTheirAnswerOrTheirProcess(t *testing.T) {
	h := replay(t, load(t, "documented/4b-declared-successor",
		"faults.script=[{do: kill, target: orders, at: local-commit}, {do: pause, target: shipping, at: 1s, for: 1s}]"), 1).History
	var got []stretch[diagram.State]
	for _, s := range diagram.Spans(h) {
		got = append(got, stretch[diagram.State]{s.State, h.Events[s.From].Kind, h.Events[s.Until].Kind})
	}
	assert.Equal(t, []stretch[diagram.State]{
		{diagram.Impaired, history.Fault, history.Heal},
		{diagram.Busy, history.LocalBegin, history.Kill},
		{diagram.Down, history.Kill, history.Start},
		{diagram.Busy, history.Check, history.CheckAnswer},
		{diagram.Busy, history.Consumed, history.ConsumeAnswer},
	}, got)
}

func stays(h *history.History) (got []stretch[diagram.Place]) {
	for _, s := range diagram.Stays(h) {
		got = append(got, stretch[diagram.Place]{s.Place, h.Events[s.From].Kind, h.Events[s.Until].Kind})
	}
	return got
}

func TestAHalfStaysThroughItsCopies(t *testing.T) {
	h := replay(t, load(t, "documented/6-unknown-forever", "broker.transactionCheckMax=1"), 1).History
	assert.Equal(t, []stretch[diagram.Place]{
		{diagram.HalfQueue, history.HalfStored, history.HalfCopied},
		{diagram.HalfQueue, history.HalfCopied, history.Discard},
		{diagram.Discarded, history.Discard, history.Begin},
	}, stays(h))
}

func TestAFailingMessageEndsAmongTheDeadLetters(t *testing.T) {
	got := stays(replay(t, load(t, "mechanisms/retry-to-dlq"), 1).History)
	assert.Equal(t, []stretch[diagram.Place]{
		{diagram.Schedule, history.Delayed, history.Released},
		{diagram.Consumable, history.Visible, history.ConsumeAnswer},
		{diagram.DeadLettered, history.DeadLetter, history.Begin},
	}, got[len(got)-3:])
}

func TestPendingHalvesAgreeWithTheChecker(t *testing.T) {
	job := load(t, "pitfalls/tutorial-order-service", "faults.random=harsh")
	rapid.Check(t, func(t *rapid.T) {
		h := replay(t, job, rapid.Uint64Range(1, 1<<20).Draw(t, "seed")).History
		all := diagram.Stays(h)
		for _, level := range checker.Backlog(h) {
			pending := 0
			for _, s := range all {
				if s.Place == diagram.HalfQueue && h.Events[s.From].At <= level.At && (s.Until == 0 || h.Events[s.Until].At > level.At) {
					pending++
				}
			}
			require.Equal(t, level.Halves, pending, "at %v", level.At)
		}
	})
}

func TestAnAllowedViolationMattersLeast(t *testing.T) {
	run := replay(t, load(t, "documented/1-commit", "workload.keys=[o-1, o-2]"), 1)
	assert.Nil(t, diagram.Chief(run))
	run.Terms.Allow = []checker.Kind{checker.EarlyMessage}
	run.Diagnoses = []diagnosis.Diagnosis{{Violation: checker.Violation{Kind: checker.EarlyMessage, Key: "o-1"}}}
	assert.Equal(t, "o-1", diagram.Chief(run).Key)
	run.Diagnoses = append(run.Diagnoses, diagnosis.Diagnosis{Violation: checker.Violation{Kind: checker.LostMessage, Key: "o-2"}})
	assert.Equal(t, "o-2", diagram.Chief(run).Key)
	run.Recorded = run.Diagnoses[0].Violation
	assert.Equal(t, "o-1", diagram.Chief(run).Key, "unless a failure file is about it")
}
