// Package script runs applications that are written in Starlark. docs/reference/scripts.md
// describes what a script can call. It can reach nothing else: no file, network
// or environment.
//
// A script goes wrong in two ways. A failure is what the real application would
// see as an exception, and attempt catches it. Anything else is an *app.Mistake.
package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
)

var dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, Recursion: true}

// Source is a script and where it stands.
type Source struct {
	File string
	Line int // of the text's first line
	Text string
}

func (s Source) parse() (*syntax.File, error) {
	return dialect.Parse(s.File, syntax.FilePortion{Content: []byte(s.Text), FirstLine: int32(s.Line), FirstCol: 1}, 0)
}

// Program is a compiled script. All workers share it.
type Program struct {
	source      Source
	schema      *mysql.Schema
	outline     *outline
	code        [branchProbes + 1]*starlark.Program
	statements  []statement
	sites       []*site
	predeclared starlark.StringDict
	globals     starlark.StringDict // frozen, and only to be looked at
	edited      bool
}

// probes is what a version of the code reports as it runs. Each has those before it too.
type probes uint8

const (
	noProbes probes = iota // for the ground truth
	statementProbes
	branchProbes // for traced runs
)

// Compile checks a script, also in the branches that no run may take, and runs
// its top level. Its error is an *app.Mistake.
func Compile(source Source, schema *mysql.Schema) (*Program, error) {
	p := &Program{source: source, schema: schema, predeclared: maps.Clone(environment)}
	for _, step := range []func() error{p.inspect, p.compile, p.initialize} {
		if err := step(); err != nil {
			return nil, p.asMistake(err, 0)
		}
	}
	return p, nil
}

func (p *Program) compile() (err error) {
	for with := noProbes; with <= branchProbes && err == nil; with++ {
		p.code[with], err = p.compileWith(with)
	}
	return err
}

func (p *Program) compileWith(with probes) (*starlark.Program, error) {
	file, err := p.source.parse()
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		if id, ok := n.(*syntax.Ident); ok && p.outline.answers[placeOf(id)] {
			p.locateAnswer(id)
		} else if loop, ok := n.(*syntax.WhileStmt); ok {
			locateLoop(loop)
		} else if call, ok := n.(*syntax.CallExpr); ok {
			p.bindMember(call)
		}
		return true
	})
	if with == branchProbes {
		p.traceStrings(file)
		p.traceBranches(file)
		p.traceFields(file)
	} else {
		p.makeSites(file)
	}
	p.statements = nil // each version numbers them alike
	for _, s := range file.Stmts {
		if def, is := s.(*syntax.DefStmt); is && with != noProbes {
			if with == branchProbes {
				p.traceReturns(def)
			}
			def.Body = p.markStatements(def.Name.Name, def.Body)
		}
	}
	copyToGlobals(file)
	return starlark.FileProgram(file, p.predeclared.Has)
}

// copyToGlobals has the top level copy what compileWith has named. Starlark finds a global by
// its index, and hashes the name of anything predeclared at each use.
func copyToGlobals(file *syntax.File) {
	var copies []syntax.Stmt
	copied := map[string]bool{}
	syntax.Walk(file, func(n syntax.Node) bool {
		if id, ok := n.(*syntax.Ident); ok && strings.ContainsAny(id.Name, "@.") {
			original := *id
			if id.Name = copyPrefix + id.Name; !copied[id.Name] {
				copied[id.Name] = true
				copies = append(copies, &syntax.AssignStmt{LHS: new(*id), OpPos: id.NamePos, Op: syntax.EQ, RHS: &original})
			}
		}
		return true
	})
	file.Stmts = append(copies, file.Stmts...)
}

const copyPrefix = "="

// locateAnswer gives one mention of an answer a name and a value of its own, which
// knows its line. Reports can then point at it, at no cost to the run.
func (p *Program) locateAnswer(id *syntax.Ident) {
	located := &answer{outcome: environment[id.Name].(*answer).outcome, line: int(id.NamePos.Line)}
	id.Name += "@" + strconv.Itoa(located.line)
	p.predeclared[id.Name] = located
}

// bindMember gives a callee such as db.exec a name of its own, so that one lookup finds it.
func (p *Program) bindMember(call *syntax.CallExpr) {
	dot, ok := call.Fn.(*syntax.DotExpr)
	if !ok {
		return
	}
	if owner, ok := dot.X.(*syntax.Ident); ok && p.outline.modules[placeOf(owner)] {
		name := owner.Name + "." + dot.Name.Name
		call.Fn, p.predeclared[name] = &syntax.Ident{NamePos: owner.NamePos, Name: name}, environment[owner.Name].(*module).members[dot.Name.Name]
	}
}

// locateLoop puts "0 == 0 and" before a loop's condition. Starlark keeps lines only
// for operations that can fail, and "while True: pass" has none.
func locateLoop(loop *syntax.WhileStmt) {
	zero := &syntax.Literal{Token: syntax.INT, TokenPos: loop.While, Raw: "0", Value: int64(0)}
	always := &syntax.BinaryExpr{X: zero, Op: syntax.EQL, OpPos: loop.While, Y: zero}
	loop.Cond = &syntax.BinaryExpr{X: always, Op: syntax.AND, OpPos: loop.While, Y: loop.Cond}
}

func (p *Program) initialize() (err error) {
	p.globals, err = p.instantiate(noProbes, p.predeclared)
	return err
}

// instantiate runs the top level.
func (p *Program) instantiate(with probes, predeclared starlark.StringDict) (starlark.StringDict, error) {
	t := newTask(nil)
	t.repeatsTopLevel = with != noProbes
	globals, err := p.code[with].Init(&t.interpreter, predeclared)
	maps.DeleteFunc(globals, func(name string, _ starlark.Value) bool { return strings.HasPrefix(name, copyPrefix) })
	globals.Freeze()
	return globals, err
}

// instantiateAgain is for a top level that has run before, and so cannot fail.
func (p *Program) instantiateAgain(with probes, predeclared starlark.StringDict) starlark.StringDict {
	globals, err := p.instantiate(with, predeclared)
	if err != nil {
		panic("script: a top level that ran once has failed: " + err.Error())
	}
	return globals
}

// Defines reports whether the script has a global of that name.
func (p *Program) Defines(name string) bool { return p.globals.Has(name) }

// Reaches reports whether a function, or anything that it names, names the built-in.
func (p *Program) Reaches(function, builtin string) bool {
	return p.outline.reaches(function, builtin, map[string]bool{})
}

// EffectNames lists the texts in a function, and in all that it names, if it can
// record an effect. The names of its effects are among them.
func (p *Program) EffectNames(function string) (texts []string) {
	if !p.Reaches(function, "effect") {
		return nil
	}
	reached := map[string]bool{}
	p.outline.reaches(function, "", reached)
	for _, name := range slices.Sorted(maps.Keys(reached)) {
		texts = append(texts, p.outline.texts[name]...)
	}
	return texts
}

// Spare reports whether the script has such a function with no parameter, and never names it.
func (p *Program) Spare(name string) bool { return slices.Contains(p.Uncalled(), Function{Name: name}) }

// Uncalled lists the functions that the script itself never names, in order.
func (p *Program) Uncalled() []Function {
	var uncalled []Function
	for _, name := range slices.Sorted(maps.Keys(p.outline.functions)) {
		if def := p.outline.functions[name]; !p.outline.called[name] {
			uncalled = append(uncalled, Function{Name: name, Params: len(def.Params)})
		}
	}
	return uncalled
}

// Function is one of a script's top-level functions.
type Function struct {
	Name   string
	Params int
}

// Names reports whether the script names the built-in anywhere.
func (p *Program) Names(builtin string) bool { return p.outline.builtins[builtin] }

// Mentions reports whether one of the script's string literals is text.
func (p *Program) Mentions(text string) bool { return p.outline.literals[text] }

func (p *Program) mistake(line int, format string, args ...any) error {
	return &app.Mistake{File: p.source.File, Line: line, Cause: fmt.Sprintf(format, args...)}
}

// asMistake gives one of Starlark's errors its line, or else that line.
func (p *Program) asMistake(err error, line int) error {
	if mistake, ok := errors.AsType[*app.Mistake](err); ok {
		return mistake
	}
	if bad, ok := errors.AsType[syntax.Error](err); ok {
		return p.mistake(int(bad.Pos.Line), "%s", bad.Msg)
	}
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		return p.mistake(int(list[0].Pos.Line), "%s", list[0].Msg)
	}
	return &app.Mistake{File: p.source.File, Line: max(lineOfError(err, line), p.source.Line), Cause: err.Error(), Endless: errors.Is(err, errEndless)}
}

// lineOfError is the innermost line of the script that was running, or else that line.
func lineOfError(err error, line int) int {
	if failed, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range failed.CallStack {
			if frame.Pos.Line > 0 {
				line = int(frame.Pos.Line)
			}
		}
	}
	return line
}
