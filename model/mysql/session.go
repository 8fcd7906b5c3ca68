package mysql

import (
	"errors"
	"time"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

var errGone = value.Errorf(CodeServerGone, "MySQL server has gone away")

// Session is one client connection.
type Session struct {
	c  *connection // nil once it is closed
	id int
}

// Variables is what a client has set for its session, in its handshake or with SET.
type Variables struct {
	plan.Settings
	FoundRows bool // see Options
}

// ID numbers a run's sessions from 1.
func (s *Session) ID() int { return s.id }

// InTransaction reports whether a transaction is open that will outlast the current statement.
func (s *Session) InTransaction() bool { return s.c != nil && s.c.tx.explicit }

// SetFoundRows gives an open session its own Options.FoundRows, as a client's handshake does.
func (s *Session) SetFoundRows(on bool) { s.c.foundRows = on }

// Variables returns those of an open session.
func (s *Session) Variables() Variables { return Variables{s.c.env.Settings, s.c.foundRows} }

// SetVariables gives an open session those of another. It keeps its own LAST_INSERT_ID().
func (s *Session) SetVariables(v Variables) {
	v.LastInsertID = s.c.env.Settings.LastInsertID
	s.c.env.Settings, s.c.foundRows = v.Settings, v.FoundRows
}

// Waited returns how long the last statement waited for locks, even if it failed.
func (s *Session) Waited() time.Duration {
	if s.c == nil {
		return 0
	}
	return s.c.result.Waited
}

// Exec runs a statement and calls done after its lock waits and its virtual
// cost, which may be before Exec returns. The error is an *Error or a *Mistake.
// A session runs one statement at a time. If it is closed or crashes meanwhile,
// done is never called.
func (s *Session) Exec(st *Statement, args []Value, done func(*Result, error)) {
	c := s.c
	if c == nil {
		done(nil, errGone)
		return
	}
	if c.done != nil {
		panic("mysql: Exec on a session whose last statement is not done")
	}
	if err := c.load(st, args, c.server.clock.Now()); err != nil {
		done(nil, err)
		return
	}
	c.done = done
	c.db.ready = append(c.db.ready, c)
	c.db.settle()
}

// Close rolls back and ends the session, also in the middle of a statement.
func (s *Session) Close() {
	if c := s.c; c != nil {
		c.close()
		c.db.settle()
	}
}

// connection is a session's state. Unlike the Session, it is reused by later runs.
type connection struct {
	db       *Database
	server   *Server
	session  *Session // nil for the one that peeks
	position int      // in db.open
	replica  bool
	tx       transaction
	env      plan.Env
	answerFn func()

	foundRows bool // see Options

	statement *Statement
	progress
	done   func(*Result, error)
	result Result

	scans    []*scan  // by slot
	queries  []*query // by depth of nesting
	insert   insertion
	update   update
	joined   joinedUpdate
	change   change
	assigned []Value
	images   []RowImage
}

// progress is how far the current statement has come.
type progress struct {
	started   bool
	undoMark  int
	depth     int // of the query being run
	reported  int // reads
	searches  int // that were traced
	results   subqueryResults
	visits    int // to records, by all its scans
	inserted  int64
	waited    bool
	waitBegan time.Duration
	commits   bool // when it is answered
	err       error
}

func newConnection(db *Database) *connection {
	c := &connection{db: db}
	c.tx.c, c.answerFn, c.env.Subquery = c, c.answerLater, c.subquery
	c.env.Random = db.options.Random
	return c
}

func (c *connection) reset(session *Session, replica bool) {
	c.session, c.replica, c.done = session, replica, nil
	c.env.Settings = plan.DefaultSettings()
	c.tx.reset()
}

func (c *connection) close() {
	c.done = nil
	if c.tx.waitingFor != nil {
		c.db.locks.cancel(&c.tx, errGone)
	}
	c.tx.end(false)
	c.session.c = nil
	c.db.disconnect(c)
}

// load readies a statement to run.
func (c *connection) load(st *Statement, args []Value, now time.Duration) (err error) {
	if st.Catalog != c.db.catalog {
		if st, err = c.server.Prepare(st.SQL); err != nil {
			return err
		}
	}
	if len(args) != st.Params {
		return value.Mistakef("the SQL has %d ? and was given %d arguments", st.Params, len(args))
	}
	for len(c.scans) < st.Slots {
		c.scans, c.env.Rows = append(c.scans, &scan{c: c}), append(c.env.Rows, nil)
	}
	for slot, sc := range c.scans[:st.Slots] {
		sc.opened, sc.lumped, c.env.Rows[slot] = false, false, nil
	}
	c.progress = progress{}
	c.result = Result{}
	c.statement, c.undoMark = st, len(c.tx.undo)
	c.env.Args, c.env.Now, c.env.Strict = reuse.Copied(c.env.Args, args), c.db.schema.start+now, st.Kind == Write
	return nil
}

// began is the virtual time at which the statement arrived.
func (c *connection) began() time.Duration { return c.env.Now - c.db.schema.start }

// proceed runs the statement until it must wait or is finished.
func (c *connection) proceed() {
	if c.done == nil {
		return
	}
	if c.err == nil {
		c.err = c.step()
	}
	if c.tx.waitingFor != nil {
		c.wait()
		return
	}
	c.conclude()
	if cost := c.cost(); cost > 0 {
		c.server.clock.After(cost, c.answerFn)
	} else {
		c.answer()
	}
}

func (c *connection) wait() {
	c.err, c.waited, c.waitBegan = nil, true, c.server.clock.Now()
	serial := c.tx.waitSerial
	c.server.clock.After(c.env.Settings.LockWaitTimeout, func() {
		if c.tx.waitingFor != nil && c.tx.waitSerial == serial {
			c.db.locks.cancel(&c.tx, errTimeout)
			c.db.settle()
		}
	})
}

// resume queues a statement whose wait is over.
func (c *connection) resume(err error) {
	c.err = err
	c.result.Waited += c.server.clock.Now() - c.waitBegan
	c.db.ready = append(c.db.ready, c)
}

// conclude undoes a failed statement, or has an autocommitted one commit when it is answered.
func (c *connection) conclude() {
	tx := &c.tx
	switch {
	case c.err == nil:
		c.commits = c.commits || tx.active && !tx.explicit
	case !tx.explicit || errors.Is(c.err, errDeadlock):
		tx.end(false)
	case c.statement.Kind == Write:
		tx.undoTo(c.undoMark, true)
	}
	tx.checksDuplicates = false
}

func (c *connection) cost() time.Duration {
	o := &c.db.options
	cost := o.StatementCost + time.Duration(c.result.Examined+c.inserted)*o.RowCost
	if c.commits && len(c.tx.undo) > 0 {
		cost += o.CommitCost
	}
	return cost
}

func (c *connection) answerLater() {
	if c.done != nil {
		c.answer()
		c.db.settle()
	}
}

func (c *connection) answer() {
	if c.commits {
		c.tx.end(true)
	}
	done := c.done
	c.done = nil
	if c.err != nil {
		done(nil, c.err)
	} else {
		done(&c.result, nil)
	}
}
