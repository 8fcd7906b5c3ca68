package script

import (
	"errors"

	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
)

// Spring's words for a commit that an inner failure has doomed.
var errRollbackOnly = errors.New("transaction rolled back because it has been marked as rollback-only")

// connection is a task's link to one server, with what Spring keeps about its
// transaction. It takes a session at its first statement.
type connection struct {
	session app.Session
	open    bool // a transaction has begun, and the script has not ended it
	doomed  bool // it is marked rollback-only
	managed int  // how many calls of db.transaction are using it
}

// lost reports whether the open transaction went with its session.
func (c *connection) lost() bool { return c.open && c.session == nil }

func (c *connection) release() {
	if c.session != nil {
		c.session.Release()
	}
	*c = connection{}
}

// exec runs one statement, and raises its error.
func (t *task) exec(server app.Server, sql string, args []mysql.Value) (*mysql.Result, error) {
	c := &t.primary
	if server == app.Replica {
		c = &t.replica
	}
	if err := t.wait(); err != nil {
		return nil, err
	}
	if c.lost() {
		return nil, &failure{app.ErrConnection}
	}
	if c.session == nil {
		c.session = t.thread.Open(server)
	}
	result, err := c.session.Exec(sql, args)
	if err != nil {
		return nil, t.recoverFrom(c, err)
	}
	return result, nil
}

// recoverFrom sees to it that no statement of a transaction runs in autocommit.
func (t *task) recoverFrom(c *connection, err error) error {
	raised := raise(err)
	switch {
	case errors.Is(err, app.ErrConnection):
		c.session.Release()
		c.session = nil
	case c.open && asFailure(raised).code() == mysql.CodeDeadlock:
		// MySQL has rolled back. JDBC has autocommit off, so a new transaction begins.
		if _, err := t.exec(app.Primary, "BEGIN", nil); err != nil && asFailure(err) == nil {
			return err
		}
	}
	return raised
}

func (t *task) begin(sql string) error {
	_, err := t.exec(app.Primary, sql, nil)
	t.primary.open = err == nil
	return err
}

func (t *task) commit() error {
	if t.primary.doomed {
		if err := t.rollback(); err != nil {
			return err
		}
		return &failure{errRollbackOnly}
	}
	_, err := t.exec(app.Primary, "COMMIT", nil)
	t.primary.open = false
	return err
}

// rollback never fails, since a connection that breaks rolls back too.
func (t *task) rollback() error {
	_, err := t.exec(app.Primary, "ROLLBACK", nil)
	t.primary.open, t.primary.doomed = false, false
	if asFailure(err) != nil {
		return nil
	}
	return err
}

// byHand begins, commits or rolls back on the script's own word.
func (t *task) byHand(a arguments, kind mysql.Kind, sql string) error {
	switch c := &t.primary; {
	case c.managed > 0:
		return a.errorf("db.transaction is in charge of this transaction: return to commit, or throw to roll back")
	case kind == mysql.Begin && c.open:
		return a.errorf("a transaction is open already")
	case kind == mysql.Begin:
		return t.begin(sql)
	case kind == mysql.Commit && !c.open:
		return a.errorf("no transaction is open")
	case kind == mysql.Commit:
		return t.commit()
	case c.open:
		return t.rollback()
	}
	return nil
}

// transaction is @Transactional, with propagation REQUIRED or REQUIRES_NEW.
func (t *task) transaction(a arguments) (starlark.Value, error) {
	fn, err := a.function()
	separate := false
	if err == nil && len(a.keywords) > 0 {
		separate, err = wantsNew(a)
	}
	if err != nil {
		return nil, err
	}
	if !t.primary.open {
		return t.inNewTransaction(fn, a)
	}
	if !separate {
		return t.inOpenTransaction(fn, a)
	}
	suspended := t.primary
	t.primary = connection{}
	result, err := t.inNewTransaction(fn, a)
	t.primary.release()
	t.primary = suspended
	return result, err
}

func wantsNew(a arguments) (separate bool, err error) {
	err = a.unpack(nil, &separate)
	return separate, err
}

func (t *task) inOpenTransaction(fn starlark.Callable, a arguments) (starlark.Value, error) {
	t.primary.managed++
	result, err := t.apply(fn, a.rest(), a.restNamed())
	t.primary.managed--
	t.primary.doomed = t.primary.doomed || err != nil
	return result, err
}

func (t *task) inNewTransaction(fn starlark.Callable, a arguments) (starlark.Value, error) {
	if err := t.begin("BEGIN"); err != nil {
		return nil, err
	}
	result, err := t.inOpenTransaction(fn, a)
	if err == nil {
		return result, t.commit()
	}
	if asFailure(err) != nil {
		if fatal := t.rollback(); fatal != nil {
			return nil, fatal
		}
	}
	return nil, err
}
