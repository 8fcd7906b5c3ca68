package plan

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/rmqsim/rmqsim/model/mysql/value"
	"github.com/rmqsim/rmqsim/sim"
)

var numberFunctions = map[string]function{
	"abs":      {1, 1, likeArguments, absolute},
	"round":    {1, 2, likeArguments, rounding(0)},
	"truncate": {2, 2, likeArguments, func(c call) value.Value { return rounding(-sign(c.number(0)))(c) }},
	"floor":    {1, 1, bigintType, whole(rounding(-1))},
	"ceil":     {1, 1, bigintType, whole(rounding(1))},
	"sign":     {1, 1, bigintType, func(c call) value.Value { return value.Int(int64(sign(c.number(0)))) }},
	"pow":      {2, 2, doubleType, func(c call) value.Value { return c.double(math.Pow(c.float(0), c.float(1))) }},
	"sqrt":     {1, 1, doubleType, func(c call) value.Value { return c.double(math.Sqrt(c.float(0))) }},
}

func sign(n value.Value) int { return value.Collation{}.Compare(n, value.Int(0)) }

func (env *Env) apply(op value.Operator, a, b value.Value) value.Value {
	result, err := op.Apply(a, b)
	env.Fail(err)
	return result
}

func absolute(c call) value.Value {
	n := c.number(0)
	if sign(n) >= 0 {
		return n
	}
	return c.env.apply(value.Minus, value.Int(0), n)
}

func powerOfTen(exponent int) value.Value {
	n, _ := value.Text("1e" + strconv.Itoa(exponent)).Number()
	return n
}

// rounding rounds down if direction is -1, up if it is 1, and otherwise to the nearest.
func rounding(direction int) func(call) value.Value {
	return func(c call) value.Value {
		n, places := c.number(0), min(max(c.integer(1), -30), 30)
		if n.Kind() == value.KindInt && places >= 0 {
			return n
		}
		rounded := n.Round(max(places, 0))
		if places < 0 {
			rounded = c.env.apply(value.Times, c.env.apply(value.Times, n, powerOfTen(places)).Round(0), powerOfTen(-places))
		}
		if direction != 0 && c.collation.Compare(n, rounded) == direction {
			rounded = c.env.apply(value.Plus, rounded, c.env.apply(value.Times, value.Int(int64(direction)), powerOfTen(-places)))
		}
		if n.Kind() == value.KindInt {
			return narrowed(rounded)
		}
		return rounded
	}
}

// narrowed returns a whole number as an integer, if it fits one.
func narrowed(n value.Value) value.Value {
	n, _ = value.Text(n.Text()).Number()
	return n
}

func whole(f func(call) value.Value) func(call) value.Value {
	return func(c call) value.Value { return narrowed(f(c)) }
}

func (c call) float(i int) float64 {
	f, _ := strconv.ParseFloat(c.number(i).Text(), 64) // any decimal is in range
	return f
}

func (c call) double(f float64) value.Value {
	if math.IsNaN(f) {
		return value.Null
	}
	n, err := value.ParseDecimal(strconv.FormatFloat(f, 'f', -1, 64))
	if err != nil {
		return c.env.Fail(value.Errorf(1690, "DOUBLE value is out of range"))
	}
	return n
}

func unsigned(n uint64) value.Value {
	if n <= math.MaxInt64 {
		return value.Int(int64(n))
	}
	return narrowed(value.Text(strconv.FormatUint(n, 10)))
}

// bits returns a number's low 64 bits.
func bits(n value.Value) uint64 {
	if n.Kind() != value.KindInt {
		if u, err := strconv.ParseUint(n.Round(0).Text(), 10, 64); err == nil {
			return u
		}
	}
	return uint64(n.Int())
}

var bitOperators = map[opcode.Op]func(a, b uint64) uint64{
	opcode.And:        func(a, b uint64) uint64 { return a & b },
	opcode.Or:         func(a, b uint64) uint64 { return a | b },
	opcode.Xor:        func(a, b uint64) uint64 { return a ^ b },
	opcode.LeftShift:  func(a, b uint64) uint64 { return a << b },
	opcode.RightShift: func(a, b uint64) uint64 { return a >> b },
}

func bitwise(op func(a, b uint64) uint64, left, right operand) Expr {
	apply := func(c call) value.Value { return unsigned(op(bits(c.number(0)), bits(c.number(1)))) }
	return function{apply: apply}.of([]operand{left, right}, true).Eval
}

func castToInteger(isUnsigned bool) function {
	return function{returns: bigintType.with(mysql.UnsignedFlag, isUnsigned), apply: func(c call) value.Value {
		n := c.number(0)
		if c.args[0].Kind() == value.KindText && c.operands[0].typ != jsonType { // a text is cut at its point
			digits, _, _ := strings.Cut(n.Text(), ".")
			n = narrowed(value.Text(digits))
		}
		if isUnsigned {
			return unsigned(bits(n))
		}
		return value.Int(int64(bits(n)))
	}}
}

func castToDecimal(digits, scale int) function {
	t := value.Type{Kind: value.KindDecimal, Digits: min(cmp.Or(digits, 10), 65), Scale: scale}
	return function{returns: decimalType(uint8(scale)), apply: func(c call) value.Value {
		nearest, err := t.Store(c.number(0), "CAST")
		if c.env.Strict {
			c.env.Fail(err)
		}
		return nearest
	}}
}

// draw returns the next random number. Outside a run, as in a preload, it comes from a fixed sequence.
func (env *Env) draw() uint64 {
	if env.Random == nil {
		env.Random = new(sim.Rand).Uint64
	}
	return env.Random()
}

// random compiles RAND() or UUID().
func (c *compiler) random(n *ast.FuncCallExpr) operand {
	c.countArguments(n, 0, 0)
	for _, b := range c.scope.tables { // it differs for each row, so no index can look it up
		c.uses |= 1 << b.slot
	}
	if n.FnName.L == "rand" {
		return function{returns: doubleType, apply: func(c call) value.Value { return c.double(math.Ldexp(float64(c.env.draw()>>11), -53)) }}.of(nil, true)
	}
	return computed(func(env *Env) value.Value {
		a, b := env.draw(), env.draw()
		return value.Text(fmt.Sprintf("%08x-%04x-1%03x-%04x-%012x", a>>32, a>>16&0xffff, a&0xfff, 0x8000|b>>50, b&(1<<48-1)))
	}).as(varcharType)
}
