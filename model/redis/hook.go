package redis

// gopher-lua has no hooks for what an instruction allocates, so a script is rewritten to call some.

import (
	"reflect"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// The hooks are functions of the string library, which no local name can hide.
const (
	operandHook = ".."  // takes each operand of ..
	tableHook   = "{}"  // takes each new table
	keyHook     = "{[]" // takes each key in a table's constructor
	targetHook  = "[]=" // takes each table that is assigned to by a computed key, and gives a proxy for it
)

func (in *interpreter) addHooks() {
	l := in.lua
	passing := func(spend func(lua.LValue)) lua.LGFunction {
		return func(l *lua.LState) int {
			spend(l.Get(1))
			return give(l, l.Get(1))
		}
	}
	proxy := l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"__newindex": in.assign})
	l.SetFuncs(l.GetGlobal("string").(*lua.LTable), map[string]lua.LGFunction{
		operandHook: passing(in.spendOnText),
		tableHook:   passing(func(lua.LValue) { in.spend(&in.tables, tableSize+slotSize*l.CheckTable(1).Len()) }),
		keyHook:     passing(func(key lua.LValue) { in.spendOnKey(0, key) }),
		targetHook:  func(l *lua.LState) int { return give(l, &lua.LUserData{Value: l.Get(1), Metatable: proxy}) },
	})
}

// assign is an assignment to a proxy.
func (in *interpreter) assign(l *lua.LState) int {
	target, key := l.CheckUserData(1).Value.(lua.LValue), l.Get(2)
	if table, is := target.(*lua.LTable); is && table.Metatable == lua.LNil {
		in.spendOnKey(table.Len(), key)
	} else { // it may be passed on to any table
		in.spendOnKey(0, key)
	}
	l.SetTable(target, key, l.Get(3))
	return 0
}

func compile(source string) (*lua.FunctionProto, error) {
	chunk, err := parse.Parse(strings.NewReader(source), "user_script")
	if err != nil {
		return nil, err
	}
	insertHooks(reflect.ValueOf(chunk))
	return lua.Compile(chunk, "user_script")
}

// insertHooks walks a syntax tree, for which gopher-lua has no visitor.
func insertHooks(node reflect.Value) {
	switch node.Kind() {
	case reflect.Interface:
		insertHooks(node.Elem())
		if table, is := reflect.TypeAssert[*ast.TableExpr](node); is {
			node.Set(reflect.ValueOf(hooked(tableHook, table)))
		} else if assignment, is := reflect.TypeAssert[*ast.AssignStmt](node); is && len(assignment.Lhs) > 1 {
			node.Set(reflect.ValueOf(oneAtATime(assignment)))
		}
	case reflect.Pointer:
		insertHooks(node.Elem())
	case reflect.Slice:
		for i := range node.Len() {
			insertHooks(node.Index(i))
		}
	case reflect.Struct:
		for i := range node.NumField() {
			insertHooks(node.Field(i))
		}
		if node.CanInterface() {
			hookChildren(node.Addr().Interface())
		}
	}
}

func hookChildren(node any) {
	switch node := node.(type) {
	case *ast.StringConcatOpExpr:
		for _, operand := range []*ast.Expr{&node.Lhs, &node.Rhs} {
			if _, isChain := (*operand).(*ast.StringConcatOpExpr); !isChain {
				*operand = hooked(operandHook, *operand)
			}
		}
	case *ast.Field:
		if mayBeNumber(node.Key) {
			node.Key = hooked(keyHook, node.Key)
		}
	case *ast.AssignStmt:
		for _, target := range node.Lhs {
			if member, is := target.(*ast.AttrGetExpr); is && mayBeNumber(member.Key) {
				member.Object = hooked(targetHook, member.Object)
			}
		}
	}
}

func mayBeNumber(key ast.Expr) bool {
	_, isName := key.(*ast.StringExpr)
	return key != nil && !isName
}

func hooked(name string, operand ast.Expr) ast.Expr {
	hook := at(operand, &ast.AttrGetExpr{Object: at(operand, &ast.StringExpr{}), Key: at(operand, &ast.StringExpr{Value: name})})
	return at(operand, &ast.FuncCallExpr{Func: hook, Args: []ast.Expr{operand, at(operand, &ast.NilExpr{})}, AdjustRet: true})
}
