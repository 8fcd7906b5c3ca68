package draw

import (
	"cmp"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/sim"
)

// typical is the latencies of a healthy data centre.
var typical = faults.Timing{Network: time.Millisecond, SQL: 500 * time.Microsecond, Call: 10 * time.Millisecond, Flush: 2 * time.Millisecond}

// drawTiming fills in what the policy does not pin.
func drawTiming(spec *app.Spec, policy *faults.Policy, seed uint64) faults.Timing {
	drawn, pinned := typical, policy.Timing
	if !policy.Pinned() {
		r := sim.NewRand(seed, "timing")
		const grain = 100 * time.Microsecond
		drawn = faults.Timing{
			ScanPhase: drawScanPhase(&r, spec),
			OpPhase:   r.Between(time.Millisecond, spec.LastRequest()+spec.Broker.TransactionOpBatchInterval.Duration()).Truncate(time.Millisecond),
			Network:   scaled(&r, grain, 5*time.Millisecond),
			SQL:       scaled(&r, grain, 2*time.Millisecond),
			Call:      scaled(&r, 2*time.Millisecond, 200*time.Millisecond),
			Flush:     scaled(&r, time.Millisecond, 10*time.Millisecond),
			Jitter:    []int{0, 30, 100}[r.Below(3)],
		}
	}
	return faults.Timing{
		ScanPhase: cmp.Or(pinned.ScanPhase, drawn.ScanPhase), OpPhase: cmp.Or(pinned.OpPhase, drawn.OpPhase),
		Network: cmp.Or(pinned.Network, drawn.Network), SQL: cmp.Or(pinned.SQL, drawn.SQL),
		Call: cmp.Or(pinned.Call, drawn.Call), Flush: cmp.Or(pinned.Flush, drawn.Flush),
		Jitter: cmp.Or(pinned.Jitter, drawn.Jitter),
	}
}

// drawScanPhase draws any phase, or half of the time one that brings a scan just
// as the workload's halves come of age.
func drawScanPhase(r *sim.Rand, spec *app.Spec) time.Duration {
	interval := spec.Broker.TransactionCheckInterval.Duration()
	scan := r.Between(0, interval)
	if r.Percent(50) {
		scan = r.Between(0, spec.LastRequest()+3*time.Second) + spec.Broker.TransactionTimeOut.Duration()
	}
	return (scan % interval).Truncate(time.Millisecond) + time.Millisecond
}

// Faultless is the plan of a run in which nothing goes wrong, and jobs linger. A scan comes
// soon after the half of a request at that time has come of age.
func Faultless(rules *aim.Rules, request time.Duration) faults.Plan {
	timing, settings := rules.Policy.Timing, &rules.Spec.Broker
	scan := (request + settings.TransactionTimeOut.Duration() + time.Second) % settings.TransactionCheckInterval.Duration()
	timing.ScanPhase = cmp.Or(timing.ScanPhase, scan+time.Millisecond)
	return faults.Plan{
		Seed: 1, Timing: drawTiming(rules.Spec, &faults.Policy{Mix: faults.None, Timing: timing}, 1),
		Linger: lingering(rules, faultlessJobRuns), Pace: pace(rules),
	}
}
