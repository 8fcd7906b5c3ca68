package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

// lateStart puts the request after the consumer has taken its retry queue.
const lateStart = "workload.start=1m"

func TestAMessageThatAlwaysFailsIsDeliveredSeventeenTimes(t *testing.T) {
	for _, set := range []string{"client=java", shop.V49, shop.Go} {
		r := shop.Shop{Consume: "return RETRY", Set: []string{set, lateStart}}.Run(t)
		deliveries := r.All(history.Consumed)
		require.Len(t, deliveries, 17, set)
		for i, e := range deliveries {
			assert.EqualValues(t, i, e.Retries())
		}
		span := deliveries[16].At - deliveries[0].At
		assert.True(t, 17140*time.Second <= span && span < 17142*time.Second, span)
		assert.EqualValues(t, 17, r.All(history.DeadLetter)[0].Retries())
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
