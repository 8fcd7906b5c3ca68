package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// violations appends those that the ground truth shows.
func (l *ledger) violations(found []Violation, allowed []Kind) []Violation {
	for i := range l.accounts {
		a, s := &l.accounts[i], &l.subscriptions[i%len(l.subscriptions)]
		report := func(kind Kind, at history.Seq) {
			if at != 0 {
				found = append(found, Violation{Kind: kind, Key: l.h.Text(a.key), Group: s.Group, Topic: s.Topic, At: at})
			}
		}
		report(l.judgeDelivery(a))
		report(l.judgeOutcome(i))
		if a.delivered == 0 || slices.Contains(allowed, PhantomMessage) {
			report(PhantomEffect, l.phantomEffect(i))
		}
		report(DuplicateEffect, a.repeated)
	}
	for _, at := range l.strays {
		found = append(found, Violation{Kind: DuplicateEffect, Key: l.h.Text(l.h.Events[at].Key), At: at})
	}
	for _, at := range l.broken {
		found = append(found, Violation{Kind: Kind(l.h.Text(l.h.Events[at].Group)), At: at})
	}
	return found
}

// judgeDelivery checks that a key became consumable only if, and only once, it
// was owed. It returns the event that shows otherwise, or 0.
func (l *ledger) judgeDelivery(a *account) (Kind, history.Seq) {
	then, now := l.outcome(a.owedThen), l.outcome(a.owedNow)
	switch {
	case now == history.No && (then == history.No || a.owedThen == 0):
		return PhantomMessage, a.delivered
	case now == history.Yes && then == history.No:
		return EarlyMessage, a.owedThen
	default:
		return "", 0
	}
}

// judgeOutcome checks that an owed key was delivered and had its effects. It
// returns the event that shows otherwise, or 0.
func (l *ledger) judgeOutcome(i int) (Kind, history.Seq) {
	a, effects := &l.accounts[i], l.subscriptions[i%len(l.subscriptions)].Effects
	lacking := a.lacking
	if effects == history.EffectsRecorded && a.tallies == 0 {
		lacking = a.owedNow
	}
	// Where effects are not counted, a key that no listener accepted has had none.
	unaccepted := effects == history.EffectsOff && a.acked == 0
	switch {
	case l.outcome(a.owedNow) != history.Yes, l.mended(i):
		return "", 0
	case a.delivered == 0:
		return LostMessage, a.owedNow
	case a.deadLetter != 0 && (lacking != 0 || unaccepted):
		return DeadLetter, a.deadLetter
	default:
		return LostEffect, lacking
	}
}

// mended reports whether a job supplied the effects of a key that was never delivered.
func (l *ledger) mended(i int) bool {
	a, index := &l.accounts[i], i%len(l.subscriptions)
	if a.delivered != 0 || a.applied == 0 || a.lacking != 0 {
		return false
	}
	if l.subscriptions[index].Effects == history.EffectsRecorded {
		return l.listed(a.tallies, func(t tally) bool { return t.byJob }) && l.hasUsualEffects(a, index)
	}
	return l.background && !l.sharedWith(i, func(other *account) bool { return other.delivered != 0 })
}

// phantomEffect returns the effect of a key that was never owed, or 0.
func (l *ledger) phantomEffect(i int) history.Seq {
	if a := &l.accounts[i]; a.applied != 0 && !l.everDue(a) && !l.sharedWith(i, l.everDue) {
		return a.applied
	}
	return 0
}

// everDue reports whether the key was owed at some time, as far as anyone knows.
func (l *ledger) everDue(a *account) bool {
	final := &l.h.Events[a.owedNow]
	return final.Outcome != history.No || final.Queue&history.OwedEarlier != 0 || a.owedThen != 0 && l.outcome(a.owedThen) != history.No
}

// sharedWith reports whether another subscription counts the same effect of the
// key, and its account passes the test.
func (l *ledger) sharedWith(i int, test func(*account) bool) bool {
	mine, index := l.accounts[i].applied, i%len(l.subscriptions)
	for j, s := range l.subscriptions {
		other := &l.accounts[i-index+j]
		asked, theirs := &l.h.Events[mine], &l.h.Events[other.applied]
		alike := asked.Kind == history.FinalEffects && theirs.Kind == history.FinalEffects &&
			asked.Text == theirs.Text && s.EffectsFunc == l.subscriptions[index].EffectsFunc
		if j != index && (alike || other.applied == mine) && test(other) {
			return true
		}
	}
	return false
}

// activity appends that of each subscription.
func (l *ledger) activity(all []Activity) []Activity {
	for _, s := range l.subscriptions {
		all = append(all, Activity{Group: s.Group, Topic: s.Topic})
	}
	for i := range l.accounts {
		a, activity := &l.accounts[i], &all[i%len(all)]
		final := &l.h.Events[a.owedNow]
		countIf(&activity.Owed, final.Outcome == history.Yes)
		countIf(&activity.Mended, final.Outcome == history.Yes && l.mended(i))
		countIf(&activity.Delivered, a.delivered != 0)
		countIf(&activity.Acked, a.acked != 0)
		activity.Awaited = activity.Awaited || l.h.Events[a.owedThen].Queue&history.EffectAwaited != 0
		if activity.Unlisted == "" && final.Queue&history.Unlisted != 0 {
			activity.Unlisted = l.h.Text(a.key)
		}
	}
	return all
}

func countIf(count *int, met bool) {
	if met {
		*count++
	}
}
