package client_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestALostSendReplyLeavesAnOrphanHalf(t *testing.T) {
	for _, c := range []struct {
		name                       string
		set                        []string
		halves, locals, deliveries int
	}{
		{"5.5 retries at once, and the orphan's check delivers again", nil, 2, 1, 2},
		{"4.9 waits out its one timeout, so the send fails", []string{shop.V49}, 1, 0, 0},
		{"Go retries after its timeout", []string{shop.Go}, 2, 1, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop.Shop{Set: c.set, Faults: []string{"{do: lose-send-reply}"}}.Run(t)
			assert.Equal(t, c.halves, r.Count(history.HalfStored))
			assert.Equal(t, c.locals, r.Count(history.LocalBegin))
			assert.Equal(t, c.deliveries, r.Count(history.Consumed))
			assert.Empty(t, r.Violations())
		})
	}
}

func TestABusyBrokerIsRetriedOnlyByFive(t *testing.T) {
	for set, attempts := range map[string]int{"client=java": 3, shop.V49: 1, shop.Go: 1} {
		r := shop.Shop{Set: []string{set}, Faults: []string{"{do: broker-busy, for: 1m}"}}.Run(t)
		assert.Equal(t, attempts, r.Count(history.HalfSent), set)
		assert.Zero(t, r.Count(history.LocalBegin), set)
	}
}

func TestGoGivesEachOfFourAttemptsItsOwnTimeout(t *testing.T) {
	r := shop.Shop{Set: []string{shop.Go}, Faults: []string{"{do: pause, target: broker, at: half-sent, for: 1m}"}}.Run(t)
	r.AssertTimes(t, history.HalfSent, 10*ms, 3*time.Second, 6*time.Second, 9*time.Second, 12*time.Second)
}

func TestABrokerThatRejectsTransactions(t *testing.T) {
	r := shop.Shop{Set: []string{"broker.rejectTransactionMessage=true"}}.Run(t)
	assert.Equal(t, []string{"NO_PERMISSION"}, r.Texts(history.SendResult, shop.Text))
}

func TestSettingsThatGoIgnoresChangeNothing(t *testing.T) {
	slow := shop.Shop{
		Set:    []string{shop.Go, "broker.flushDiskType=SYNC_FLUSH", "broker.syncFlushTimeout=1000", "workload.requests=3", "workload.every=10s"},
		Faults: []string{"{do: slow-disk, by: 2s, for: 5s}", "{do: pause, target: broker, at: 12s, for: 5s}"},
	}
	plain := slow.Run(t)
	for _, setting := range []string{
		"orders.producer.sendMsgTimeout=10000", "orders.producer.retryAnotherBrokerWhenNotStoreOK=true",
		"orders.producer.heartbeatBrokerInterval=500", "shipping.consumer.pollNameServerInterval=500",
		"shipping.consumer.persistConsumerOffsetInterval=60000",
	} {
		changed := slow
		changed.Set = append(slices.Clip(slow.Set), "services."+setting)
		r := changed.Run(t)
		assert.Equal(t, plain.Events, r.Events, setting)
		assert.Equal(t, plain.Steps, r.Steps, setting)
	}
	slow.Set = append(slow.Set, "services.orders.producer.sendMsgTimeout=10000", "bugs.send-timeout-ignored=false")
	assert.Equal(t, 1, plain.Count(history.SendFailed))
	assert.Zero(t, slow.Run(t).Count(history.SendFailed), "a later client heeds the timeout")
}
