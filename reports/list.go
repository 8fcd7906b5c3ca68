package reports

import (
	"io"
	"strings"
)

// Entry is a scenario in a List.
type Entry struct{ Name, About string }

// List prints a line for each scenario: its name, and the first sentence of what
// it is about.
func (t Terminal) List(w io.Writer, entries []Entry) error {
	s := &screen{Terminal: t, w: w}
	var rows table
	for _, e := range entries {
		about, _, more := strings.Cut(strings.Join(strings.Fields(e.About), " "), ". ")
		if more {
			about += "."
		}
		rows.add(span{bold, e.Name}, span{plain, about})
	}
	s.table(&rows)
	return s.err
}
