package plan

import (
	"errors"
	"strconv"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// operand is a compiled expression, with what the planner needs to know of it.
type operand struct {
	Term
	typ    FieldType
	uses   slotSet
	table  *binding // set if it is a bare column
	column int
}

func (o operand) columnType() *value.Type {
	if o.table == nil {
		return &value.Type{}
	}
	return &o.table.table.Columns[o.column].Type
}

func computed(e Expr) operand { return operand{Term: Term{Eval: e}} }

func (o operand) as(t FieldType) operand {
	o.typ = t
	return o
}

func constant(v value.Value) Expr { return func(*Env) value.Value { return v } }

// collationOf returns the collation under which operands meet: a column's wins
// over a literal's, and a binary one over any other.
func collationOf(operands ...operand) (c value.Collation) {
	for _, o := range operands {
		c.Binary = c.Binary || o.Collation.Binary
		c.PadSpace = c.PadSpace || o.Collation.PadSpace
	}
	return c
}

// operand compiles an expression, once however often it is asked for.
func (c *compiler) operand(n ast.ExprNode) operand {
	o, ok := c.compiled[n]
	if !ok {
		uses, offset := c.uses, c.offset
		c.uses, c.offset = 0, max(n.OriginTextPosition(), offset)
		o = c.translate(n)
		if o.typ == (FieldType{}) {
			o.typ = c.infer(n, o.Eval)
		}
		o.uses |= c.uses
		c.compiled[n] = o
		c.uses, c.offset = uses, offset
	}
	c.uses |= o.uses
	return o
}

func (c *compiler) operands(nodes []ast.ExprNode) []operand {
	operands := make([]operand, len(nodes))
	for i, n := range nodes {
		operands[i] = c.operand(n)
	}
	return operands
}

func (c *compiler) expr(n ast.ExprNode) Expr { return c.operand(n).Eval }

func (c *compiler) translate(node ast.ExprNode) operand {
	switch n := node.(type) {
	case *driver.ParamMarkerExpr:
		i := n.Order
		return computed(func(env *Env) value.Value { return env.Args[i] })
	case *driver.ValueExpr:
		return computed(constant(c.literal(n)))
	case *ast.ColumnNameExpr:
		return c.column(n.Name)
	case *ast.ParenthesesExpr:
		return c.operand(n.Expr)
	case *ast.BinaryOperationExpr:
		return computed(c.binary(n))
	case *ast.UnaryOperationExpr:
		return computed(c.unary(n))
	case *ast.CaseExpr:
		return computed(c.caseOf(n))
	case *ast.FuncCallExpr:
		return c.call(n)
	case *ast.FuncCastExpr:
		return c.cast(n)
	case *ast.AggregateFuncExpr:
		return c.aggregate(n)
	case *ast.ValuesExpr:
		c.refuse(c.scope.upsert == nil, "VALUES() outside ON DUPLICATE KEY UPDATE")
		return computed(c.scope.upsert.Table.cell(1, c.target(n.Column.Name)))
	case *ast.VariableExpr:
		return computed(c.variable(n))
	case *ast.SubqueryExpr:
		return c.scalar(n)
	default:
		return computed(c.predicate(node))
	}
}

func (c *compiler) literal(n *driver.ValueExpr) value.Value {
	var digits string
	switch n.Kind() {
	case driver.KindNull:
		return value.Null
	case driver.KindInt64:
		return value.Int(n.GetInt64())
	case driver.KindString, driver.KindBytes:
		return value.Text(n.GetString())
	case driver.KindUint64:
		digits = strconv.FormatUint(n.GetUint64(), 10)
	case driver.KindBinaryLiteral:
		return value.BinaryLiteral(n.GetBinaryLiteral().ToString())
	default:
		digits = restore(n)
	}
	v, whole := value.Text(digits).Number()
	c.refuse(!whole, "the number "+excerpt(digits))
	return v
}

var arithmetic = map[opcode.Op]value.Operator{
	opcode.Plus: value.Plus, opcode.Minus: value.Minus, opcode.Mul: value.Times,
	opcode.Div: value.Divide, opcode.IntDiv: value.DivideWhole, opcode.Mod: value.Remainder,
}

func (c *compiler) binary(n *ast.BinaryOperationExpr) Expr {
	if expanded := c.expandRows(n); expanded != nil {
		return c.expr(expanded)
	}
	left, right := c.operand(n.L), c.operand(n.R)
	if op, ok := arithmetic[n.Op]; ok {
		return calculate(op, left.scalar().Eval, right.scalar().Eval, isUnsigned(left) || isUnsigned(right))
	}
	if outcomes, ok := comparisons[n.Op]; ok {
		if left.isExtracted() || right.isExtracted() {
			return jsonComparison(outcomes, left, right)
		}
		c.wantsTime(left, n.R)
		c.wantsTime(right, n.L)
		return comparison(outcomes, left, right)
	}
	if op, ok := bitOperators[n.Op]; ok {
		return bitwise(op, left, right)
	}
	switch n.Op {
	case opcode.LogicAnd:
		return connective(false, left.Eval, right.Eval)
	case opcode.LogicOr:
		return connective(true, left.Eval, right.Eval)
	case opcode.LogicXor:
		return comparison(less|greater, computed(negatedIf(true, left.Eval)), computed(negatedIf(true, right.Eval)))
	case opcode.NullEQ:
		return nullSafeEqual(left, right)
	default:
		panic(c.unsupported("the operator in " + excerpt(restore(n))))
	}
}

func isUnsigned(o operand) bool {
	return o.columnType().Unsigned && o.columnType().Kind == value.KindInt
}

// calculate applies an operator. With an unsigned operand a negative integer is
// an error, which is what stops an unsigned stock count at zero.
func calculate(op value.Operator, left, right Expr, unsigned bool) Expr {
	unsigned = unsigned && op != value.Remainder
	return func(env *Env) value.Value {
		a, b := left(env), right(env)
		if a.IsNull() || b.IsNull() {
			return value.Null
		}
		result, err := op.Apply(env.number(a), env.number(b))
		if unsigned && err != nil && a.Kind() == value.KindInt && b.Kind() == value.KindInt && op <= value.Times {
			result, err = op.Apply(a.Round(0), b) // it may yet fit 64 bits
		}
		switch {
		case err != nil && (env.Strict || !errors.Is(err, value.ErrDivisionByZero)):
			return env.Fail(err)
		case unsigned && op != value.Divide && a.IsWhole() && b.IsWhole() && !result.FitsUnsigned():
			return env.Fail(value.Errorf(1690, "BIGINT UNSIGNED value is out of range"))
		}
		return result
	}
}

func (c *compiler) unary(n *ast.UnaryOperationExpr) Expr {
	e := c.expr(n.V)
	switch n.Op {
	case opcode.Not, opcode.Not2:
		return negatedIf(true, e)
	case opcode.Minus:
		return calculate(value.Minus, constant(value.Int(0)), e, false)
	case opcode.BitNeg:
		return bitwise(bitOperators[opcode.Xor], computed(e), computed(constant(value.Int(-1))))
	case opcode.Plus:
		return e
	default:
		panic(c.unsupported("the operator in " + excerpt(restore(n))))
	}
}

func (c *compiler) caseOf(n *ast.CaseExpr) Expr {
	subject, otherwise := computed(constant(value.Null)), constant(value.Null)
	simple := n.Value != nil
	if simple {
		subject = c.operand(n.Value)
	}
	if n.ElseClause != nil {
		otherwise = c.expr(n.ElseClause)
	}
	var whens, thens []Expr
	for _, clause := range n.WhenClauses {
		whens, thens = append(whens, c.expr(clause.Expr)), append(thens, c.expr(clause.Result))
	}
	return func(env *Env) value.Value {
		v := subject.Eval(env)
		for i, when := range whens {
			test := when(env)
			if simple {
				test = equal.test(env, subject.Collation, v, test)
			}
			if test.IsTrue() {
				return thens[i](env)
			}
		}
		return otherwise(env)
	}
}
