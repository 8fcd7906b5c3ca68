package plot

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/scenarios/result"
)

// captions has the kinds of event that are always drawn. In a caption, {n} is the
// event's count, {outcome} its outcome and {text} its text.
var captions = map[history.Kind]struct {
	words  string
	weight weight
}{
	history.Start: {"starts", step}, history.Kill: {"kill -9", turn}, history.Stop: {"stops", turn},
	history.PowerLoss: {"power loss", turn},

	history.HalfSent: {"sends half", step}, history.Sent: {"sends", step}, history.SendAcked: {"", aside},
	history.SendFailed: {"send fails", turn}, history.LocalCommit: {"local commit", turn},
	history.LocalRollback: {"local rollback", turn}, history.LocalAnswer: {"{outcome}", turn}, history.EndSent: {"", step},
	history.Check: {"check {n}", step}, history.CheckAnswer: {"{outcome}", step},

	history.HalfStored: {"half stored", turn}, history.CheckSent: {"", step}, history.EndLost: {"end dropped", turn},
	history.Committed: {"made visible", turn}, history.RolledBack: {"rolled back", turn}, history.Discard: {"discarded", turn},
	history.Stored: {"stored", turn}, history.Released: {"released", step}, history.DelayDropped: {"dropped", turn},
	history.DeadLetter: {"dead letter", turn}, history.RecordLost: {"record lost", turn},

	history.Consumed: {"consumed", step}, history.ConsumeAnswer: {"{outcome}", step}, history.SendBack: {"", step},
	history.SendBackFailed: {"send-back fails", turn},

	history.DBCommit: {"commits", step}, history.DBRollback: {"rolls back", step}, history.Redis: {"Redis {text}", aside},
	history.Call: {"calls {text}", aside}, history.Effect: {"effect {text}", turn},
}

// noticeable is how long before its send a request must come to be drawn.
const noticeable = 20 * time.Millisecond

// describe returns the caption and weight of e, if it is worth drawing.
func (st *story) describe(e *history.Event) (caption string, w weight, drawn bool) {
	text, failed := st.History.Text(e.Text), e.Outcome == history.Failed
	switch e.Kind {
	case history.Fault: // these three are told by the event that follows
		return text, turn, !slices.Contains([]string{"kill", "restart", "power-loss"}, text)
	case history.Request:
		return "request", step, e == st.event(st.origin) || (e.At-st.event(st.origin).At).Abs() > noticeable
	case history.RequestDone:
		return "request fails", step, failed
	case history.SendResult:
		return "send returns", step, false
	case history.CallDone:
		return "call fails", turn, failed
	case history.CheckDropped:
		return fmt.Sprintf("check %d: %s", e.Count, dropReason(text)), step, true
	case history.Delayed:
		if e.Count > 0 {
			return fmt.Sprintf("holds retry %d", e.Count), step, true
		}
		return "delayed", step, true
	case history.SQL:
		return describeSQL(e)
	}
	c, drawn := captions[e.Kind]
	if failed && e.Kind == history.Redis {
		c.words, c.weight = c.words+" fails", turn
	}
	return strings.NewReplacer("{n}", fmt.Sprint(e.Count), "{outcome}", e.Outcome.String(), "{text}", text).Replace(c.words), c.weight, drawn
}

func dropReason(text string) string {
	switch text {
	case history.DroppedNoChannel:
		return "no channel"
	case history.DroppedInTransit:
		return "lost"
	}
	return "dropped"
}

func describeSQL(e *history.Event) (caption string, w weight, drawn bool) {
	switch {
	case e.Outcome == history.Failed && e.Count == 0:
		return "connection breaks", turn, true
	case e.Outcome == history.Failed:
		return fmt.Sprint("error ", e.Count), step, true
	case e.Outcome == history.Stale:
		return "stale read", turn, true
	case e.Count == 0:
		return "finds no row", aside, e.Queue&history.SQLReads != 0
	}
	return "finds " + reports.Counted(int(e.Count), "row"), aside, e.Queue&history.SQLReads != 0
}

// elapsed writes a time in milliseconds, as it is measured, unless it is long.
func elapsed(d time.Duration) string {
	if d < 0 {
		return "−" + elapsed(-d)
	}
	if d >= 100*time.Second {
		return reports.Exactly(d.Round(time.Second))
	}
	return reports.Number(d.Milliseconds()) + " ms"
}

// label returns the lines that go with a mark.
func (st *story) label(m *mark) []text {
	lines := []text{caption.in(colourOf(m.Event)).says(m.caption), small.says(elapsed(m.At - st.event(st.origin).At))}
	if m.measured != nil {
		if from := m.measured.From; from != st.origin {
			lines[1].words = fmt.Sprintf("%s + %s", st.event(from).Kind, elapsed(m.measured.Simulated))
		}
		lines = append(lines, small.in(blue).says("measured "+elapsed(m.measured.Real)))
	}
	return lines
}

// outcome says in a line how the key fared, and whether that breaks a guarantee.
func (st *story) outcome() (line string, broken bool) {
	key := st.History.Text(st.key)
	var violations []string
	for i := range st.Diagnoses {
		if d := &st.Diagnoses[i]; (d.Key == key || d.Key == "" || !st.HasKey(d.Key)) && !slices.Contains(violations, string(d.Kind)) {
			violations = append(violations, string(d.Kind))
		}
	}
	line = "no order was sent"
	if len(st.own) > 0 {
		line = key + " " + strings.Join(st.fate(), ", ")
	}
	if len(violations) > 0 {
		line = strings.Join(violations, ", ") + ": " + line
	}
	return line, len(violations) > 0
}

func (st *story) fate() (clauses []string) {
	count := map[history.Kind]int{}
	for _, seq := range st.own {
		count[st.event(seq).Kind]++
	}
	for _, c := range []struct {
		holds bool
		words string
	}{
		{count[history.LocalCommit] > 0, "committed"},
		{count[history.LocalCommit] == 0 && count[history.RolledBack] > 0, "rolled back"},
		{count[history.Check] > 0, "checked " + times(count[history.Check])},
		{count[history.Discard] > 0, "discarded"},
		{count[history.Consumed] == 0, "never delivered"},
		{count[history.Consumed] > 0, "delivered " + times(count[history.Consumed])},
		{count[history.DeadLetter] > 0, "dead-lettered"},
	} {
		if c.holds {
			clauses = append(clauses, c.words)
		}
	}
	return clauses
}

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return reports.Counted(n, "time")
}

// footnote says what the plot leaves out, if anything.
func (st *story) footnote() string {
	var notes []string
	if st.unsaid > 0 {
		notes = append(notes, fmt.Sprintf("There is no room for %s, which the run's page has.", reports.Counted(st.unsaid, "lesser event")))
	}
	for _, m := range slices.DeleteFunc(slices.Clone(st.Measured), func(m result.Measurement) bool { return m.At != 0 }) {
		notes = append(notes, fmt.Sprintf("The %s measured at %s does not happen in this run.", m.Event, elapsed(m.Real)))
	}
	return strings.Join(notes, " ")
}
