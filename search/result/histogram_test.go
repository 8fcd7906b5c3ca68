package result_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/search/result"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

var durations = rapid.SliceOfN(rapid.Map(rapid.Int64Range(0, 1<<45), func(us int64) time.Duration {
	return time.Duration(us) * time.Microsecond
}), 1, 200)

func histogramOf(all []time.Duration) *result.Histogram {
	var h result.Histogram
	for _, d := range all {
		h.Add(d)
	}
	return &h
}

func TestPercentilesAreCloseAndTheMaximumExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, percent := durations.Draw(t, "durations"), rapid.IntRange(1, 100).Draw(t, "percent")
		h := histogramOf(all)
		slices.Sort(all)
		exact := all[(len(all)*percent+99)/100-1]
		require.InDelta(t, float64(exact), float64(h.Percentile(percent)), 0.016*float64(exact))
		require.Equal(t, all[len(all)-1], h.Max())
	})
}

func TestStoredHistogramsMergeIntoTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := durations.Draw(t, "a"), durations.Draw(t, "b")
		stored, err := json.Marshal(histogramOf(b))
		require.NoError(t, err)
		var merged result.Histogram
		require.NoError(t, json.Unmarshal(stored, &merged))
		merged.Merge(histogramOf(a))
		require.Equal(t, histogramOf(slices.Concat(a, b)), &merged)
	})
}

func TestADamagedHistogramIsRefused(t *testing.T) {
	for _, stored := range []string{
		`{"count": 1, "buckets": "-1:1"}`, `{"count": 1, "buckets": "999999999999:1"}`,
		`{"count": 2, "buckets": "7:1"}`, `{"count": 1, "buckets": "seven"}`,
	} {
		assert.Error(t, json.Unmarshal([]byte(stored), &result.Histogram{}), stored)
	}
}
