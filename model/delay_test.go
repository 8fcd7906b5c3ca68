package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestEachDelayLevelArrivesOnTimeAndNeverEarly(t *testing.T) {
	r := shop.Shop{Request: shop.PlainSend(", delay_level=int(key[2:])"), Set: []string{"workload.requests=19", "workload.every=137ms"}}.Run(t)
	levels := r.Facts.DelayLevels
	require.Len(t, levels, 18)
	parked := r.All(history.Delayed)
	require.Len(t, r.All(history.Consumed), 19)
	for i, e := range r.All(history.Consumed) {
		late := e.At - parked[i].StoreTime() - levels[min(i, 17)]
		assert.True(t, 0 <= late && late <= 105*ms, "level %d is %s late", i+1, late)
	}
}

func TestACustomLevelTableChangesTheRetries(t *testing.T) {
	r := shop.Shop{Consume: "return RETRY", Set: []string{"workload.start=1m", "broker.messageDelayLevel=1s 1s 2s 7s", "services.shipping.consumer.maxReconsumeTimes=3"}}.Run(t)
	r.AssertTimes(t, history.Consumed, 400*ms, 60*time.Second, 62*time.Second, 69*time.Second, 76*time.Second)
}

func TestAKillReplaysDelaysReleasedSinceTheLastSave(t *testing.T) {
	for fault, deliveries := range map[string]int{
		"{do: kill, target: broker, at: 9s}":    2,
		"{do: kill, target: broker, at: 11s}":   1,
		"{do: restart, target: broker, at: 9s}": 1,
	} {
		r := shop.Shop{Request: shop.PlainSend(", delay_level=2"), Faults: []string{fault}}.Run(t)
		assert.Equal(t, deliveries, r.Count(history.Consumed), fault)
		assert.Empty(t, r.Violations())
	}
}
