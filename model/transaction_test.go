package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestInstancesTakeChecksInTurn(t *testing.T) {
	r := shop.Shop{Execute: "return UNKNOWN", Check: "return UNKNOWN", Set: []string{"services.orders.instances=2", "broker.transactionCheckMax=4"}}.Run(t)
	asked := r.Texts(history.Check, shop.Actor)
	assert.ElementsMatch(t, []string{"orders/1", "orders/2"}, asked[:2])
	assert.Equal(t, asked[:2], asked[2:])
}

func TestASilentProducerLosesChecksUntilItsChannelExpires(t *testing.T) {
	r := shop.Shop{Faults: []string{"{do: power-loss, target: orders, at: local-commit, restart: 5m}"}}.Run(t)
	r.AssertTimes(t, history.CheckSent, time.Second, 15*time.Second, 45*time.Second, 75*time.Second, 105*time.Second, 315*time.Second)
	assert.Equal(t, 130*time.Second, r.All(history.Unregistered)[0].At)
	assert.Empty(t, r.Violations())
}

func TestAProducerClockThatIsBehindBringsTheCheckEarly(t *testing.T) {
	r := shop.Shop{Execute: "return UNKNOWN", Set: []string{"timing.scan_phase=4s"}, Faults: []string{"{do: clock-skew, target: orders, by: -10s, for: 1m}"}}.Run(t)
	r.AssertTimes(t, history.CheckSent, 0, 4*time.Second)
}

func TestUnderJitterTheDiscardMayComeInTheScanOfTheLastCheck(t *testing.T) {
	scenario := shop.Load(t, "documented/6-unknown-forever", "timing.jitter=100")
	sameScan := map[bool]bool{}
	for seed := range uint64(30) {
		r := shop.RunSeed(t, scenario, seed)
		sameScan[r.All(history.Discard)[0].At-r.All(history.CheckSent)[2].At < time.Second] = true
	}
	assert.Len(t, sameScan, 2)
}

func TestAResumedHalfIsCheckedAgain(t *testing.T) {
	r := shop.Shop{
		Request: "if key == \"o-1\":\n    mq.send_in_transaction(\"t\", key)\n    return\nfor msg in mq.discarded():\n    mq.resume(msg)",
		Set:     []string{"workload.requests=2", "workload.every=10m"},
		Faults:  []string{"{do: lose-end}", "{do: unregistered, for: 9m}"},
	}.Run(t)
	assert.Equal(t, 1, r.Count(history.Discard))
	assert.Equal(t, []string{"o-1"}, r.Texts(history.Consumed, shop.Key))
	assert.Empty(t, r.Violations())
}

func TestACommitsOpWaitsForTheFlush(t *testing.T) {
	for _, c := range []struct {
		flush, slower string
		op            time.Duration
		checks        int
	}{
		{"ASYNC_FLUSH", "4s", 3 * time.Second, 0},
		{"SYNC_FLUSH", "1s", 4 * time.Second, 0},
		{"SYNC_FLUSH", "4s", 7 * time.Second, 1},
		{"SYNC_FLUSH", "20s", 8 * time.Second, 1}, // syncFlushTimeout
	} {
		r := shop.Shop{
			Set:    []string{shop.V49, "broker.flushDiskType=" + c.flush, "broker.transactionTimeOut=1000", "timing.scan_phase=6s"},
			Faults: []string{"{do: slow-disk, at: local-commit, for: 1s, by: " + c.slower + "}"},
		}.Run(t)
		assert.InDelta(t, c.op, r.All(history.OpStored)[0].At, float64(50*ms), c)
		assert.Equal(t, c.checks, r.Count(history.Check), c)
		assert.Equal(t, 1+c.checks, r.Count(history.Consumed), c)
	}
}

func TestABrokerClockSetBackWithholdsOps(t *testing.T) {
	for lasts, second := range map[string]time.Duration{"5m": 26 * time.Second, "10s": 14 * time.Second} {
		r := shop.Shop{
			Set:    []string{"workload.requests=2", "workload.every=2s", "timing.scan_phase=29s"},
			Faults: []string{"{do: clock-skew, target: broker, at: 4s, by: -20s, for: " + lasts + "}"},
		}.Run(t)
		r.AssertTimes(t, history.OpStored, 100*ms, 3*time.Second, second)
	}
}

func TestHalvesWhoseOpsAreWithheldAreChecked(t *testing.T) {
	r := shop.Shop{
		Set:    []string{"workload.requests=6", "workload.every=2s"},
		Faults: []string{"{do: clock-skew, target: broker, at: 4s, by: -20s, for: 5m}"},
	}.Run(t)
	assert.Equal(t, []string{"o-2", "o-3", "o-4", "o-5", "o-6"}, r.Texts(history.Check, shop.Key))
	r.AssertTimes(t, history.CheckSent, 0, slices.Repeat([]time.Duration{15 * time.Second}, 5)...)
}

func TestABrokerClockSetForwardExpiresChannels(t *testing.T) {
	for _, c := range []struct {
		at, by  string
		dropped []time.Duration
	}{
		{"5s", "80s", nil},
		{"5s", "130s", []time.Duration{10 * time.Second}},
		{"1h5s", "130s", []time.Duration{time.Hour + 10*time.Second}},
	} {
		r := shop.Shop{Faults: []string{"{do: clock-skew, target: broker, for: 10m, at: " + c.at + ", by: " + c.by + "}"}}.Run(t)
		r.AssertTimes(t, history.Unregistered, 0, c.dropped...)
	}
}
