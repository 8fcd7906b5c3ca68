package faults_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
)

func TestAFaultReadsAsALine(t *testing.T) {
	for want, fault := range map[string]faults.Fault{
		"kill orders at local-commit of o-4, down 400ms": {
			Do: faults.Kill, Target: "orders", At: faults.Trigger{Event: history.LocalCommit}, Key: "o-4", Restart: 400 * time.Millisecond,
		},
		"partition orders/1 one way to broker at 5s, for 2s": {
			Do: faults.Partition, Target: "orders/1", Peer: "broker", OneWay: true, At: faults.Trigger{Time: 5 * time.Second}, For: 2 * time.Second,
		},
		"slow-sql by 3s 1ms after check #2": {
			Do: faults.SlowSQL, By: 3 * time.Second, At: faults.Trigger{Event: history.Check}, Nth: 2, After: time.Millisecond,
		},
		"lose-end of o-1": {Do: faults.LoseEnd, Key: "o-1"},
	} {
		assert.Equal(t, want, fault.String())
	}
}
