package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/search/result"
)

// mostFaults is how many faults of a finding's plan are listed.
const mostFaults = 5

// finding prints what went wrong and how to see it again, and in full, also why
// and what to do.
func (s *screen) finding(scenario *result.Scenario, f *result.Finding, full bool) {
	s.headline(scenario, f)
	if full {
		s.story(f)
	}
	s.replay(f)
}

// sameBug prints a finding whose patch is that of an earlier one.
func (s *screen) sameBug(scenario *result.Scenario, f *result.Finding) {
	s.headline(scenario, f)
	s.field("patch", span{green, fmt.Sprintf("The same edit at %s:%d mends this too.", f.Patch.File, f.Patch.Line)})
	s.replay(f)
}

func (s *screen) replay(f *result.Finding) {
	if f.Replay != "" {
		s.line(label("replay"), s.command(f.Replay))
	}
}

func (s *screen) headline(scenario *result.Scenario, f *result.Finding) {
	where := " in " + scenario.Name + ": " + Seen(scenario, f)
	if scenario.Seeds == 1 && f.Seeds == 1 {
		where = " in " + scenario.Name + ", " + Seen(scenario, f)
	}
	if f.Standing == result.Unexpected {
		s.line(span{red, Title(f)}, span{plain, where})
	} else {
		s.line(span{bold, Title(f)}, span{plain, where + " (" + string(f.Standing) + ")"})
	}
}

// Title names a finding by its kind and cause.
func Title(f *result.Finding) string {
	switch {
	case f.Cause != diagnosis.UnknownCause:
		return fmt.Sprintf("%s (%s)", f.Kind, f.Cause)
	case f.Kind.BuiltIn():
		return fmt.Sprintf("%s (cause unknown)", f.Kind)
	}
	return fmt.Sprintf("%s (invariant, cause unknown)", f.Kind)
}

func (s *screen) story(f *result.Finding) {
	s.field("what", span{bold, f.Story})
	s.field("why", span{plain, f.Why})
	s.list("faults", faultLines(f))
	s.field("needs", span{plain, Needs(f)})
	evidence := table{right: []int{0}}
	for _, step := range f.Evidence {
		evidence.add(span{faint, Clock(step.At)}, span{plain, step.Actor}, span{plain, step.Text})
	}
	s.list("evidence", evidence.lines())
	if f.Where != "" {
		s.line(label("code"), span{plain, f.Where + "  "}, span{faint, f.Code})
	}
	var others [][]span
	for _, other := range f.Others {
		others = append(others, []span{{plain, other.Where + "  "}, {faint, other.Code}})
	}
	s.list("with", others)
	s.field("setting", span{plain, f.Setting})
	s.field("remedy", span{green, f.Remedy})
	if p := f.Patch; p != nil {
		s.field("patch", span{green, Tested(p)})
		for _, line := range Diff(p) {
			s.line(label(""), span{map[byte]style{'-': red, '+': green}[line[0]], line})
		}
	}
}

// Tested says where a patch goes, and how it has fared.
func Tested(p *diagnosis.Patch) string {
	return fmt.Sprintf("With this edit at %s:%d, the search passes (%s).", p.File, p.Line, prose.Counted(p.Runs, "run"))
}

// Diff is a patch's old lines after "-" and its new ones after "+", less the indent that they share.
func Diff(p *diagnosis.Patch) (lines []string) {
	indent := math.MaxInt
	for _, line := range slices.Concat(p.Old, p.New) {
		if code := strings.TrimLeft(line, " \t"); code != "" {
			indent = min(indent, len(line)-len(code))
		}
	}
	for i, line := range slices.Concat(p.Old, p.New) {
		sign := "+ "
		if i < len(p.Old) {
			sign = "- "
		}
		lines = append(lines, sign+strings.ReplaceAll(line[min(indent, len(line)):], "\t", "    "))
	}
	return lines
}

func faultLines(f *result.Finding) (lines [][]span) {
	for _, fault := range f.Plan[:min(len(f.Plan), mostFaults)] {
		lines = append(lines, []span{{plain, fault}})
	}
	switch {
	case len(f.Plan) == 0 && f.Story != "":
		lines = append(lines, []span{{plain, "none is needed"}})
	case len(f.Plan) > mostFaults:
		lines = append(lines, []span{{faint, fmt.Sprintf("and %d more", len(f.Plan)-mostFaults)}})
	}
	if f.Unshrunk && len(f.Plan) > 0 {
		lines = append(lines, []span{{faint, "shrinking ran out of budget, so some of these may be needless"}})
	}
	return lines
}

// list prints lines under one name, as they are.
func (s *screen) list(name string, lines [][]span) {
	for _, line := range lines {
		s.line(append([]span{label(name)}, line...)...)
		name = ""
	}
}

func (s *screen) doubts(scenario *result.Scenario) {
	for _, d := range scenario.Doubts {
		s.line()
		s.line(span{yellow, string(d.Kind)}, span{plain, fmt.Sprintf(" in %s: %s, first in seed %d", scenario.Name, prose.Counted(d.Seeds, "seed"), d.FirstSeed)})
		var lines [][]span
		for line := range strings.SplitSeq(d.Text, "\n") {
			lines = append(lines, []span{{plain, line}})
		}
		s.list("what", lines)
		s.line(label("replay"), s.command(d.Replay))
	}
}
