package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Collation is a way to compare texts. The zero Collation is
// utf8mb4_0900_ai_ci: blind to case and accents, and trailing spaces count.
type Collation struct {
	Binary   bool // bytes are compared as they are
	PadSpace bool // trailing spaces do not count
}

// asciiOrder is the order of the Unicode Collation Algorithm.
const asciiOrder = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"

// asciiWeight is 0 for the control characters, which the algorithm ignores.
var asciiWeight = func() (weights [utf8.RuneSelf]byte) {
	for i, r := range asciiOrder {
		weights[r], weights[unicode.ToUpper(r)] = byte(i+1), byte(i+1)
	}
	return weights
}()

// fold maps a letter to its lower case without accents.
func fold(r rune) rune {
	const lastAlphabetic = 0x1fff
	if r >= utf8.RuneSelf && r <= lastAlphabetic {
		r, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
	}
	return unicode.ToLower(r)
}

// Fold returns one spelling for all the texts that are equal to s.
func (c Collation) Fold(s string) string {
	if c.PadSpace {
		s = strings.TrimRight(s, " ")
	}
	if c.Binary || isLowerASCII(s) {
		return s
	}
	return strings.Map(fold, s)
}

func isLowerASCII(s string) bool {
	for i := range len(s) {
		if b := s[i]; b >= utf8.RuneSelf || 'A' <= b && b <= 'Z' {
			return false
		}
	}
	return true
}

// appendWeights appends bytes that sort as the text does. None of them is 0.
func (c Collation) appendWeights(key []byte, s string) []byte {
	if c.PadSpace {
		s = strings.TrimRight(s, " ")
	}
	if c.Binary {
		return appendEscaped(key, s)
	}
	for _, r := range s {
		if r >= utf8.RuneSelf {
			r = fold(r)
		}
		if r >= utf8.RuneSelf {
			key = utf8.AppendRune(key, r)
		} else if weight := asciiWeight[r]; weight != 0 {
			key = append(key, weight)
		}
	}
	return key
}

// appendEscaped keeps the order of bytes, and uses neither 0 nor KeyEnd as the start of one.
func appendEscaped(key []byte, s string) []byte {
	for i := range len(s) {
		switch b := s[i]; {
		case b <= 1:
			key = append(key, 1, b+1)
		case b >= KeyEnd-1:
			key = append(key, KeyEnd-1, b)
		default:
			key = append(key, b)
		}
	}
	return key
}

// KeyEnd, appended to a key, sorts after every key that begins with it.
const KeyEnd = 0xff

// The first byte of a value's key. Neither is KeyEnd, even when inverted.
const (
	keyNull = iota + 1
	keyValue
)

// AppendKey appends bytes that sort as v does among values of its kind, NULL
// first. No key is a prefix of another, so keys can be joined into one.
func (c Collation) AppendKey(key []byte, v Value) []byte {
	switch v.kind {
	case KindNull:
		return append(key, keyNull)
	case KindText:
		if v.IsClock() {
			return c.AppendKey(key, Int(v.n))
		}
		return append(c.appendWeights(append(key, keyValue), v.text), 0)
	case KindDecimal:
		return v.appendDecimalKey(append(key, keyValue+1)) // after every integer, for the top half of BIGINT UNSIGNED
	default:
		return binary.BigEndian.AppendUint64(append(key, keyValue), uint64(v.n)^1<<63)
	}
}

// AppendPrefixKey appends the bytes that begin the key of every text that begins with prefix.
func (c Collation) AppendPrefixKey(key []byte, prefix string) []byte {
	return c.appendWeights(append(key, keyValue), prefix)
}

func (v Value) appendDecimalKey(key []byte) []byte {
	const zero, unitExponent = 0x80, 0x80
	digits, negative := v.digits()
	if digits == "0" {
		return append(key, zero)
	}
	start := len(key)
	key = append(key, zero+1, byte(unitExponent+len(digits)-int(v.scale)))
	key = append(append(key, strings.TrimRight(digits, "0")...), 0)
	if negative {
		Invert(key[start:])
	}
	return key
}

// Invert makes a key sort in the opposite order.
func Invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

// Compare orders two values, NULL first. As in MySQL, a text is read as a time
// beside a time, and as a number beside a number.
func (c Collation) Compare(a, b Value) int {
	switch {
	case a.kind == KindInt && b.kind == KindInt, a.IsTime() && b.IsTime():
		return cmp.Compare(a.n, b.n)
	case a == b:
		return 0
	case a.IsNull() || b.IsNull():
		return cmp.Compare(a.kind, b.kind)
	case a.IsClock() || b.IsClock():
		left, _ := a.clockMicros()
		right, _ := b.clockMicros()
		return cmp.Compare(left, right)
	case a.kind == KindText && b.kind == KindText:
		var left, right [64]byte
		return bytes.Compare(c.appendWeights(left[:0], a.text), c.appendWeights(right[:0], b.text))
	case a.IsTime() || b.IsTime():
		return c.Compare(a.AsTime(), b.AsTime())
	}
	a, _ = a.Number()
	b, _ = b.Number()
	return compareNumbers(a, b)
}

// Like reports whether s matches a LIKE pattern.
func (c Collation) Like(s, pattern string, escape rune) bool {
	c.PadSpace = false
	s, pattern = c.Fold(s), c.Fold(pattern)
	var retryText, retryPattern string // where to go on if the last % took too little
	canRetry := false
	for s != "" {
		want, wild, rest := nextPatternRune(pattern, escape)
		got, size := utf8.DecodeRuneInString(s)
		switch {
		case wild && want == '%':
			pattern, retryText, retryPattern, canRetry = rest, s, rest, true
		case pattern != "" && (wild || want == got):
			s, pattern = s[size:], rest
		case canRetry:
			_, size = utf8.DecodeRuneInString(retryText)
			retryText = retryText[size:]
			s, pattern = retryText, retryPattern
		default:
			return false
		}
	}
	return strings.Trim(pattern, "%") == ""
}

func nextPatternRune(pattern string, escape rune) (r rune, wild bool, rest string) {
	r, size := utf8.DecodeRuneInString(pattern)
	rest = pattern[size:]
	if r == escape && rest != "" {
		r, size = utf8.DecodeRuneInString(rest)
		return r, false, rest[size:]
	}
	return r, r == '%' || r == '_', rest
}
