package script

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rmqsim/rmqsim/model/app"
)

// A traced run tells its thread which way each condition went. Any other pays for one test of a flag.

const (
	tracedName    = "@traced"
	branchedName  = "@branched"
	returningName = "@returning"
	// mostBranches is how many one call reports. A loop that only computes may take millions.
	mostBranches = 1000
)

// flag is true while a variable is.
type flag struct {
	starlark.NoneType
	on *bool
}

func (f flag) Truth() starlark.Bool { return starlark.Bool(*f.on) }

// Trace makes an application an app.Covered.
func (a *application) Trace(on bool) { a.traced = on }

// traceBranches wraps each condition of an if, be it a statement or an expression.
func (p *Program) traceBranches(file *syntax.File) {
	var conditions []*syntax.Expr
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.IfStmt:
			conditions = append(conditions, &n.Cond)
		case *syntax.CondExpr:
			conditions = append(conditions, &n.Cond)
		}
		return true
	})
	for i, condition := range conditions {
		*condition = traced(*condition, i)
	}
	p.predeclared[tracedName] = starlark.False
	p.predeclared[branchedName] = define(branchedName+"(condition, holds)", atTopLevel|inRun, (*task).branched)
}

// traced is "(not @traced or @branched(n, 1)) if condition else (@traced and @branched(n, 0))".
func traced(condition syntax.Expr, n int) syntax.Expr {
	at := syntax.Start(condition)
	name := func(name string) syntax.Expr { return &syntax.Ident{NamePos: at, Name: name} }
	report := func(holds int64) syntax.Expr {
		number := func(v int64) syntax.Expr { return &syntax.Literal{Token: syntax.INT, TokenPos: at, Value: v} }
		return &syntax.CallExpr{Fn: name(branchedName), Lparen: at, Args: []syntax.Expr{number(int64(n)), number(holds)}, Rparen: at}
	}
	untraced := &syntax.UnaryExpr{OpPos: at, Op: syntax.NOT, X: name(tracedName)}
	return &syntax.CondExpr{
		If: at, Cond: condition, ElsePos: at,
		True:  &syntax.BinaryExpr{X: untraced, OpPos: at, Op: syntax.OR, Y: report(1)},
		False: &syntax.BinaryExpr{X: name(tracedName), OpPos: at, Op: syntax.AND, Y: report(0)},
	}
}

// traceReturns has a listener note the line at which it returns a number, since an ackIndex is an answer that cannot know its line.
func (p *Program) traceReturns(def *syntax.DefStmt) {
	var returns []*syntax.ReturnStmt
	answers := false
	syntax.Walk(def, func(n syntax.Node) bool {
		if id, is := n.(*syntax.Ident); is {
			answers = answers || p.outline.answers[placeOf(id)]
		} else if r, is := n.(*syntax.ReturnStmt); is && r.Result != nil {
			if id, is := r.Result.(*syntax.Ident); !is || !p.outline.answers[placeOf(id)] {
				returns = append(returns, r)
			}
		}
		return true
	})
	for i := 0; answers && i < len(returns); i++ { // return @traced and @returning() or result
		r, at := returns[i], returns[i].Return
		note := &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: returningName}, Lparen: at, Rparen: at}
		noted := &syntax.BinaryExpr{X: &syntax.Ident{NamePos: at, Name: tracedName}, OpPos: at, Op: syntax.AND, Y: note}
		r.Result = &syntax.BinaryExpr{X: noted, OpPos: at, Op: syntax.OR, Y: r.Result}
	}
	p.predeclared[returningName] = define(returningName+"()", atTopLevel|inRun, func(t *task, _ arguments) (starlark.Value, error) {
		_, t.returned = t.Position()
		return starlark.None, nil
	})
}

func (t *task) branched(a arguments) (starlark.Value, error) {
	var condition, holds int
	if err := a.unpack(&condition, &holds); err != nil {
		return nil, err
	}
	if witness, is := t.thread.(app.Witness); is && t.setting == inProcess && t.branches < mostBranches {
		t.branches++
		witness.Branched(condition, holds == 1)
	}
	return starlark.Bool(holds == 1), nil
}
