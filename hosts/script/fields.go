package script

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rmqsim/rmqsim/model/app"
)

// A traced run tells its thread of each use of a field: an entry of memory whose name is a literal.

const (
	storedName = "@stored"
	loadedName = "@loaded"
)

func (p *Program) traceFields(file *syntax.File) {
	var stores []*syntax.AssignStmt
	var loads []*syntax.IndexExpr
	targets := map[syntax.Expr]bool{}
	syntax.Walk(file, func(n syntax.Node) bool {
		if assign, is := n.(*syntax.AssignStmt); is && isField(assign.LHS) {
			targets[assign.LHS] = true
			if assign.Op == syntax.EQ {
				stores = append(stores, assign)
			}
		} else if index, is := n.(*syntax.IndexExpr); is && isField(index) && !targets[index] {
			loads = append(loads, index)
		}
		return true
	})
	for _, assign := range stores {
		name := assign.LHS.(*syntax.IndexExpr).Y
		assign.RHS = callAt(syntax.Start(name), storedName, name, assign.RHS)
	}
	for _, index := range loads {
		index.Y = callAt(syntax.Start(index.Y), loadedName, index.Y)
	}
	p.predeclared[storedName] = define(storedName+"(name, value)", atTopLevel|inRun, func(t *task, a arguments) (starlark.Value, error) {
		var name string
		var value starlark.Value
		if err := a.unpack(&name, &value); err != nil {
			return nil, err
		}
		t.report(func(w app.Witness) { w.Stored(name, value.String()) })
		return value, nil
	})
	p.predeclared[loadedName] = define(loadedName+"(name)", atTopLevel|inRun, func(t *task, a arguments) (starlark.Value, error) {
		var name string
		err := a.unpack(&name)
		t.report(func(w app.Witness) { w.Loaded(name) })
		return starlark.String(name), err
	})
}

func isField(e syntax.Expr) bool {
	index, is := e.(*syntax.IndexExpr)
	if !is {
		return false
	}
	owner, isName := index.X.(*syntax.Ident)
	name, isLiteral := index.Y.(*syntax.Literal)
	return isName && owner.Name == "memory" && isLiteral && name.Token == syntax.STRING
}
