package redis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	// mostInstructions ends a script that never would.
	mostInstructions = 5_000_000
	// deepest ends the walk of a table that holds itself.
	deepest = 100
	// longestString is Redis's own limit on a value.
	longestString = 512 << 20
)

// interpreter runs scripts. miniredis's own EVAL will not do: it cannot be stopped, reads
// files, draws from a global source and decodes JSON in the order of a Go map.
type interpreter struct {
	lua *lua.LState
	execution
}

// execution is one call of a script. It is the context that gopher-lua looks at before each instruction.
type execution struct {
	context.Context //nolint:containedctx // it is one
	server          step
	conn            Conn
	instructions    int
	refusal         error // an Unsupported, which pcall cannot catch
	budgets
}

var closed = make(chan struct{})

func init() { close(closed) }

func (x *execution) Done() <-chan struct{} {
	if x.instructions++; x.instructions > mostInstructions && x.refusal == nil {
		x.refusal = Unsupported(fmt.Sprintf("a Lua script has run for %d instructions: is it an endless loop?", mostInstructions))
	}
	if x.refusal != nil {
		return closed
	}
	return nil
}

func (x *execution) Err() error { return x.refusal }

func newInterpreter() *interpreter {
	l := lua.NewState(lua.Options{SkipOpenLibs: true, MinimizeStackMemory: true, RegistrySize: 256, RegistryMaxSize: 1 << 20, RegistryGrowStep: 1024})
	in := &interpreter{lua: l}
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath} {
		open(l)
	}
	for _, name := range []string{"collectgarbage", "dofile", "load", "loadfile", "module", "newproxy", "print", "_printregs", "require"} {
		l.SetGlobal(name, lua.LNil)
	}
	l.SetGlobal("tostring", l.NewFunction(func(l *lua.LState) int { return give(l, lua.LString(textOf(l.CheckAny(1)))) }))
	l.SetGlobal("tonumber", l.NewClosure(toNumber, l.GetGlobal("tonumber")))
	l.SetFuncs(l.GetGlobal("math").(*lua.LTable), map[string]lua.LGFunction{"random": in.random, "randomseed": nothing})
	l.SetFuncs(l.GetGlobal("string").(*lua.LTable), map[string]lua.LGFunction{"rep": in.repeat})
	l.SetGlobal("cjson", newCJSON(l))
	l.SetGlobal("loadstring", l.NewFunction(in.loadString))
	in.meterLibraries()
	in.addHooks()
	l.SetGlobal("redis", in.newLibrary())
	l.SetMetatable(l.G.Global, l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{
		"__index": in.noSuchGlobal,
		"__newindex": func(l *lua.LState) int {
			l.RaiseError("Attempt to modify a readonly table")
			return 0
		},
	}))
	l.SetContext(&in.execution)
	return in
}

func give(l *lua.LState, v lua.LValue) int {
	l.Push(v)
	return 1
}

func nothing(*lua.LState) int { return 0 }

// toNumber adds what gopher-lua's, which is its upvalue, lacks: an exponent with no point before it.
func toNumber(l *lua.LState) int {
	if text, is := l.Get(1).(lua.LString); is && l.GetTop() == 1 && strings.ContainsAny(string(text), "eE") {
		if n, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
			return give(l, lua.LNumber(n))
		}
	}
	l.Insert(l.Get(lua.UpvalueIndex(1)), 1)
	l.Call(l.GetTop()-1, 1)
	return 1
}

// address is how gopher-lua's errors name a key that is no string. It differs from run to run.
var address = regexp.MustCompile(`(table|function|userdata): 0x[0-9a-f]+`)

// textOf rounds a number as Lua does, and leaves out the address of a table or a function.
func textOf(v lua.LValue) string {
	if n, is := v.(lua.LNumber); is {
		return strconv.FormatFloat(float64(n), 'g', 14, 64)
	}
	if v.Type() > lua.LTString {
		return v.Type().String()
	}
	return v.String()
}

func (in *interpreter) noSuchGlobal(l *lua.LState) int {
	switch name := textOf(l.Get(2)); name {
	case "bit", "cmsgpack", "collectgarbage", "coroutine", "load", "os", "struct":
		in.refusal = Unsupported("the Lua of the simulated Redis has no " + name)
	default:
		l.RaiseError("Script attempted to access nonexistent global variable '%s'", name)
	}
	return 0
}

func (in *interpreter) loadString(l *lua.LState) int {
	source := l.CheckString(1)
	in.spend(&in.tables, tableSize+slotSize*len(source))
	code, err := compile(source)
	if err != nil {
		return give(l, lua.LNil) + give(l, lua.LString(err.Error()))
	}
	return give(l, l.NewFunctionFromProto(code))
}

func (in *interpreter) repeat(l *lua.LState) int {
	text, times := l.CheckString(1), max(l.CheckInt(2), 0)
	if text != "" && times > longestString/len(text) {
		in.refusal = Unsupported("a Lua script asks string.rep for over 512 MiB")
		return 0
	}
	in.spend(&in.text, times*len(text))
	return give(l, lua.LString(strings.Repeat(text, times)))
}

func (in *interpreter) random(l *lua.LState) int {
	draw, low, high := in.server.rand.Uint64(), int64(1), l.OptInt64(1, 0)
	switch l.GetTop() {
	case 0:
		return give(l, lua.LNumber(math.Ldexp(float64(draw>>11), -53)))
	case 2:
		low, high = high, l.CheckInt64(2)
	}
	if low > high {
		l.ArgError(l.GetTop(), "interval is empty")
	}
	return give(l, lua.LNumber(low+int64(draw%uint64(high-low+1))))
}

func (in *interpreter) newLibrary() *lua.LTable {
	replyOf := func(t Type) lua.LGFunction {
		return func(l *lua.LState) int { return give(l, toLua(l, Reply{Type: t, Text: l.CheckString(1)})) }
	}
	library := in.lua.SetFuncs(in.lua.NewTable(), map[string]lua.LGFunction{
		"call": func(l *lua.LState) int {
			reply := in.call(l)
			if reply.Type == Failure {
				l.Error(toLua(l, reply), 0)
			}
			return give(l, toLua(l, reply))
		},
		"pcall":              func(l *lua.LState) int { return give(l, toLua(l, in.call(l))) },
		"error_reply":        replyOf(Failure),
		"status_reply":       replyOf(Status),
		"sha1hex":            func(l *lua.LState) int { return give(l, lua.LString(digestOf(l.ToString(1)))) },
		"replicate_commands": func(l *lua.LState) int { return give(l, lua.LTrue) },
		"log":                nothing,
	})
	for level, name := range []string{"LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"} {
		library.RawSetString(name, lua.LNumber(level))
	}
	return library
}

// call runs the command that is on the stack.
func (in *interpreter) call(l *lua.LState) Reply {
	words := make([]string, l.GetTop())
	for i := range words {
		switch word := l.Get(i + 1).(type) {
		case lua.LString:
			words[i] = string(word)
		case lua.LNumber:
			words[i] = strconv.FormatFloat(float64(word), 'g', 17, 64)
		default:
			return Reply{Type: Failure, Text: "ERR Lua redis lib command arguments must be strings or integers"}
		}
	}
	if len(words) == 0 {
		return Reply{Type: Failure, Text: "ERR Please specify at least one argument for this redis lib call"}
	}
	c := Command{Name: strings.ToUpper(words[0]), Args: words[1:], Conn: &in.conn}
	if c.Name == "SELECT" {
		reply, _ := in.conn.Handshake(c)
		return reply
	}
	if aboutConnection(c.Name) || strings.HasPrefix(c.Name, "EVAL") || c.Name == "SCRIPT" || c.Name == "WAIT" {
		return Reply{Type: Failure, Text: "ERR This Redis command is not allowed from script"}
	}
	in.server.compared = 0
	reply, err := Fold(in.server.apply(c))
	in.refusal = err
	in.spend(&in.comparing, in.server.compared)
	in.spendOnReply(reply)
	return reply
}

func (in *interpreter) run(server step, db int, code *lua.FunctionProto, keys, args []string) (Reply, error) {
	l := in.lua
	in.execution = execution{Context: context.Background(), server: server, conn: Conn{db: db}, budgets: fullBudgets}
	l.G.Global.RawSetString("KEYS", listOf(l, keys))
	l.G.Global.RawSetString("ARGV", listOf(l, args))
	l.SetTop(0)
	l.Push(l.NewFunctionFromProto(code))
	err := l.PCall(0, 1, nil)
	result := l.Get(-1)
	thrown, failed := errors.AsType[*lua.ApiError](err)
	if failed {
		result = thrown.Object
	}
	if in.refusal != nil || in.isTooLarge(result) {
		return Reply{}, in.refusal
	}
	reply, err := unfold(fromLua(result, 0))
	if failed && err == nil {
		return Reply{}, Error("ERR " + oneLine(address.ReplaceAllString(textOf(result), "$1")))
	}
	return reply, err
}

func listOf(l *lua.LState, words []string) *lua.LTable {
	table := l.CreateTable(len(words), 0)
	for _, word := range words {
		table.Append(lua.LString(word))
	}
	return table
}

func toLua(l *lua.LState, r Reply) lua.LValue {
	switch r.Type {
	case Nil, NilArray:
		return lua.LFalse
	case Integer:
		return lua.LNumber(r.Int)
	case Bulk:
		return lua.LString(r.Text)
	}
	table := l.CreateTable(len(r.Items), 0)
	for _, item := range r.Items {
		table.Append(toLua(l, item))
	}
	switch r.Type {
	case Status:
		table.RawSetString("ok", lua.LString(r.Text))
	case Failure:
		table.RawSetString("err", lua.LString(r.Text))
	}
	return table
}

func fromLua(v lua.LValue, depth int) Reply {
	switch v := v.(type) {
	case lua.LString:
		return bulk(string(v))
	case lua.LNumber:
		return integer(int64(v))
	case *lua.LTable:
		return fromTable(v, depth)
	}
	if v == lua.LTrue {
		return integer(1)
	}
	return Reply{}
}

func fromTable(table *lua.LTable, depth int) Reply {
	if text, is := table.RawGetString("err").(lua.LString); is {
		return Reply{Type: Failure, Text: oneLine(string(text))}
	}
	if text, is := table.RawGetString("ok").(lua.LString); is {
		return Reply{Type: Status, Text: oneLine(string(text))}
	}
	if depth == deepest {
		return Reply{Type: Failure, Text: errTooDeep}
	}
	array := Reply{Type: Array}
	for i := 1; table.RawGetInt(i) != lua.LNil; i++ {
		item := fromLua(table.RawGetInt(i), depth+1)
		if item.Type == Failure && item.Text == errTooDeep {
			return item
		}
		array.Items = append(array.Items, item)
	}
	return array
}

const errTooDeep = "ERR reached lua stack limit"
