package points_test

import (
	"testing"

	"github.com/rmqsim/rmqsim/simtest"

	points "loyalty"
)

// With v2.1.2 the message would be lost, and so consumed only once.
func TestLaterClientKeepsAMessageWhoseRetryIsRefused(t *testing.T) {
	simtest.Run(t, shop(points.CreditOnce), simtest.Set("counts.o-2.consumed=2", "workload.start=10s", "timing.scan_phase=25s",
		"timing.op_phase=1s", "faults.script=[{do: sql-error, at: consumed, key: o-2}, {do: broker-busy, at: send-back, key: o-2}]"))
}
