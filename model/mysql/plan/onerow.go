package plan

import "github.com/pingcap/tidb/pkg/parser/ast"

// AlwaysHasRow reports whether a query gives its answer in one row, also where it finds
// nothing, as SELECT COUNT(*) and SELECT EXISTS do. Its tables need not exist.
func AlwaysHasRow(sql string) bool {
	sources, err := parse(sql)
	if err != nil || len(sources) != 1 {
		return false
	}
	n, is := sources[0].node.(*ast.SelectStmt)
	if !is || n.Fields == nil || n.GroupBy != nil || n.Having != nil {
		return false
	}
	var list selectList
	n.Fields.Accept(&list)
	return list.hasAggregate || list.hasSubquery && n.From == nil && n.Where == nil
}

// selectList looks through one, and not into its subqueries.
type selectList struct{ hasAggregate, hasSubquery bool }

func (l *selectList) Enter(n ast.Node) (node ast.Node, skipChildren bool) {
	_, isAggregate := n.(*ast.AggregateFuncExpr)
	_, isSubquery := n.(*ast.SubqueryExpr)
	l.hasAggregate, l.hasSubquery = l.hasAggregate || isAggregate, l.hasSubquery || isSubquery
	return n, isSubquery
}

func (l *selectList) Leave(n ast.Node) (node ast.Node, ok bool) { return n, true }
