package plot

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports/diagram"
)

const (
	panelWidth  = figureWidth - 2*margin
	overhang    = 26 // of a lane, beyond the first and the last event
	widestLabel = 120
)

// panel is the lanes of one story, laid out.
type panel struct {
	*story
	s           *sheet
	names       float64 // where their names begin
	left, right float64 // of the lanes
	axis        *elastic
	top         float64
	gaps        []float64 // the height above each lane, and below the last
	arrows      []arrow
	labels      []*label
}

// drawPanel draws a story with its heading, and returns where it ends.
func drawPanel(s *sheet, st *story, at point) (bottom float64) {
	bottom = drawHeading(s, st, at)
	if len(st.marks) > 0 {
		p := &panel{story: st, s: s, names: at.x, left: at.x + namesWidth(s, st.lanes), right: at.x + panelWidth, top: bottom + 5}
		p.axis = stretch(st.marks, p.left+overhang, p.right-overhang)
		p.arrange()
		bottom = p.draw()
	}
	return s.paragraph(at.x, bottom+1, panelWidth, 3, small.says(st.footnote()))
}

// namesWidth leaves room for the lanes' names, unless one is absurdly long.
func namesWidth(s *sheet, lanes []lane) float64 {
	const least, most = 62, 170
	var widest float64
	for _, l := range lanes {
		widest = max(widest, s.measure(small.says(l.actor)))
	}
	return min(max(widest+labelGap, least), most)
}

// drawHeading sets the outcome beside the name, or under it if there is no room.
func drawHeading(s *sheet, st *story, at point) (bottom float64) {
	const between = 12
	name, verdict := heading.says(st.Name), st.outcome()
	bottom = s.paragraph(at.x, at.y, panelWidth, 1, name) + 1
	if spare := panelWidth - s.measure(verdict); s.measure(name)+between <= spare {
		s.write(point{at.x + spare, at.y + 0.95*(heading.size-verdict.size)}, verdict)
	} else {
		bottom = s.paragraph(at.x, bottom, panelWidth, 3, verdict) + 1
	}
	return s.paragraph(at.x, max(bottom, at.y+heading.leading()), panelWidth, 2, body.says(st.About))
}

func (p *panel) laneIndex(actor string) int {
	return slices.IndexFunc(p.lanes, func(l lane) bool { return l.actor == actor })
}

// y returns the height of a lane, or for the index after the last, the bottom.
func (p *panel) y(lane int) float64 {
	y := p.top
	for _, gap := range p.gaps[:lane+1] {
		y += gap
	}
	return y
}

func (p *panel) place(mark int) point {
	return point{p.axis.stops[mark].x, p.y(p.laneIndex(p.marks[mark].lane))}
}

func (p *panel) markOf(seq history.Seq) (int, bool) {
	return slices.BinarySearchFunc(p.marks, seq, func(m mark, seq history.Seq) int { return cmp.Compare(m.seq, seq) })
}

// x returns the place of any event, with 0 for the end of the run.
func (p *panel) x(seq history.Seq) float64 {
	switch i, marked := p.markOf(seq); {
	case seq == 0 || i == len(p.marks):
		return p.right
	case marked:
		return p.axis.stops[i].x
	case i == 0:
		return p.left
	default:
		return max(p.axis.x(p.event(seq).At), p.axis.stops[i-1].x)
	}
}

func (p *panel) draw() (bottom float64) {
	bottom = p.y(len(p.lanes))
	p.shadeHalves(bottom)
	p.drawLanes()
	p.drawSpans()
	p.drawScans()
	if after, _ := p.markOf(p.cut); p.cut != 0 && 0 < after && after < len(p.marks) {
		cutLine(p.s, (p.axis.stops[after-1].x+p.axis.stops[after].x)/2, p.top, bottom)
	}
	for _, a := range p.arrows {
		a.draw(p.s)
	}
	for _, l := range p.labels {
		p.drawLabel(l)
	}
	for i, m := range slices.Backward(p.marks) { // so that an arrow's start hides no event
		glyph(p.s, p.place(i), &m)
	}
	return p.axis.ruler(p.s, bottom+3, p.event(p.origin).At)
}

func (p *panel) shadeHalves(bottom float64) {
	var shaded []box
	for _, stay := range diagram.Stays(p.History) {
		if stay.Place != diagram.HalfQueue || p.event(stay.Record).Key != p.key {
			continue
		}
		b := box{p.x(stay.From), p.top, p.x(stay.Until), bottom}
		if last := len(shaded) - 1; last >= 0 && b.left <= shaded[last].right {
			shaded[last].right = max(shaded[last].right, b.right)
		} else {
			shaded = append(shaded, b)
		}
	}
	for _, b := range shaded {
		p.s.rectangle(dusk, b)
	}
}

func (p *panel) drawLanes() {
	for i, l := range p.lanes {
		x, y := p.names, p.y(i)
		p.s.line(pen{colour: tint(wire, 0x80), width: 1}, point{p.left, y}, point{p.right, y})
		if l.actor == history.MySQL || l.actor == history.RedisServer || l.actor == history.Broker || l.role == controllerRole {
			p.s.write(point{x, y - strong.leading()/2}, strong.says(l.role))
			continue
		}
		p.s.write(point{x, y - strong.leading() + 1}, strong.says(l.role))
		p.s.write(point{x, y + 1}, p.s.clipped(small.says(l.actor), p.left-x))
	}
}

var bars = map[diagram.State]func(s *sheet, left, right, y float64){
	diagram.Busy: busyBar, diagram.Impaired: faultBar, diagram.Down: downBar,
}

func (p *panel) drawSpans() {
	for _, span := range p.spans {
		e := p.event(span.From)
		lane, left, right := p.laneIndex(p.History.Text(e.Actor)), p.x(span.From), p.x(span.Until)
		if lane >= 0 && left < right && (span.State != diagram.Busy || e.Key == p.key) {
			bars[span.State](p.s, left, right, p.y(lane))
		}
	}
}

func (p *panel) drawScans() {
	const closest = 5
	last := math.Inf(-1)
	for i := range p.History.Events {
		e := &p.History.Events[i]
		if e.Kind != history.Scan || e.At < p.axis.first() || e.At > p.axis.last() {
			continue
		}
		y := p.y(p.laneIndex(p.History.Text(e.Actor)))
		if x := p.scanX(history.Seq(i)); x-last >= closest {
			scanTick(p.s, point{x, y})
			last = x
		}
	}
}

// scanX sets a scan just before the check that it sends, so that neither hides the other.
func (p *panel) scanX(scan history.Seq) float64 {
	const clear, atOnce = 7, 5 * time.Millisecond
	if i, _ := p.markOf(scan); i < len(p.marks) && p.marks[i].At-p.event(scan).At < atOnce {
		return p.axis.stops[i].x - clear
	}
	return p.x(scan)
}

func colourOf(e *history.Event) color.NRGBA {
	return [...]color.NRGBA{
		diagram.Plain: ink, diagram.Good: green, diagram.Doubtful: amber, diagram.Injected: purple, diagram.Bad: red,
	}[diagram.ToneOf(e)]
}
