package reports

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// Filter picks the events of a timeline.
type Filter struct {
	// Key, if set, leaves that key's events, and what happens to whole processes.
	Key string
	// Brief leaves out the bookkeeping that only repeats what other events say.
	Brief bool
}

// events yields those that pass the filter. Evidence is never too dull to show.
func (f Filter) events(h *history.History, evidence map[history.Seq]bool) iter.Seq[history.Seq] {
	return func(yield func(history.Seq) bool) {
		for seq := history.Seq(1); seq <= h.Last(); seq++ {
			e := &h.Events[seq]
			if f.Key != "" && h.Text(e.Key) != f.Key && !ConcernsAll(e.Kind) || f.Brief && Bookkeeping(e) && !evidence[seq] {
				continue
			}
			if !yield(seq) {
				return
			}
		}
	}
}

// ConcernsAll reports whether events of a kind bear on every key.
func ConcernsAll(kind history.Kind) bool {
	switch kind {
	case history.Start, history.Kill, history.Stop, history.PowerLoss, history.Fault, history.Heal,
		history.Scan, history.Registered, history.Unregistered, history.Recovered, history.Unsettled,
		history.Truncated, history.Promoted, history.Demoted, history.Elected, history.SyncSet:
		return true
	default:
		return false
	}
}

// Bookkeeping reports whether e only repeats what other events say.
func Bookkeeping(e *history.Event) bool {
	switch e.Kind {
	case history.ScanPhase, history.OpStored, history.Visible, history.Assigned, history.Locked, history.Pulled,
		history.RowWrite, history.RowRead, history.Owed:
		return true
	case history.SendAcked, history.RequestDone:
		return e.Outcome == history.OK
	default:
		return false
	}
}

// Timeline prints a run event by event, and then its verdict.
func (t Terminal) Timeline(w io.Writer, run *result.Run, filter Filter) error {
	s := &screen{Terminal: t, w: w}
	s.line(span{bold, fmt.Sprintf("%s, seed %d", run.Name, run.FirstSeed)},
		span{plain, fmt.Sprintf(" (RocketMQ %s, %s client)", run.Setup.RocketMQ, run.Setup.Client)})
	s.field("about", span{plain, run.About})
	s.field("timing", span{plain, run.Timing})
	s.plan(run)
	s.line()
	s.events(run, filter)
	s.measured(run)
	s.line()
	s.verdict(run)
	return s.err
}

// Verdict prints only the end of a Timeline.
func (t Terminal) Verdict(w io.Writer, run *result.Run) error {
	s := &screen{Terminal: t, w: w}
	s.verdict(run)
	return s.err
}

func (s *screen) plan(run *result.Run) {
	lines := make([][]span, len(run.Plan))
	for i, fault := range run.Plan {
		lines[i] = []span{{plain, fault}}
		if slices.Contains(run.Unfired, i) {
			lines[i] = append(lines[i], span{faint, " (never fired)"})
		}
	}
	s.list("faults", lines)
}

// evidence is the events that prove the run's violations.
func evidence(run *result.Run) map[history.Seq]bool {
	proves := map[history.Seq]bool{}
	for _, d := range run.Diagnoses {
		for _, seq := range d.Evidence {
			proves[seq] = true
		}
	}
	return proves
}

// pollsShown is how often a brief timeline repeats a ticker's query while nothing else happens.
const pollsShown = 3

func (s *screen) events(run *result.Run, filter Filter) {
	h, proves := run.History, evidence(run)
	var actorWidth, kindWidth int
	for seq := range filter.events(h, proves) {
		e := &h.Events[seq]
		actorWidth, kindWidth = max(actorWidth, width(h.Text(e.Actor))), max(kindWidth, len(e.Kind.String()))
	}
	timeWidth := len(Clock(h.Events[h.Last()].At))
	polls, leftOut := map[string]int{}, 0 // since any other event
	endPolls := func() {
		if leftOut > 0 {
			s.line(span{faint, fmt.Sprintf("  %*s  and %s", timeWidth, "", prose.Counted(leftOut, "more such line"))})
		}
		clear(polls)
		leftOut = 0
	}
	defer endPolls()
	for seq := range filter.events(h, proves) {
		e := &h.Events[seq]
		if filter.Brief && e.Key == 0 && (e.Kind == history.SQL || e.Kind == history.Redis) && !proves[seq] {
			line := h.Text(e.Actor) + h.Describe(seq)
			polls[line]++
			if polls[line] > pollsShown {
				leftOut++
				continue
			}
		} else {
			endPolls()
		}
		mark, tone := " ", eventStyle(e.Kind)
		if proves[seq] {
			mark, tone = ">", cmp.Or(tone, bold)
		}
		actor := h.Text(e.Actor)
		s.line(span{red, mark}, span{faint, fmt.Sprintf(" %*s  ", timeWidth, Clock(e.At))},
			span{plain, actor + strings.Repeat(" ", actorWidth-width(actor)+2)},
			span{tone, fmt.Sprintf("%-*s  %s", kindWidth, e.Kind, h.Describe(seq))}, span{faint, aside(h.Notes[seq])})
	}
}

func eventStyle(kind history.Kind) style {
	switch kind {
	case history.Fault, history.Heal, history.Kill, history.Stop, history.PowerLoss:
		return yellow
	default:
		return plain
	}
}

// aside is where the application was at an event.
func aside(note history.Note) string {
	if note.File == "" {
		return ""
	}
	return fmt.Sprintf("  (%s:%d)", filepath.Base(note.File), note.Line)
}

// measured sets the real system's times beside the simulated ones.
func (s *screen) measured(run *result.Run) {
	if len(run.Measured) == 0 {
		return
	}
	t := table{right: []int{1, 2}}
	t.add(span{faint, "event"}, span{faint, "measured"}, span{faint, "simulated"}, span{faint, "after"})
	for _, m := range run.Measured {
		simulated, from := "never", ""
		if m.At != 0 {
			simulated, from = Clock(m.Simulated), run.History.Events[m.From].Kind.String()
		}
		t.add(span{plain, m.Event.String() + " of " + m.Key}, span{plain, Clock(m.Real)}, span{plain, simulated}, span{plain, from})
	}
	s.line()
	s.table(&t)
}

func (s *screen) verdict(run *result.Run) {
	for _, f := range BestFirst(run.Violations) {
		s.headline(&run.Scenario, f)
		s.story(f)
		s.line()
	}
	what := cmp.Or(found(&run.Scenario), "no violation")
	s.line(verdict(run.Verdict), span{plain, fmt.Sprintf(": %s; faults: %s; digest %v", what, Mix(&run.Setup), result.Digest(run.History.Digest()))})
	s.remarks(&run.Scenario, nil)
	s.doubts(&run.Scenario)
	if run.Changed {
		s.line(span{yellow, "This history is no longer the recorded one: the code, the file, its settings or rmqsim have changed since."})
	}
}
