// Package reuse lets one run take over the memory of the last.
package reuse

import "slices"

// Zeroed returns n zero values, in the memory of s if they fit.
func Zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
