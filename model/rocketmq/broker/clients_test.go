package broker_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

func TestAProducerIsRegisteredOnceForEachGroupUntilItsConnectionCloses(t *testing.T) {
	b := newBench(t, settings.V55)
	other := b.newPeer()
	other.register("pg")
	b.register("pg")
	b.until(time.Second)
	b.register("pg", "second")
	assert.Equal(t, []int{0, 0, 1000}, b.times(history.Registered))

	b.process.Kill()
	b.until(5 * time.Minute)
	assert.Equal(t, []string{"client/1", "client/1", "client/2"}, b.labels(history.Unregistered))
	assert.Equal(t, []int{1000, 1000, 130000}, b.times(history.Unregistered))
}

func TestTheSweepAfterTwoSilentMinutesDropsEveryChannel(t *testing.T) {
	for _, c := range []struct {
		heard, skew time.Duration
		dropped     int
	}{
		{10*time.Second - ms, 0, 130000},
		{10 * time.Second, 0, 140000},
		{time.Second, 2 * time.Minute, 10000},
		{time.Second, -10 * time.Second, 140000},
	} {
		b := newBench(t, settings.V55)
		b.until(c.heard)
		b.register("pg")
		b.newPeer().register("pg")
		b.setClock(c.skew)
		b.until(149 * time.Second)
		assert.Equal(t, []int{c.dropped, c.dropped}, b.times(history.Unregistered), c)
	}
}
