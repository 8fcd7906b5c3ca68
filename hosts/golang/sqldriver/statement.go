package sqldriver

import (
	"context"
	"database/sql/driver"
	"errors"
)

var errLegacy = errors.New("simtest: database/sql never calls this method")

// session is a connection that runs SQL text.
type session interface {
	driver.ExecerContext
	driver.QueryerContext
}

// statement is prepared in name only: the server compiles each text once anyway.
type statement struct {
	session session
	sql     string
}

func (s statement) Close() error                               { return nil }
func (s statement) NumInput() int                              { return -1 }
func (s statement) Exec([]driver.Value) (driver.Result, error) { return nil, errLegacy }
func (s statement) Query([]driver.Value) (driver.Rows, error)  { return nil, errLegacy }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.session.ExecContext(ctx, s.sql, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.session.QueryContext(ctx, s.sql, args)
}
