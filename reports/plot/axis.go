package plot

import (
	"math"
	"sort"
	"time"

	"github.com/rmqsim/rmqsim/reports"
)

// elastic is a time axis that sets events at least a step apart, however close
// they are, and shares the rest of its width in proportion to time. A ruler
// under it shows the true scale.
type elastic struct {
	left, right float64
	stops       []stop // one for each mark
	step        float64
}

type stop struct {
	at time.Duration
	x  float64
}

// A step is at most widestStep, and together they take at most mostSteps of the width.
const (
	widestStep = 22
	mostSteps  = 0.8
)

func stretch(marks []mark, left, right float64) *elastic {
	steps := make([]int, len(marks)) // before each mark
	for i := 1; i < len(marks); i++ {
		steps[i] = steps[i-1] + 1
		if sameMoment(&marks[i-1], &marks[i]) {
			steps[i]--
		}
	}
	first, last := marks[0].At, len(marks)-1
	a := &elastic{left: left, right: right, step: min(widestStep, mostSteps*(right-left)/float64(steps[last]))}
	spare, whole := right-left-a.step*float64(steps[last]), float64(max(marks[last].At-first, 1))
	for i, m := range marks {
		a.stops = append(a.stops, stop{m.At, left + a.step*float64(steps[i]) + spare*float64(m.At-first)/whole})
	}
	return a
}

// sameMoment reports whether b is only the arrow that leaves a.
func sameMoment(a, b *mark) bool { return a.At == b.At && a.lane == b.lane && b.caption == "" }

func (a *elastic) first() time.Duration { return a.stops[0].at }
func (a *elastic) last() time.Duration  { return a.stops[len(a.stops)-1].at }

// x returns the place of a time at which there need be no mark.
func (a *elastic) x(at time.Duration) float64 {
	i := sort.Search(len(a.stops), func(i int) bool { return a.stops[i].at >= at })
	switch i {
	case 0:
		return a.left
	case len(a.stops):
		return a.stops[i-1].x
	}
	before, after := a.stops[i-1], a.stops[i]
	return before.x + (after.x-before.x)*float64(at-before.at)/float64(after.at-before.at)
}

// trueX returns the place of a time on the ruler.
func (a *elastic) trueX(at time.Duration) float64 {
	return a.left + (a.right-a.left)*float64(at-a.first())/float64(max(a.last()-a.first(), 1))
}

// ruler draws the true scale, with its zero at origin and a thread to it from
// each event, and returns where it ends.
func (a *elastic) ruler(s *sheet, top float64, origin time.Duration) (bottom float64) {
	const drop, tick = 13, 3
	y := top + drop
	for _, st := range a.stops {
		s.line(pen{colour: tint(wire, 0x90), width: 0.5}, point{st.x, top - tick}, point{st.x, top}, point{a.trueX(st.at), y})
	}
	s.line(pen{colour: wire, width: 0.75}, point{a.left, y}, point{a.right, y})
	for _, d := range roundTimes(a.first()-origin, a.last()-origin) {
		x, name := a.trueX(origin+d), small.says(tickName(d))
		s.line(pen{colour: wire, width: 0.75}, point{x, y}, point{x, y + tick})
		s.write(point{x - s.measure(name)/2, y + tick + 1}, name)
	}
	return y + tick + 1 + small.leading()
}

// roundTimes returns up to a dozen round times from first to last.
func roundTimes(first, last time.Duration) (times []time.Duration) {
	step := roundStep((last - first) / 11)
	for d := step * time.Duration(math.Ceil(float64(first)/float64(step))); d <= last; d += step {
		times = append(times, d)
	}
	return times
}

// roundStep returns the shortest round time that is at least least.
func roundStep(least time.Duration) time.Duration {
	for _, unit := range []struct {
		time.Duration
		counts []time.Duration
	}{
		{time.Millisecond, []time.Duration{1, 2, 5, 10, 20, 50, 100, 200, 500}},
		{time.Second, []time.Duration{1, 2, 5, 10, 15, 30}},
		{time.Minute, []time.Duration{1, 2, 5, 10, 15, 30}},
		{time.Hour, []time.Duration{1, 2, 3, 6, 12}},
	} {
		for _, n := range unit.counts {
			if n*unit.Duration >= least {
				return n * unit.Duration
			}
		}
	}
	const day = 24 * time.Hour
	return least.Truncate(day) + day
}

func tickName(d time.Duration) string {
	switch {
	case d == 0:
		return "0"
	case d < 0:
		return "−" + reports.Exactly(-d)
	}
	return reports.Exactly(d)
}
