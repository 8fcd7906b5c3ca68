package plan

import (
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// outcomes is a comparison operator, as the set of results that satisfy it.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
)

var comparisons = map[opcode.Op]outcomes{
	opcode.LT: less, opcode.LE: less | equal, opcode.EQ: equal,
	opcode.GT: greater, opcode.GE: greater | equal, opcode.NE: less | greater,
}

// mirrored returns the operator with its sides swapped.
func (o outcomes) mirrored() outcomes { return o&equal | o&less<<2 | o&greater>>2 }

func (o outcomes) test(env *Env, collation value.Collation, a, b value.Value) value.Value {
	if a.IsNull() || b.IsNull() {
		return value.Null
	}
	return value.Bool(o&(1<<(env.compare(collation, a, b)+1)) != 0)
}

func comparison(o outcomes, left, right operand) Expr {
	collation, a, b := collationOf(left, right), left.Eval, right.Eval
	return func(env *Env) value.Value { return o.test(env, collation, a(env), b(env)) }
}

func nullSafeEqual(left, right operand) Expr {
	collation := collationOf(left, right)
	return func(env *Env) value.Value {
		a, b := left.Eval(env), right.Eval(env)
		return value.Bool(a.IsNull() && b.IsNull() || equal.test(env, collation, a, b).IsTrue())
	}
}

// connective is OR if a true side decides it, and AND if a false one does.
func connective(decisive bool, left, right Expr) Expr {
	return func(env *Env) value.Value {
		a := left(env)
		if !a.IsNull() && a.IsTrue() == decisive {
			return value.Bool(decisive)
		}
		return combine(decisive, a, right(env))
	}
}

// combine is AND or OR in three-valued logic.
func combine(decisive bool, a, b value.Value) value.Value {
	switch {
	case !a.IsNull() && a.IsTrue() == decisive, !b.IsNull() && b.IsTrue() == decisive:
		return value.Bool(decisive)
	case a.IsNull() || b.IsNull():
		return value.Null
	}
	return value.Bool(!decisive)
}

func negatedIf(not bool, e Expr) Expr {
	if !not {
		return e
	}
	return func(env *Env) value.Value {
		v := e(env)
		if v.IsNull() {
			return v
		}
		return value.Bool(!v.IsTrue())
	}
}

func (c *compiler) predicate(node ast.ExprNode) Expr {
	switch n := node.(type) {
	case *ast.IsNullExpr:
		e, not := c.expr(n.Expr), n.Not
		return func(env *Env) value.Value { return value.Bool(e(env).IsNull() != not) }
	case *ast.IsTruthExpr:
		e, want := c.expr(n.Expr), n.True != 0
		return negatedIf(n.Not, func(env *Env) value.Value {
			v := e(env)
			return value.Bool(!v.IsNull() && v.IsTrue() == want)
		})
	case *ast.BetweenExpr:
		return negatedIf(n.Not, between(c.operand(n.Expr), c.operand(n.Left), c.operand(n.Right)))
	case *ast.PatternInExpr:
		return negatedIf(n.Not, c.in(n))
	case *ast.PatternLikeOrIlikeExpr:
		c.refuse(!n.IsLike, "ILIKE")
		return negatedIf(n.Not, like(c.operand(n.Expr), c.operand(n.Pattern), rune(n.Escape)))
	case *ast.ExistsSubqueryExpr:
		return negatedIf(n.Not, c.exists(n.Sel))
	default:
		panic(c.unsupported("the expression " + excerpt(restore(node))))
	}
}

func between(subject, low, high operand) Expr {
	collation := collationOf(subject, low, high)
	return func(env *Env) value.Value {
		v := subject.Eval(env)
		return combine(false,
			(greater|equal).test(env, collation, v, low.Eval(env)),
			(less|equal).test(env, collation, v, high.Eval(env)))
	}
}

func like(subject, pattern operand, escape rune) Expr {
	collation := collationOf(subject, pattern)
	return func(env *Env) value.Value {
		s, p := subject.Eval(env), pattern.Eval(env)
		if s.IsNull() || p.IsNull() {
			return value.Null
		}
		if len(p.Text()) > maxPattern {
			return env.Fail(value.Mistakef("a LIKE pattern may be at most %d bytes long", maxPattern))
		}
		return value.Bool(collation.Like(s.Text(), p.Text(), escape))
	}
}

func (c *compiler) in(n *ast.PatternInExpr) Expr {
	if expanded := c.expandRows(n); expanded != nil {
		return c.expr(expanded)
	}
	subject := c.operand(n.Expr)
	if n.Sel != nil {
		return c.inSubquery(subject, n.Sel)
	}
	members := c.operands(n.List)
	collation := collationOf(subject, operand{Term: Term{Collation: collationOf(members...)}})
	return func(env *Env) value.Value {
		v, found := subject.Eval(env), value.Bool(false)
		for i := 0; i < len(members) && !found.IsTrue(); i++ {
			found = combine(true, found, equal.test(env, collation, v, members[i].Eval(env)))
		}
		return found
	}
}

// expandRows rewrites (a, b) = (x, y) and (a, b) IN ((x, y), ...) with AND and
// OR. It returns nil for any other expression.
func (c *compiler) expandRows(node ast.ExprNode) ast.ExprNode {
	var subject ast.ExprNode
	var members []ast.ExprNode
	if n, ok := node.(*ast.PatternInExpr); ok && n.Sel == nil {
		subject, members = n.Expr, n.List
	} else if n, ok := node.(*ast.BinaryOperationExpr); ok && n.Op == opcode.EQ {
		subject, members = n.L, []ast.ExprNode{n.R}
	}
	columns, ok := subject.(*ast.RowExpr)
	if !ok {
		return nil
	}
	alternatives := make([]ast.ExprNode, len(members))
	for i, member := range members {
		row, ok := member.(*ast.RowExpr)
		c.refuse(!ok || len(row.Values) != len(columns.Values), "comparing rows of different lengths")
		tests := make([]ast.ExprNode, len(row.Values))
		for j, column := range columns.Values {
			c.refuse(c.operand(column).table == nil, "comparing a row of anything but columns")
			tests[j] = &ast.BinaryOperationExpr{Op: opcode.EQ, L: column, R: row.Values[j]}
		}
		alternatives[i] = joined(opcode.LogicAnd, tests)
	}
	return joined(opcode.LogicOr, alternatives)
}

// joined connects conditions in a balanced tree, so that a long list is not deep.
func joined(op opcode.Op, nodes []ast.ExprNode) ast.ExprNode {
	if len(nodes) == 1 {
		return nodes[0]
	}
	half := len(nodes) / 2
	return &ast.BinaryOperationExpr{Op: op, L: joined(op, nodes[:half]), R: joined(op, nodes[half:])}
}
