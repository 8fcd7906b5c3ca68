package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
)

func TestChecksThatAPartitionHeldAreLostWithTheConnection(t *testing.T) {
	for _, c := range []struct {
		name, client, length string
		lost                 bool
	}{
		{"no heartbeat falls in it", "client=java", "15s", false},
		{"5.5 closes when its heartbeat times out", "client=java", "50s", true},
		{"so does 4.9", four, "50s", true},
		{"Go keeps the connection", goClient, "100s", false},
		{"until it has read nothing for two minutes", goClient, "125s", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop{
				set:    []string{c.client, "broker.transactionCheckMax=1", "timing.scan_phase=45s"},
				faults: []string{"{do: lose-end}", "{do: partition, target: orders, peer: broker, at: 40s, for: " + c.length + "}"},
			}.run(t)
			assert.Equal(t, 1, r.count(history.CheckSent))
			assert.Equal(t, c.lost, r.count(history.Check) == 0)
			assert.Equal(t, c.lost, len(r.violations()) > 0)
		})
	}
}

func TestAMemberLookupThatTimesOutClosesTheConnectionInJava(t *testing.T) {
	// Only the rebalance at 40 s falls in the partition. The next heartbeat is at 61 s.
	for set, consumed := range map[string]time.Duration{four: 61 * time.Second, goClient: 50 * time.Second} {
		r := shop{set: []string{set, "workload.start=50s"}, faults: []string{"{do: partition, target: shipping, peer: broker, at: 39s, for: 6s}"}}.run(t)
		r.assertTimes(t, history.Consumed, 10*time.Second, consumed)
	}
}

func TestARoutePollThatWaitsDelaysTheHeartbeatInJava(t *testing.T) {
	for set, at := range map[string]time.Duration{four: 33 * time.Second, goClient: 32 * time.Second} {
		r := shop{set: []string{set}, faults: []string{
			"{do: reset, target: orders, peer: broker, at: 25s}", "{do: network-delay, target: orders, by: 1s, at: 29s, for: 10s}",
		}}.run(t)
		registered := r.all(history.Registered)
		assert.InDelta(t, at, registered[len(registered)-1].At, float64(50*ms), set)
	}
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
		r := shop{
			set:    []string{four, "broker.flushDiskType=" + c.flush, "broker.transactionTimeOut=1000", "timing.scan_phase=6s"},
			faults: []string{"{do: slow-disk, at: local-commit, for: 1s, by: " + c.slower + "}"},
		}.run(t)
		assert.InDelta(t, c.op, r.all(history.OpStored)[0].At, float64(50*ms), c)
		assert.Equal(t, c.checks, r.count(history.Check), c)
		assert.Equal(t, 1+c.checks, r.count(history.Consumed), c)
	}
}

func TestABrokerClockSetBackWithholdsOps(t *testing.T) {
	for lasts, second := range map[string]time.Duration{"5m": 26 * time.Second, "10s": 14 * time.Second} {
		r := shop{
			set:    []string{"workload.requests=2", "workload.every=2s", "timing.scan_phase=29s"},
			faults: []string{"{do: clock-skew, target: broker, at: 4s, by: -20s, for: " + lasts + "}"},
		}.run(t)
		r.assertTimes(t, history.OpStored, 100*ms, 3*time.Second, second)
	}
}

func TestHalvesWhoseOpsAreWithheldAreChecked(t *testing.T) {
	r := shop{
		set:    []string{"workload.requests=6", "workload.every=2s"},
		faults: []string{"{do: clock-skew, target: broker, at: 4s, by: -20s, for: 5m}"},
	}.run(t)
	assert.Equal(t, []string{"o-2", "o-3", "o-4", "o-5", "o-6"}, r.texts(history.Check, key))
	r.assertTimes(t, history.CheckSent, 0, slices.Repeat([]time.Duration{15 * time.Second}, 5)...)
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
		r := shop{faults: []string{"{do: clock-skew, target: broker, for: 10m, at: " + c.at + ", by: " + c.by + "}"}}.run(t)
		r.assertTimes(t, history.Unregistered, 0, c.dropped...)
	}
}

func TestAConsumerClockSetForwardBringsTheConsumeTimeout(t *testing.T) {
	slow := shop{consume: "sleep(\"30s\")\nreturn ACK", set: []string{"workload.start=50s", "services.shipping.consumer.consumeTimeout=1"}}
	assert.Zero(t, slow.run(t).count(history.SendBack))
	slow.faults = []string{"{do: clock-skew, target: shipping, at: 55s, by: 2m, for: 10m}"}
	slow.run(t).assertTimes(t, history.SendBack, 100*ms, time.Minute)
}
