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

const recordingFormat = 1

// Recording is the history of a real run, and what it ran on.
type Recording struct {
	Format   int               `json:"format"`
	Scenario string            `json:"scenario"`
	RocketMQ string            `json:"rocketmq"`
	Client   string            `json:"client"`
	MySQL    string            `json:"mysql"`
	Broker   map[string]string `json:"broker"` // the settings that differ from the defaults
	History  *history.History  `json:"-"`
}

// line is an event with its names spelled out.
type line struct {
	Micros  int64       `json:"us"`
	Event   string      `json:"event"`
	Actor   string      `json:"actor,omitempty"`
	Key     string      `json:"key,omitempty"`
	Outcome string      `json:"outcome,omitempty"`
	Count   int32       `json:"count,omitempty"`
	Topic   string      `json:"topic,omitempty"`
	Group   string      `json:"group,omitempty"`
	Text    string      `json:"text,omitempty"`
	Queue   int16       `json:"queue,omitempty"`
	Offset  int32       `json:"offset,omitempty"`
	Value   int64       `json:"value,omitempty"`
	Thread  int32       `json:"thread,omitempty"`
	Ref     history.Seq `json:"ref,omitempty"`
	Since   history.Seq `json:"since,omitempty"`
}

// Write writes lines of JSON: the head, then each event, so that line n+1 is the event numbered n.
func (r Recording) Write(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	r.Format = recordingFormat
	err := out.Encode(r)
	h := r.History
	for _, e := range h.Events[1:] {
		err = cmp.Or(err, out.Encode(line{
			Micros: e.At.Microseconds(), Event: e.Kind.String(), Outcome: e.Outcome.String(),
			Actor: h.Text(e.Actor), Key: h.Text(e.Key), Topic: h.Text(e.Topic), Group: h.Text(e.Group), Text: h.Text(e.Text),
			Count: e.Count, Queue: e.Queue, Offset: e.Offset, Value: e.Value, Thread: e.Thread, Ref: e.Ref, Since: e.Since,
		}))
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
	h.Add(history.Event{
		At: time.Duration(l.Micros) * time.Microsecond, Kind: kind, Outcome: history.Outcome(outcome),
		Actor: h.Intern(l.Actor), Key: h.Intern(l.Key), Topic: h.Intern(l.Topic), Group: h.Intern(l.Group), Text: h.Intern(l.Text),
		Count: l.Count, Queue: l.Queue, Offset: l.Offset, Value: l.Value, Thread: l.Thread, Ref: l.Ref, Since: l.Since,
	})
	return nil
}
