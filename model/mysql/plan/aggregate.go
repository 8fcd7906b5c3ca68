package plan

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// Aggregate is a call of COUNT, SUM, AVG, MIN, MAX or GROUP_CONCAT.
type Aggregate struct {
	name     string
	argument operand
	distinct bool

	// Of GROUP_CONCAT.
	separator string
	order     []Sort
}

// Accumulator is the running state of an Aggregate. It starts as its zero value.
type Accumulator struct {
	count int64
	total value.Value
	items [][]value.Value
	seen  map[string]bool
}

func (c *compiler) aggregate(n *ast.AggregateFuncExpr) operand {
	name := strings.ToUpper(n.F)
	switch name {
	case "COUNT", "SUM", "AVG", "MIN", "MAX":
		c.refuse(len(n.Args) != 1, name+" of several values")
	case "GROUP_CONCAT":
	default:
		panic(c.mistake(n.F, "the function %s() is not supported", name))
	}
	query := c.scope.query
	if query == nil {
		panic(c.mistake(n.F, "%s() is allowed only in a select list, HAVING and ORDER BY, and not inside another aggregate", name))
	}
	c.scope.query = nil
	a := Aggregate{name: name, argument: c.operand(n.Args[0]), distinct: n.Distinct}
	if name == "GROUP_CONCAT" {
		c.groupConcat(&a, n)
	}
	c.scope.query = query
	if len(query.Aggregates) == 0 {
		query.Grouped, query.GroupSlot = true, c.newSlot()
	}
	query.Aggregates = append(query.Aggregates, a)
	return operand{typ: a.resultType(), Term: Term{Eval: cell(query.GroupSlot, len(query.Aggregates)-1), Collation: a.argument.Collation}}
}

// Add takes in the current row.
func (a *Aggregate) Add(env *Env, acc *Accumulator) {
	v := a.argument.Eval(env)
	if v.IsNull() || a.distinct && !acc.isNew(a.argument.Collation, v) {
		return
	}
	acc.count++
	switch a.name {
	case "SUM", "AVG":
		var err error
		if acc.count == 1 {
			acc.total = value.Int(0).Round(0)
		}
		if acc.total, err = value.Plus.Apply(acc.total, env.number(v)); err != nil {
			env.Fail(err)
		}
	case "GROUP_CONCAT":
		acc.items = append(acc.items, a.item(env, v))
	case "MIN", "MAX":
		if acc.count == 1 || (a.argument.Collation.Compare(v, acc.total) < 0) == (a.name == "MIN") {
			acc.total = v
		}
	}
}

func (acc *Accumulator) isNew(collation value.Collation, v value.Value) bool {
	if acc.seen == nil {
		acc.seen = map[string]bool{}
	}
	before := len(acc.seen)
	acc.seen[string(collation.AppendKey(nil, v))] = true
	return len(acc.seen) > before
}

// Result returns the aggregate of the rows taken in.
func (a *Aggregate) Result(acc *Accumulator) value.Value {
	switch {
	case a.name == "COUNT":
		return value.Int(acc.count)
	case acc.items != nil:
		return a.concatenate(acc.items)
	case a.name == "AVG" && acc.count > 0:
		mean, _ := value.Divide.Apply(acc.total, value.Int(acc.count)) // no larger than the total
		return mean
	default:
		return acc.total
	}
}
