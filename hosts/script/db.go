package script

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
)

func databaseBuiltins() []*builtin {
	return []*builtin{
		define("db.exec(sql, *args)", onThread, (*task).update),
		define("db.query(sql, *args)", onThread|inTruth, reader(app.Primary, allRows)),
		define("db.value(sql, *args)", onThread|inTruth, reader(app.Primary, firstCell)),
		define("replica.query(sql, *args)", onThread, reader(app.Replica, allRows)),
		define("replica.value(sql, *args)", onThread, reader(app.Replica, firstCell)),
		define("db.transaction(fn, *args, new=, **kwargs)", onThread, (*task).transaction),
		define("db.begin()", onThread, boundary(mysql.Begin, "BEGIN")),
		define("db.commit()", onThread, boundary(mysql.Commit, "COMMIT")),
		define("db.rollback()", onThread, boundary(mysql.Rollback, "ROLLBACK")),
	}
}

func boundary(kind mysql.Kind, sql string) func(*task, arguments) (starlark.Value, error) {
	return func(t *task, a arguments) (starlark.Value, error) { return starlark.None, t.byHand(a, kind, sql) }
}

func (t *task) update(a arguments) (starlark.Value, error) {
	sql, kind, err := t.bind(&a, false)
	if err != nil {
		return nil, err
	}
	if kind == mysql.Begin || kind == mysql.Commit || kind == mysql.Rollback {
		return starlark.MakeInt(0), t.byHand(a, kind, sql)
	}
	result, err := t.exec(app.Primary, sql, t.sqlArgs)
	if err != nil {
		return nil, err
	}
	return starlark.MakeInt64(max(result.Affected, int64(len(result.Rows)))), nil
}

func reader(server app.Server, convert func(*application, *mysql.Result) starlark.Value) func(*task, arguments) (starlark.Value, error) {
	return func(t *task, a arguments) (starlark.Value, error) {
		sql, _, err := t.bind(&a, true)
		if err != nil {
			return nil, err
		}
		result, err := t.query(server, sql)
		if err != nil {
			return nil, err
		}
		return convert(t.application, result), nil
	}
}

func (t *task) query(server app.Server, sql string) (*mysql.Result, error) {
	if t.setting != inTruth {
		return t.exec(server, sql, t.sqlArgs)
	}
	if err := t.wait(); err != nil {
		return nil, err
	}
	result, err := t.truth.Query(sql, t.sqlArgs)
	return result, raise(err)
}

// database is that of the task's service. The ground truth and remote services see them all.
func (t *task) database() string {
	if t.setting != inProcess {
		return ""
	}
	return t.process.service.Database
}

// bind checks a call's statement, and puts its arguments in t.sqlArgs.
func (t *task) bind(a *arguments, query bool) (string, mysql.Kind, error) {
	sql, ok := a.at(0).(starlark.String)
	if !ok {
		return "", 0, a.errorf("sql: got %s, want string", a.at(0).Type())
	}
	statement, err := t.application.prepared.In(t.application.program.schema, t.database(), string(sql))
	args := a.rest()
	if err == nil {
		err = checkStatement(statement, len(args), query)
	}
	if err != nil {
		return "", 0, a.errorf("%w", raise(err))
	}
	t.sqlArgs = t.sqlArgs[:0]
	for i, arg := range args {
		value, err := toSQL(arg)
		if err != nil {
			return "", 0, a.errorf("the value for ? number %d: %w", i+1, err)
		}
		t.sqlArgs = append(t.sqlArgs, value)
	}
	return string(sql), statement.Kind, nil
}

func checkStatement(statement *mysql.Statement, args int, query bool) error {
	if query && statement.Kind != mysql.Read && statement.Kind != mysql.LockingRead {
		return errors.New("the statement is not a SELECT, so it needs db.exec")
	}
	if statement.Params != args {
		return fmt.Errorf("the statement has %d ? but is given %d values", statement.Params, args)
	}
	return nil
}

func toSQL(v starlark.Value) (mysql.Value, error) {
	switch v := v.(type) {
	case starlark.String:
		return mysql.Text(string(v)), nil
	case starlark.Int:
		if n, fits := v.Int64(); fits {
			return mysql.Int(n), nil
		}
		return toDecimal(v.String())
	case starlark.Float:
		return toDecimal(strconv.FormatFloat(float64(v), 'f', -1, 64))
	case starlark.Bool:
		if v {
			return mysql.Int(1), nil
		}
		return mysql.Int(0), nil
	case starlark.NoneType:
		return mysql.Null, nil
	}
	return mysql.Null, fmt.Errorf("got %s, want string, int, float, bool or None", v.Type())
}

func toDecimal(text string) (mysql.Value, error) {
	value, err := mysql.ParseDecimal(text)
	if err != nil {
		return mysql.Null, fmt.Errorf("MySQL has no such number as %.70s", text)
	}
	return value, nil
}

// fromSQL gives a decimal with no fraction as an int, so that a SUM is a count.
func (a *application) fromSQL(v mysql.Value) starlark.Value {
	switch v.Kind() {
	case mysql.KindNull:
		return starlark.None
	case mysql.KindInt:
		return starlark.MakeInt64(v.Int())
	case mysql.KindDecimal:
		if n, whole := new(big.Int).SetString(v.Text(), 10); whole {
			return starlark.MakeBigInt(n)
		}
		f, _ := strconv.ParseFloat(v.Text(), 64) // a decimal has at most 65 digits, so it is in range
		return starlark.Float(f)
	default:
		return a.string(v.Text())
	}
}

func firstCell(a *application, result *mysql.Result) starlark.Value {
	if len(result.Rows) == 0 {
		return starlark.None
	}
	return a.fromSQL(result.Rows[0][0])
}

func allRows(a *application, result *mysql.Result) starlark.Value {
	if len(result.Rows) == 0 {
		return new(starlark.List)
	}
	columns := make([]starlark.Value, len(result.Columns))
	for i, name := range result.Columns {
		columns[i] = a.string(name)
	}
	rows := make([]starlark.Value, len(result.Rows))
	for i, cells := range result.Rows {
		row := starlark.NewDict(len(cells))
		for j, cell := range cells {
			_ = row.SetKey(columns[j], a.fromSQL(cell)) // a new dict takes any string
		}
		rows[i] = row
	}
	return starlark.NewList(rows)
}
