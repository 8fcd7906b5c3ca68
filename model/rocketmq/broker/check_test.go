package broker_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
)

func TestChecksGoToTheProducersOfTheGroupInTurn(t *testing.T) {
	b := newBench(t, settings.V49, scanAt(10000))
	second, third, stranger, unlisted := b.newPeer(), b.newPeer(), b.newPeer(), b.newPeer()
	for _, p := range []*peer{b.peer, second, third, unlisted} {
		p.register("pg")
	}
	stranger.register("other")
	b.world.Unlisted = []history.Name{unlisted.process.Name}
	for range 6 {
		b.send(b.half("a"))
	}
	b.until(11 * time.Second)
	assert.Equal(t, []int{2, 2, 2, 0, 0}, []int{b.checks, second.checks, third.checks, stranger.checks, unlisted.checks})
	assert.Contains(t, strings.Join(b.labels(history.CheckSent), " "), "client/1 client/2 client/3")
}

func TestASendRegistersNoProducer(t *testing.T) {
	b := newBench(t, settings.V49, scanAt(10000))
	b.send(b.half("a"))
	b.until(11 * time.Second)
	assert.Equal(t, []string{history.DroppedNoChannel}, b.labels(history.CheckDropped))
	assert.Equal(t, []int{1}, recorded(b, history.CheckDropped, (*history.Event).Checks), "it uses up a count")
}

func TestACheckIsLostWithItsConnection(t *testing.T) {
	b := newBench(t, settings.V49, scanAt(10000))
	b.fail(world.CheckLost)
	b.register("pg")
	b.send(b.half("a"))
	b.until(41 * time.Second)
	assert.Zero(t, b.checks)
	assert.Equal(t, []string{history.DroppedInTransit, history.DroppedNoChannel}, b.labels(history.CheckDropped))
}

func TestADiscardedHalfCanBeResumedOrStillCommitted(t *testing.T) {
	b := newBench(t, settings.V49, scanAt(10000), func(b *bench) { b.settings.TransactionCheckMax = 1 })
	resume := func(offset int64) error {
		_, err := call(b, b.link, func(c *broker.Channel, reply remoting.Reply[struct{}]) { c.Resume(offset, reply) })
		return err
	}
	receipt := b.send(b.half("a"))
	b.until(41 * time.Second)
	discarded, err := call(b, b.link, (*broker.Channel).Discarded)
	require.NoError(t, err)
	require.Len(t, discarded, 1)
	assert.Empty(t, b.times(history.OpStored))
	assert.Empty(t, b.times(history.Visible))

	require.ErrorIs(t, resume(receipt.LogOffset), broker.ErrSystem, "that is the half itself")
	require.ErrorIs(t, resume(1), broker.ErrSystem)
	require.NoError(t, resume(discarded[0].LogOffset))
	b.until(101 * time.Second)
	assert.Equal(t, []int{1, 1}, recorded(b, history.HalfCopied, (*history.Event).Checks))

	b.end(b.ending(receipt, history.Commit))
	assert.Equal(t, []string{"a"}, b.keys(history.Committed))
}
