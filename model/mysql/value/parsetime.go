package value

import (
	"strings"
	"time"
)

// AsTime reads v as a date or date-time. It gives NULL if v is neither, as for
// 30 February or a zero date.
func (v Value) AsTime() Value { return v.AsTimeIn(0) }

// AsTimeIn is AsTime for a session that is so far ahead of UTC. That matters to a text with an offset of its own.
func (v Value) AsTimeIn(zone time.Duration) Value {
	if v.IsTime() {
		return v
	}
	if v.IsClock() {
		return Null
	}
	parts, count, rest := cutTimeParts(strings.TrimSpace(v.Text()))
	var fraction string
	if after, ok := strings.CutPrefix(rest, "."); ok && count == len(parts) {
		fraction, rest = cutDigits(after)
	}
	offset, ok := aheadOf(zone, rest)
	t := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, time.UTC)
	_, month, day := t.Date()
	switch {
	case !ok || int(month) != parts[1] || day != parts[2] || parts[3] > 23 || parts[4] > 59 || parts[5] > 59:
		return Null
	case count == 3:
		return DateTime(t).Date()
	}
	tenths := 0 // of a microsecond
	for i := range maxPrecision + 1 {
		if tenths *= 10; i < len(fraction) {
			tenths += int(fraction[i] - '0')
		}
	}
	return DateTime(t.Add(time.Duration((tenths+5)/10)*time.Microsecond - offset)).RoundTime(min(len(fraction), maxPrecision))
}

// cutTimeParts reads from the year to the second, as far as they go. Any punctuation may part them, or none.
func cutTimeParts(s string) (parts [6]int, count int, rest string) {
	first, _ := cutDigits(s)
	width := min(len(first), 4)
	if len(first) == len("YYMMDD") || len(first) == len("YYMMDDhhmmss") {
		width = 2
	}
	century := width == 2
	for rest = s; count < len(parts); count, width = count+1, 2 {
		next := rest
		if count > 0 {
			next = strings.TrimLeft(rest, "-/:. T")
		}
		digits, _ := cutDigits(next)
		if digits = digits[:min(len(digits), width)]; digits == "" {
			break
		}
		if rest = next[len(digits):]; len(first) <= 4 && rest != "" && '0' <= rest[0] && rest[0] <= '9' {
			return [6]int{}, 0, s
		}
		for _, digit := range digits {
			parts[count] = 10*parts[count] + int(digit-'0')
		}
	}
	if century {
		parts[0] = 1970 + (parts[0]+30)%100
	}
	return parts, count, rest
}

// aheadOf reads an offset from UTC, which may be left out.
func aheadOf(zone time.Duration, s string) (offset time.Duration, ok bool) {
	if s == "" {
		return 0, true
	}
	t, err := time.Parse("-07:00", s)
	_, seconds := t.Zone()
	return time.Duration(seconds)*time.Second - zone, err == nil
}
