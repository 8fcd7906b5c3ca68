package broker_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/sim"
)

func (b *bench) commitOffset(offset int) {
	b.tell(func(c *broker.Channel) { c.CommitOffset(b.name("cg"), b.queue("t"), offset) })
}

func (b *bench) offset() int { return b.offsetOf("cg", "t") }

func (b *bench) offsetOf(group, topic string) int {
	offset, err := call(b, b.link, func(c *broker.Channel, reply remoting.Reply[int]) {
		c.QueryOffset(b.name(group), b.queue(topic), reply)
	})
	require.NoError(b.t, err)
	return offset
}

func TestAnOffsetStartsAtZeroAndTakesAnyValue(t *testing.T) {
	b := newBench(t, settings.V55)
	b.publish("a", "b", "c")
	assert.Zero(t, b.offset())
	for _, step := range []struct{ offset, lag int }{{2, 1}, {9, 0}, {1, 2}} {
		b.commitOffset(step.offset)
		assert.Equal(t, step.offset, b.offset())
		assert.Equal(t, step.lag, b.Lag(b.name("cg"), b.name("t")))
	}
}

func TestAPullCarriesTheOffsetIfThatIsAboveZero(t *testing.T) {
	b := newBench(t, settings.V55)
	b.subscribe(b.subscription("t"))
	b.publish("a")
	request := b.pulling(0)
	for _, request.Commit = range []int{1, 0} {
		b.pull(request)
		assert.Equal(t, 1, b.offset())
	}
}

func TestAKillTakesOffsetsBackToTheirLastSave(t *testing.T) {
	for _, c := range []struct {
		stop func(*bench)
		at   time.Duration
		want int
	}{
		{(*bench).crash, 10*time.Second - ms, 0},
		{(*bench).crash, 15*time.Second - ms, 1},
		{(*bench).crash, 15 * time.Second, 2},
		{(*bench).restart, 12 * time.Second, 2},
	} {
		b := newBench(t, settings.V55)
		b.commitOffset(1)
		b.until(min(c.at, 11*time.Second))
		b.commitOffset(2)
		b.until(c.at)
		c.stop(b)
		assert.Equal(t, c.want, b.offset(), c.at)
	}
}

func TestOnlyOnFourAPowerLossMayTakeOffsetsThatWereSaved(t *testing.T) {
	for version, want := range map[settings.Version][]int{settings.V49: {0, 1}, settings.V55: {1}} {
		seen := map[int]bool{}
		for seed := range uint64(10) {
			b, random := newBench(t, version), sim.NewRand(seed, "disk")
			b.commitOffset(1)
			b.until(11 * time.Second)
			b.Disk.LosePower(b.world.Now(), &random)
			b.crash()
			seen[b.offset()] = true
		}
		assert.Equal(t, want, slices.Sorted(maps.Keys(seen)), version)
	}
}
