package mysql

import (
	"cmp"
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// store converts a value for a column. With an error it also returns the nearest value that fits.
func store(column *plan.Column, v Value) (Value, error) {
	if v.IsNull() && column.NotNull {
		return column.Type.Zero(), value.Errorf(1048, "Column '%s' cannot be null", column.Name)
	}
	return column.Type.Store(v, column.Name)
}

func defaultOf(column *plan.Column, env *plan.Env) (Value, error) {
	switch {
	case column.Default != nil:
		return store(column, column.Default(env))
	case !column.NotNull || column.Generated != nil:
		return Null, nil
	case column.Type.Members != nil && column.Type.Form != value.Set:
		return column.Type.Zero(), nil
	}
	return column.Type.Zero(), value.Errorf(1364, "Field '%s' doesn't have a default value", column.Name)
}

// compute returns a column's new value. A nil expression stands for DEFAULT.
func compute(column *plan.Column, e plan.Expr, env *plan.Env) (Value, error) {
	if e == nil {
		return defaultOf(column, env)
	}
	if column.Generated != nil {
		return Null, value.Errorf(3105, "The value specified for generated column '%s' is not allowed.", column.Name)
	}
	return store(column, env.ToStored(&column.Type, e(env)))
}

// generate computes the generated columns of the row in slot 0.
func generate(t *plan.Table, env *plan.Env) (err error) {
	for _, i := range t.Generated {
		column := &t.Columns[i]
		if env.Rows[0][i], err = store(column, env.ToStored(&column.Type, column.Generated(env))); err != nil || env.Err != nil {
			return cmp.Or(env.Err, err)
		}
	}
	return nil
}

// check completes the row in slot 0, and tests it against the table's CHECK constraints.
func check(t *plan.Table, env *plan.Env) error {
	if err := generate(t, env); err != nil {
		return err
	}
	for _, constraint := range t.Checks {
		if v := constraint.Condition(env); !v.IsNull() && !v.IsTrue() {
			return cmp.Or(env.Err, value.Errorf(3819, "Check constraint '%s' is violated.", constraint.Name))
		}
	}
	return env.Err
}

// assign applies SET to a locked row, and starts the change if there is one.
// Each assignment sees those before it.
func (c *connection) assign(t *table, row *record, set []plan.Assignment, checkMode mode) (changed bool, err error) {
	env, before := &c.env, row.newest.values
	c.assigned = append(c.assigned[:0], before...)
	after := c.assigned
	env.Rows[0] = after
	for _, a := range set {
		if after[a.Column], err = compute(&t.Columns[a.Column], a.Value, env); err != nil || env.Err != nil {
			return false, cmp.Or(env.Err, err)
		}
	}
	if err := generate(t.Table, env); err != nil || slices.Equal(before, after) {
		if err == nil && c.db.tracer != nil {
			c.traceWrite(t, row, before, after)
		}
		return false, err
	}
	for i := range t.Columns {
		column := &t.Columns[i]
		if column.OnUpdate != nil && !slices.ContainsFunc(set, func(a plan.Assignment) bool { return a.Column == i }) {
			after[i], _ = compute(column, column.OnUpdate, env) // the current time always fits
		}
	}
	if err := check(t.Table, env); err != nil {
		return false, err
	}
	c.change.start(t, row, after, checkMode)
	return true, nil
}

// finishChange runs the row's change, if one has been started.
func (c *connection) finishChange() error {
	ch := &c.change
	if !ch.active {
		return nil
	}
	if err := ch.run(&c.tx); err != nil {
		return err
	}
	if t := ch.table; t.AutoIncrement >= 0 && ch.after != nil {
		t.lastID = max(t.lastID, ch.after[t.AutoIncrement].Int())
	}
	return nil
}
