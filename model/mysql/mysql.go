// Package mysql simulates a MySQL server with InnoDB: snapshots, record and gap
// locks, unique keys, deadlock detection, a lagging replica and a virtual cost
// for each statement. It follows row_search_mvcc, row_ins and lock_sys of MySQL
// 8.0.29 and later, and is tested against a real server.
//
// It leaves out pages, metadata locks and the cost-based
// optimizer. docs/reference/sql.md lists the SQL that it takes.
//
// The engine is made of callbacks and knows nothing of the network. A Schema is
// shared between workers; a Database and its sessions belong to one.
package mysql

import (
	"time"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

type (
	// Value is one SQL value. The zero Value is NULL.
	Value = value.Value
	// Error is an answer that a real server gives at run time.
	Error = value.Error
	// Mistake is SQL that is wrong, or outside the supported subset.
	Mistake = value.Mistake
	// Statement is a compiled statement, with its SQL, Params and Kind.
	Statement = plan.Statement
	// Dump is one part of a schema.
	Dump = plan.Dump
	// DumpError is a Mistake, and which Dump has it.
	DumpError = plan.DumpError
	// Field describes a column of a result.
	Field = plan.Field
	// Kind says what a statement does.
	Kind = plan.Kind
)

// The kinds of statement.
const (
	Other       = plan.Other
	Read        = plan.Read
	LockingRead = plan.LockingRead
	Write       = plan.Write
	Begin       = plan.Begin
	Commit      = plan.Commit
	Rollback    = plan.Rollback
)

// The results of Value.Kind.
const (
	KindNull     = value.KindNull
	KindInt      = value.KindInt
	KindDecimal  = value.KindDecimal
	KindText     = value.KindText
	KindDateTime = value.KindDateTime
	KindDate     = value.KindDate
)

// The numbers of the errors that come from concurrency.
const (
	CodeDuplicateKey    = 1062 // undoes the statement
	CodeLockWaitTimeout = 1205 // undoes the statement
	CodeDeadlock        = 1213 // undoes the transaction
	CodeLockNoWait      = 3572 // undoes the statement
	CodeServerGone      = 2006 // the session was closed, or died in a crash
)

// Null is SQL's NULL.
var Null Value

// Int returns an integer value.
func Int(n int64) Value { return value.Int(n) }

// Text returns a text or binary value.
func Text(s string) Value { return value.Text(s) }

// ParseDecimal reads an exact number such as "-12.50".
func ParseDecimal(s string) (Value, error) { return value.ParseDecimal(s) }

// DateTime returns the instant t, to the microsecond. The server's time zone is UTC.
func DateTime(t time.Time) Value { return value.DateTime(t) }

// Clock is the server's process. Its callbacks are dropped when it dies.
type Clock interface {
	Now() time.Duration
	After(d time.Duration, fn func())
}

// RowImage names a row and its content, so that it can be checked as a register.
type RowImage struct {
	Table, Key string
	Hash       uint64 // 0 if the row is absent
	// Version is the number of the commit that wrote it, or 0 for a row that the run began with or that a read finds absent.
	Version uint64
	// Values is the content of a row that was written, and is valid only during the call.
	Values []Value
}

// Observer is told what sessions read and write. It must not call the Database.
type Observer interface {
	// Read reports a row that an autocommit or locking read saw on the primary,
	// or a full primary key that it found missing. It leaves out the
	// transaction's own writes, and all but the first 16 rows of a statement.
	Read(s *Session, row RowImage)
	// Ended reports the instant at which a transaction, or an autocommit write,
	// commits or rolls back. writes has the last image of each row written, and
	// is valid only during the call.
	Ended(s *Session, committed bool, writes []RowImage)
}

// Options configure a Database. A cost of zero is free; DefaultOptions has realistic ones.
type Options struct {
	Observer Observer // may be nil
	// FoundRows counts the rows that an update matched, as Connector/J does,
	// and not those that it changed.
	FoundRows     bool
	StatementCost time.Duration // for each statement
	RowCost       time.Duration // for each row examined or inserted
	CommitCost    time.Duration // for each commit that has something to write
	// Overtakes decides a race. When two statements are woken at once, it is asked
	// whether the second goes first. If it is nil, that never happens.
	Overtakes func() bool
	// Random is the source of RAND() and UUID(). If it is nil, they are the same after each Reset.
	Random func() uint64
}

// DefaultOptions returns costs at which an indexed lookup takes 0.2 ms and a
// scan of a million rows 2.5 s.
func DefaultOptions() Options {
	return Options{StatementCost: 200 * time.Microsecond, RowCost: 2500 * time.Nanosecond, CommitCost: time.Millisecond}
}

// Result is the answer to a statement. It is valid until the session's next Exec.
type Result struct {
	Columns      []string // nil unless the statement is a query
	Fields       []Field  // one for each of Columns; they never change, and may be kept
	Rows         [][]Value
	Affected     int64
	LastInsertID int64
	Examined     int64         // rows that a real server would have read
	Stale        bool          // a snapshot or replica read missed a newer commit
	Waited       time.Duration // time spent waiting for locks
	Basis        Basis         // of a Peek
}
