package plot

import (
	"fmt"
	"image/color"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/search/result"
)

var backlogs = []struct {
	name, meaning string
	colour        color.NRGBA
	of            func(checker.Level) int
}{
	{"Pending halves", "neither ended nor discarded", blue, func(l checker.Level) int { return l.Halves }},
	{"Waiting checks", "sent to a producer and not yet begun", amber, func(l checker.Level) int { return l.Checks }},
	{"Undelivered keys", "consumable and not yet given to a group", green, func(l checker.Level) int { return l.Undelivered }},
}

// Backlog plots what was waiting at each moment of a run.
func Backlog(run *result.Run) *Figure {
	const height, countsWidth = 92, 40
	levels := append([]checker.Level{{}}, checker.Backlog(run.History)...)
	end := max(levels[len(levels)-1].At*21/20, time.Second)
	return &Figure{figureWidth, func(s *sheet) float64 {
		y := s.title(run.Name+": backlog over time", fmt.Sprintf("Seed %d: %s, and %s in the plan.",
			run.FirstSeed, prose.Counted(run.Requests, "request"), prose.Counted(len(run.Plan), "fault")))
		for _, b := range backlogs {
			series, peak := sampled(levels, end, b.of)
			x := s.write(point{margin, y + 10}, strong.in(b.colour).says(b.name))
			s.write(point{x + 8, y + 10}, body.says(fmt.Sprintf("%s; at most %s", b.meaning, prose.Number(peak))))
			p := newChart()
			p.Add(steps(series, b.colour))
			countUpTo(&p.Y, peak)
			timeUpTo(&p.X, end)
			widest := s.measure(small.says(prose.Number(int64(p.Y.Max)))) // so that the three axes line up
			y += 28
			s.chart(p, box{margin + countsWidth - widest, y, figureWidth - margin, y + height})
			y += height
		}
		return y
	}}
}

// sampled returns the highest level in each of a few hundred slices of time, so
// that a long run makes a small picture and no peak is lost.
func sampled(levels []checker.Level, end time.Duration, of func(checker.Level) int) (series plotter.XYs, peak int64) {
	const slices = 360
	now := 0
	for slice := range time.Duration(slices + 1) {
		highest := now
		for ; len(levels) > 0 && levels[0].At < end/slices*(slice+1); levels = levels[1:] {
			now = of(levels[0])
			highest = max(highest, now)
		}
		if slice == 0 || slice == slices || series[len(series)-1].Y != float64(highest) {
			series = append(series, plotter.XY{X: float64(end / slices * slice), Y: float64(highest)})
		}
		peak = max(peak, int64(highest))
	}
	return series, peak
}

func timeUpTo(axis *plot.Axis, end time.Duration) {
	var ticks plot.ConstantTicks
	for _, d := range roundTimes(0, end*49/50) { // a name at the very end would narrow the chart
		ticks = append(ticks, plot.Tick{Value: float64(d), Label: tickName(d)})
	}
	axis.Min, axis.Max, axis.Tick.Marker = 0, float64(end), ticks
}
