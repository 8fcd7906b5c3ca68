package conformance

import (
	"fmt"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
)

// Seeds is how many simulated runs a real one is compared with. They differ in what the real system leaves
// to chance too: the queue that a message goes to, the order of channels, and latency, from 1 to 40 ms a trip.
const Seeds = 40

// Comparison is how a real run stands to the simulated runs of the same plan.
type Comparison struct {
	// Agreeing is how many seeds give the real run's events for every key, in order and within the
	// Tolerance, and its violations. It is below Seeds where the outcome is a race.
	Agreeing int
	// The rest is about the closest seed.
	Gap             time.Duration // the largest difference in time
	Table           string        // both runs, side by side
	Real, Simulated []string      // the violations
}

func (c Comparison) String() string {
	if c.Agreeing == 0 {
		return fmt.Sprintf("no seed of %d agrees; violations: real %q, simulated %q", Seeds, c.Real, c.Simulated)
	}
	return fmt.Sprintf("%d of %d seeds agree, the closest to %d ms", c.Agreeing, Seeds, c.Gap.Milliseconds())
}

// Compare simulates the case as the real run went: with its scan phase, and with the time that its
// processes took to restart.
func (c *Case) Compare(recorded *history.History) (Comparison, error) {
	simulator := cluster.New(c.Scenario.Spec, c.Scenario.NewApplication())
	defer simulator.Close()
	judge := checker.New()
	actual, plan := timelinesOf(recorded), realized(c.Plan, recorded)
	result := Comparison{Real: violations(judge, recorded)}
	var closest distance
	for i := range uint64(Seeds) {
		plan.Seed, plan.Timing.Network = c.Plan.Seed+i, time.Duration(1+i/2)*time.Millisecond
		h, err := simulator.Run(&plan, cluster.Options{Holds: judge.TruthHolds})
		if err != nil {
			return Comparison{}, err
		}
		simulated, found := timelinesOf(h), violations(judge, h)
		actual.align(simulated)
		d := actual.distanceTo(simulated)
		if !slices.Equal(found, result.Real) {
			d.differing++
		}
		if d.agrees() {
			result.Agreeing++
		}
		if i == 0 || d.less(closest) {
			closest, result.Gap, result.Table, result.Simulated = d, d.gap, actual.beside(simulated), found
		}
	}
	return result, nil
}

func violation(kind, key string) string { return kind + " " + key }

func violations(judge *checker.Checker, h *history.History) (found []string) {
	for _, v := range judge.Judge(h).Violations {
		found = append(found, violation(string(v.Kind), v.Key))
	}
	slices.Sort(found)
	return found
}

// realized returns the plan with what a real run could not be told: exactly when the broker first scanned,
// when it could first write ops, and how long it took to boot again.
func realized(plan faults.Plan, h *history.History) faults.Plan {
	plan.Faults = slices.Clone(plan.Faults)
	plan.Timing.OpPhase, plan.Timing.Jitter = min(plan.Timing.OpPhase, time.Millisecond), 100
	for _, e := range slices.Backward(h.Events) {
		switch {
		case e.Kind == history.ScanPhase:
			plan.Timing.ScanPhase = e.NextScan()
		case e.Kind == history.Fault && h.Facts.IsBroker(h.Text(e.Actor)):
			// The broker's timers start an interval before its next scan, the one just seen.
			plan.Faults[e.Index()].Restart = plan.Timing.ScanPhase - h.Facts.CheckInterval - e.At
		}
	}
	return plan
}
