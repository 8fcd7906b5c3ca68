package broker_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

func TestAPullHasAtMostItsCountAndAtMostThirtyTwo(t *testing.T) {
	b := newBench(t, settings.V55)
	b.subscribe(b.subscription("t"))
	b.publish(slices.Repeat([]string{"a"}, 40)...)
	for _, c := range []struct{ offset, count, want int }{{1, 3, 3}, {1, 100, 32}, {35, 32, 5}} {
		request := b.pulling(c.offset)
		request.Count = c.count
		keys, next := b.pull(request)
		assert.Len(t, keys, c.want, c)
		assert.Equal(t, c.offset+c.want, next, c)
	}
}

func TestAPullHasAtMost256KiBUnlessItsFirstRecordIsLarger(t *testing.T) {
	const overhead = 91 + len("t")
	for size, want := range map[int]int{128 << 10: 2, 128<<10 + 1: 1, 300 << 10: 1} {
		b := newBench(t, settings.V55)
		b.subscribe(b.subscription("t"))
		m := b.message("")
		m.Content.Body = strings.Repeat("x", size-overhead)
		for range 3 {
			b.send(m)
		}
		b.wait(ms)
		_, next := b.pull(b.pulling(0))
		assert.Equal(t, want, next, size)
	}
}

func TestAPullPassesOverOtherTagsAndLooksAtEightHundredEntries(t *testing.T) {
	b := newBench(t, settings.V55)
	b.subscribe(b.subscription("t", "a", "b"))
	b.publish(slices.Concat([]string{"a", "a"}, slices.Repeat([]string{"other"}, 798), []string{"b", "b"})...)
	keys, next := b.pull(b.pulling(1))
	assert.Equal(t, []string{"a", "b"}, keys)
	assert.Equal(t, 801, next)
}

func TestAPullBeyondTheEndIsToldWhereThatIs(t *testing.T) {
	b := newBench(t, settings.V55)
	b.subscribe(b.subscription("t"))
	b.publish("a")
	result, err := b.tryPull(b.pulling(2))
	require.NoError(t, err)
	assert.Equal(t, broker.PullResult{Next: 1, Moved: true}, result)
}

func TestWhenAPullAtTheEndOfItsQueueIsAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		short    bool
		tag      string
		queue    int32
		answered time.Duration
		keys     []string
		next     int
	}{
		"as soon as a record can be read":          {false, "a", 0, 1301 * ms, []string{"a"}, 1},
		"another tag leaves it until it expires":   {false, "b", 0, 15 * time.Second, nil, 1},
		"and so does another queue":                {false, "a", 1, 15 * time.Second, nil, 0},
		"with short polling, at the next interval": {true, "a", 0, 2 * time.Second, []string{"a"}, 1},
	} {
		b := newBench(t, settings.V55, func(b *bench) { b.settings.LongPollingEnable = !c.short })
		b.subscribe(b.subscription("t", "a"))
		m := b.message(c.tag)
		m.Queue.ID = c.queue
		b.process.After(1300*ms, func() {
			remoting.Ask(b.link, time.Second, func(c *broker.Channel, reply remoting.Reply[broker.Receipt]) { c.Send(m, reply) }, func(broker.Receipt, error) {})
		})
		b.until(time.Second)
		request := b.pulling(0)
		request.Hold = 14 * time.Second
		keys, next := b.pull(request)
		assert.Equal(t, c.answered, b.world.Now(), name)
		assert.Equal(t, c.keys, keys, name)
		assert.Equal(t, c.next, next, name)
	}
}
