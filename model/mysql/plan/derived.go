package plan

import (
	"math"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// A subquery in FROM, and a UNION, are read as a table whose rows are worked out when first needed.

// anyQuery compiles a SELECT or a UNION.
func (c *compiler) anyQuery(node ast.Node, sought *operand) *Select {
	switch n := node.(type) {
	case *ast.SelectStmt:
		return c.queryFor(n, sought)
	case *ast.SubqueryExpr:
		return c.anyQuery(n.Query, sought)
	case *ast.SetOprStmt:
		c.refuse(n.With != nil, "WITH")
		return c.union(n.SelectList, n.OrderBy, n.Limit)
	case *ast.SetOprSelectList:
		return c.union(n, n.OrderBy, n.Limit)
	}
	panic(c.unsupported("this kind of subquery"))
}

// nested compiles a query inside another, which can use the names of the outer scope.
func (c *compiler) nested(node ast.Node, outer *scope, sought *operand) *Select {
	own, outerSlots, uses := c.scope, slotSet(1)<<c.slots-1, c.uses
	c.scope, c.uses = &scope{outer: outer}, 0
	query := c.anyQuery(node, sought)
	c.refuse(query.Locking.Locks(), "a locking clause in a subquery or a UNION")
	query.Once = c.uses&outerSlots == 0
	c.scope, c.uses = own, uses|c.uses&outerSlots
	return query
}

func (c *compiler) union(list *ast.SetOprSelectList, orderBy *ast.OrderByClause, limit *ast.Limit) *Select {
	c.refuse(list.With != nil, "WITH")
	distinct := 0
	for i, part := range list.Selects {
		if operator := operatorBefore(part); i > 0 && operator != nil {
			c.refuse(*operator != ast.Union && *operator != ast.UnionAll, operator.String())
			if *operator == ast.Union {
				distinct = i + 1
			}
		}
	}
	d := &draft{Select: &Select{}}
	c.selectAll(d, c.derive(list.Selects, distinct))
	d.order = c.orderBy(orderBy, d.outputs)
	d.finishOutputs()
	if limit != nil {
		d.Limit, d.Offset = c.count(limit.Count), c.count(limit.Offset)
	}
	return d.Select
}

func operatorBefore(part ast.Node) *ast.SetOprType {
	switch n := part.(type) {
	case *ast.SelectStmt:
		return n.AfterSetOperator
	case *ast.SetOprSelectList:
		return n.AfterSetOperator
	}
	return nil
}

// selectAll makes d the query SELECT * FROM b.
func (c *compiler) selectAll(d *draft, b *binding) {
	b.slot, c.scope.tables = c.newSlot(), append(c.scope.tables, b)
	d.add(b)
	for i, column := range b.table.Columns {
		d.output(column.Name, c.read(b, i))
	}
}

// derivation is the rows of several queries, one after another.
type derivation struct {
	parts      []*Select
	distinct   int // how many of the first parts repeat no row
	columns    []Column
	types      []FieldType
	slot       int // holds the rows, end to end
	correlated bool
}

func (c *compiler) derive(nodes []ast.Node, distinct int) *binding {
	d := &derivation{distinct: distinct}
	for _, node := range nodes {
		part := c.nested(node, c.scope.outer, nil)
		if len(d.parts) > 0 && len(part.Columns) != len(d.columns) {
			panic(c.mistake("UNION", "the queries of a UNION return %d and %d columns", len(d.columns), len(part.Columns)))
		}
		d.add(part)
		d.correlated = d.correlated || !part.Once
	}
	d.slot = c.newSlot()
	return &binding{table: &Table{System: true, Columns: d.columns}, types: d.types, cells: d.cells}
}

func (d *derivation) add(part *Select) {
	for i, field := range part.Fields {
		if len(d.parts) == 0 {
			d.columns, d.types = append(d.columns, Column{Name: field.Name}), append(d.types, field.FieldType)
		} else {
			d.types[i] = d.types[i].common(field.FieldType)
		}
		collation := &d.columns[i].Type.Collation
		*collation = collationOf(operand{Term: Term{Collation: *collation}}, operand{Term: part.Outputs[i]})
	}
	d.parts = append(d.parts, part)
}

func (d *derivation) cells(env *Env) []value.Value {
	if kept := env.Rows[d.slot]; kept != nil && !d.correlated {
		return kept
	}
	cells, seen := []value.Value{}, map[string]bool{}
	for i, part := range d.parts {
		for _, row := range env.Subquery(part, math.MaxInt) {
			start := len(cells)
			for j, v := range row {
				if len(d.parts) > 1 {
					v = d.types[j].widen(v)
				}
				cells = append(cells, v)
			}
			if i < d.distinct && d.repeats(seen, cells[start:]) {
				cells = cells[:start]
			}
		}
		if len(cells) > MaxCells {
			env.Fail(ErrTooManyCells)
		}
	}
	if env.Err == nil {
		env.Rows[d.slot] = cells
	}
	return cells
}

func (d *derivation) repeats(seen map[string]bool, row []value.Value) bool {
	var key []byte
	for i, v := range row {
		key = d.columns[i].Type.Collation.AppendKey(key, v)
	}
	before := len(seen)
	seen[string(key)] = true
	return len(seen) == before
}

// widen converts a value of one query of a UNION to the type of them all.
func (t FieldType) widen(v value.Value) value.Value {
	switch {
	case v.IsNull():
	case t.Code == mysql.TypeNewDecimal && t.Decimals < 30:
		number, _ := v.Number()
		return number.Round(int(t.Decimals))
	case t.Code == mysql.TypeVarString:
		return value.Text(v.Text())
	case t.Code == mysql.TypeDatetime && v.IsTime():
		return v.RoundTime(int(t.Decimals))
	}
	return v
}
