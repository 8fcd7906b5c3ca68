package plot

import (
	"image/color"
	"math"
	"time"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search/result"
)

const (
	rowHeight     = 30
	variantsWidth = 190
	rateWidth     = 92
	columnGap     = 14
)

var rates = []struct {
	name, of string
	colour   color.NRGBA
	share    func(*result.Figures) float64
}{
	{"Lost", "of the keys owed", red, (*result.Figures).LossRate},
	{"Applied twice", "of the keys owed", amber, (*result.Figures).DuplicateRate},
	{"Delivered again", "of the deliveries", muted, (*result.Figures).RepeatRate},
}

// Comparison plots the loss, duplicates and latency of each variant, a row each.
func Comparison(c *result.Comparison) *Figure {
	return &Figure{figureWidth, func(s *sheet) float64 {
		head := s.title("Loss, duplicates and latency", result.RatesCaveat+" "+c.Stopped) + 12
		t := table{s: s, variants: c.Variants, head: head, top: head + strong.leading() + small.leading() + 5}
		t.names()
		x := float64(margin + variantsWidth + columnGap)
		for _, rate := range rates {
			t.heading(x, rate.name, rate.of)
			t.bars(x, rate.colour, rate.share)
			x += rateWidth + columnGap
		}
		t.heading(x, "Commit to delivery", "median, p99 and maximum, on a logarithmic scale")
		return t.latencies(x+8, figureWidth-margin-14)
	}}
}

// table has a row for each variant, from top on, under headings that begin at head.
type table struct {
	s         *sheet
	variants  []result.Variant
	head, top float64
}

func (t *table) middle(row int) float64 { return t.top + (float64(row)+0.5)*rowHeight }

func (t *table) heading(x float64, name, explanation string) {
	t.s.write(point{x, t.head}, strong.says(name))
	t.s.write(point{x, t.head + strong.leading()}, small.says(explanation))
}

func (t *table) names() {
	for i := range t.variants {
		name, y := caption.says(t.variants[i].Label), t.middle(i)
		if t.variants[i].Verdict == result.Inconclusive {
			name = caption.in(amber).says("inconclusive: " + name.words)
		}
		t.s.line(pen{colour: rule, width: 0.75}, point{margin, y - rowHeight/2}, point{figureWidth - margin, y - rowHeight/2})
		if t.s.measure(name) > variantsWidth {
			y -= name.leading() / 2
		}
		t.s.paragraph(margin, y-name.leading()/2, variantsWidth, 2, name)
	}
}

// bars draws a column of shares, scaled to the largest.
func (t *table) bars(x float64, colour color.NRGBA, share func(*result.Figures) float64) {
	const longest, shortest = rateWidth - 38, 1
	var most float64
	for i := range t.variants {
		most = max(most, share(&t.variants[i].Figures))
	}
	for i := range t.variants {
		value, y, end, figure := share(&t.variants[i].Figures), t.middle(i), x, small
		if value > 0 {
			bar := box{x, y - 6, x + max(longest*value/most, shortest), y + 6}
			t.s.rectangle(tint(colour, 0xd0), bar)
			end, figure = bar.right+4, caption
		}
		t.s.write(point{end, y - figure.leading()/2}, figure.says(reports.Percent(value)))
	}
}

// latencies draws each variant's spread of times on one axis, and returns where that ends.
func (t *table) latencies(left, right float64) (bottom float64) {
	shortest, longest := time.Duration(math.MaxInt64), time.Duration(0)
	for i := range t.variants {
		if h := &t.variants[i].Figures.Latency; h.Count() > 0 {
			shortest, longest = min(shortest, h.Percentile(50)), max(longest, h.Max())
		}
	}
	ticks := decadesAround(min(shortest, longest), longest)
	from, to := logTime(ticks[0]), logTime(ticks[len(ticks)-1])
	x := func(d time.Duration) float64 { return left + (right-left)*(logTime(d)-from)/(to-from) }
	bottom = t.middle(len(t.variants)) - rowHeight/2
	t.s.line(pen{colour: wire, width: 0.75}, point{margin, bottom}, point{figureWidth - margin, bottom})
	free := math.Inf(-1)
	for _, d := range ticks {
		t.s.line(pen{colour: wire, width: 0.75}, point{x(d), bottom}, point{x(d), bottom + 3})
		if name := small.says(tickName(d)); x(d)-t.s.measure(name)/2 > free {
			free = t.s.write(point{x(d) - t.s.measure(name)/2, bottom + 4}, name) + labelGap
		}
	}
	for i := range t.variants {
		t.spread(&t.variants[i].Figures.Latency, point{left - 8, t.middle(i)}, x)
	}
	return bottom + 4 + small.leading()
}

func (t *table) spread(h *result.Histogram, at point, x func(time.Duration) float64) {
	if h.Count() == 0 {
		t.s.write(point{at.x, at.y - small.leading()/2}, small.says("nothing was delivered"))
		return
	}
	const column = 70
	y := at.y + 7
	t.s.line(pen{colour: wire, width: 1}, point{x(h.Percentile(50)), y}, point{x(h.Max()), y})
	for i, p := range percentiles {
		t.s.write(point{at.x + float64(i)*column, at.y - small.leading() - 1}, p.in(small, h))
		t.s.disc(p.pen.colour, point{x(p.of(h)), y}, 3.6-0.8*float64(i))
	}
}
