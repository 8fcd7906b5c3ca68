package plan

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// maxGroupConcat is group_concat_max_len.
const maxGroupConcat = 1024

// groupConcat compiles the arguments of GROUP_CONCAT, of which the last is the separator.
func (c *compiler) groupConcat(a *Aggregate, n *ast.AggregateFuncExpr) {
	args := c.operands(n.Args)
	last := len(args) - 1
	a.argument, a.separator = args[0], args[last].Eval(nil).Text()
	if last > 1 {
		a.argument = textFunctions["concat"].of(args[:last], true)
	}
	if a.order = sorts(c.orderBy(n.Order, args[:last])); a.order == nil && a.distinct {
		a.order = []Sort{{Term: a.argument.Term}}
	}
}

// item returns v, and then the current row's values to sort by.
func (a *Aggregate) item(env *Env, v value.Value) []value.Value {
	item := []value.Value{v}
	for _, by := range a.order {
		item = append(item, by.Eval(env))
	}
	return item
}

func (a *Aggregate) concatenate(items [][]value.Value) value.Value {
	slices.SortStableFunc(items, func(x, y []value.Value) int { return CompareBy(a.order, x[1:], y[1:]) })
	s := items[0][0].Text()
	for _, item := range items[1:] {
		if len(s) < maxGroupConcat {
			s += a.separator + item[0].Text()
		}
	}
	if len(s) > maxGroupConcat {
		s = strings.ToValidUTF8(s[:maxGroupConcat], "")
	}
	return value.Text(s)
}

// CompareBy orders two lists of the values to sort by.
func CompareBy(order []Sort, a, b []value.Value) int {
	for i, by := range order {
		if c := by.Collation.Compare(a[i], b[i]); c != 0 {
			if by.Descending {
				return -c
			}
			return c
		}
	}
	return 0
}
