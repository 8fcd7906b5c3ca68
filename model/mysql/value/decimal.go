package value

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// MySQL's limits on a decimal.
const (
	maxDigits = 65
	maxScale  = 30
)

// ParseDecimal reads an exact number such as "-12.50" or "1e3".
func ParseDecimal(s string) (Value, error) {
	v, rest := scanNumber(s)
	if rest != "" || s == "" {
		return Null, fmt.Errorf("%q is not a decimal number of at most %d digits", s, maxDigits)
	}
	v.kind = KindDecimal
	return v, nil
}

// Number reads v as MySQL does where it needs a number: a text counts for its
// numeric prefix. whole is false if some of the text was left over.
func (v Value) Number() (number Value, whole bool) {
	switch v.kind {
	case KindText:
		if v.scale != 0 {
			return v.standsFor(), true
		}
		number, rest := scanNumber(strings.TrimSpace(v.text))
		return number, rest == ""
	case KindDateTime, KindDate:
		number, _ = scanNumber(timePunctuation.Replace(v.formatTime()))
		return number, true
	default:
		return v, true
	}
}

var timePunctuation = strings.NewReplacer("-", "", " ", "", ":", "")

// scanNumber reads the longest number at the start of s, or else 0.
func scanNumber(s string) (number Value, rest string) {
	sign, rest := cutSign(s)
	whole, rest := cutDigits(rest)
	var fraction string
	if after, ok := strings.CutPrefix(rest, "."); ok {
		fraction, rest = cutDigits(after)
	}
	exponent, rest := cutExponent(rest)
	if whole == "" && fraction == "" || len(strings.TrimLeft(whole, "0"))+exponent > maxDigits {
		return Int(0), s
	}
	if fraction == "" && exponent == 0 {
		if n, err := strconv.ParseInt(sign+whole, 10, 64); err == nil {
			return Int(n), rest
		}
	}
	fraction = fraction[:min(len(fraction), 2*maxDigits)]
	digits, _ := new(big.Int).SetString(sign+"0"+strings.TrimLeft(whole, "0")+fraction, 10)
	scale := len(fraction) - exponent
	kept := min(max(scale, 0), maxScale)
	return decimal(shift(digits, kept-scale), kept), rest
}

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && '0' <= s[i] && s[i] <= '9' {
		i++
	}
	return s[:i], s[i:]
}

func cutExponent(s string) (exponent int, rest string) {
	if s == "" || s[0] != 'e' && s[0] != 'E' {
		return 0, s
	}
	sign, rest := cutSign(s[1:])
	digits, rest := cutDigits(rest)
	if digits == "" || len(digits) > 3 {
		return 0, s
	}
	exponent, _ = strconv.Atoi(sign + digits)
	return exponent, rest
}

func decimal(unscaled *big.Int, scale int) Value {
	if unscaled.IsInt64() {
		return Value{kind: KindDecimal, n: unscaled.Int64(), scale: uint8(scale)}
	}
	return Value{kind: KindDecimal, text: unscaled.String(), scale: uint8(scale)}
}

// unscaled returns the number times 10^scale, rounded.
func (v Value) unscaled(scale int) *big.Int {
	n := big.NewInt(v.n)
	if v.text != "" {
		n.SetString(v.text, 10)
	}
	return shift(n, scale-int(v.scale))
}

// shift multiplies n by 10^places, rounding half away from zero.
func shift(n *big.Int, places int) *big.Int {
	if places == 0 {
		return n
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(places, -places))), nil)
	if places > 0 {
		return n.Mul(n, power)
	}
	return divideRounded(n, power)
}

func divideRounded(a, b *big.Int) *big.Int {
	quotient, remainder := new(big.Int).QuoRem(a, b, new(big.Int))
	if remainder.Lsh(remainder, 1).CmpAbs(b) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(a.Sign()*b.Sign())))
	}
	return quotient
}

// Round returns the number v as a decimal with exactly scale digits after the point.
func (v Value) Round(scale int) Value {
	for int(v.scale) < scale && v.isSmall() {
		v.n *= 10
		v.scale++
	}
	if int(v.scale) != scale {
		return decimal(v.unscaled(scale), scale)
	}
	v.kind = KindDecimal
	return v
}

// isSmall reports whether v can be multiplied by ten, or added to its like, in 64 bits.
func (v Value) isSmall() bool { return v.text == "" && -1e17 < v.n && v.n < 1e17 }

// digits returns the unscaled number, without its sign.
func (v Value) digits() (digits string, negative bool) {
	if v.text != "" {
		return strings.CutPrefix(v.text, "-")
	}
	return strings.CutPrefix(strconv.FormatInt(v.n, 10), "-")
}

// trimmed drops the zeros that end a fraction.
func (v Value) trimmed() Value {
	digits, _ := v.digits()
	if digits == "0" {
		return v.Round(0)
	}
	zeros := len(digits) - len(strings.TrimRight(digits, "0"))
	return v.Round(max(int(v.scale)-zeros, 0))
}

func (v Value) formatDecimal() string {
	digits, negative := v.digits()
	if scale := int(v.scale); scale > 0 {
		digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

func compareNumbers(a, b Value) int {
	scale := int(max(a.scale, b.scale))
	a, b = a.Round(scale), b.Round(scale)
	if a.text == "" && b.text == "" {
		return cmp.Compare(a.n, b.n)
	}
	return a.unscaled(scale).Cmp(b.unscaled(scale))
}
