package script

import (
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Starlark gives each call of a built-in a frame and a copy of its arguments, which cost more
// than many statements do. So a call such as db.exec("UPDATE ...", state, key) is compiled
// as site[state][key], and its arguments are gathered on a stack of the task's.

// site is one call of a module's built-in.
type site struct {
	builtin *builtin
	args    starlark.Tuple // by position, with None where there is no literal
	holes   []int          // the positions of those that are computed, in the order of the text
}

// hole takes one argument of a site. It then gives the next hole or, if it is the last, the result.
type hole struct {
	opaque
	*site
	application *application // nil while the top level first runs
	index       int
	next        *hole
}

func (h *hole) String() string { return h.builtin.String() }
func (h *hole) Type() string   { return h.builtin.Type() }

func (h *hole) Get(arg starlark.Value) (result starlark.Value, found bool, err error) {
	if h.application == nil {
		return nil, false, h.builtin.misplaced(atTopLevel)
	}
	t := h.application.running
	if h.index == 0 {
		t.operands = append(t.operands, h.args...)
	}
	base := len(t.operands) - len(h.args)
	if t.operands[base+h.holes[h.index]] = arg; h.next != nil {
		return h.next, true, nil
	}
	result, err = h.builtin.runOn(t, t.operands[base:], nil)
	t.operands = t.operands[:base]
	return result, true, err
}

// firstHole is what the site's name stands for in that application.
func (s *site) firstHole(a *application) (first *hole) {
	for index := range slices.Backward(s.holes) {
		first = &hole{site: s, application: a, index: index, next: first}
	}
	return first
}

func siteName(index int) string { return "@site" + strconv.Itoa(index) }

// makeSites looks where such calls usually stand. Any other stays as it is.
func (p *Program) makeSites(file *syntax.File) {
	p.sites = nil // each version numbers them alike
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.ExprStmt:
			n.X = p.asSite(n.X)
		case *syntax.AssignStmt:
			n.RHS = p.asSite(n.RHS)
		case *syntax.ReturnStmt:
			n.Result = p.asSite(n.Result)
		case *syntax.IfStmt:
			n.Cond = p.asSite(n.Cond)
		case *syntax.CondExpr:
			n.Cond = p.asSite(n.Cond)
		case *syntax.UnaryExpr:
			n.X = p.asSite(n.X)
		case *syntax.BinaryExpr:
			n.X, n.Y = p.asSite(n.X), p.asSite(n.Y)
		}
		return true
	})
}

// asSite returns what stands in place of e, whose callee has been through bindMember.
func (p *Program) asSite(e syntax.Expr) syntax.Expr {
	call, is := e.(*syntax.CallExpr)
	if !is || len(call.Args) == 0 {
		return e
	}
	callee, is := call.Fn.(*syntax.Ident)
	if !is || !strings.Contains(callee.Name, ".") {
		return e
	}
	b, is := p.predeclared[callee.Name].(*builtin)
	if !is {
		return e
	}
	s, name := &site{builtin: b}, siteName(len(p.sites))
	var indexed syntax.Expr = &syntax.Ident{NamePos: callee.NamePos, Name: name}
	for i, arg := range call.Args {
		position, value := b.positionOf(i, arg)
		if position < 0 {
			return e
		}
		for len(s.args) <= position {
			s.args = append(s.args, starlark.None)
		}
		needed := len(s.holes) == 0 && i == len(call.Args)-1 // as only a hole makes the call
		if constant := literalOf(value); constant != nil && !needed {
			s.args[position] = constant
		} else {
			s.holes = append(s.holes, position)
			indexed = &syntax.IndexExpr{X: indexed, Lbrack: call.Lparen, Y: value, Rbrack: call.Rparen}
		}
	}
	p.sites, p.predeclared[name] = append(p.sites, s), s.firstHole(nil)
	return indexed
}

// positionOf is where argument i of a call belongs, or -1 if it cannot be given by position.
// That the call fits the signature has been checked.
func (s *signature) positionOf(i int, arg syntax.Expr) (position int, value syntax.Expr) {
	if named, is := arg.(*syntax.BinaryExpr); is && named.Op == syntax.EQ {
		return slices.Index(s.params, named.X.(*syntax.Ident).Name), named.Y
	}
	if spread, is := arg.(*syntax.UnaryExpr); is && (spread.Op == syntax.STAR || spread.Op == syntax.STARSTAR) {
		return -1, nil
	}
	return i, arg
}

// literalOf is the string or the small int that e spells, or nil.
func literalOf(e syntax.Expr) starlark.Value {
	literal, is := e.(*syntax.Literal)
	if !is {
		return nil
	}
	if n, small := literal.Value.(int64); small {
		return starlark.MakeInt64(n)
	}
	if literal.Token == syntax.STRING {
		return starlark.String(literal.Value.(string))
	}
	return nil
}
