package plan

import (
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// What the server says of itself.
const (
	serverVersion = "8.4.0-rmqsim"
	databaseName  = "app"
)

// function is a function of values that gives NULL if any of them is NULL.
type function struct {
	least, most int // arguments
	returns     FieldType
	apply       func(env *Env, args arguments) value.Value
}

// arguments holds up to two values. A function of more is folded over them from the left.
type arguments struct {
	first, second value.Value
	collation     value.Collation
}

// likeArguments stands for a result whose type follows from the arguments.
var likeArguments FieldType

var functions = map[string]function{
	"version":        {0, 0, varcharType, func(*Env, arguments) value.Value { return value.Text(serverVersion) }},
	"database":       {0, 0, varcharType, func(*Env, arguments) value.Value { return value.Text(databaseName) }},
	"last_insert_id": {0, 0, bigintType, func(env *Env, _ arguments) value.Value { return value.Int(env.Settings.LastInsertID) }},
	"curdate":        {0, 0, dateType, today},
	"current_date":   {0, 0, dateType, today},
	"unix_timestamp": {0, 1, likeArguments, unixTimestamp},
	"date":           {1, 1, dateType, date},
	"abs":            {1, 1, likeArguments, absolute},
	"round":          {1, 2, likeArguments, round},
	"greatest":       {2, math.MaxInt, likeArguments, extreme(1)},
	"least":          {2, math.MaxInt, likeArguments, extreme(-1)},
	"concat":         {1, math.MaxInt, varcharType, concat},
	"lower":          {1, 1, varcharType, func(_ *Env, a arguments) value.Value { return value.Text(strings.ToLower(a.first.Text())) }},
	"upper":          {1, 1, varcharType, func(_ *Env, a arguments) value.Value { return value.Text(strings.ToUpper(a.first.Text())) }},
	"length":         {1, 1, bigintType, func(_ *Env, a arguments) value.Value { return value.Int(int64(len(a.first.Text()))) }},
	"char_length":    {1, 1, bigintType, charLength},
}

func today(env *Env, _ arguments) value.Value { return value.Now(env.Now, 0).Date() }

func unixTimestamp(env *Env, a arguments) value.Value {
	if a.first.IsNull() {
		return value.Now(env.Now, 0).UnixSeconds()
	}
	return a.first.AsTime().UnixSeconds()
}

func date(_ *Env, a arguments) value.Value {
	if t := a.first.AsTime(); !t.IsNull() {
		return t.Date()
	}
	return value.Null
}

func absolute(env *Env, a arguments) value.Value {
	n := env.number(a.first)
	if a.collation.Compare(n, value.Int(0)) >= 0 {
		return n
	}
	negated, err := value.Minus.Apply(value.Int(0), n)
	if err != nil {
		return env.Fail(err)
	}
	return negated
}

func round(env *Env, a arguments) value.Value {
	n, places := env.number(a.first), a.second.Int()
	switch {
	case places < 0 || places > 30:
		return env.Fail(value.Mistakef("ROUND to %d places is not supported", places))
	case n.Kind() == value.KindInt:
		return n
	}
	return n.Round(int(places))
}

func extreme(sign int) func(*Env, arguments) value.Value {
	return func(env *Env, a arguments) value.Value {
		if env.compare(a.collation, a.second, a.first) == sign {
			return a.second
		}
		return a.first
	}
}

func concat(env *Env, a arguments) value.Value {
	if len(a.first.Text())+len(a.second.Text()) > maxPacket {
		return env.Fail(value.Errorf(1301, "Result of concat() was larger than max_allowed_packet (%d)", maxPacket))
	}
	return value.Text(a.first.Text() + a.second.Text())
}

func charLength(_ *Env, a arguments) value.Value {
	return value.Int(int64(utf8.RuneCountInString(a.first.Text())))
}

func (c *compiler) call(n *ast.FuncCallExpr) operand {
	c.refuse(n.Schema.O != "", "a stored function")
	switch n.FnName.L {
	case "now", "current_timestamp", "localtime", "localtimestamp", "sysdate", "utc_timestamp":
		now := c.now(n)
		return computed(now).as(timeTypeOf(now(&Env{})))
	case "date_add", "adddate":
		return c.addInterval(n, 1)
	case "date_sub", "subdate":
		return c.addInterval(n, -1)
	case "timestampdiff":
		return computed(c.timestampDiff(n))
	case "if":
		return choice(c.arguments(n, 3, 3))
	case "ifnull":
		return coalesce(c.arguments(n, 2, 2))
	case "coalesce":
		return coalesce(c.arguments(n, 1, math.MaxInt))
	}
	f, ok := functions[n.FnName.L]
	if !ok {
		panic(c.mistake(n.FnName.O, "the function %s() is not supported", strings.ToUpper(n.FnName.O)))
	}
	args := c.arguments(n, f.least, f.most)
	if f.returns == likeArguments {
		f.returns = resultOf(n.FnName.L, args)
	}
	return f.of(args)
}

func resultOf(name string, args []operand) FieldType {
	switch {
	case name == "greatest", name == "least":
		return commonType(args...)
	case len(args) == 0, args[0].typ.isInteger(), args[0].typ.isTime() && args[0].typ.Decimals == 0:
		return bigintType
	case args[0].typ.isExact(), name == "unix_timestamp":
		return decimalType(args[0].typ.Decimals)
	}
	return doubleType
}

func timeTypeOf(v value.Value) FieldType {
	t := datetimeType
	t.Length = uint32(len(v.Text()))
	t.Decimals = uint8(max(t.Length, datetimeType.Length+1) - datetimeType.Length - 1)
	return t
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

func (f function) of(args []operand) operand {
	collation := collationOf(args...)
	return operand{typ: f.returns, Term: Term{Collation: collation, Eval: func(env *Env) value.Value {
		a := arguments{collation: collation}
		for i := range args {
			v := args[i].Eval(env)
			switch {
			case v.IsNull():
				return v
			case i == 0:
				a.first = v
			case i == 1:
				a.second = v
			default:
				a.first, a.second = f.apply(env, a), v
			}
		}
		return f.apply(env, a)
	}}}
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

func (c *compiler) now(n *ast.FuncCallExpr) Expr {
	c.countArguments(n, 0, 1)
	precision := 0
	if len(n.Args) == 1 {
		digits, ok := n.Args[0].(*driver.ValueExpr)
		if !ok || digits.Kind() != driver.KindInt64 || digits.GetUint64() > 6 {
			panic(c.mistake(n.FnName.O, "the precision of %s() must be from 0 to 6", strings.ToUpper(n.FnName.O)))
		}
		precision = int(digits.GetInt64())
	}
	return func(env *Env) value.Value { return value.Now(env.Now, precision) }
}

const day = 24 * time.Hour

var units = map[ast.TimeUnitType]value.Interval{
	ast.TimeUnitMicrosecond: {Micros: 1},
	ast.TimeUnitSecond:      {Micros: time.Second.Microseconds()},
	ast.TimeUnitMinute:      {Micros: time.Minute.Microseconds()},
	ast.TimeUnitHour:        {Micros: time.Hour.Microseconds()},
	ast.TimeUnitDay:         {Micros: day.Microseconds()},
	ast.TimeUnitWeek:        {Micros: 7 * day.Microseconds()},
	ast.TimeUnitMonth:       {Months: 1},
	ast.TimeUnitQuarter:     {Months: 3},
	ast.TimeUnitYear:        {Months: 12},
}

func (c *compiler) unit(n ast.ExprNode) value.Interval {
	name, ok := n.(*ast.TimeUnitExpr)
	c.refuse(!ok, "an interval without a unit")
	unit, ok := units[name.Unit]
	c.refuse(!ok, "the unit "+name.Unit.String())
	return unit
}

func (c *compiler) addInterval(n *ast.FuncCallExpr, sign int64) operand {
	c.countArguments(n, 3, 3)
	start, count, unit := c.expr(n.Args[0]), c.expr(n.Args[1]), c.unit(n.Args[2])
	if sign < 0 {
		count = calculate(value.Minus, constant(value.Int(0)), count, false)
	}
	result := c.operand(n.Args[0]).typ.computedType()
	switch {
	case !result.isTime():
		result = varcharType
	case unit.Micros == 1:
		result = timeTypeOf(value.Now(0, 6))
	case unit.Micros%day.Microseconds() != 0:
		result = result.common(datetimeType)
	}
	return computed(func(env *Env) value.Value {
		t, by := start(env).AsTime(), count(env)
		if t.IsNull() || by.IsNull() {
			return value.Null
		}
		return t.AddInterval(env.number(by), unit)
	}).as(result)
}

func (c *compiler) timestampDiff(n *ast.FuncCallExpr) Expr {
	c.countArguments(n, 3, 3)
	unit, from, to := c.unit(n.Args[0]), c.expr(n.Args[1]), c.expr(n.Args[2])
	c.refuse(unit.Months != 0, "TIMESTAMPDIFF in months or years")
	return func(env *Env) value.Value {
		a, b := from(env).AsTime(), to(env).AsTime()
		if a.IsNull() || b.IsNull() {
			return value.Null
		}
		return value.Int((b.Time().UnixMicro() - a.Time().UnixMicro()) / unit.Micros)
	}
}

// cast takes the conversions that ORMs send: to JSON, CHAR and SIGNED.
func (c *compiler) cast(n *ast.FuncCastExpr) operand {
	returns := varcharType
	var convert func(*Env, arguments) value.Value
	switch kind := n.Tp.GetType(); {
	case kind == mysql.TypeJSON, kind == mysql.TypeVarString && n.Tp.GetFlen() < 0 && !mysql.HasBinaryFlag(n.Tp.GetFlag()):
		convert = concat
	case kind == mysql.TypeLonglong && !mysql.HasUnsignedFlag(n.Tp.GetFlag()):
		returns = bigintType
		convert = func(env *Env, a arguments) value.Value { return value.Int(env.number(a.first).Int()) }
	default:
		panic(c.unsupported(excerpt(restore(n))))
	}
	return function{returns: returns, apply: convert}.of([]operand{c.operand(n.Expr)})
}
