package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	realdriver "github.com/go-sql-driver/mysql"

	"github.com/rmqsim/rmqsim/model/app"
)

// ErrReadOnly is the answer to anything but a query.
var ErrReadOnly = errors.New("the ground truth can only run queries")

// OpenTruth returns a handle that reads the committed state in no time. It must be
// used from the simulation's side.
func OpenTruth(truth app.Truth) *sql.DB { return sql.OpenDB(truthConn{truth: truth}) }

// truthConn has no state, so it is its own connector.
type truthConn struct {
	converter
	truth app.Truth
}

func (c truthConn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (c truthConn) Driver() driver.Driver                        { return realdriver.MySQLDriver{} }
func (c truthConn) Prepare(sql string) (driver.Stmt, error)      { return statement{c, sql}, nil }
func (c truthConn) Begin() (driver.Tx, error)                    { return nil, ErrReadOnly }
func (c truthConn) Close() error                                 { return nil }

func (c truthConn) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	return nil, ErrReadOnly
}

func (c truthConn) QueryContext(_ context.Context, sql string, args []driver.NamedValue) (driver.Rows, error) {
	values, err := arguments(args)
	if err != nil {
		return nil, err
	}
	result, err := c.truth.Query(sql, values)
	if err != nil {
		return nil, err
	}
	return copyAnswer(result), nil
}
