package mysql

import (
	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

var (
	errReadOnlyServer = value.Errorf(1290, "The MySQL server is running with the --read-only option so it cannot execute this statement")
	errReadOnly       = value.Errorf(1792, "Cannot execute statement in a READ ONLY transaction.")
)

// step runs the statement from where it last stopped. It returns errBlocked if it must wait.
func (c *connection) step() error {
	if c.statement.Catalog != c.db.catalog {
		if err := c.refresh(); err != nil {
			return err
		}
	}
	first := !c.started
	c.started, c.env.Err, c.depth = true, nil, 0
	for _, check := range c.statement.Checks {
		if check(&c.env); c.env.Err != nil {
			return c.env.Err
		}
	}
	switch action := c.statement.Action.(type) {
	case *plan.Select:
		return c.runSelect(action, first)
	case *plan.Insert:
		if err := c.beginWrite(); err != nil {
			return err
		}
		return c.insert.run(c, action, first)
	case *plan.Update:
		if err := c.beginWrite(); err != nil {
			return err
		}
		return c.update.run(c, action, first)
	case *plan.JoinedUpdate:
		if err := c.beginWrite(); err != nil {
			return err
		}
		return c.joined.run(c, action, first)
	case *plan.Control:
		return c.control(action)
	case *plan.Set:
		return c.set(action)
	case *plan.Define:
		return c.define(action, first)
	default:
		panic("mysql: a statement of no known kind")
	}
}

// join begins a transaction if there is none.
func (c *connection) join() {
	if !c.tx.active {
		c.tx.begin(!c.env.Settings.Autocommit)
	}
}

// readOnly reports whether the current transaction is READ ONLY, or else the one about to begin.
func (c *connection) readOnly() bool {
	return c.tx.readOnly || !c.tx.active && c.env.Settings.NextReadOnly
}

func (c *connection) beginWrite() error {
	switch {
	case c.replica:
		return errReadOnlyServer
	case c.readOnly():
		return errReadOnly
	}
	c.join()
	c.tx.observed = true
	return nil
}

func (c *connection) runSelect(sel *plan.Select, first bool) error {
	if sel.Locking.Exclusive && c.readOnly() {
		return errReadOnly
	}
	if len(c.statement.Tables) > 0 {
		c.join()
	}
	q := c.query()
	if first || len(sel.Sources) != 1 || c.tx.isolation == plan.Serializable { // else it goes on where it waited
		atMost := unlimited
		if sel.Limit == nil {
			atMost = c.env.Settings.SelectLimit
		}
		q.start(sel, c.lockingOf(sel), atMost)
	}
	if err := q.run(); err != nil {
		return err
	}
	c.result.Columns, c.result.Fields, c.result.Rows = sel.Columns, sel.Fields, q.rows
	return nil
}

// lockingOf returns how a query locks, where and when it runs.
func (c *connection) lockingOf(sel *plan.Select) plan.Locking {
	switch {
	case c.replica || c.session == nil:
		return plan.Locking{}
	case sel.Locking.Locks():
		return sel.Locking
	case c.statement.Kind == Write:
		update, ok := c.statement.Action.(*plan.Update)
		return plan.Locking{Shared: c.tx.locksGaps() || ok && update.Set == nil}
	default:
		return plan.Locking{Shared: c.tx.explicit && c.tx.isolation == plan.Serializable}
	}
}

func (c *connection) control(action *plan.Control) error {
	tx := &c.tx
	switch action.Verb {
	case plan.StartTransaction:
		if settings := &c.env.Settings; tx.active { // the implicit commit does not go back to the session's settings
			settings.NextIsolation, settings.NextReadOnly = tx.isolation, tx.readOnly
		}
		tx.end(true)
		tx.begin(true)
		tx.readOnly, tx.touched = action.ReadOnly || tx.readOnly && !action.ReadWrite, action.Snapshot
		if action.Snapshot && tx.isolation == plan.RepeatableRead {
			tx.snapshot()
		}
	case plan.CommitTransaction:
		c.commits = true
	case plan.RollbackTransaction:
		tx.end(false)
	default:
		if !c.env.Settings.Autocommit {
			c.join()
		}
		return tx.mark(action.Verb, action.Savepoint)
	}
	return nil
}

func (c *connection) set(action *plan.Set) error {
	settings := &c.env.Settings
	before := *settings
	settings.InTransaction = c.tx.explicit
	for _, change := range action.Changes {
		change(&c.env)
	}
	if c.env.Err != nil {
		*settings = before
	}
	c.commits = settings.Autocommit && !before.Autocommit
	return c.env.Err
}
