package script

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rmqsim/rmqsim/model/app"
)

// A traced run tells its thread where each string is put together, so that a key which is wrong can be followed to its line.

const (
	builtName = "@built"
	// longestBuilt is in bytes. A longer string is hardly a key.
	longestBuilt = 255
)

// traceStrings wraps what is assigned, returned or passed on, if that may join strings.
func (p *Program) traceStrings(file *syntax.File) {
	var results []*syntax.Expr
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.AssignStmt:
			results = append(results, &n.RHS)
		case *syntax.ReturnStmt:
			results = append(results, &n.Result)
		case *syntax.DictEntry:
			results = append(results, &n.Value)
		case *syntax.CallExpr:
			for i := range n.Args {
				results = append(results, &n.Args[i])
			}
		}
		return true
	})
	for _, result := range results {
		if joins(*result) {
			*result = callAt(syntax.Start(*result), builtName, *result)
		}
	}
	p.predeclared[builtName] = define(builtName+"(value)", atTopLevel|inRun, (*task).built)
}

func joins(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.BinaryExpr:
		return e.Op == syntax.PLUS || e.Op == syntax.PERCENT
	case *syntax.CallExpr:
		method, is := e.Fn.(*syntax.DotExpr)
		return is && (method.Name.Name == "format" || method.Name.Name == "join")
	default:
		return false
	}
}

func (t *task) built(a arguments) (starlark.Value, error) {
	var value starlark.Value
	if err := a.unpack(&value); err != nil {
		return nil, err
	}
	if text, is := value.(starlark.String); is && len(text) <= longestBuilt {
		t.report(func(w app.Witness) { w.Built(string(text)) })
	}
	return value, nil
}
