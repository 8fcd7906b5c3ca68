package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
)

// lateStart puts the request after the consumer has taken its retry queue.
const lateStart = "workload.start=1m"

func TestAMessageThatAlwaysFailsIsDeliveredSeventeenTimes(t *testing.T) {
	for _, set := range []string{"client=java", four, goClient} {
		r := shop{consume: "return RETRY", set: []string{set, lateStart}}.run(t)
		deliveries := r.all(history.Consumed)
		require.Len(t, deliveries, 17, set)
		for i, e := range deliveries {
			assert.EqualValues(t, i, e.Retries())
		}
		span := deliveries[16].At - deliveries[0].At
		assert.True(t, 17140*time.Second <= span && span < 17142*time.Second, span)
		assert.EqualValues(t, 17, r.all(history.DeadLetter)[0].Retries())
		assert.Equal(t, []string{"dead-letter"}, r.violations())
		assert.Less(t, r.steps, int64(3000), "almost five idle hours cost little")
	}
}

func TestEachDelayLevelArrivesOnTimeAndNeverEarly(t *testing.T) {
	r := shop{request: plainSend(", delay_level=int(key[2:])"), set: []string{"workload.requests=19", "workload.every=137ms"}}.run(t)
	levels := r.Facts.DelayLevels
	require.Len(t, levels, 18)
	parked := r.all(history.Delayed)
	require.Len(t, r.all(history.Consumed), 19)
	for i, e := range r.all(history.Consumed) {
		late := e.At - parked[i].StoreTime() - levels[min(i, 17)]
		assert.True(t, 0 <= late && late <= 105*ms, "level %d is %s late", i+1, late)
	}
}

func TestACustomLevelTableChangesTheRetries(t *testing.T) {
	r := shop{consume: "return RETRY", set: []string{lateStart, "broker.messageDelayLevel=1s 1s 2s 7s", "services.shipping.consumer.maxReconsumeTimes=3"}}.run(t)
	r.assertTimes(t, history.Consumed, 400*ms, 60*time.Second, 62*time.Second, 69*time.Second, 76*time.Second)
}

func TestANewGroupTakesItsRetryQueueAtTheRebalanceAfterItHasTheRoute(t *testing.T) {
	for set, retried := range map[string]time.Duration{
		"rocketmq=5.5": 41 * time.Second, // only the poll at 30 s finds the route
		"client=go":    40 * time.Second,
		"rocketmq=4.9": 20 * time.Second, // the first pass looks it up
	} {
		r := shop{consume: "return ACK if msg.reconsume_times else RETRY", set: []string{set}}.run(t)
		r.assertTimes(t, history.Consumed, 100*ms, 3*time.Second, retried)
	}
}

func TestOneSlowMessageMakesLaterOnesRepeatAfterAKill(t *testing.T) {
	r := shop{
		consume: "if msg.key == \"o-1\":\n    sleep(\"1m\")\nreturn ACK",
		set:     []string{"workload.requests=8"}, faults: []string{"{do: kill, target: shipping, at: 30s}"},
	}.run(t)
	assert.Equal(t, []string{"o-1", "o-5"}, r.texts(history.Consumed, key)[8:], "those of the slow one's queue")
}

func TestACleanStopSendsTheOffsetsAndAKillDoesNot(t *testing.T) {
	for fault, deliveries := range map[string]int{"restart": 1, "kill": 2} {
		r := shop{faults: []string{fmt.Sprintf("{do: %s, target: shipping, at: 4s}", fault)}}.run(t)
		assert.Equal(t, deliveries, r.count(history.Consumed), fault)
	}
}

func TestInstancesShareTheQueuesAndTakeOverFromADeadOne(t *testing.T) {
	r := shop{
		set:    []string{"services.shipping.instances=2", "workload.requests=8", "workload.every=5s"},
		faults: []string{"{do: kill, target: shipping/2, at: 22s, restart: 1m}"},
	}.run(t)
	consumers := r.texts(history.Consumed, actor)
	assert.ElementsMatch(t, []string{"shipping/1", "shipping/1", "shipping/2", "shipping/2"}, consumers[:4])
	assert.Equal(t, []string{"shipping/1", "shipping/1", "shipping/1", "shipping/1"}, consumers[4:])
	assert.Less(t, r.all(history.Consumed)[7].At, 39*time.Second)
}

func TestThePoolBoundsConcurrentListeners(t *testing.T) {
	r := shop{
		consume: "sleep(\"10s\")\nreturn ACK",
		set:     []string{"workload.requests=3", "workload.every=0s", "services.shipping.consumer.consumeThreadMin=2"},
	}.run(t)
	r.assertTimes(t, history.Consumed, 100*ms, 3*time.Second, 3*time.Second, 13*time.Second)
}

func TestOtherTagsArePassedOver(t *testing.T) {
	r := shop{
		request: plainSend(`, tag="paid" if key == "o-2" else "new"`),
		set:     []string{"workload.requests=9", "services.shipping.consumer.tags=paid || refunded"},
	}.run(t)
	assert.Equal(t, []string{"o-2"}, r.texts(history.Consumed, key))
	assert.Zero(t, r.count(history.Unsettled))
}

func TestAConsumeTimeoutSendsBackWhileTheListenerRunsOn(t *testing.T) {
	for set, sendBacks := range map[string]int{"client=java": 1, four: 2} {
		r := shop{
			consume: "if msg.reconsume_times:\n    return ACK\nsleep(\"5m\")\nreturn RETRY",
			set:     []string{set, "services.shipping.consumer.consumeTimeout=1"},
		}.run(t)
		assert.Equal(t, sendBacks, r.count(history.SendBack), set)
		assert.InDelta(t, 2*time.Minute, r.all(history.SendBack)[0].At, float64(time.Second))
	}
}

func TestAFailedSendBack(t *testing.T) {
	failOnce := "if not memory.get(\"failed\"):\n    memory[\"failed\"] = True\n    return RETRY\ndb.exec(\"INSERT IGNORE INTO shipments VALUES (?)\", msg.key)\nreturn ACK"
	busy := func(length string, set ...string) run {
		return shop{consume: failOnce, set: append(set, lateStart), faults: []string{"{do: broker-busy, at: send-back" + length + "}"}}.run(t)
	}
	t.Run("is published again by Java", func(t *testing.T) {
		busy("").assertTimes(t, history.Consumed, 200*ms, 60*time.Second, 70*time.Second)
	})
	t.Run("is consumed again in five seconds if that fails too", func(t *testing.T) {
		busy(", for: 1s").assertTimes(t, history.Consumed, 200*ms, 60*time.Second, 65*time.Second)
	})
	t.Run("is taken for a success by Go", func(t *testing.T) {
		assert.Equal(t, []string{"lost-effect"}, busy("", goClient).violations())
	})
}

func TestAGoListenerThatPanicsWaitsForTheSweep(t *testing.T) {
	r := shop{consume: "if not msg.reconsume_times:\n    throw(\"no\")\nreturn ACK", set: []string{goClient}}.run(t)
	r.assertTimes(t, history.SendBack, time.Second, 30*time.Minute)
}

func TestAGroupWithTwoTopicsRetriesEachWithItsOwnListener(t *testing.T) {
	for _, set := range []string{"client=java", goClient} {
		r := shop{
			request: plainSend("") + "\nmq.send(\"u\", key)",
			consume: "print(msg.topic)\nreturn ACK if msg.reconsume_times else RETRY",
			set: []string{set, lateStart, "services.shipping.consumer=",
				"services.shipping.consumers=[{group: cg, topic: t, effects: none}, {group: cg, topic: u, consume: consume_u, effects: none}]"},
			more: "def consume_u(msg):\n    print(\"second\")\n    return ACK if msg.reconsume_times else RETRY",
		}.run(t)
		assert.Equal(t, []string{"t", "second", "t", "second"}, r.texts(history.Print, text), set)
		assert.Empty(t, r.violations(), set)
	}
}

func TestMembersThatSubscribeDifferentlyLoseMessages(t *testing.T) {
	for billing, loses := range map[string]bool{
		"{group: cg, topic: t, tags: a}":                   false,
		"{group: cg, topic: t, tags: b}":                   true,
		"{group: cg, topic: u, owed: none, effects: none}": true,
	} {
		r := shop{
			request: plainSend(`, tag="a"`),
			set:     []string{"workload.requests=8", "settle=10m", "services.shipping.consumer.tags=a", "services.billing={consumer: " + billing + "}"},
		}.run(t)
		assert.Equal(t, loses, r.count(history.Consumed) < 8, billing)
	}
}
