// Package value holds SQL values and MySQL's rules for them: comparison,
// arithmetic, collation and the conversion into a column's type.
//
// There is no floating point. FLOAT and DOUBLE are held as exact decimals.
package value

import (
	"strconv"
	"time"
)

// Kind is the run-time type of a Value.
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = iota
	KindInt
	KindDecimal
	KindText
	KindDateTime
	KindDate
)

// Value is one SQL value. The zero Value is NULL. Two values are == when they
// are stored alike; Compare gives SQL's wider notion of equality.
type Value struct {
	text  string // a text, or the unscaled digits of a decimal too wide for n
	n     int64  // an integer, an unscaled decimal, or microseconds since 1970
	kind  Kind
	scale uint8 // digits after the point, of a decimal or of a time's seconds
}

// Null is SQL's NULL.
var Null Value

// Int returns an integer value.
func Int(n int64) Value { return Value{kind: KindInt, n: n} }

// Text returns a text or binary value.
func Text(s string) Value { return Value{kind: KindText, text: s} }

// Bool returns 1 or 0, as MySQL has no boolean type.
func Bool(b bool) Value {
	if b {
		return Int(1)
	}
	return Int(0)
}

// Kind returns the value's run-time type.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == KindNull }

// IsNumber reports whether v is an integer or a decimal.
func (v Value) IsNumber() bool { return v.kind == KindInt || v.kind == KindDecimal }

// IsWhole reports whether v is an integer, be it too wide for KindInt.
func (v Value) IsWhole() bool {
	return v.kind == KindInt || v.kind == KindDecimal && v.scale == 0 && v.text != ""
}

// IsTime reports whether v is a date, with or without a time of day.
func (v Value) IsTime() bool { return v.kind == KindDateTime || v.kind == KindDate }

// Int returns an integer's value. Any other value is read as a number and
// rounded; NULL and numbers beyond 64 bits give 0.
func (v Value) Int() int64 {
	if v.kind == KindInt {
		return v.n
	}
	number, _ := v.Number()
	return number.Round(0).n
}

// Text returns the value as MySQL sends it to a client, and "" for NULL.
func (v Value) Text() string {
	if v.kind == KindText {
		return v.text
	}
	return v.format()
}

func (v Value) format() string {
	switch v.kind {
	case KindInt:
		return strconv.FormatInt(v.n, 10)
	case KindDecimal:
		return v.formatDecimal()
	case KindDateTime, KindDate:
		return v.formatTime()
	default:
		return v.text
	}
}

// Time returns a date or date-time value, in UTC.
func (v Value) Time() time.Time { return time.UnixMicro(v.n).UTC() }

// String is Text, except that NULL gives "NULL".
func (v Value) String() string {
	if v.IsNull() {
		return "NULL"
	}
	return v.Text()
}

// IsTrue reports whether v passes a WHERE clause.
func (v Value) IsTrue() bool {
	if v.kind == KindText {
		v, _ = v.Number()
	}
	return v.n != 0 || v.text != ""
}

// Hash returns a hash of a row's content that is never 0 and is the same on
// every machine.
func Hash(row []Value) uint64 {
	const prime = 0x9e3779b97f4a7c15
	var h uint64
	for _, v := range row {
		h = (h + uint64(v.kind) + uint64(len(v.text))<<8 + 1) * prime
		h = (h ^ h>>32 ^ uint64(v.n)) * prime
		for i := range len(v.text) {
			h = (h ^ uint64(v.text[i])) * prime
		}
		h ^= h >> 29
	}
	return max(h, 1)
}
