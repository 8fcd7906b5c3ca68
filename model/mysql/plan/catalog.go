package plan

import (
	"slices"
	"strings"
	"sync"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// maxCached bounds the statement cache: some ORMs make up new text for every call.
const maxCached = 4096

// Catalog is a set of tables, and the statements compiled against it.
type Catalog struct {
	Tables []*Table // in order of creation

	mu     sync.RWMutex
	cached map[string]*Statement
}

// Prepare compiles one statement, or returns it from the cache.
func (c *Catalog) Prepare(sql string) (*Statement, error) {
	c.mu.RLock()
	st := c.cached[sql]
	c.mu.RUnlock()
	if st != nil {
		return st, nil
	}
	st, err := compileOne(c, sql)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cached == nil || len(c.cached) >= maxCached {
		c.cached = map[string]*Statement{}
	}
	c.cached[sql] = st
	return st, nil
}

// Table returns the named table, or nil. As on Linux, the name's case matters.
func (c *Catalog) Table(name string) *Table {
	for _, t := range c.Tables {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Table is a table's definition.
type Table struct {
	ID      int // its place in Catalog.Tables
	Name    string
	Columns []Column
	// Indexes begins with the clustered index, and is in the order in which
	// InnoDB writes them.
	Indexes       []*Index
	AutoIncrement int   // the column, or -1
	FirstID       int64 // the first value that AUTO_INCREMENT gives
	// RowID is set if the table has no key to cluster by. Its rows then end in a
	// hidden number, which is not among Columns.
	RowID  bool
	Checks []Check
	// System tables are not stored: Fixed holds their rows.
	System bool
	Fixed  [][]value.Value
}

// Width returns the length of a stored row.
func (t *Table) Width() int {
	if t.RowID {
		return len(t.Columns) + 1
	}
	return len(t.Columns)
}

// Column returns the position of the named column, or -1.
func (t *Table) Column(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Column is a column's definition.
type Column struct {
	Name     string
	Type     value.Type
	NotNull  bool
	Default  Expr // may be nil
	OnUpdate Expr // may be nil

	described description
}

// Check is a CHECK constraint on the row in slot 0.
type Check struct {
	Name      string
	Condition Expr
}

// Index is an index's definition.
type Index struct {
	Name   string
	Unique bool
	// Parts make up a record's key: the Declared ones, then the rest of the clustered key.
	Parts    []Part
	Declared int
}

// Part is one column of an index.
type Part struct {
	Column     int
	Collation  value.Collation
	Prefix     int // how many characters are indexed; 0 for all
	Descending bool
}

// AppendKey appends the key of a row in these parts.
func AppendKey(key []byte, parts []Part, row []value.Value) []byte {
	for i := range parts {
		key = parts[i].appendKey(key, row[parts[i].Column])
	}
	return key
}

func (p *Part) appendKey(key []byte, v value.Value) []byte {
	if p.Prefix > 0 && !v.IsNull() {
		v = value.Text(value.FirstRunes(v.Text(), p.Prefix))
	}
	start := len(key)
	key = p.Collation.AppendKey(key, v)
	if p.Descending {
		value.Invert(key[start:])
	}
	return key
}

// Differs reports whether two rows hold different values in the index's columns.
func (x *Index) Differs(a, b []value.Value) bool {
	for i := range x.Parts {
		if column := x.Parts[i].Column; a[column] != b[column] {
			return true
		}
	}
	return false
}

// Has reports whether the index holds the column.
func (x *Index) Has(column int) bool {
	return slices.ContainsFunc(x.Parts, func(p Part) bool { return p.Column == column })
}
