package mysql

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// A finder is a secret index on one column. It lets the engine answer a full
// scan of a large table without making it. The simulated server knows nothing
// of it: the scan costs its full virtual time. A finder has a record for every
// version that is still kept, so it may offer too many rows but never too few.

// finder returns the column's finder, which is made on first use.
func (t *table) finder(column int) *index {
	for _, x := range t.finders {
		if x.Parts[0].Column == column {
			return x
		}
	}
	t.use()
	parts := []plan.Part{{Column: column, Collation: t.Columns[column].Type.Collation}}
	x := &index{Index: &plan.Index{Parts: slices.Concat(parts, t.Indexes[0].Parts)}, table: t, base: t.base.finder(column, parts)}
	for row := range t.indexes[0].own.all() {
		for v := row.newest; v != nil; v = v.older {
			x.note(row, v)
		}
	}
	t.finders = append(t.finders, x)
	return x
}

func (x *index) note(row *record, v *version) {
	if v.deleted {
		return
	}
	t := x.table
	t.key = plan.AppendKey(t.key[:0], x.Parts, v.values)
	r := x.own.find(t.key)
	if r == nil {
		r = t.db.newRecord(x, t.key)
		r.row = row
		x.own.insert(r)
	}
	r.uses++
}

func (x *index) forget(v *version) {
	if v.deleted {
		return
	}
	t := x.table
	t.key = plan.AppendKey(t.key[:0], x.Parts, v.values)
	r := x.own.find(t.key)
	if r.uses--; r.uses == 0 {
		x.own.remove(r)
		t.db.records.Free(r)
	}
}

// narrow replaces the scan's ranges with the keys of the rows that can match.
// It reports false, and changes nothing, if no filter rules out most rows.
func (sc *scan) narrow() bool {
	const few = 16
	var best *plan.Path
	fewest := sc.index.size / 4
	for i := 0; i < len(sc.source.Filters) && (best == nil || fewest > few); i++ {
		filter := &sc.source.Filters[i]
		if !sc.trial.Compute(&sc.c.env, filter) {
			continue
		}
		if n := sc.table.finder(filter.Index).count(sc.trial.List); n < fewest {
			best, fewest = filter, n
		}
	}
	if best == nil {
		return false
	}
	sc.trial.Compute(&sc.c.env, best)
	sc.ranges.Clear()
	for _, r := range sc.trial.List {
		sc.table.finder(best.Index).addRows(&sc.ranges, r)
	}
	sc.ranges.Sort()
	return true
}

// addRows adds the clustered key of each row that a finder has in a range.
func (x *index) addRows(rows *plan.Ranges, within plan.Range) {
	for i, end := x.base.seek(within.Low, 0), x.base.seek(within.High, 0); i < end; i++ {
		rows.AddKey(x.table.base.indexes[0].keyOfRow(x.base.spot(i).baseRow), true)
	}
	for p, end := x.own.seek(within.Low), x.own.seek(within.High); p != end; p = x.own.next(p) {
		rows.AddKey(x.own.at(p).row.key, true)
	}
}
