package plot

import (
	"image/color"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search/result"
)

const (
	leastRowHeight = 30
	variantsWidth  = 190
	rateWidth      = 92
	columnGap      = 14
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
		t := table{s: s, variants: c.Variants, head: head, edges: []float64{head + strong.leading() + small.leading() + 5}}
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

// table has a row for each variant, under headings that begin at head.
type table struct {
	s        *sheet
	variants []result.Variant
	head     float64
	edges    []float64 // the top of each row, and the bottom of the last
}

func (t *table) middle(row int) float64 { return (t.edges[row] + t.edges[row+1]) / 2 }

func (t *table) heading(x float64, name, explanation string) {
	t.s.write(point{x, t.head}, strong.says(name))
	t.s.write(point{x, t.head + strong.leading()}, small.says(explanation))
}

// names sets each label whole, with a line for each setting, and so finds the height of its row.
func (t *table) names() {
	const air = 5
	for i := range t.variants {
		lines, top := labelLines(&t.variants[i]), t.edges[i]
		set := func(s *sheet, y float64) float64 {
			for _, line := range lines {
				y = s.paragraph(margin, y, variantsWidth, everyLine, line)
			}
			return y
		}
		needed := set(&sheet{pixels: t.s.pixels}, 0)
		height := max(needed+2*air, leastRowHeight)
		t.s.line(pen{colour: rule, width: 0.75}, point{margin, top}, point{figureWidth - margin, top})
		set(t.s, top+(height-needed)/2)
		t.edges = append(t.edges, top+height)
	}
}

var nextSetting = regexp.MustCompile(` ([\w.-]+=)`)

func labelLines(v *result.Variant) (lines []text) {
	for line := range strings.SplitSeq(nextSetting.ReplaceAllString(v.Label, "\n$1"), "\n") {
		lines = append(lines, caption.says(line))
	}
	if v.Verdict == result.Inconclusive {
		lines = append(lines, caption.in(amber).says("inconclusive"))
	}
	return lines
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
	bottom = t.edges[len(t.variants)]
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
