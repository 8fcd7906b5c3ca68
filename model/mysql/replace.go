package mysql

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// displace makes way for the new row of a REPLACE, after the server's write_record.
// The row in its way is deleted and the insert tried again, unless the two met in
// the last unique index: no other row can be in the way then, and that one is updated,
// if no foreign key refers to the table.
func (in *insertion) displace() error {
	c, t, old := in.c, in.table, in.existing
	if _, err := c.db.locks.acquire(&c.tx, old, onRecord|exclusive, true); err != nil {
		return err
	}
	if slices.ContainsFunc(t.Indexes[in.metAt+1:], func(x *plan.Index) bool { return x.Unique }) ||
		slices.ContainsFunc(t.indexes, func(x *index) bool { return x.children != nil }) {
		c.change.start(t, old, nil, exclusive)
		c.result.Affected++
		in.phase = clearing
		return nil
	}
	copy(in.row[len(t.Columns):], old.newest.values[len(t.Columns):]) // the hidden id
	c.change.start(t, old, in.row, exclusive)                         // InnoDB writes even a row that stays the same
	if !slices.Equal(old.newest.values, in.row) {
		c.result.Affected++
	}
	in.countRow()
	in.phase = updating
	return nil
}

// clear finishes deleting a displaced row.
func (in *insertion) clear() error {
	err := in.c.finishChange()
	if err == nil {
		in.startAdding()
	}
	return err
}
