package search

import (
	"fmt"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/search/result"
)

// A run whose ground truth shows a violation goes on, so that a reconciler gets its chance. A
// script's jobs are slowed meanwhile. A guest's pollers cannot be, and tick thousands of times. So
// the search is less patient with them, and then gives each finding the whole time to settle. A
// run that passes is the same either way.
const (
	// firstPatience is the part of settle that a run waits at first: about 11 minutes by default.
	firstPatience = 32
	// patienceGrowth is the least factor by which it grows.
	patienceGrowth = 4
)

// briefPatience is that of a cluster.Options.
func (j *Job) briefPatience() time.Duration {
	if spec := j.Scenario.Spec; spec.GuestPolls {
		return (spec.Settle / firstPatience).Round(time.Second)
	}
	return 0
}

// firstPatience is whole where a violation may pass, as a reconciler could still turn that into another.
func (j *Job) firstPatience() time.Duration {
	if len(j.Scenario.Expect)+len(j.Scenario.AllowCauses) > 0 {
		return 0
	}
	return j.briefPatience()
}

// growPatience runs the first plan of each finding with no hurry. If one then goes otherwise, the
// sweep has judged too early: it reports true, and the sweep must be made again.
func (p *pool) growPatience(findings []result.Finding) (grown bool, err error) {
	patience := p.patience
	if patience == 0 {
		return false, nil
	}
	err = p.first(func(w *worker) error {
		w.patience = 0
		for _, f := range findings {
			plan, err := w.plan(f.Told())
			if err != nil {
				return w.blame(f.Told(), err)
			}
			o, err := w.play(&plan, false)
			switch {
			case err != nil: // the sweep will meet it, and say where
				patience, grown = p.job.Scenario.Spec.Settle, true
			case !o.shows(class{f.Kind, f.Cause}):
				patience, grown = max(patienceGrowth*patience, 2*o.history.Events[o.history.Last()].At.Round(time.Minute)), true
			}
			if grown {
				break
			}
		}
		return nil
	})
	if p.patience = patience; patience >= p.job.Scenario.Spec.Settle {
		p.patience = 0
	}
	return grown, err
}

// withoutLinger spares each step of shrinking hours of ticks, unless the violation needs them.
func (w *worker) withoutLinger(plan faults.Plan, wanted class) faults.Plan {
	if brief := plan; plan.Linger > 0 {
		brief.Linger = 0
		if o, err := w.play(&brief, false); err == nil && o.shows(wanted) {
			return brief
		}
	}
	return plan
}

// plenty is how many failing runs end a guest's sweep: each costs several that pass, and the verdict
// is sure. With pollers one is enough, as each long fault that is still to come takes thousands of ticks.
const plenty = 100

// hasPlenty reports whether the sweep may end with those findings.
func (j *Job) hasPlenty(findings []result.Finding) bool {
	terms, runs := j.terms(), int64(0)
	for _, f := range findings {
		if terms.Standing(f.Kind, f.Cause) == result.Unexpected {
			runs += f.Seeds + f.Enumerated
		}
	}
	return runs >= plenty && j.Scenario.Spec.HasGuests() || runs > 0 && j.Scenario.Spec.GuestPolls
}

// noteHaste says what the counts of a sweep's findings leave out.
func (p *pool) noteHaste(scenario *result.Scenario) {
	notices := slices.Clip(scenario.Setup.Notices)
	if p.job.random() && p.job.hasPlenty(scenario.Violations) {
		notices = append(notices, "the search ends once its verdict is sure: it may find more when this is mended")
	}
	if p.patience > 0 && p.job.random() && len(scenario.Violations) > 0 {
		notices = append(notices, fmt.Sprintf("the first run of each finding waited %v (settle) for a job to mend it, and the others %v",
			result.Duration(p.job.Scenario.Spec.Settle), result.Duration(p.patience)))
	}
	scenario.Setup.Notices = notices
}
