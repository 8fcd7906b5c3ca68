package diagnosis

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/history"
)

// An invariant has no key, so its diagnosis begins at the change that broke it.

// diagnoseInvariant suspects the writes of the key that broke it, and then all that came after.
func (an *anomaly) diagnoseInvariant() (*rule, *explanation) {
	trail := an.shownTrail()
	if an.turn = an.breakOf(trail); an.turn == nil {
		if len(trail.Turns) > 0 {
			return unknownCause, because("It never held, so no step broke it. These are the last writes and failures.").shownBy(an.landmarks()...)
		}
		return unknownCause, because("The run was too large to find what broke it. These are the last writes and failures.").shownBy(an.landmarks()...)
	}
	broke := an.ownerOf(an.turn.Thread)
	for _, suspect := range []func(*write) bool{
		func(w *write) bool { return an.ownerOf(w.Thread) == broke },
		func(w *write) bool { return w.Lasted > an.turn.Tick && an.ownerOf(w.Thread) != broke },
	} {
		an.suspects, an.rewrites = filter(trail.Writes, suspect), filter(an.data().Rewrites, suspect)
		an.suspects = an.suspects[:min(len(an.suspects), mostSuspects)]
		if r, f := an.tryRules(anyInvariant); f != nil {
			return r, f.shownBy(an.eventOf(an.turn))
		}
	}
	return unknownCause, because("It held until a change by %s, and no known mistake fits. These are that change and the last steps of its key.", an.who(an.turn.Thread)).
		shownBy(an.eventOf(an.turn)).shownBy(an.landmarks()...)
}

// jobStep is how soon after its last event a job is taken to be still running. Its end leaves none.
const jobStep = 10 * time.Millisecond

// mostSuspects bounds the work of a diagnosis.
const mostSuspects = 200

// owner is a key, or for background work, a thread.
type owner struct {
	key    history.Name
	thread int32
}

func (x *index) ownerOf(thread int32) owner {
	if key := x.origin(thread).Key; key != 0 {
		return owner{key: key}
	}
	return owner{thread: thread}
}

// breakOf is the change after which the invariant never holds again. An order on its way
// may mend it for a moment by chance, so it counts only an owner that broke it more often than it mended it.
func (x *index) breakOf(trail *history.Trail) *history.Turn {
	balance := map[owner]int{}
	var breaks []*history.Turn
	for i := 1; i < len(trail.Turns); i++ {
		switch turn := &trail.Turns[i]; {
		case turn.Answer == 1:
			balance[x.ownerOf(turn.Thread)]--
		case trail.Turns[i-1].Answer == 1:
			balance[x.ownerOf(turn.Thread)]++
			breaks = append(breaks, turn)
		}
	}
	return lastOf(breaks, func(turn *history.Turn) bool { return balance[x.ownerOf(turn.Thread)] > 0 })
}

// breaks reports whether w is part of the change that undid the effect or broke the invariant.
func (an *anomaly) breaks(w *write) bool { return an.turn != nil && slices.Contains(an.turn.Writes, w) }

// suspectKeys is the violation's own, or else those of the suspects.
func (an *anomaly) suspectKeys() (keys []history.Name) {
	if an.Key != "" {
		return []history.Name{an.name(an.Key)}
	}
	add := func(thread int32) {
		if key := an.origin(thread).Key; key != 0 && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	if len(an.turn.Writes) == 0 {
		add(an.turn.Thread)
	}
	for _, w := range an.suspects {
		add(w.Thread)
	}
	return keys
}

// hadEffect reports whether a call changed what the violation's function reads.
func (an *anomaly) hadEffect(c call) bool {
	trail, thread := an.shownTrail(), c.begin.Thread
	return c.steps.first(is(history.Effect)).found() ||
		slices.ContainsFunc(trail.Writes, func(w *write) bool { return w.Thread == thread }) ||
		slices.ContainsFunc(trail.Turns, func(turn history.Turn) bool { return turn.Thread == thread })
}

// The rules below have no cause of their own. They find a violation behind the invariant, and take its cause.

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
		first := firstOf(an.shownTrail().Writes, func(p *write) bool { return p.Lasted < w.Lasted && an.repeats(w, p) })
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
	if w.Thread == p.Thread {
		return slices.Equal(w.Args, p.Args) && an.byThread.group(w.Thread).after(an.at(p.Since)).before(an.lasting(w)).first(isFailure).found()
	}
	undone := slices.ContainsFunc(an.shownTrail().Writes, func(u *write) bool {
		return u.Thread == p.Thread && u.Lasted > p.Lasted && itemOf(u) == itemOf(p)
	})
	if a.Kind != history.Consumed || b.Kind != history.Consumed || undone {
		return false
	}
	requests := an.byKey.appendTo(nil, an.h, a.Key).all(is(history.Request))
	return a.Message == b.Message || len(requests) <= 1 && slices.Equal(w.Args, p.Args) && an.h.TagOf(a.Event) == an.h.TagOf(b.Event) && a.Topic == b.Topic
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
	deadLetter := message.ofKey.first(func(e event) bool { return e.Kind == history.DeadLetter && e.Group == message.group })
	switch {
	case sent && len(message.deliveries) == 0 && !s.ChecksOwed && !an.commitMeansUndo():
		return checker.LostMessage, 0
	case sent && len(message.deliveries) > 0 && !applied && deadLetter.found():
		return checker.DeadLetter, deadLetter.seq
	case sent && len(message.deliveries) > 0 && !applied:
		return checker.LostEffect, 0
	case !sent && applied && !s.ChecksOwed && !message.ofKey.first(func(e event) bool { return isCommit(e) && an.origin(e.Thread).Kind == history.Request }).found():
		return checker.PhantomMessage, message.deliveries[0].begin.seq
	default:
		return "", 0
	}
}

var outsideTransaction = &rule{
	cause:   "effect-outside-transaction",
	kinds:   []checker.Kind{anyInvariant},
	summary: "A step made one change that lasted, and then failed before the rest of its work did",
	remedy:  "Make both changes in one transaction.",
	find: onSuspect(func(an *anomaly, w *write) *explanation {
		begin := an.origin(w.Thread)
		completed := slices.ContainsFunc(an.shownTrail().Writes, func(later *write) bool {
			return later.Lasted > w.Lasted && an.ownerOf(later.Thread) == an.ownerOf(w.Thread)
		})
		how, shown := an.cutShortAfter(w)
		if completed || !shown.found() {
			return nil
		}
		f := because("%s changed %s for good, and %s. Nothing took the change back or finished the work.", capital(an.who(w.Thread)), itemOf(w), how).
			shownBy(begin, an.lasting(w), shown).blamingSite(an.siteOfWrite(w))
		lost := firstOf(an.data().writesOf[w.Thread], func(lost *write) bool { return lost.Lasted == 0 })
		if lost != nil {
			f.involving(an.siteOfWrite(lost))
		} else if isFailure(shown) {
			f.involving(site{event: shown})
		}
		if w.Table == "" || an.text(an.lasting(w).Actor) == history.Remote {
			f.advising("No transaction covers that change. Make it from a message that is sent with the commit, and make it idempotent; or reconcile it.")
		}
		return f
	}),
}

// cutShortAfter says what kept the thread of w from finishing, with the event that shows it.
func (an *anomaly) cutShortAfter(w *write) (string, event) {
	thread := an.byThread.group(w.Thread)
	rest := thread.after(an.at(w.Since))
	rolledBack := rest.first(func(e event) bool { return isRollback(e) && e.Rows() > 0 })
	failure := rest.first(func(e event) bool {
		return isFailure(e) && (e.Kind != history.SQL || e.Flags() == 0 || !e.Has(history.Commits) || e.Since() > w.Commit) || isAnswer(e) && e.Text() != 0
	})
	finished := rest.first(isAnswer).found()
	death := an.deathAfter(thread.first(anything))
	switch {
	case rolledBack.found():
		return "its transaction was then rolled back", rolledBack
	case failure.found() && !rest.after(failure).first(isChange).found():
		return "then failed", failure
	case !finished && death.found() && (thread[0].Key != 0 || death.At-thread.last(anything).At < jobStep):
		return "then its process died", death
	default:
		return "", noEvent
	}
}
