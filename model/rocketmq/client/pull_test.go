package client_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestOneSlowMessageMakesLaterOnesRepeatAfterAKill(t *testing.T) {
	r := shop.Shop{
		Consume: "if msg.key == \"o-1\":\n    sleep(\"1m\")\nreturn ACK",
		Set:     []string{"workload.requests=8"}, Faults: []string{"{do: kill, target: shipping, at: 30s}"},
	}.Run(t)
	assert.Equal(t, []string{"o-1", "o-5"}, r.Texts(history.Consumed, shop.Key)[8:], "those of the slow one's queue")
}

func TestACleanStopSendsTheOffsetsAndAKillDoesNot(t *testing.T) {
	for fault, deliveries := range map[string]int{"restart": 1, "kill": 2} {
		r := shop.Shop{Faults: []string{fmt.Sprintf("{do: %s, target: shipping, at: 4s}", fault)}}.Run(t)
		assert.Equal(t, deliveries, r.Count(history.Consumed), fault)
	}
}

func TestOtherTagsArePassedOver(t *testing.T) {
	r := shop.Shop{
		Request: shop.PlainSend(`, tag="paid" if key == "o-2" else "new"`),
		Set:     []string{"workload.requests=9", "services.shipping.consumer.tags=paid || refunded"},
	}.Run(t)
	assert.Equal(t, []string{"o-2"}, r.Texts(history.Consumed, shop.Key))
	assert.Zero(t, r.Count(history.Unsettled))
}

func TestMembersThatSubscribeDifferentlyLoseMessages(t *testing.T) {
	for billing, loses := range map[string]bool{
		"{group: cg, topic: t, tags: a}":                   false,
		"{group: cg, topic: t, tags: b}":                   true,
		"{group: cg, topic: u, owed: none, effects: none}": true,
	} {
		r := shop.Shop{
			Request: shop.PlainSend(`, tag="a"`),
			Set:     []string{"workload.requests=8", "settle=10m", "services.shipping.consumer.tags=a", "services.billing={consumer: " + billing + "}"},
		}.Run(t)
		assert.Equal(t, loses, r.Count(history.Consumed) < 8, billing)
	}
}
