package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/search/result"
)

// To keep the summary to a screen, only the first mostStories findings are told
// in full, and only a suite of up to mostFigures scenarios shows their figures.
const (
	mostStories = 2
	mostFigures = 2
)

// Summary prints a line for each scenario, what was found, and the verdict.
func (t Terminal) Summary(w io.Writer, suite *result.Suite) error {
	s := &screen{Terminal: t, w: w}
	s.scenarios(suite)
	stories := 0
	for _, scenario := range suite.Scenarios {
		var patches []*diagnosis.Patch
		for _, f := range BestFirst(scenario.Violations) {
			if f.Patch != nil && slices.ContainsFunc(patches, f.Patch.Equal) {
				s.line()
				s.sameBug(scenario, f)
				continue
			}
			patches = append(patches, f.Patch)
			// A known bug is news only to someone who asked for that one scenario.
			if f.Standing == result.Unexpected || f.Standing == result.Expected && len(suite.Scenarios) == 1 {
				if stories++; stories <= mostStories+1 {
					s.line()
				}
				s.finding(scenario, f, stories <= mostStories)
			}
		}
	}
	for _, scenario := range suite.Scenarios {
		s.doubts(scenario)
	}
	s.line()
	s.conclusion(suite)
	return s.err
}

func (s *screen) scenarios(suite *result.Suite) {
	t := table{right: []int{2}}
	t.add(span{faint, "verdict"}, span{faint, "scenario"}, span{faint, "seeds"}, span{faint, "faults (window, max outage)"}, span{faint, "found"})
	for _, scenario := range suite.Scenarios {
		t.add(verdict(scenario.Verdict), span{plain, scenario.Name}, span{plain, prose.Number(scenario.Seeds)},
			span{plain, Mix(&scenario.Setup)}, span{plain, found(scenario)})
	}
	lines, shared := t.lines(), sharedRemarks(suite.Scenarios)
	s.line(lines[0]...)
	for i, scenario := range suite.Scenarios {
		s.line(lines[i+1]...)
		s.remarks(scenario, shared)
		if len(suite.Scenarios) <= mostFigures && scenario.Seeds > 0 {
			s.figures(scenario)
		}
		for _, claim := range Claims(scenario) {
			if claim.Gap && (len(suite.Scenarios) <= mostFigures || scenario.Seeds > 1 && scenario.Verdict == result.Pass) {
				s.field(claim.Name, span{yellow, claim.Text})
			} else if len(suite.Scenarios) <= mostFigures {
				s.field(claim.Name, span{plain, claim.Text})
			}
		}
	}
	s.shared(shared)
}

func verdict(v result.Verdict) span {
	if v == result.Fail {
		return span{red, "FAIL"}
	}
	return span{verdictStyles[v], string(v)}
}

// Mix names the faults that were tried.
func Mix(setup *result.Setup) string {
	var parts []string
	if setup.Mix == result.RecordedMix {
		return "as recorded"
	}
	if setup.Mix == result.VariedMix {
		return "as recorded, and near that"
	}
	if len(setup.Script) > 0 {
		parts = append(parts, fmt.Sprintf("%d scripted", len(setup.Script)))
	}
	if setup.Mix != "none" {
		parts = append(parts, fmt.Sprintf("%s (%s, %s)", setup.Mix, Exactly(setup.Window), Exactly(setup.MaxOutage)))
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, " + ")
}

// found lists the kinds of violation in a scenario.
func found(scenario *result.Scenario) string {
	var kinds []string
	for _, f := range scenario.Violations {
		kind := string(f.Kind)
		if f.Standing == result.Allowed {
			kind += " (allowed)"
		} else if f.OnlyPowerLoss {
			kind += " (by power loss)"
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, ", ")
}

// remark is a named text that qualifies a verdict.
type remark struct {
	name string
	text span
}

func remarksOn(scenario *result.Scenario) (all []remark) {
	for _, reason := range scenario.Reasons {
		all = append(all, remark{"because", span{verdictStyles[scenario.Verdict], reason}})
	}
	if kinds := scenario.Setup.Kinds; len(kinds) > 0 {
		all = append(all, remark{"kinds", span{plain, strings.Join(kinds, ", ")}})
	}
	for _, check := range scenario.Setup.ChecksOff {
		all = append(all, remark{"unchecked", span{yellow, check}})
	}
	for _, g := range scenario.Groups {
		if g.OrderUnchecked {
			all = append(all, remark{"unchecked", span{yellow, "the order of messages for " + g.Group + " on " + g.Topic + " (they have a shard key, and it lacks orderly: true)"}})
		}
	}
	for _, notice := range scenario.Setup.Notices {
		all = append(all, remark{"note", span{plain, notice}})
	}
	return all
}

// sharedRemarks finds what holds for every one of several scenarios, such as the
// notices of one --broker-conf, so that it is said once.
func sharedRemarks(scenarios []*result.Scenario) []remark {
	if len(scenarios) < 2 {
		return nil
	}
	shared := remarksOn(scenarios[0])
	for _, scenario := range scenarios[1:] {
		own := remarksOn(scenario)
		shared = slices.DeleteFunc(shared, func(r remark) bool { return !slices.Contains(own, r) })
	}
	return shared
}

// remarks prints those on a scenario, but for the shared ones.
func (s *screen) remarks(scenario *result.Scenario, shared []remark) {
	for _, r := range remarksOn(scenario) {
		if !slices.Contains(shared, r) {
			s.field(r.name, r.text)
		}
	}
}

func (s *screen) shared(remarks []remark) {
	if len(remarks) > 0 {
		s.line(span{faint, "for all of them"})
	}
	for _, r := range remarks {
		s.field(r.name, r.text)
	}
}

func (s *screen) figures(scenario *result.Scenario) {
	f := &scenario.Figures
	if f.Latency.Count() > 0 {
		s.field("latency", span{plain, fmt.Sprintf("%s median, %s p99, %s max, from commit to delivery",
			Roughly(f.Latency.Percentile(50)), Roughly(f.Latency.Percentile(99)), Roughly(f.Latency.Max()))})
	}
	s.field("traffic", span{plain, strings.Join([]string{
		prose.Counted(scenario.Requests, "request"), prose.Counted(f.Repeats, "repeat"), prose.Counted(f.Checks, "check"),
		prose.Counted(f.Discards, "discard"), prose.Counted(f.DeadLetters, "dead letter"),
	}, ", ")})
	if f.Mended > 0 {
		s.field("mended", span{plain, prose.Counted(f.Mended, "key") + " whose message was lost or parked, and whose effects a job or a reader supplied"})
	}
	if f.Parked > 0 {
		s.field("parked", span{plain, prose.Counted(f.Parked, "order") + ", by faults longer than " + Exactly(scenario.Setup.MaxOutage)})
	}
	s.field("broker", span{plain, fmt.Sprintf("%.1f log appends a request, pending halves peak at %s", scenario.PerRequest(f.Appends), prose.Number(f.PeakPending))})
}

// label starts an indented line that has a name.
func label(name string) span { return span{faint, fmt.Sprintf("  %-10s", name)} }

// field prints a named text, unless it is empty.
func (s *screen) field(name string, text span) { s.paragraph(label(name), text) }

func (s *screen) conclusion(suite *result.Suite) {
	var seeds, events int64
	verdicts := map[result.Verdict]int{}
	for _, scenario := range suite.Scenarios {
		seeds, events = seeds+scenario.Seeds, events+scenario.Events
		verdicts[scenario.Verdict]++
	}
	var counts []string
	for _, v := range []struct {
		result.Verdict
		words string
	}{{result.Fail, "failed"}, {result.Inconclusive, "inconclusive"}, {result.Pass, "passed"}, {result.AsExpected, "as expected"}} {
		if verdicts[v.Verdict] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", verdicts[v.Verdict], v.words))
		}
	}
	if suite.Stopped != "" {
		counts = append(counts, suite.Stopped)
	}
	s.line(span{verdictStyles[suite.Verdict()], strings.Join(counts, ", ")},
		span{plain, fmt.Sprintf(" (%s, %s)", prose.Counted(seeds, "seed"), prose.Counted(events, "event"))})
	s.field("never ran", span{yellow, strings.Join(suite.NotRun, ", ")})
	if suite.Shard != nil {
		s.line(span{yellow, fmt.Sprintf("This is only shard %v. Whether the sweep found and tested all that it should is judged by simrun merge.", suite.Shard)})
	}
}

// BestFirst puts the findings that have most to say first, and so a cause before its symptoms.
func BestFirst(findings []result.Finding) (ordered []*result.Finding) {
	for i := range findings {
		ordered = append(ordered, &findings[i])
	}
	rank := func(f *result.Finding) int {
		switch {
		case f.Withdrawn != "":
			return 3
		case f.Cause == diagnosis.UnknownCause:
			return 2
		case f.Cause.IsOfEarlierLoss() && f.Where == "":
			return 1
		default:
			return 0
		}
	}
	slices.SortStableFunc(ordered, func(a, b *result.Finding) int { return rank(a) - rank(b) })
	return ordered
}

// Account is all that there is to say of one scenario, however long.
func (t Terminal) Account(scenario *result.Scenario) string {
	var text strings.Builder
	s := &screen{Terminal: t, w: &text}
	s.scenarios(&result.Suite{Scenarios: []*result.Scenario{scenario}})
	for _, f := range BestFirst(scenario.Violations) {
		s.line()
		s.finding(scenario, f, true)
	}
	s.doubts(scenario)
	return text.String()
}
