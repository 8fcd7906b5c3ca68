// Package recent finds a text again without hashing it, if it was met a moment ago. A run
// looks the same few statements, tables and keys up thousands of times.
package recent

// Table has a slot for each text, which other texts share. So whoever reads a slot
// must check that its value is for that text, and can still be used.
type Table[V any] [256]V

// Slot goes by the text's length, its middle and its end, which is where keys differ.
func (t *Table[V]) Slot(text string) *V {
	n := len(text)
	if n < 2 {
		return &t[n]
	}
	return &t[uint8(n)*167+text[n/2-1]*37+text[n-2]*10+text[n-1]]
}
