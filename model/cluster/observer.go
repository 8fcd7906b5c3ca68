package cluster

import (
	"fmt"
	"strings"

	"github.com/rmqsim/rmqsim/model/harness"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// sessionTable is the mysql.Observer. It records commits and row operations at
// the instant that they happen in the server, which the client may not live to see.
type sessionTable map[*mysql.Session]*session

func (table sessionTable) Read(engine *mysql.Session, row mysql.RowImage) {
	table[engine].recordRow(history.RowRead, 0, &row)
}

func (table sessionTable) Ended(engine *mysql.Session, committed bool, writes []mysql.RowImage) {
	s := table[engine]
	effects := s.effects
	s.effects, s.committed = nil, committed && len(writes)+len(effects) > 0
	if s.origin.Local == 0 && len(writes)+len(effects) == 0 {
		return
	}
	end := s.record(new(harness.TransactionEnd(s.origin.Local, committed, len(writes))), &s.note)
	if !committed {
		writes = nil
	}
	if tracer := s.process.run.tracer; tracer != nil {
		tracer.ended(s, end, writes)
	}
	if !committed {
		return
	}
	s.process.run.harness.Changed(s.origin.Key, writes)
	for i := range writes {
		s.recordRow(history.RowWrite, end, &writes[i])
	}
	for _, effect := range effects {
		s.process.run.effects++
		s.record(&effect.event, &effect.note)
	}
}

func (s *session) recordRow(kind history.Kind, commit history.Seq, row *mysql.RowImage) {
	h := s.process.run.History
	e := history.Event{Kind: kind, Cause: commit}
	e.SetRow(history.Item{Table: h.Intern(row.Table), Key: h.Intern(row.Key)}, int(row.Version), row.Hash, s.since)
	s.record(&e, &s.note)
}

func (s *session) record(e *history.Event, note *history.Note) history.Seq {
	r := s.process.run
	seq := r.RecordFor(s.origin.Actor, &s.origin, e)
	if r.Explain {
		r.History.Notes[seq] = history.Note{File: note.File, Line: note.Line}
	}
	return seq
}

// describeStatement is the detail of a statement's note: its arguments, and its
// error or first row.
func describeStatement(args []mysql.Value, result *mysql.Result, err error) string {
	var parts []string
	if len(args) > 0 {
		parts = append(parts, "with "+listValues(args))
	}
	if err != nil {
		parts = append(parts, err.Error())
	} else if len(result.Rows) > 0 {
		parts = append(parts, "got "+listValues(result.Rows[0]))
	}
	return strings.Join(parts, "; ")
}

func listValues(values []mysql.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprintf("%.60s", v.String())
	}
	return strings.Join(texts, ", ")
}
