package checker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
)

// waste is why one check did not settle its half.
type waste uint8

const (
	tooSoon waste = iota
	nobodyUp
	nobodyRegistered // though a producer was up, and had only to send something
	otherGroup
	noListener
	queued
	unanswered
	failedCheck
	cannotTell
	answerLost
	wasteCount
)

var wasteTexts = [wasteCount]string{
	tooSoon:          "came before the commit",
	nobodyUp:         "found no producer",
	nobodyRegistered: "found no registered producer",
	otherGroup:       "went to the wrong producer",
	noListener:       "found no listener",
	queued:           "got no further than the check queue",
	unanswered:       "went unanswered",
	failedCheck:      "hit a fault and gave UNKNOWN",
	cannotTell:       "gave UNKNOWN",
	answerLost:       "had an answer that was lost",
}

// wastedChecks is what became of the checks of a discarded half.
type wastedChecks struct {
	discard event
	total   int
	count   [wasteCount]int
	last    [wasteCount]history.Seq // the event that shows the last of each sort
}

// wastedChecks returns nil unless the broker gave up on the half.
func (m *matter) wastedChecks() *wastedChecks {
	discard := m.tx.broker.first(is(history.Discard))
	if !m.tx.half.found() && m.tx.local.begin.found() { // no events of the broker's: the checks that arrived must do
		discard = m.trail.last(is(history.Discard)).or(m.trail.last(is(history.CheckAnswer)))
	}
	commit := m.tx.broker.first(func(e event) bool { return e.Kind == history.Committed && !m.lossOf(e).found() })
	if !discard.found() || commit.found() {
		return nil
	}
	w := &wastedChecks{discard: discard}
	for _, e := range m.checksOfHalf() {
		how, shown := m.wasteOf(e)
		w.last[how] = shown.seq
		w.count[how]++
		w.total++
	}
	return w
}

// checksOfHalf has the furthest step of each check: a Check, CheckDropped or CheckSent.
func (m *matter) checksOfHalf() trail {
	if !m.tx.half.found() {
		return m.trail.all(is(history.Check))
	}
	checks := m.tx.broker.all(is(history.HalfCopied)) // each check names a copy of its own
	for _, e := range m.trail {
		if e.Kind != history.Check && e.Kind != history.CheckSent && e.Kind != history.CheckDropped {
			continue
		}
		byCopy := func(check event, copied history.Seq) int { return int(m.copyBehind(check) - copied) }
		if i, found := slices.BinarySearchFunc(checks, m.copyBehind(e), byCopy); found {
			checks[i] = e
		}
	}
	return slices.DeleteFunc(checks, is(history.HalfCopied))
}

// copyBehind is the copy of the half that a step of a check is about.
func (q *inquiry) copyBehind(step event) history.Seq {
	switch step.Kind {
	case history.HalfCopied:
		return step.seq
	case history.Check:
		return q.at(step.Ref).Ref
	default:
		return step.Ref
	}
}

func (m *matter) wasteOf(e event) (waste, event) {
	switch reason := m.text(e.Text); {
	case e.Kind == history.Check:
		return m.wasteOfCall(m.callOf(e))
	case e.Kind == history.CheckSent && m.behindOldChecks(e), reason == history.DroppedQueueFull:
		return queued, e
	case reason == history.DroppedNoChannel && m.idleProducer(e).found():
		return nobodyRegistered, e
	case reason == history.DroppedNoChannel:
		return nobodyUp, e
	case reason == history.DroppedOtherGroup:
		return otherGroup, e
	case reason == history.DroppedNoListener:
		return noListener, e
	default:
		return unanswered, e
	}
}

func (m *matter) wasteOfCall(check call) (waste, event) {
	troubled := check.steps.first(func(e event) bool { return isFailure(e) || e.Kind == history.Fault })
	switch {
	case !check.answer.found():
		return unanswered, check.begin
	case check.answer.Outcome != history.Unknown:
		return answerLost, check.answer
	case !m.doneBefore(check.begin):
		return tooSoon, check.answer
	case troubled.found():
		return failedCheck, check.answer
	default:
		return cannotTell, check.answer
	}
}

// behindOldChecks reports whether the producer that a check went to was still busy
// with those of an earlier scan.
func (m *matter) behindOldChecks(sent event) bool {
	next := m.checks[sent.Text].after(sent).before(m.deaths[sent.Text].after(sent).first(anything)).first(anything)
	return next.found() && sent.At-m.at(next.Ref).At >= m.h.Facts.CheckInterval
}

// idleProducer is the start of an instance that was up at e, but that the broker
// could not know, as it registers only by sending and had sent nothing.
func (m *matter) idleProducer(e event) event {
	for _, p := range m.h.Facts.Producers {
		if p.RegistersAtStart || p.Group != m.text(m.tx.half.Group) {
			continue
		}
		for _, instance := range m.h.Facts.Instances {
			last := m.signs[m.name(instance.Name)].before(e).last(anything)
			if instance.Service == p.Service && last.Kind == history.Start {
				return last
			}
		}
	}
	return noEvent
}

// String says what became of the checks: "Of 3 checks, 2 found no producer, 1 gave UNKNOWN".
func (w *wastedChecks) String() string {
	var parts []string
	for how, n := range w.count {
		switch {
		case w.total == 0:
			return "No check was sent"
		case n == 1 && w.total == 1:
			return "Its one check " + wasteTexts[how]
		case n == w.total:
			return fmt.Sprintf("All %d checks %s", n, wasteTexts[how])
		case n > 0:
			parts = append(parts, fmt.Sprintf("%d %s", n, wasteTexts[how]))
		}
	}
	return fmt.Sprintf("Of %d checks, %s", w.total, strings.Join(parts, ", "))
}
