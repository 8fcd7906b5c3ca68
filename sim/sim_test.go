package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/sim"
)

const ms = time.Millisecond

func boot(t *testing.T) (*sim.Sim, *sim.Process) {
	t.Helper()
	s := sim.New(1)
	t.Cleanup(s.Close)
	return s, s.NewHost("host").Boot()
}

func TestEventsRunByTimeAndThenAsScheduled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := sim.New(1)
		var want, got []int
		var due []time.Duration
		for range rapid.IntRange(1, 5).Draw(t, "bursts") {
			for range rapid.IntRange(0, 100).Draw(t, "events") {
				i, delay := len(due), time.Duration(rapid.IntRange(0, 20).Draw(t, "delay"))
				want, due = append(want, i), append(due, s.Now()+delay)
				s.After(delay, func() {
					assert.Equal(t, due[i], s.Now())
					got = append(got, i)
				})
			}
			s.RunUntil(s.Now() + time.Duration(rapid.IntRange(0, 20).Draw(t, "pause")))
		}
		s.RunUntil(time.Second)
		slices.SortStableFunc(want, func(a, b int) int { return int(due[a] - due[b]) })
		assert.Equal(t, want, got)
	})
}

func TestStreamsAreFixedAndIndependent(t *testing.T) {
	a, again, b := sim.NewRand(7, "a"), sim.NewRand(7, "a"), sim.NewRand(7, "b")
	first := a.Uint64()
	assert.Equal(t, first, again.Uint64())
	assert.NotEqual(t, first, b.Uint64())

	var splitMix sim.Rand
	assert.Equal(t, uint64(0xe220a8397b1dcdaf), splitMix.Uint64(), "the published first output for state 0")
}

func TestAKillUnwindsTasksAndDropsTimers(t *testing.T) {
	s, p := boot(t)
	var errs []error
	p.Go(func(task *sim.Task) { errs = append(errs, task.Sleep(time.Hour), task.Sleep(time.Hour)) })
	p.After(2*time.Second, func() { t.Error("a dead process ran") })
	s.After(time.Second, p.Kill)
	s.RunUntil(time.Second)
	assert.Equal(t, []error{sim.ErrKilled, sim.ErrKilled}, errs)
	s.RunUntil(2 * time.Hour)
}

func TestAPauseHoldsEventsInOrder(t *testing.T) {
	s, p := boot(t)
	var got []int
	for i := range 3 {
		p.After(time.Duration(i+1)*ms, func() {
			assert.Equal(t, 2*time.Second, s.Now())
			got = append(got, i)
		})
	}
	p.Pause(time.Second)
	p.Pause(2 * time.Second)
	s.RunUntil(time.Minute)
	assert.Equal(t, []int{0, 1, 2}, got)
}

func TestATickerKeepsItsPhaseWhileItSleeps(t *testing.T) {
	s, p := boot(t)
	var ticks []time.Duration
	ticker := sim.NewTicker(p, 300*ms, time.Second, func() { ticks = append(ticks, s.Now()) })
	s.After(time.Hour, ticker.Wake)
	s.After(time.Hour+ms, ticker.Wake)
	s.After(2*time.Hour, func() { ticker.WakeAfter(5500 * ms) })
	s.RunUntil(3 * time.Hour)
	assert.Equal(t, []time.Duration{time.Hour + 300*ms, 2*time.Hour + 6300*ms}, ticks)
	assert.Less(t, s.Steps(), int64(10))
}

func TestChoresAreSkippedOnlyWhileAllIsCalm(t *testing.T) {
	s, p := boot(t)
	var beats []time.Duration
	p.Every(time.Second, 30*time.Second, func() { beats = append(beats, s.Now()) })
	s.After(10*time.Hour, func() { s.Disturb(time.Minute) })
	s.RunUntil(20 * time.Hour)
	assert.Less(t, len(beats), 25)
	for _, beat := range beats {
		assert.Equal(t, time.Second, beat%(30*time.Second))
	}
	for beat := 10*time.Hour + time.Second; beat < 10*time.Hour+3*time.Minute; beat += 30 * time.Second {
		assert.Contains(t, beats, beat)
	}
}

func TestAPoolGrowsAsJavasDoes(t *testing.T) {
	s, p := boot(t)
	var order []int
	pool := sim.NewPool(p, 1, 2, 2, func(task *sim.Task, item int) {
		order = append(order, item)
		require.NoError(t, task.Sleep(time.Second))
	})
	var accepted []bool
	for item := range 5 {
		accepted = append(accepted, pool.Submit(item))
	}
	s.RunUntil(time.Minute)
	assert.Equal(t, []bool{true, true, true, true, false}, accepted)
	assert.Equal(t, []int{0, 3, 1, 2}, order)
	assert.Zero(t, pool.Pending())
}

func TestPowerLossKeepsAFilesLastWriteOrAnOlderOne(t *testing.T) {
	kept := map[string]bool{}
	for seed := range uint64(20) {
		r := sim.NewRand(seed, "disk")
		var file sim.File[string]
		file.Write(0, "written back", false)
		file.Write(time.Minute, "cached", false)
		file.LosePower(time.Minute+time.Second, &r)
		kept[file.Read()] = true

		file.Write(2*time.Minute, "forced", true)
		file.LosePower(2*time.Minute, &r)
		assert.Equal(t, "forced", file.Read())
	}
	assert.Equal(t, map[string]bool{"written back": true, "cached": true}, kept)
}
