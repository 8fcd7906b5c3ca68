package client_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
)

// lateStart puts the request after the consumer has taken its retry queue.
const lateStart = "workload.start=1m"

func TestAMessageThatAlwaysFailsIsDeliveredSeventeenTimes(t *testing.T) {
	for _, set := range []string{"client=java", shop.V49, shop.Go} {
		r := shop.Shop{Consume: "return RETRY", Set: []string{set, lateStart}}.Run(t)
		deliveries := r.All(history.Consumed)
		require.Len(t, deliveries, 17, set)
		for i, e := range deliveries {
			assert.Equal(t, i, e.Retries())
		}
		span := deliveries[16].At - deliveries[0].At
		assert.True(t, 17140*time.Second <= span && span < 17142*time.Second, span)
		assert.Equal(t, 17, r.All(history.DeadLetter)[0].Retries())
		assert.Equal(t, []string{"dead-letter"}, r.Violations())
		assert.Less(t, r.Steps, int64(3000), "almost five idle hours cost little")
	}
}

func TestThePoolBoundsConcurrentListeners(t *testing.T) {
	r := shop.Shop{
		Consume: "sleep(\"10s\")\nreturn ACK",
		Set:     []string{"workload.requests=3", "workload.every=0s", "services.shipping.consumer.consumeThreadMin=2"},
	}.Run(t)
	r.AssertTimes(t, history.Consumed, 100*ms, 3*time.Second, 3*time.Second, 13*time.Second)
}

func TestAConsumeTimeoutSendsBackWhileTheListenerRunsOn(t *testing.T) {
	for set, sendBacks := range map[string]int{"client=java": 1, shop.V49: 2} {
		r := shop.Shop{
			Consume: "if msg.reconsume_times:\n    return ACK\nsleep(\"5m\")\nreturn RETRY",
			Set:     []string{set, "services.shipping.consumer.consumeTimeout=1"},
		}.Run(t)
		assert.Equal(t, sendBacks, r.Count(history.SendBack), set)
		assert.InDelta(t, 2*time.Minute, r.All(history.SendBack)[0].At, float64(time.Second))
	}
}

func TestAFailedSendBack(t *testing.T) {
	failOnce := "if not memory.get(\"failed\"):\n    memory[\"failed\"] = True\n    return RETRY\ndb.exec(\"INSERT IGNORE INTO shipments VALUES (?)\", msg.key)\nreturn ACK"
	busy := func(length string, set ...string) shop.Run {
		return shop.Shop{Consume: failOnce, Set: append(set, lateStart), Faults: []string{"{do: broker-busy, at: send-back" + length + "}"}}.Run(t)
	}
	t.Run("is published again by Java", func(t *testing.T) {
		busy("").AssertTimes(t, history.Consumed, 200*ms, 60*time.Second, 70*time.Second)
	})
	t.Run("is consumed again in five seconds if that fails too", func(t *testing.T) {
		busy(", for: 1s").AssertTimes(t, history.Consumed, 200*ms, 60*time.Second, 65*time.Second)
	})
	t.Run("is taken for a success by Go", func(t *testing.T) {
		assert.Equal(t, []string{"lost-effect"}, busy("", shop.Go).Violations())
	})
}

func TestAGoListenerThatPanicsWaitsForTheSweep(t *testing.T) {
	r := shop.Shop{Consume: "if not msg.reconsume_times:\n    throw(\"no\")\nreturn ACK", Set: []string{shop.Go}}.Run(t)
	r.AssertTimes(t, history.SendBack, time.Second, 30*time.Minute)
}

func TestAGroupWithTwoTopicsRetriesEachWithItsOwnListener(t *testing.T) {
	for _, set := range []string{"client=java", shop.Go} {
		r := shop.Shop{
			Request: shop.PlainSend("") + "\nmq.send(\"u\", key)",
			Consume: "print(msg.topic)\nreturn ACK if msg.reconsume_times else RETRY",
			Set: []string{set, lateStart, "services.shipping.consumer=",
				"services.shipping.consumers=[{group: cg, topic: t, effects: none}, {group: cg, topic: u, consume: consume_u, effects: none}]"},
			More: "def consume_u(msg):\n    print(\"second\")\n    return ACK if msg.reconsume_times else RETRY",
		}.Run(t)
		assert.Equal(t, []string{"t", "second", "t", "second"}, r.Texts(history.Print, shop.Text), set)
		assert.Empty(t, r.Violations(), set)
	}
}

func TestAConsumerClockSetForwardBringsTheConsumeTimeout(t *testing.T) {
	slow := shop.Shop{Consume: "sleep(\"30s\")\nreturn ACK", Set: []string{"workload.start=50s", "services.shipping.consumer.consumeTimeout=1"}}
	assert.Zero(t, slow.Run(t).Count(history.SendBack))
	slow.Faults = []string{"{do: clock-skew, target: shipping, at: 55s, by: 2m, for: 10m}"}
	slow.Run(t).AssertTimes(t, history.SendBack, 100*ms, time.Minute)
}

func TestACleanStopWaitsForListenersAsLongAsItIsTold(t *testing.T) {
	for _, c := range []struct {
		wait, takes string
		stop        time.Duration
		deliveries  int
	}{
		{"0", "600ms", 3100 * ms, 2},
		{"1000", "600ms", 3600 * ms, 1},
		{"1000", "2s", 4100 * ms, 2},
		{"1000", "1ms", 3100 * ms, 1},
	} {
		r := shop.Shop{
			Consume: "sleep(\"" + c.takes + "\")\nreturn ACK", Set: []string{"services.shipping.consumer.awaitTerminationMillisWhenShutdown=" + c.wait},
			Faults: []string{"{do: restart, target: shipping, at: 3100ms}"},
		}.Run(t)
		r.AssertTimes(t, history.Stop, 20*ms, c.stop)
		assert.Equal(t, c.deliveries, r.Count(history.Consumed), c)
	}
}

func timeoutOfAMinute(c *app.Consumer) { c.Settings.ConsumeTimeout = 1 }

func TestASweepTakesSixteenMessagesWhoseListenersBeganOverATimeoutAgo(t *testing.T) {
	for began, first := range map[time.Duration]int{time.Minute - ms: 120000, time.Minute: 180000} {
		b := newBench(t, java55, 1)
		b.consume("c", answers(history.Ack), timeoutOfAMinute)
		b.until(began)
		b.publish(t, slices.Repeat([]string{"1h"}, 21)...) // the last one waits for a thread
		b.until(5 * time.Minute)
		assert.Equal(t, append(slices.Repeat([]int{first}, 16), slices.Repeat([]int{first + 60000}, 4)...), b.times(history.SendBack))
	}
}

func TestOnlyInGoTheLevelOfAConsumeTimeoutRises(t *testing.T) {
	for profile, levels := range map[settings.Profile][]int{java55: {3, 3}, golang: {3, 4}} {
		b := newBench(t, profile, 1)
		b.consume("c", answers(history.Ack), timeoutOfAMinute)
		b.until(5 * time.Second)
		b.publish(t, "1h")
		b.until(5 * time.Minute)
		assert.Equal(t, levels, b.numbers(history.SendBack, (*history.Event).DelayLevel), profile.Client)
	}
}

func TestOnlyInGoTheRetryTopicHasThreadsOfItsOwn(t *testing.T) {
	for profile, retried := range map[settings.Profile]int{java55: 120000, golang: 70000} {
		b := newBench(t, profile, 1)
		b.consume("c", answers(history.Retry), func(c *app.Consumer) { c.Settings.ConsumeThreadMin = 1 })
		b.until(time.Minute)
		b.publish(t, "0s", "1m")
		b.until(2 * time.Minute)
		assert.Equal(t, []int{60000, 60000, retried}, b.times(history.Consumed)[:3], profile.Client)
	}
}

func TestOnlyInGoEachTopicOfAGroupHasThreadsOfItsOwn(t *testing.T) {
	for profile, apart := range map[settings.Profile]int{java55: 10000, golang: 0} {
		b := newBench(t, profile, 1)
		_, err := b.send(&app.Message{Topic: "u", Body: "10s"})
		require.NoError(t, err)
		b.publish(t, "10s")
		p := b.newProcess("c")
		for _, topic := range []string{"t", "u"} {
			p.consume(answers(history.Ack), func(c *app.Consumer) { c.Topic, c.Settings.ConsumeThreadMin = topic, 1 })
		}
		b.until(time.Minute)
		consumed := b.times(history.Consumed)
		assert.Equal(t, apart, consumed[1]-consumed[0], profile.Client)
	}
}

func TestAMessageThatCannotBeSentBackCountsItsRetriesInMemory(t *testing.T) {
	for profile, want := range map[settings.Profile]struct{ consumed, levels, counts []int }{
		java55: {[]int{1000, 8000}, []int{0, 3, 0, 4}, []int{0, 1, 0, 2}}, // each send-back, and its fallback
		golang: {[]int{0, 10000}, []int{0, 0}, []int{0, 0}},               // it waits out its timeout, and has no fallback
	} {
		b := newBench(t, profile, 1)
		b.publish(t, "2s")
		b.failUntil(world.BrokerBusy, time.Minute)
		b.failUntil(world.SendBackLost, time.Minute)
		b.consume("c", answers(history.Retry))
		b.until(14 * time.Second)
		assert.Equal(t, []int{0, 1}, b.numbers(history.Consumed, (*history.Event).Retries), profile.Client)
		assert.Equal(t, want.levels, b.numbers(history.SendBack, (*history.Event).DelayLevel), profile.Client)
		assert.Equal(t, want.counts, b.numbers(history.SendBack, (*history.Event).Retries), profile.Client)
		assert.Equal(t, want.consumed, b.times(history.Consumed), profile.Client)
	}
}

func TestAFallbackThatWorksIsNoFailure(t *testing.T) {
	b := newBench(t, java55, 1)
	b.publish(t, "x")
	b.failUntil(world.SendBackLost, time.Minute)
	b.consume("c", answers(history.Retry))
	b.until(10 * time.Second)
	assert.Equal(t, 1, b.Count(history.SendBackFailed))
	assert.Equal(t, []int{1}, b.numbers(history.Delayed, (*history.Event).Retries))
	assert.Equal(t, 1, b.Count(history.Consumed))
}

func TestAnUncaughtFailureOfAJavaListenerIsARetry(t *testing.T) {
	b := newBench(t, java55, 1)
	b.publish(t, "x")
	b.consume("c", func(*world.Thread, *app.Message) (history.Outcome, error) { return history.Ack, errors.New("no") })
	b.until(2 * time.Second)
	assert.Equal(t, []string{"no"}, b.Texts(history.ConsumeAnswer, shop.Text))
	assert.Equal(t, []int{1000}, b.times(history.SendBack))
}
