package search_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search"
)

func TestAWorkloadThatCannotFitIsRefusedBeforeItRuns(t *testing.T) {
	for name, job := range map[string]*search.Job{
		"by its requests": load(t, "safe/fence", "workload.requests=1000000", "faults.random=none"),
		"by its jobs":     load(t, "safe/reconciled", "workload.requests=100000", "workload.every=5m", "services.orders.jobs.0.every=10s"),
	} {
		runner := meddling(func(_ uint64, h *history.History) error {
			_, ranOn := h.Lookup("o-1001")
			assert.False(t, ranOn, name)
			return nil
		})
		_, err := runner.Sweep(t.Context(), job, search.Seeds{First: 1})
		require.Error(t, err, name)
		assert.Regexp(t, `requests would take about \d+ events, and a run may record 16000000.*\nuse at most \d\d0+ requests`, err.Error(), name)
		_, inReplay := runner.Replay(job, 1)
		assert.Equal(t, err, inReplay, name)
	}
}

func TestTheReckoningHasTheBrokersOwnEvents(t *testing.T) {
	spaced := func(requests string) *search.Job {
		return load(t, "safe/fence", "workload.requests="+requests, "workload.every=1m", "faults.random=none")
	}
	perThousand := sweep(t, new(search.Runner), spaced("1000"), 1).Events
	_, err := new(search.Runner).Replay(spaced("510000"), 1)
	require.Error(t, err)
	var events int64
	_, err = fmt.Sscanf(err.Error(), "safe/fence: its 510000 requests would take about %d events", &events)
	require.NoError(t, err)
	assert.InEpsilon(t, 510*perThousand, events, 0.01)
}

func TestAWorkloadThatOutgrowsTheHeapIsRefusedToo(t *testing.T) {
	runner, seeds := &search.Runner{Watchdog: search.Watchdog{HeapMiB: 4096}}, search.Seeds{First: 1, Count: 1}
	_, err := runner.Sweep(t.Context(), load(t, "safe/fence", "workload.requests=400000", "faults.random=none"), seeds)
	require.Error(t, err)
	assert.Regexp(t, `about 6\d{3} MiB if a run has to be explained, and the heap may have 4096\nuse at most 2\d0000 requests, or raise --max-heap`, err.Error())
}

func TestTheSurveyRunsTheWholeWorkloadOnce(t *testing.T) {
	var whole atomic.Int64
	_, err := meddling(func(seed uint64, h *history.History) error {
		if _, last := h.Lookup("o-20"); last && seed == 1 {
			whole.Add(1)
		}
		return nil
	}).Sweep(t.Context(), load(t, "safe/fence"), search.Seeds{First: 2, Count: 1})
	require.NoError(t, err)
	assert.Equal(t, int64(1), whole.Load())
}
