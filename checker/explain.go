package checker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

// Diagnosis explains a violation to a person.
type Diagnosis struct {
	Violation
	Story    string        // what went wrong: "order o-7 is committed and was never delivered to cg-ship"
	Why      string        // how it came about, in a few sentences
	Evidence []history.Seq // the few events that prove it, in order
	Faults   []history.Seq // the Fault events that had a part, in order
	File     string        // with Line, the application's code at fault, if the history has notes
	Line     int
	Setting  string // the setting at fault, if one is
	Remedy   string
}

// Explain diagnoses v, which Judge found in h or in an equal history.
func Explain(h *history.History, v Violation) Diagnosis {
	m := newInquiry(h).open(v)
	r, f := m.diagnose()
	if r == unknownCause {
		f.shownBy(m.landmarks()...)
	}
	d := Diagnosis{Violation: v, Story: m.story(), Why: f.why, Setting: f.setting, Remedy: r.remedy}
	d.Cause = r.cause
	for _, e := range append(f.evidence, m.shown) {
		if e.found() {
			d.Evidence = append(d.Evidence, e.seq)
		}
	}
	slices.Sort(d.Evidence)
	d.Evidence = slices.Compact(d.Evidence)
	d.Faults = m.faultsBehind(d.Evidence)
	d.File, d.Line = m.lineOf(f.culprit)
	return d
}

func (m *matter) story() string {
	order := "order " + m.Key
	switch m.Kind {
	case LostMessage:
		if m.tx.commit.found() {
			return fmt.Sprintf("%s is committed and was never delivered to %s", order, m.Group)
		}
		return fmt.Sprintf("%s is owed to %s and was never delivered", order, m.Group)
	case PhantomMessage:
		return fmt.Sprintf("%s was delivered to %s and was never owed to it", order, m.Group)
	case EarlyMessage:
		return fmt.Sprintf("%s could be consumed by %s before it was committed", order, m.Group)
	case LostEffect:
		return fmt.Sprintf("%s was delivered to %s and %s is missing", order, m.Group, m.effectShown())
	case PhantomEffect:
		return fmt.Sprintf("%s has %s, and was never owed to %s", order, m.effectShown(), m.Group)
	case LeakedTransaction:
		return fmt.Sprintf("the code left %s open for good", counted(int(m.shown.Count), "database transaction"))
	case DuplicateEffect:
		if m.Group == "" {
			return fmt.Sprintf("%s had %s %d times", order, m.effectShown(), m.timesApplied())
		}
		return fmt.Sprintf("%s had %s %d times in %s", order, m.effectShown(), m.timesApplied(), m.Group)
	case DeadLetter:
		return fmt.Sprintf("%s ended in the dead-letter queue of %s without its effect", order, m.Group)
	case EarlyDelay:
		waited, due := delayOf(m.h, m.shown.Event)
		return fmt.Sprintf("%s came out after %v of its %v delay", order, waited.Round(time.Millisecond), due)
	case WrongRetry:
		return fmt.Sprintf("a retry of %s broke the schedule of %s", order, m.text(m.at(m.shown.Since).Group))
	case NotLinearizable:
		return m.illegalStory()
	case Unsettled:
		return "the run did not come to rest in time"
	}
	if why := m.text(m.shown.Text); why != "" {
		return fmt.Sprintf("the invariant %s does not hold: %s", m.Kind, why)
	}
	return fmt.Sprintf("the invariant %s does not hold", m.Kind)
}

func (m *matter) effectShown() string {
	if m.shown.Kind == history.FinalOwed || m.shown.Text == 0 {
		return "its effect"
	}
	return fmt.Sprintf("its effect %q", m.text(m.shown.Text))
}

func (m *matter) timesApplied() int {
	if m.shown.Kind == history.FinalEffects {
		return int(m.shown.Count)
	}
	return len(m.trail.all(func(e event) bool {
		return e.Kind == history.Effect && e.Text == m.shown.Text && (e.Group == m.group || e.Group == 0)
	}))
}

func (m *matter) illegalStory() string {
	switch m.shown.Kind {
	case history.RecordLost:
		return fmt.Sprintf("the broker lost a record of order %s that it had acknowledged or served", m.Key)
	case history.RowRead, history.RowWrite:
		return fmt.Sprintf("no order of the writes to row %s of %s explains what was read", m.Key, m.Topic)
	default:
		return fmt.Sprintf("no order of the appends to a queue explains its offset %d", m.shown.Offset)
	}
}

// landmarks is the last few turning points, for want of a diagnosis.
func (m *matter) landmarks() trail {
	const few = 8
	var marks trail
	if m.shown.Kind == history.Invariant {
		marks = m.namedBy(m.shown).all(func(e event) bool {
			return isChange(e) || isRollback(e) || isFailure(e) || e.Kind == history.LocalAnswer || e.Kind == history.CheckAnswer
		})
	} else {
		marks = m.trail.before(m.shown).all(is(
			history.LocalCommit, history.LocalAnswer, history.CheckAnswer, history.SendFailed, history.Committed,
			history.RolledBack, history.Discard, history.Stored, history.Delayed, history.SendBack, history.ConsumeAnswer,
		))
	}
	return marks[max(len(marks)-few, 0):]
}

// namedBy is the events of the first key in the text of e, or else all events.
func (m *matter) namedBy(e event) trail {
	for word := range strings.FieldsSeq(m.text(e.Text)) {
		if t := m.byKey.appendTo(nil, m.h, m.name(strings.Trim(word, `"'()[].,:;`))); t != nil {
			return t
		}
	}
	all := make(trail, len(m.h.Events))
	for seq := range all {
		all[seq] = m.at(history.Seq(seq))
	}
	return all
}

// lineOf is where the application was at e, or at the step that e is part of.
func (m *matter) lineOf(e event) (file string, line int) {
	noted := func(e event) bool { return m.h.Notes[e.seq].Line > 0 }
	if !noted(e) {
		e = m.thread(e).after(e).first(noted).or(m.thread(e).last(noted))
	}
	return m.h.Notes[e.seq].File, m.h.Notes[e.seq].Line
}

// faultsBehind picks the faults that hit the key or a thread of the evidence, and
// those that disturbed a machine on the key's path while the story ran. Only
// shrinking can prove that a fault is needed.
func (m *matter) faultsBehind(evidence []history.Seq) []history.Seq {
	var path trail
	for _, seq := range evidence {
		path = append(path, m.at(seq))
	}
	path = slices.DeleteFunc(append(path, m.trail...), isTruth)
	var faults []history.Seq
	for seq := range history.Seq(len(m.h.Events)) {
		if f := m.at(seq); f.Kind == history.Fault && (len(path) == 0 || m.touches(f, path)) {
			faults = append(faults, seq)
		}
	}
	return faults
}

var isTruth = is(history.FinalOwed, history.FinalEffects, history.Invariant, history.Unsettled)

func (m *matter) touches(fault event, path trail) bool {
	if fault.Thread != 0 { // it hit one step
		return path.first(func(e event) bool { return e.Thread == fault.Thread }).found()
	}
	until := fault.At + time.Duration(fault.Value)
	shared := m.text(fault.Actor) == history.MySQL || m.text(fault.Actor) == history.Broker
	return path.first(func(e event) bool { return e.At >= fault.At }).found() &&
		path.first(func(e event) bool { return e.At <= until }).found() &&
		(shared || path.first(func(e event) bool { return e.Actor == fault.Actor }).found())
}
