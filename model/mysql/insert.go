package mysql

import (
	"cmp"
	"errors"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// insertion runs an INSERT or a REPLACE, row by row.
type insertion struct {
	*plan.Insert
	c        *connection
	table    *table
	selected [][]Value
	total    int // rows; -1 until the SELECT has run
	done     int
	phase    phase
	row      []Value
	undoMark int     // where the current row began
	existing *record // the row that ON DUPLICATE KEY UPDATE changes, or REPLACE displaces
	metAt    int     // the index in which it has the new row's key

	// AUTO_INCREMENT values are reserved for all rows at once, and are lost if unused.
	nextID, endID int64
	reservedAt    int   // the row at which they first were
	rowID         int64 // generated for the current row, or 0
	firstID       int64 // generated and inserted
}

// phase is how far the current row has come.
type phase uint8

const (
	building phase = iota
	adding
	colliding
	displacing
	clearing
	updating
)

func (in *insertion) run(c *connection, statement *plan.Insert, first bool) error {
	if first {
		row := in.row
		*in = insertion{}
		in.Insert, in.c, in.table, in.total, in.row = statement, c, c.db.tables[statement.Table.ID], -1, row
		c.env.Strict, c.tx.touched = !statement.Ignore, true
	}
	if err := in.findRows(); err != nil {
		return err
	}
	for in.done < in.total {
		if err := in.advance(); err != nil {
			return c.change.explain(err)
		}
	}
	if in.firstID != 0 {
		c.result.LastInsertID, c.env.Settings.LastInsertID = in.firstID, in.firstID
	} else if c.result.Affected == 0 {
		c.result.LastInsertID = 0
	}
	return nil
}

func (in *insertion) findRows() error {
	switch {
	case in.total >= 0:
	case in.Select == nil:
		in.total = len(in.Rows)
	default:
		q := in.c.query()
		q.start(in.Select, in.c.lockingOf(in.Select), unlimited)
		if err := q.run(); err != nil {
			return err
		}
		in.selected, in.total = q.rows, len(q.rows)
	}
	return nil
}

// advance takes the current row through one phase.
func (in *insertion) advance() error {
	switch in.phase {
	case building:
		return in.build()
	case adding:
		return in.add()
	case colliding:
		return in.collide()
	case displacing:
		return in.displace()
	case clearing:
		return in.clear()
	default:
		err := in.c.finishChange()
		if err == nil {
			in.nextRow()
		}
		return err
	}
}

func (in *insertion) nextRow() { in.done, in.phase = in.done+1, building }

func (in *insertion) build() error {
	c, t := in.c, in.table
	in.row = append(in.row[:0], make([]Value, t.Width())...)
	for _, column := range in.Omitted {
		in.fill(column, nil)
	}
	for i, column := range in.Columns {
		if in.Select == nil {
			in.fill(column, in.Rows[in.done][i])
		} else {
			in.fill(column, func(*plan.Env) Value { return in.selected[in.done][i] })
		}
	}
	c.env.Rows[0] = in.row
	if err := check(t.Table, &c.env); err != nil {
		if in.Ignore && c.env.Err == nil {
			in.nextRow()
			return nil
		}
		return err
	}
	if err := c.db.locks.enter(&c.tx, t, onRecord|exclusive|intention); err != nil {
		return err
	}
	if in.number(); c.db.tracer != nil {
		in.trace()
	}
	in.startAdding()
	return nil
}

func (in *insertion) startAdding() {
	in.c.change.start(in.table, nil, in.row, in.checkMode())
	in.undoMark, in.phase = len(in.c.tx.undo), adding
}

func (in *insertion) checkMode() mode {
	if in.OnDuplicate != nil || in.Replace {
		return exclusive
	}
	return 0
}

// fill sets a column of the new row. IGNORE stores the nearest value that fits.
func (in *insertion) fill(i int, e plan.Expr) {
	env, column := &in.c.env, &in.table.Columns[i]
	var err error
	switch {
	case i != in.table.AutoIncrement:
		in.row[i], err = compute(column, e, env)
	case e != nil:
		in.row[i], err = column.Type.Store(e(env), column.Name)
		if in.row[i].Kind() == KindDecimal {
			err = value.Mistakef("column %s: an AUTO_INCREMENT value above %d is not supported", column.Name, column.Type.Max)
		}
	}
	if err == nil {
		return
	}
	if _, isServer := errors.AsType[*value.Error](err); !isServer || !in.Ignore || column.Type.JSON {
		env.Fail(err)
	}
}

// number gives the row its AUTO_INCREMENT value and its hidden id. At the top of
// its type the counter stays, so the next row is a duplicate.
func (in *insertion) number() {
	t := in.table
	if t.RowID {
		t.lastRow++
		in.row[len(t.Columns)] = Int(t.lastRow)
	}
	if in.rowID = 0; t.AutoIncrement < 0 {
		return
	}
	highest := t.Columns[t.AutoIncrement].Type.Max
	if id := in.row[t.AutoIncrement].Int(); id != 0 || in.c.env.Settings.KeepZeroID && !in.row[t.AutoIncrement].IsNull() {
		if in.nextID > 0 {
			in.nextID = max(in.nextID, min(id, highest-1)+1)
		}
		return
	}
	if in.nextID == 0 || in.nextID > in.endID {
		wanted := in.total
		if in.nextID > 0 {
			wanted -= in.done - in.reservedAt
		} else {
			in.reservedAt = in.done
		}
		in.nextID = min(t.lastID, highest-1) + 1
		t.lastID += min(int64(wanted), highest-t.lastID)
		in.endID = t.lastID
	}
	in.rowID, in.row[t.AutoIncrement] = in.nextID, Int(in.nextID)
	in.nextID += min(1, highest-in.nextID)
}

func (in *insertion) add() error {
	c := in.c
	err := c.finishChange()
	switch {
	case err == nil:
		in.countRow()
		in.nextRow()
		return nil
	case in.Ignore && lacksParent(err):
		c.tx.undoTo(in.undoMark, true)
		in.nextID = cmp.Or(in.rowID, in.nextID)
		in.nextRow()
		return nil
	case !errors.Is(err, errDuplicate) || !in.Ignore && in.checkMode() != exclusive:
		return err
	}
	c.tx.undoTo(in.undoMark, true)
	c.result.Examined++
	if in.Replace {
		in.existing, in.metAt, in.phase = c.change.conflict, c.change.step/2, displacing
		return nil
	}
	in.nextID = cmp.Or(in.rowID, in.nextID)
	in.existing, in.phase = c.change.conflict, colliding
	if in.Ignore {
		in.reportID(in.row)
		in.nextRow()
	}
	return nil
}

func (in *insertion) countRow() {
	in.c.result.Affected++
	in.c.inserted++
	in.firstID = cmp.Or(in.firstID, in.rowID)
	in.reportID(in.row)
}

func (in *insertion) reportID(row []Value) {
	if auto := in.table.AutoIncrement; auto >= 0 {
		in.c.result.LastInsertID = row[auto].Int()
	}
}

// collide applies ON DUPLICATE KEY UPDATE to the row that has the key.
func (in *insertion) collide() error {
	c := in.c
	if _, err := c.db.locks.acquire(&c.tx, in.existing, onRecord|exclusive, true); err != nil {
		return err
	}
	c.env.Rows[1] = in.row
	changed, err := c.assign(in.table, in.existing, in.OnDuplicate, exclusive)
	switch {
	case err != nil:
		return err
	case changed:
		c.result.Affected += 2
	case c.foundRows:
		c.result.Affected++
	}
	in.reportID(c.assigned)
	in.phase = updating
	return nil
}
