// Package recent finds a text again without hashing it, if it was met a moment ago. A run
// looks the same few statements, tables and keys up thousands of times.
package recent

// Table has a slot for each text, which other texts share. So whoever reads a slot
// must check that its value is for that text, and can still be used.
type Table[V any] [2048]V

// Slot goes by the text's length, its middle and its end, which is where keys differ. Those
// that are numbered in a row get slots in a row.
func (t *Table[V]) Slot(text string) *V {
	n := uint(len(text))
	if n < 3 {
		return &t[short(text)]
	}
	return &t[(n*167+uint(text[n/2-1])*1009+uint(text[n-3])*100+uint(text[n-2])*10+uint(text[n-1]))%uint(len(t))]
}

func short(text string) (slot uint8) {
	for i := range len(text) {
		slot = slot*10 + text[i]
	}
	return slot
}
