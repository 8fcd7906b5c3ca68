package repair

import (
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/syntax"
)

// scope is what stands around a statement.
type scope struct {
	def   *syntax.DefStmt
	inFor bool   // the innermost loop is a for
	while string // the conditions of all whiles, whose counters are left alone
}

func (s *script) block(block []syntax.Stmt, in scope) {
	for i, statement := range block {
		s.statement(statement, in, i < len(block)-1)
		if i > 0 && isEarlyExit(block[i-1]) && isEarlyExit(statement) {
			s.swapTests(block[i-1].(*syntax.IfStmt), statement.(*syntax.IfStmt))
		}
	}
}

func (s *script) statement(statement syntax.Stmt, in scope, followed bool) {
	switch statement := statement.(type) {
	case *syntax.DefStmt:
		s.block(statement.Body, scope{def: statement})
	case *syntax.ForStmt:
		s.add(statement.X, s.inExpression(statement.X)...)
		s.block(statement.Body, scope{in.def, true, in.while})
	case *syntax.WhileStmt:
		s.block(statement.Body, scope{in.def, false, in.while + " " + s.text(statement.Cond)})
	case *syntax.IfStmt:
		s.add(statement.Cond, slices.Concat(s.inExpression(statement.Cond), s.testingForNone(statement.Cond), s.withoutEarlyExit(statement))...)
		s.block(statement.True, in)
		s.block(statement.False, in)
	case *syntax.AssignStmt:
		if name := s.text(statement.LHS); !strings.Contains(in.while, name) {
			s.add(statement, s.inExpression(statement.RHS)...)
			if statement.Op != syntax.EQ && strings.TrimSpace(s.linesOf(statement).of(s.code.Text)) == s.text(statement) {
				s.add(statement, s.linesOf(statement).replace(Slip, "", "%s moves %s, which has to stay where it is.", quote(s.text(statement)), quote(name)))
			}
		}
	case *syntax.ExprStmt:
		s.add(statement, s.inExpression(statement.X)...)
		if followed {
			s.add(statement, s.checkingRowCount(statement, in)...)
		}
	default:
		if in.inFor && isExit(statement) && s.text(statement) != "continue" {
			s.add(statement, s.spanOf(statement).replace(Slip, "continue", "%s leaves the loop while there are items still to handle.", quote(s.text(statement))))
		}
		if r, is := statement.(*syntax.ReturnStmt); is && r.Result != nil {
			s.add(statement, s.inExpression(r.Result)...)
		}
	}
}

func isExit(statement syntax.Stmt) bool {
	switch statement := statement.(type) {
	case *syntax.ReturnStmt:
		return true
	case *syntax.BranchStmt:
		return statement.Token != syntax.PASS
	default:
		return false
	}
}

// isEarlyExit reports whether a statement is an if that does nothing but leave.
func isEarlyExit(statement syntax.Stmt) bool {
	test, is := statement.(*syntax.IfStmt)
	return is && len(test.True) == 1 && test.False == nil && isExit(test.True[0])
}

func (s *script) swapTests(first, second *syntax.IfStmt) {
	both, between := s.linesOf(first).to(s.linesOf(second)), s.linesOf(first).end
	s.add(first.Cond, both.replace(Overreach, s.code.Text[between:both.end]+s.code.Text[both.start:between],
		"%s is tested before %s, and decides where both hold.", quote(s.text(first.Cond)), quote(s.text(second.Cond))))
}

var mayWrite = regexp.MustCompile(`^(db\.(exec|transaction)|redis\.(set|incr|delete|command|atomic)|mq\.\w+|call|attempt)$`)

// withoutEarlyExit keeps what its condition may write.
func (s *script) withoutEarlyExit(statement *syntax.IfStmt) []change {
	if !isEarlyExit(statement) || !strings.HasPrefix(s.text(statement), "if") {
		return nil
	}
	const why = "When %s, the code leaves early, though work is still to be done."
	for _, call := range all[*syntax.CallExpr](statement.Cond) {
		if name := s.text(call.Fn); s.functions[name] || mayWrite.MatchString(name) {
			return []change{s.spanOf(statement).replace(NoExit, s.text(call), why, quote(s.text(statement.Cond)))}
		}
	}
	return []change{s.linesOf(statement).replace(NoExit, "", why, quote(s.text(statement.Cond)))}
}

var conditionalWrite = regexp.MustCompile(`(?i)^db\.exec\(\s*["']+\s*(UPDATE|DELETE|INSERT IGNORE)\b`)

func (s *script) checkingRowCount(statement *syntax.ExprStmt, in scope) (changes []change) {
	if !conditionalWrite.MatchString(s.text(statement)) {
		return nil
	}
	exits := []string{"return"}
	if slices.ContainsFunc(in.def.Body, func(last syntax.Stmt) bool { return s.text(last) == "return ACK" }) {
		exits = []string{"return ACK"}
	}
	if in.inFor {
		exits = slices.Insert(exits, 0, "continue")
	}
	for _, exit := range append(exits, `throw("no row was changed")`) {
		changes = append(changes, s.spanOf(statement).replace(Unchecked, "if "+s.text(statement)+" == 0:\n"+s.indentOf(statement)+"    "+exit,
			"This statement can change no row, and the code then goes on as if it had."))
	}
	return changes
}
