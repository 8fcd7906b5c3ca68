package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

// startsOf lists the whole seconds at which a machine booted.
func startsOf(r shop.Run, machine string) (seconds []int) {
	for _, e := range r.All(history.Start) {
		if r.Text(e.Actor) == machine {
			seconds = append(seconds, int(e.At/time.Second))
		}
	}
	return seconds
}

func TestAProcessThatIsEndedStartsAgainWithEmptyMemory(t *testing.T) {
	for fault, end := range map[string]history.Kind{"kill": history.Kill, "restart": history.Stop, "power-loss": history.PowerLoss} {
		r := shop.Shop{
			Request: "print(len(memory))\nmemory[key] = 1", Set: []string{"workload.requests=3", "workload.every=5s"},
			Faults: []string{"{do: " + fault + ", target: orders, at: 9s, restart: 2s}"},
		}.Run(t)
		r.AssertTimes(t, end, 0, 9*time.Second)
		assert.Equal(t, []int{0, 11}, startsOf(r, "orders/1"), fault)
		assert.Equal(t, []string{"0", "1", "0"}, r.Texts(history.Print, shop.Text), fault)
	}
}

func TestAProcessThatCrashesByItselfStartsAgainAfterFiveSeconds(t *testing.T) {
	r := shop.Shop{Execute: "return UNKNOWN", Check: `throw("no")`, Set: []string{shop.Go}}.Run(t)
	r.AssertTimes(t, history.Kill, 50*ms, 45*time.Second)
	assert.Equal(t, []int{0, 50}, startsOf(r, "orders/1"))
}

func TestAFrozenProcessThatIsToldToStopIsKilled(t *testing.T) {
	r := shop.Shop{Faults: []string{"{do: pause, target: shipping, at: 1s, for: 5s}", "{do: restart, target: shipping, at: 2s}"}}.Run(t)
	r.AssertTimes(t, history.Kill, 0, 2*time.Second)
	assert.Zero(t, r.Count(history.Stop))
}

func TestAFaultOnAProcessThatIsDownDoesNothing(t *testing.T) {
	r := shop.Shop{Faults: []string{"{do: kill, target: shipping, at: 1s, restart: 5s}", "{do: kill, target: shipping, at: 2s}"}}.Run(t)
	assert.Equal(t, []int{0, 6}, startsOf(r, "shipping/1"))
}

func TestASkewedClockIsSetRightWhenTheFaultHeals(t *testing.T) {
	r := shop.Shop{
		Request: "began = now()\nsleep(\"2s\")\nprint(now() - began)\nsleep(\"2s\")\nprint(now() - began)",
		Faults:  []string{"{do: clock-skew, target: orders, at: 4s, for: 2s, by: -1m}"},
	}.Run(t)
	assert.Equal(t, []string{"-58000", "4000"}, r.Texts(history.Print, shop.Text))
}
