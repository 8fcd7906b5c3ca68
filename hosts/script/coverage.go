package script

import (
	"fmt"
	"maps"
	"strconv"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rmqsim/rmqsim/model/app"
)

// statement is one of those in the script's functions.
type statement struct {
	function string
	line     int
}

// marker notes that a statement is reached. It does so as its truth is tested, which is
// far cheaper than a call. It is true, since a jump that is not taken runs into padding.
type marker struct {
	starlark.NoneType
	reached *bool
}

func (m *marker) Truth() starlark.Bool {
	*m.reached = true
	return true
}

func markerName(index int) string { return "@" + strconv.Itoa(index) }

// markers returns the predeclared names with markers of their own, and what those set.
func (p *Program) markers() (predeclared starlark.StringDict, reached []bool) {
	predeclared, reached = maps.Clone(p.predeclared), make([]bool, len(p.statements))
	for i := range reached {
		predeclared[markerName(i)] = &marker{reached: &reached[i]}
	}
	return predeclared, reached
}

// markStatements puts "if marker: pass" before each statement of a function.
func (p *Program) markStatements(function string, block []syntax.Stmt) (marked []syntax.Stmt) {
	for _, s := range block {
		if at := syntax.Start(s); !isDocString(s) {
			name := markerName(len(p.statements))
			p.statements, p.predeclared[name] = append(p.statements, statement{function, int(at.Line)}), starlark.None
			marked = append(marked, &syntax.IfStmt{
				If: at, Cond: &syntax.Ident{NamePos: at, Name: name}, True: []syntax.Stmt{&syntax.BranchStmt{Token: syntax.PASS, TokenPos: at}},
			})
		}
		switch s := s.(type) {
		case *syntax.IfStmt:
			s.True, s.False = p.markStatements(function, s.True), p.markStatements(function, s.False)
		case *syntax.ForStmt:
			s.Body = p.markStatements(function, s.Body)
		case *syntax.WhileStmt:
			s.Body = p.markStatements(function, s.Body)
		case *syntax.DefStmt:
			s.Body = p.markStatements(function, s.Body)
		}
		marked = append(marked, s)
	}
	return marked
}

func isDocString(s syntax.Stmt) bool {
	expression, is := s.(*syntax.ExprStmt)
	if is {
		_, is = expression.X.(*syntax.Literal)
	}
	return is
}

// Reached makes an application an app.Covered.
func (a *application) Reached() []bool { return a.reached }

// Statements has the file:line of each of those in Reached, or "" for one that needs no run to
// reach it: the top level runs it, or only the ground truth does.
func (p *Program) Statements(spec *app.Spec, bindings *Bindings) []string {
	deployed := map[string]bool{}
	for _, function := range bindings.handlers(spec) {
		p.outline.reaches(function, "", deployed)
	}
	predeclared, byTopLevel := p.markers()
	p.instantiateAgain(statementProbes, predeclared)
	places := make([]string, len(p.statements))
	for i, s := range p.statements {
		if deployed[s.function] && !byTopLevel[i] {
			places[i] = fmt.Sprintf("%s:%d", p.source.File, s.line)
		}
	}
	return places
}

// handlers lists the functions that a process calls.
func (b *Bindings) handlers(spec *app.Spec) (functions []string) {
	functions = append(functions, b.Requests...)
	for i, service := range b.Services {
		functions = append(functions, service.Start)
		for _, producer := range service.Producers {
			functions = append(functions, producer.Execute, producer.Check)
		}
		for _, consumer := range service.Consumers {
			functions = append(functions, consumer.Consume)
		}
		for _, job := range spec.Services[i].Jobs {
			functions = append(functions, job.Name)
		}
	}
	return functions
}
