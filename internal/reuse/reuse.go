// Package reuse lets one run take over the memory of the last.
package reuse

import "slices"

// Zeroed returns n zero values, in the memory of s if they fit.
func Zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// Copied returns a copy of a few items, in the memory of s if they fit. For so few, a loop is faster than the runtime's copy.
func Copied[T any](s, items []T) []T {
	if cap(s) < len(items) {
		s = make([]T, len(items))
	}
	s = s[:len(items)]
	for i := range items { //nolint:staticcheck // see above
		s[i] = items[i]
	}
	return s
}
