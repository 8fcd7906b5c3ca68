package redis

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// cjson is the library of that name. It keeps the members of an object in the order of their names.
type cjson struct{ null lua.LValue }

func newCJSON(l *lua.LState) *lua.LTable {
	c := cjson{null: l.NewUserData()}
	library := l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"encode": c.encode, "decode": c.decode})
	library.RawSetString("null", c.null)
	return library
}

func (c cjson) decode(l *lua.LState) int {
	var document any
	if err := json.Unmarshal([]byte(l.CheckString(1)), &document); err != nil {
		l.RaiseError("Expected JSON: %v", err)
	}
	return give(l, c.toLua(l, document))
}

func (c cjson) toLua(l *lua.LState, v any) lua.LValue {
	switch v := v.(type) {
	case bool:
		return lua.LBool(v)
	case float64:
		return lua.LNumber(v)
	case string:
		return lua.LString(v)
	case []any:
		table := l.CreateTable(len(v), 0)
		for _, item := range v {
			table.Append(c.toLua(l, item))
		}
		return table
	case map[string]any:
		table := l.CreateTable(0, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			table.RawSetString(name, c.toLua(l, v[name]))
		}
		return table
	default:
		return c.null
	}
}

func (c cjson) encode(l *lua.LState) int {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(c.fromLua(l, l.CheckAny(1), 0)); err != nil {
		l.RaiseError("Cannot serialise: %v", err)
	}
	return give(l, lua.LString(strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "/", `\/`)))
}

func (c cjson) fromLua(l *lua.LState, v lua.LValue, depth int) any {
	switch v := v.(type) {
	case lua.LBool:
		return bool(v)
	case lua.LNumber:
		return json.Number(textOf(v))
	case lua.LString:
		return string(v)
	case *lua.LTable:
		if depth == deepest {
			l.RaiseError("Cannot serialise, excessive nesting")
		}
		return c.fromTable(l, v, depth+1)
	}
	if v != lua.LNil && v != c.null {
		l.RaiseError("Cannot serialise %s: type not supported", v.Type())
	}
	return nil
}

func (c cjson) fromTable(l *lua.LState, table *lua.LTable, depth int) any {
	object, isArray := map[string]any{}, true
	for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
		object[textOf(key)] = c.fromLua(l, value, depth)
		isArray = isArray && key == lua.LNumber(len(object))
	}
	if !isArray || len(object) == 0 {
		return object
	}
	array := make([]any, len(object))
	for i := range array {
		array[i] = object[strconv.Itoa(i+1)]
	}
	return array
}
