package plan

import (
	"strings"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"
	driver "github.com/pingcap/tidb/pkg/parser/test_driver"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

var timeFunctions = map[string]function{
	"curdate":        {0, 0, dateType, func(c call) value.Value { return c.env.now(0).Date() }},
	"utc_date":       {0, 0, dateType, func(c call) value.Value { return value.Now(c.env.Now, 0).Date() }},
	"unix_timestamp": {0, 1, likeArguments, unixTimestamp},
	"from_unixtime":  {1, 2, likeArguments, fromUnixTime},
	"date":           {1, 1, dateType, ofTime(value.Value.Date)},
	"timestamp":      {1, 1, datetimeType, ofTime(func(t value.Value) value.Value { return t.RoundTime(int(timeTypeOf(t).Decimals)) })},
	"last_day":       {1, 1, dateType, ofTime(lastDay)},
	"datediff":       {2, 2, bigintType, dateDiff},
	"date_format":    {2, 2, varcharType, func(c call) value.Value { return c.format(c.time(0), c.text(1)) }},
	"str_to_date":    {2, 2, datetimeType, parseDate},
	"year":           timePart(time.Time.Year),
	"quarter":        timePart(func(t time.Time) int { return int(t.Month()+2) / 3 }),
	"month":          timePart(func(t time.Time) int { return int(t.Month()) }),
	"day":            timePart(time.Time.Day),
	"hour":           clockPart(time.Time.Hour),
	"minute":         clockPart(time.Time.Minute),
	"second":         clockPart(time.Time.Second),
	"microsecond":    clockPart(func(t time.Time) int { return t.Nanosecond() / 1000 }),
	"dayofyear":      timePart(time.Time.YearDay),
	"dayofweek":      timePart(func(t time.Time) int { return int(t.Weekday()) + 1 }),
	"weekday":        timePart(func(t time.Time) int { return int(t.Weekday()+6) % 7 }),
	"to_days":        timePart(dayNumber),
}

// time reads v as a date or a date-time. If it is neither, a query gets NULL and a write fails.
func (env *Env) time(v value.Value) value.Value {
	if v.IsClock() {
		return env.Fail(value.Mistakef("a TIME column in a date function, or beside a date, is not supported"))
	}
	t := v.AsTimeIn(env.Settings.Zone)
	if t.IsNull() && !v.IsNull() && env.Strict {
		env.Fail(value.Errorf(1292, "Incorrect datetime value: '%s'", v))
	}
	return t
}

func (c call) time(i int) value.Value { return c.env.time(c.args[i]) }

func ofTime(f func(value.Value) value.Value) func(call) value.Value {
	return func(c call) value.Value {
		if t := c.time(0); !t.IsNull() {
			return f(t)
		}
		return value.Null
	}
}

func timePart(part func(time.Time) int) function {
	return function{1, 1, bigintType, ofTime(func(t value.Value) value.Value { return value.Int(int64(part(t.Time()))) })}
}

// clockPart is timePart, but also takes a time of day without a date.
func clockPart(part func(time.Time) int) function {
	return function{1, 1, bigintType, func(c call) value.Value {
		if t, err := time.Parse(time.TimeOnly, c.text(0)); err == nil {
			return value.Int(int64(part(t)))
		}
		return timePart(part).apply(c)
	}}
}

func dayNumber(t time.Time) int {
	const daysBefore1970 = 719528
	return int(t.Truncate(day).Unix()/int64(day/time.Second)) + daysBefore1970
}

func lastDay(v value.Value) value.Value {
	t := v.Time()
	return value.DateTime(time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC)).Date()
}

func dateDiff(c call) value.Value {
	a, b := c.time(0), c.time(1)
	if a.IsNull() || b.IsNull() {
		return value.Null
	}
	return value.Int(int64(dayNumber(a.Time()) - dayNumber(b.Time())))
}

func unixTimestamp(c call) value.Value {
	if len(c.args) == 0 {
		return value.Now(c.env.Now, 0).UnixSeconds()
	}
	if t := c.time(0).Shift(-c.env.Settings.Zone); !t.IsNull() && t.Time().Unix() > 0 {
		return t.UnixSeconds()
	}
	return value.Int(0)
}

func fromUnixTime(c call) value.Value {
	const last = 32536771199 // in the year 3001
	seconds := c.number(0)
	if sign(seconds) < 0 || c.collation.Compare(seconds, value.Int(last)) > 0 {
		return value.Null
	}
	t := value.DateTime(time.Unix(0, 0)).RoundTime(0).AddInterval(seconds, units[ast.TimeUnitSecond]).Shift(c.env.Settings.Zone)
	if len(c.args) == 2 {
		return c.format(t, c.text(1))
	}
	return t
}

func (c *compiler) extract(n *ast.FuncCallExpr) operand {
	c.countArguments(n, 2, 2)
	unit, ok := n.Args[0].(*ast.TimeUnitExpr)
	c.refuse(!ok, "EXTRACT without a unit")
	f, ok := timeFunctions[strings.ToLower(unit.Unit.String())]
	c.refuse(!ok, "the unit "+unit.Unit.String())
	return f.of(c.operands(n.Args[1:]), true)
}

func (c *compiler) timestampDiff(n *ast.FuncCallExpr) operand {
	c.countArguments(n, 3, 3)
	unit := c.unit(n.Args[0])
	return function{returns: bigintType, apply: func(c call) value.Value {
		from, to := c.time(0), c.time(1)
		switch {
		case from.IsNull() || to.IsNull():
			return value.Null
		case unit.Months != 0:
			return value.Int(wholeMonths(from.Time(), to.Time()) / unit.Months)
		}
		return value.Int((to.Time().UnixMicro() - from.Time().UnixMicro()) / unit.Micros)
	}}.of(c.operands(n.Args[1:]), true)
}

func wholeMonths(from, to time.Time) int64 {
	if to.Before(from) {
		return -wholeMonths(to, from)
	}
	const withinMonth = "02 15:04:05.000000"
	months := int64(12*(to.Year()-from.Year())) + int64(to.Month()-from.Month())
	if to.Format(withinMonth) < from.Format(withinMonth) {
		months--
	}
	return months
}

// wantsTime notes that a time is compared with a constant. The server
// reads that before any row, so an invalid one is an error even if there are none.
func (c *compiler) wantsTime(subject operand, node ast.ExprNode) {
	const varying = ast.FlagHasReference | ast.FlagHasSubquery | ast.FlagHasAggregateFunc
	if subject.typ.isTime() && node.GetFlag()&varying == 0 && c.operand(node).typ.Code == varcharType.Code {
		e, kind := c.expr(node), subject.typ.TypeName()
		c.checks = append(c.checks, func(env *Env) value.Value {
			switch v := e(env); {
			case v.Kind() != value.KindText || !v.AsTime().IsNull():
				return value.Null
			case env.Strict:
				return env.time(v)
			default:
				return env.Fail(value.Errorf(1525, "Incorrect %s value: '%s'", kind, v))
			}
		})
	}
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
	if n.FnName.L == ast.UTCTimestamp {
		return func(env *Env) value.Value { return value.Now(env.Now, precision) }
	}
	return func(env *Env) value.Value { return env.now(precision) }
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
		t, by := env.time(start(env)), count(env)
		if t.IsNull() || by.IsNull() {
			return value.Null
		}
		return t.AddInterval(env.number(by), unit)
	}).as(result)
}

func timeTypeOf(v value.Value) FieldType {
	t := datetimeType
	_, fraction, _ := strings.Cut(v.Text(), ".")
	t.Length, t.Decimals = uint32(len(v.Text())), uint8(len(fraction))
	return t
}
