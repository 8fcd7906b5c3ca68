package plot

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/diagram"
	"github.com/rmqsim/rmqsim/search/result"
)

// story is what a timing plot tells: the events of one key, and what befell
// the processes that handled it.
type story struct {
	*result.Run
	key    history.Name
	own    []history.Seq         // every event of the key, but for the ground truth
	origin history.Seq           // times count from it
	broken []diagnosis.Diagnosis // the violations of the key, and those of no key
	spans  []diagram.Span
	marks  []mark      // in order
	unsaid int         // how many marks there was no room for
	cut    history.Seq // the first of them that is no aside, or 0
	lanes  []lane
}

// mark is an event that is drawn.
type mark struct {
	*history.Event
	seq      history.Seq
	lane     string
	caption  string       // empty for a mere end of an arrow
	tag      history.Name // of its message, if the key has several
	weight   weight
	repeats  bool // enough like it are labelled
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

func tell(run *result.Run, key string) *story {
	st := &story{Run: run, spans: diagram.Spans(run.History)}
	st.key, _ = run.History.Lookup(cmp.Or(key, keyThatMatters(run)))
	for _, d := range diagram.Violations(run) {
		if ofNoKey := d.Key == "" || d.Kind == checker.NotLinearizable && !run.HasKey(d.Key); ofNoKey || d.Key == run.History.Text(st.key) {
			st.broken = append(st.broken, d)
		}
	}
	for i := range run.History.Events {
		if e := &run.History.Events[i]; st.key != 0 && e.Key == st.key && !diagram.IsTruth(e.Kind) {
			st.own = append(st.own, history.Seq(i))
		}
	}
	if len(st.own) > 0 {
		st.origin = cmp.Or(st.first(history.HalfSent), st.own[0])
		st.pickMarks()
		st.thin()
		st.findRepeats()
		st.pickLanes()
	}
	return st
}

// keyThatMatters is that of a violation or a measurement, or else the one whose
// events lie furthest apart.
func keyThatMatters(run *result.Run) string {
	if key := violatedKey(run); key != "" {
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

// violatedKey is that of the violation that matters most. One of no order, such as a broken
// invariant, has that of its last evidence.
func violatedKey(run *result.Run) string {
	chief := diagram.Chief(run)
	if key := diagram.OrderOf(run, chief); key != "" || chief == nil {
		return key
	}
	for _, seq := range slices.Backward(chief.Evidence) {
		if key := run.History.Events[seq].Key; key != 0 {
			return run.History.Text(key)
		}
	}
	return ""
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
	involved := map[string]bool{history.MySQL: true, history.RedisServer: true, history.Controller: true}
	for _, broker := range slices.Concat(st.brokers(), st.History.Facts.NameServers) {
		involved[broker] = true
	}
	for _, seq := range st.own {
		actor := st.History.Text(st.event(seq).Actor)
		involved[actor], involved[st.History.Facts.MySQLOf(actor)] = true, true
	}
	proves, severalTags := st.proofs(), st.hasSeveralTags()
	for _, seq := range st.withContext(involved, proves) {
		m := mark{Event: st.event(seq), seq: seq, lane: st.laneOf(st.event(seq))}
		if i := slices.IndexFunc(st.Measured, func(found result.Measurement) bool { return found.At == seq }); i >= 0 {
			m.measured = &st.Measured[i]
		}
		drawn := false
		if m.caption, m.weight, drawn = st.describe(m.Event); m.measured != nil {
			m.caption, drawn = cmp.Or(m.caption, m.Kind.String()), true
		}
		if severalTags && (m.Kind == history.Sent || m.Kind == history.HalfSent || m.Kind == history.Consumed) {
			m.tag = st.History.TagOf(m.Event)
		}
		if drawn && (proves[seq] || seq == st.origin) {
			m.weight = proof
		}
		if drawn && m.lane != "" {
			st.marks = append(st.marks, m)
		}
	}
}

func (st *story) hasSeveralTags() bool {
	tags := map[history.Name]bool{}
	for _, seq := range st.own {
		if e := st.event(seq); e.Kind == history.Sent || e.Kind == history.HalfSent {
			tags[e.Tag()] = true
		}
	}
	return len(tags) > 1
}

// proofs is the events that were measured, or that explain a violation of the key.
func (st *story) proofs() map[history.Seq]bool {
	proves, key := map[history.Seq]bool{}, st.History.Text(st.key)
	for _, m := range st.Measured {
		if m.Key == key && m.At != 0 {
			proves[m.From], proves[m.At] = true, true
		}
	}
	for i := range st.broken {
		for _, seq := range slices.Concat(st.broken[i].Evidence, st.broken[i].Faults) {
			proves[seq] = true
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
		if e.Kind == history.Elected || e.Kind == history.SyncSet {
			meanwhile = meanwhile && involved[st.History.Text(e.Peer())]
		}
		if proves[seq] && reports.ConcernsAll(e.Kind) || meanwhile && diagram.BearsOnAll(e) {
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
		return st.History.Facts.MySQLOf(st.History.Text(e.Actor))
	default:
		return st.History.Text(e.Actor)
	}
}
