package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

func TestATopicThatDoesNotExistBorrowsFourQueuesOfTheDefaultTopic(t *testing.T) {
	b := newBench(t, java55, 1)
	for range 8 {
		_, err := b.send(&app.Message{Topic: "new", Body: "x"})
		require.NoError(t, err)
	}
	assert.ElementsMatch(t, []int{0, 0, 1, 1, 2, 2, 3, 3}, b.numbers(history.Stored, (*history.Event).QueueID))
}

func TestASendWithNoRouteMakesNoAttempt(t *testing.T) {
	b := newBench(t, java55)
	_, err := b.send(message("x"))
	require.ErrorContains(t, err, "no route")
	assert.Zero(t, b.Count(history.Sent))
	assert.Equal(t, 1, b.Count(history.SendFailed), "the history shows it all the same")
}

func TestARouteFollowsThePollsAndIsKeptWhenOneFindsNothing(t *testing.T) {
	b := newBench(t, java49, 1, 1)
	failuresAt := func(at time.Duration) int {
		b.until(at)
		before := b.Count(history.SendFailed)
		_, _ = b.send(message("x"))
		_, _ = b.send(message("x"))
		return b.Count(history.SendFailed) - before
	}
	assert.Zero(t, failuresAt(0))
	b.until(time.Second)
	b.brokers[0].node.Kill()
	assert.Positive(t, failuresAt(29*time.Second))
	assert.Zero(t, failuresAt(30*time.Second))
	b.brokers[1].node.Kill()
	assert.Equal(t, 6, failuresAt(time.Minute), "it still tries that broker")
}

func TestWithNoRouteToItsTopicOnlyAGoConsumerFailsToStart(t *testing.T) {
	for profile, crashes := range map[settings.Profile]int{java55: 0, java49: 0, golang: 1} {
		b := newBench(t, profile, 1)
		p := b.consume("c", answers(history.Ack), func(c *app.Consumer) { c.Topic = "new" })
		b.until(time.Second)
		assert.Len(t, p.crashes, crashes, profile.Client)
	}
}
