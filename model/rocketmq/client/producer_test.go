package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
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
