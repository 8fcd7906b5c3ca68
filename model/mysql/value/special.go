package value

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Form marks the types that are held as another kind.
type Form uint8

// BIT and YEAR are held as integers, and TIME and SET as texts.
const (
	Plain Form = iota
	Bit
	Year
	Clock // TIME
	Set
)

// A text that stands for a number has that in n, and one of these in scale.
const (
	numbered = iota + 1 // a SET's members, or the bytes of a literal
	clocked             // a TIME, in microseconds
)

// BinaryLiteral returns x'..' or b'..': bytes, which count as a number where one is needed.
func BinaryLiteral(bytes string) Value {
	var n int64
	for i := range len(bytes) {
		n = n<<8 | int64(bytes[i])
	}
	return Value{kind: KindText, text: bytes, n: n, scale: numbered}
}

// IsClock reports whether v comes from a TIME column.
func (v Value) IsClock() bool { return v.scale == clocked && v.kind == KindText }

// standsFor returns the number of a numbered or clocked text.
func (v Value) standsFor() Value {
	if v.IsClock() {
		number, _ := scanNumber(strings.ReplaceAll(v.text, ":", ""))
		return number
	}
	if v.n < 0 {
		number, _ := scanNumber(strconv.FormatUint(uint64(v.n), 10))
		return number
	}
	return Int(v.n)
}

func (t *Type) storeSpecial(v Value, column string) (Value, error) {
	switch t.Form {
	case Bit:
		return t.storeBits(v, column)
	case Year:
		return storeYear(v, column)
	case Set:
		return t.storeSet(v, column)
	default:
		return t.storeClock(v, column)
	}
}

func (t *Type) storeBits(v Value, column string) (Value, error) {
	if v.kind == KindText {
		if len(strings.TrimLeft(v.text, "\x00")) > 8 {
			return Int(t.Max), Errorf(1406, "Data too long for column '%s'", column)
		}
		v = BinaryLiteral(v.text)
	}
	number, _ := v.Number()
	stored, fits := t.clamp(number)
	switch {
	case !fits && t.Max == math.MaxInt64:
		return stored, Mistakef("column %s: BIT values above %d are not supported", column, t.Max)
	case !fits:
		return Int(t.Max), Errorf(1406, "Data too long for column '%s'", column)
	}
	return stored, nil
}

func storeYear(v Value, column string) (Value, error) {
	if v.IsTime() {
		v = Int(int64(v.Time().Year()))
	}
	if _, whole := v.Number(); !whole {
		return Int(0), Errorf(1366, "Incorrect integer value: '%s' for column '%s'", v, column)
	}
	switch n := v.Int(); {
	case n == 0 && (v.kind != KindText || len(v.text) == 4), 1901 <= n && n <= 2155:
		return Int(n), nil
	case 0 <= n && n < 70:
		return Int(2000 + n), nil
	case 70 <= n && n < 100:
		return Int(1900 + n), nil
	}
	return Int(0), Errorf(1264, "Out of range value for column '%s'", column)
}

func (t *Type) storeSet(v Value, column string) (_ Value, err error) {
	var mask int64
	known := true
	if v.kind != KindText {
		mask = v.Int()
		known = mask>>len(t.Members) == 0
	} else if v.text != "" {
		for item := range strings.SplitSeq(v.text, ",") {
			i := slices.IndexFunc(t.Members, func(member string) bool { return t.Collation.Compare(Text(item), Text(member)) == 0 })
			if known = known && i >= 0; i >= 0 {
				mask |= 1 << i
			}
		}
	}
	var members []string
	for i, member := range t.Members {
		if mask>>i&1 != 0 {
			members = append(members, member)
		}
	}
	if !known {
		err = Errorf(1265, "Data truncated for column '%s'", column)
	}
	return Value{kind: KindText, text: strings.Join(members, ","), n: mask, scale: numbered}, err
}

const maxClock = (838*3600 + 59*60 + 59) * 1e6

var (
	clockWithColons = regexp.MustCompile(`^(-?)(?:(\d{1,2}) )?(\d{1,9}):(\d\d?)(?::(\d\d?)(\.\d*)?)?$`)
)

// clockMicros reads v as a TIME.
func (v Value) clockMicros() (micros int64, ok bool) {
	if v.IsClock() {
		return v.n, true
	}
	text := strings.TrimSpace(v.Text())
	if whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), "."); whole != "" && len(whole) < 8 && strings.Trim(whole, "0123456789") == "" {
		whole = fmt.Sprintf("%07s", whole)
		text = text[:strings.IndexAny(text, "0123456789")] + whole[:3] + ":" + whole[3:5] + ":" + whole[5:] + "." + fraction
	}
	match := clockWithColons.FindStringSubmatch(text)
	if match == nil {
		at := v.AsTime()
		return at.n - floorTo(at.n, microsPerDay), !at.IsNull()
	}
	field := func(i int) int64 { return Text(match[i]).Int() }
	micros = (((field(2)*24+field(3))*60+field(4))*60+field(5))*1e6 + Text(strings.TrimSuffix("0"+match[6], ".")+"e6").Int()
	if match[1] != "" {
		micros = -micros
	}
	return micros, field(4) < 60 && field(5) < 60
}

func (t *Type) storeClock(v Value, column string) (Value, error) {
	micros, ok := v.clockMicros()
	if !ok {
		micros = 0
	}
	if !ok || micros > maxClock || micros < -maxClock {
		return clock(min(max(micros, -maxClock), maxClock), t.Scale), Errorf(1292, "Incorrect time value: '%s' for column '%s'", v, column)
	}
	return clock(micros, t.Scale), nil
}

func clock(micros int64, precision int) Value {
	unit := microsPerUnit[precision]
	length := floorTo(max(micros, -micros)+unit/2, unit)
	seconds := length / 1e6
	text := fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if precision > 0 {
		text += fmt.Sprintf(".%0*d", precision, length%1e6/unit)
	}
	if micros < 0 && length > 0 {
		text, length = "-"+text, -length
	}
	return Value{kind: KindText, text: text, n: length, scale: clocked}
}
