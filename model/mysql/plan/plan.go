// Package plan compiles SQL text into plans for the engine: names resolved,
// expressions turned into functions and the usable indexes listed. Whatever it
// does not fully understand it refuses by name, as a value.Mistake.
//
// Catalogs and plans never change once made, so workers share them.
package plan

import "github.com/rmqsim/rmqsim/model/mysql/value"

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

// Statement is one compiled statement.
type Statement struct {
	SQL    string
	Params int // how many ? it has
	Kind   Kind

	Catalog *Catalog // the tables that it was compiled against
	Tables  []string // the labels of those that it uses
	Slots   int      // the length of Env.Rows that it needs; they must start as nil
	Checks  []Expr   // fail if an argument is invalid, before any row is read
	Calls   bool     // it calls a function, which may go by the clock or by chance
	Action  Action
}

// Action is one of *Select, *Insert, *Update, *JoinedUpdate, *Control, *Set and *Define.
type Action interface{ action() }

func (*Select) action()  {}
func (*Insert) action()  {}
func (*Update) action()  {}
func (*Control) action() {}
func (*Set) action()     {}
func (*Define) action()  {}

// Locking is how a scan locks the rows that it reads.
type Locking struct {
	Shared, Exclusive  bool
	NoWait, SkipLocked bool
}

// Locks reports whether rows are locked at all.
func (l Locking) Locks() bool { return l.Shared || l.Exclusive }

// Source is one table of a FROM clause.
type Source struct {
	Table *Table
	Slot  int    // where in Env.Rows its current row goes
	Paths []Path // the ways to read it; the last reads the whole table
	// Filters are conditions on single columns. They change no cost or lock,
	// but let the engine answer a scan of a large table without making it.
	Filters []Path
	// Cells computes the rows of a subquery in FROM, end to end. It is nil for any other table.
	Cells   func(*Env) []value.Value
	Written bool // by an UPDATE or DELETE of the join
	Outer   bool // LEFT JOIN
	On      Expr // may be nil
	Where   Expr // the conditions that can be judged once this row is known; may be nil
}

// MaxCells bounds the values that a query may hold at once.
const MaxCells = 10_000_000

// ErrTooManyCells refuses a query that would hold more.
var ErrTooManyCells = value.Mistakef("the query holds more than %d values, which is the limit", MaxCells)

// Select is a query.
type Select struct {
	Sources []*Source
	Where   Expr // of a query without a table; may be nil
	Columns []string
	Fields  []Field // one for each of Columns
	// Outputs computes the columns, and after them the values to sort by.
	Outputs    []Term
	Order      []Sort
	Distinct   bool
	Grouped    bool
	GroupBy    []Term
	Aggregates []Aggregate
	GroupSlot  int  // where in Env.Rows the aggregates' values go
	Having     Expr // may be nil
	// Extreme is set for a lone MIN or MAX: on an Ordered path the first row settles it.
	Extreme       bool
	Limit, Offset Expr // may be nil
	Locking       Locking
	// Once is set for a subquery that uses no row of an outer query, and so runs once for its statement.
	Once bool
}

// Term is an expression with the collation that compares its values.
type Term struct {
	Eval      Expr
	Collation value.Collation
}

// Sort is one item of ORDER BY.
type Sort struct {
	Term
	Descending bool
}

// Insert is an INSERT or a REPLACE. Its table's row is in slot 0, and the row that it tried
// to add, for VALUES(column), in slot 1.
type Insert struct {
	Table       *Table
	Columns     []int
	Rows        [][]Expr // a nil Expr stands for DEFAULT
	Select      *Select  // in place of Rows
	Omitted     []int    // the columns that take their defaults
	Ignore      bool
	Replace     bool
	OnDuplicate []Assignment
}

// Update is an UPDATE or, with no assignments, a DELETE.
type Update struct {
	Source *Source
	Set    []Assignment
	Order  []Sort
	Limit  Expr // may be nil
}

// Assignment sets a column. A nil Value stands for DEFAULT.
type Assignment struct {
	Column int
	Value  Expr
}

// Control begins, ends or marks a transaction.
type Control struct {
	Verb      Verb
	Savepoint string
	ReadOnly  bool
	ReadWrite bool
	Snapshot  bool // WITH CONSISTENT SNAPSHOT
}

// Verb is what a Control does.
type Verb uint8

// The verbs of transaction control.
const (
	StartTransaction Verb = iota
	CommitTransaction
	RollbackTransaction
	SetSavepoint
	RollbackToSavepoint
	ReleaseSavepoint
)

// Set changes a session's settings.
type Set struct {
	Changes []func(*Env)
}
