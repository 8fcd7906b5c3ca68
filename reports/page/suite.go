package page

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// Suite writes the page of a suite. It links each finding's Page as a file in the same folder.
func Suite(w io.Writer, suite *result.Suite) error {
	view := suiteView{Suite: suite}
	for _, scenario := range suite.Scenarios {
		view.Total.Merge(&scenario.Tally)
	}
	return templates().ExecuteTemplate(w, "suite.html", &view)
}

type suiteView struct {
	*result.Suite
	Total result.Tally
}

// Size is how many scenarios there are, in words.
func (v *suiteView) Size() string { return prose.Counted(len(v.Scenarios), "scenario") }

// Count is how many scenarios have a verdict.
func (v *suiteView) Count(verdict result.Verdict) (n int64) {
	for _, scenario := range v.Scenarios {
		if scenario.Verdict == verdict {
			n++
		}
	}
	return n
}

// WorstFirst lists the scenarios with those that need attention at the top.
func (v *suiteView) WorstFirst() []*result.Scenario {
	urgency := map[result.Verdict]int{result.Fail: 2, result.Inconclusive: 1}
	return slices.SortedStableFunc(slices.Values(v.Scenarios), func(a, b *result.Scenario) int { return urgency[b.Verdict] - urgency[a.Verdict] })
}

// finding is a result.Finding with its place.
type finding struct {
	*result.Finding
	In *result.Scenario
	// Open says that it is told in full before the reader asks.
	Open bool
	// On a run's page, Seqs has the event of each step of the evidence.
	Seqs []history.Seq
}

// cause is the findings that have one cause.
type cause struct {
	diagnosis.Cause
	Findings []finding
}

// Causes groups the findings that fail their scenario, or else all the others,
// in the order that they first occur.
func (v *suiteView) Causes(unexpected bool) (causes []cause) {
	for _, scenario := range v.Scenarios {
		for i := range scenario.Violations {
			f := &scenario.Violations[i]
			if (f.Standing == result.Unexpected) != unexpected {
				continue
			}
			at := slices.IndexFunc(causes, func(c cause) bool { return c.Cause == f.Cause })
			if at < 0 {
				at, causes = len(causes), append(causes, cause{Cause: f.Cause})
			}
			causes[at].Findings = append(causes[at].Findings, finding{Finding: f, In: scenario, Open: unexpected || len(v.Scenarios) == 1})
		}
	}
	return causes
}

// bar is a count, and its length as a percentage of the longest.
type bar struct {
	Name, Summary string
	Count, Length int64
}

// Fired has a bar for each kind of fault that fired, the most frequent first.
func (v *suiteView) Fired() (bars []bar) {
	for _, kind := range slices.Sorted(maps.Keys(v.Total.Fired)) {
		bars = append(bars, bar{Name: kind, Count: v.Total.Fired[kind]})
	}
	return ranked(bars)
}

// Probes has a bar for every probe, reached or not.
func (v *suiteView) Probes() (bars []bar) {
	for _, probe := range checker.Probes() {
		bars = append(bars, bar{Name: probe.String(), Summary: probe.Summary(), Count: v.Total.Probes[probe.String()]})
	}
	return ranked(bars)
}

func ranked(bars []bar) []bar {
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.Count, a.Count) })
	for i := range bars {
		bars[i].Length = 100 * bars[i].Count / max(bars[0].Count, 1)
	}
	return bars
}
