package repair

import (
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/rmqsim/rmqsim/scenarios"
)

// script collects the edits of one.
type script struct {
	code      scenarios.Code
	lines     []span
	functions map[string]bool
	edits     []*Edit
}

// inScript lists the edits of those globals of a valid script.
func inScript(code scenarios.Code, globals []string) []*Edit {
	file, err := new(syntax.FileOptions).Parse(code.File, code.Text, 0)
	if err != nil {
		panic("repair: a script that has run cannot be parsed: " + err.Error())
	}
	s := &script{code: code, functions: map[string]bool{}}
	at := 0
	for line := range strings.Lines(code.Text) {
		s.lines, at = append(s.lines, span{at, at + len(line)}), at+len(line)
	}
	if mayDouble(file) {
		return nil
	}
	for _, statement := range file.Stmts {
		if def, is := statement.(*syntax.DefStmt); is {
			s.functions[def.Name.Name] = true
		}
	}
	for _, statement := range file.Stmts {
		switch statement := statement.(type) {
		case *syntax.DefStmt:
			if slices.Contains(globals, statement.Name.Name) {
				s.block(statement.Body, scope{def: statement})
			}
		case *syntax.AssignStmt:
			if slices.Contains(globals, s.text(statement.LHS)) {
				s.add(statement, s.inExpression(statement.RHS)...)
				if isTested(file, s.text(statement.LHS)) {
					s.add(statement, s.withoutAnElement(statement.RHS)...)
				}
			}
		}
	}
	return s.edits
}

// mayDouble reports whether a while loop makes a variable from two of itself, or from a multiple. If an
// edit made that loop endless, it would fill any memory within a few steps.
func mayDouble(file *syntax.File) bool {
	return contains(file, func(loop *syntax.WhileStmt) bool {
		return contains(loop, func(assign *syntax.AssignStmt) bool {
			target, isName := assign.LHS.(*syntax.Ident)
			copies := len(slices.DeleteFunc(all[*syntax.Ident](assign.RHS), func(name *syntax.Ident) bool { return !isName || name.Name != target.Name }))
			if assign.Op != syntax.EQ {
				copies++
			}
			multiplies := assign.Op == syntax.STAR_EQ || contains(assign.RHS, func(e *syntax.BinaryExpr) bool { return e.Op == syntax.STAR })
			return copies > 1 || copies == 1 && multiplies
		})
	})
}

// all lists the nodes of one type under root.
func all[N syntax.Node](root syntax.Node) (nodes []N) {
	syntax.Walk(root, func(n syntax.Node) bool {
		if typed, is := n.(N); is {
			nodes = append(nodes, typed)
		}
		return true
	})
	return nodes
}

func contains[N syntax.Node](root syntax.Node, wanted func(N) bool) bool {
	return slices.ContainsFunc(all[N](root), wanted)
}

// isTested reports whether a list stands in a condition. One that does not is data, and a shorter one may hide the bug.
func isTested(file *syntax.File, list string) bool {
	return contains(file, func(test *syntax.BinaryExpr) bool {
		name, isName := test.Y.(*syntax.Ident)
		return (test.Op == syntax.IN || test.Op == syntax.NOT_IN) && isName && name.Name == list
	})
}

// add takes changes of a statement, or of the header of one.
func (s *script) add(statement syntax.Node, changes ...change) {
	for _, c := range changes {
		s.edits = append(s.edits, editOf(s.code, c, s.spanOf(statement)))
	}
}

func (s *script) offset(p syntax.Position) int {
	line := s.lines[p.Line-1]
	return line.start + len(string([]rune(line.of(s.code.Text))[:p.Col-1]))
}

func (s *script) spanOf(n syntax.Node) span {
	start, end := n.Span()
	whole := span{s.offset(start), s.offset(end)}
	// Starlark ends an index before its bracket.
	if text := whole.of(s.code.Text); s.code.Text[whole.end] == ']' && strings.Count(text, "[") > strings.Count(text, "]") {
		whole.end++
	}
	return whole
}

func (s *script) text(n syntax.Node) string { return s.spanOf(n).of(s.code.Text) }

// linesOf is the whole lines that a statement stands on.
func (s *script) linesOf(n syntax.Node) span {
	start, end := n.Span()
	return s.lines[start.Line-1].to(s.lines[end.Line-1])
}

func (s *script) indentOf(n syntax.Node) string {
	line := s.linesOf(n).of(s.code.Text)
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
