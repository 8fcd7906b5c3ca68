package broker_test

import (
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

// retry allows two retries.
func (b *bench) retry(reconsumes int32) broker.Retry {
	return broker.Retry{Group: b.name("cg"), RetryTopic: b.name("%RETRY%cg"), MaxRetries: 2, Reconsumes: reconsumes}
}

func (b *bench) sendBack(logOffset int64, level int) error {
	request := &broker.SendBackRequest{Retry: b.retry(0), LogOffset: logOffset, Level: level}
	_, err := call(b, b.link, func(c *broker.Channel, reply remoting.Reply[struct{}]) { c.SendBack(request, reply) })
	return err
}

func TestRetriesTakeRisingLevelsUntilTheMessageIsDead(t *testing.T) {
	b := newBench(t, settings.V55)
	b.subscribe(b.subscription("t", "another tag"))
	failed := b.send(b.message("a")).LogOffset
	for offset := range 2 {
		require.NoError(t, b.sendBack(failed, 0))
		request := b.pulling(offset)
		request.Queue, request.Hold = b.queue("%RETRY%cg"), time.Minute
		result, err := b.tryPull(request)
		require.NoError(t, err)
		require.Len(t, result.Records, 1, "the retry topic is read whole")
		assert.EqualValues(t, offset+1, result.Records[0].Reconsumes)
		failed = result.Records[0].LogOffset
	}
	require.NoError(t, b.sendBack(failed, 0))
	assert.Equal(t, []int{3, 4}, recorded(b, history.Delayed, (*history.Event).ScheduleLevel))
	assert.Equal(t, []int{3}, recorded(b, history.DeadLetter, (*history.Event).Retries))
	assert.Equal(t, 1, b.QueueEnd(b.queue("%DLQ%cg")))
}

func TestASendBackMayNameItsLevelOrTheDeadLetterQueueAndWaitsForNoFlush(t *testing.T) {
	b := newBench(t, settings.V55, syncFlush)
	failed := b.send(b.message("a")).LogOffset
	require.NoError(t, b.sendBack(failed, 1))
	require.NoError(t, b.sendBack(failed, -1))
	assert.Equal(t, []int{1}, recorded(b, history.Delayed, (*history.Event).ScheduleLevel))
	assert.Equal(t, []int{1}, recorded(b, history.DeadLetter, (*history.Event).Retries))
	assert.Equal(t, flushTime, b.world.Now())
}

func TestASendBackThatFailsStoresNothing(t *testing.T) {
	b := newBench(t, settings.V55)
	failed := b.send(b.message("a")).LogOffset
	require.ErrorIs(t, b.sendBack(failed+1, 0), broker.ErrSystem)
	b.fail(world.BrokerBusy)
	require.ErrorIs(t, b.sendBack(failed, 0), broker.ErrBusy)
	b.fail(world.SendBackLost)
	require.ErrorIs(t, b.sendBack(failed, 0), remoting.ErrClosed)
	assert.Equal(t, 1, b.Appends())
}

func TestAResentMessageIsDeadAtTheMaximumOnFourAndPastItOnFive(t *testing.T) {
	for _, c := range []struct {
		version        settings.Version
		count          int32
		released, dead []int
	}{
		{settings.V49, 1, []int{5000}, nil},
		{settings.V49, 2, nil, []int{5000}},
		{settings.V55, 2, []int{5000}, nil},
		{settings.V55, 3, nil, []int{0}},
	} {
		b := newBench(t, c.version, func(b *bench) { b.settings.RejectTransactionMessage, b.settings.AutoCreateTopicEnable = true, false })
		m, retry := delayed(b.half("a"), 2), b.retry(c.count)
		m.Queue, m.Retry = b.queue("%RETRY%cg"), &retry
		b.send(m)
		b.until(10 * time.Second)
		assert.Equal(t, c.released, b.times(history.Released), c)
		assert.Equal(t, c.dead, b.times(history.DeadLetter), c)
	}
}
