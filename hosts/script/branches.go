package script

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rmqsim/rmqsim/model/app"
)

// A traced run tells its thread which way each condition went. It has code of its own for that.

const (
	branchedName  = "@branched"
	returningName = "@returning"
	// mostReports is how many branches and strings one call reports. A loop that only computes may take millions.
	mostReports = 1000
)

// Trace makes an application an app.Covered.
func (a *application) Trace(on bool) {
	if a.probes = statementProbes; on {
		a.probes = branchProbes
	}
}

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
	p.predeclared[branchedName] = define(branchedName+"(condition, holds)", atTopLevel|inRun, (*task).branched)
}

// callAt makes a call of a probe, which is said to stand there.
func callAt(at syntax.Position, name string, args ...syntax.Expr) syntax.Expr {
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: name}, Lparen: at, Args: args, Rparen: at}
}

// traced is "@branched(n, 1) if condition else @branched(n, 0)".
func traced(condition syntax.Expr, n int) syntax.Expr {
	at := syntax.Start(condition)
	report := func(holds int64) syntax.Expr {
		number := func(v int64) syntax.Expr { return &syntax.Literal{Token: syntax.INT, TokenPos: at, Value: v} }
		return callAt(at, branchedName, number(int64(n)), number(holds))
	}
	return &syntax.CondExpr{If: at, Cond: condition, ElsePos: at, True: report(1), False: report(0)}
}

// traceReturns has a listener note the line at which it returns a number, since an ackIndex is an answer that cannot know its line.
func (p *Program) traceReturns(def *syntax.DefStmt) {
	var returns []*syntax.ReturnStmt
	syntax.Walk(def, func(n syntax.Node) bool {
		if r, is := n.(*syntax.ReturnStmt); is && r.Result != nil {
			if id, is := r.Result.(*syntax.Ident); !is || !p.outline.answers[placeOf(id)] {
				returns = append(returns, r)
			}
		}
		return true
	})
	for _, r := range returns { // return @returning() or result
		at := r.Return
		r.Result = &syntax.BinaryExpr{X: callAt(at, returningName), OpPos: at, Op: syntax.OR, Y: r.Result}
	}
	p.predeclared[returningName] = define(returningName+"()", atTopLevel|inRun, func(t *task, _ arguments) (starlark.Value, error) {
		if t.helpers() == 0 {
			_, t.returned = t.Position()
		}
		return starlark.None, nil
	})
}

func (t *task) isTraced() bool { return t.application != nil && t.application.probes == branchProbes }

// helpers is how many functions lie between the listener or job and the built-in that is running.
func (t *task) helpers() int { return t.interpreter.CallStackDepth() - 2 }

func (t *task) branched(a arguments) (starlark.Value, error) {
	var condition, holds int
	if err := a.unpack(&condition, &holds); err != nil {
		return nil, err
	}
	t.report(func(w app.Witness) { w.Branched(t.helpers(), condition, holds == 1) })
	return starlark.Bool(holds == 1), nil
}

func (t *task) report(to func(app.Witness)) {
	if witness, is := t.thread.(app.Witness); is && t.setting == inProcess && t.reports < mostReports {
		t.reports++
		to(witness)
	}
}
