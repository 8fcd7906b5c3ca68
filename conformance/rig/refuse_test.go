package rig_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/conformance"
	"github.com/rmqsim/rmqsim/conformance/rig"
)

func TestWhatTheRigCannotDoIsRefusedByName(t *testing.T) {
	const plain = "../cases/lost-end.yaml"
	for _, test := range []struct{ path, set, named string }{
		{plain, "faults.script=[{do: power-loss, target: broker, at: 5s}]", "the fault power-loss"},
		{plain, "faults.script=[{do: kill, target: mysql, at: 5s}]", "the fault kill on mysql"},
		{plain, "faults.script=[{do: kill, target: shipping, at: assigned}]", "a fault at the event assigned"},
		{plain, "faults.script=[{do: partition, target: orders, at: 5s, for: 1s}]", "between a service and MySQL"},
		{plain, "client=go", "the setting heartbeatBrokerInterval"},
		{plain, "services.orders.consumers=[{group: cg-ship, topic: order-created}]", "several subscriptions"},
		{plain, "old_topics=[order-created]", "old topics"},
		{"pitfalls/replica-check", "faults.random=none", "replica"},
		{"upstream/immunity-clock-race", "faults.random=none", "bugs that this release does not have"},
	} {
		c, err := conformance.Source{Path: test.path, Set: []string{test.set}}.Load()
		require.NoError(t, err)
		assert.ErrorContains(t, rig.Refusal(c.Scenario.Spec, &c.Plan), test.named)
	}
}
