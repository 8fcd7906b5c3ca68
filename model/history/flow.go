package history

import (
	"time"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Flow is the data that each step of a run read and wrote, and what that did to the
// ground truth. Only a run that is repeated for its diagnosis has one, and the digest
// ignores it.
type Flow struct {
	Reads  []*Read
	Writes []*Write
	// Rewrites set a row or key to what it was already, as the second of two like updates does. They last at once.
	Rewrites []*Write
	Clocks   []*Step // where the application read its clock
	Catches  []*Catch
	Branches []*Branch
	Strings  []*Step // where a script put one together, with that for its one argument
	Fields   []*FieldUse
	Sends    []*Send
	// Columns has those of each table that was searched.
	Columns map[string][]Column
	// MessageIDs and Bodies have, by thread, those of the message that a listener was given.
	MessageIDs, Bodies map[int32]string
	// Trails lacks those that took too long to follow.
	Trails map[Question]*Trail
	// Usual is a traced run with no faults of the orders that went wrong, or nil.
	Usual *History
	// NeedSkew has the events at which violations show that the same plan with true clocks does not have.
	NeedSkew []Seq
	// NeedLoss is the same for a Redis that loses nothing when it fails over.
	NeedLoss []Seq
}

// Column is one of a table.
type Column struct {
	Name string
	Type value.Type
}

// Tick orders what a Flow holds, from 1.
type Tick int

// Step is one statement or Redis command.
type Step struct {
	Tick   Tick
	At     time.Duration
	Since  Seq // the last event before it, which may be long before
	Event  Seq // its SQL or Redis event, or 0 if its process died first
	Thread int32
	// Transaction is the Tick of the first step of those that commit together.
	Transaction Tick
	Statement   string
	Args        []string
	File        string // with Line, if the history has notes
	Line        int
	// Failover says that it is no command, but Redis losing its last writes. Its Event is the fault.
	Failover bool
}

// Catch is where a script caught a failure.
type Catch struct {
	*Step
	Depth int // in helpers below the listener or job
}

// Branch is a script's test of one of its conditions.
type Branch struct {
	*Step
	Depth     int
	Condition int
	Holds     bool
}

// FieldUse is where a script set or read a named entry of its memory.
type FieldUse struct {
	*Step
	Name   string
	Stores bool
	Value  string // that it stores
}

// Send is a call of a plain send.
type Send struct {
	*Step
	Topic, Key, Tag string
	Failed          bool
	Unawaited       bool // it is asynchronous or one-way
}

// Row is a row's content, or a Redis key and its value. It is nil if there is none.
type Row = []value.Value

// Read is a search of one table: by a query, by an UPDATE or DELETE, or by an INSERT
// for its unique keys. It stands for the rows that it found and those that it missed.
type Read struct {
	*Step
	Table   string // "" for Redis
	Matches func(Row) bool
	View    Tick // it saw the writes that had lasted by then
	Absent  bool // the Redis key was not there
}

// Write is a change of one row or Redis key.
type Write struct {
	*Step
	Table, Key    string
	Before, After Row
	Lasted        Tick // when it was committed, or 0 if it never was
	Commit        Seq  // 0 for Redis
	// NullInKey is the column whose NULL keeps After out of a unique key, if one does.
	NullInKey string
	InnerLine int // of its command, if the step is a script's redis.atomic
}

// Finds reports whether the search would find a row.
func (r *Read) Finds(row Row) bool { return row != nil && r.Matches(row) }

// Covers reports whether the result of r depends on whether it sees w.
func (r *Read) Covers(w *Write) bool {
	return r.Table == w.Table && (r.Finds(w.Before) || r.Finds(w.After))
}

// Saw reports whether w was part of the state that r read.
func (r *Read) Saw(w *Write) bool {
	if w.Transaction == r.Transaction {
		return w.Tick < r.Tick
	}
	return w.Lasted != 0 && w.Lasted <= r.View
}

// Question is one thing that the ground truth can be asked.
type Question struct {
	// Like is the event that has the answer at the end: FinalOwed, FinalEffects or Invariant.
	Like                   Kind
	Name                   string // of the effect or the invariant
	Key, Tag, Group, Topic string
}

// Trail is how the answer to a Question changed in a run.
type Trail struct {
	Turns  []Turn   // the first is the answer that the run began with
	Tables []string // that the function read
	// Queries is those that it made for its last answer.
	Queries []string
	// Writes is all that were made to what the function read, whether or not its answer changed.
	Writes []*Write
}

// Turn is a new answer.
type Turn struct {
	// Answer is a count of effects, 1 for owed or holds, 0 for the opposite, or NoAnswer.
	Answer int
	Tick   Tick
	After  Seq // the last event before it
	Thread int32
	Writes []*Write // that brought it about; none if the function looks at variables of Go code
}

// NoAnswer is that of a function which failed, or did not list the effect.
const NoAnswer = -1
