package mysql

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Limits on the rows with which a table starts.
const (
	maxBaseRows     = 10_000_000
	maxBaseKeyBytes = 1 << 30
	maxPatternBytes = 1024
)

// template makes numbered rows.
type template struct {
	rows     int
	fixed    []Value
	numbered []numberedColumn
}

// numberedColumn is a pattern's pieces joined by the row's number, or else that number plus an offset.
type numberedColumn struct {
	column int
	pieces []string
	offset int64
}

// Preload adds rows to those with which a table starts. Each of columns gives a
// column's text, in which {n} stands for the row's number, from 1. The other
// columns take their defaults. Call it before the schema is shared or used.
func (s *Schema) Preload(table string, rows int, columns map[string]string) error {
	definition, err := s.catalog.Table(table)
	if err != nil {
		return err
	}
	if definition == nil {
		return value.Mistakef("there is no table %s to preload", table)
	}
	base, err := s.tables[definition.ID].extended(rows, columns, s.start)
	if err != nil {
		return value.Mistakef("preloading %s: %s", table, cause(err))
	}
	s.tables[definition.ID] = base
	return nil
}

// cause returns an error's text without a line number.
func cause(err error) string {
	if mistake, ok := errors.AsType[*Mistake](err); ok {
		return mistake.Cause
	}
	return err.Error()
}

func (b *baseTable) extended(rows int, columns map[string]string, now time.Duration) (*baseTable, error) {
	if rows < 0 || rows > maxBaseRows-b.count {
		return nil, fmt.Errorf("a table may start with 0 to %d rows", maxBaseRows)
	}
	t, err := b.template(rows, columns, now)
	if err != nil {
		return nil, err
	}
	next := &baseTable{
		Table: b.Table, rows: b.rows, templates: append(slices.Clip(b.templates), t),
		count: b.count, lastID: b.lastID, lastRow: b.lastRow + int64(rows),
	}
	for _, x := range b.indexes {
		next.indexes = append(next.indexes, x.clone())
	}
	env := &plan.Env{Rows: make([][]Value, 1)}
	for n := 1; n <= rows; n++ {
		if env.Rows[0], err = t.row(b.Table, n, env.Rows[0]); err == nil {
			err = cmp.Or(check(b.Table, env), next.index(env.Rows[0]))
		}
		if err != nil {
			return nil, fmt.Errorf("row %d: %s", n, cause(err))
		}
	}
	return next, next.finish()
}

func (b *baseTable) template(rows int, columns map[string]string, now time.Duration) (template, error) {
	patterns := map[int]string{}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		if b.Column(name) < 0 {
			return template{}, fmt.Errorf("there is no column %s", name)
		}
		patterns[b.Column(name)] = columns[name]
	}
	t := template{rows: rows, fixed: make([]Value, b.Width())}
	for i := range b.Columns {
		var err error
		switch pattern, given := patterns[i]; {
		case strings.Contains(pattern, "{n}") && len(pattern) > maxPatternBytes:
			err = fmt.Errorf("a text with {n} may be at most %d bytes long", maxPatternBytes)
		case strings.Contains(pattern, "{n}"):
			t.numbered = append(t.numbered, numberedColumn{column: i, pieces: strings.Split(pattern, "{n}")})
		case given:
			t.fixed[i], err = store(&b.Columns[i], Text(pattern))
		case i == b.AutoIncrement:
			t.numbered = append(t.numbered, numberedColumn{column: i, offset: b.lastID})
		default:
			env := &plan.Env{Now: now}
			t.fixed[i], err = defaultOf(&b.Columns[i], env)
			err = cmp.Or(env.Err, err)
		}
		if err != nil {
			return t, err
		}
	}
	if b.RowID {
		t.numbered = append(t.numbered, numberedColumn{column: len(b.Columns), offset: b.lastRow})
	}
	return t, nil
}

// row writes the nth row over dst.
func (t *template) row(table *plan.Table, n int, dst []Value) (_ []Value, err error) {
	dst = append(dst[:0], t.fixed...)
	for _, c := range t.numbered {
		v := Int(c.offset + int64(n))
		if len(c.pieces) > 2 || len(c.pieces) == 2 && (c.pieces[0] != "" || c.pieces[1] != "") {
			v = Text(strings.Join(c.pieces, strconv.Itoa(n)))
		}
		if c.column < len(table.Columns) {
			if v, err = store(&table.Columns[c.column], v); err != nil {
				return nil, err
			}
		}
		dst[c.column] = v
	}
	if table.Generated != nil {
		err = generate(table, &plan.Env{Rows: [][]Value{dst}})
	}
	return dst, err
}

// index adds the next row's keys.
func (b *baseTable) index(row []Value) error {
	b.count++
	if b.AutoIncrement >= 0 {
		b.lastID = max(b.lastID, row[b.AutoIncrement].Int())
	}
	size := 0
	for i, x := range b.indexes {
		x.append(b.Indexes[i].Parts, row)
		size += len(x.keys)
	}
	if size > maxBaseKeyBytes {
		return fmt.Errorf("the table's keys pass the limit of %d MiB", maxBaseKeyBytes>>20)
	}
	return nil
}

// finish sorts the indexes, and checks the unique ones.
func (b *baseTable) finish() error {
	for i, x := range b.indexes {
		x.sort()
		if definition := b.Indexes[i]; definition.Unique {
			if row := b.firstDuplicate(definition, x); row != nil {
				return duplicate(b.Table, definition, row)
			}
		}
	}
	return nil
}

func (b *baseTable) firstDuplicate(definition *plan.Index, x *baseIndex) []Value {
	var row []Value
	var key []byte
	for i := 1; i < x.len(); i++ {
		if definition.Declared == len(definition.Parts) && !bytes.Equal(x.key(i), x.key(i-1)) {
			continue
		}
		row = b.row(x.spot(i).baseRow, row)
		key = plan.AppendKey(key[:0], definition.Parts[:definition.Declared], row)
		if bytes.HasPrefix(x.key(i-1), key) && mustBeUnique(definition, row) {
			return row
		}
	}
	return nil
}
