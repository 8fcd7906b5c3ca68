package broker_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

func threeLevels(b *bench) { b.settings.MessageDelayLevel = "1s 5s 20s" }

func TestAMessageIsReleasedAtTheFirstPassAfterItsDelay(t *testing.T) {
	b := newBench(t, settings.V55, threeLevels)
	for _, level := range []int{9, 3, 2, 2, 1} {
		b.send(delayed(b.message(strconv.Itoa(level)), level))
		b.wait(130 * ms)
	}
	assert.Equal(t, 5, b.Delayed())
	b.until(10 * time.Second)
	assert.Equal(t, 2, b.Delayed())
	b.until(time.Minute)
	assert.Zero(t, b.Delayed())
	assert.Equal(t, []int{1600, 5300, 5400, 20000, 20200}, b.times(history.Released))
	assert.Equal(t, []string{"1", "2", "2", "9", "3"}, b.keys(history.Visible), "a level beyond the table counts as the last")
}

func TestNothingIsReleasedInTheFirstSecondOfABroker(t *testing.T) {
	b := newBench(t, settings.V55)
	b.send(delayed(b.message("a"), 1))
	b.until(950 * ms)
	b.crash()
	b.until(5 * time.Second)
	assert.Equal(t, []int{1950}, b.times(history.Released))
}

func TestWhatWasReleasedSinceTheLastSaveIsReleasedAgainAfterAKill(t *testing.T) {
	for _, c := range []struct {
		stop func(*bench)
		at   time.Duration
		want []string
	}{
		{(*bench).crash, 10*time.Second - ms, []string{"a", "a", "b"}},
		{(*bench).crash, 10 * time.Second, []string{"a", "b"}},
		{(*bench).restart, 2 * time.Second, []string{"a", "b"}},
	} {
		b := newBench(t, settings.V55, threeLevels)
		b.send(delayed(b.message("a"), 1))
		b.send(delayed(b.message("b"), 3))
		b.until(c.at)
		c.stop(b)
		b.until(time.Minute)
		assert.Equal(t, c.want, b.keys(history.Released), c.at)
	}
}

func TestADelayOffsetBeyondItsQueueIsCorrectedAtTheStart(t *testing.T) {
	b := newBench(t, settings.V55, func(b *bench) { b.settings.FlushCommitLogThoroughInterval = 60000 })
	b.publish("forced")
	b.until(time.Second)
	b.send(delayed(b.message("lost"), 1))
	b.until(11 * time.Second)
	b.loseLog()
	b.send(delayed(b.message("new"), 1))
	b.until(time.Minute)
	assert.Equal(t, []string{"lost"}, slices.Compact(b.keys(history.RecordLost)))
	assert.Equal(t, []string{"lost", "new"}, b.keys(history.Released))
}

func TestDelaysGoByTheTimeOfDay(t *testing.T) {
	for skew, released := range map[time.Duration]int{3 * time.Second: 17000, -2 * time.Second: 22000, -time.Minute: 2000} {
		b := newBench(t, settings.V55, threeLevels)
		b.send(delayed(b.message("a"), 3))
		b.until(2 * time.Second)
		b.setClock(skew)
		b.until(time.Minute)
		assert.Equal(t, []int{released}, b.times(history.Released), skew)
	}
}
