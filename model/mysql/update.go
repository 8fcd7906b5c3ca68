package mysql

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// update runs an UPDATE or a DELETE. It changes each row as it finds it, unless
// the rows must be sorted, or an UPDATE has ORDER BY or would move them in the
// index being read: then it finds them all first.
type update struct {
	*plan.Update
	left      int // rows that the limit still allows
	gathers   bool
	gathering bool // it has not found them all yet
	sorting   bool
	gathered  []gatheredRow
	applied   int
}

type gatheredRow struct {
	row  *record
	keys []Value
}

func (u *update) run(c *connection, statement *plan.Update, first bool) error {
	sc := c.scans[0]
	if first {
		if u.start(c, statement); c.env.Err != nil {
			c.started = false // a subquery that picks the rows may have to wait
			return c.env.Err
		}
	}
	if u.gathering {
		if err := u.gather(c, sc); err != nil {
			return err
		}
	}
	for {
		if err := c.finishChange(); err != nil {
			return c.change.explain(err)
		}
		row, err := u.nextRow(sc)
		if row == nil {
			return err
		}
		if err := u.apply(c, sc.table, row); err != nil {
			sc.again()
			return err
		}
	}
}

func (u *update) start(c *connection, statement *plan.Update) {
	sc, p := c.scans[0], forUpdate
	if statement.Set == nil {
		p = forDelete
	}
	sc.open(statement.Source, plan.Locking{Exclusive: true}, p)
	*u = update{Update: statement, left: c.countOf(statement.Limit, unlimited), gathered: u.gathered[:0], sorting: !sc.path.Ordered}
	u.gathers = u.sorting || u.Set != nil && !sc.path.Point && (len(u.Order) > 0 || u.moves(sc.index))
	u.gathering = u.gathers && u.left > 0
	c.change.active = false
}

// moves reports whether the update may change a row's place in the index.
func (u *update) moves(x *index) bool {
	for i := range x.table.Columns {
		if x.table.Columns[i].OnUpdate != nil && x.Has(i) {
			return true
		}
	}
	return slices.ContainsFunc(u.Set, func(a plan.Assignment) bool { return x.Has(a.Column) })
}

func (u *update) gather(c *connection, sc *scan) error {
	for u.sorting || len(u.gathered) < u.left {
		ok, err := sc.next()
		if err != nil {
			return err
		}
		if !ok {
			break
		}
		g := gatheredRow{row: sc.row}
		for i := 0; u.sorting && i < len(u.Order); i++ {
			g.keys = append(g.keys, u.Order[i].Eval(&c.env))
		}
		if c.env.Err != nil {
			sc.again()
			return c.env.Err
		}
		u.gathered = append(u.gathered, g)
	}
	if u.sorting {
		slices.SortStableFunc(u.gathered, func(a, b gatheredRow) int { return plan.CompareBy(u.Order, a.keys, b.keys) })
	}
	u.gathering = false
	return nil
}

// nextRow returns the next row to change, or nil.
func (u *update) nextRow(sc *scan) (*record, error) {
	switch {
	case u.left == 0:
		sc.stopEarly()
	case !u.gathers:
		if ok, err := sc.next(); !ok {
			return nil, err
		}
		return sc.row, nil
	case u.applied < len(u.gathered):
		return u.gathered[u.applied].row, nil
	}
	return nil, sc.c.env.Err
}

func (u *update) apply(c *connection, t *table, row *record) error {
	err := c.changeRow(t, row, u.Set)
	if err == nil {
		u.left, u.applied = u.left-1, u.applied+1
	}
	return err
}

// changeRow starts to update a locked row or, with no assignments, to delete it.
func (c *connection) changeRow(t *table, row *record, set []plan.Assignment) (err error) {
	changed := true
	if set == nil {
		c.change.start(t, row, nil, 0)
	} else if changed, err = c.assign(t, row, set, 0); err != nil {
		return err
	}
	if changed || c.foundRows {
		c.result.Affected++
	}
	return nil
}
