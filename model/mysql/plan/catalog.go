package plan

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// maxCached bounds the statement cache: some ORMs make up new text for every call.
const maxCached = 4096

// Catalog is a set of tables, and the statements compiled against it.
type Catalog struct {
	Tables []*Table // in order of creation
	Links  []*Link

	nextID    int
	omissions []omission
	defaults  map[string][]*ast.TableOption // of each database
	loading   bool                          // a schema is being read
	current   string                        // the database of its last USE
	separate  bool                          // connections choose a database, and so every table of the schema is in one

	mu     sync.RWMutex
	cached map[request]*Statement
}

type request struct{ database, sql string }

// Prepare compiles one statement, or returns it from the cache. With no database, it sees
// all of them as one.
func (c *Catalog) Prepare(database, sql string) (*Statement, error) {
	c.mu.RLock()
	st := c.cached[request{database, sql}]
	c.mu.RUnlock()
	if st != nil {
		return st, nil
	}
	st, err := compileOne(c, database, sql)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cached == nil || len(c.cached) >= maxCached {
		c.cached = map[request]*Statement{}
	}
	c.cached[request{database, sql}] = st
	return st, nil
}

// successor returns a copy that may be changed until it is shared.
func (c *Catalog) successor() *Catalog {
	next := &Catalog{
		Tables: slices.Clone(c.Tables), Links: c.Links, nextID: c.nextID, omissions: slices.Clone(c.omissions),
		defaults: map[string][]*ast.TableOption{}, loading: c.loading, current: c.current, separate: c.separate,
	}
	maps.Copy(next.defaults, c.defaults)
	return next
}

// Keeps reports whether the catalog has all the tables of an earlier one, unchanged.
func (c *Catalog) Keeps(earlier *Catalog) bool {
	return len(c.Tables) >= len(earlier.Tables) && slices.Equal(c.Tables[:len(earlier.Tables)], earlier.Tables)
}

// Table is a table's definition.
type Table struct {
	ID       int    // small, and kept when the table is altered
	Database string // that of the USE before it, if any
	Name     string
	Label    string // the name, with its database where that is needed to tell tables apart
	Columns  []Column
	// Indexes begins with the clustered index, and is in the order in which
	// InnoDB writes them.
	Indexes       []*Index
	AutoIncrement int   // the column, or -1
	FirstID       int64 // the first value that AUTO_INCREMENT gives
	// RowID is set if the table has no key to cluster by. Its rows then end in a
	// hidden number, which is not among Columns.
	RowID     bool
	Checks    []Check
	Generated []int // the columns
	// System tables are not stored: Fixed holds their rows.
	System bool
	Fixed  [][]value.Value

	definition     *definition
	foreignKeys    []foreignKey
	omittedIndexes []string
	unwritable     string // what writes would depend on, and is not simulated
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
	Name      string
	Type      value.Type
	NotNull   bool
	Default   Expr // may be nil
	OnUpdate  Expr // may be nil
	Generated Expr // on the row in slot 0; may be nil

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
