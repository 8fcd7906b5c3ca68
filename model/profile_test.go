package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios"
)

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
		r := shop{request: `mq.send_in_transaction("t", key, delay_level=1)`, set: c.set}.run(t)
		assert.Equal(t, c.consumed, r.count(history.Consumed), name)
	}
}

// Connector/J counts the rows that an update matched, and go-sql-driver those that it changed.
func TestAServiceCountsRowsAsItsOwnDriver(t *testing.T) {
	const request = `db.exec("INSERT INTO orders VALUES (?)", key)
if db.exec("UPDATE orders SET id = id WHERE id = ?", key):
    mq.send("t", key)`
	for service, consumed := range map[string]int{"orders": 0, "shipping": 1} {
		r := shop{request: request, set: []string{"services." + service + ".client=go"}}.run(t)
		assert.Equal(t, consumed, r.count(history.Consumed), service)
	}
}

func TestAServiceHasItsClientsDefaultsAndBugs(t *testing.T) {
	s, err := scenarios.Parse("shop.yaml", []byte(shop{}.yaml()), scenarios.Options{Set: []string{
		"services.shipping.client=go", "bugs.send-timeout-ignored=false", "services.orders.client_version=4.9",
	}})
	require.NoError(t, err)
	shipping := &s.Spec.Services[1]
	assert.Equal(t, settings.Bugs{DelayedHalf: true, SendBackReplyIgnored: true}, s.Spec.ProfileOf(shipping).Bugs)
	assert.Equal(t, settings.DefaultConsumer(settings.Go), shipping.Consumers[0].Settings)
	assert.Equal(t, s.Spec.Profile.BrokerTraits, s.Spec.ProfileOf(&s.Spec.Services[0]).BrokerTraits)
	assert.Contains(t, s.Notices, "declares_topic has no effect on pg: the java client with RocketMQ 4.9 cannot declare topics")

	_, err = scenarios.Parse("shop.yaml", []byte(shop{}.yaml()), scenarios.Options{Set: []string{"services.orders.client_version=3.2"}})
	require.ErrorContains(t, err, "client_version")
}
