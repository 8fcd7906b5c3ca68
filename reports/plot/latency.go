package plot

import (
	"fmt"
	"math"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/search/result"
)

// Latency plots the distribution of the time from commit to delivery in a sweep.
// Both axes are logarithmic, since the rare slow deliveries are what matters.
func Latency(scenario *result.Scenario) *Figure {
	const height = 230
	h := &scenario.Figures.Latency
	return &Figure{figureWidth, func(s *sheet) float64 {
		name := scenario.Name + ": time from commit to delivery"
		if h.Count() == 0 {
			return s.title(name, "Nothing was delivered.")
		}
		top := s.title(name, fmt.Sprintf("First deliveries: %s in %s. Faults: %s. Both scales are logarithmic.",
			prose.Number(h.Count()), prose.Counted(scenario.Seeds, "seed"), reports.Mix(&scenario.Setup)))
		top = latencyKey(s, top+8, h)
		s.chart(latencyChart(h), box{margin, top + 8, figureWidth - margin, top + height})
		return top + height
	}}
}

// percentile is one of the times that sum up a distribution.
type percentile struct {
	name string
	of   func(*result.Histogram) time.Duration
	pen  pen
}

var percentiles = []percentile{
	{"median", func(h *result.Histogram) time.Duration { return h.Percentile(50) }, pen{colour: green, width: 1.2}},
	{"p99", func(h *result.Histogram) time.Duration { return h.Percentile(99) }, pen{colour: amber, width: 1.2, dash: 4}},
	{"max", (*result.Histogram).Max, pen{colour: red, width: 1.2, dash: 1.5}},
}

// in names the percentile of h and gives its value.
func (p percentile) in(st style, h *result.Histogram) text {
	return st.in(p.pen.colour).says(p.name + " " + reports.Roughly(p.of(h)))
}

func latencyKey(s *sheet, top float64, h *result.Histogram) (bottom float64) {
	x, y := float64(margin), top+strong.leading()/2
	for _, p := range percentiles {
		s.line(p.pen, point{x, y}, point{x + 14, y})
		x = s.write(point{x + 19, top}, p.in(strong, h)) + 18
	}
	return top + strong.leading()
}

func latencyChart(h *result.Histogram) *plot.Plot {
	const floor = -0.3 // where bars begin, so that a count of one shows
	p := newChart()
	bins := binned(h)
	bars := &plotter.Histogram{FillColor: tint(blue, 0xb0), LineStyle: draw.LineStyle{Color: paper, Width: 0.5}}
	top := 1.0
	for _, bin := range bins {
		top = max(top, math.Ceil(math.Log10(bin.Weight)))
		bin.Weight = math.Log10(bin.Weight) - floor
		bars.Bins = append(bars.Bins, bin)
	}
	p.Add(bars)
	for _, at := range percentiles {
		x := logTime(at.of(h))
		p.Add(&plotter.Line{XYs: plotter.XYs{{X: x}, {X: x, Y: top - floor}}, LineStyle: at.pen.style()})
	}
	var counts, times plot.ConstantTicks
	for power := 0.0; power <= top; power++ {
		counts = append(counts, plot.Tick{Value: power - floor, Label: prose.Number(int64(math.Round(math.Pow(10, power))))})
	}
	for _, d := range decadesAround(time.Duration(math.Round(math.Pow(10, bins[0].Min))), h.Max()) {
		times = append(times, plot.Tick{Value: logTime(d), Label: tickName(d)})
	}
	p.Y.Tick.Marker, p.X.Tick.Marker = counts, times
	p.X.Min, p.X.Max = min(p.X.Min, times[0].Value), max(p.X.Max, times[len(times)-1].Value)
	return p
}

// binned counts the histogram's buckets in bins of equal width on a logarithmic axis.
func binned(h *result.Histogram) (bins []plotter.HistogramBin) {
	const perDecade = 10
	for bucket := range h.Buckets() {
		from := math.Floor(logTime(min((bucket.From+bucket.To)/2, h.Max()))*perDecade) / perDecade
		if len(bins) == 0 || bins[len(bins)-1].Min != from {
			bins = append(bins, plotter.HistogramBin{Min: from, Max: from + 1.0/perDecade})
		}
		bins[len(bins)-1].Weight += float64(bucket.Count)
	}
	return bins
}
