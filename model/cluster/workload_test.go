package cluster_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestRequestsGoToTheInstancesInTurnOrToTheNextThatIsUp(t *testing.T) {
	r := shop.Shop{
		Set:    []string{"services.orders.instances=2", "workload.requests=6", "workload.every=2s"},
		Faults: []string{"{do: kill, target: orders/1, at: 6s, restart: 1m}", "{do: kill, target: orders/2, at: 12s, restart: 1m}"},
	}.Run(t)
	assert.Equal(t, []string{"orders/1", "orders/2", "orders/2", "orders/2", "orders/2", "orders"}, r.Texts(history.Request, shop.Actor))
	assert.Equal(t, history.Failed, r.All(history.RequestDone)[5].Outcome)
}

func TestAnInstanceHandlesTwoHundredRequestsAtOnce(t *testing.T) {
	r := shop.Shop{Request: `sleep("1s")`, Set: []string{"workload.requests=201", "workload.every=0s"}}.Run(t)
	r.AssertTimes(t, history.RequestDone, 0, append(slices.Repeat([]time.Duration{4 * time.Second}, 200), 5*time.Second)...)
}

func TestAJobWaitsItsPeriodAfterTheStartAndAfterEachRunEvenIfThatFails(t *testing.T) {
	r := shop.Shop{
		Set:  []string{"services.orders.start=warm_up", "services.orders.jobs=[{run: sweep, every: 2s}]", "workload.start=10s"},
		More: "def warm_up():\n    sleep(\"1s\")\ndef sweep():\n    sleep(\"1s\")\n    throw(\"no\")",
	}.Run(t)
	for i, e := range r.All(history.Job)[:3] {
		assert.InDelta(t, time.Duration(3+3*i)*time.Second, e.At, float64(50*ms))
	}
	assert.Equal(t, history.Failed, r.All(history.Print)[0].Outcome)
}
