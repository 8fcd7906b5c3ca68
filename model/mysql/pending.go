package mysql

import (
	"time"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Kind says what a statement does.
type Kind uint8

// The kinds of statement.
const (
	Other Kind = iota
	Read
	LockingRead
	Write
	Begin
	Commit
	Rollback
)

type Statement struct {
	SQL    string
	Params int
	Kind   Kind
}
type Schema struct{}
type Database struct{}
type Session struct{}

var errPending = value.Mistakef("the SQL engine is not written yet")

func ParseSchema(sql string) (*Schema, error)                                     { return &Schema{}, nil }
func (s *Schema) Preload(table string, rows int, columns map[string]string) error { return errPending }
func (s *Schema) Prepare(sql string) (*Statement, error)                          { return nil, errPending }
func NewDatabase(s *Schema, o Options) *Database                                  { return &Database{} }
func (db *Database) Reset()                                                       {}
func (db *Database) Start(c Clock)                                                {}
func (db *Database) Crash()                                                       {}
func (db *Database) Prepare(sql string) (*Statement, error)                       { return nil, errPending }
func (db *Database) Open() *Session                                               { return &Session{} }
func (db *Database) OpenReplica() *Session                                        { return &Session{} }
func (db *Database) SetReplicaLag(d time.Duration)                                {}
func (db *Database) Version() uint64                                              { return 0 }
func (db *Database) Peek(st *Statement, args []Value, now time.Duration) (*Result, error) {
	return nil, errPending
}
func (s *Session) Exec(st *Statement, args []Value, done func(*Result, error)) { done(nil, errPending) }
func (s *Session) Close()                                                      {}
func (s *Session) InTransaction() bool                                         { return false }
func (s *Session) ID() int                                                     { return 0 }
