package redis

import (
	"slices"
	"strconv"

	"github.com/yuin/gopher-lua/ast"
)

// oneAtATime rewrites an assignment to several targets, so that all is evaluated before anything is assigned.
// gopher-lua sets a local at once, and so gets "a, b = b, a" wrong.
func oneAtATime(s *ast.AssignStmt) ast.Stmt {
	block, temporaries := at(s, &ast.DoBlockStmt{}), 0
	hold := func(n int, values ...ast.Expr) (held []ast.Expr) {
		declaration := at(s, &ast.LocalAssignStmt{Exprs: values})
		for range n {
			temporaries++
			name := strconv.Itoa(temporaries) // which no script can write
			declaration.Names, held = append(declaration.Names, name), append(held, at(s, &ast.IdentExpr{Value: name}))
		}
		block.Stmts = append(block.Stmts, declaration)
		return held
	}
	for _, target := range s.Lhs {
		if member, is := target.(*ast.AttrGetExpr); is {
			held := hold(2, member.Object, member.Key)
			member.Object, member.Key = held[0], held[1]
		}
	}
	for i, value := range slices.Backward(hold(len(s.Lhs), s.Rhs...)) {
		block.Stmts = append(block.Stmts, at(s, &ast.AssignStmt{Lhs: s.Lhs[i : i+1], Rhs: []ast.Expr{value}}))
	}
	return block
}

// at gives a new node the lines of an old one.
func at[N ast.PositionHolder](old ast.PositionHolder, made N) N {
	made.SetLine(old.Line())
	made.SetLastLine(old.LastLine())
	return made
}
