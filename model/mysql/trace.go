package mysql

import (
	"bytes"
	"slices"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

// maxSearches bounds those of one statement that are told apart. A join makes one for each outer row.
const maxSearches = 256

// maxTracedRows bounds the result of a subquery that a Search keeps. With more, it is in doubt.
const maxTracedRows = 16

// Tracer is told what each statement looks for and what it changes. Its Session is nil for a Peek.
type Tracer interface {
	Searched(s *Session, search Search)
	// Changed reports a write that is not committed yet, even if it leaves the row as it was.
	Changed(s *Session, write Change)
}

// Change is a write to one row.
type Change struct {
	Table, Key    string  // as in a RowImage
	Spelling      string  // of the key in this row, which Key has folded by its collation
	Before, After []Value // nil where there is no row
	NullInKey     string  // the column whose NULL keeps After out of a unique key, if one does
}

// Search is the rows of a table that a statement depends on, whether or not they exist.
type Search struct {
	Table   string
	Columns []plan.Column
	// Matches may be kept. In doubt it reports true.
	Matches func(row []Value) bool
	// Snapshot is the last commit that it sees, unless it sees the Newest.
	Snapshot uint64
	Newest   bool
}

// Trace sets the tracer, or with nil, ends the tracing.
func (db *Database) Trace(t Tracer) { db.tracer = t }

func (sc *scan) trace() {
	c, source := sc.c, sc.source
	search := Search{Table: sc.table.Label, Columns: sc.table.Columns, Snapshot: sc.view, Newest: sc.view >= latest}
	if c.searches++; c.searches <= maxSearches {
		search.Matches = conditionOf(source, &c.env, c.subqueryResults())
	} else if !sc.lumped {
		sc.lumped, search.Matches = true, func([]Value) bool { return true }
	} else {
		return
	}
	c.db.tracer.Searched(c.session, search)
}

// subqueryResults has those of a traced statement's subqueries that run once, as they come.
type subqueryResults map[*plan.Select][][]Value

func (c *connection) subqueryResults() subqueryResults {
	if c.results == nil {
		c.results = subqueryResults{}
	}
	return c.results
}

func (c *connection) traceSubquery(sel *plan.Select, rows [][]Value) {
	if len(rows) > maxTracedRows {
		return
	}
	kept := make([][]Value, len(rows))
	for i, row := range rows {
		kept[i] = slices.Clone(row)
	}
	c.subqueryResults()[sel] = kept
}

// conditionOf binds a source's condition to the arguments, the time and the outer rows of now.
func conditionOf(source *plan.Source, now *plan.Env, results subqueryResults) func([]Value) bool {
	env := &plan.Env{Args: slices.Clone(now.Args), Now: now.Now, Settings: now.Settings, Random: func() uint64 { return 0 }}
	for _, row := range now.Rows {
		env.Rows = append(env.Rows, slices.Clone(row))
	}
	env.Subquery = func(sel *plan.Select, _ int) [][]Value {
		rows, known := results[sel]
		if !known {
			env.Fail(errGone)
		}
		return rows
	}
	return func(row []Value) bool {
		env.Err, env.Rows[source.Slot] = nil, row
		return len(row) != source.Table.Width() || source.On.Holds(env) && (source.Outer || source.Where.Holds(env)) || env.Err != nil
	}
}

// trace reports the search for the new row's unique keys, but for those that the server has just made up.
func (in *insertion) trace() {
	t, row := in.table.Table, slices.Clone(in.row)
	for i, x := range t.Indexes {
		if !mustBeUnique(x, row) || i == 0 && t.RowID || in.rowID != 0 && x.Parts[0].Column == t.AutoIncrement {
			continue
		}
		key := plan.AppendKey(nil, x.Parts[:x.Declared], row)
		in.c.db.tracer.Searched(in.c.session, Search{Table: t.Label, Columns: t.Columns, Newest: true, Matches: func(other []Value) bool {
			return len(other) != len(row) || bytes.Equal(key, plan.AppendKey(nil, x.Parts[:x.Declared], other))
		}})
	}
}

func (c *connection) traceWrite(t *table, row *record, before, after []Value) {
	spelled := after
	if after == nil {
		spelled = before
	}
	c.db.tracer.Changed(c.session, Change{t.Label, row.rowName(), spellKey(t.Table, spelled, false), slices.Clone(before), slices.Clone(after), nullInKey(t.Table, after)})
}

func nullInKey(t *plan.Table, row []Value) string {
	for _, x := range t.Indexes {
		for _, part := range x.Parts[:x.Declared] {
			if x.Unique && row != nil && row[part.Column].IsNull() {
				return t.Columns[part.Column].Name
			}
		}
	}
	return ""
}
