package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestANewGroupTakesItsRetryQueueAtTheRebalanceAfterItHasTheRoute(t *testing.T) {
	for set, retried := range map[string]time.Duration{
		"rocketmq=5.5": 41 * time.Second, // only the poll at 30 s finds the route
		"client=go":    40 * time.Second,
		"rocketmq=4.9": 20 * time.Second, // the first pass looks it up
	} {
		r := shop.Shop{Consume: "return ACK if msg.reconsume_times else RETRY", Set: []string{set}}.Run(t)
		r.AssertTimes(t, history.Consumed, 100*ms, 3*time.Second, retried)
	}
}

func TestInstancesShareTheQueuesAndTakeOverFromADeadOne(t *testing.T) {
	r := shop.Shop{
		Set:    []string{"services.shipping.instances=2", "workload.requests=8", "workload.every=5s"},
		Faults: []string{"{do: kill, target: shipping/2, at: 22s, restart: 1m}"},
	}.Run(t)
	consumers := r.Texts(history.Consumed, shop.Actor)
	assert.ElementsMatch(t, []string{"shipping/1", "shipping/1", "shipping/2", "shipping/2"}, consumers[:4])
	assert.Equal(t, []string{"shipping/1", "shipping/1", "shipping/1", "shipping/1"}, consumers[4:])
	assert.Less(t, r.All(history.Consumed)[7].At, 39*time.Second)
}
