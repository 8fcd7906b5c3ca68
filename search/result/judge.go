package result

import (
	"fmt"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
)

// Terms is what a scenario asks of its sweep. A result carries them, so that
// merged shards can be judged without the scenario.
type Terms struct {
	Expect []Expectation  `json:"expect,omitempty"`
	Allow  []checker.Kind `json:"allow,omitempty"`
	// AllowCauses is tolerated only with those causes.
	AllowCauses []Expectation `json:"allow_causes,omitempty"`
	// Latency holds the limits that only a whole sweep can break.
	Latency []LatencyLimit `json:"latency,omitempty"`
	// MayOweNothing says that the runs test something even if no key is ever owed.
	MayOweNothing bool         `json:"may_owe_nothing,omitempty"`
	Groups        []GroupTerms `json:"groups,omitempty"`
	// OtherChecks says that there are checks which need no owed key: invariants, limits or counted effects.
	OtherChecks bool `json:"other_checks,omitempty"`
	// OneRun says that this is one chosen run and perhaps others near it, which do not
	// answer for what only a sweep can show.
	OneRun bool `json:"one_run,omitempty"`
}

// Expectation is a violation that must be found. An empty Cause matches any.
type Expectation struct {
	Kind  checker.Kind    `json:"kind"`
	Cause diagnosis.Cause `json:"cause,omitempty"`
}

func (e Expectation) matches(kind checker.Kind, cause diagnosis.Cause) bool {
	return e.Kind == kind && (e.Cause == "" || e.Cause == cause)
}

func (e Expectation) String() string {
	if e.Cause == "" {
		return string(e.Kind)
	}
	return fmt.Sprintf("%s (%s)", e.Kind, e.Cause)
}

// LatencyLimit is the most that a percentile of Figures.Latency may be.
type LatencyLimit struct {
	Percent int      `json:"percent"`
	Max     Duration `json:"max"`
}

// Standing is what the terms say of a violation.
func (t *Terms) Standing(kind checker.Kind, cause diagnosis.Cause) Standing {
	switch {
	case slices.ContainsFunc(t.Expect, func(e Expectation) bool { return e.matches(kind, cause) }):
		return Expected
	case t.Allows(kind, cause):
		return Allowed
	}
	return Unexpected
}

// Allows reports whether the terms tolerate a violation, by its kind or by its cause.
func (t *Terms) Allows(kind checker.Kind, cause diagnosis.Cause) bool {
	return slices.Contains(t.Allow, kind) || slices.ContainsFunc(t.AllowCauses, func(e Expectation) bool { return e.matches(kind, cause) })
}

// Extent is how much of a sweep a result covers.
type Extent uint8

// The extents.
const (
	Whole    Extent = iota
	OneShard        // what only the whole can show is left to the merge
	CutShort        // the absence of a violation proves nothing
)

// Judge sets the verdict, its reasons and the standing of each finding.
//
// A history that does not repeat, or a panic, puts all else in doubt. Short of
// that, a violation that was seen outweighs whatever could not be seen.
func (s *Scenario) Judge(extent Extent) {
	if s.Violations == nil {
		s.Violations = []Finding{} // a list in JSON, not null
	}
	for i := range s.Violations {
		f := &s.Violations[i]
		f.Standing = s.Terms.Standing(f.Kind, f.Suggested())
	}
	var failures, gaps []string
	switch {
	case extent == CutShort:
		gaps = []string{"the sweep was stopped before its last seed"}
	case extent == Whole && len(s.Doubts) == 0:
		failures, gaps = slices.Concat(s.notFound(), s.tooSlow()), s.untested()
	}
	s.Reasons = slices.Concat(failures, gaps)
	switch {
	case s.doubts(NotRepeatable) || s.doubts(Panicked):
		s.Verdict = Inconclusive
	case s.has(Unexpected):
		s.Verdict = Fail
	case len(gaps) > 0 || len(s.Doubts) > 0:
		s.Verdict = Inconclusive
	case len(failures) > 0:
		s.Verdict = Fail
	case s.has(Expected):
		s.Verdict = AsExpected
	default:
		s.Verdict = Pass
	}
}

func (s *Scenario) has(standing Standing) bool {
	return slices.ContainsFunc(s.Violations, func(f Finding) bool { return f.Standing == standing })
}

func (s *Scenario) doubts(kind DoubtKind) bool {
	return slices.ContainsFunc(s.Doubts, func(d Doubt) bool { return d.Kind == kind })
}

func (s *Scenario) notFound() (reasons []string) {
	for _, e := range s.Terms.Expect {
		if !s.Terms.OneRun && !slices.ContainsFunc(s.Violations, func(f Finding) bool { return e.matches(f.Kind, f.Cause) }) {
			reasons = append(reasons, fmt.Sprintf("%s was expected and not found", e))
		}
	}
	return reasons
}

func (s *Scenario) tooSlow() (reasons []string) {
	for _, limit := range s.Terms.Latency {
		if got := s.Figures.Latency.Percentile(limit.Percent); !s.Terms.OneRun && got > time.Duration(limit.Max) {
			reasons = append(reasons, fmt.Sprintf("latency_p%d is %v, over its limit of %v", limit.Percent, got, limit.Max))
		}
	}
	return reasons
}

// Verdict is the judgement of the whole suite. A failure outweighs an
// inconclusive scenario, unless the simulator itself is in doubt.
func (s *Suite) Verdict() Verdict {
	verdict := Pass
	if s.Stopped != "" {
		verdict = Inconclusive
	}
	for _, scenario := range s.Scenarios {
		switch {
		case scenario.doubts(NotRepeatable) || scenario.doubts(Panicked):
			return Inconclusive
		case scenario.Verdict == Fail, scenario.Verdict == Inconclusive && verdict != Fail:
			verdict = scenario.Verdict
		}
	}
	return verdict
}
