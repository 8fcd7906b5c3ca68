package plot

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports"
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
	history.Replicated: {"replicated", step}, history.Promoted: {"becomes master", turn}, history.Demoted: {"steps down", turn},
	history.SyncSet: {"{n} in sync", aside},

	history.ConsumeAnswer: {"{outcome}", step}, history.SendBack: {"", step},
	history.SendBackFailed: {"send-back fails", turn}, history.Abandoned: {"not retried", turn},

	history.DBCommit: {"commits", step}, history.DBRollback: {"rolls back", step}, history.Redis: {"Redis {text}", aside},
	history.Call: {"calls {text}", aside}, history.Effect: {"effect {text}", turn},
}

// noticeable is how long before its send a request must come to be drawn.
const noticeable = 20 * time.Millisecond

// describe returns the caption and weight of e, if it is worth drawing.
func (st *story) describe(e *history.Event) (caption string, w weight, drawn bool) {
	text, failed := st.History.Text(e.Label()), e.Outcome == history.Failed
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
		return fmt.Sprintf("check %d: %s", e.Checks(), dropReason(text)), step, true
	case history.Consumed:
		if e.Retries() > 0 {
			return fmt.Sprintf("consumed, retry %d", e.Retries()), step, true
		}
		return "consumed", step, true
	case history.Delayed:
		if e.Retries() > 0 {
			return fmt.Sprintf("holds retry %d", e.Retries()), step, true
		}
		return "delayed", step, true
	case history.Elected:
		if failed {
			return "no master", turn, true
		}
		return "elects " + text, step, true
	case history.SendAcked:
		if failed {
			return text, turn, true
		}
	case history.SQL:
		return describeSQL(e)
	}
	c, drawn := captions[e.Kind]
	if failed && e.Kind == history.Redis {
		c.words, c.weight = c.words+" fails", turn
	}
	return strings.NewReplacer("{n}", fmt.Sprint(e.Number()), "{outcome}", e.Outcome.String(), "{text}", text).Replace(c.words), c.weight, drawn
}

func dropReason(text string) string {
	switch text {
	case history.DroppedNoChannel:
		return "no channel"
	case history.DroppedQueueFull:
		return "queue full"
	case history.DroppedInTransit:
		return "lost"
	}
	return "dropped"
}

func describeSQL(e *history.Event) (caption string, w weight, drawn bool) {
	switch {
	case e.Outcome == history.Failed && e.ErrorCode() == 0:
		return "connection breaks", turn, true
	case e.Outcome == history.Failed:
		return fmt.Sprint("error ", e.ErrorCode()), step, true
	case e.Outcome == history.Stale:
		return "stale read", turn, true
	case e.Rows() == 0:
		return "finds no row", aside, e.Has(history.Reads)
	}
	return "finds " + prose.Counted(e.Rows(), "row"), aside, e.Has(history.Reads)
}

// elapsed writes a time in milliseconds, as it is measured, unless it is long.
func elapsed(d time.Duration) string {
	if d <= -time.Millisecond {
		return "−" + elapsed(-d)
	}
	if d >= 100*time.Second {
		return reports.Exactly(d.Round(time.Second))
	}
	return prose.Number(d.Milliseconds()) + " ms"
}

// label returns the lines that go with a mark.
func (st *story) label(m *mark) []text {
	lines := []text{caption.in(colourOf(m.Event)).says(m.caption), small.says(elapsed(m.At - st.event(st.origin).At))}
	if m.tag != 0 {
		lines[0].words += ` "` + st.History.Text(m.tag) + `"`
	}
	if m.measured != nil {
		if from := m.measured.From; from != st.origin {
			lines[1].words = fmt.Sprintf("%s + %s", st.event(from).Kind, elapsed(m.measured.Simulated))
		}
		lines = append(lines, small.in(blue).says("measured "+elapsed(m.measured.Real)))
	}
	return lines
}
