package mysql

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// joinedUpdate runs an UPDATE or a DELETE through a join. It finds and locks all the
// rows, and then changes each once, however often the join came to it.
type joinedUpdate struct {
	*plan.JoinedUpdate
	found   []joinedRow
	seen    map[*record]bool
	joining bool
	applied int
}

type joinedRow struct {
	target *plan.Target
	row    *record
	joined [][]Value // the row of each table, when it was first found
}

func (u *joinedUpdate) run(c *connection, statement *plan.JoinedUpdate, first bool) error {
	if first || u.joining { // after a wait the join starts again
		*u = joinedUpdate{JoinedUpdate: statement, seen: map[*record]bool{}, joining: true}
		c.change.active = false
		q := c.query()
		q.start(u.Join, u.Join.Locking, unlimited)
		if err := q.run(); err != nil {
			return err
		}
		u.joining = false
		slices.SortStableFunc(u.found, func(a, b joinedRow) int { return u.place(a.target) - u.place(b.target) })
	}
	for ; ; u.applied++ {
		if err := c.finishChange(); err != nil {
			return c.change.explain(err)
		}
		if u.applied == len(u.found) {
			return nil
		}
		if err := u.apply(c, &u.found[u.applied]); err != nil {
			return err
		}
	}
}

// place says where in the join a target is. Tables are changed in that order, which a foreign key can tell.
func (u *joinedUpdate) place(t *plan.Target) int { return slices.Index(u.Join.Sources, t.Source) }

// take notes the rows to change among the join's current ones.
func (u *joinedUpdate) take(c *connection) {
	for i := range u.Targets {
		target := &u.Targets[i]
		row := c.scans[target.Source.Slot].row
		if c.env.Rows[target.Source.Slot] == nil || u.seen[row] {
			continue
		}
		found := joinedRow{target: target, row: row}
		for _, source := range u.Join.Sources {
			found.joined = append(found.joined, slices.Clone(c.env.Rows[source.Slot]))
		}
		u.seen[row], u.found = true, append(u.found, found)
	}
}

func (u *joinedUpdate) apply(c *connection, found *joinedRow) error {
	if found.row.deleted { // by a cascade
		return nil
	}
	for i, source := range u.Join.Sources {
		c.env.Rows[source.Slot] = found.joined[i]
	}
	return c.changeRow(c.db.tables[found.target.Source.Table.ID], found.row, found.target.Set)
}
