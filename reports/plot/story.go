package plot

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/diagram"
	"github.com/rmqsim/rmqsim/scenarios/result"
)

// mostMarks is how many events one timing plot has room for.
const mostMarks = 44

// story is what a timing plot tells: the events of one key, and what befell
// the processes that handled it.
type story struct {
	*result.Run
	key    history.Name
	own    []history.Seq // every event of the key, but for the ground truth
	origin history.Seq   // times count from it
	spans  []diagram.Span
	marks  []mark // in order
	unsaid int    // how many marks there was no room for
	lanes  []lane
}

// mark is an event that is drawn.
type mark struct {
	*history.Event
	seq      history.Seq
	lane     string
	caption  string // empty for a mere end of an arrow
	weight   weight
	measured *result.Measurement
}

// weight says which marks go first when there is no room for all.
type weight uint8

const (
	aside weight = iota
	step
	turn  // the story changes course
	proof // measured on the real system, or evidence of a violation
)

// lane is the line of one actor.
type lane struct{ role, actor string }

func tell(run *result.Run, key string) *story {
	st := &story{Run: run, spans: diagram.Spans(run.History)}
	st.key, _ = run.History.Lookup(cmp.Or(key, keyThatMatters(run)))
	for i := range run.History.Events {
		if e := &run.History.Events[i]; st.key != 0 && e.Key == st.key && !diagram.IsTruth(e.Kind) {
			st.own = append(st.own, history.Seq(i))
		}
	}
	if len(st.own) > 0 {
		st.origin = cmp.Or(st.first(history.HalfSent), st.own[0])
		st.pickMarks()
		st.thin()
		st.pickLanes()
	}
	return st
}

// keyThatMatters is that of a violation or a measurement, or else the one whose
// events lie furthest apart.
func keyThatMatters(run *result.Run) string {
	if key := diagram.ViolatedKey(run); key != "" {
		return key
	}
	if len(run.Measured) > 0 {
		return run.Measured[0].Key
	}
	began := map[history.Name]time.Duration{}
	slowest, longest := history.Name(0), time.Duration(-1)
	for i := range run.History.Events {
		e := &run.History.Events[i]
		if e.Key == 0 || diagram.IsTruth(e.Kind) {
			continue
		}
		if _, seen := began[e.Key]; !seen {
			began[e.Key] = e.At
		}
		if took := e.At - began[e.Key]; took > longest {
			slowest, longest = e.Key, took
		}
	}
	return run.History.Text(slowest)
}

func (st *story) event(seq history.Seq) *history.Event { return &st.History.Events[seq] }

// first returns the key's first event of a kind, or 0.
func (st *story) first(kind history.Kind) history.Seq {
	if i := slices.IndexFunc(st.own, func(seq history.Seq) bool { return st.event(seq).Kind == kind }); i >= 0 {
		return st.own[i]
	}
	return 0
}

func (st *story) pickMarks() {
	involved := map[string]bool{history.Broker: true, history.MySQL: true}
	for _, seq := range st.own {
		involved[st.History.Text(st.event(seq).Actor)] = true
	}
	proves := st.proofs()
	for _, seq := range st.withContext(involved, proves) {
		m := mark{Event: st.event(seq), seq: seq, lane: st.laneOf(st.event(seq))}
		if i := slices.IndexFunc(st.Measured, func(found result.Measurement) bool { return found.At == seq }); i >= 0 {
			m.measured = &st.Measured[i]
		}
		drawn := false
		if m.caption, m.weight, drawn = st.describe(m.Event); m.measured != nil {
			m.caption, drawn = cmp.Or(m.caption, m.Kind.String()), true
		}
		if drawn && (proves[seq] || seq == st.origin) {
			m.weight = proof
		}
		if drawn && m.lane != "" {
			st.marks = append(st.marks, m)
		}
	}
}

// proofs is the events that were measured, or that explain a violation of the key.
func (st *story) proofs() map[history.Seq]bool {
	proves, key := map[history.Seq]bool{}, st.History.Text(st.key)
	for _, m := range st.Measured {
		if m.Key == key && m.At != 0 {
			proves[m.From], proves[m.At] = true, true
		}
	}
	for i := range st.Diagnoses {
		if d := &st.Diagnoses[i]; d.Key == key {
			for _, seq := range slices.Concat(d.Evidence, d.Faults) {
				proves[seq] = true
			}
		}
	}
	return proves
}

// withContext returns the key's events, and what befell whole processes: those
// involved while the key was under way, and any that a proof names.
func (st *story) withContext(involved map[string]bool, proves map[history.Seq]bool) []history.Seq {
	all, first, last := slices.Clone(st.own), st.own[0], st.own[len(st.own)-1]
	for i := range st.History.Events {
		e, seq := &st.History.Events[i], history.Seq(i)
		meanwhile := first < seq && seq < last && involved[st.History.Text(e.Actor)]
		if reports.ConcernsAll(e.Kind) && (proves[seq] || meanwhile && (e.Kind != history.Fault || e.Key == 0)) {
			all = append(all, seq)
		}
	}
	for _, s := range st.spans {
		overlaps := s.From < last && (s.Until == 0 || s.Until > first)
		if s.State != diagram.Busy && overlaps && involved[st.History.Text(st.event(s.From).Actor)] {
			all = append(all, s.From)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (st *story) laneOf(e *history.Event) string {
	switch e.Kind {
	case history.LocalCommit, history.LocalRollback, history.DBCommit, history.DBRollback, history.SQL:
		return history.MySQL
	default:
		return st.History.Text(e.Actor)
	}
}

// thin drops marks until the rest fit: every aside, and then of each weight in
// turn those in the middle, where a long story repeats itself.
func (st *story) thin() {
	for w := aside; len(st.marks) > mostMarks; w++ {
		var light []history.Seq
		for _, m := range st.marks {
			if m.weight == w {
				light = append(light, m.seq)
			}
		}
		if excess := len(st.marks) - mostMarks; w != aside && excess < len(light) {
			light = light[(len(light)-excess+1)/2:][:excess]
		}
		st.marks = slices.DeleteFunc(st.marks, func(m mark) bool {
			_, dropped := slices.BinarySearch(light, m.seq)
			return dropped
		})
		st.unsaid += len(light)
	}
}

// pickLanes gives a lane to each actor that has a mark. A consumer that has none
// gets one all the same, because its emptiness is the point.
func (st *story) pickLanes() {
	var producers, others []lane
	for _, m := range st.marks {
		has := func(l lane) bool { return l.actor == m.lane }
		if m.lane == history.MySQL || m.lane == history.Broker || slices.ContainsFunc(producers, has) || slices.ContainsFunc(others, has) {
			continue
		}
		if role := st.roleOf(m.lane); role == "Producer" {
			producers = append(producers, lane{role, m.lane})
		} else {
			others = append(others, lane{role, m.lane})
		}
	}
	if subscriptions := st.History.Facts.Subscriptions; len(subscriptions) > 0 && st.first(history.Consumed) == 0 && len(others) == 0 {
		others = []lane{{"Consumer", subscriptions[0].Group}}
	}
	st.lanes = slices.Concat([]lane{{"MySQL", history.MySQL}}, producers, []lane{{"Broker", history.Broker}}, others)
}

// roleOf names an actor by what it first did with the key, or else by what its service can do.
func (st *story) roleOf(actor string) string {
	facts := &st.History.Facts
	for _, seq := range st.own {
		if e := st.event(seq); st.History.Text(e.Actor) == actor && e.Kind == history.Consumed {
			return "Consumer"
		} else if st.History.Text(e.Actor) == actor && (e.Kind == history.Request || e.Kind == history.Check) {
			return "Producer"
		}
	}
	i := slices.IndexFunc(facts.Instances, func(in history.Instance) bool { return in.Name == actor })
	switch {
	case i < 0:
		return "Other"
	case slices.ContainsFunc(facts.Producers, func(p history.Producer) bool { return p.Service == facts.Instances[i].Service }):
		return "Producer"
	}
	return "Consumer"
}
