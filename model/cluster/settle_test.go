package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
	"github.com/rmqsim/rmqsim/search/draw"
)

func TestWorkThatOutlastsTheTimeToSettleIsNamed(t *testing.T) {
	const slow = "sleep(\"10m\")\nreturn "
	for name, c := range map[string]struct {
		shop.Shop
		pending []string
	}{
		"a consumer": {shop.Shop{Consume: slow + "ACK"}, []string{history.PendingMessages}},
		"a request":  {shop.Shop{Request: slow}, []string{"requests"}},
		"a check":    {shop.Shop{Execute: "return UNKNOWN", Check: slow + "COMMIT"}, []string{"open halves", "checks"}},
		"a delay":    {shop.Shop{Request: shop.PlainSend(", delay_level=18")}, []string{"delayed messages"}},
		"a callee":   {shop.Shop{Request: `attempt(call, pack)`, More: "def pack():\n    sleep(\"10m\")"}, []string{"remote calls"}},
		"a start": {
			shop.Shop{Set: []string{"services.orders.start=warm_up"}, More: "def warm_up():\n    sleep(\"10m\")"}, []string{"processes that are not up"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Zero(t, c.Run(t).Count(history.Unsettled), "by default the run waits for it")
			c.Set = append(c.Set, "settle=5m")
			assert.Equal(t, c.pending, c.Run(t).Texts(history.Unsettled, shop.Text))
		})
	}
}

func TestARunGoesOnUntilItsLastFaultHasHealed(t *testing.T) {
	r := shop.Shop{Faults: []string{"{do: slow-disk, at: 1h, for: 1h, by: 1s}"}}.Run(t)
	r.AssertTimes(t, history.FinalOwed, time.Second, 2*time.Hour)
}

func TestAReconcilerGetsItsChance(t *testing.T) {
	scenario := shop.Shop{
		Request: `db.exec("INSERT INTO orders VALUES (?)", key)`,
		Set:     []string{"services.shipping.jobs=[{run: reconcile, every: 1m}]"},
		More: "def reconcile():\n    memory[\"runs\"] = memory.get(\"runs\", 0) + 1\n    if memory[\"runs\"] == 30:\n" +
			"        db.exec(\"INSERT INTO shipments SELECT id FROM orders\")",
	}.Scenario(t)
	c := cluster.New(scenario.Spec, scenario.NewApplication())
	defer c.Close()
	plan := draw.Plan(scenario.Spec, &scenario.Faults, 1)
	plan.Linger = 0
	for waits, holds := range map[bool]func(*history.History) bool{false: nil, true: checker.New().TruthHolds} {
		h, err := c.Run(&plan, cluster.Options{Holds: holds})
		require.NoError(t, err)
		assert.Equal(t, waits, checker.New().TruthHolds(h))
	}
}

func TestAReconcilerThatWritesInEachRunIsJudgedEverLessOften(t *testing.T) {
	scenario := shop.Shop{
		Request: `db.exec("INSERT INTO orders VALUES (?)", key)`,
		Set:     []string{"services.shipping.jobs=[{run: reconcile, every: 5s}]"},
		More: "def reconcile():\n    if redis.incr(\"runs\") == 4200:\n" +
			"        db.exec(\"INSERT INTO shipments SELECT id FROM orders\")",
	}.Scenario(t)
	c := cluster.New(scenario.Spec, scenario.NewApplication())
	defer c.Close()
	plan, judged := draw.Plan(scenario.Spec, &scenario.Faults, 1), 0
	plan.Linger, plan.Pace = 0, 0
	h, err := c.Run(&plan, cluster.Options{Holds: func(h *history.History) bool {
		judged++
		return checker.New().TruthHolds(h)
	}})
	require.NoError(t, err)
	assert.Empty(t, checker.New().Judge(h).Violations, "it mends in the last minutes of the time to settle")
	assert.Less(t, judged, 100)
}
