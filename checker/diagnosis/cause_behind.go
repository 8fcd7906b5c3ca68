package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// These rules have no cause of their own. They find a violation behind the invariant, and take its cause.

var followsFromViolation = &rule{
	kinds: []checker.Kind{anyInvariant},
	find: func(an *anomaly) *explanation {
		keys := an.suspectKeys()
		for _, v := range an.violations() {
			if v.Group != "" && v.Kind != checker.EarlyMessage && slices.Contains(keys, an.name(v.Key)) {
				if f := an.open(v).asCause(); f != nil {
					return f
				}
			}
		}
		return nil
	},
}

// asCause diagnoses an, and tells of it as the cause of another violation. It returns nil for an unknown cause.
func (an *anomaly) asCause() *explanation {
	r, f := an.diagnose()
	if r == unknownCause {
		return nil
	}
	f.rule, f.why = r, capital(an.story())+". "+f.why
	return f
}

var appliedTwice = &rule{
	kinds: []checker.Kind{anyInvariant},
	find: onSuspect(func(an *anomaly, w *write) *explanation {
		first := firstOf(an.shownTrail().Writes, func(p *write) bool {
			return p.Lasted <= w.Lasted && (p.Lasted < w.Lasted || p.Tick < w.Tick) && an.repeats(w, p)
		})
		if first == nil {
			return nil
		}
		begin := an.origin(w.Thread)
		again := an.open(checker.Violation{Kind: checker.DuplicateEffect, Key: an.text(begin.Key), Group: an.text(begin.Group), Topic: an.text(begin.Topic)})
		applicationOf := func(w *write) application {
			return an.applicationOf(&history.Turn{Thread: w.Thread, After: max(w.Commit, w.Since), Writes: []*write{w}})
		}
		again.twice = again.repeatOf(applicationOf(first), applicationOf(w))
		r, f := again.tryRules(checker.DuplicateEffect)
		if f != nil {
			f.rule, f.why = r, "A write to "+describeTable(w)+" was made twice for "+again.Key+". "+f.why
		}
		return f
	}),
}

func describeTable(w *write) string {
	if w.Table == "" {
		return itemOf(w).String()
	}
	return w.Table
}

// repeats reports whether w does again what p has done: for another delivery of the
// same message, or after a failure of the same call.
func (an *anomaly) repeats(w, p *write) bool {
	a, b := an.origin(p.Thread), an.origin(w.Thread)
	sameRow := itemOf(w) == itemOf(p) || w.Table == p.Table && w.Table != "" && w.Before == nil && p.Before == nil
	if w.Statement != p.Statement || !sameRow || a.Key != b.Key || a.Key == 0 {
		return false
	}
	// With other arguments, a Redis command may take back the first, and a conditional UPDATE may be a newer one.
	conditional := w.Table != "" && w.Before != nil && slices.ContainsFunc(an.data().readsOf[w.Thread], func(r *read) bool { return r.Step == w.Step && flips(r, w) })
	readAndSet := setsString(w.Step) && an.looksFor(w.Thread, w)
	blindSet := w.Table == "" && setsString(w.Step) && !readAndSet // to set a key again adds nothing
	if blindSet || restores(w, p) || (conditional || w.Table == "" && !readAndSet) && !slices.Equal(w.Args, p.Args) {
		return false
	}
	if w.Thread == p.Thread {
		return slices.Equal(w.Args, p.Args) && an.byThread.group(w.Thread).after(an.at(p.Since)).before(an.at(w.Event).or(an.lasting(w))).first(isFailure).found()
	}
	undone := slices.ContainsFunc(an.shownTrail().Writes, func(u *write) bool {
		return u.Thread == p.Thread && u.Lasted > p.Lasted && itemOf(u) == itemOf(p)
	})
	if a.Kind != history.Consumed || b.Kind != history.Consumed || undone || a.Group != b.Group && !slices.Equal(w.Args, p.Args) {
		return false
	}
	requests := an.byKey.of(an.h, a.Key).all(is(history.Request))
	return a.Message == b.Message || len(requests) <= 1 && slices.Equal(w.Args, p.Args) && an.h.TagOf(a.Event) == an.h.TagOf(b.Event) && a.Topic == b.Topic
}

// restores reports whether w only put back values that p had written, as it was given them and not by arithmetic.
func restores(w, p *write) bool {
	if w.Table == "" || itemOf(w) != itemOf(p) || w.After == nil || len(w.After) != len(p.After) {
		return false
	}
	for column, v := range w.After {
		if changed(w, column) && (v != p.After[column] || v.IsNumber() && !givesValue(w.Step, v.Text())) {
			return false
		}
	}
	return true
}

var uncheckedMessage = &rule{
	kinds: []checker.Kind{anyInvariant},
	find: func(an *anomaly) *explanation {
		for _, key := range an.suspectKeys() {
			for _, s := range an.h.Facts.Subscriptions {
				v := checker.Violation{Key: an.text(key), Group: s.Group, Topic: s.Topic}
				if v.Kind, v.At = an.presumedKind(an.open(v), &s); v.Kind == "" {
					continue
				}
				message := an.open(v)
				message.presumed = true
				if f := message.asCause(); f != nil && !f.rule.needsTruth {
					return f
				}
			}
		}
		return nil
	},
}

// presumedKind is the violation that a key's message would show, were the subscription
// checked: one side has changed what the invariant reads, and the other has not.
func (an *anomaly) presumedKind(message *anomaly, s *history.Subscription) (checker.Kind, history.Seq) {
	sent := slices.ContainsFunc(an.suspects, func(w *write) bool {
		begin := an.origin(w.Thread)
		return begin.Key == an.name(message.Key) && begin.Group != message.group && message.produces(an.serviceOf(begin.Actor))
	})
	applied := slices.ContainsFunc(message.deliveries, an.hadEffect)
	counted := message.ofKey.first(func(e event) bool { return e.Kind == history.FinalEffects && e.Group == message.group && e.Count() > 0 }).found()
	deadLetter := message.ofKey.first(func(e event) bool { return e.Kind == history.DeadLetter && e.Group == message.group })
	switch {
	case sent && len(message.deliveries) == 0 && !s.ChecksOwed && !an.commitMeansUndo():
		return checker.LostMessage, 0
	case sent && len(message.deliveries) > 0 && !applied && deadLetter.found():
		return checker.DeadLetter, deadLetter.seq
	case sent && len(message.deliveries) > 0 && !applied && !counted:
		return checker.LostEffect, 0
	case !sent && applied && !s.ChecksOwed && !message.ofKey.first(func(e event) bool { return isCommit(e) && an.origin(e.Thread).Kind == history.Request }).found():
		return checker.PhantomMessage, message.deliveries[0].begin.seq
	default:
		return "", 0
	}
}
