package plot

import (
	"math"
	"slices"
)

// label is the lines of text that go with the glyph at anchor.
type label struct {
	anchor        point
	lane          int
	lines         []text
	width, height float64
	at            box
}

// Distances between a label and others, and between it and its lane.
const (
	labelGap  = 5
	laneClear = 7
)

// leader joins a label to its glyph.
func (l *label) leader() segment {
	return segment{l.anchor, point{
		min(max(l.anchor.x, l.at.left+2), l.at.right-2),
		min(max(l.anchor.y, l.at.top), l.at.bottom),
	}}
}

// arrange moves the lanes apart until every label has a place, and for a while
// longer if that may get a label off an arrow.
func (p *panel) arrange() {
	const outer, inner, growth, patience = 45, 36, 11, 4
	p.gaps = slices.Concat([]float64{outer}, slices.Repeat([]float64{inner}, len(p.lanes)-1), []float64{outer})
	for tries := 0; ; {
		p.arrows, p.labels = p.findArrows(), p.makeLabels()
		placer := placer{left: p.left, right: p.right, gaps: p.gaps}
		for _, a := range p.arrows {
			placer.arrows = append(placer.arrows, a.segment)
		}
		lane, worst := placer.placeAll(p.labels)
		if !math.IsInf(worst, 1) {
			if tries++; worst < tooCostly || tries > patience {
				p.trim()
				return
			}
		}
		if p.gaps[lane+1] < p.gaps[lane] {
			lane++
		}
		p.gaps[lane] += growth
	}
}

// trim gives up the room above and below the lanes that no label has taken.
func (p *panel) trim() {
	const least, air = 12, 3
	last := len(p.lanes)
	top, bottom := p.y(0)-least, p.y(last-1)+least
	for _, l := range p.labels {
		top, bottom = min(top, l.at.top-air), max(bottom, l.at.bottom+air)
	}
	rise := top - p.top
	p.gaps[last] = bottom - p.y(last-1)
	p.gaps[0] -= rise
	for _, l := range p.labels {
		l.anchor.y, l.at.top, l.at.bottom = l.anchor.y-rise, l.at.top-rise, l.at.bottom-rise
	}
	p.arrows = p.findArrows()
}

func (p *panel) makeLabels() (labels []*label) {
	for i := range p.marks {
		if p.marks[i].caption == "" || p.marks[i].repeats {
			continue
		}
		l := &label{anchor: p.place(i), lane: p.laneIndex(p.marks[i].lane)}
		for _, line := range p.label(&p.marks[i]) {
			line = p.s.clipped(line, widestLabel)
			l.lines, l.width, l.height = append(l.lines, line), max(l.width, p.s.measure(line)), l.height+line.leading()
		}
		labels = append(labels, l)
	}
	return labels
}

func (p *panel) drawLabel(l *label) {
	if leader := l.leader(); leader.length() > laneClear+1 {
		p.s.line(pen{colour: tint(l.lines[0].colour, 0x70), width: 0.5}, leader.from, leader.to)
	}
	if slices.ContainsFunc(p.arrows, func(a arrow) bool { return a.crosses(l.at) }) {
		p.s.rectangle(tint(paper, 0xe0), l.at.grown(1, 0))
	}
	y := l.at.top
	for _, line := range l.lines {
		p.s.write(point{(l.at.left + l.at.right - p.s.measure(line)) / 2, y}, line)
		y += line.leading()
	}
}
