package scenarios

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios/document"
	"github.com/rmqsim/rmqsim/search/result"
)

var figures = []Figure{
	LatencyP50, LatencyP99, LatencyMax, Repeats, Checks, Discards, DeadLetters, AppendsPerOrder, PendingHalves,
}

// keyless is the events that concern no message.
var keyless = []history.Kind{
	history.Begin, history.Start, history.Kill, history.Stop, history.PowerLoss, history.Heal, history.Job,
	history.Scan, history.ScanPhase, history.OpStored, history.Registered, history.Unregistered,
	history.Recovered, history.Assigned, history.OffsetMoved, history.Locked, history.Skipped, history.ShutDown, history.Invariant, history.Unsettled,
}

func names[T ~string](values ...T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}

func (l *loader) readExpectations() {
	s := &l.scenario
	kinds := slices.Concat(names(checker.Kinds()...), names(result.WrongCount, result.OverLimit), l.spec.Invariants)
	for _, n := range l.root.Get("expect").Items() {
		s.Expect = append(s.Expect, l.readExpectation(n, kinds))
	}
	for _, n := range l.root.Get("allow").Items() {
		if allowed := l.readExpectation(n, kinds); allowed.Cause == "" {
			s.Allow = append(s.Allow, allowed.Kind)
		} else {
			s.AllowCauses = append(s.AllowCauses, allowed)
		}
	}
	for _, n := range l.Entries(l.root.Get("counts")) {
		s.Counts = append(s.Counts, l.readCounts(n)...)
	}
	slices.SortFunc(s.Counts, func(a, b Count) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Event, b.Event)) })
	s.Limits = l.readLimits(l.root.Get("limits"))
	for _, n := range l.root.Get("measured").Items() {
		s.Measured = append(s.Measured, l.readMeasurement(n))
	}
}

func (l *loader) readExpectation(n *document.Node, kinds []string) Expectation {
	if n.Kind != document.Map {
		return Expectation{Kind: l.Choice(n, "", kinds...)}
	}
	l.Only(n, "kind", "cause")
	kind := l.Choice(l.Need(n, "kind"), "", kinds...)
	if cause := n.Get("cause"); cause != nil && diagnosis.Cause(cause.Text).IsOfPatch() {
		l.Fail(cause, "only a patch shows %s, after the search: give the kind alone, or the finding's withdrawn_cause from result.json", cause.Text)
	}
	causes := names(diagnosis.Causes()...)
	switch checker.Kind(kind) {
	case result.WrongCount:
		causes = history.KindNames()
	case result.OverLimit:
		causes = names(figures...)
	}
	return Expectation{Kind: kind, Cause: l.Choice(n.Get("cause"), "", causes...)}
}

func (l *loader) readCounts(n *document.Node) (counts []Count) {
	l.Only(n, history.KindNames()...)
	for _, entry := range l.Entries(n) {
		event, _ := history.ParseKind(entry.Key)
		if slices.Contains(keyless, event) {
			l.Fail(entry, "%s events have no key, so they cannot be counted for one", event)
		}
		counts = append(counts, Count{Key: n.Key, Event: event, N: l.Int(entry, 0, 0, maxCount)})
	}
	if len(counts) == 0 {
		l.Fail(n, "%s needs events and their counts, such as {consumed: 1}", n.Key)
	}
	l.checkKey(n, n.Key, slices.ContainsFunc(counts, func(c Count) bool { return c.N > 0 }))
	return counts
}

func (l *loader) readLimits(n *document.Node) (limits []Limit) {
	l.Only(n, names(figures...)...)
	for _, figure := range figures {
		switch entry := n.Get(string(figure)); {
		case entry == nil:
		case figure.IsLatency():
			limits = append(limits, Limit{figure, int64(l.Duration(entry, 0, 0, document.Longest))})
		default:
			limits = append(limits, Limit{figure, int64(l.Int(entry, 0, 0, maxCount))})
		}
	}
	return limits
}

func (l *loader) readMeasurement(n *document.Node) Measurement {
	l.Only(n, "event", "key", "nth", "ms", "from")
	const longest = int(document.Longest / time.Millisecond)
	m := Measurement{
		Event:   l.readEvent(l.Need(n, "event"), history.Begin),
		Key:     l.Text(l.Need(n, "key"), ""),
		Nth:     l.Int(n.Get("nth"), 1, 1, maxCount),
		From:    l.readEvent(n.Get("from"), history.HalfSent),
		Elapsed: time.Duration(l.Int(l.Need(n, "ms"), 0, 0, longest)) * time.Millisecond,
	}
	if l.Err == nil {
		l.checkKey(n.Get("key"), m.Key, true)
	}
	return m
}

func (l *loader) readEvent(n *document.Node, fallback history.Kind) history.Kind {
	event, _ := history.ParseKind(l.Choice(n, fallback.String(), history.KindNames()...))
	return event
}
