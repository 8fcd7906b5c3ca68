package search

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
	"github.com/rmqsim/rmqsim/sim"
)

// counter is a tally that is cheap to add a run to.
type counter struct {
	result.Tally
	probes  [checker.ProbeCount]int64
	reached []bool  // by statement of the script
	classes []class // of the run in hand
	fired   []bool  // of the run in hand, by the fault's index
}

// addSeed counts all of a run but its seed. Its error is a doubt about the verdict.
func (c *counter) addSeed(seed uint64, plan *faults.Plan, o *outcome) error {
	c.Requests += int64(o.verdict.Figures.Requests)
	if plan.IsLong() { // it would say nothing of the design
		o.verdict.Figures.Latencies, o.verdict.Figures.PeakPending = nil, 0
	}
	c.Figures.Add(o.verdict)
	c.addFaults(plan, o.history)
	for p := range checker.ProbeCount {
		if o.verdict.Probes.Has(p) {
			c.probes[p]++
		}
	}
	return c.addRun(result.Finding{Seeds: 1, FirstSeed: seed}, o)
}

// addRun counts what seeds and enumerated runs share. Each violation is counted as one says.
func (c *counter) addRun(one result.Finding, o *outcome) error {
	c.AddActivity(o.verdict.Groups)
	c.Events += int64(len(o.history.Events))
	c.Digest += result.Digest(sim.Scramble(sim.Scramble(one.FirstSeed) ^ o.history.Digest()))
	if c.reached == nil {
		c.reached = make([]bool, len(o.history.Reached))
	}
	for i, reached := range o.history.Reached {
		c.reached[i] = c.reached[i] || reached
	}
	c.classes = c.classes[:0]
	for found := range o.violations {
		if !slices.Contains(c.classes, found) {
			c.classes = append(c.classes, found)
			one.Kind, one.Cause, one.OnlyPowerLoss = found.kind, found.cause, losesPower(o.history)
			c.AddFinding(&one)
		}
	}
	if o.verdict.OutOfBudget {
		return &doubt{result.OutOfBudget, "the search for a legal order of operations ran out of budget, so a violation may have been missed"}
	}
	return nil
}

func losesPower(h *history.History) bool {
	return slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Kind == history.PowerLoss })
}

func (c *counter) addFaults(plan *faults.Plan, h *history.History) {
	if len(plan.Faults) == 0 {
		return
	}
	c.fired = append(c.fired[:0], make([]bool, len(plan.Faults))...)
	for i := range h.Events {
		if e := &h.Events[i]; e.Kind == history.Fault {
			c.fired[e.Index()] = true
		}
	}
	if c.Fired == nil {
		c.Fired = map[string]int64{}
	}
	scripted := 0
	for i := range plan.Faults {
		if c.fired[i] {
			c.Fired[string(plan.Faults[i].Do)]++
		}
		if plan.Faults[i].Drawn {
			continue
		}
		if scripted == len(c.ScriptFired) {
			c.ScriptFired = append(c.ScriptFired, 0)
		}
		if c.fired[i] {
			c.ScriptFired[scripted]++
		}
		scripted++
	}
}

// total is the finished tally.
func (c *counter) total(job *Job) *result.Tally {
	c.Unreached = nil
	for i, reached := range c.reached {
		if line := job.Scenario.Statements[i]; !reached && line != "" && !slices.Contains(c.Unreached, line) {
			c.Unreached = append(c.Unreached, line)
		}
	}
	c.Probes = map[string]int64{}
	for p, n := range c.probes {
		if n > 0 {
			c.Probes[checker.Probe(p).String()] = n
		}
	}
	return &c.Tally
}
