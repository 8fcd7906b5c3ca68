package plot

import (
	"fmt"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/search/result"
)

// Timing plots the events of one key of a run. If key is empty, it is that of
// a violation or of the measurements, or else the one that took longest.
func Timing(run *result.Run, key string) *Figure {
	st := tell(run, key)
	return &Figure{figureWidth, func(s *sheet) float64 {
		bottom := drawPanel(s, st, point{margin, margin - 4})
		setup := fmt.Sprintf("Seed %d, RocketMQ %s, %s client.", run.FirstSeed, run.Setup.RocketMQ, run.Setup.Client)
		return legend(s, bottom+12, setup)
	}}
}

// An overview has room for so many columns of so many runs.
const (
	mostColumns  = 3
	mostInColumn = 8
)

// Overview has the timing plots of several runs on one sheet.
func Overview(runs []*result.Run) *Figure {
	const between = 13
	var shown []*story
	for _, run := range runs[:min(len(runs), mostColumns*mostInColumn)] {
		shown = append(shown, tell(run, ""))
	}
	columns := max((len(shown)+mostInColumn-1)/mostInColumn, 1)
	perColumn := (len(shown) + columns - 1) / columns
	var note string
	if len(shown) < len(runs) {
		note = fmt.Sprintf("These are the first %d of %s.", len(shown), prose.Counted(len(runs), "run"))
	}
	return &Figure{float64(columns) * figureWidth, func(s *sheet) float64 {
		var y, bottom float64
		for i, st := range shown {
			left := float64(i/perColumn*figureWidth + margin)
			if i%perColumn == 0 {
				y = margin - 4
			} else {
				s.line(pen{colour: rule, width: 1}, point{left, y + between}, point{left + panelWidth, y + between})
				y += 2 * between
			}
			y = drawPanel(s, st, point{left, y})
			bottom = max(bottom, y)
		}
		return legend(s, bottom+between, note)
	}}
}

// legend explains the signs of a timing plot, and returns where it ends.
func legend(s *sheet, top float64, note string) (bottom float64) {
	const sign, between = 16, 14
	x, y := float64(margin), top+small.leading()/2
	for _, entry := range []struct {
		name string
		draw func(box)
	}{
		{"half invisible", func(b box) { s.rectangle(dusk, b.grown(0, 5)) }},
		{"message", func(b box) { s.arrow(messagePen, segment{point{b.left, y}, point{b.right + 3, y}}) }},
		{"to no effect", func(b box) { s.arrow(futilePen, segment{point{b.left, y}, point{b.right + 3, y}}) }},
		{"SQL", func(b box) { s.line(sqlPen, point{b.left, y}, point{b.right, y}) }},
		{"check scan", func(b box) { scanTick(s, point{b.right - 4, y - 2}) }},
		{"in a listener", func(b box) { busyBar(s, b.left, b.right, y) }},
		{"under a fault", func(b box) { faultBar(s, b.left, b.right, y) }},
		{"down", func(b box) { downBar(s, b.left, b.right, y) }},
	} {
		entry.draw(box{x, y, x + sign, y})
		x = s.write(point{x + sign + 5, top}, small.says(entry.name)) + between
	}
	return s.paragraph(margin, top+small.leading()+5, panelWidth, 2,
		small.says("Events that are close in time are drawn apart; the ruler shows where each really falls. "+note))
}
