package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// InnoDB's limits on a table, and ours on a schema.
const (
	maxColumns = 1017
	maxIndexes = 64
	maxParts   = 16
	maxTables  = 4096
)

const (
	primaryName = "PRIMARY"
	rowIDName   = "GEN_CLUST_INDEX"
)

func (c *compiler) createTable(n *ast.CreateTableStmt) *Table {
	c.refuse(n.TemporaryKeyword != ast.TemporaryNone, "TEMPORARY")
	c.refuse(n.ReferTable != nil, "CREATE TABLE LIKE")
	c.refuse(n.Select != nil, "CREATE TABLE AS SELECT")
	c.refuse(n.Partition != nil, "PARTITION")
	c.refuse(len(c.params) > 0, "a ? in CREATE TABLE")
	c.refuse(len(n.Cols) == 0 || len(n.Cols) > maxColumns, fmt.Sprintf("a table of %d columns", len(n.Cols)))
	c.refuse(len(c.catalog.Tables) >= maxTables, fmt.Sprintf("a schema of over %d tables", maxTables))
	table := &Table{ID: len(c.catalog.Tables), Name: n.Table.Name.O, AutoIncrement: -1, FirstID: 1}
	collation := c.tableOptions(table, n.Options)
	var constraints []*ast.Constraint
	for _, definition := range n.Cols {
		constraints = append(constraints, c.addColumn(table, definition, collation)...)
	}
	for _, constraint := range append(constraints, n.Constraints...) {
		c.constrain(table, constraint)
	}
	if auto := table.AutoIncrement; auto >= 0 && !slices.ContainsFunc(table.Indexes, func(x *Index) bool { return x.Parts[0].Column == auto }) {
		panic(c.mistake("AUTO_INCREMENT", "the AUTO_INCREMENT column must be the first column of a key"))
	}
	table.arrangeIndexes()
	return table
}

// tableOptions returns the table's collation. Options that bear only on storage are passed over.
func (c *compiler) tableOptions(table *Table, options []*ast.TableOption) value.Collation {
	var charset, collate string
	for _, option := range options {
		switch option.Tp {
		case ast.TableOptionEngine:
			if !strings.EqualFold(option.StrValue, "InnoDB") {
				panic(c.mistake(option.StrValue, "the engine %s is not supported, only InnoDB", option.StrValue))
			}
		case ast.TableOptionCharset:
			charset = option.StrValue
		case ast.TableOptionCollate:
			collate = option.StrValue
		case ast.TableOptionAutoIncrement:
			table.FirstID = max(int64(option.UintValue), 1)
		default:
		}
	}
	return c.collation(charset, collate, value.Collation{})
}

func (c *compiler) constrain(table *Table, n *ast.Constraint) {
	switch n.Tp {
	case ast.ConstraintPrimaryKey:
		index := c.addIndex(table, primaryName, true, n)
		for _, part := range index.Parts {
			c.refuse(part.Prefix > 0, "a primary key on a prefix")
			table.Columns[part.Column].NotNull = true
		}
	case ast.ConstraintUniq, ast.ConstraintUniqKey, ast.ConstraintUniqIndex:
		c.addIndex(table, n.Name, true, n)
	case ast.ConstraintKey, ast.ConstraintIndex:
		c.addIndex(table, n.Name, false, n)
	case ast.ConstraintCheck:
		c.addCheck(table, n)
	case ast.ConstraintForeignKey:
		panic(c.mistake("REFERENCES", "FOREIGN KEY is not supported: leave it out (in GORM, set DisableForeignKeyConstraintWhenMigrating)"))
	default:
		panic(c.mistake("FULLTEXT", "a FULLTEXT, SPATIAL or VECTOR index is not supported"))
	}
}

func (c *compiler) addCheck(table *Table, n *ast.Constraint) {
	c.refuse(n.Expr.GetFlag()&ast.FlagHasSubquery != 0 || len(c.params) > 0, "a subquery or a ? in CHECK")
	c.scope = &scope{tables: []*binding{{name: table.Name, table: table}}}
	check := Check{Name: cmp.Or(n.Name, fmt.Sprintf("%s_chk_%d", table.Name, len(table.Checks)+1)), Condition: c.expr(n.Expr)}
	c.scope = &scope{}
	if n.Enforced {
		table.Checks = append(table.Checks, check)
	}
}

func (c *compiler) addIndex(table *Table, name string, unique bool, n *ast.Constraint) *Index {
	c.refuse(n.Option != nil && n.Option.Visibility == ast.IndexVisibilityInvisible, "INVISIBLE")
	c.refuse(len(table.Indexes) >= maxIndexes, fmt.Sprintf("a table of over %d indexes", maxIndexes))
	c.refuse(len(n.Keys) == 0 || len(n.Keys) > maxParts, fmt.Sprintf("an index of %d columns", len(n.Keys)))
	index := &Index{Name: name, Unique: unique, Declared: len(n.Keys)}
	for _, key := range n.Keys {
		index.Parts = append(index.Parts, c.part(table, key))
	}
	if name == "" {
		index.Name = table.freeIndexName(table.Columns[index.Parts[0].Column].Name)
	} else if table.hasIndex(name) {
		panic(c.mistake(name, "table %s has two keys named %s", table.Name, name))
	}
	table.Indexes = append(table.Indexes, index)
	return index
}

func (c *compiler) part(table *Table, key *ast.IndexPartSpecification) Part {
	c.refuse(key.Column == nil, "an index on an expression")
	name := key.Column.Name.O
	i := table.Column(name)
	if i < 0 {
		panic(c.mistake(name, "table %s has no column %s to index", table.Name, name))
	}
	t := &table.Columns[i].Type
	part := Part{Column: i, Collation: t.Collation, Descending: key.Desc}
	switch {
	case key.Length > 0 && t.Kind == value.KindText:
		part.Prefix = key.Length
	case table.Columns[i].described.large:
		panic(c.mistake(name, "MySQL can't index the TEXT, BLOB or JSON column %s without a key length", name))
	}
	return part
}

func (t *Table) hasIndex(name string) bool {
	return slices.ContainsFunc(t.Indexes, func(x *Index) bool { return strings.EqualFold(x.Name, name) })
}

func (t *Table) freeIndexName(column string) string {
	name := column
	for i := 2; t.hasIndex(name) || strings.EqualFold(name, primaryName); i++ {
		name = fmt.Sprintf("%s_%d", column, i)
	}
	return name
}

// The order of a table's indexes, as in the server's sort_keys.
const (
	rankPrimary = iota
	rankClusterable
	rankUnique
	rankPlain
)

func (t *Table) rank(x *Index) int {
	switch {
	case x.Name == primaryName:
		return rankPrimary
	case !x.Unique:
		return rankPlain
	case slices.ContainsFunc(x.Parts[:x.Declared], func(p Part) bool { return !t.Columns[p.Column].NotNull || p.Prefix > 0 }):
		return rankUnique
	}
	return rankClusterable
}

// arrangeIndexes picks the clustered index and ends every other key with its columns.
func (t *Table) arrangeIndexes() {
	if t.RowID {
		t.Indexes = t.Indexes[1:]
	}
	slices.SortStableFunc(t.Indexes, func(a, b *Index) int { return cmp.Compare(t.rank(a), t.rank(b)) })
	t.RowID = len(t.Indexes) == 0 || t.rank(t.Indexes[0]) > rankClusterable
	if t.RowID {
		t.Indexes = slices.Insert(t.Indexes, 0, &Index{Name: rowIDName, Unique: true, Parts: []Part{{Column: len(t.Columns)}}, Declared: 1})
	}
	for _, x := range t.Indexes {
		x.Parts = x.Parts[:x.Declared]
		for _, part := range t.Indexes[0].Parts {
			if !slices.ContainsFunc(x.Parts, func(p Part) bool { return p.Column == part.Column && p.Prefix == 0 }) {
				x.Parts = append(x.Parts, part)
			}
		}
	}
}
