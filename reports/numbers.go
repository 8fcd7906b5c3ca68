package reports

import (
	"fmt"
	"strings"
	"time"
)

// Roughly writes a duration to three digits or so.
func Roughly(d time.Duration) string {
	unit := time.Microsecond
	for unit < time.Second && d >= 1000*unit {
		unit *= 10
	}
	return Exactly(d.Round(unit))
}

// Exactly writes a duration without the zeros of "2m0s".
func Exactly[D ~int64](d D) string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Clock writes a time in a run as seconds, so that times line up.
func Clock[D ~int64](at D) string {
	ms := time.Duration(at).Milliseconds()
	return fmt.Sprintf("%d.%03ds", ms/1000, ms%1000)
}

// Percent writes a share so that only a true zero looks like one.
func Percent(share float64) string {
	switch {
	case share == 0:
		return "0"
	case share < 0.0001:
		return "<0.01%"
	}
	return fmt.Sprintf("%.2f%%", 100*share)
}
