package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

func TestSlowChecksQueueInTheProducerAndOverflow(t *testing.T) {
	r := shop.Shop{
		Execute: "return UNKNOWN", Check: "sleep(\"2s\")\nreturn ROLLBACK",
		Set: []string{"workload.requests=5", "services.orders.producer.checkRequestHoldMax=2"},
	}.Run(t)
	assert.Equal(t, []string{history.DroppedQueueFull, history.DroppedQueueFull}, r.Texts(history.CheckDropped, shop.Text))
	r.AssertTimes(t, history.Check, 1010*ms, 15*time.Second, 17*time.Second, 19*time.Second, 46*time.Second, 48*time.Second)
}

func TestGoAnswersChecksOnlyForItsFirstProducer(t *testing.T) {
	r := shop.Shop{
		Request: `mq.send_in_transaction("t", key, group="second")`, Execute: "return UNKNOWN",
		Set: []string{shop.Go, "services.orders.producer=", "services.orders.producers=[{group: first, topic: t}, {group: second, topic: t}]"},
	}.Run(t)
	assert.Zero(t, r.Count(history.Check))
	assert.Contains(t, r.Texts(history.CheckDropped, shop.Text), history.DroppedOtherGroup)
}

func TestAnUncaughtFailure(t *testing.T) {
	failing := shop.Shop{Execute: `throw("no")`, Check: `throw("no")`, Set: []string{"broker.transactionCheckMax=3"}}
	java := failing.Run(t)
	assert.Equal(t, 4, java.Count(history.EndSent), "Java sends UNKNOWN for each")

	failing.Set = append(failing.Set, shop.Go)
	golang := failing.Run(t)
	assert.Zero(t, golang.Count(history.EndSent))
	assert.Equal(t, []string{"the check panicked"}, golang.Texts(history.Kill, shop.Text))
}

func TestADelayLevelOnAHalf(t *testing.T) {
	for _, c := range []struct {
		name               string
		set                []string
		locals, deliveries int
	}{
		{"5.5 refuses the send", nil, 0, 0},
		{"4.9 drops the level", []string{shop.V49}, 1, 1},
		{"Go keeps it, and the message is lost", []string{shop.Go}, 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop.Shop{Request: `mq.send_in_transaction("t", key, delay_level=2)`, Set: c.set}.Run(t)
			assert.Equal(t, c.locals, r.Count(history.LocalCommit))
			assert.Equal(t, c.deliveries, r.Count(history.Consumed))
			assert.Zero(t, r.Count(history.Check))
		})
	}
}

func TestAFlushTimeoutRollsBackWithoutRunningTheListener(t *testing.T) {
	r := shop.Shop{
		Set:    []string{"broker.flushDiskType=SYNC_FLUSH", "broker.syncFlushTimeout=1000"},
		Faults: []string{"{do: slow-disk, by: 2s, for: 10s}"},
	}.Run(t)
	assert.Equal(t, []string{"FLUSH_DISK_TIMEOUT"}, r.Texts(history.SendAcked, shop.Text))
	assert.Zero(t, r.Count(history.LocalBegin))
	assert.Equal(t, 1, r.Count(history.RolledBack))
}

func TestTheStateOfAResultIsTheListenersAnswerWhateverTheBrokerDoes(t *testing.T) {
	for answer, state := range map[history.Outcome]history.Outcome{history.Commit: history.Commit, history.Rollback: history.Rollback, history.None: history.Unknown} {
		b := newBench(t, java55, 1)
		b.failUntil(world.EndExpires, time.Minute)
		result, err := b.transact(message("x"), answer)
		require.NoError(t, err)
		b.until(time.Second)
		assert.Equal(t, state, result.State)
		assert.Equal(t, 1, b.Count(history.EndLost), "the end request is sent once")
	}
}

func TestAProducerThatIsKilledGoesNoFurther(t *testing.T) {
	steps := []history.Kind{history.HalfSent, history.HalfStored, history.LocalBegin, history.LocalAnswer, history.EndSent, history.Committed}
	for i, last := range steps[:len(steps)-1] {
		b := newBench(t, java55, 1)
		b.world.Watch(last, func(history.Seq) { b.sender.node.Kill() })
		_, err := b.transact(message("x"), history.Commit)
		require.ErrorIs(t, err, sim.ErrKilled, last)
		b.until(time.Second)
		assert.Zero(t, b.Count(steps[i+1]), last)
	}
}

func TestACheckWithNoAnswerSendsNoEnd(t *testing.T) {
	b := newBench(t, java55, 1)
	b.sender.produce(answers(history.None))
	_, err := b.transact(message("x"), history.Unknown)
	require.NoError(t, err)
	b.until(31 * time.Second)
	assert.Equal(t, []int{30000}, b.times(history.Check))
	assert.Equal(t, []int{0}, b.times(history.EndSent))
}

func TestJavaHasAPoolForChecksAndGoQueuesThemAll(t *testing.T) {
	for profile, want := range map[settings.Profile][]int{java55: {30000, 30000, 32000}, golang: {30000, 32000, 34000, 36000}} {
		b := newBench(t, profile, 1)
		b.sender.produce(answers(history.Rollback), func(p *app.Producer) { p.Settings.CheckThreadPoolMaxSize, p.Settings.CheckRequestHoldMax = 2, 1 })
		for range 4 {
			_, err := b.transact(message("2s"), history.Unknown)
			require.NoError(t, err)
		}
		b.until(31 * time.Second)
		assert.Equal(t, len(want), b.sender.Checks(), profile.Client)
		b.until(40 * time.Second)
		assert.Equal(t, want, b.times(history.Check), profile.Client)
		assert.Zero(t, b.sender.Checks())
	}
}
