package mysql

import (
	"math"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// Commits are numbered from 1. The schema's rows belong to commit 0.
const (
	uncommitted = math.MaxUint64
	latest      = uncommitted - 1 // a view that sees every commit
)

// version is one state of a row.
type version struct {
	values  []Value
	deleted bool
	commit  uint64
	older   *version
}

// visible returns the row as the reader sees it after the given commit, or nil.
func (r *record) visible(view uint64, reader *transaction) *version {
	v := r.newest
	for r.writer != reader && v != nil && v.commit > view {
		v = v.older
	}
	if v == nil || v.deleted {
		return nil
	}
	return v
}

// table is a table's rows in one run.
type table struct {
	*plan.Table
	label    string // for the observer
	db       *Database
	base     *baseTable
	indexes  []*index
	finders  []*index // see finder.go
	gate     record   // carries the table's locks
	lastID   int64    // given by AUTO_INCREMENT
	lastRow  int64    // hidden row id
	used     bool     // it is in db.used
	versions reuse.Arena[version]
	key      []byte
}

func newTable(db *Database, base *baseTable) *table {
	t := &table{Table: base.Table, label: base.Label, db: db, base: base}
	for i, definition := range t.Indexes {
		t.indexes = append(t.indexes, &index{Index: definition, table: t, base: base.indexes[i]})
	}
	t.reset()
	return t
}

func (t *table) reset() {
	t.finders = nil
	t.versions.Reset()
	for _, x := range t.indexes {
		x.reset()
	}
	t.used, t.gate, t.lastID, t.lastRow = false, record{}, t.base.lastID, t.base.lastRow
}

// push makes values the row's newest version. Nil values delete it.
func (t *table) push(row *record, values []Value, commit uint64) {
	v := t.versions.Take()
	v.values, v.deleted, v.commit, v.older = reuse.Copied(v.values, values), values == nil, commit, row.newest
	row.newest = v
	for _, finder := range t.finders {
		finder.note(row, v)
	}
}

// dropVersions frees a version and all older ones.
func (t *table) dropVersions(v *version) {
	for ; v != nil; v = v.older {
		for _, finder := range t.finders {
			finder.forget(v)
		}
		t.versions.Free(v)
	}
}

// popVersion undoes push.
func (t *table) popVersion(row *record) {
	v := row.newest
	row.newest, v.older = v.older, nil
	t.dropVersions(v)
}

// copyBaseRow gives a preloaded row a record of its own in every index, so that
// it can be locked and changed.
func (t *table) copyBaseRow(n int) {
	t.use()
	var row *record
	for _, x := range t.indexes {
		r := t.db.newRecord(x, x.base.keyOfRow(n))
		if row == nil {
			row = r
		}
		r.row, r.inBase = row, true
		x.own.insert(r)
	}
	t.db.scratch = t.base.row(n, t.db.scratch)
	t.push(row, t.db.scratch, 0)
}

// use has the next Reset clear the table. Nothing changes in it before it is locked or has a finder.
func (t *table) use() {
	if !t.used {
		t.used, t.db.used = true, append(t.db.used, t)
	}
}
