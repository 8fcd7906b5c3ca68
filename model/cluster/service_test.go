package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios"
)

const ms = time.Millisecond

// A 5.5 client refuses a half with a delay level, and a 4.9 client drops the level.
func TestAServiceBehavesAsItsOwnClientVersion(t *testing.T) {
	for name, c := range map[string]struct {
		set      []string
		consumed int
	}{
		"the broker's":           {nil, 0},
		"older than the broker":  {[]string{"services.orders.client_version=4.9"}, 1},
		"another service's":      {[]string{"services.shipping.client_version=4.9"}, 0},
		"newer than the broker":  {[]string{"rocketmq=4.9", "services.orders.client_version=5.5"}, 0},
		"Java among Go services": {[]string{"client=go", "services.orders.client=java", "services.orders.client_version=4.9"}, 1},
	} {
		r := shop.Shop{Request: `mq.send_in_transaction("t", key, delay_level=1)`, Set: c.set}.Run(t)
		assert.Equal(t, c.consumed, r.Count(history.Consumed), name)
	}
}

func TestAServiceHasItsClientsDefaultsAndBugs(t *testing.T) {
	s, err := scenarios.Parse("shop.yaml", []byte(shop.Shop{}.YAML()), scenarios.Options{Set: []string{
		"services.shipping.client=go", "bugs.send-timeout-ignored=false", "services.orders.client_version=4.9",
	}})
	require.NoError(t, err)
	shipping := &s.Spec.Services[1]
	assert.Equal(t, settings.Bugs{DelayedHalf: true, SendBackReplyIgnored: true}, s.Spec.ProfileOf(shipping).Bugs)
	assert.Equal(t, settings.DefaultConsumer(settings.Go), shipping.Consumers[0].Settings)
	assert.Equal(t, s.Spec.Profile.BrokerTraits, s.Spec.ProfileOf(&s.Spec.Services[0]).BrokerTraits)
	assert.Contains(t, s.Notices, "declares_topic has no effect on pg: the java client with RocketMQ 4.9 cannot declare topics")

	_, err = scenarios.Parse("shop.yaml", []byte(shop.Shop{}.YAML()), scenarios.Options{Set: []string{"services.orders.client_version=3.2"}})
	require.ErrorContains(t, err, "client_version")
}
