package mysql

import (
	"math"
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

const unlimited = math.MaxInt

// query runs one SELECT: nested loops over its tables, then grouping, sorting and the limit.
type query struct {
	*plan.Select
	c       *connection
	locking plan.Locking
	purpose purpose
	offset  int
	limit   int
	sorted  bool // rows arrive in the wanted order
	enough  int  // rows after which the scan can stop

	cells  []Value // Outputs, row after row
	count  int
	rows   [][]Value
	seen   map[string]int // the keys of DISTINCT rows, or of groups
	key    []byte
	groups []rowGroup
}

// query returns the state for a query at the current depth.
func (c *connection) query() *query {
	for c.depth >= len(c.queries) {
		c.queries = append(c.queries, &query{c: c, seen: map[string]int{}})
	}
	return c.queries[c.depth]
}

// subquery runs a query inside an expression. If it must wait, the whole expression is tried again.
func (c *connection) subquery(sel *plan.Select, limit int) [][]Value {
	if c.env.Fail(c.spend()); c.env.Err != nil {
		return nil
	}
	if len(c.statement.Tables) > 0 {
		c.join()
	}
	c.depth++
	q := c.query()
	q.start(sel, c.lockingOf(sel), limit)
	err := q.run()
	c.depth--
	if err != nil {
		c.env.Fail(err)
		return nil
	}
	if c.db.tracer != nil && sel.Once {
		c.traceSubquery(sel, q.rows)
	}
	return q.rows
}

// countOf evaluates a LIMIT or an OFFSET.
func (c *connection) countOf(e plan.Expr, otherwise int) int {
	if e == nil {
		return otherwise
	}
	return int(e(&c.env).Int())
}

func (q *query) start(sel *plan.Select, locking plan.Locking, atMost int) {
	c := q.c
	q.Select, q.locking, q.purpose = sel, locking, forSubquery
	if c.depth == 0 && c.statement.Kind != Write {
		q.purpose = forResult
	}
	q.offset, q.limit = c.countOf(sel.Offset, 0), min(c.countOf(sel.Limit, unlimited), atMost)
	q.cells, q.count, q.groups, q.sorted, q.enough = q.cells[:0], 0, q.groups[:0], len(sel.Order) == 0, unlimited
	if len(q.seen) > 0 {
		clear(q.seen)
	}
	if len(sel.Sources) > 0 && q.limit > 0 {
		sc := q.open(0)
		q.sorted = q.sorted || sc.path.Ordered && !sel.Grouped
	}
	if q.sorted && q.limit != unlimited {
		q.enough = q.offset + q.limit
	}
}

func (q *query) scanOf(i int) *scan { return q.c.scans[q.Sources[i].Slot] }

func (q *query) open(i int) *scan {
	sc, locking := q.scanOf(i), q.locking
	if q.Sources[i].Written {
		locking = plan.Locking{Exclusive: true}
	}
	sc.open(q.Sources[i], locking, q.purpose)
	return sc
}

// run finds the rows. After a wait, a query on one table can go on where it was.
func (q *query) run() error {
	env := &q.c.env
	switch {
	case env.Err != nil, q.limit == 0:
	case len(q.Sources) > 0:
		if err := q.loop(0); err != nil {
			return err
		}
	case q.Where.Holds(env):
		q.take()
	}
	if q.Grouped && env.Err == nil {
		q.emitGroups()
	}
	q.finish()
	return env.Err
}

func (q *query) satisfied() bool {
	if q.Grouped {
		return q.Extreme && len(q.groups) > 0 && q.scanOf(0).path.Ordered
	}
	return q.count >= q.enough
}

// loop goes through the open scan of table i, and through the later tables for each of its rows.
func (q *query) loop(i int) error {
	env, sc, matched := &q.c.env, q.scanOf(i), false
	for !q.satisfied() {
		ok, err := sc.next()
		switch {
		case err != nil:
			return err
		case !ok && !matched && sc.source.Outer:
			env.Rows[sc.source.Slot] = nil
			return q.descend(i)
		case !ok:
			return nil
		}
		matched = true
		if err := q.descend(i); err != nil {
			sc.again()
			return err
		}
	}
	if i == 0 && q.c.depth == 0 {
		sc.stopEarly()
	}
	return nil
}

// descend goes on from the current row of table i.
func (q *query) descend(i int) error {
	c, source := q.c, q.Sources[i]
	switch {
	case source.Outer && !source.Where.Holds(&c.env):
	case i+1 == len(q.Sources):
		q.take()
	default:
		q.open(i + 1)
		return q.loop(i + 1)
	}
	return c.env.Err
}

// take takes in the current rows of all tables.
func (q *query) take() {
	switch {
	case q.Grouped:
		q.addToGroup()
	case len(q.Outputs) == 0:
		q.c.joined.take(q.c)
	default:
		q.emit()
	}
}

// emit adds an output row.
func (q *query) emit() {
	env, start := &q.c.env, len(q.cells)
	if !q.Having.Holds(env) {
		return
	}
	for i := range q.Outputs {
		q.cells = append(q.cells, q.Outputs[i].Eval(env))
	}
	q.checkSize(len(q.cells))
	if env.Err != nil || q.Distinct && q.isRepeat(q.cells[start:]) {
		q.cells = q.cells[:start]
		return
	}
	q.count++
}

func (q *query) checkSize(cells int) {
	if cells > plan.MaxCells {
		q.c.env.Fail(plan.ErrTooManyCells)
	}
}

func (q *query) isRepeat(row []Value) bool {
	q.key = q.key[:0]
	for i := range q.Columns {
		q.key = q.Outputs[i].Collation.AppendKey(q.key, row[i])
	}
	before := len(q.seen)
	q.seen[string(q.key)] = 0
	return len(q.seen) == before
}

// finish cuts the cells into rows, sorts them and applies the limit.
func (q *query) finish() {
	width, shown := len(q.Outputs), len(q.Columns)
	rows := q.rows[:0]
	for i := range q.count {
		rows = append(rows, q.cells[i*width:][:shown])
	}
	if !q.sorted {
		slices.SortStableFunc(rows, func(a, b []Value) int { return plan.CompareBy(q.Order, a[shown:width], b[shown:width]) })
	}
	if q.offset > 0 {
		rows = slices.Delete(rows, 0, min(q.offset, len(rows)))
	}
	q.rows = rows[:min(q.limit, len(rows))]
}
