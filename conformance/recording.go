// Package conformance holds the simulator to what real RocketMQ and MySQL did. The command realrun runs
// the cases on the real stack and writes the recordings; this package's tests need neither Java nor MySQL.
package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

const recordingFormat = 2

// Recording is the history of a real run, and what it ran on.
type Recording struct {
	Format   int                          `json:"format"`
	Scenario string                       `json:"scenario"`
	RocketMQ string                       `json:"rocketmq"`
	Client   string                       `json:"client"`
	MySQL    string                       `json:"mysql"`
	Broker   map[string]string            `json:"broker"`            // the settings of a lone one that differ from the defaults
	Servers  map[string]map[string]string `json:"servers,omitempty"` // the same for each server of a cluster
	History  *history.History             `json:"-"`
}

// NoteSettings takes those of the servers, by name.
func (r *Recording) NoteSettings(servers map[string]map[string]string) {
	r.Broker, r.Servers = map[string]string{}, nil
	if lone, only := servers[history.Broker]; only {
		r.Broker = lone
	} else if len(servers) > 0 {
		r.Servers = servers
	}
}

// line is an event with its names spelled out, and with each attribute that it has under its own name.
type line struct {
	Micros  int64       `json:"us"`
	Event   string      `json:"event"`
	Actor   string      `json:"actor,omitempty"`
	Key     string      `json:"key,omitempty"`
	Outcome string      `json:"outcome,omitempty"`
	Topic   string      `json:"topic,omitempty"`
	Group   string      `json:"group,omitempty"`
	Thread  int32       `json:"thread,omitempty"`
	Cause   history.Seq `json:"cause,omitempty"`

	Copy       history.Seq    `json:"copy,omitempty"`
	Since      history.Seq    `json:"since,omitempty"`
	Text       string         `json:"text,omitempty"`
	Name       string         `json:"name,omitempty"`
	Statement  string         `json:"statement,omitempty"`
	Tag        string         `json:"tag,omitempty"`
	Peer       string         `json:"peer,omitempty"`
	Via        int            `json:"via,omitempty"`
	Attempt    int            `json:"attempt,omitempty"`
	Index      int            `json:"index,omitempty"`
	Checks     int            `json:"checks,omitempty"`
	Retries    int            `json:"retries,omitempty"`
	Count      int            `json:"count,omitempty"`
	Rows       int            `json:"rows,omitempty"`
	ErrorCode  int            `json:"error,omitempty"`
	Examined   int            `json:"examined,omitempty"`
	QueueID    int            `json:"queue,omitempty"`
	Offset     int            `json:"offset,omitempty"`
	OldOffset  int            `json:"old_offset,omitempty"`
	DelayLevel int            `json:"delay_level,omitempty"`
	Timer      time.Duration  `json:"timer_ns,omitempty"`
	Manner     history.Manner `json:"manner,omitzero"`
	StoreTime  time.Duration  `json:"store_ns,omitempty"`
	NextScan   time.Duration  `json:"next_scan_ns,omitempty"`
	Duration   time.Duration  `json:"duration_ns,omitempty"`
	Hash       uint64         `json:"hash,omitempty"`
	Flags      history.Flags  `json:"flags,omitempty"`
	Table      string         `json:"table,omitempty"`
	Item       string         `json:"item,omitempty"`
	Version    int            `json:"version,omitempty"`
}

func lineOf(h *history.History, e *history.Event) line {
	return line{
		Micros: e.At.Microseconds(), Event: e.Kind.String(), Outcome: e.Outcome.String(), Thread: e.Thread, Cause: e.Cause,
		Actor: h.Text(e.Actor), Key: h.Text(e.Key), Topic: h.Text(e.Topic), Group: h.Text(e.Group),
		Copy: e.Copy(), Since: e.Since(), Text: h.Text(e.Text()), Name: h.Text(e.Name()),
		Statement: h.Text(e.Statement()), Tag: h.Text(e.Tag()), Peer: h.Text(e.Peer()), Via: e.Via(), Attempt: e.Attempt(),
		Index: e.Index(), Checks: e.Checks(), Retries: e.Retries(), Count: e.Count(),
		Rows: e.Rows(), ErrorCode: e.ErrorCode(), Examined: e.Examined(), QueueID: e.QueueID(),
		Offset: e.Offset(), OldOffset: e.OldOffset(), DelayLevel: e.DelayLevel(), Timer: e.Timer(), Manner: e.Manner(),
		StoreTime: e.StoreTime(), NextScan: e.NextScan(), Duration: e.Duration(), Hash: e.Hash(), Flags: e.Flags(),
		Table: h.Text(e.Item().Table), Item: h.Text(e.Item().Key), Version: e.Version(),
	}
}

// Write writes lines of JSON: the head, then each event, so that line n+1 is the event numbered n.
func (r Recording) Write(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	r.Format = recordingFormat
	err := out.Encode(r)
	h := r.History
	for _, e := range h.Events[1:] {
		err = cmp.Or(err, out.Encode(lineOf(h, &e)))
	}
	return err
}

// DecodeRecording is the inverse of Write. The facts are those of the recording's scenario.
func DecodeRecording(data []byte, facts history.Facts) (*Recording, error) {
	in := json.NewDecoder(bytes.NewReader(data))
	r := &Recording{History: history.New(facts)}
	if err := in.Decode(r); err != nil {
		return nil, fmt.Errorf("line 1: %w", err)
	}
	if r.Format != recordingFormat {
		return nil, fmt.Errorf("line 1: format %d is not %d", r.Format, recordingFormat)
	}
	for in.More() {
		var l line
		err := in.Decode(&l)
		if err == nil {
			err = l.addTo(r.History)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", r.History.Last()+2, err)
		}
	}
	return r, nil
}

var outcomeNames = func() (names []string) {
	for outcome := range history.Either + 1 {
		names = append(names, outcome.String())
	}
	return names
}()

func (l *line) addTo(h *history.History) error {
	kind, known := history.ParseKind(l.Event)
	outcome := slices.Index(outcomeNames, l.Outcome)
	if !known || outcome < 0 {
		return fmt.Errorf("the event %q with outcome %q is unknown", l.Event, l.Outcome)
	}
	e := history.Event{
		At: time.Duration(l.Micros) * time.Microsecond, Kind: kind, Outcome: history.Outcome(outcome), Thread: l.Thread, Cause: l.Cause,
		Actor: h.Intern(l.Actor), Key: h.Intern(l.Key), Topic: h.Intern(l.Topic), Group: h.Intern(l.Group),
	}
	set(&e, history.Event.WithCopy, l.Copy)
	set(&e, history.Event.WithSince, l.Since)
	set(&e, history.Event.WithText, h.Intern(l.Text))
	set(&e, history.Event.WithName, h.Intern(l.Name))
	set(&e, history.Event.WithStatement, h.Intern(l.Statement))
	set(&e, history.Event.WithTag, h.Intern(l.Tag))
	set(&e, history.Event.WithPeer, h.Intern(l.Peer))
	set(&e, history.Event.WithVia, l.Via)
	set(&e, history.Event.WithAttempt, l.Attempt)
	set(&e, history.Event.WithIndex, l.Index)
	set(&e, history.Event.WithChecks, l.Checks)
	set(&e, history.Event.WithRetries, l.Retries)
	set(&e, history.Event.WithCount, l.Count)
	set(&e, history.Event.WithRows, l.Rows)
	set(&e, history.Event.WithErrorCode, l.ErrorCode)
	set(&e, history.Event.WithExamined, l.Examined)
	set(&e, history.Event.WithQueueID, l.QueueID)
	set(&e, history.Event.WithOffset, l.Offset)
	set(&e, history.Event.WithOldOffset, l.OldOffset)
	set(&e, history.Event.WithDelayLevel, l.DelayLevel)
	set(&e, history.Event.WithTimer, l.Timer)
	set(&e, history.Event.WithManner, l.Manner)
	set(&e, history.Event.WithStoreTime, l.StoreTime)
	set(&e, history.Event.WithNextScan, l.NextScan)
	set(&e, history.Event.WithDuration, l.Duration)
	set(&e, history.Event.WithHash, l.Hash)
	set(&e, history.Event.WithFlags, l.Flags)
	if l.Item != "" || l.Version != 0 {
		e = e.WithItem(history.Item{Table: h.Intern(l.Table), Key: h.Intern(l.Item)}, l.Version)
	}
	if min(l.Cause, l.Copy, l.Since) < 0 || l.Thread < 0 || e.About() > h.Last() {
		return fmt.Errorf("the event %q names a negative number, or a later event", l.Event)
	}
	if lineOf(h, &e) != *l {
		return fmt.Errorf("the event %q has an attribute of another kind", l.Event)
	}
	h.Add(e)
	return nil
}

// set leaves out a zero, which would clear an attribute that shares its memory.
func set[V comparable](e *history.Event, with func(history.Event, V) history.Event, value V) {
	if value != *new(V) {
		*e = with(*e, value)
	}
}
