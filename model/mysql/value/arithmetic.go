package value

import (
	"math/big"
)

// Operator is an arithmetic operator.
type Operator uint8

// The operators + - * / DIV and %.
const (
	Plus Operator = iota
	Minus
	Times
	Divide
	DivideWhole
	Remainder
)

// divisionDigits is MySQL's div_precision_increment.
const divisionDigits = 4

// ErrDivisionByZero fails a write. In a query the quotient is just NULL.
var ErrDivisionByZero = Errorf(1365, "Division by 0")

// Apply computes a op b, of two numbers.
func (op Operator) Apply(a, b Value) (Value, error) {
	if op >= Divide && !b.IsTrue() {
		return Null, ErrDivisionByZero
	}
	if op <= Minus && a.scale == b.scale && a.isSmall() && b.isSmall() {
		if op == Minus {
			b.n = -b.n
		}
		return Value{kind: max(a.kind, b.kind), n: a.n + b.n, scale: a.scale}, nil
	}
	result := op.exact(a, b)
	if op == DivideWhole || op != Divide && a.kind == KindInt && b.kind == KindInt {
		if result.text != "" {
			return Null, Errorf(1690, "BIGINT value is out of range")
		}
		return Int(result.n), nil
	}
	if digits, _ := result.digits(); len(digits)-int(result.scale) > maxDigits {
		return Null, Errorf(1690, "DECIMAL value is out of range")
	}
	return result, nil
}

func (op Operator) exact(a, b Value) Value {
	scale := int(max(a.scale, b.scale))
	x, y := a.unscaled(scale), b.unscaled(scale)
	switch op {
	case Plus:
		return decimal(x.Add(x, y), scale)
	case Minus:
		return decimal(x.Sub(x, y), scale)
	case Times:
		kept := min(int(a.scale+b.scale), maxScale)
		return decimal(shift(x.Mul(x, y), kept-2*scale), kept)
	case Divide:
		kept := min(int(a.scale)+divisionDigits, maxScale)
		return decimal(divideRounded(shift(x, kept), y), kept)
	case DivideWhole:
		return decimal(x.Quo(x, y), 0)
	default:
		return decimal(new(big.Int).Rem(x, y), scale)
	}
}
