package plot

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// sheet collects what to paint, since a figure's height is known only when it has
// been laid out. Its origin is at the top left, and y grows downwards.
type sheet struct {
	width, height float64
	pixels        bool // it is for a PNG, which must find a font for each character
	hasSpelled    bool
	strokes       []func(vg.Canvas)
}

type point struct{ x, y float64 }

func (p point) vg() vg.Point { return vg.Point{X: vg.Length(p.x), Y: vg.Length(-p.y)} }

// box is a rectangle.
type box struct{ left, top, right, bottom float64 }

func around(p point, reach float64) box { return box{p.x, p.y, p.x, p.y}.grown(reach, reach) }

func (b box) grown(dx, dy float64) box {
	return box{b.left - dx, b.top - dy, b.right + dx, b.bottom + dy}
}

func (b box) overlaps(other box) bool {
	return b.left < other.right && other.left < b.right && b.top < other.bottom && other.top < b.bottom
}

// segment is a straight line between two points.
type segment struct{ from, to point }

func (s segment) length() float64 { return math.Hypot(s.to.x-s.from.x, s.to.y-s.from.y) }

// at returns the point at that distance from the start.
func (s segment) at(distance float64) point {
	share := distance / s.length()
	return point{s.from.x + share*(s.to.x-s.from.x), s.from.y + share*(s.to.y-s.from.y)}
}

// crosses reports whether any part of s is in b.
func (s segment) crosses(b box) bool {
	top, bottom := max(b.top, min(s.from.y, s.to.y)), min(b.bottom, max(s.from.y, s.to.y))
	if top > bottom {
		return false
	}
	x1, x2 := s.from.x, s.to.x
	if s.from.y != s.to.y {
		slope := (s.to.x - s.from.x) / (s.to.y - s.from.y)
		x1, x2 = s.from.x+slope*(top-s.from.y), s.from.x+slope*(bottom-s.from.y)
	}
	return min(x1, x2) <= b.right && max(x1, x2) >= b.left
}

// pen is a way to draw lines.
type pen struct {
	colour color.NRGBA
	width  float64
	dash   float64 // the length of a dash and of a gap; 0 for a solid line
}

func (p pen) style() draw.LineStyle {
	style := draw.LineStyle{Color: p.colour, Width: vg.Length(p.width)}
	if p.dash > 0 {
		style.Dashes = []vg.Length{vg.Length(p.dash), vg.Length(p.dash)}
	}
	return style
}

func (s *sheet) paint(c vg.Canvas) {
	c.Translate(vg.Point{Y: vg.Length(s.height)})
	if !s.pixels { // which begin white
		c.SetColor(paper)
		c.Fill(outline(box{0, 0, s.width, s.height}.corners()...))
	}
	for _, stroke := range s.strokes {
		stroke(c)
	}
}

func (b box) corners() []point {
	return []point{{b.left, b.top}, {b.right, b.top}, {b.right, b.bottom}, {b.left, b.bottom}}
}

func outline(points ...point) (path vg.Path) {
	path.Move(points[0].vg())
	for _, p := range points[1:] {
		path.Line(p.vg())
	}
	return path
}

func (s *sheet) fill(colour color.NRGBA, path vg.Path) {
	s.strokes = append(s.strokes, func(c vg.Canvas) {
		c.SetColor(colour)
		c.Fill(path)
	})
}

func (s *sheet) polygon(colour color.NRGBA, points ...point) { s.fill(colour, outline(points...)) }

func (s *sheet) rectangle(colour color.NRGBA, b box) { s.polygon(colour, b.corners()...) }

func (s *sheet) disc(colour color.NRGBA, centre point, radius float64) {
	path := outline(point{centre.x + radius, centre.y})
	path.Arc(centre.vg(), vg.Length(radius), 0, 2*math.Pi)
	s.fill(colour, path)
}

func (s *sheet) line(p pen, points ...point) {
	path := outline(points...)
	s.strokes = append(s.strokes, func(c vg.Canvas) {
		(&draw.Canvas{Canvas: c}).SetLineStyle(p.style())
		c.Stroke(path)
	})
}

// arrow draws a line whose head stops just short of a glyph at its end.
func (s *sheet) arrow(p pen, along segment) {
	const gap, length, spread = 3.5, 5.5, 0.4
	tip, base := along.at(along.length()-gap), along.at(along.length()-gap-length)
	dx, dy := (tip.x-base.x)*spread, (tip.y-base.y)*spread
	s.line(p, along.from, base)
	s.polygon(p.colour, tip, point{base.x - dy, base.y + dx}, point{base.x + dy, base.y - dx})
}

// chart draws a plot with axes in b.
func (s *sheet) chart(p *plot.Plot, b box) {
	s.strokes = append(s.strokes, func(c vg.Canvas) {
		p.Draw(draw.Canvas{Canvas: c, Rectangle: vg.Rectangle{Min: point{b.left, b.bottom}.vg(), Max: point{b.right, b.top}.vg()}})
	})
}
