package value

import (
	"encoding/json"
	"math"
	"strings"
	"unicode/utf8"
)

// Type is a column's type.
type Type struct {
	Kind      Kind
	Form      Form
	Collation Collation
	Min, Max  int64    // of an integer or, in microseconds since 1970, of a time
	Digits    int      // of a decimal; 0 for FLOAT and DOUBLE, which keep what they are given
	Scale     int      // digits after the point, of a decimal or a time
	Unsigned  bool     // of a number
	Length    int      // of a text, or of a BIT
	InBytes   bool     // Length counts bytes and not characters
	Trimmed   bool     // CHAR drops trailing spaces
	InUTC     bool     // a TIMESTAMP is stored so, whatever the session's zone
	JSON      bool     // the text must be valid JSON
	Members   []string // of an ENUM or a SET
}

// Store converts v as a strict server does on the way into a column. With an
// error it also returns the nearest value, which INSERT IGNORE stores.
func (t *Type) Store(v Value, column string) (Value, error) {
	if v.IsNull() {
		return v, nil
	}
	if t.Form != Plain {
		return t.storeSpecial(v, column)
	}
	switch t.Kind {
	case KindInt, KindDecimal:
		return t.storeNumber(v, column)
	case KindText:
		return t.storeText(v, column)
	default:
		return t.storeTime(v, column)
	}
}

// Zero returns what INSERT IGNORE stores in place of a forbidden NULL.
func (t *Type) Zero() Value {
	switch {
	case t.Kind == KindInt:
		return Int(0)
	case t.Kind == KindDecimal:
		return Int(0).Round(t.Scale)
	case t.Form == Clock:
		return clock(0, t.Scale)
	case t.Form == Set:
		return BinaryLiteral("")
	case t.Members != nil:
		return Text(t.Members[0])
	case t.Kind == KindText:
		return Text("")
	default:
		return Value{kind: t.Kind, n: t.Min, scale: uint8(t.Scale)}
	}
}

func (t *Type) storeNumber(v Value, column string) (Value, error) {
	if v.kind == KindInt && t.Kind == KindInt && t.Min <= v.n && v.n <= t.Max {
		return v, nil
	}
	number, whole := v.Number()
	stored, fits := t.clamp(number)
	switch {
	case !fits:
		return stored, Errorf(1264, "Out of range value for column '%s'", column)
	case !whole && t.Kind == KindInt && strings.IndexAny(strings.TrimLeft(v.text, " +-."), "0123456789") == 0:
		return stored, Errorf(1265, "Data truncated for column '%s'", column)
	case !whole || v.kind == KindText && v.scale == 0 && strings.TrimSpace(v.text) == "":
		return stored, Errorf(1366, "Incorrect number value: '%s' for column '%s'", v, column)
	}
	return stored, nil
}

var maxUnsigned = Value{kind: KindDecimal, text: "18446744073709551615"}

// isUnsigned64 is true of BIGINT UNSIGNED, whose values above Max are held as decimals.
func (t *Type) isUnsigned64() bool { return t.Max == math.MaxInt64 && t.Unsigned && t.Form == Plain }

// FitsUnsigned reports whether the number v is in the range of BIGINT UNSIGNED.
func (v Value) FitsUnsigned() bool {
	if v.text == "" {
		return v.n >= 0
	}
	return v.text[0] != '-' && compareNumbers(v, maxUnsigned) <= 0
}

func (t *Type) clamp(number Value) (nearest Value, fits bool) {
	if t.Kind == KindInt {
		number = number.Round(0)
		switch {
		case compareNumbers(number, Int(t.Min)) < 0:
			return Int(t.Min), false
		case t.isUnsigned64() && compareNumbers(number, maxUnsigned) > 0:
			return maxUnsigned, false
		case t.isUnsigned64() && number.text != "":
			return number, true
		case compareNumbers(number, Int(t.Max)) > 0:
			return Int(t.Max), false
		}
		return Int(number.n), true
	}
	if _, negative := number.digits(); negative && t.Unsigned {
		return t.Zero(), false
	}
	if t.Digits == 0 {
		return number.trimmed(), true
	}
	number = number.Round(t.Scale)
	digits, negative := number.digits()
	if len(digits) <= t.Digits {
		return number, true
	}
	nines := strings.Repeat("9", t.Digits-t.Scale) + "." + strings.Repeat("9", t.Scale)
	if negative {
		nines = "-" + nines
	}
	nearest, _ = scanNumber(nines)
	return nearest.Round(t.Scale), false
}

func (t *Type) storeText(v Value, column string) (Value, error) {
	s := v.Text()
	switch {
	case t.Members != nil:
		return t.storeMember(v, column)
	case t.JSON && !json.Valid([]byte(s)):
		return Text("null"), Errorf(3140, "Invalid JSON text in value for column '%s'.", column)
	case t.Trimmed:
		s = strings.TrimRight(s, " ")
	}
	if len(s) <= t.Length {
		return Text(s), nil
	}
	kept := s[:t.Length]
	if !t.InBytes {
		kept = FirstRunes(s, t.Length)
	}
	if strings.TrimRight(s[len(kept):], " ") != "" {
		return Text(kept), Errorf(1406, "Data too long for column '%s'", column)
	}
	return Text(kept), nil
}

// FirstRunes returns at most the first n characters of s.
func FirstRunes(s string, n int) string {
	end := 0
	for ; n > 0 && end < len(s); n-- {
		_, size := utf8.DecodeRuneInString(s[end:])
		end += size
	}
	return s[:end]
}

func (t *Type) storeMember(v Value, column string) (Value, error) {
	for i, member := range t.Members {
		if v == Int(int64(i+1)) || v.kind == KindText && t.Collation.Compare(v, Text(member)) == 0 {
			return Text(member), nil
		}
	}
	return Text(""), Errorf(1265, "Data truncated for column '%s'", column)
}

func (t *Type) storeTime(v Value, column string) (Value, error) {
	stored := v.AsTime()
	if stored.IsNull() || stored.n < t.Min || stored.n > t.Max {
		return t.Zero(), Errorf(1292, "Incorrect datetime value: '%s' for column '%s'", v, column)
	}
	if t.Kind == KindDate {
		return stored.Date(), nil
	}
	return stored.RoundTime(t.Scale), nil
}

// Probe converts v for a search of an index on this type. It fails where the
// index is of no use, as when a text column is compared with a number.
func (t *Type) Probe(v Value) (probe Value, ok bool) {
	switch {
	case t.Form == Clock && !v.IsNull():
		micros, ok := v.clockMicros()
		return clock(micros, maxPrecision), ok
	case v.kind == t.Kind:
		return v, true
	case t.Kind == KindText:
		return v, false
	case t.Kind == KindDateTime || t.Kind == KindDate:
		probe = v.AsTime()
		return probe, !probe.IsNull()
	}
	number, whole := v.Number()
	number = number.trimmed()
	if t.Kind == KindInt && (number.text == "" || number.scale > 0 || !number.FitsUnsigned()) {
		return Int(number.n), whole && number.scale == 0 && number.text == ""
	}
	return number, whole
}
