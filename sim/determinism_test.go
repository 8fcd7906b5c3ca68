package sim_test

import (
	"go/ast"
	"go/types"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// banned has what would make two runs of one seed differ, and what to use instead.
var banned = map[string]string{
	"time.Now": "sim.Sim.Now", "time.Since": "sim.Sim.Now", "time.Until": "sim.Sim.Now",
	"time.Sleep": "sim.Task.Sleep", "time.After": "sim.Process.After", "time.AfterFunc": "sim.Process.After",
	"time.NewTimer": "sim.Process.After", "time.NewTicker": "sim.Ticker", "time.Tick": "sim.Ticker",
	"math/rand": "sim.Rand", "math/rand/v2": "sim.Rand", "crypto/rand": "sim.Rand", "os": "a parameter",
}

// Keys and Values are allowed as the argument of a function that sorts them.
var unordered = []string{"maps.Keys", "maps.Values", "maps.All"}

func TestSimulatedCodeIsDeterministic(t *testing.T) {
	mode := packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Mode: mode, Dir: ".."}, "./sim", "./model/...", "./faults", "./search/draw", "./search/shrink", "./checker/...", "./hosts/script")
	require.NoError(t, err)
	require.Greater(t, len(loaded), 10)
	for _, p := range loaded {
		require.Empty(t, p.Errors)
		for _, file := range p.Syntax {
			ast.Inspect(file, func(node ast.Node) bool {
				if call, ok := node.(*ast.CallExpr); ok && nameOf(p.TypesInfo, call.Fun) == "slices.Sorted" {
					return false
				}
				if problem := problemWith(p.TypesInfo, node); problem != "" {
					assert.Fail(t, problem, p.Fset.Position(node.Pos()).String())
				}
				return true
			})
		}
	}
}

func problemWith(info *types.Info, node ast.Node) string {
	switch node := node.(type) {
	case *ast.GoStmt, *ast.SelectStmt:
		return "no goroutines: use sim.Process.Go"
	case *ast.RangeStmt:
		if _, isMap := info.TypeOf(node.X).Underlying().(*types.Map); isMap {
			return "no range over a map: keep a slice, or sort the keys"
		}
	case *ast.BinaryExpr:
		if basic, ok := info.TypeOf(node).Underlying().(*types.Basic); ok && basic.Info()&types.IsFloat != 0 && info.Types[node].Value == nil {
			return "no floating-point arithmetic: it differs between architectures"
		}
	case *ast.SelectorExpr:
		if slices.Contains(unordered, nameOf(info, node)) {
			return "sort a map's keys with slices.Sorted"
		}
		for _, name := range []string{nameOf(info, node), packageOf(info, node)} {
			if instead, is := banned[name]; is {
				return "no " + name + ": use " + instead
			}
		}
	}
	return ""
}

// packageOf is the import path in a qualified name such as time.Now.
func packageOf(info *types.Info, selector *ast.SelectorExpr) string {
	ident, _ := selector.X.(*ast.Ident)
	if name, ok := info.Uses[ident].(*types.PkgName); ok {
		return name.Imported().Path()
	}
	return ""
}

func nameOf(info *types.Info, e ast.Expr) string {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		return packageOf(info, selector) + "." + selector.Sel.Name
	}
	return ""
}
