package search

// This file explains a run that is over one of its scenario's limits.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/result"
)

// explainBreach says, of a figure that is over its limit, where it comes from.
func explainBreach(h *history.History, figures *checker.Figures, d diagnosis.Diagnosis) diagnosis.Diagnosis {
	if d.Kind != result.OverLimit {
		return d
	}
	switch figure := scenarios.Figure(d.Cause); figure {
	case scenarios.LatencyMax:
		explainLatency(h, &d, time.Duration(figureOf(figures, figure)))
	case scenarios.Repeats:
		explainRepeats(h, &d)
	case scenarios.Checks:
		explainCount(h, &d, history.Check, "check", "A half is checked at each scan until a COMMIT or ROLLBACK reaches the broker.")
	case scenarios.Discards:
		explainCount(h, &d, history.Discard, "discard", "A half is discarded when no check has settled it in time.")
	case scenarios.DeadLetters:
		explainCount(h, &d, history.DeadLetter, "dead letter", "A message becomes a dead letter when it has used up its retries.")
	case scenarios.AppendsPerOrder:
		explainAppends(h, &d, figures)
	case scenarios.PendingHalves:
		explainPending(h, &d)
	}
	return d
}

func eventsOf(h *history.History, kind history.Kind) []history.Seq {
	return eventsWhere(h, func(e *history.Event) bool { return e.Kind == kind })
}

func eventsWhere(h *history.History, holds func(*history.Event) bool) (seqs []history.Seq) {
	for i := range h.Events {
		if holds(&h.Events[i]) {
			seqs = append(seqs, history.Seq(i))
		}
	}
	return seqs
}

// commonest returns those events that are alike in the way that most are, and how many ways there are.
func commonest[Way comparable](h *history.History, seqs []history.Seq, way func(*history.Event) Way) (alike []history.Seq, ways int) {
	byWay := map[Way][]history.Seq{}
	for _, seq := range seqs {
		w := way(&h.Events[seq])
		if byWay[w] = append(byWay[w], seq); len(byWay[w]) > len(alike) {
			alike = byWay[w]
		}
	}
	return alike, len(byWay)
}

func showEvents(h *history.History, d *diagnosis.Diagnosis, ofOneKey []history.Seq) {
	d.Key, d.Evidence = h.Text(h.Events[ofOneKey[0]].Key), ofOneKey[:min(len(ofOneKey), mostCountEvidence)]
}

func explainRepeats(h *history.History, d *diagnosis.Diagnosis) {
	own, _ := commonest(h, eventsOf(h, history.Consumed), func(e *history.Event) [2]history.Name { return [2]history.Name{e.Key, e.Group} })
	showEvents(h, d, own)
	d.Why = fmt.Sprintf("Order %s was given to %s %d times, and no order more often.", d.Key, h.Text(h.Events[own[0]].Group), len(own))
}

// explainCount shows the events of the key that has the most of them.
func explainCount(h *history.History, d *diagnosis.Diagnosis, kind history.Kind, noun, rule string) {
	own, keys := commonest(h, eventsOf(h, kind), func(e *history.Event) history.Name { return e.Key })
	showEvents(h, d, own)
	d.Why = fmt.Sprintf("Order %s had %s", d.Key, prose.Counted(len(own), noun))
	if keys > 1 {
		d.Why += fmt.Sprintf(", and %s had the rest", prose.Counted(keys-1, "other order"))
	}
	d.Why += ". " + rule
}

// explainLatency finds the first delivery that took so long, and the longest wait on its way.
func explainLatency(h *history.History, d *diagnosis.Diagnosis, latency time.Duration) {
	byKey := map[history.Name][]history.Seq{}
	for _, seq := range eventsWhere(h, func(e *history.Event) bool { return e.Key != 0 }) {
		e := &h.Events[seq]
		if byKey[e.Key] = append(byKey[e.Key], seq); e.Kind != history.Consumed {
			continue
		}
		origin := slices.IndexFunc(byKey[e.Key], func(from history.Seq) bool {
			return h.Events[from].At == e.At-latency && startsLatency(&h.Events[from])
		})
		if origin < 0 {
			continue
		}
		way := byKey[e.Key][origin:]
		before, after := longestWait(h, way)
		waited := h.Events[after].At - h.Events[before].At
		d.Key, d.Evidence = h.Text(e.Key), slices.Compact([]history.Seq{way[0], before, after, seq})
		d.Why = fmt.Sprintf("Order %s took that long to reach %s. Its longest wait, of %v, ended when %s %s.",
			d.Key, h.Text(e.Group), waited.Round(time.Millisecond), h.Text(h.Events[after].Actor), h.Describe(after))
		return
	}
}

func startsLatency(e *history.Event) bool {
	return e.Kind == history.LocalCommit || e.Kind == history.DBCommit || e.Kind == history.Sent || e.Kind == history.HalfSent
}

// longestWait returns the two neighbours that lie furthest apart.
func longestWait(h *history.History, seqs []history.Seq) (before, after history.Seq) {
	before, after = seqs[0], seqs[0]
	for i, seq := range seqs[1:] {
		if h.Events[seq].At-h.Events[seqs[i]].At > h.Events[after].At-h.Events[before].At {
			before, after = seqs[i], seq
		}
	}
	return before, after
}

func explainAppends(h *history.History, d *diagnosis.Diagnosis, figures *checker.Figures) {
	var byKind [history.KindCount]int64
	for i := range h.Events {
		byKind[h.Events[i].Kind]++
	}
	var parts []string
	for kind := range history.KindCount {
		if kind.IsAppend() && byKind[kind] > 0 {
			parts = append(parts, prose.Number(byKind[kind])+" "+kind.String())
		}
	}
	d.Why = fmt.Sprintf("The log took %s for %s: %s.", prose.Counted(figures.Appends, "record"), prose.Counted(figures.Requests, "request"), strings.Join(parts, ", "))
}

// explainPending shows the last halves that were stored before the peak.
func explainPending(h *history.History, d *diagnosis.Diagnosis) {
	var peak checker.Level
	for _, level := range checker.Backlog(h) {
		if level.Halves > peak.Halves {
			peak = level
		}
	}
	stored := eventsWhere(h, func(e *history.Event) bool { return e.Kind == history.HalfStored && e.At <= peak.At })
	d.Evidence = stored[max(len(stored)-min(peak.Halves, mostCountEvidence), 0):]
	d.Why = fmt.Sprintf("The peak came at %v. A half is pending until a COMMIT or ROLLBACK reaches the broker, or it is discarded.", peak.At.Round(time.Millisecond))
}
