package reports

import (
	"fmt"
	"strings"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// mostUnreached is how many lines are named.
const mostUnreached = 12

// Claim is a named sentence on what a verdict covers.
type Claim struct {
	Name, Text string
	// Gap says that it tells of something which was not tested.
	Gap bool
}

// Claims says what a sweep has ruled out, and what it has not.
func Claims(s *result.Scenario) (all []Claim) {
	if s.Setup.Layout != "" {
		all = append(all, Claim{Name: "layout", Text: s.Setup.Layout})
	}
	if e := s.Exhaustive; e != nil && e.Runs > 0 && s.Verdict == result.Pass {
		all = append(all, Claim{"tried", Tried(e), !e.Complete})
	}
	if s.RidesOut != nil && s.Verdict == result.Pass {
		all = append(all, Claim{Name: "rides out", Text: RidesOut(s.RidesOut)})
	}
	if s.Abandoned > 0 {
		all = append(all, Claim{"unjudged", Unjudged(s), true})
	}
	if len(s.Unreached) > 0 {
		all = append(all, Claim{"unreached", Unreached(s.Unreached), true})
	}
	return all
}

// Tried says what was enumerated.
func Tried(e *result.Exhaustive) string {
	whole := min(max(e.CompleteTo, 0), 3)
	what, runs := []string{"", "every single fault", "every single fault and every pair", "every single fault, pair and triple"}[whole], prose.Counted(e.Runs, "run")
	if whole < min(e.Depth, 3) {
		what = strings.TrimPrefix(what+" and some "+[]string{"single faults", "pairs", "triples"}[whole], " and ")
		runs = fmt.Sprintf("%s of %s runs, or %d%%", prose.Number(e.Runs), prose.Number(e.Planned), 100*e.Runs/max(e.Planned, 1))
	}
	if e.Guided > 0 {
		runs += ", and " + prose.Counted(e.Guided, "deeper one")
	}
	text := fmt.Sprintf("%s, at %s (%s)", what, prose.Counted(e.Points, "point"), runs)
	if e.WaysLeft > 0 {
		text += fmt.Sprintf("; but only seeds tried %s that orders take", prose.Counted(int64(e.WaysLeft), "further way"))
	}
	return text
}

// RidesOut says which outages park no order, and where to look after longer ones.
func RidesOut(r *result.RidesOut) string {
	var survived, fatal, places, clauses []string
	add := func(what string, longest result.Millis, where ...string) {
		switch longest {
		case 0:
			return
		case result.AnyOutage:
			fatal = append(fatal, what)
		default:
			survived = append(survived, what+" under "+Exactly(result.Duration(longest.Duration())))
		}
		places = append(places, where...)
	}
	add("a producer or its database", r.Producer, history.DiscardTopic)
	var queues []string
	for _, group := range append([]string{r.Group}, r.Others...) {
		queues = append(queues, history.DeadLetterPrefix+group)
	}
	add("what a consumer needs", r.Dependency, queues...)
	if survived != nil {
		clauses = append(clauses, "no order is parked by an outage of "+strings.Join(survived, ", or of "))
	}
	if fatal != nil {
		clauses = append(clauses, "any outage of "+strings.Join(fatal, ", or of ")+" can park an order")
	}
	listed := strings.Replace(strings.Join(places, " and "), " and ", ", ", max(len(places)-2, 0))
	return fmt.Sprintf("%s; after that, look in %s", strings.Join(clauses, ", but "), listed)
}

// Unjudged tells of the runs that were abandoned.
func Unjudged(s *result.Scenario) string {
	return prose.Counted(s.Abandoned, "run") + " in which the application kept trying through a long fault, past the limit of a run"
}

// Unreached lists lines that no run reached. It names a file once for the lines that follow it.
func Unreached(lines []string) string {
	var words []string
	var last string
	for _, place := range lines[:min(len(lines), mostUnreached)] {
		file := place[:strings.LastIndex(place, ":")+1]
		if file == last {
			place = place[len(file):]
		}
		words, last = append(words, place), file
	}
	if len(lines) > mostUnreached {
		words = append(words, fmt.Sprintf("and %d more", len(lines)-mostUnreached))
	}
	return "no run got to " + strings.Join(words, ", ")
}

// Seen says in how many runs a finding showed.
func Seen(s *result.Scenario, f *result.Finding) string {
	switch {
	case f.Seeds == 0:
		return "no seed, and " + prose.Counted(f.Enumerated, "enumerated run")
	case s.Seeds == 1:
		return fmt.Sprintf("seed %d", f.FirstSeed)
	}
	return fmt.Sprintf("%s of %s, first in seed %d", prose.Number(f.Seeds), prose.Counted(s.Seeds, "seed"), f.FirstSeed)
}

// Needs says what it takes to bring a finding about, or nothing.
func Needs(f *result.Finding) string {
	var needs []string
	if f.OnlyPowerLoss {
		needs = append(needs, "a power loss: no run without one shows it")
	}
	if f.NeedsOutage != nil && *f.NeedsOutage > 1 {
		needs = append([]string{"an outage of " + Roughly(f.NeedsOutage.Duration())}, needs...)
	}
	return strings.Join(needs, ", and ")
}
