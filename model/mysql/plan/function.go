package plan

import (
	"maps"
	"math"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// ServerVersion is what VERSION() gives.
const ServerVersion = "8.4.0-rmqsim"

const many = math.MaxInt

// function is a function of values.
type function struct {
	least, most int // arguments
	returns     FieldType
	apply       func(call) value.Value
}

// likeArguments stands for a result whose type follows from the arguments.
var likeArguments FieldType

// call is one use of a function.
type call struct {
	env       *Env
	args      []value.Value
	operands  []operand
	collation value.Collation
}

func (c call) text(i int) string        { return c.args[i].Text() }
func (c call) number(i int) value.Value { return c.env.number(c.args[i]) }

// integer returns an argument that counts something, or 0 if it was left out.
func (c call) integer(i int) int {
	if i >= len(c.args) {
		return 0
	}
	return int(min(max(c.number(i).Int(), -maxCount), maxCount))
}

// functions give NULL if any argument is NULL.
var functions = merged(textFunctions, numberFunctions, timeFunctions, jsonFunctions, map[string]function{
	"version":        {0, 0, varcharType, always(ServerVersion)},
	"user":           {0, 0, varcharType, always("app@localhost")},
	"current_user":   {0, 0, varcharType, always("app@%")},
	"greatest":       {2, many, likeArguments, extreme(1)},
	"least":          {2, many, likeArguments, extreme(-1)},
	"last_insert_id": {0, 0, bigintType, func(c call) value.Value { return value.Int(c.env.Settings.LastInsertID) }},
})

// nullFunctions have their own rules for NULL.
var nullFunctions = merged(jsonBuilders, map[string]function{
	"concat_ws": {2, many, varcharType, concatWithSeparator},
	"field":     {2, many, bigintType, position},
	"elt":       {2, many, varcharType, element},
	"nullif":    {2, 2, likeArguments, nullIf},
	"isnull":    {1, 1, bigintType, func(c call) value.Value { return value.Bool(c.args[0].IsNull()) }},
	"any_value": {1, 1, likeArguments, func(c call) value.Value { return c.args[0] }},
})

var synonyms = map[string]string{
	"schema": "database", "lcase": "lower", "ucase": "upper", "character_length": "char_length", "octet_length": "length",
	"substr": "substring", "mid": "substring", "position": "locate", "sha": "sha1", "ceiling": "ceil", "power": "pow",
	"current_date": "curdate", "dayofmonth": "day", "adddate": "date_add", "subdate": "date_sub",
	"current_timestamp": "now", "localtime": "now", "localtimestamp": "now", "sysdate": "now", "utc_timestamp": "now",
	ast.DateLiteral: "date", ast.TimestampLiteral: "timestamp",
}

func merged(tables ...map[string]function) map[string]function {
	all := map[string]function{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

func always(text string) func(call) value.Value {
	return func(call) value.Value { return value.Text(text) }
}

func extreme(sign int) func(call) value.Value {
	return func(c call) value.Value {
		best := c.args[0]
		for _, v := range c.args[1:] {
			if c.env.compare(c.collation, v, best) == sign {
				best = v
			}
		}
		return best
	}
}

func nullIf(c call) value.Value {
	if equal.test(c.env, c.collation, c.args[0], c.args[1]).IsTrue() {
		return value.Null
	}
	return c.args[0]
}

func (c *compiler) call(n *ast.FuncCallExpr) operand {
	c.calls = true
	c.refuse(n.Schema.O != "", "a stored function")
	name := n.FnName.L
	if synonym, ok := synonyms[name]; ok {
		name = synonym
	}
	if o, ok := c.specialForm(name, n); ok {
		return o
	}
	f, strict := functions[name]
	if !strict {
		f = nullFunctions[name]
	}
	if f.apply == nil {
		panic(c.mistake(n.FnName.O, "the function %s() is not supported", strings.ToUpper(n.FnName.O)))
	}
	args := c.arguments(n, f.least, f.most)
	if f.returns == likeArguments {
		f.returns = resultOf(name, args)
	}
	o := f.of(args, strict)
	if strings.HasPrefix(name, "json_") {
		o.Collation = value.Collation{Binary: true, PadSpace: true}
	}
	return o
}

// specialForm compiles the functions that do not just take the values of their arguments.
func (c *compiler) specialForm(name string, n *ast.FuncCallExpr) (o operand, ok bool) {
	switch name {
	case "now":
		now := c.now(n)
		o = computed(now).as(timeTypeOf(now(&Env{})))
	case "database":
		f := function{returns: varcharType, apply: always(c.databaseName())}
		o = f.of(c.arguments(n, 0, 0), true)
	case "date_add":
		o = c.addInterval(n, 1)
	case "date_sub":
		o = c.addInterval(n, -1)
	case "timestampadd":
		c.countArguments(n, 3, 3)
		o = c.addInterval(&ast.FuncCallExpr{Args: []ast.ExprNode{n.Args[2], n.Args[1], n.Args[0]}}, 1)
	case "timestampdiff":
		o = c.timestampDiff(n)
	case "extract":
		o = c.extract(n)
	case "trim":
		o = c.trim(n)
	case "rand", "uuid":
		o = c.random(n)
	case "if":
		o = choice(c.arguments(n, 3, 3))
	case "ifnull":
		o = coalesce(c.arguments(n, 2, 2))
	case "coalesce":
		o = coalesce(c.arguments(n, 1, many))
	}
	return o, o.Eval != nil
}

func resultOf(name string, args []operand) FieldType {
	switch {
	case name == "greatest", name == "least":
		return commonType(args...)
	case name == "nullif", name == "any_value":
		return commonType(args[0])
	case name == "from_unixtime" && len(args) == 1:
		return datetimeType
	case name == "from_unixtime":
		return varcharType
	case len(args) == 0, args[0].typ.isInteger(), args[0].typ.isTime() && args[0].typ.Decimals == 0:
		return bigintType
	case args[0].typ.isExact(), name == "unix_timestamp":
		return decimalType(args[0].typ.Decimals)
	}
	return doubleType
}

// of applies the function to operands. If it is strict, a NULL among them is the result.
func (f function) of(args []operand, strict bool) operand {
	collation := collationOf(args...)
	return operand{typ: f.returns, Term: Term{Collation: collation, Eval: func(env *Env) value.Value {
		base := len(env.stack)
		defer func() { env.stack = env.stack[:base] }()
		for i := range args {
			v := args[i].Eval(env)
			if strict && v.IsNull() {
				return v
			}
			env.stack = append(env.stack, v)
		}
		return f.apply(call{env, env.stack[base:], args, collation})
	}}}
}

func (c *compiler) cast(n *ast.FuncCastExpr) operand {
	length, scale := n.Tp.GetFlen(), max(n.Tp.GetDecimal(), 0)
	binary := n.FunctionType == ast.CastBinaryOperator || mysql.HasBinaryFlag(n.Tp.GetFlag())
	var f function
	switch kind := n.Tp.GetType(); {
	case kind == mysql.TypeJSON:
		f = function{returns: jsonType, apply: concat}
	case n.FunctionType == ast.CastBinaryOperator, kind == mysql.TypeVarString && length < 0:
		f = function{returns: varcharType, apply: concat}
	case kind == mysql.TypeVarString && !binary:
		f = function{returns: varcharType, apply: func(c call) value.Value { return value.Text(value.FirstRunes(c.text(0), length)) }}
	case kind == mysql.TypeLonglong:
		f = castToInteger(mysql.HasUnsignedFlag(n.Tp.GetFlag()))
	case kind == mysql.TypeNewDecimal && scale <= 30:
		f = castToDecimal(max(length, scale), scale)
	case kind == mysql.TypeDate:
		f = timeFunctions["date"]
	case kind == mysql.TypeDatetime && scale <= 6:
		f = function{returns: timeTypeOf(value.Now(0, scale)), apply: ofTime(func(t value.Value) value.Value { return t.RoundTime(scale) })}
	default:
		panic(c.unsupported(excerpt(restore(n))))
	}
	o := f.of([]operand{c.operand(n.Expr)}, true)
	if binary && f.returns == varcharType {
		o.Collation = value.Collation{Binary: true}
	}
	return o
}

func (c *compiler) countArguments(n *ast.FuncCallExpr, least, most int) {
	if len(n.Args) < least || len(n.Args) > most {
		panic(c.mistake(n.FnName.O, "%s() with %d arguments is not supported", strings.ToUpper(n.FnName.O), len(n.Args)))
	}
}

func (c *compiler) arguments(n *ast.FuncCallExpr, least, most int) []operand {
	c.countArguments(n, least, most)
	return c.operands(n.Args)
}

func choice(args []operand) operand {
	return operand{typ: commonType(args[1:]...), Term: Term{Collation: collationOf(args[1:]...), Eval: func(env *Env) value.Value {
		if args[0].Eval.Holds(env) {
			return args[1].Eval(env)
		}
		return args[2].Eval(env)
	}}}
}

func coalesce(args []operand) operand {
	return operand{typ: commonType(args...), Term: Term{Collation: collationOf(args...), Eval: func(env *Env) value.Value {
		for i := range args {
			if v := args[i].Eval(env); !v.IsNull() {
				return v
			}
		}
		return value.Null
	}}}
}
