package page

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search/result"
)

// Suite writes the page of a suite. It links those pages and failure files of its findings
// that are in folder, which is where it is to lie itself.
func Suite(w io.Writer, suite *result.Suite, folder fs.FS) error {
	view := suiteView{Suite: suite, folder: folder}
	for _, scenario := range suite.Scenarios {
		view.Total.Merge(&scenario.Tally)
	}
	return templates().ExecuteTemplate(w, "suite.html", &view)
}

type suiteView struct {
	*result.Suite
	Total  result.Tally
	folder fs.FS
}

// Size is how many scenarios there were to run.
func (v *suiteView) Size() int64 {
	n := int64(len(v.Scenarios) + len(v.NotRun))
	if v.Unfinished() != "" {
		n++
	}
	return n
}

// Unfinished is the scenario at which the suite stopped, if that has left no result.
func (v *suiteView) Unfinished() string {
	if last := len(v.Scenarios) - 1; last >= 0 && v.Scenarios[last].Name == v.StoppedIn {
		return ""
	}
	return v.StoppedIn
}

// Found lists the findings of a scenario.
func (v *suiteView) Found(s *result.Scenario) (findings []finding) {
	for _, f := range reports.BestFirst(s.Violations) {
		findings = append(findings, finding{Finding: f, In: s, FailureFile: v.present(failureName(f)), RunPage: v.present(f.Page)})
	}
	return findings
}

// present returns the name if the folder has such a file, so that no link is dead.
func (v *suiteView) present(name string) string {
	if info, err := fs.Stat(v.folder, name); err != nil || info.IsDir() {
		return ""
	}
	return name
}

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

// cause is the findings that have one cause.
type cause struct {
	diagnosis.Cause
	Findings []finding
}

// Gist is the cause in a sentence. That of a scenario's own count or limit is only a name.
func (c cause) Gist() string {
	own := map[checker.Kind]string{
		result.OverLimit: "A run went over the scenario's limit on this figure", result.WrongCount: "The scenario expects another count of this event",
	}
	return cmp.Or(own[c.Findings[0].Kind], c.Summary())
}

// mostOpen is how many findings of one cause are told in full at first.
const mostOpen = 3

// Causes groups the findings that fail their scenario, or else all the others,
// in the order that they first occur.
func (v *suiteView) Causes(unexpected bool) (causes []cause) {
	for _, scenario := range v.Scenarios {
		for _, f := range v.Found(scenario) {
			if (f.Standing == result.Unexpected) != unexpected {
				continue
			}
			at := slices.IndexFunc(causes, func(c cause) bool { return c.Cause == f.Cause })
			if at < 0 {
				at, causes = len(causes), append(causes, cause{Cause: f.Cause})
			}
			f.Open = (unexpected || len(v.Scenarios) == 1) && len(causes[at].Findings) < mostOpen
			causes[at].Findings = append(causes[at].Findings, f)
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
