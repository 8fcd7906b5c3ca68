package faults

import (
	"time"

	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
)

// dispatchLag is the period of the broker's indexing thread.
const dispatchLag = time.Millisecond

// Run runs the cluster under plan. The history is valid until the cluster's next
// run. The error is an *app.Mistake or a *cluster.LimitError.
func Run(c *cluster.Cluster, plan *Plan, options cluster.Options) (*history.History, error) {
	t := &plan.Timing
	run := c.Begin(cluster.Conditions{
		Seed: plan.Seed, Jitter: t.Jitter, FirstScan: t.ScanPhase, FirstOps: t.OpPhase, Only: plan.Only, Linger: plan.Linger,
		Latencies: world.Latencies{Network: t.Network, SQL: t.SQL, Call: t.Call, Flush: t.Flush, Dispatch: dispatchLag},
	}, options)
	injections := make([]injection, len(plan.Faults))
	for i := range injections {
		injections[i] = injection{Fault: &plan.Faults[i], index: i, run: run, horizon: plan.Horizon}
		injections[i].prepare(c.Spec)
	}
	return run.Finish()
}
