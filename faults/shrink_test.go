package faults_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
)

func orderKeys(n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprintf("o-%d", i+1))
	}
	return keys
}

func requested(p *faults.Plan, key string) bool {
	return len(p.Only) == 0 || slices.Contains(p.Only, key)
}

func costingOne(fails func(*faults.Plan) bool) func(*faults.Plan) (bool, int) {
	return func(p *faults.Plan) (bool, int) { return fails(p), 1 }
}

func TestShrinkKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	plan := faults.Plan{
		Seed:   7,
		Timing: faults.Timing{ScanPhase: 12_345_678_901, Network: 345_678, SQL: 1_234_567, Jitter: 30},
		Faults: []faults.Fault{
			{Do: faults.Reset, Target: "broker"},
			{Do: faults.Kill, Target: "orders", At: faults.Trigger{Event: history.LocalCommit}, Nth: 3, After: 1234, Restart: 57_123_456_789},
			{Do: faults.LoseEnd, For: 9 * time.Second},
			{Do: faults.ClockSkew, Target: "broker", At: faults.Trigger{Time: 2_345_678_901}, For: time.Hour, By: -77 * time.Second},
		},
	}
	original := slices.Clone(plan.Faults)
	fails := func(p *faults.Plan) bool {
		return requested(p, "o-7") && requested(p, "o-2") &&
			slices.ContainsFunc(p.Faults, func(f faults.Fault) bool { return f.Restart > 12*time.Second }) &&
			slices.ContainsFunc(p.Faults, func(f faults.Fault) bool { return f.By < -3*time.Second && f.At.Time > 2200*time.Millisecond })
	}

	shrunk, minimal := faults.Shrink(plan, faults.Search{
		Fails: costingOne(fails), Budget: 200, Keys: orderKeys(20), Suspect: "o-7", Pinned: faults.Timing{SQL: plan.Timing.SQL},
	})

	assert.True(t, minimal)
	assert.Equal(t, faults.Plan{
		Seed:   7,
		Timing: faults.Timing{ScanPhase: 12 * time.Second, Network: 300 * time.Microsecond, SQL: 1_234_567},
		Only:   []string{"o-2", "o-7"},
		Faults: []faults.Fault{
			{Do: faults.Kill, Target: "orders", At: faults.Trigger{Event: history.LocalCommit}, Restart: 20 * time.Second},
			{Do: faults.ClockSkew, Target: "broker", At: faults.Trigger{Time: 2300 * time.Millisecond}, For: time.Millisecond, By: -5 * time.Second},
		},
	}, shrunk)
	assert.Equal(t, original, plan.Faults, "the caller's plan is left alone")
}

func TestShrinkStopsAtItsBudget(t *testing.T) {
	runs := 0
	keys := orderKeys(2500)
	shrunk, minimal := faults.Shrink(faults.Plan{}, faults.Search{Budget: 1000, Keys: keys, Fails: func(p *faults.Plan) (bool, int) {
		runs++
		return len(p.Only) >= 1000, 100
	}})
	assert.False(t, minimal)
	assert.Equal(t, 10, runs)
	assert.GreaterOrEqual(t, len(shrunk.Only), 1000)
	assert.Less(t, len(shrunk.Only), len(keys))
}

func TestAShrunkPlanNeverListsMoreKeysThanItsFileCanHold(t *testing.T) {
	for needed, listed := range map[int]int{2500: 2500, 40_000: 0} {
		shrunk, _ := faults.Shrink(faults.Plan{}, faults.Search{
			Budget: 100, Keys: orderKeys(100_000), Suspect: "o-7",
			Fails: costingOne(func(p *faults.Plan) bool { return len(p.Only) == 0 || len(p.Only) >= needed }),
		})
		assert.InDelta(t, listed, len(shrunk.Only), float64(listed)/10)
	}
}

// The failure is an arbitrary function of the set of faults, so removing one
// fault may make another removable that was not before.
func TestNoSingleFaultOfAShrunkPlanCanGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 6).Draw(t, "faults")
		failing := rapid.SliceOfN(rapid.Bool(), 1<<n, 1<<n).Draw(t, "failing subsets")
		failing[1<<n-1] = true
		var plan faults.Plan
		for i := range n {
			plan.Faults = append(plan.Faults, faults.Fault{Do: faults.LoseEnd, Key: string(rune(i))})
		}
		fails := func(p *faults.Plan) bool {
			subset := 0
			for _, f := range p.Faults {
				subset |= 1 << f.Key[0]
			}
			return failing[subset]
		}

		shrunk, minimal := faults.Shrink(plan, faults.Search{Fails: costingOne(fails), Budget: 1000})

		require.True(t, minimal)
		require.True(t, fails(&shrunk))
		for i := range shrunk.Faults {
			require.False(t, fails(&faults.Plan{Faults: slices.Delete(slices.Clone(shrunk.Faults), i, i+1)}))
		}
	})
}

func TestAFaultReadsAsALine(t *testing.T) {
	for want, fault := range map[string]faults.Fault{
		"kill orders at local-commit of o-4, down 400ms": {
			Do: faults.Kill, Target: "orders", At: faults.Trigger{Event: history.LocalCommit}, Key: "o-4", Restart: 400 * time.Millisecond,
		},
		"partition orders/1 one way to broker at 5s, for 2s": {
			Do: faults.Partition, Target: "orders/1", Peer: "broker", OneWay: true, At: faults.Trigger{Time: 5 * time.Second}, For: 2 * time.Second,
		},
		"slow-sql by 3s 1ms after check #2": {
			Do: faults.SlowSQL, By: 3 * time.Second, At: faults.Trigger{Event: history.Check}, Nth: 2, After: time.Millisecond,
		},
		"lose-end of o-1": {Do: faults.LoseEnd, Key: "o-1"},
	} {
		assert.Equal(t, want, fault.String())
	}
}
