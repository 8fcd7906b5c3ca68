package plan

import (
	"math"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// subquery is a compiled query inside an expression.
type subquery struct {
	*Select
	slot int // holds the first column of its last result
}

func (c *compiler) subquery(node ast.ExprNode, sought *operand) subquery {
	return subquery{Select: c.nested(node, c.scope, sought), slot: c.newSlot()}
}

// values returns the first column of at most limit rows.
func (s subquery) values(env *Env, limit int) []value.Value {
	kept := env.Rows[s.slot]
	if kept != nil && s.Once {
		return kept
	}
	if kept == nil {
		kept = []value.Value{}
	}
	kept = kept[:0]
	for _, row := range env.Subquery(s.Select, limit) {
		kept = append(kept, row[0])
	}
	if env.Err == nil {
		env.Rows[s.slot] = kept
	}
	return kept
}

func (c *compiler) exists(node ast.ExprNode) Expr {
	sub := c.subquery(node, nil)
	return func(env *Env) value.Value { return value.Bool(len(sub.values(env, 1)) > 0) }
}

func (c *compiler) scalar(n *ast.SubqueryExpr) operand {
	sub := c.oneColumn(c.subquery(n, nil))
	return operand{typ: sub.Fields[0].computedType(), Term: Term{Collation: sub.Outputs[0].Collation, Eval: func(env *Env) value.Value {
		switch values := sub.values(env, 2); len(values) {
		case 0:
			return value.Null
		case 1:
			return values[0]
		default:
			return env.Fail(value.Errorf(1242, "Subquery returns more than 1 row"))
		}
	}}}
}

// inSubquery hands the subject to the subquery, so that it can use an index on
// its column, as MySQL's rewriting of IN to EXISTS does.
func (c *compiler) inSubquery(subject operand, node ast.ExprNode) Expr {
	slot := c.newSlot()
	sought := operand{Term: Term{Eval: cell(slot, 0), Collation: subject.Collation}, uses: 1 << slot}
	sub := c.oneColumn(c.subquery(node, &sought))
	collation := collationOf(subject, operand{Term: sub.Outputs[0]})
	return func(env *Env) value.Value {
		v, found := subject.Eval(env), value.Bool(false)
		env.Rows[slot] = append(env.Rows[slot][:0], v)
		values := sub.values(env, math.MaxInt)
		for i := 0; i < len(values) && !found.IsTrue(); i++ {
			found = combine(true, found, equal.test(env, collation, v, values[i]))
		}
		return found
	}
}

func (c *compiler) oneColumn(sub subquery) subquery {
	if len(sub.Columns) != 1 {
		panic(c.mistake("", "this subquery must return one column, and returns %d", len(sub.Columns)))
	}
	return sub
}

// seek narrows the subquery of an IN to the value sought, if it can. A NULL in
// its column would change the answer, so that column must have none.
func (d *draft) seek(sought operand) bool {
	if len(d.needs) != 1 || d.Grouped || d.Limit != nil {
		return false
	}
	need, column := &d.needs[0], d.outputs[0]
	if column.table != need.binding || !need.table.Columns[column.column].NotNull || collationOf(column, sought) != column.Collation {
		return false
	}
	need.given = []condition{{column: column.column, kind: equalsUnlessNull, values: []Expr{sought.Eval}}}
	return true
}
