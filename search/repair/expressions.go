package repair

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/syntax"
)

// swap is what to write instead, and what is wrong if that mends the bug and the diagnosis may not say so.
type swap struct {
	sort      Sort
	with, why string
}

var names = map[string]swap{
	"ACK":      {Retry, "RETRY", ""},
	"ROLLBACK": {Unknown, "UNKNOWN", ""},
	"COMMIT":   {Unknown, "UNKNOWN", ""},
	"replica":  {Unchecked, "db", "This read goes to a replica, which can lack what was just committed."},
}

var boundaries = map[syntax.Token]string{syntax.LT: "<=", syntax.LE: "<", syntax.GT: ">=", syntax.GE: ">"}

// inExpression has the changes of all that is under root.
func (s *script) inExpression(root syntax.Node) (changes []change) {
	asSQL := map[syntax.Node]bool{}
	syntax.Walk(root, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Ident:
			if other, known := names[n.Name]; known {
				changes = append(changes, change{s.spanOf(n), other.sort, other.with, other.why})
			}
		case *syntax.Literal:
			if n.Token == syntax.STRING && !asSQL[n] {
				changes = append(changes, s.inString(n, nil)...)
			}
		case *syntax.IndexExpr:
			if s.text(n.X) == "memory" && n == root {
				changes = append(changes, s.spanOf(n).replace(Slip, "dict("+s.text(n)+")", "%s is one dict for all threads of the process, so each overwrites what another has put in it.", quote(s.text(n))))
			}
		case *syntax.BinaryExpr:
			changes = append(changes, s.inBinary(n)...)
		case *syntax.CallExpr:
			changes = append(changes, s.inCall(n)...)
			for i, arg := range n.Args {
				if text, is := arg.(*syntax.Literal); is && text.Token == syntax.STRING {
					changes, asSQL[arg] = append(changes, s.inString(text, n.Args[i:])...), true
				}
			}
		}
		return true
	})
	return changes
}

func (s *script) inBinary(n *syntax.BinaryExpr) []change {
	switch n.Op {
	case syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		left, right := s.text(n.X), s.text(n.Y)
		return []change{
			s.spanOf(n).replace(Slip, fmt.Sprintf("float(%s) %s float(%s)", left, n.Op, right), "%s compares strings, by which 10 comes before 9.", quote(s.text(n))),
			s.spanOf(n).replace(Boundary, left+" "+boundaries[n.Op]+" "+right, "%s is wrong when both sides are equal.", quote(s.text(n))),
		}
	case syntax.PLUS, syntax.MINUS:
		if s.text(n.Y) == "1" {
			return []change{s.spanOf(n).replace(Slip, s.text(n.X), "The %s after %s puts it off by one.", quote(n.Op.String()+" 1"), quote(s.text(n.X)))}
		}
	case syntax.IN, syntax.NOT_IN:
		return s.withoutAnElement(n.Y)
	}
	return nil
}

// testingForNone is for a condition that goes by the truth of a variable.
func (s *script) testingForNone(condition syntax.Expr) []change {
	tested, test := condition, " != None"
	if not, is := condition.(*syntax.UnaryExpr); is && not.Op == syntax.NOT {
		tested, test = not.X, " == None"
	}
	if _, is := tested.(*syntax.Ident); !is {
		return nil
	}
	return []change{s.spanOf(condition).replace(Boundary, s.text(tested)+test, "%s takes zero, or an empty value, for a missing one.", quote("if "+s.text(condition)))}
}

func (s *script) withoutAnElement(e syntax.Expr) (changes []change) {
	var list []syntax.Expr
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return s.withoutAnElement(e.X)
	case *syntax.ListExpr:
		list = e.List
	case *syntax.TupleExpr:
		list = e.List
	}
	for i := 0; i < len(list) && len(list) > 1; i++ {
		var rest []string
		for _, element := range slices.Delete(slices.Clone(list), i, i+1) {
			rest = append(rest, s.text(element))
		}
		if _, isTuple := e.(*syntax.TupleExpr); isTuple && len(rest) == 1 {
			rest[0] += ","
		}
		changes = append(changes, s.spanOf(list[0]).to(s.spanOf(list[len(list)-1])).
			replace(Overreach, strings.Join(rest, ", "), "%s is treated like the others in this list, and must not be.", quote(s.text(list[i]))))
	}
	return changes
}

var keywords = map[string]swap{
	"new": {NotAtomic, "", "With `new=True` this part commits on its own, whatever becomes of the transaction around it."},
	"ttl": {Overreach, "", "This key expires while it is still needed."},
}

func (s *script) inCall(call *syntax.CallExpr) (changes []change) {
	for i, arg := range call.Args {
		if named, is := arg.(*syntax.BinaryExpr); is && named.Op == syntax.EQ && i > 0 {
			if cut, known := keywords[s.text(named.X)]; known {
				changes = append(changes, change{span{s.spanOf(call.Args[i-1]).end, s.spanOf(arg).end}, cut.sort, cut.with, cut.why})
			}
		}
	}
	if name := s.text(call.Fn); s.functions[name] {
		opening := span{s.spanOf(call).start, s.offset(call.Lparen) + 1}
		first := name + strings.Repeat(", ", min(len(call.Args), 1))
		changes = append(changes,
			opening.replace(NotAtomic, "db.transaction("+first, "The statements of %s commit one by one, and have to be one transaction.", quote(name)),
			opening.replace(NotAtomic, "redis.atomic("+first, "Another client can come between the commands of %s.", quote(name)))
	}
	return changes
}

// inString changes SQL or Lua. If it is an argument, args has it and those after it, of which one goes with each ? that is cut.
func (s *script) inString(literal *syntax.Literal, args []syntax.Expr) (changes []change) {
	quotes := len(literal.Raw) - len(strings.TrimLeft(literal.Raw, "rb"))
	mark := literal.Raw[quotes : quotes+1]
	if strings.HasPrefix(literal.Raw[quotes:], mark+mark+mark) {
		mark += mark + mark
	}
	whole := s.spanOf(literal)
	inside := span{whole.start + quotes + len(mark), whole.end - len(mark)}
	text := inside.of(s.code.Text)
	for _, c := range inSQL(text) {
		first, cut := strings.Count(text[:c.start], "?")+1, strings.Count(c.of(text), "?")-strings.Count(c.text, "?")
		c.start, c.end = c.start+inside.start, c.end+inside.start
		if cut > 0 && first+cut <= len(args) {
			c.text += s.code.Text[c.end:s.spanOf(args[first-1]).end]
			c.end = s.spanOf(args[first+cut-1]).end
		}
		changes = append(changes, c)
	}
	return changes
}
