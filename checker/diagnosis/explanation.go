package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// explanation is a rule's account of one violation.
type explanation struct {
	why      string
	evidence []event // those that were not found are ignored
	culprit  site    // the line that a maintainer would change
	others   []site  // that take part
	setting  string
	remedy   string // if the rule's own does not fit
	rule     *rule  // if another has found the cause
	refuted  bool   // the history does not bear out what why says
}

// site is a place in the application: that of a step, or else that of an event.
type site struct {
	step  *history.Step
	event event
	inner int // the line within an atomic step, if that is known
}

func because(format string, args ...any) *explanation {
	return &explanation{why: fmt.Sprintf(format, args...), culprit: site{event: noEvent}}
}

func (f *explanation) shownBy(evidence ...event) *explanation {
	f.evidence = append(f.evidence, evidence...)
	return f
}

// proof is the evidence that was found.
func (f *explanation) proof() (seqs []history.Seq) {
	for _, e := range f.evidence {
		if e.found() {
			seqs = append(seqs, e.seq)
		}
	}
	return seqs
}

// inOrder is shownBy for a claim that those events happened, one after another.
func (f *explanation) inOrder(evidence ...event) *explanation {
	for i, e := range evidence {
		f.provided(e.found() && (i == 0 || evidence[i-1].seq <= e.seq))
	}
	return f.shownBy(evidence...)
}

// provided refutes the account unless what it rests on is true.
func (f *explanation) provided(holds bool) *explanation {
	f.refuted = f.refuted || !holds
	return f
}

func (f *explanation) blaming(culprit event) *explanation { return f.blamingSite(site{event: culprit}) }

func (f *explanation) blamingSite(culprit site) *explanation {
	f.culprit = culprit
	return f.shownBy(culprit.event)
}

// decidedAt moves the blame to the branch that led to the culprit, unless that is nil.
func (f *explanation) decidedAt(b *history.Branch) *explanation {
	if b == nil {
		return f
	}
	return f.goingBackTo(b.Step)
}

// goingBackTo moves the blame to an earlier line that the culprit went by, unless that is nil.
func (f *explanation) goingBackTo(s *history.Step) *explanation {
	if s != nil {
		f.culprit, f.others = site{step: s, event: noEvent}, slices.Insert(f.others, 0, f.culprit)
	}
	return f
}

// involving names other lines that take part, and shows their events.
func (f *explanation) involving(others ...site) *explanation {
	for _, s := range others {
		f.others, f.evidence = append(f.others, s), append(f.evidence, s.event)
	}
	return f
}

func (f *explanation) blamingSetting(setting string) *explanation {
	f.setting = setting
	return f
}

// as gives the account the cause of another rule than the one that found it.
func (f *explanation) as(r *rule) *explanation {
	f.rule = r
	return f
}

func (f *explanation) advising(remedy string) *explanation {
	f.remedy = remedy
	return f
}

// Line is a line of the application.
type Line struct {
	File string
	Line int
}

func (l Line) String() string { return fmt.Sprintf("%s:%d", l.File, l.Line) }

// mostLines is how many a diagnosis names.
const mostLines = 3

// linesOf has the culprit's first. It is empty if that one is not known.
func (an *anomaly) linesOf(f *explanation) (lines []Line) {
	for _, s := range append([]site{f.culprit}, f.others...) {
		line := an.lineOf(s, f.evidence)
		if line.Line == 0 && lines == nil {
			return nil
		}
		if line.Line > 0 && len(lines) < mostLines && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

var isAnswer = is(history.LocalAnswer, history.CheckAnswer, history.ConsumeAnswer, history.RequestDone)

// lineOf is where the application was at s. An answer of Go code has no line, so it
// takes that of the call in the evidence whose failure or result led to it.
func (an *anomaly) lineOf(s site, evidence events) Line {
	if s.step != nil {
		return Line{s.step.File, cmp.Or(s.inner, s.step.Line)}
	}
	e, noted := s.event, func(e event) bool { return an.h.Notes[e.seq].Line > 0 }
	switch thread := an.thread(e); {
	case an.h.Facts.Guest && isAnswer(e) && (an.isGo() || !noted(e)):
		calls := thread.before(e).all(func(call event) bool {
			return (isStep(call) || call.Outcome == history.Failed) && slices.Contains(evidence, call)
		})
		e = calls.last(func(call event) bool { return call.Outcome == history.Failed }).or(calls.last(anything))
	case !noted(e):
		e = thread.after(e).first(noted).or(thread.last(noted))
	}
	return Line{an.h.Notes[e.seq].File, an.h.Notes[e.seq].Line}
}
