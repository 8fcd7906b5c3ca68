package plot

import (
	"image/color"
	"math"
	"sort"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/rmqsim/rmqsim/reports"
)

// style is a way to set text.
type style struct {
	size   float64
	bold   bool
	colour color.NRGBA
}

var (
	heading = style{13, true, ink}
	strong  = style{9.5, true, ink}
	body    = style{9.5, false, muted}
	caption = style{8.5, false, ink}
	small   = style{8, false, muted}
)

func (st style) in(colour color.NRGBA) style {
	st.colour = colour
	return st
}

func (st style) says(words string) text { return text{st, words} }

// leading is the height of a line.
func (st style) leading() float64 { return 1.22 * st.size }

func (st style) face() font.Face {
	sans := font.Font{Typeface: "Liberation", Variant: "Sans"}
	if st.bold {
		sans.Weight = xfont.WeightBold
	}
	return font.DefaultCache.Lookup(sans, vg.Length(st.size))
}

// text is words in a style. The words may be anything that a user wrote.
type text struct {
	style
	words string
}

// measure returns the width of t. The viewer of an SVG takes a character that the font
// lacks from another, where it is as wide as a Chinese one or an emoji.
func (s *sheet) measure(t text) (width float64) {
	all, _ := s.pieces(t)
	for _, p := range all {
		width += p.face.Width(p.words).Points()
		for _, r := range p.words {
			if !has(p.face.Face, r) {
				width += 1.25*t.size - p.face.Width(string(r)).Points()
			}
		}
	}
	return width
}

func (s *sheet) pieces(t text) (all []piece, spelled bool) {
	if s.pixels || t.words == "" {
		return pieces(t)
	}
	return []piece{{t.face(), reports.Printable(t.words)}}, false
}

// fitting returns how many bytes of t fit in a width.
func (s *sheet) fitting(t text, width float64) int {
	var ends []int
	for end := range t.words + " " {
		if ends = append(ends, end); float64(len(ends)) > width { // no character is narrower than a point
			break
		}
	}
	n := sort.Search(len(ends), func(i int) bool { return s.measure(t.says(t.words[:ends[i]])) > width })
	return ends[max(n-1, 0)]
}

// clipped returns t, with an ellipsis for what does not fit in a width.
func (s *sheet) clipped(t text, width float64) text {
	if s.fitting(t, width) < len(t.words) {
		t.words = t.words[:s.fitting(t, width-t.size)] + "…"
	}
	return t
}

// write sets t with its top left corner at p, and returns where it ends.
func (s *sheet) write(p point, t text) (right float64) {
	all, spelled := s.pieces(t)
	s.hasSpelled = s.hasSpelled || spelled
	s.strokes = append(s.strokes, func(c vg.Canvas) {
		baseline := point{p.x, p.y + 0.95*t.size}
		for _, piece := range all {
			c.SetColor(t.colour)
			c.FillString(piece.face, baseline.vg(), piece.words)
			baseline.x += piece.face.Width(piece.words).Points()
		}
	})
	return p.x + s.measure(t)
}

// everyLine is a number of lines that cuts no text short.
const everyLine = math.MaxInt

// paragraph wraps t in at most so many lines, and returns where they end.
func (s *sheet) paragraph(left, top, width float64, lines int, t text) (bottom float64) {
	t.words = strings.Join(strings.Fields(t.words), " ")
	for ; t.words != ""; lines-- {
		line, end := s.clipped(t, width), len(t.words)
		if lines > 1 && line != t {
			end = s.fitting(t, width)
			if space := strings.LastIndexByte(t.words[:end+1], ' '); space > end/2 {
				end = space
			}
			line = t.says(t.words[:end])
		}
		s.write(point{left, top}, line)
		top, t.words = top+t.leading()+1, strings.TrimLeft(t.words[end:], " ")
	}
	return top
}

// title sets a figure's heading and the lines under it, and returns where they end.
func (s *sheet) title(name, explanation string) (bottom float64) {
	width := s.width - 2*margin
	bottom = s.paragraph(margin, margin-4, width, 1, heading.says(name))
	return s.paragraph(margin, bottom+1, width, 3, body.says(explanation))
}
