package cluster

import (
	"errors"
	"slices"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/harness"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

var errLockTimeout = &mysql.Error{Code: mysql.CodeLockWaitTimeout, Message: "Lock wait timeout exceeded; try restarting transaction"}

// session is a pooled connection to MySQL: the app.Session at its near end, and
// the server's thread at its far end. There is no socket timeout, as by default.
type session struct {
	process *process
	server  app.Server
	mysql   *mysqlServer
	thread  *thread // who holds it
	near    *sim.Conn
	waiting bool
	// inTransaction is the server's state as of its last reply.
	inTransaction bool
	began         history.Seq // the statement that opened the transaction
	effects       []pendingEffect

	// The statement under way, which may outlive the thread.
	statement *mysql.Statement
	variables *mysql.Variables // to be set first, or nil
	args      []mysql.Value
	origin    world.Origin
	since     history.Seq
	note      history.Note
	result    *mysql.Result
	err       error

	far       *sim.Conn
	engine    *mysql.Session
	executing bool
	committed bool // the statement under way has committed something
	answer    func(*mysql.Result, error)
}

// pendingEffect waits for its transaction to commit.
type pendingEffect struct {
	event history.Event
	note  history.Note
}

func (t *thread) Open(server app.Server) app.Session {
	for idle := &t.process.sessions[server]; len(*idle) > 0; {
		s := (*idle)[len(*idle)-1]
		*idle = (*idle)[:len(*idle)-1]
		if !s.near.Closed() {
			s.thread = t
			return s
		}
	}
	s := sessionKind.Place(t.process.run.Stock, session{process: t.process, server: server, mysql: t.process.mysql(), thread: t})
	s.answer = s.executed
	s.near = t.Node.Dial(s.mysql.machine.host, t.process.run.SQL, s.accept)
	s.near.OnClose = s.broken
	return s
}

func (s *session) Release() {
	s.thread = nil
	if s.inTransaction || s.near.Closed() {
		s.near.Close()
		return
	}
	s.process.sessions[s.server] = append(s.process.sessions[s.server], s)
}

func (s *session) Configure(v mysql.Variables) { s.variables = &v }

func (s *session) Exec(sql string, args []mysql.Value) (*mysql.Result, error) {
	t, r := s.thread, s.process.run
	if err := t.Stall(); err != nil {
		return nil, err
	}
	statement, err := s.mysql.Prepare(sql)
	if err != nil {
		return nil, err
	}
	began, autocommit := r.Now(), !s.inTransaction
	s.statement, s.args = statement, reuse.Copied(s.args, args)
	s.origin = t.Origin
	if s.since = r.History.Last(); r.Explain {
		s.note = t.Note()
	}
	var step *history.Step
	if r.tracer != nil {
		step = r.tracer.issued(s)
	}
	result, err := s.roundTrip()
	if err != nil && isMistake(err) || s.process.node.Dead() {
		return nil, err
	}
	e := history.Event{Kind: history.SQL}
	flags := s.describe(&e, result, err) | harness.StatementFlags(statement.Kind, autocommit)
	e.SetStatement(t.Node.Intern(sql), s.since, r.Now()-began, flags)
	seq := t.Add(&e)
	if autocommit {
		s.began = seq
	}
	if step != nil {
		step.Event = seq
	}
	if r.Explain {
		if s.note.Detail = describeStatement(args, result, err); err != nil {
			s.note.Error = err.Error()
		}
		r.History.Notes[seq] = s.note
	}
	if err := t.unlessKilled(err); err != nil {
		return nil, err
	}
	return result, nil
}

func (s *session) roundTrip() (*mysql.Result, error) {
	t := s.thread
	if delay, slow := t.HitsFor(world.StatementSlow); slow {
		if err := t.Sleep(delay); err != nil {
			return nil, err
		}
	}
	if s.near.Closed() {
		return nil, app.ErrConnection
	}
	if kind := s.statement.Kind; kind == mysql.Write || kind == mysql.LockingRead {
		if wait, timesOut := t.HitsFor(world.LockTimesOut); timesOut {
			return nil, t.failAfter(wait+2*s.process.run.SQL, errLockTimeout)
		}
	}
	cut := t.Hits(world.StatementFails)
	if cut {
		s.near.Reset()
	}
	s.near.Send((*statementPacket)(s))
	s.waiting = true
	if err := t.Await(s.near); err != nil {
		return nil, err
	}
	if s.near.Closed() && s.waiting {
		s.waiting = false
		if !cut && !s.near.Established() {
			return nil, app.ErrRefused
		}
		return nil, app.ErrConnection
	}
	return s.result, s.err
}

func (s *session) broken() {
	if s.waiting {
		s.thread.Task.Resume()
	}
}

type (
	statementPacket session
	replyPacket     session
)

func (p *statementPacket) Arrive() {
	if p.variables != nil {
		p.engine.SetVariables(*p.variables)
	}
	p.executing, p.committed, p.variables = true, false, nil
	p.engine.Exec(p.statement, p.args, p.answer)
}

func (p *replyPacket) Arrive() {
	if p.waiting {
		p.waiting = false
		p.thread.ResumeLast()
	}
}

func (s *session) accept(far *sim.Conn) {
	c := s.process.run.cluster
	if s.server == app.Replica {
		s.engine = s.mysql.OpenReplica()
	} else {
		s.engine = s.mysql.Open()
	}
	s.engine.SetFoundRows(s.process.profile.Client == settings.Java)
	c.sessions[s.engine], c.connected = s, append(c.connected, s)
	s.far, far.OnClose = far, s.hangUp
}

// hangUp rolls back what the client left. The server does not look at its socket
// during a statement, so one that is under way finishes, and may commit.
func (s *session) hangUp() {
	if !s.executing {
		s.engine.Close()
		c := s.process.run.cluster
		delete(c.sessions, s.engine)
		c.connected = slices.DeleteFunc(c.connected, func(other *session) bool { return other == s })
	}
}

func (s *session) executed(result *mysql.Result, err error) {
	r := s.process.run
	s.executing, s.result, s.err = false, result, err
	if r.tracer != nil {
		r.tracer.executed(s)
	}
	switch {
	case s.far.Closed():
		s.mysql.machine.node.After(0, s.hangUp)
	case s.committed && r.Fires(world.CommitReplyLost, s.origin):
		s.far.Reset()
	default:
		s.inTransaction = s.engine.InTransaction()
		s.far.Send((*replyPacket)(s))
	}
}

// describe puts in e what came of the statement, and returns the flags for that.
func (s *session) describe(e *history.Event, result *mysql.Result, err error) (flags history.Flags) {
	if s.server == app.Replica {
		flags = history.Replica
	}
	if e.Outcome = outcomeOf(err); err != nil {
		*e = e.WithErrorCode(errorCode(err))
		return flags
	}
	e.SetResult(len(result.Rows)+int(result.Affected), int(min(result.Examined, 1<<30)))
	if result.Stale {
		e.Outcome = history.Stale
	}
	if result.Waited > 0 {
		flags |= history.Waited
	}
	return flags
}

func isMistake(err error) bool {
	_, is := errors.AsType[*mysql.Mistake](err)
	return is
}

// errorCode is MySQL's number for err, or 0.
func errorCode(err error) int {
	if refusal, is := errors.AsType[*mysql.Error](err); is {
		return refusal.Code
	}
	return 0
}
