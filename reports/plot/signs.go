package plot

import (
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports/diagram"
)

// glyph draws a mark: a cross for a death or a loss, a diamond for any other
// fault, a ring for a doubt, and otherwise a dot.
func glyph(s *sheet, at point, m *mark) {
	colour, tone := colourOf(m.Event), diagram.ToneOf(m.Event)
	switch {
	case m.caption == "":
		s.disc(muted, at, 1.6)
	case tone == diagram.Bad || tone == diagram.Injected && m.Kind != history.Fault:
		b, stroke := around(at, 3.2), pen{colour: colour, width: 1.8}
		s.line(stroke, point{b.left, b.top}, point{b.right, b.bottom})
		s.line(stroke, point{b.left, b.bottom}, point{b.right, b.top})
	case tone == diagram.Injected:
		b := around(at, 4.2)
		s.polygon(colour, point{at.x, b.top}, point{b.right, at.y}, point{at.x, b.bottom}, point{b.left, at.y})
	case tone == diagram.Doubtful:
		s.disc(colour, at, 3.2)
		s.disc(paper, at, 1.7)
	default:
		s.disc(colour, at, 3)
	}
}

func scanTick(s *sheet, at point) {
	s.polygon(blue, point{at.x, at.y}, point{at.x + 2.6, at.y + 4.5}, point{at.x - 2.6, at.y + 4.5})
}

func busyBar(s *sheet, left, right, y float64) {
	s.rectangle(tint(blue, 0x55), box{left, y - 2.5, right, y + 2.5})
}

func faultBar(s *sheet, left, right, y float64) {
	s.rectangle(tint(purple, 0x30), box{left, y - 5, right, y + 5})
}

func downBar(s *sheet, left, right, y float64) {
	s.line(pen{colour: paper, width: 2}, point{left, y}, point{right, y})
	s.line(pen{colour: purple, width: 1.6, dash: 2}, point{left, y}, point{right, y})
}

// cutLine is a zigzag, for a part of the story that is left out.
func cutLine(s *sheet, x, top, bottom float64) {
	const swing, pitch = 2, 4
	var points []point
	for y, side := top, 1.0; y <= bottom; y, side = y+pitch, -side {
		points = append(points, point{x + side*swing, y})
	}
	s.line(pen{colour: wire, width: 0.75}, points...)
}
