package search_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/search"
)

// BenchmarkWorkers sweeps the same seeds with one worker and with two, with all
// checks and the sample of reruns.
func BenchmarkWorkers(b *testing.B) {
	const seeds = 2000
	job := load(b, "safe/fence")
	defer runtime.KeepAlive(make([]byte, 48<<20)) // the command's spacing of collections
	var took [3]time.Duration                     // by the number of workers
	for b.Loop() {
		for workers := 1; workers <= 2; workers++ {
			began := time.Now()
			_, err := (&search.Runner{Workers: workers}).Sweep(b.Context(), job, search.Seeds{First: 1, Count: seeds})
			took[workers] += time.Since(began)
			require.NoError(b, err)
		}
	}
	b.ReportMetric(took[1].Seconds()/took[2].Seconds(), "two-worker-speedup")
}
