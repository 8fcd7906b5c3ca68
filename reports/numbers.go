package reports

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// number writes a count with its thousands set apart.
func number(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// counted is a number with its noun, such as "1 seed" or "1,000 seeds".
func counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(int64(n)) + " " + noun + "s"
}

// roughly writes a duration to three digits or so.
func roughly(d time.Duration) string {
	unit := time.Microsecond
	for unit < time.Second && d >= 1000*unit {
		unit *= 10
	}
	return exactly(d.Round(unit))
}

// exactly writes a duration without the zeros of "2m0s".
func exactly[D ~int64](d D) string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// clock writes a time in a run as seconds, so that times line up.
func clock[D ~int64](at D) string {
	ms := time.Duration(at).Milliseconds()
	return fmt.Sprintf("%d.%03ds", ms/1000, ms%1000)
}

// percent writes a share so that only a true zero looks like one.
func percent(share float64) string {
	switch {
	case share == 0:
		return "0"
	case share < 0.0001:
		return "<0.01%"
	}
	return fmt.Sprintf("%.2f%%", 100*share)
}
