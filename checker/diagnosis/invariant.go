package diagnosis

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// An invariant has no key, so its diagnosis begins at the change that broke it.

// diagnoseInvariant suspects the writes of the key that broke it, then those that came after, and then the rest.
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
		func(w *write) bool { return w.Lasted < an.turn.Tick && an.ownerOf(w.Thread) != broke },
	} {
		an.suspects, an.rewrites = filter(trail.Writes, suspect), filter(an.data().Rewrites, suspect)
		an.suspects = an.suspects[:min(len(an.suspects), mostSuspects)]
		if r, f := an.tryRules(anyInvariant); f != nil && an.failsAnyway(r, f) {
			return unknownCause, an.unexplained("and it fails with no faults too, which is to be mended first")
		} else if f != nil {
			return r, f
		}
	}
	return unknownCause, an.unexplained("and no known mistake fits")
}

func (an *anomaly) unexplained(reason string) *explanation {
	return because("It held until a change by %s, %s. These are that change and the last steps of its key.", an.who(an.turn.Thread), reason).
		shownBy(an.siteOfTurn(an.turn).event, an.eventOf(an.turn)).shownBy(an.landmarks()...)
}

// failsAnyway reports whether an account rests on a fault, though with none the invariant fails for another reason.
func (an *anomaly) failsAnyway(r *rule, f *explanation) bool {
	if an.faultsBehind(f.proof()) == nil {
		return false
	}
	usual := an.withNoFaults()
	if usual == nil {
		return false
	}
	other, _ := usual.diagnose()
	return other != r
}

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
