package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"
)

// written binds the one table that a statement writes, in slot 0.
func (c *compiler) written(refs *ast.TableRefsClause, d *draft) *binding {
	c.from(d, refs.TableRefs)
	b := d.needs[0].binding
	c.refuse(b.table.System, "writing to a subquery or to information_schema")
	return b
}

func (c *compiler) insert(n *ast.InsertStmt) *Insert {
	c.refuse(len(n.PartitionNames) > 0, "PARTITION")
	c.refuse(n.IgnoreErr && len(n.OnDuplicate) > 0, "IGNORE together with ON DUPLICATE KEY UPDATE")
	insert := &Insert{Table: c.written(n.Table, &draft{Select: &Select{}}).table, Ignore: n.IgnoreErr, Replace: n.IsReplace}
	c.newSlot()
	c.insertColumns(insert, n)
	own := c.scope
	c.scope = &scope{}
	if n.Select != nil {
		insert.Select = c.anyQuery(n.Select, nil)
		c.countValues(insert, len(insert.Select.Columns))
	}
	for _, row := range n.Lists {
		c.offset = max(c.offset, firstOffset(row))
		c.countValues(insert, len(row))
		values := make([]Expr, len(row))
		for i, node := range row {
			values[i] = c.valueOrDefault(node)
		}
		insert.Rows = append(insert.Rows, values)
	}
	c.scope, own.upsert = own, insert
	insert.OnDuplicate = c.assignments(n.OnDuplicate)
	return insert
}

func firstOffset(row []ast.ExprNode) int {
	if len(row) == 0 {
		return 0
	}
	return row[0].OriginTextPosition()
}

func (c *compiler) insertColumns(insert *Insert, n *ast.InsertStmt) {
	for _, name := range n.Columns {
		column := c.target(name)
		if slices.Contains(insert.Columns, column) {
			panic(c.mistake(name.Name.O, "column %s is named twice", name.Name.O))
		}
		insert.Columns = append(insert.Columns, column)
	}
	all := len(n.Columns) == 0 && (len(n.Lists) == 0 || len(n.Lists[0]) > 0)
	for i := range insert.Table.Columns {
		if all {
			insert.Columns = append(insert.Columns, i)
		} else if !slices.Contains(insert.Columns, i) {
			insert.Omitted = append(insert.Omitted, i)
		}
	}
}

func (c *compiler) countValues(insert *Insert, values int) {
	if values != len(insert.Columns) {
		panic(c.mistake("", "INSERT INTO %s has %d values for %d columns", insert.Table.Name, values, len(insert.Columns)))
	}
}

func (c *compiler) valueOrDefault(node ast.ExprNode) Expr {
	if n, ok := node.(*ast.DefaultExpr); ok && n.Name == nil {
		return nil
	}
	if n, ok := node.(*driver.ValueExpr); ok { // a dump has millions, and the planner need know nothing of them
		return constant(c.literal(n))
	}
	return c.expr(node)
}

func (c *compiler) assignments(list []*ast.Assignment) (set []Assignment) {
	for _, a := range list {
		set = append(set, Assignment{Column: c.target(a.Column), Value: c.valueOrDefault(a.Expr)})
	}
	return set
}

func (c *compiler) update(n *ast.UpdateStmt) Action {
	c.refuse(n.IgnoreErr, "UPDATE IGNORE")
	c.refuse(n.With != nil, "WITH")
	if isJoin(n.TableRefs) {
		return c.joinedUpdate(n)
	}
	update := c.matching(n.TableRefs, n.Where, n.Order, n.Limit)
	update.Set = c.assignments(n.List)
	return update
}

func (c *compiler) delete(n *ast.DeleteStmt) Action {
	c.refuse(n.IgnoreErr, "DELETE IGNORE")
	c.refuse(n.With != nil, "WITH")
	if n.IsMultiTable {
		return c.joinedDelete(n)
	}
	return c.matching(n.TableRefs, n.Where, n.Order, n.Limit)
}

// matching compiles the search for the rows to update or delete.
func (c *compiler) matching(refs *ast.TableRefsClause, where ast.ExprNode, orderBy *ast.OrderByClause, limit *ast.Limit) *Update {
	d := &draft{Select: &Select{}}
	b := c.written(refs, d)
	c.scope.written = b.table
	c.where(d, where)
	need := d.needs[0]
	need.order, need.limited = c.orderBy(orderBy, nil), limit != nil
	for i := range b.table.Columns {
		c.read(b, i)
	}
	c.choosePaths(need)
	update := &Update{Source: need.source, Order: sorts(need.order)}
	if limit != nil {
		update.Limit = c.count(limit.Count)
	}
	return update
}
