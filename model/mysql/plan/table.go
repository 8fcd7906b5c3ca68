package plan

import (
	"cmp"
	"errors"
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

func (c *compiler) constrain(table *Table, n *ast.Constraint) {
	if (key{Constraint: *n}).isIndex() && table.omitsIndex(n) {
		return
	}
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
		c.addForeignKey(table, n)
	default:
		panic(c.unsupported("the key " + excerpt(restore(n))))
	}
}

// omitsIndex leaves out an index that no simulated query can use. If it is unique, writes depend on it.
func (t *Table) omitsIndex(n *ast.Constraint) bool {
	if n.Tp != ast.ConstraintFulltext && (n.Option == nil || n.Option.Visibility != ast.IndexVisibilityInvisible) &&
		!slices.ContainsFunc(n.Keys, func(p *ast.IndexPartSpecification) bool { return p.Column == nil }) {
		return false
	}
	if n.Tp == ast.ConstraintUniq || n.Tp == ast.ConstraintUniqKey || n.Tp == ast.ConstraintUniqIndex {
		t.unwritable = "a unique index that is INVISIBLE or on an expression"
	}
	t.omittedIndexes = append(t.omittedIndexes, n.Name)
	return true
}

func (c *compiler) addCheck(table *Table, n *ast.Constraint) {
	if n.Name == "" {
		n.Name = table.definition.freeName("_chk_")
	}
	switch condition, err := c.rowExpr(table, n.Expr); {
	case !n.Enforced:
	case err != nil:
		table.unwritable = fmt.Sprintf("the CHECK %s, where %s", n.Name, err.Cause)
	default:
		table.Checks = append(table.Checks, Check{Name: n.Name, Condition: condition})
	}
}

// rowExpr compiles an expression of a table's definition, on the row in slot 0. It returns the
// mistake if the expression is valid and not simulated.
func (c *compiler) rowExpr(table *Table, node ast.ExprNode) (e Expr, unsupported *value.Mistake) {
	c.refuse(node.GetFlag()&ast.FlagHasSubquery != 0, "a subquery in a table's definition")
	own := newCompiler(c.catalog, c.database, c.source)
	own.scope = &scope{tables: []*binding{{name: table.Name, table: table}}}
	err := guard(func() { e = own.expr(node) })
	if unsupported, _ = errors.AsType[*value.Mistake](err); err != nil && !isUnsupported(err) {
		panic(unsupported)
	}
	return e, unsupported
}

func (c *compiler) addIndex(table *Table, name string, unique bool, n *ast.Constraint) *Index {
	c.refuse(len(table.Indexes) >= maxIndexes, fmt.Sprintf("a table of over %d indexes", maxIndexes))
	c.refuse(len(n.Keys) == 0 || len(n.Keys) > maxParts, fmt.Sprintf("an index of %d columns", len(n.Keys)))
	index := &Index{Name: name, Unique: unique, Declared: len(n.Keys)}
	for _, key := range n.Keys {
		index.Parts = append(index.Parts, c.part(table, key))
	}
	if name == "" {
		index.Name = table.freeIndexName(table.Columns[index.Parts[0].Column].Name)
	} else if table.hasIndex(name) {
		panic(c.reject(map[bool]int{true: 1068, false: 1061}[name == primaryName], name, "table %s has two keys named %s", table.Name, name))
	}
	n.Name = index.Name
	table.Indexes = append(table.Indexes, index)
	return index
}

func (c *compiler) part(table *Table, key *ast.IndexPartSpecification) Part {
	name := key.Column.Name.O
	i := table.Column(name)
	if i < 0 {
		panic(c.reject(1072, name, "table %s has no column %s to index", table.Name, name))
	}
	t := &table.Columns[i].Type
	part := Part{Column: i, Collation: t.Collation, Descending: key.Desc}
	switch {
	case key.Length > 0 && t.Kind == value.KindText:
		part.Prefix = key.Length
	case table.Columns[i].described.large:
		panic(c.reject(1170, name, "MySQL can't index the TEXT, BLOB or JSON column %s without a key length", name))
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
