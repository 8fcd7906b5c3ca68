package page

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/diagram"
	"github.com/rmqsim/rmqsim/search/result"
)

// trace is a run as the page's scripts read it (see assets/trace.js). To keep a
// long run small, events are columns of numbers, and each text is stored once.
type trace struct {
	Texts      []string    `json:"texts"`
	Kinds      []string    `json:"kinds"`
	Lanes      []string    `json:"lanes"`
	Events     columns     `json:"events"`
	Spans      [][3]int    `json:"spans"` // state, from, until
	Places     []string    `json:"places"`
	Stays      [][5]int    `json:"stays"` // place, from, until, key, text
	Violations []violation `json:"violations"`
	Script     listing     `json:"script"`
	Key        string      `json:"key"`   // that the page opens on
	Event      history.Seq `json:"event"` // the same

	h     *history.History
	index map[string]int // of Texts
}

// columns have an entry for each event.
type columns struct {
	Gap    []int64 `json:"gap"` // microseconds since the event before
	Kind   []int   `json:"kind"`
	Flags  []int   `json:"flags"`
	Lane   []int   `json:"lane"`
	Peer   []int   `json:"peer"`  // the lane at the other end of its arrow, or -1
	Cause  []int   `json:"cause"` // how many events back its Ref is, or 0
	Key    []int   `json:"key"`
	Says   []int   `json:"says"`
	Where  []int   `json:"where"`
	Line   []int   `json:"line"` // of the script, or 0
	Detail []int   `json:"detail"`
}

// An event's flags are its tone, and these.
const (
	flagBookkeeping = 8 << iota
	flagShared      // it bears on every key
	flagRoutine     // it happens even when nothing is going on
	flagTruth
	flagInbound // its arrow comes from the peer
	flagQuery   // its arrow goes there and back
)

// keyMark stands for the event's key in a sentence, so that keys share
// sentences. Printable text never holds it.
const keyMark = "\t"

type violation struct {
	At       history.Seq   `json:"at"`
	Kind     string        `json:"kind"`
	Key      string        `json:"key"`
	Story    string        `json:"story"`
	Evidence []history.Seq `json:"evidence"`
}

type listing struct {
	First int      `json:"first"`
	Lines []string `json:"lines"`
}

func newTrace(run *result.Run, key string, event history.Seq) *trace {
	t := &trace{
		h: run.History, index: map[string]int{}, Kinds: history.KindNames(), Key: reports.Printable(key), Event: event,
		Script: listing{run.Script.FirstLine, scriptLines(run.Script)}, Spans: [][3]int{}, Stays: [][5]int{}, Violations: []violation{},
	}
	t.intern("")
	t.addEvents(run.Script.File)
	for _, s := range diagram.Spans(t.h) {
		t.Spans = append(t.Spans, [3]int{int(s.State), int(s.From), int(s.Until)})
	}
	t.addStays()
	for _, d := range diagram.Violations(run) {
		shows := slices.Max(append(slices.Clip(d.Evidence), d.At)) // a delivery may begin long before it is out of order
		t.Violations = append(t.Violations, violation{shows, reports.Printable(string(d.Kind)), reports.Printable(d.Key), oneLine(d.Story), d.Evidence})
	}
	slices.SortStableFunc(t.Violations, func(a, b violation) int { return cmp.Compare(a.At, b.At) })
	return t
}

func (t *trace) intern(text string) int {
	i, known := t.index[text]
	if !known {
		i = len(t.Texts)
		t.Texts, t.index[text] = append(t.Texts, text), i
	}
	return i
}

func (t *trace) addEvents(scriptFile string) {
	lanes := arrangeLanes(t.h)
	for _, name := range lanes {
		t.Lanes = append(t.Lanes, reports.Printable(name))
	}
	c := &t.Events
	for i := range t.h.Events {
		e, seq := &t.h.Events[i], history.Seq(i)
		peer, arrow := peerOf(t.h, e)
		key, says := reports.Printable(t.h.Text(e.Key)), reports.Printable(t.h.Describe(seq))
		if key != "" {
			says = strings.ReplaceAll(says, key, keyMark)
		}
		cause := 0
		if e.About() != 0 {
			cause = int(seq - e.About())
		}
		c.Gap = append(c.Gap, e.At.Microseconds()-t.h.Events[max(i-1, 0)].At.Microseconds())
		c.Kind, c.Flags, c.Cause = append(c.Kind, int(e.Kind)), append(c.Flags, flagsOf(e)|arrow), append(c.Cause, cause)
		c.Lane, c.Peer = append(c.Lane, slices.Index(lanes, t.h.Text(e.Actor))), append(c.Peer, slices.Index(lanes, peer))
		c.Key, c.Says = append(c.Key, t.intern(key)), append(c.Says, t.intern(says))
		t.addNote(t.h.Notes[seq], scriptFile)
	}
}

func (t *trace) addNote(note history.Note, scriptFile string) {
	where, line := "", 0
	if note.Line != 0 {
		where = reports.Printable(fmt.Sprintf("%s:%d", filepath.Base(note.File), note.Line))
	}
	if note.File == scriptFile {
		line = note.Line
	}
	c := &t.Events
	c.Where, c.Line, c.Detail = append(c.Where, t.intern(where)), append(c.Line, line), append(c.Detail, t.intern(oneLine(note.Detail)))
}

func flagsOf(e *history.Event) int {
	flags, firstBoot := int(diagram.ToneOf(e)), e.Kind == history.Start && e.Attempt() == 1
	for flag, set := range [...]bool{reports.Bookkeeping(e) || firstBoot, diagram.BearsOnAll(e), routine(e), diagram.IsTruth(e.Kind)} {
		if set {
			flags |= flagBookkeeping << flag
		}
	}
	return flags
}

// routine reports whether e is a scan, or a job that looks and changes nothing.
func routine(e *history.Event) bool {
	switch e.Kind {
	case history.Scan, history.Job:
		return true
	case history.SQL:
		return e.Key == 0 && e.Outcome != history.Failed && (e.Rows() == 0 || !e.Has(history.Writes))
	case history.RowRead, history.Redis, history.DBCommit, history.DBRollback:
		return e.Key == 0 && e.Outcome != history.Failed && e.Rows() == 0 && !e.Has(history.Writes)
	}
	return false
}

func (t *trace) addStays() {
	t.Places = []string{placeName(diagram.Stay{Place: diagram.HalfQueue})}
	for _, s := range t.h.Facts.Subscriptions {
		t.Places = append(t.Places, placeName(diagram.Stay{Place: diagram.Consumable, Group: s.Group}))
	}
	for _, s := range diagram.Stays(t.h) {
		name, record := placeName(s), &t.h.Events[s.Record]
		if !slices.Contains(t.Places, name) {
			t.Places = append(t.Places, name)
		}
		t.Stays = append(t.Stays, [5]int{
			slices.Index(t.Places, name), int(s.From), int(s.Until), t.Events.Key[s.Record], t.intern(reports.Printable(t.holder(record) + t.position(record))),
		})
	}
}

func placeName(s diagram.Stay) string {
	return [...]string{
		diagram.HalfQueue: "Pending halves", diagram.Schedule: "Delayed and waiting to retry",
		diagram.Consumable: "Consumable by " + reports.Printable(s.Group),
		diagram.Discarded:  "Discarded halves", diagram.DeadLettered: "Dead letters",
	}[s.Place]
}

// holder names the broker that appended a record, if there are several.
func (t *trace) holder(record *history.Event) string {
	if len(t.h.Facts.Brokers) == 1 {
		return ""
	}
	return t.h.Text(record.Actor) + ", "
}

// position says where a record is, and what it has been through.
func (t *trace) position(record *history.Event) string {
	switch record.Kind {
	case history.HalfStored:
		return fmt.Sprint("offset ", record.Offset())
	case history.HalfCopied, history.Discard:
		return fmt.Sprintf("offset %d, check count %d", record.Offset(), record.Checks())
	case history.Delayed:
		if record.QueueID() == history.TimerQueue {
			return fmt.Sprintf("timer of %v, offset %d", record.Timer(), record.Offset())
		}
		return fmt.Sprintf("level %d, offset %d", record.ScheduleLevel(), record.Offset())
	case history.DeadLetter:
		return t.h.Text(record.Group)
	}
	return fmt.Sprintf("%s, queue %d, offset %d", t.h.Text(record.Topic), record.QueueID(), record.Offset())
}
