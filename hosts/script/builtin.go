package script

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.starlark.net/lib/json"
	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/model/history"
)

// environment is every name that a script can use, besides Starlark's own.
var environment starlark.StringDict

func init() {
	environment = starlark.StringDict{"memory": noMemory{}, "json": &module{name: "json", members: json.Module.Members}}
	for _, outcome := range []history.Outcome{history.Commit, history.Rollback, history.Unknown, history.Ack, history.Retry, history.Suspend} {
		environment[outcome.String()] = &answer{outcome: outcome}
	}
	for _, b := range slices.Concat(databaseBuiltins(), redisBuiltins(), messageBuiltins(), controlBuiltins()) {
		owner, member, dotted := strings.Cut(b.name, ".")
		if !dotted {
			environment[b.name] = b
			continue
		}
		if !environment.Has(owner) {
			environment[owner] = &module{name: owner, members: starlark.StringDict{}}
		}
		environment[owner].(*module).members[member] = b
	}
}

// signature is the arguments that a function takes.
type signature struct {
	name       string
	params     []string
	required   int      // how many of the params
	keywords   []string // parameters that can be given only by name
	variadic   bool
	anyKeyword bool
}

// accepts says what is wrong with a call, if anything.
func (s *signature) accepts(positional int, keywords []starlark.Tuple) error {
	if positional > len(s.params) && !s.variadic {
		return fmt.Errorf("%s(%s) is given too many arguments: %d", s.name, strings.Join(s.params, ", "), positional)
	}
	for _, pair := range keywords {
		name := string(pair[0].(starlark.String))
		switch i := slices.Index(s.params, name); {
		case i >= 0 && i < positional:
			return fmt.Errorf("%s is given %s twice", s.name, name)
		case i < 0 && !s.anyKeyword && !slices.Contains(s.keywords, name):
			return noSuch("parameter", s.name, name, slices.Concat(s.params, s.keywords))
		}
	}
	for _, name := range s.params[min(positional, s.required):s.required] {
		if named(keywords, name) == nil {
			return fmt.Errorf("%s(%s) is not given %s", s.name, strings.Join(s.params, ", "), name)
		}
	}
	return nil
}

func named(keywords []starlark.Tuple, name string) starlark.Tuple {
	for _, pair := range keywords {
		if pair[0].(starlark.String) == starlark.String(name) {
			return pair
		}
	}
	return nil
}

// builtin is a function of the host.
type builtin struct {
	opaque
	signature
	allowed setting // where it may be called
	run     func(*task, arguments) (starlark.Value, error)
}

// define makes a built-in from a signature such as "f(a, b=, *args, c=, **kwargs)".
func define(text string, allowed setting, run func(*task, arguments) (starlark.Value, error)) *builtin {
	name, params, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	b := &builtin{signature: signature{name: name}, allowed: allowed, run: run}
	for _, param := range strings.Fields(strings.ReplaceAll(params, ",", "")) {
		switch param, optional := strings.CutSuffix(param, "="); {
		case param == "*args":
			b.variadic = true
		case param == "**kwargs":
			b.anyKeyword = true
		case b.variadic:
			b.keywords = append(b.keywords, param)
		case optional:
			b.params = append(b.params, param)
		default:
			b.params = append(b.params, param)
			b.required++
		}
	}
	return b
}

func (b *builtin) Name() string   { return b.name }
func (b *builtin) String() string { return "<built-in function " + b.name + ">" }
func (b *builtin) Type() string   { return "builtin_function_or_method" }

func (b *builtin) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return b.runOn(thread.Local(taskKey).(*task), args, kwargs)
}

func (b *builtin) misplaced(where setting) error {
	return fmt.Errorf("%s cannot be called %s", b.name, settingNames[where])
}

func (b *builtin) runOn(t *task, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if t.setting&b.allowed == 0 {
		return nil, b.misplaced(t.setting)
	}
	if plain := len(kwargs) == 0 && len(args) >= b.required && (b.variadic || len(args) <= len(b.params)); !plain {
		if err := b.accepts(len(args), kwargs); err != nil {
			return nil, err
		}
	}
	result, err := b.run(t, arguments{b, args, kwargs})
	t.takeTurn()
	return result, err
}

// arguments is those of one call, which its signature has accepted.
type arguments struct {
	of         *builtin
	positional starlark.Tuple
	keywords   []starlark.Tuple
}

// at returns the argument for parameter i, counting on through the keywords, or None.
func (a *arguments) at(i int) starlark.Value {
	if i < len(a.positional) && i < len(a.of.params) {
		return a.positional[i]
	}
	if pair := named(a.keywords, a.name(i)); pair != nil {
		return pair[1]
	}
	return starlark.None
}

func (a *arguments) name(i int) string {
	if i < len(a.of.params) {
		return a.of.params[i]
	}
	return a.of.keywords[i-len(a.of.params)]
}

// rest returns *args.
func (a *arguments) rest() starlark.Tuple {
	return a.positional[min(len(a.of.params), len(a.positional)):]
}

// restNamed returns **kwargs.
func (a *arguments) restNamed() (rest []starlark.Tuple) {
	for _, pair := range a.keywords {
		if name := string(pair[0].(starlark.String)); !slices.Contains(a.of.params, name) && !slices.Contains(a.of.keywords, name) {
			rest = append(rest, pair)
		}
	}
	return rest
}

// unpack converts the arguments into the variables, in order. It skips nil
// variables, and leaves one alone if its argument is optional and missing or None.
func (a *arguments) unpack(variables ...any) error {
	for i, variable := range variables {
		if value, given := a.given(i); given && variable != nil {
			if err := a.convert(i, value, variable); err != nil {
				return err
			}
		}
	}
	return nil
}

// unpackAt is unpack for one argument. Unlike that, it does not move its variable to the heap.
func unpackAt[T any](a *arguments, i int, variable *T) error {
	value, given := a.given(i)
	if !given {
		return nil
	}
	converted := new(T)
	err := a.convert(i, value, converted)
	*variable = *converted
	return err
}

// text is unpackAt for a string, which needs no conversion.
func (a *arguments) text(i int, variable *string) error {
	value, given := a.given(i)
	if text, is := value.(starlark.String); is {
		*variable = string(text)
	} else if given {
		return a.convert(i, value, new(string))
	}
	return nil
}

func (a *arguments) given(i int) (starlark.Value, bool) {
	value := a.at(i)
	_, isNone := value.(starlark.NoneType)
	return value, !isNone || i < a.of.required
}

func (a *arguments) convert(i int, value starlark.Value, variable any) error {
	if err := starlark.UnpackArg(value, variable); err != nil {
		return a.errorf("%s: %w", a.name(i), err)
	}
	return nil
}

// function returns the first argument of a built-in that calls it.
func (a *arguments) function() (starlark.Callable, error) {
	if fn, is := a.at(0).(starlark.Callable); is {
		return fn, nil
	}
	return nil, a.unpack(new(starlark.Callable))
}

func (a *arguments) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", a.of.name, fmt.Errorf(format, args...))
}

// longestDuration keeps sums of times far from overflowing.
const longestDuration = 366 * 24 * time.Hour

// duration is an argument such as "2s".
type duration time.Duration

func (d *duration) Unpack(v starlark.Value) error {
	text, ok := v.(starlark.String)
	if !ok {
		return fmt.Errorf(`got %s, want a time with its unit, such as "2s" or "%%dms" %% n`, v.Type())
	}
	parsed, err := parseDuration(string(text))
	*d = duration(parsed)
	return err
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > longestDuration {
		return 0, fmt.Errorf(`%q is not a time from 0s to 8784h, such as "200ms", "2s" or "24h"`, text)
	}
	return d, nil
}

// module is a group of functions, such as db.
type module struct {
	opaque
	name    string
	members starlark.StringDict
}

func (m *module) String() string                           { return "<module " + m.name + ">" }
func (m *module) Type() string                             { return m.name }
func (m *module) Attr(name string) (starlark.Value, error) { return m.members[name], nil }
func (m *module) AttrNames() []string                      { return slices.Sorted(maps.Keys(m.members)) }
