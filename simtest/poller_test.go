package simtest_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/simtest"
)

const (
	pollEvery = 20 * time.Second
	// ticksInSettle is how often a poller ticks in the whole time to settle.
	ticksInSettle = int64(6 * time.Hour / pollEvery)
)

// polling is a shop that ships nothing. Its poller counts ticks, and runs a statement at the nth of its life.
func polling(ticks *atomic.Int64, nth int, statement string) shop {
	return shop{consume: ignore, boot: func(p *simtest.Process) error {
		go func() {
			for n := 1; p.Context().Err() == nil; n++ {
				ticks.Add(1)
				if time.Sleep(pollEvery); n == nth {
					_, _ = p.DB().Exec(statement)
				}
				_, _ = p.DB().Exec("SELECT 1 FROM things")
			}
		}()
		return nil
	}}
}

func TestFewFailingRunsOfAPollerLastTheWholeTimeToSettle(t *testing.T) {
	var ticks atomic.Int64
	findings, err := simtest.Search(polling(&ticks, 0, "").describe)
	require.NoError(t, err)
	require.NotEmpty(t, findings)
	assert.Equal(t, "lost-effect", findings[0].Kind)
	assert.Less(t, ticks.Load(), 100*ticksInSettle, "every one of 1,000 seeds fails")
}

func TestAPollerThatMendsAfterHoursIsNoFalseAlarm(t *testing.T) {
	passes(t, polling(new(atomic.Int64), 900, "INSERT IGNORE INTO shipments SELECT id FROM orders").describe, calm...)
}

func TestAFindingIsNotShrunkToWhatIsMendedAfterHours(t *testing.T) {
	found := finds(t, "lost-effect", polling(new(atomic.Int64), 900, "INSERT INTO shipments VALUES ('o-1'), ('o-2')").describe, calm...)
	assert.Contains(t, found.Story, "o-3")
}

func TestWhatAPollerMakesOfALossAfterHoursIsWhatIsFound(t *testing.T) {
	overshoots := func(s *simtest.System) {
		s.Schema(schema)
		s.Service("shop", 1, polling(new(atomic.Int64), 900, "INSERT INTO things (name) SELECT a.id FROM orders a, orders b").start)
		s.Workload(simtest.Workload{Service: "shop", Handler: "place", Requests: 3})
		s.Owed("cg", simtest.Exists("SELECT 1 FROM orders WHERE id = ?"))
		s.Effect("cg", "parcel", simtest.Count("SELECT COUNT(*) FROM things WHERE name = ?"))
	}
	finds(t, "duplicate-effect", overshoots, calm...)
	finds(t, "duplicate-effect", overshoots, append(calm, simtest.Expect("lost-effect"))...)
}

func TestASweepEndsOnceItHasPlentyOfFailures(t *testing.T) {
	var requests atomic.Int64
	counting := shop{consume: ignore, request: func(context.Context, *simtest.Process, string) error {
		requests.Add(1)
		return nil
	}}
	findings, err := simtest.Search(counting.describe, simtest.Seeds(100_000))
	require.NoError(t, err)
	require.NotEmpty(t, findings)
	assert.Less(t, requests.Load(), int64(10_000))
}
