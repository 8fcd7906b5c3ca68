package diagnosis

import (
	"math"
	"regexp"
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// A step that never ran leaves no event. A run of the same order with no faults shows
// which step it is, and who should have made it.

// UsualKeys lists the orders that the Usual run needs. An invariant needs all, and then it lists none.
func UsualKeys(violations []checker.Violation) (keys []string) {
	for _, v := range violations {
		if !v.Kind.BuiltIn() {
			return nil
		}
		if v.Key != "" && len(keys) < mostFollowed && !slices.Contains(keys, v.Key) {
			keys = append(keys, v.Key)
		}
	}
	return keys
}

// WantsUsual reports whether the last causes were named for want of the Usual run of the history's Flow.
func (c *Classifier) WantsUsual() bool {
	return c.index.flow != nil && c.index.flow.wantsUsual && c.index.h.Flow != nil
}

// usualStep is the send or the effect that a violation lacks, in the run with no faults.
type usualStep struct {
	run  *index
	made event // not found if that run lacks it too
	step *history.Step
}

// by is the first event of the thread that made it.
func (u usualStep) by() event {
	if !u.made.found() {
		return noEvent
	}
	return u.run.origin(u.made.Thread)
}

// service is the one that made it.
func (u usualStep) service() string { return u.run.serviceOf(u.by().Actor) }

// site has its line, and no event: those of the other run are no evidence in this one.
func (u usualStep) site() site { return site{step: u.step, event: noEvent} }

// usualRun is nil if there is none. To ask for it is to ask for one.
func (x *index) usualRun() *index {
	f := x.data()
	if f.wantsUsual = f.Usual == nil; f.usual == nil && f.Usual != nil {
		f.usual = newIndex(f.Usual)
	}
	return f.usual
}

// withNoFaults is the same violation in that run, or nil if it has none.
func (an *anomaly) withNoFaults() *anomaly {
	run := an.usualRun()
	if run == nil {
		return nil
	}
	run.rules = an.rules
	for _, v := range run.violations() {
		if v.Kind == an.Kind && v.Key == an.Key && v.Group == an.Group {
			return run.open(v)
		}
	}
	return nil
}

func (an *anomaly) usualStep() usualStep {
	if an.usual == nil {
		an.usual = new(an.findUsualStep())
	}
	return *an.usual
}

func (an *anomaly) findUsualStep() usualStep {
	run := an.usualRun()
	if run == nil {
		return usualStep{made: noEvent}
	}
	at := func(e event) usualStep {
		note := run.h.Notes[e.seq]
		return usualStep{run, e, &history.Step{File: note.File, Line: note.Line}}
	}
	if an.Kind == checker.LostMessage {
		sends := run.sendsTo(an.Topic).all(func(e event) bool { return an.Tag == "" || run.text(e.Tag()) == an.Tag })
		return at(sends.first(func(e event) bool { return run.text(e.Key) == an.Key }).or(sends.first(anything)))
	}
	if trail := run.data().Trails[shownQuestion(an.h, an.Violation)]; trail != nil {
		if turn := lastTurn(trail); turn != nil && turn.Answer > 0 && len(turn.Writes) > 0 {
			return usualStep{run, run.eventOf(turn), run.siteOfTurn(turn).step}
		}
	}
	return at(run.about(an.Key).first(func(e event) bool {
		return e.Kind == history.Effect && (e.Group == 0 || run.text(e.Group) == an.Group)
	}))
}

// sendsTo is every attempt to send to a topic.
func (x *index) sendsTo(topic string) (sends events) {
	name := x.name(topic)
	for seq := range history.Seq(len(x.h.Events)) {
		if e := x.at(seq); isSend(e) && e.Topic == name {
			sends = append(sends, e)
		}
	}
	return sends
}

// departure is a thread's last branch, between two ticks, that went a way which the run with no
// faults never goes. It is nil if there is none, as in real code.
func (x *index) departure(thread int32, from, until history.Tick) *history.Branch {
	return lastOf(x.departures(thread, from, until), func(*history.Branch) bool { return true })
}

func (x *index) departures(thread int32, from, until history.Tick) []*history.Branch {
	branches := filter(x.data().Branches, func(b *history.Branch) bool { return b.Thread == thread && from < b.Tick && b.Tick < until })
	if branches == nil || x.usualRun() == nil {
		return nil
	}
	return filter(branches, func(b *history.Branch) bool {
		return !slices.ContainsFunc(x.usualRun().data().Branches, func(u *history.Branch) bool { return u.Condition == b.Condition && u.Holds == b.Holds })
	})
}

// usuallyLeadsToWork reports whether, with no faults, a thread has more to do after the condition of b.
func (x *index) usuallyLeadsToWork(b *history.Branch) bool {
	run := x.usualRun()
	return slices.ContainsFunc(run.data().Branches, func(u *history.Branch) bool {
		return u.Condition == b.Condition && run.byThread.group(u.Thread).after(run.at(u.Since)).first(func(e event) bool { return isWork(e) || isSend(e) }).found()
	})
}

// lastBranch is nil if a thread has none, as in real code.
func (x *index) lastBranch(thread int32) *history.Branch {
	return lastOf(x.data().Branches, func(b *history.Branch) bool { return b.Thread == thread })
}

// never is later than every tick.
const never = history.Tick(math.MaxInt)

// isUnusual reports whether the run with no faults has the order of w, and makes no such write.
func (x *index) isUnusual(w *write) bool {
	run := x.usualRun()
	if run == nil || x.origin(w.Thread).Key != 0 && run.name(x.keyOf(w.Thread)) == 0 {
		return false
	}
	alike := func(a, b string) bool { return a == b || timeOrID.MatchString(a) && timeOrID.MatchString(b) }
	return !slices.ContainsFunc(run.data().Writes, func(u *write) bool {
		return u.Lasted != 0 && u.Statement == w.Statement && slices.EqualFunc(u.Args, w.Args, alike)
	})
}

var timeOrID = regexp.MustCompile(`\d\d\d|\d\D+\d\D+\d`)
