package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// maxAlternatives bounds the expansion of ANDs of ORs.
const maxAlternatives = 1024

// Path is a way to read a table through one index.
type Path struct {
	Index    int  // in Table.Indexes; for a filter, the column
	Ordered  bool // it yields rows in the order that the statement wants
	Backward bool
	Covering bool // the index holds every column that the statement reads
	Point    bool // it finds at most one row
	Whole    bool // it reads the whole index

	table        *Table
	parts        []Part
	uniqueParts  int // how many equalities single out a row; 0 if none do
	alternatives []search
}

// search is one way for a row to match: equalities on the first parts of the
// index, and bounds on the next.
type search struct {
	equalities []condition
	bounds     []condition
}

// condition compares a column with values that are known before the table is read.
type condition struct {
	column int
	kind   conditionKind
	bound  outcomes
	values []Expr
}

type conditionKind uint8

const (
	equalsOneOf conditionKind = iota
	equalsUnlessNull
	isNull
	bounded
	beginsLike
)

// requirement is what a statement asks of one table.
type requirement struct {
	*binding
	source     *Source
	conditions []ast.ExprNode
	given      []condition
	order      []ordering
	limited    bool
}

// choosePaths lists the indexes that can serve, the most promising first.
func (c *compiler) choosePaths(need requirement) {
	source, table := need.source, need.table
	if table.System {
		return
	}
	alternatives := [][]condition{need.given}
	for _, node := range need.conditions {
		alternatives = product(alternatives, c.alternatives(need.binding, node))
	}
	whole := need.path(0, nil)
	for _, i := range c.allowedIndexes(need.binding) {
		path := need.path(i, alternatives)
		switch {
		case !path.Whole:
			source.Paths = append(source.Paths, path)
		case path.Ordered && !whole.Ordered && (need.limited || path.Covering || len(need.hints) > 0):
			whole = path
		}
	}
	slices.SortStableFunc(source.Paths, func(a, b Path) int { return cmp.Compare(b.promise(), a.promise()) })
	source.Paths = append(source.Paths, whole)
	source.Filters = filters(table, alternatives)
}

func (p *Path) promise() int {
	switch {
	case p.Point:
		return 2
	case p.Ordered:
		return 1
	}
	return 0
}

func filters(table *Table, alternatives [][]condition) (paths []Path) {
	for i, column := range table.Columns {
		parts := []Part{{Column: i, Collation: column.Type.Collation}}
		if searches := searchesOf(parts, alternatives); searches != nil {
			paths = append(paths, Path{Index: i, table: table, parts: parts, alternatives: searches})
		}
	}
	return paths
}

// allowedIndexes applies USE, FORCE and IGNORE INDEX.
func (c *compiler) allowedIndexes(b *binding) (allowed []int) {
	var only, ignored []int
	restricted := false
	for _, hint := range b.hints {
		c.refuse(hint.HintScope != ast.HintForScan, "an index hint with FOR")
		named := &ignored
		if hint.HintType != ast.HintIgnore {
			named, restricted = &only, true
		}
		for _, name := range hint.IndexNames {
			i := slices.IndexFunc(b.table.Indexes, func(x *Index) bool { return strings.EqualFold(x.Name, name.O) })
			if i < 0 {
				panic(c.mistake(name.O, "table %s has no index %s", b.table.Name, name.O))
			}
			*named = append(*named, i)
		}
	}
	for i := range b.table.Indexes {
		if !slices.Contains(ignored, i) && (!restricted || slices.Contains(only, i)) {
			allowed = append(allowed, i)
		}
	}
	return allowed
}

func (need *requirement) path(i int, alternatives [][]condition) Path {
	index := need.table.Indexes[i]
	p := Path{Index: i, table: need.table, parts: index.Parts}
	if index.Unique {
		p.parts, p.uniqueParts = index.Parts[:index.Declared], index.Declared
	}
	p.alternatives = searchesOf(p.parts, alternatives)
	p.Whole = p.alternatives == nil
	p.Covering = !slices.ContainsFunc(need.used, func(column int) bool { return !index.Has(column) })
	fixed := p.fixedParts()
	p.Point = index.Unique && fixed == index.Declared &&
		!slices.ContainsFunc(p.alternatives[0].equalities, func(c condition) bool { return c.kind == isNull })
	p.Ordered, p.Backward = need.follows(index.Parts, fixed)
	if p.Point {
		p.Ordered, p.Backward = true, false
	}
	return p
}

// fixedParts counts the leading parts that can have only one value.
func (p *Path) fixedParts() (n int) {
	if len(p.alternatives) != 1 {
		return 0
	}
	for _, equality := range p.alternatives[0].equalities {
		if len(equality.values) > 1 {
			break
		}
		n++
	}
	return n
}

// follows reports whether an index, read in some direction, gives the wanted order.
func (need *requirement) follows(parts []Part, fixed int) (ordered, backward bool) {
	next := fixed
	for _, o := range need.order {
		isColumn := func(p Part) bool { return o.table == need.binding && p.Column == o.column && p.Prefix == 0 }
		switch {
		case slices.ContainsFunc(parts[:next], isColumn):
			continue
		case next == len(parts):
			return true, backward
		case !isColumn(parts[next]), next > fixed && backward != (o.descending != parts[next].Descending):
			return false, false
		}
		backward = o.descending != parts[next].Descending
		next++
	}
	return true, backward
}

// searchesOf returns nil unless every alternative narrows the first part.
func searchesOf(parts []Part, alternatives [][]condition) (searches []search) {
	for _, conditions := range alternatives {
		s := searchOf(parts, conditions)
		if len(s.equalities)+len(s.bounds) == 0 {
			return nil
		}
		searches = append(searches, s)
	}
	return searches
}

func searchOf(parts []Part, conditions []condition) (s search) {
	for _, part := range parts {
		i := slices.IndexFunc(conditions, func(c condition) bool { return c.column == part.Column && c.kind <= isNull })
		if i >= 0 {
			s.equalities = append(s.equalities, conditions[i])
			continue
		}
		for _, c := range conditions {
			if c.column == part.Column && part.Prefix == 0 && (c.kind == bounded || !part.Descending) {
				s.bounds = append(s.bounds, c)
			}
		}
		break
	}
	return s
}

// anyRow is the alternatives of a condition that no index can use.
var anyRow = [][]condition{nil}

// product is the AND of two lists of alternatives. Leaving a side out is safe:
// the search then finds more rows, which the WHERE clause rejects.
func product(a, b [][]condition) (both [][]condition) {
	const maxConditions = 64
	if len(a)*len(b) > maxAlternatives || len(a[0]) > maxConditions {
		return a
	}
	for _, x := range a {
		for _, y := range b {
			both = append(both, slices.Concat(x, y))
		}
	}
	return both
}

// alternatives returns an OR of ANDs that every row matching node satisfies.
func (c *compiler) alternatives(b *binding, node ast.ExprNode) [][]condition {
	if in, ok := node.(*ast.PatternInExpr); ok && in.Not {
		return anyRow
	}
	if expanded := c.expandRows(node); expanded != nil {
		node = expanded
	}
	switch n := node.(type) {
	case *ast.ParenthesesExpr:
		return c.alternatives(b, n.Expr)
	case *ast.BinaryOperationExpr:
		if n.Op == opcode.LogicAnd {
			return product(c.alternatives(b, n.L), c.alternatives(b, n.R))
		}
		if n.Op == opcode.LogicOr {
			if either := slices.Concat(c.alternatives(b, n.L), c.alternatives(b, n.R)); len(either) <= maxAlternatives {
				return either
			}
			return anyRow
		}
	}
	return [][]condition{c.conditions(b, node)}
}

func (c *compiler) conditions(b *binding, node ast.ExprNode) []condition {
	switch n := node.(type) {
	case *ast.BinaryOperationExpr:
		switch o := comparisons[n.Op]; o {
		case 0, less | greater:
		case equal:
			return append(c.condition(b, equalsOneOf, 0, n.L, n.R), c.condition(b, equalsOneOf, 0, n.R, n.L)...)
		default:
			return append(c.condition(b, bounded, o, n.L, n.R), c.condition(b, bounded, o.mirrored(), n.R, n.L)...)
		}
	case *ast.PatternInExpr:
		if n.Sel == nil {
			return c.condition(b, equalsOneOf, 0, n.Expr, n.List...)
		}
	case *ast.BetweenExpr:
		if !n.Not {
			return append(c.condition(b, bounded, greater|equal, n.Expr, n.Left), c.condition(b, bounded, less|equal, n.Expr, n.Right)...)
		}
	case *ast.IsNullExpr:
		if !n.Not {
			return c.condition(b, isNull, 0, n.Expr)
		}
	case *ast.PatternLikeOrIlikeExpr:
		if !n.Not && n.Escape == '\\' && c.operand(n.Expr).columnType().Kind == value.KindText {
			return c.condition(b, beginsLike, 0, n.Expr, n.Pattern)
		}
	}
	return nil
}

// condition returns nothing unless subject is a column of b and the values can
// be computed before b is read.
func (c *compiler) condition(b *binding, kind conditionKind, bound outcomes, subject ast.ExprNode, values ...ast.ExprNode) []condition {
	column := c.operand(subject)
	if column.table != b {
		return nil
	}
	found := condition{column: column.column, kind: kind, bound: bound}
	for _, o := range c.operands(values) {
		if o.uses&(1<<b.slot) != 0 || collationOf(column, o) != column.Collation {
			return nil
		}
		found.values = append(found.values, o.Eval)
	}
	return []condition{found}
}
