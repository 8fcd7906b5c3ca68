package plot

import (
	"image/color"
	"math"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rmqsim/rmqsim/internal/prose"
)

// newChart returns a plot with quiet axes and faint rules.
func newChart() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Padding = 0
		axis.LineStyle = draw.LineStyle{Color: wire, Width: 0.75}
		axis.Tick.LineStyle, axis.Tick.Length = draw.LineStyle{Color: paper, Width: 0.5}, 4 // only a gap: the rules say it all
		axis.Tick.Label.Font, axis.Tick.Label.Color = small.face().Font, small.colour
	}
	p.Y.Width = 0
	rules := pen{colour: rule, width: 0.5}.style()
	p.Add(&plotter.Grid{Horizontal: rules, Vertical: rules})
	return p
}

// steps is a level that holds from each point until the next, filled below.
func steps(levels plotter.XYs, colour color.NRGBA) *plotter.Line {
	return &plotter.Line{
		XYs: levels, StepStyle: plotter.PostStep, FillColor: tint(colour, 0x30),
		LineStyle: draw.LineStyle{Color: colour, Width: vg.Points(1.1)},
	}
}

// countUpTo makes axis run from zero to a round count that is at least most.
func countUpTo(axis *plot.Axis, most int64) {
	step := int64(1)
	for i := 0; 4*step < most; i++ {
		step = step * [...]int64{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10...
	}
	var ticks plot.ConstantTicks
	for n := int64(0); n < max(most, 3)+step; n += step {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: prose.Number(n)})
	}
	axis.Min, axis.Max, axis.Tick.Marker = 0, ticks[len(ticks)-1].Value, ticks
}

// decades are the round times of a logarithmic axis.
var decades = []time.Duration{
	100 * time.Microsecond, time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second,
	10 * time.Second, time.Minute, 10 * time.Minute, time.Hour, 10 * time.Hour, 100 * time.Hour,
}

// logTime is the place of d on a logarithmic axis. Times beyond its ends lie on them.
func logTime(d time.Duration) float64 {
	return math.Log10(float64(min(max(d, decades[0]), decades[len(decades)-1])))
}

// decadesAround returns two or more decades that span shortest to longest.
func decadesAround(shortest, longest time.Duration) []time.Duration {
	first, last := 0, len(decades)-1
	for first < last-1 && decades[first+1] <= shortest {
		first++
	}
	for last > first+1 && decades[last-1] >= longest {
		last--
	}
	return decades[first : last+1]
}
