package orders_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/simtest"
)

// BenchmarkSeeds measures whole runs of 20 requests under the standard faults, with
// their verdicts and the sample that is run twice. Use -cpu 1 for the rate of one core.
func BenchmarkSeeds(b *testing.B) {
	b.ReportAllocs()
	findings, err := simtest.Search(shop(fenced), simtest.Seeds(b.N), simtest.Depth(0))
	if err != nil || len(findings) > 0 {
		b.Fatal(findings, err)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "seeds/s")
}

// TestRunsRepeatAndLeaveNothing runs each seed twice. RMQSIM_SEEDS=100000 makes it a soak.
func TestRunsRepeatAndLeaveNothing(t *testing.T) {
	const sampleEvery = 100
	goroutines, runs := runtime.NumGoroutine(), 0
	var first, most uint64
	simtest.Run(t, func(s *simtest.System) {
		if runs++; runs == sampleEvery {
			first = liveHeap()
		} else if runs%sampleEvery == 0 {
			most = max(most, liveHeap())
		}
		shop(fenced)(s)
	}, simtest.Seeds(150), simtest.Twice(), simtest.Depth(0), simtest.Set("faults.long=false")) // a long run grows the buffers that all reuse
	t.Logf("%d runs; live heap %d KiB after %d runs, and at most %d KiB later; %d goroutines before and %d after",
		runs, first>>10, sampleEvery, most>>10, goroutines, runtime.NumGoroutine())
	assert.Less(t, most, first+4<<20)
	assert.Eventually(t, func() bool { return runtime.NumGoroutine() <= goroutines+1 }, time.Minute, time.Millisecond) // one is Eventually's own
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
