package plan

import (
	"math"
	"time"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Expr computes a value. It reports trouble through Env.Fail.
type Expr func(*Env) value.Value

// Holds reports whether a condition is true. A nil condition always is.
func (e Expr) Holds(env *Env) bool { return e == nil || e(env).IsTrue() }

// Env is what expressions see while a statement runs.
type Env struct {
	Args     []value.Value
	Rows     [][]value.Value // the current row of each table, by slot; nil is a row of NULLs
	Now      time.Duration   // since the Unix epoch
	Strict   bool            // in a write, what would be a warning is an error
	Settings Settings
	// Subquery runs a query for the current rows. It may stop after limit rows.
	Subquery func(query *Select, limit int) [][]value.Value
	Random   func() uint64 // for RAND() and UUID()
	Err      error

	stack []value.Value // the arguments of the functions being called
}

// Fail records the statement's first error, and returns NULL.
func (env *Env) Fail(err error) value.Value {
	if env.Err == nil {
		env.Err = err
	}
	return value.Null
}

// number reads v as a number.
func (env *Env) number(v value.Value) value.Value {
	if v.IsNumber() {
		return v
	}
	number, whole := v.Number()
	if !whole && env.Strict {
		env.Fail(value.Errorf(1292, "Truncated incorrect DOUBLE value: '%s'", v))
	}
	return number
}

// compare orders two values that are not NULL.
func (env *Env) compare(collation value.Collation, a, b value.Value) int {
	switch {
	case a.Kind() == b.Kind():
	case (a.IsTime() || b.IsTime()) && !isOtherNumber(a) && !isOtherNumber(b):
		a, b = env.time(a), env.time(b) // in a query, an invalid one comes before all others
	default:
		a, b = env.number(a), env.number(b)
	}
	return collation.Compare(a, b)
}

// isOtherNumber reports whether v is a number that spells no date.
func isOtherNumber(v value.Value) bool { return v.IsNumber() && v.AsTime().IsNull() }

// Isolation is a transaction isolation level.
type Isolation uint8

// The supported isolation levels.
const (
	RepeatableRead Isolation = iota
	ReadCommitted
	Serializable
	ReadUncommitted
)

// Settings are a session's variables.
type Settings struct {
	Isolation       Isolation
	NextIsolation   Isolation // of the next transaction alone
	Autocommit      bool
	LockWaitTimeout time.Duration
	LastInsertID    int64
	InTransaction   bool
	SkipForeignKeys bool // foreign_key_checks is off
	KeepZeroID      bool // NO_AUTO_VALUE_ON_ZERO, which a dump sets
	ReadOnly        bool
	NextReadOnly    bool          // of the next transaction alone
	Zone            time.Duration // how far the session is ahead of UTC
	SelectLimit     int           // for a query without LIMIT

	remembered map[string]value.Value // replaced, never changed
}

// DefaultSettings returns a new session's variables.
func DefaultSettings() Settings {
	return Settings{Autocommit: true, LockWaitTimeout: 50 * time.Second, SelectLimit: math.MaxInt}
}
