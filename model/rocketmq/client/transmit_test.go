package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/client"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
)

func with(options app.SendOptions) *app.Message {
	m := message("body")
	m.Options = &options
	return m
}

func timer(property, value string) *app.Message {
	m := message("body")
	m.Properties = []app.Property{{Name: property, Value: value}}
	return m
}

func TestEachClientHashesAShardKeyInItsOwnWay(t *testing.T) {
	// "a" hashes to 97 and to 0xe40c292c. The hashCode of the other key is the lowest int.
	for profile, want := range map[settings.Profile]map[string]int{java55: {"a": 97 % 7, "polygenelubricants": (1 << 31) % 7}, golang: {"a": 0xe40c292c % 7}} {
		for key, queue := range want {
			b := newBench(t, profile, 7)
			_, err := b.send(with(app.SendOptions{Shard: key}))
			require.NoError(t, err)
			assert.Equal(t, []int{queue}, b.numbers(history.Stored, (*history.Event).QueueID), key)
		}
	}
}

func TestAChosenQueueMustBeInTheRoute(t *testing.T) {
	b := newBench(t, java55, 2, 2)
	_, err := b.send(with(app.SendOptions{Queue: &app.Queue{Broker: "broker/2", ID: 1}}))
	require.NoError(t, err)
	stored := b.All(history.Stored)[0]
	assert.Equal(t, "broker/2", b.Text(stored.Actor))
	assert.Equal(t, 1, stored.QueueID())
	_, err = b.send(with(app.SendOptions{Queue: &app.Queue{Broker: "broker/2", ID: 2}}))
	assert.Error(t, err)
}

func TestHowOftenEachWayOfSendingTries(t *testing.T) {
	for _, c := range []struct {
		profile  settings.Profile
		options  app.SendOptions
		failure  world.Failpoint
		attempts int
	}{
		{java55, app.SendOptions{Shard: "a"}, world.SendReplyLost, 1},
		{golang, app.SendOptions{Shard: "a"}, world.SendReplyLost, 4},
		{java55, app.SendOptions{Mode: app.Async}, world.SendReplyLost, 3},
		{java55, app.SendOptions{Mode: app.Async, Shard: "o-1"}, world.SendReplyLost, 3},
		{java55, app.SendOptions{Mode: app.Async}, world.BrokerBusy, 1},
		{golang, app.SendOptions{Mode: app.Async}, world.SendReplyLost, 1},
		{java55, app.SendOptions{Mode: app.OneWay}, world.BrokerBusy, 1},
	} {
		b := newBench(t, c.profile, 1)
		b.failUntil(c.failure, time.Hour)
		_, err := b.send(with(c.options))
		assert.Len(t, b.All(history.Sent), c.attempts, c.options)
		assert.Equal(t, c.options.Mode == app.OneWay, err == nil, c.options)
	}
}

func TestOnlyTheGoClientRetriesAOneWaySend(t *testing.T) {
	for profile, attempts := range map[settings.Profile]int{java55: 1, golang: 4} {
		b := newBench(t, profile, 1)
		_, err := b.call(func(p *client.Producer, t *world.Thread) (app.SendResult, error) {
			_, _ = p.Queues(t, "t")
			b.brokers[0].node.Kill()
			return p.Send(t, with(app.SendOptions{Mode: app.OneWay}))
		})
		require.Error(t, err)
		assert.Len(t, b.All(history.Sent), attempts)
	}
}

func TestAGoBatchLosesItsShardKey(t *testing.T) {
	for profile, among := range map[settings.Profile]int{java55: 7, golang: 0} {
		b := newBench(t, profile, 7)
		_, err := b.send(with(app.SendOptions{Shard: "a", Rest: []*app.Message{message("next")}}))
		require.NoError(t, err)
		assert.Equal(t, among, b.All(history.Sent)[0].Manner().Among)
	}
}

func TestABatchHasOneQueueAndIsRepeatedWhole(t *testing.T) {
	b := newBench(t, java55, 1)
	b.failUntil(world.SendReplyLost, ms)
	_, err := b.send(with(app.SendOptions{Rest: []*app.Message{message("second")}}))
	require.Error(t, err)
	assert.Equal(t, []int{0, 1, 2, 3, 4, 5}, b.numbers(history.Stored, (*history.Event).Offset))

	_, err = b.send(with(app.SendOptions{Rest: []*app.Message{timer(app.TimerDelaySec, "5")}}))
	assert.ErrorContains(t, err, "batching")
}

func TestATimerComesOutAtTheEndOfItsSlot(t *testing.T) {
	for _, c := range []struct {
		property, value string
		released        []int
	}{{app.TimerDelayMs, "1200", []int{2000}}, {app.TimerDelayMs, "1700", []int{2000}}, {app.TimerDelaySec, "2", []int{3000}}, {app.TimerDelayMs, "-5", nil}} {
		b := newBench(t, java55, 1)
		b.until(300 * ms)
		_, err := b.send(timer(c.property, c.value))
		require.NoError(t, err)
		b.until(time.Minute)
		assert.Equal(t, c.released, b.times(history.Released), c.value)
		assert.Len(t, b.All(history.Visible), 1)
	}
}

func TestABrokerRefusesATimerThatItCannotKeep(t *testing.T) {
	b := newBench(t, java55, 1)
	for _, value := range []string{"259201", "soon", "9223372036854775807"} {
		_, err := b.send(timer(app.TimerDelaySec, value))
		require.ErrorIs(t, err, broker.ErrIllegalMessage, value)
	}
	b.settings.TimerWheelEnable = false
	_, err := b.send(timer(app.TimerDelaySec, "1"))
	require.ErrorIs(t, err, broker.ErrSystem)
	_, err = b.transact(timer(app.TimerDelaySec, "1"), history.Commit)
	assert.ErrorContains(t, err, "do not support delayed delivery")
}

func TestABusyStoreGetsThreeTriesAtATimer(t *testing.T) {
	for busyUntil, released := range map[time.Duration][]int{1900 * ms: {2000}, 2100 * ms: nil} {
		b := newBench(t, java55, 1)
		_, err := b.send(timer(app.TimerDelaySec, "1"))
		require.NoError(t, err)
		b.failUntil(world.BrokerBusy, busyUntil)
		b.until(time.Minute)
		assert.Equal(t, released, b.times(history.Released))
		assert.Len(t, b.All(history.DelayDropped), 1-len(released))
	}
}
