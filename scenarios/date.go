package scenarios

import (
	"cmp"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/scenarios/document"
)

// The years in which a run can begin. Go's virtual clock starts in the first and cannot
// go back, and it counts nanoseconds that end in 2262.
const firstYear, lastYear = 2000, 2199

var dateLayouts = []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", time.RFC3339, time.DateTime + "Z07:00"}

// CanBeginOn reports whether a run can.
func CanBeginOn(date time.Time) bool { return firstYear <= date.Year() && date.Year() <= lastYear }

// DateSet is the date of a scenario that has none of its own, under these options.
func (o Options) DateSet() time.Time {
	l := newLoader(Source{}, o)
	l.root = assigned(o.Set)
	l.readDate()
	return l.spec.Date
}

// assigned returns what those --set flags give, whatever the scenario.
func assigned(assignments []string) *document.Node {
	root := &document.Node{Kind: document.Map}
	for _, assignment := range assignments {
		_ = root.Set(assignment) // one that fails here changes something that it did not give
	}
	return root
}

func (l *loader) readDate() {
	n := l.root.Get("timing").Get("date")
	if l.spec.Date = cmp.Or(l.options.Date, app.DefaultDate); n == nil {
		return
	}
	text := l.Text(n, "")
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil && CanBeginOn(date.UTC()) {
			l.spec.Date = date.UTC().Truncate(time.Millisecond)
			return
		}
	}
	l.Fail(n, "date cannot be %.60q: write a day from %d to %d, such as 2030-01-01 or 2030-01-01 23:59:50", text, firstYear, lastYear)
}
