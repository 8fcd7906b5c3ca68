// Package reports turns results into text for a terminal, JSON and JUnit XML.
// Pages and plots are in the packages below it.
package reports

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/rmqsim/rmqsim/search/result"
)

// Terminal prints for a person. The zero Terminal prints plain text.
type Terminal struct {
	Colour bool
	// Program, if set, takes the place of "simrun" in the commands that are printed.
	Program string
}

// lineWidth is where sentences wrap. Commands and tables never do.
const lineWidth = 100

// style is the parameter of an ANSI escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

var verdictStyles = map[result.Verdict]style{
	result.Pass: green, result.AsExpected: green, result.Fail: red, result.Inconclusive: yellow,
}

// span is text in one style. All text reaches the screen in spans, which is
// where control characters are made harmless.
type span struct {
	style style
	text  string
}

// screen writes lines and keeps the first error.
type screen struct {
	Terminal
	w   io.Writer
	err error
}

func (s *screen) line(spans ...span) {
	var line strings.Builder
	for _, piece := range spans {
		if text := Printable(piece.text); s.Colour && piece.style != plain && text != "" {
			line.WriteString("\x1b[" + string(piece.style) + "m" + text + "\x1b[0m")
		} else {
			line.WriteString(text)
		}
	}
	if s.err == nil {
		_, s.err = fmt.Fprintln(s.w, strings.TrimRight(line.String(), " "))
	}
}

// paragraph wraps text after a label, with the later lines indented to match.
func (s *screen) paragraph(label span, text span) {
	indent := width(label.text)
	for _, line := range wrap(text.text, lineWidth-indent) {
		s.line(label, span{text.style, line})
		label = span{plain, strings.Repeat(" ", indent)}
	}
}

func wrap(text string, limit int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && width(lines[last])+1+width(word) <= limit {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// command is a stored shell command as this terminal shows it.
func (s *screen) command(line string) span {
	if arguments, ours := strings.CutPrefix(line, "simrun "); ours && s.Program != "" {
		line = s.Program + " " + arguments
	}
	return span{cyan, line}
}

// table lines up rows of cells.
type table struct {
	rows  [][]span
	right []int // the columns that are aligned to the right
}

func (t *table) add(cells ...span) { t.rows = append(t.rows, cells) }

// lines returns each row with its padding.
func (t *table) lines() [][]span {
	var widths []int
	for _, row := range t.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(cell.text))
		}
	}
	lines := make([][]span, len(t.rows))
	for r, row := range t.rows {
		for i, cell := range row {
			gap := span{plain, strings.Repeat(" ", widths[i]-width(cell.text))}
			if slices.Contains(t.right, i) {
				cell, gap = gap, cell
			}
			lines[r] = append(lines[r], cell, gap, span{plain, "  "})
		}
	}
	return lines
}

func (s *screen) table(t *table) {
	for _, line := range t.lines() {
		s.line(line...)
	}
}

// width is how many columns text takes, with two for a Chinese character.
func width(text string) int { return uniseg.StringWidth(Printable(text)) }

// Printable spells out, as Go would, each character that could move a terminal's
// cursor, change its colours or reorder its text.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unprintable) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if unprintable(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// PrintableLines is Printable for a text that keeps its line breaks and its indentation.
func PrintableLines(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text), "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

func unprintable(r rune) bool { return !unicode.IsGraphic(r) }
