package reports

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

// JSON writes a result as one indented object.
func JSON[R *result.Suite | *result.Comparison](w io.Writer, r R) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// eventLine is an event in JSON.
type eventLine struct {
	MS       int64       `json:"ms"`
	Actor    string      `json:"actor"`
	Event    string      `json:"event"`
	Key      string      `json:"key"`
	Text     string      `json:"text"`
	NS       int64       `json:"ns"`
	Seq      history.Seq `json:"seq"`
	Ref      history.Seq `json:"ref,omitempty"`
	Message  history.Seq `json:"message,omitempty"`
	Topic    string      `json:"topic,omitempty"`
	Group    string      `json:"group,omitempty"`
	Name     string      `json:"name,omitempty"`
	Outcome  string      `json:"outcome,omitempty"`
	Count    int         `json:"count,omitempty"`
	Offset   int         `json:"offset,omitempty"`
	File     string      `json:"file,omitempty"`
	Line     int         `json:"line,omitempty"`
	Detail   string      `json:"detail,omitempty"`
	Evidence bool        `json:"evidence,omitempty"`
}

// EventLines writes one line of JSON for each event of a run.
func EventLines(w io.Writer, run *result.Run, filter Filter) error {
	h, proves := run.History, evidence(run)
	encoder := json.NewEncoder(w)
	for seq := range filter.events(h, proves) {
		e, note := &h.Events[seq], h.Notes[seq]
		if err := encoder.Encode(eventLine{
			MS: e.At.Milliseconds(), Actor: h.Text(e.Actor), Event: e.Kind.String(), Key: h.Text(e.Key), Text: h.Describe(seq),
			NS: e.At.Nanoseconds(), Seq: seq, Ref: e.About(), Message: e.Message, Topic: h.Text(cmp.Or(e.Topic, e.Item().Table, e.Item().Key)), Group: h.Text(e.Group), Name: h.Text(e.Label()),
			Outcome: e.Outcome.String(), Count: e.Number(), Offset: cmp.Or(e.Offset(), e.Examined()),
			File: note.File, Line: note.Line, Detail: note.Detail, Evidence: proves[seq],
		}); err != nil {
			return err
		}
	}
	return nil
}
