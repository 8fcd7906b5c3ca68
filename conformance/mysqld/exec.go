package mysqld

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"github.com/rmqsim/rmqsim/model/mysql"
)

// Open returns a pool of connections.
func Open(config *driver.Config) (*sql.DB, error) {
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// Exec runs a statement on a real connection, and answers as the model's
// Session.Exec does: the server's errors come as *mysql.Error.
func Exec(ctx context.Context, conn *sql.Conn, st *mysql.Statement, args []mysql.Value) (*mysql.Result, error) {
	run := execute
	if st.Kind == mysql.Read || st.Kind == mysql.LockingRead {
		run = query
	}
	result, err := run(ctx, conn, st.SQL, arguments(args))
	if failure, ok := errors.AsType[*driver.MySQLError](err); ok {
		return nil, &mysql.Error{Code: int(failure.Number), Message: failure.Message}
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

func arguments(values []mysql.Value) []any {
	args := make([]any, len(values))
	for i, v := range values {
		if v.Kind() == mysql.KindInt {
			args[i] = v.Int()
		} else if !v.IsNull() {
			args[i] = v.Text()
		}
	}
	return args
}

func execute(ctx context.Context, conn *sql.Conn, text string, args []any) (*mysql.Result, error) {
	outcome, err := conn.ExecContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	affected, countErr := outcome.RowsAffected()
	id, idErr := outcome.LastInsertId()
	return &mysql.Result{Affected: affected, LastInsertID: id}, errors.Join(countErr, idErr)
}

func query(ctx context.Context, conn *sql.Conn, text string, args []any) (_ *mysql.Result, err error) {
	rows, err := conn.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	result := &mysql.Result{}
	texts, targets := make([]sql.NullString, len(types)), make([]any, len(types))
	for i, t := range types {
		result.Columns, targets[i] = append(result.Columns, t.Name()), &texts[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]mysql.Value, len(types))
		for i, t := range types {
			row[i] = typed(texts[i], t.DatabaseTypeName())
		}
		result.Rows = append(result.Rows, row)
	}
	return result, nil
}

func typed(text sql.NullString, typeName string) mysql.Value {
	v := mysql.Text(text.String)
	switch {
	case !text.Valid:
		return mysql.Null
	case strings.HasSuffix(typeName, "INT"):
		v, _ = v.Number()
	case typeName == "DECIMAL", typeName == "DOUBLE", typeName == "FLOAT":
		if number, err := mysql.ParseDecimal(text.String); err == nil {
			return number
		}
	case strings.HasPrefix(typeName, "DATE"), typeName == "TIMESTAMP":
		if t := v.AsTime(); !t.IsNull() {
			return t
		}
	}
	return v
}
