package page

// This file says what a verdict covers: what was enumerated, what the design rides out, and what never ran.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search/result"
)

// cover is one thing that a verdict covers, or with Gap, does not.
type cover struct {
	Name, Figure, Text string
	Gap                bool
	Percent            int64 // of what was planned, or 0
}

func coversOf(s *result.Scenario) (all []cover) {
	if e := s.Exhaustive; e != nil && e.Runs > 0 {
		all = append(all, cover{"Enumerated", prose.Counted(e.Runs, "run"), reports.Tried(e), !e.Complete, max(100*e.Runs/max(e.Planned, 1), 1)})
	}
	if r := s.RidesOut; r != nil && s.Verdict == result.Pass {
		figure := "outages under " + reports.Exactly(r.Shortest())
		if r.Shortest() == result.AnyOutage.Duration() {
			figure = "not every brief outage"
		}
		all = append(all, cover{Name: "Rides out", Figure: figure, Text: reports.RidesOut(r)})
	}
	if s.Abandoned > 0 {
		all = append(all, cover{Name: "Unjudged", Figure: prose.Counted(s.Abandoned, "run"), Text: reports.Unjudged(s), Gap: true})
	}
	if len(s.Unreached) > 0 {
		all = append(all, cover{Name: "Unreached", Figure: prose.Counted(len(s.Unreached), "line"), Text: reports.Unreached(s.Unreached), Gap: true})
	}
	return all
}

// scriptLine is a line of a listing.
type scriptLine struct {
	Number    int
	Text      string
	Unreached bool
}

func listingOf(s *result.Scenario) (lines []scriptLine) {
	if s.Listing == nil {
		return nil
	}
	for i, text := range scriptLines(*s.Listing) {
		number := s.Listing.FirstLine + i
		lines = append(lines, scriptLine{number, text, slices.Contains(s.Unreached, fmt.Sprint(s.Listing.File, ":", number))})
	}
	return lines
}

func scriptLines(script result.Script) []string {
	return strings.Split(reports.PrintableLines(strings.TrimRight(script.Text, "\r\n")), "\n")
}
