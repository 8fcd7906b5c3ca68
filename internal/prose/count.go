package prose

import (
	"strconv"
	"strings"
)

// Number writes a count with its thousands set apart.
func Number(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Counted is a number with its noun, such as "1 seed", "1,000 seeds" or "2 halves".
func Counted[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, irregular := strings.CutSuffix(noun, "lf"); irregular {
		noun = stem + "lve"
	}
	return Number(int64(n)) + " " + noun + "s"
}
