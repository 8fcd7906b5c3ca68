package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

var clockSkew = &rule{
	cause:   "clock-skew",
	summary: "A step decided by its machine's clock, and the clocks did not agree",
	remedy:  "Let no outcome depend on clocks of different machines: decide by a row, or take both times from MySQL.",
}

// bySkew is tried on every explanation. It takes over if the violation goes away with
// true clocks, and the step at fault read its clock.
func (an *anomaly) bySkew(f *explanation) *explanation {
	if an.h.Flow == nil || !slices.Contains(an.h.Flow.NeedSkew, an.At) {
		return nil
	}
	culprit, thread := f.culprit.event, f.culprit.event.Thread
	if f.culprit.step != nil {
		thread = f.culprit.step.Thread
	}
	clock := lastOf(an.h.Flow.Clocks, func(s *history.Step) bool { return s.Thread == thread && (s.Since < culprit.seq || !culprit.found()) })
	skew := an.faults.before(culprit).last(func(e event) bool {
		return an.text(e.Name()) == "clock-skew" && !an.h.Facts.IsBroker(an.text(e.Actor))
	})
	if clock == nil || !skew.found() {
		return nil
	}
	return because("The clock of %s was off, and %s went by the time. With true clocks the same plan does not fail. %s", an.text(skew.Actor), an.who(thread), f.why).
		shownBy(skew).shownBy(f.evidence...).blamingSite(site{step: clock, event: noEvent}).involving(f.culprit)
}
