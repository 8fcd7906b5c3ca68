package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

// Packets that were held come with the next retransmission.
func TestAPartitionHoldsThePacketsOfItsPeerAndDirection(t *testing.T) {
	for ends, want := range map[string]struct{ committed, answered time.Duration }{
		"target: orders":                             {6 * time.Second, 6 * time.Second},
		"target: orders, peer: mysql":                {6 * time.Second, 6 * time.Second},
		"target: orders, peer: broker":               {3 * time.Second, 3 * time.Second},
		"target: mysql, peer: orders, one_way: true": {3 * time.Second, 6 * time.Second},
	} {
		t.Run(ends, func(t *testing.T) {
			r := shop.Shop{Faults: []string{"{do: partition, at: local-begin, for: 3s, " + ends + "}"}}.Run(t)
			r.AssertTimes(t, history.LocalCommit, 250*ms, want.committed)
			r.AssertTimes(t, history.LocalAnswer, 250*ms, want.answered)
		})
	}
}

func TestAReplicaLagsOnlyWhileTheFaultLasts(t *testing.T) {
	const read = "print(replica.value(\"SELECT COUNT(*) FROM orders\"))\n"
	r := shop.Shop{
		Consume: read + "sleep(\"10s\")\n" + read + "return ACK", Faults: []string{"{do: replica-lag, for: 10s, by: 1m}"},
	}.Run(t)
	assert.Equal(t, []string{"0", "1"}, r.Texts(history.Print, shop.Text))
	stale := r.All(history.SQL)[1]
	assert.True(t, stale.Outcome == history.Stale && stale.Has(history.Replica))
}

func TestAnUnregisteredProducerIsAskedOnceTheFaultHeals(t *testing.T) {
	r := shop.Shop{Faults: []string{"{do: lose-end}", "{do: unregistered, for: 20s}"}}.Run(t)
	r.AssertTimes(t, history.CheckDropped, 0, 15*time.Second)
	r.AssertTimes(t, history.Check, 50*ms, 45*time.Second)
}
