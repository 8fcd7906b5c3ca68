package script

import (
	"maps"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/syntax"
)

// outline is what a script's text says of it, before it runs.
type outline struct {
	functions map[string]*syntax.DefStmt
	constants map[string]syntax.Expr     // globals that one assignment sets
	mentions  map[string]map[string]bool // for each global, the globals and built-ins that it names
	texts     map[string][]string        // for each global, its string literals
	builtins  map[string]bool            // those named anywhere
	called    map[string]bool            // the globals that are named outside their own def
	literals  map[string]bool
	answers   map[place]bool // where COMMIT and its like stand
	modules   map[place]bool // and db and its like
	uses      map[string]int // how often each global is named
	// wrappers are the functions of one call that several places use. Their lines tell less than their callers'.
	wrappers []*syntax.DefStmt
}

type place struct{ line, column int32 }

func placeOf(id *syntax.Ident) place { return place{id.NamePos.Line, id.NamePos.Col} }

// newOutline reads a resolved file.
func newOutline(file *syntax.File) *outline {
	o := &outline{
		functions: map[string]*syntax.DefStmt{}, constants: map[string]syntax.Expr{},
		mentions: map[string]map[string]bool{}, texts: map[string][]string{}, builtins: map[string]bool{},
		called: map[string]bool{}, literals: map[string]bool{}, answers: map[place]bool{}, modules: map[place]bool{}, uses: map[string]int{},
	}
	for _, statement := range file.Stmts {
		names, texts := o.read(statement)
		switch s := statement.(type) {
		case *syntax.DefStmt:
			delete(names, s.Name.Name)
			o.functions[s.Name.Name], o.mentions[s.Name.Name], o.texts[s.Name.Name] = s, names, texts
		case *syntax.AssignStmt:
			if id, ok := s.LHS.(*syntax.Ident); ok {
				o.constants[id.Name], o.mentions[id.Name], o.texts[id.Name] = s.RHS, names, texts
			}
		}
		maps.Copy(o.called, names)
	}
	for _, statement := range file.Stmts {
		if def, is := statement.(*syntax.DefStmt); is && o.uses[def.Name.Name] > 2 && len(def.Body) == 1 && isCall(def.Body[0]) { // its def is one use
			o.wrappers = append(o.wrappers, def)
		}
	}
	return o
}

func isCall(statement syntax.Stmt) (is bool) {
	switch s := statement.(type) {
	case *syntax.ExprStmt:
		_, is = s.X.(*syntax.CallExpr)
	case *syntax.ReturnStmt:
		_, is = s.Result.(*syntax.CallExpr)
	}
	return is
}

func (o *outline) inWrapper(line int) bool {
	return slices.ContainsFunc(o.wrappers, func(def *syntax.DefStmt) bool { return lineOf(def) <= line && line <= int(syntax.End(def).Line) })
}

// read notes what a statement holds, and returns the globals and built-ins that it
// names, and its string literals.
func (o *outline) read(statement syntax.Stmt) (names map[string]bool, texts []string) {
	names = map[string]bool{}
	syntax.Walk(statement, func(n syntax.Node) bool {
		if literal, ok := n.(*syntax.Literal); ok && literal.Token == syntax.STRING {
			o.literals[literal.Value.(string)], texts = true, append(texts, literal.Value.(string))
		}
		if name := nameIn(n, resolve.Global); name != "" {
			names[name] = true
			o.uses[name]++
		}
		if name := nameIn(n, resolve.Predeclared); name != "" {
			names[name], o.builtins[name] = true, true
			at := placeOf(n.(*syntax.Ident))
			_, o.answers[at] = environment[name].(*answer)
			_, o.modules[at] = environment[name].(*module)
		}
		return true
	})
	return names, texts
}

// nameIn returns the name that n is, if it is bound in that scope.
func nameIn(n syntax.Node, scope resolve.Scope) string {
	if id, ok := n.(*syntax.Ident); ok {
		if binding, ok := id.Binding.(*resolve.Binding); ok && binding.Scope == scope {
			return id.Name
		}
	}
	return ""
}

func (o *outline) reaches(from, builtin string, seen map[string]bool) bool {
	seen[from] = true
	for _, name := range slices.Sorted(maps.Keys(o.mentions[from])) {
		if name == builtin || !seen[name] && o.reaches(name, builtin, seen) {
			return true
		}
	}
	return false
}

// text returns the string that e always is: a literal, a constant, or a sum of those.
func (o *outline) text(e syntax.Expr) (string, bool) {
	budget := 200 // constants may name each other in a circle, or double at each step
	return o.textWithin(e, &budget)
}

func (o *outline) textWithin(e syntax.Expr, budget *int) (string, bool) {
	if *budget--; *budget < 0 {
		return "", false
	}
	switch e := e.(type) {
	case *syntax.Literal:
		text, ok := e.Value.(string)
		return text, ok
	case *syntax.ParenExpr:
		return o.textWithin(e.X, budget)
	case *syntax.Ident:
		return o.textWithin(o.constants[nameIn(e, resolve.Global)], budget)
	case *syntax.BinaryExpr:
		left, leftKnown := o.textWithin(e.X, budget)
		right, rightKnown := o.textWithin(e.Y, budget)
		return left + right, e.Op == syntax.PLUS && leftKnown && rightKnown
	}
	return "", false
}

// firstError visits the nodes under root until visit returns an error.
func firstError(root syntax.Node, visit func(syntax.Node) error) (err error) {
	syntax.Walk(root, func(n syntax.Node) bool {
		if n != nil && err == nil {
			err = visit(n)
		}
		return err == nil
	})
	return err
}

func lineOf(n syntax.Node) int { return int(syntax.Start(n).Line) }
