package result

import "slices"

// Exhaustive is what was enumerated.
type Exhaustive struct {
	// Depth is how many faults were combined, and Points at how many steps.
	Depth  int   `json:"depth"`
	Points int64 `json:"points"`
	// Runs were judged, of the Planned that there are to that depth.
	Runs     int64 `json:"runs"`
	Planned  int64 `json:"planned"`
	Complete bool  `json:"complete"`
	// CompleteTo is the depth to which no run was left out for lack of budget, or given up.
	CompleteTo int `json:"complete_to"`
	// WaysLeft is how many ways that orders take were too many to follow.
	WaysLeft int `json:"ways_left,omitempty"`
	// Races is how many of Runs move a request into another thread's work.
	Races int64 `json:"races,omitempty"`
	// Guided is how many further runs went deeper, from those that had reached something new.
	Guided int64 `json:"guided,omitempty"`
}

func (e *Exhaustive) depth() int {
	if e == nil {
		return 0
	}
	return e.Depth
}

func mergeExhaustive(into, from *Exhaustive) *Exhaustive {
	if from == nil {
		return into
	}
	sum := *from
	if into != nil {
		sum.Points, sum.Runs, sum.Planned = sum.Points+into.Points, sum.Runs+into.Runs, sum.Planned+into.Planned
		sum.Races, sum.Guided, sum.CompleteTo = sum.Races+into.Races, sum.Guided+into.Guided, min(sum.CompleteTo, into.CompleteTo)
	}
	sum.Complete = sum.Runs == sum.Planned && sum.CompleteTo == sum.Depth && sum.WaysLeft == 0
	return &sum
}

// mergeUnreached keeps the lines that neither tally has reached. One with no events has run nothing.
func (t *Tally) mergeUnreached(other *Tally) {
	switch {
	case t.Events == 0:
		t.Unreached = slices.Clone(other.Unreached)
	case other.Events > 0:
		t.Unreached = slices.DeleteFunc(t.Unreached, func(line string) bool { return !slices.Contains(other.Unreached, line) })
	}
	if len(t.Unreached) == 0 {
		t.Unreached = nil
	}
}
