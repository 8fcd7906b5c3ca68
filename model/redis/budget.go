package redis

import (
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// mostValues bounds a table that leaves Lua.
const mostValues = 1_000_000

// budget bounds one kind of work that a single instruction of a script can do a lot of.
type budget struct {
	left    int
	refusal Unsupported
}

// budgets are those of one call of a script.
type budgets struct{ text, tables, matching, comparing budget }

var fullBudgets = budgets{
	text:      budget{longestString, "a Lua script has made over 512 MiB of strings: is it an endless loop?"},
	tables:    budget{256 << 20, "a Lua script has made over 256 MiB of tables: is it an endless loop, or is a large number used as a key?"},
	matching:  budget{20_000_000, "a Lua script has taken 20 million steps to match patterns: does one backtrack?"},
	comparing: budget{2_000_000, "the values that a Lua script writes to add up to 2 million members: is it an endless loop?"},
}

// spend ends the script if the budget has less than n.
func (in *interpreter) spend(b *budget, n int) {
	if b.left -= n; b.left < 0 {
		in.refusal = b.refusal
		in.lua.RaiseError("%s", b.refusal)
	}
}

// members is what it costs to tell whether a value has changed. Each 64 bytes count as one more.
func (c Contents) members() int { return strings.Count(c.Text, ` "`) + len(c.Text)/64 }

// The sizes in gopher-lua, in bytes. It makes room for 32 members at a table's first one.
const (
	slotSize  = 16
	tableSize = 2048
)

// formatSyntax is what Lua takes. gopher-lua passes a format on to Go, which takes any width.
var formatSyntax = regexp.MustCompile(`^(?:[^%]|%%|%[-+ #0]{0,5}\d{0,2}(?:\.\d{0,2})?[cdiouxXeEfgGqs])*$`)

// meterLibraries makes the functions that build or search strings and tables spend from the budgets.
func (in *interpreter) meterLibraries() {
	l := in.lua
	text, table := l.GetGlobal("string").(*lua.LTable), l.GetGlobal("table").(*lua.LTable)
	wrap := func(library *lua.LTable, name string, before func(*lua.LState)) {
		f := library.RawGetString(name).(*lua.LFunction)
		inner := f.GFunction
		f.GFunction = func(l *lua.LState) int {
			before(l)
			return inner(l)
		}
	}
	for _, name := range []string{"format", "lower", "reverse", "upper"} {
		wrap(text, name, func(l *lua.LState) {
			for i := range l.GetTop() {
				in.spendOnText(l.Get(i + 1))
			}
		})
	}
	wrap(text, "format", func(l *lua.LState) {
		if !formatSyntax.MatchString(l.CheckString(1)) {
			l.RaiseError("invalid option, width or precision to 'format'")
		}
		for i := range min(l.GetTop()-1, strings.Count(strings.ReplaceAll(l.ToString(1), "%%", ""), "%")) {
			l.CheckString(i + 2) // as Lua does; gopher-lua would print a table's address
		}
	})
	cjson := l.GetGlobal("cjson").(*lua.LTable)
	wrap(cjson, "decode", func(l *lua.LState) { in.spend(&in.tables, 2*slotSize*len(l.CheckString(1))) })
	wrap(cjson, "encode", func(l *lua.LState) {
		if in.isTooLarge(l.Get(1)) {
			l.RaiseError("%s", in.refusal)
		}
	})
	wrap(l.G.Global, "rawset", func(l *lua.LState) { in.spendOnKey(l.CheckTable(1).Len(), l.Get(2)) })
	wrap(table, "insert", func(l *lua.LState) {
		if l.GetTop() > 2 {
			in.spendOnKey(l.CheckTable(1).Len(), lua.LNumber(l.CheckInt(2)))
		}
	})
	wrap(table, "concat", in.spendOnJoin)
	wrap(text, "find", func(l *lua.LState) {
		if l.GetTop() != 4 || !l.ToBool(4) { // else it is plain
			in.spendOnFirstMatch(l)
		}
	})
	wrap(text, "match", in.spendOnFirstMatch)
	wrap(text, "gmatch", func(*lua.LState) { in.rehearse(0, -1) })
	wrap(text, "gsub", func(l *lua.LState) {
		matches := in.rehearse(0, l.OptInt(4, -1))
		size := len(l.CheckString(1)) + matches*len(l.ToString(3))
		in.spend(&in.text, size)
		in.spend(&in.matching, matches*(size/256)) // gopher-lua copies the whole for each
	})
}

// isTooLarge refuses a table that is to be sent or encoded. One that holds another many times over counts it each time.
func (in *interpreter) isTooLarge(v lua.LValue) bool {
	left := mostValues
	var walk func(lua.LValue, int) bool // false ends it; too deep a table is an error of Redis's own
	walk = func(v lua.LValue, depth int) bool {
		table, is := v.(*lua.LTable)
		if !is {
			return true
		}
		for key, member := table.Next(lua.LNil); key != lua.LNil; key, member = table.Next(key) {
			if left--; left < 0 || depth == deepest || !walk(member, depth+1) {
				return false
			}
		}
		return true
	}
	if walk(v, 0); left < 0 {
		in.refusal = Unsupported("a Lua script returns or encodes a table of over a million values")
	}
	return left < 0
}

func (in *interpreter) spendOnText(v lua.LValue) {
	if text, is := v.(lua.LString); is {
		in.spend(&in.text, len(text))
	}
}

// spendOnKey pays for a key of a table of that length. gopher-lua fills the gap up to a whole number with nil.
func (in *interpreter) spendOnKey(length int, key lua.LValue) {
	if n, is := key.(lua.LNumber); is && n > lua.LNumber(length) && n < lua.LNumber(lua.MaxArrayIndex) && n == lua.LNumber(int(n)) {
		in.spend(&in.tables, slotSize*(int(n)-length))
	}
}

func (in *interpreter) spendOnReply(r Reply) {
	in.spend(&in.text, len(r.Text))
	in.spend(&in.tables, slotSize*len(r.Items))
	for _, item := range r.Items {
		in.spendOnReply(item)
	}
}

func (in *interpreter) spendOnJoin(l *lua.LState) {
	items, separator := l.CheckTable(1), l.OptString(2, "")
	for i, last := max(l.OptInt(3, 1), 1), min(l.OptInt(4, items.Len()), items.Len()); i <= last; i++ {
		in.spendOnText(items.RawGetInt(i))
		in.spend(&in.text, len(separator))
	}
}

func (in *interpreter) spendOnFirstMatch(l *lua.LState) {
	from := l.OptInt(3, 1)
	if from < 0 {
		from += len(l.CheckString(1)) + 1
	}
	in.rehearse(max(from-1, 0), 1)
}
