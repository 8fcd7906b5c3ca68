package plan

import (
	"maps"
	"slices"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// show compiles a SHOW statement as a query on a table made for it.
func (c *compiler) show(n *ast.ShowStmt) *Select {
	table, cells := c.shown(n)
	d := &draft{Select: &Select{}}
	c.selectAll(d, &binding{table: table, cells: cells})
	if n.Pattern != nil {
		n.Pattern.Expr = &ast.ColumnNameExpr{Name: &ast.ColumnName{Name: ast.NewCIStr(table.Columns[0].Name)}}
		c.where(d, n.Pattern)
	}
	c.where(d, n.Where)
	d.finishOutputs()
	return d.Select
}

func (c *compiler) shown(n *ast.ShowStmt) (table *Table, cells func(*Env) []value.Value) {
	var rows [][]value.Value
	switch {
	case n.Tp == ast.ShowVariables:
		return systemTable("", "Variable_name Value", nil), showVariables(n.GlobalScope)
	case n.Tp == ast.ShowWarnings && !n.CountWarningsOrErrors:
		return systemTable("", "Level Code Message", nil), nil
	case n.Tp == ast.ShowDatabases:
		return systemTable("", "Database", [][]value.Value{{value.Text(c.databaseName())}}), nil
	case n.Tp != ast.ShowTables:
		panic(c.mistake("", "the statement %q is not supported", c.opening()))
	}
	for _, t := range c.catalog.tablesIn(c.database) {
		rows = append(rows, []value.Value{value.Text(t.Name), value.Text("BASE TABLE")})
	}
	slices.SortFunc(rows, func(a, b []value.Value) int { return value.Collation{Binary: true}.Compare(a[0], b[0]) })
	columns := "Tables_in_" + c.databaseName()
	if n.Full {
		columns += " Table_type"
	}
	return systemTable("", columns, rows), nil
}

func showVariables(global bool) func(*Env) []value.Value {
	names := slices.Sorted(maps.Keys(variables))
	return func(env *Env) (cells []value.Value) {
		settings := env.Settings
		if global {
			settings = DefaultSettings()
		}
		for _, name := range names {
			cells = append(cells, value.Text(name), variables[name].shown(&settings))
		}
		return cells
	}
}

// keywords are the parser's, and so say which names this server needs quoted.
func keywords() (rows [][]value.Value) {
	for _, keyword := range parser.Keywords {
		rows = append(rows, []value.Value{value.Text(keyword.Word), value.Bool(keyword.Reserved)})
	}
	return rows
}
