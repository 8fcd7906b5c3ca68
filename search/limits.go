package search

import (
	"fmt"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/result"
)

// percentiles are the limits that are judged over a whole sweep. The others are
// judged in each run, so that breaking one has a seed to replay.
var percentiles = map[scenarios.Figure]int{scenarios.LatencyP50: 50, scenarios.LatencyP99: 99}

// breaches lists where a run departs from the scenario's own counts and limits, which
// do not hold through a long fault.
func (j *Job) breaches(plan *faults.Plan, h *history.History, figures *checker.Figures) (found []diagnosis.Diagnosis) {
	if plan.IsLong() {
		return nil
	}
	for _, count := range j.counts() {
		if seen := occurrences(h, count.Event, count.Key); len(seen) != count.N {
			found = append(found, diagnosis.Diagnosis{
				Violation: checker.Violation{Kind: result.WrongCount, Key: count.Key, At: h.Last()},
				Cause:     diagnosis.Cause(count.Event.String()),
				Story:     fmt.Sprintf("the count of %s events for %s is %d, and the scenario says %d", count.Event, count.Key, len(seen), count.N),
				Evidence:  seen[:min(len(seen), mostCountEvidence)],
			})
		}
	}
	for _, limit := range j.Scenario.Limits {
		if got := figureOf(figures, limit.Figure); got > limit.Max {
			found = append(found, diagnosis.Diagnosis{
				Violation: checker.Violation{Kind: result.OverLimit, At: h.Last()},
				Cause:     diagnosis.Cause(limit.Figure),
				Story:     fmt.Sprintf("%s is %s, over its limit of %s", limit.Figure, amount(limit.Figure, got), amount(limit.Figure, limit.Max)),
			})
		}
	}
	return found
}

const mostCountEvidence = 8

// occurrences finds the events of one kind for a key.
func occurrences(h *history.History, kind history.Kind, key string) (seen []history.Seq) {
	name, known := h.Lookup(key)
	for i := 0; known && i < len(h.Events); i++ {
		if e := &h.Events[i]; e.Kind == kind && e.Key == name {
			seen = append(seen, history.Seq(i))
		}
	}
	return seen
}

// figureOf is one run's value of a figure, or zero if only a sweep has one.
func figureOf(f *checker.Figures, figure scenarios.Figure) int64 {
	switch figure {
	case scenarios.LatencyP50, scenarios.LatencyP99:
		return 0
	case scenarios.LatencyMax:
		if len(f.Latencies) == 0 {
			return 0
		}
		return int64(slices.Max(f.Latencies))
	case scenarios.Repeats:
		return int64(f.Repeats)
	case scenarios.Checks:
		return int64(f.Checks)
	case scenarios.Discards:
		return int64(f.Discards)
	case scenarios.DeadLetters:
		return int64(f.DeadLetters)
	case scenarios.AppendsPerOrder: // rounded up, so that any excess shows
		orders := max(f.Requests, 1)
		return int64((f.Appends + orders - 1) / orders)
	case scenarios.PendingHalves:
		return int64(f.PeakPending)
	}
	panic("runner: no such figure: " + figure)
}

func amount(figure scenarios.Figure, n int64) string {
	if figure.IsLatency() {
		return time.Duration(n).String()
	}
	return fmt.Sprint(n)
}
