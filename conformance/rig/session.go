package rig

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/rmqsim/rmqsim/conformance/mysqld"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
)

var sqlFlags = map[mysql.Kind]int16{
	mysql.Read: history.SQLReads, mysql.LockingRead: history.SQLReads | history.SQLLocks,
	mysql.Write: history.SQLWrites, mysql.Commit: history.SQLCommits,
}

// session is an app.Session on a real connection, which closes when its process is killed.
type session struct {
	*thread
	conn          *sql.Conn
	outlive       func() bool // keeps the connection from closing with the process
	broken        bool
	inTransaction bool
	written       int32           // rows, in the open transaction
	effects       []history.Event // likewise
}

func (t *thread) Open(app.Server) app.Session { return &session{thread: t} }

func (s *session) Exec(text string, args []mysql.Value) (*mysql.Result, error) {
	statement, err := s.run.spec.Schema.Prepare(text)
	if err = cmp.Or(s.alive(), err); err != nil {
		return nil, err
	}
	since, began := s.run.h.Last(), s.Now()
	commits := statement.Kind == mysql.Commit || statement.Kind == mysql.Write && !s.inTransaction
	result, err := s.roundTrip(statement, args)
	s.follow(statement.Kind, result, err)
	if commits && err == nil && s.alive() == nil && s.trapped(faults.AmbiguousCommit, s.key) != nil {
		result, err = nil, s.hangUp()
	}
	if s.alive() != nil {
		return nil, app.ErrKilled
	}
	e := history.Event{
		Kind: history.SQL, Text: s.run.name(text), Since: since, Outcome: history.Failed,
		Value: int64(s.Now() - began), Queue: sqlFlags[statement.Kind],
	}
	if commits {
		e.Queue |= history.SQLCommits
	}
	if refused, is := errors.AsType[*mysql.Error](err); is {
		e.Count = int32(refused.Code)
	} else if err == nil {
		e.Outcome, e.Count = history.OK, int32(result.Affected)+int32(len(result.Rows))
	}
	s.add(e)
	return result, cmp.Or(s.alive(), err)
}

func (s *session) roundTrip(statement *mysql.Statement, args []mysql.Value) (result *mysql.Result, err error) {
	if s.broken || s.trapped(faults.SQLError, s.key) != nil {
		return nil, s.hangUp()
	}
	if slow := s.trapped(faults.SlowSQL, s.key); slow != nil {
		if err := s.Sleep(slow.By); err != nil {
			return nil, err
		}
	}
	s.run.waiting(func() {
		if err = s.connect(); err == nil {
			result, err = mysqld.Exec(s.process.life, s.conn, statement, args)
		}
	})
	if _, refused := errors.AsType[*mysql.Error](err); err != nil && !refused {
		if s.alive() == nil {
			s.run.abort("MySQL", err)
		}
		return nil, s.hangUp()
	}
	return result, err
}

func (s *session) connect() (err error) {
	if s.conn == nil {
		if s.conn, err = s.run.MySQL.Conn(s.process.life); err == nil {
			s.outlive = context.AfterFunc(s.process.life, s.closeSocket)
		}
	}
	return err
}

// closeSocket makes the server roll back, where Close would keep the connection for reuse.
func (s *session) closeSocket() { _ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) }

func (s *session) hangUp() error {
	if s.broken = true; s.conn != nil {
		s.closeSocket()
	}
	return app.ErrConnection
}

// follow keeps track of the transaction, and records its end.
func (s *session) follow(kind mysql.Kind, result *mysql.Result, err error) {
	refused, _ := errors.AsType[*mysql.Error](err)
	if err == nil && kind == mysql.Write {
		s.written += int32(result.Affected)
	}
	switch {
	case refused != nil && refused.Code != mysql.CodeDeadlock:
	case err != nil, kind == mysql.Rollback:
		s.end(history.LocalRollback, history.DBRollback)
	case kind == mysql.Begin:
		s.end(history.LocalCommit, history.DBCommit)
		s.inTransaction = true
	case kind == mysql.Commit:
		s.end(history.LocalCommit, history.DBCommit)
	case kind == mysql.Write && !s.inTransaction:
		s.inTransaction = true
		s.end(history.LocalCommit, history.DBCommit)
	}
}

func (s *session) end(insideListener, outside history.Kind) {
	if !s.inTransaction {
		return
	}
	e := history.Event{Kind: outside, Count: s.written, Ref: s.local}
	if s.local != 0 {
		e.Kind = insideListener
	}
	effects := s.effects
	s.inTransaction, s.written, s.effects = false, 0, nil
	s.add(e)
	for _, effect := range effects {
		if outside == history.DBCommit {
			s.add(effect)
		}
	}
}

func (s *session) Release() {
	if s.conn == nil {
		return
	}
	if s.inTransaction {
		s.closeSocket()
		s.end(history.LocalRollback, history.DBRollback)
	}
	if s.outlive() {
		_ = s.conn.Close()
	}
}
