package result

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
)

// rarerBy is how many times as many runs a finding needs, to overshadow another.
const rarerBy = 3

// Overshadows reports whether the cause of f is not to be trusted. Several faults together can make
// one bug look like another, so a cause that is inferred needs a single enumerated fault to show it, or else
// no far commoner finding of its kind and group beside it. What the scenario expects or allows is left alone.
func (s *Scenario) Overshadows(f *Finding) bool {
	unexpected := func(f *Finding) bool { return s.Terms.Standing(f.Kind, f.Suggested()) == Unexpected }
	if s.Exhaustive == nil || f.Patch != nil || !f.Cause.IsInferred() || !unexpected(f) || f.Enumerated > 0 && f.Faults <= 1 {
		return false
	}
	return slices.ContainsFunc(s.Violations, func(other Finding) bool {
		return other.Kind == f.Kind && other.Group == f.Group && unexpected(&other) && other.runs() > rarerBy*f.runs()
	})
}

func (f *Finding) runs() int64 { return f.Seeds + f.Enumerated }

// Withdraw takes back the cause of a finding that is overshadowed.
func (f *Finding) Withdraw() {
	f.Withdrawn, f.Cause, f.Why, f.Remedy = f.Cause, diagnosis.UnknownCause, diagnosis.WithdrawnWhy, diagnosis.WithdrawnRemedy
	f.Where, f.Code, f.Lines, f.Others, f.Setting = "", "", nil, nil, ""
}
