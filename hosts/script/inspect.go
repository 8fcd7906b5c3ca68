package script

import (
	"errors"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rmqsim/rmqsim/model/mysql"
)

// inspect finds the mistakes that show in the text. Many branches run only under
// a rare fault, and a mistake in one should not wait for the seed that takes it.
func (p *Program) inspect() error {
	file, err := p.source.parse()
	if err != nil {
		return err
	}
	if err := resolve.File(file, environment.Has, starlark.Universe.Has); err != nil {
		return err
	}
	p.outline = newOutline(file)
	return firstError(file, func(n syntax.Node) error {
		switch n := n.(type) {
		case *syntax.LoadStmt:
			return p.mistake(lineOf(n), "a script cannot load other files")
		case *syntax.DotExpr:
			return p.inspectMember(n)
		case *syntax.CallExpr:
			return p.inspectCall(newCallSite(n))
		}
		return nil
	})
}

func (p *Program) inspectMember(dot *syntax.DotExpr) error {
	owner := nameIn(dot.X, resolve.Predeclared)
	if m, ok := environment[owner].(*module); ok && !m.members.Has(dot.Name.Name) {
		return p.mistake(lineOf(dot.Name), "%v", noSuchField(owner, dot.Name.Name, m.AttrNames()))
	}
	return nil
}

// callSite is a call in the text.
type callSite struct {
	callee     syntax.Expr
	positional []syntax.Expr
	keywords   []starlark.Tuple // as a callee gets them, but with no values
	spread     bool             // it has *args or **kwargs, so the counts are unknown
}

func newCallSite(call *syntax.CallExpr) callSite {
	site := callSite{callee: call.Fn}
	for _, arg := range call.Args {
		if named, ok := arg.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			site.keywords = append(site.keywords, starlark.Tuple{starlark.String(named.X.(*syntax.Ident).Name)})
		} else if star, ok := arg.(*syntax.UnaryExpr); ok && (star.Op == syntax.STAR || star.Op == syntax.STARSTAR) {
			site.spread = true
		} else if !site.spread {
			site.positional = append(site.positional, arg)
		}
	}
	return site
}

func (p *Program) inspectCall(site callSite) error {
	if def := p.outline.functions[nameIn(site.callee, resolve.Global)]; def != nil {
		return p.inspectArity(site, signatureOf(def))
	}
	b := builtinAt(site.callee)
	if b == nil {
		return nil
	}
	if err := p.inspectArity(site, &b.signature); err != nil || len(site.positional) == 0 {
		return err
	}
	first, rest := site.positional[0], site.positional[1:]
	switch b.params[0] {
	case "fn":
		passed := (&arguments{of: b, keywords: site.keywords}).restNamed()
		return p.inspectCall(callSite{callee: first, positional: rest, keywords: passed, spread: site.spread})
	case "sql":
		return p.inspectSQL(b, site)
	case "duration":
		if text, known := p.outline.text(first); known {
			if _, err := parseDuration(text); err != nil {
				return p.mistake(lineOf(first), "%s: %v", b.name, err)
			}
		}
	}
	return nil
}

func (p *Program) inspectArity(site callSite, s *signature) error {
	if err := s.accepts(len(site.positional), site.keywords); err != nil && !site.spread {
		return p.mistake(lineOf(site.callee), "%v", err)
	}
	return nil
}

func (p *Program) inspectSQL(b *builtin, site callSite) error {
	literal := site.positional[0]
	sql, known := p.outline.text(literal)
	if !known {
		return nil
	}
	if constant := p.outline.constants[nameIn(literal, resolve.Global)]; constant != nil {
		literal = constant
	}
	statement, err := p.schema.PrepareAnywhere(sql)
	if mistake, ok := errors.AsType[*mysql.Mistake](err); ok {
		start, end := literal.Span()
		return p.mistake(min(int(start.Line)+max(mistake.Line-1, 0), int(end.Line)), "%s: %s", b.name, mistake.Cause)
	}
	if err == nil && !site.spread {
		err = checkStatement(statement, len(site.positional)-1, !strings.HasSuffix(b.name, ".exec"))
	}
	if err != nil {
		return p.mistake(lineOf(site.callee), "%s: %v", b.name, err)
	}
	return nil
}

// builtinAt returns the built-in that e names, if any.
func builtinAt(e syntax.Expr) *builtin {
	value := environment[nameIn(e, resolve.Predeclared)]
	if dot, ok := e.(*syntax.DotExpr); ok {
		if m, ok := environment[nameIn(dot.X, resolve.Predeclared)].(*module); ok {
			value = m.members[dot.Name.Name]
		}
	}
	b, _ := value.(*builtin)
	return b
}

// signatureOf describes one of the script's own functions.
func signatureOf(def *syntax.DefStmt) *signature {
	s := &signature{name: def.Name.Name}
	starred := false
	for _, param := range def.Params {
		id, required := param.(*syntax.Ident)
		if optional, ok := param.(*syntax.BinaryExpr); ok {
			id = optional.X.(*syntax.Ident)
		}
		switch star, _ := param.(*syntax.UnaryExpr); {
		case star != nil && star.Op == syntax.STARSTAR:
			s.anyKeyword = true
		case star != nil:
			starred, s.variadic = true, star.X != nil
		case starred:
			s.keywords = append(s.keywords, id.Name)
		default:
			s.params = append(s.params, id.Name)
			if required {
				s.required++
			}
		}
	}
	return s
}
