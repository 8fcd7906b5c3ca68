package mysql

import (
	"strconv"
	"strings"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// maxReported bounds the reads that one statement reports.
const maxReported = 16

// observed reports whether the scan's next read is reported. Only reads of the newest state are.
func (sc *scan) observed() bool {
	c := sc.c
	return c.db.options.Observer != nil && sc.purpose == forResult && c.reported < maxReported &&
		c.session != nil && !c.replica && (sc.locking.Locks() || !c.tx.explicit && c.tx.isolation != plan.ReadUncommitted)
}

// report tells the observer of the current row. It returns true, for use after a match.
func (sc *scan) report(values []Value) bool {
	switch {
	case !sc.observed():
	case sc.row == nil:
		sc.tell(rowName(sc.table.Table, values), value.Hash(values), 0)
	case sc.row.writer != &sc.c.tx:
		sc.tell(sc.row.rowName(), value.Hash(values), sc.row.commit)
	}
	return true
}

// reportMissing tells the observer that the primary key searched for has no row.
func (sc *scan) reportMissing() {
	if !sc.observed() {
		return
	}
	t := sc.table
	sc.baseRow = append(sc.baseRow[:0], make([]Value, t.Width())...)
	row := sc.baseRow
	for i, part := range sc.index.Parts {
		sought := sc.ranges.Values[i]
		stored, err := store(&t.Columns[part.Column], sought)
		if err != nil || part.Collation.Compare(stored, sought) != 0 {
			return // no row can have this key
		}
		row[part.Column] = stored
	}
	sc.tell(rowName(t.Table, row), 0, 0)
}

func (sc *scan) tell(key string, hash, version uint64) {
	c := sc.c
	c.reported++
	c.db.options.Observer.Read(c.session, RowImage{Table: sc.table.label, Key: key, Hash: hash, Version: version})
}

// writtenImages returns the last image of each row that the transaction has written.
func (c *connection) writtenImages() []RowImage {
	c.images = c.images[:0]
	if c.db.options.Observer == nil {
		return nil
	}
	for _, u := range c.tx.undo {
		if r := u.record; u.first && r.row == r {
			c.images = append(c.images, RowImage{})
			image := &c.images[len(c.images)-1]
			image.Table, image.Key, image.Version = r.index.table.label, r.rowName(), c.db.history.commits+1
			if !r.deleted {
				image.Hash, image.Values = value.Hash(r.newest.values), r.newest.values
			}
		}
	}
	return c.images
}

func (r *record) rowName() string {
	if r.name == "" {
		v := r.newest
		for v.deleted {
			v = v.older
		}
		r.name = rowName(r.index.table.Table, v.values)
	}
	return r.name
}

// rowName spells a row's clustered key, in the same way for all keys that are equal.
func rowName(t *plan.Table, row []Value) string { return spellKey(t, row, true) }

func spellKey(t *plan.Table, row []Value, folded bool) string {
	parts := t.Indexes[0].Parts
	name := ""
	for i, part := range parts {
		text := row[part.Column].Text()
		if folded {
			text = part.Collation.Fold(text)
		}
		if len(parts) == 1 {
			return text
		}
		if strings.ContainsAny(text, `,"`) {
			text = strconv.Quote(text)
		}
		if i > 0 {
			name += ","
		}
		name += text
	}
	return name
}
