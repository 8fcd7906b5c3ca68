package mysql

import (
	"bytes"
	"errors"
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Foreign keys, after InnoDB's row_ins_check_foreign_constraint. A check reads
// the newest rows under shared locks.

const (
	codeReferenced = 1451
	codeNoParent   = 1452
	maxCascade     = 15
)

func noParent(link *plan.Link) error {
	return value.Errorf(codeNoParent, "Cannot add or update a child row: a foreign key constraint fails (%s)", link)
}

func referenced(link *plan.Link) error {
	return value.Errorf(codeReferenced, "Cannot delete or update a parent row: a foreign key constraint fails (%s)", link)
}

func lacksParent(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == codeNoParent
}

// refersToNothing reports whether a key has a NULL, which needs no parent and has no children.
func refersToNothing(link *plan.Link, row []Value) bool {
	return slices.ContainsFunc(link.Columns(), func(column int) bool { return row[column].IsNull() })
}

// checkParents runs before a record is added to x.
func (ch *change) checkParents(tx *transaction, x *index) error {
	for _, link := range x.parents {
		if tx.c.env.Settings.SkipForeignKeys || link == ch.via || refersToNothing(link, ch.after) {
			continue
		}
		if link.Parent == nil {
			return noParent(link)
		}
		ch.key = plan.AppendKey(ch.key[:0], link.ToParent, ch.after)
		parent, err := x.table.db.tables[link.Parent.ID].indexes[link.ParentIndex].lockMatch(tx, ch.key, ch.key)
		if err != nil {
			return err
		}
		if parent == nil {
			return noParent(link)
		}
	}
	return nil
}

// lockMatch locks records from a key on, up to the first live one with the prefix, which it returns.
func (x *index) lockMatch(tx *transaction, prefix, from []byte) (*record, error) {
	locks := &x.table.db.locks
	if err := locks.enter(tx, x.table, onRecord|intention); err != nil {
		return nil, err
	}
	for {
		s := x.ceiling(from)
		matches := bytes.HasPrefix(s.key, prefix)
		if !matches && !tx.locksGaps() {
			return nil, nil
		}
		r, m := x.pin(s), onRecord
		if !matches {
			m = onGap
		} else if r.deleted && tx.locksGaps() {
			m = nextKey
		}
		if _, err := locks.acquire(tx, r, m, true); err != nil || !matches {
			return nil, err
		}
		if !r.deleted {
			return r, nil
		}
		from = append(slices.Clip(r.key), value.KeyEnd)
	}
}

// checkChildren runs once the old record of x is marked as deleted. After a wait it starts again.
func (ch *change) checkChildren(tx *transaction, x *index) error {
	if err := ch.finishCascade(tx); err != nil || tx.c.env.Settings.SkipForeignKeys {
		return err
	}
	for _, link := range x.children {
		if slices.ContainsFunc(link.ToChild, func(p plan.Part) bool { return ch.before[p.Column].IsNull() }) ||
			ch.after != nil && !(&plan.Index{Parts: link.ToChild}).Differs(ch.before, ch.after) {
			continue
		}
		children := x.table.db.tables[link.Child.ID].indexes[link.ChildIndex]
		ch.key = plan.AppendKey(ch.key[:0], link.ToChild, ch.before)
		for from := ch.key; ; {
			child, err := children.lockMatch(tx, ch.key, from)
			if child == nil && err == nil {
				break
			}
			if err == nil {
				err = ch.react(tx, link, child.row)
			}
			if err != nil {
				return err
			}
			from = append(slices.Clip(child.key), value.KeyEnd)
		}
	}
	return nil
}

// react does to a child row what the foreign key says.
func (ch *change) react(tx *transaction, link *plan.Link, row *record) error {
	t, reaction := row.index.table, link.OnUpdate
	if ch.after == nil {
		reaction = link.OnDelete
	}
	deletes, depth := ch.after == nil && reaction == plan.Cascade, 0
	for cause := ch; cause != nil; cause, depth = cause.cause, depth+1 {
		if reaction == plan.Restrict || !deletes && cause.table == t && cause.after != nil {
			return referenced(link)
		}
	}
	if depth >= maxCascade {
		return value.Errorf(3008, "Foreign key cascade delete/update exceeds max depth of %d.", maxCascade)
	}
	if err := t.db.locks.enter(tx, t, onRecord|exclusive|intention); err != nil {
		return err
	}
	if _, err := t.db.locks.acquire(tx, row, onRecord|exclusive, true); err != nil || row.deleted {
		return err
	}
	var after []Value
	if !deletes {
		var fits bool
		if after, fits = ch.follow(link, reaction, row.newest.values); !fits {
			return referenced(link)
		}
	}
	ch.cascade = &change{}
	ch.cascade.start(t, row, after, 0)
	ch.cascade.cause, ch.cascade.via = ch, link
	return ch.finishCascade(tx)
}

// follow returns a child's row with NULL or with its parent's new key.
func (ch *change) follow(link *plan.Link, reaction plan.Reaction, child []Value) (after []Value, fits bool) {
	after = slices.Clone(child)
	for i, column := range link.Columns() {
		v := Null
		if reaction == plan.Cascade {
			v = ch.after[link.ToChild[i].Column]
		}
		var err error
		if after[column], err = store(&link.Child.Columns[column], v); err != nil {
			return nil, false
		}
	}
	return after, generate(link.Child, &plan.Env{Rows: [][]Value{after}}) == nil
}

func (ch *change) finishCascade(tx *transaction) error {
	if ch.cascade == nil || !ch.cascade.active {
		return nil
	}
	err := ch.cascade.run(tx)
	if errors.Is(err, errDuplicate) {
		return value.Errorf(1761, "Foreign key constraint for table '%s' would lead to a duplicate entry in table '%s'", ch.table.Name, ch.cascade.table.Name)
	}
	return err
}

// link tells each index of the foreign keys that use it.
func (db *Database) link(before *plan.Catalog) {
	if before != nil && len(before.Links) > 0 {
		for _, t := range db.tables {
			for i := 0; t != nil && i < len(t.indexes); i++ {
				t.indexes[i].parents, t.indexes[i].children = nil, nil
			}
		}
	}
	for _, link := range db.catalog.Links {
		x := db.tables[link.Child.ID].indexes[link.ChildIndex]
		x.parents = append(x.parents, link)
		if link.Parent != nil {
			x = db.tables[link.Parent.ID].indexes[link.ParentIndex]
			x.children = append(x.children, link)
		}
	}
}
