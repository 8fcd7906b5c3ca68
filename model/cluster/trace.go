package cluster

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// tracer records the Flow of a run. It adds no event and no name, so that the run
// stays the same. A run that is not traced has a nil one.
type tracer struct {
	*history.Flow
	run      *Run
	now      history.Tick
	sessions map[*session]*tracedSession
	commits  []tracedCommit
	// spellings has each row's key as it was first written, by its folded form.
	spellings map[rowID]string
	watcher
}

type rowID struct{ table, key string }

type tracedSession struct {
	step      *history.Step   // the statement under way
	newest    []*history.Read // its reads that see whatever is committed when it ends
	snapshots []*history.Read
	writes    []*history.Write // of the transaction
}

type tracedCommit struct {
	version uint64
	tick    history.Tick
}

func (r *Run) trace(questions []history.Question) {
	r.History.Flow = &history.Flow{Columns: map[string][]history.Column{}, MessageIDs: map[int32]string{}, Bodies: map[int32]string{}, Trails: map[history.Question]*history.Trail{}}
	r.tracer = &tracer{Flow: r.History.Flow, run: r, sessions: map[*session]*tracedSession{}, spellings: map[rowID]string{}}
	r.cluster.database.Trace(r.tracer)
	r.tracer.watch(questions)
}

func (tr *tracer) tick() history.Tick {
	tr.now++
	return tr.now
}

func (tr *tracer) newStep(t *thread, statement string, args []string) *history.Step {
	note, tick := t.note(), tr.tick()
	return &history.Step{
		Tick: tick, Transaction: tick, At: tr.run.Now(), Since: tr.run.History.Last(), Thread: t.ID,
		Statement: statement, Args: args, File: note.File, Line: note.Line,
	}
}

// issued begins the step of a session's statement.
func (tr *tracer) issued(s *session) *history.Step {
	args := make([]string, len(s.args))
	for i, v := range s.args {
		args[i] = v.Text()
	}
	step := tr.newStep(s.thread, s.statement.SQL, args)
	if traced := tr.sessions[s]; traced != nil && s.inTransaction {
		step.Transaction, traced.step = traced.step.Transaction, step
	} else {
		tr.sessions[s] = &tracedSession{step: step}
	}
	return step
}

// Searched is that of a mysql.Tracer.
func (tr *tracer) Searched(engine *mysql.Session, search mysql.Search) {
	read := &history.Read{Table: search.Table, Matches: search.Matches}
	if len(tr.Columns[search.Table]) != len(search.Columns) {
		tr.Columns[search.Table] = nil
		for _, column := range search.Columns {
			tr.Columns[search.Table] = append(tr.Columns[search.Table], history.Column{Name: column.Name, Type: column.Type})
		}
	}
	if engine == nil {
		tr.looked(read)
		return
	}
	s := tr.sessions[tr.run.cluster.sessions[engine]]
	if read.Step = s.step; search.Newest {
		s.newest = append(s.newest, read)
		return
	}
	read.View = tr.now
	for i := len(tr.commits) - 1; i >= 0 && tr.commits[i].version > search.Snapshot; i-- {
		read.View = tr.commits[i].tick - 1
	}
	s.snapshots = append(s.snapshots, read)
}

// Changed is that of a mysql.Tracer.
func (tr *tracer) Changed(engine *mysql.Session, change mysql.Change) {
	s, row := tr.sessions[tr.run.cluster.sessions[engine]], rowID{change.Table, change.Key}
	tr.spellings[row] = cmp.Or(tr.spellings[row], change.Spelling)
	write := &history.Write{Step: s.step, Table: row.table, Key: tr.spellings[row], Before: change.Before, After: change.After, NullInKey: change.NullInKey}
	if slices.Equal(write.Before, write.After) {
		tr.rewritten(write)
	} else {
		s.writes, tr.Writes = append(s.writes, write), append(tr.Writes, write)
	}
}

func (tr *tracer) rewritten(w *history.Write) {
	w.Lasted, tr.Rewrites = tr.tick(), append(tr.Rewrites, w)
}

// executed keeps the reads of a statement that got an answer. A duplicate key is one.
func (tr *tracer) executed(session *session) {
	s := tr.sessions[session]
	for _, read := range s.newest {
		read.View = tr.now
	}
	if session.err == nil || errorCode(session.err) == mysql.CodeDuplicateKey {
		tr.Reads = append(append(tr.Reads, s.snapshots...), s.newest...)
	}
	if s.newest, s.snapshots = nil, nil; session.err != nil {
		s.writes = slices.DeleteFunc(s.writes, func(w *history.Write) bool { return w.Step == s.step })
	}
}

// ended makes the writes of a transaction last, if it has committed those rows.
func (tr *tracer) ended(session *session, commit history.Seq, rows []mysql.RowImage) {
	s := tr.sessions[session]
	writes := s.writes
	if s.writes = nil; len(rows) == 0 {
		return
	}
	tr.commits = append(tr.commits, tracedCommit{rows[0].Version, tr.tick()})
	committed := map[rowID]bool{}
	for _, row := range rows {
		committed[rowID{row.TableName(), tr.spellings[rowID{row.TableName(), row.Key}]}] = true
	}
	writes = slices.DeleteFunc(writes, func(w *history.Write) bool { return !committed[rowID{w.Table, w.Key}] })
	for _, w := range writes {
		w.Lasted, w.Commit = tr.now, commit
	}
	tr.askAgain(s.step.Thread, writes)
}

// tracedRedis is one step on Redis: a command, a script or a transaction.
type tracedRedis struct {
	tracer *tracer
	step   *history.Step
	writes []*history.Write
	within app.Locator // of a script's atomic procedure
}

func (s *tracedRedis) access(a redis.Access) {
	s.step.Args = append(s.step.Args, a.Args...)
	if !a.Blind {
		read := readOfKey(a.Key)
		read.Step, read.View, read.Absent = s.step, s.tracer.now, !a.Before.Exists
		s.tracer.Reads = append(s.tracer.Reads, read)
	}
	switch write := (&history.Write{Step: s.step, Key: a.Key, Before: rowOfKey(a.Key, a.Before), After: rowOfKey(a.Key, a.After)}); {
	case a.Before != a.After:
		if s.within != nil {
			_, write.InnerLine = s.within.Position()
		}
		s.writes = append(s.writes, write)
	case a.Blind:
		s.tracer.rewritten(write)
	}
}

func (s *tracedRedis) end() {
	tr := s.tracer
	tr.run.cluster.redis.Observe = nil
	if tr.tick(); len(s.writes) > 0 {
		for _, w := range s.writes {
			w.Lasted = tr.now
		}
		tr.Writes = append(tr.Writes, s.writes...)
		tr.askAgain(s.step.Thread, s.writes)
	}
}

// failedOver follows the event of the fault.
func (tr *tracer) failedOver(reverted []redis.Access) {
	tick, fault := tr.tick(), tr.run.History.Last()
	traced := tracedRedis{tracer: tr, step: &history.Step{Tick: tick, Transaction: tick, Since: fault, Event: fault, Failover: true}}
	for _, a := range reverted {
		traced.access(a)
	}
	traced.end()
}

func rowOfKey(key string, contents redis.Contents) history.Row {
	if contents.Exists {
		return history.Row{mysql.Text(key), mysql.Text(contents.Text)}
	}
	return nil
}

func readOfKey(key string) *history.Read {
	return &history.Read{Matches: func(row history.Row) bool { return row[0].Text() == key }}
}
