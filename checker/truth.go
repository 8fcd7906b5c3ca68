package checker

import "github.com/rmqsim/rmqsim/model/history"

// violations appends those that the ground truth shows.
func (l *ledger) violations(found []Violation) []Violation {
	for i := range l.accounts {
		a, s := &l.accounts[i], &l.subscriptions[i%len(l.subscriptions)]
		report := func(kind Kind, at history.Seq) {
			if at != 0 {
				found = append(found, Violation{
					Kind: kind, Key: l.h.Text(a.key), Group: l.h.Text(s.group), Topic: l.h.Text(s.topic), At: at,
				})
			}
		}
		report(l.judgeDelivery(a))
		report(l.judgeOutcome(a, s.effects))
		report(DuplicateEffect, a.repeated)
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
func (l *ledger) judgeOutcome(a *account, effects history.EffectSource) (Kind, history.Seq) {
	lacking := a.lacking
	if effects == history.EffectsRecorded && a.tallies == 0 {
		lacking = a.owedNow
	}
	// Where effects are not counted, a key that no listener accepted has had none.
	unaccepted := effects == history.EffectsOff && a.acked == 0
	switch {
	case l.outcome(a.owedNow) != history.Yes:
		return "", 0
	case a.delivered == 0:
		return LostMessage, a.owedNow
	case a.deadLetter != 0 && (lacking != 0 || unaccepted):
		return DeadLetter, a.deadLetter
	default:
		return LostEffect, lacking
	}
}

func (l *ledger) owedCount() int {
	owed := 0
	for i := range l.accounts {
		if l.outcome(l.accounts[i].owedNow) == history.Yes {
			owed++
		}
	}
	return owed
}
