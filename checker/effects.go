package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/history"
)

// recorded is the ledger's count of the effects that the application records itself.
type recorded struct {
	effects []history.Seq
	jobs    []int32 // the threads of job runs, in rising order
	tallies []tally // index 0 stands for none
	own     []bool  // by effect name: whether the group in hand records it
	claimed []bool  // by effect name: whether any group does
	// strays has the first repeat of each key's effects that belong to no group.
	strays []history.Seq
	// placed has the delivery that an effect is for, where its batch leaves that open.
	placed map[*history.Event]history.Seq
}

// tally is one name in a key's list of recorded effects.
type tally struct {
	name  history.Name
	byJob bool
	next  int32
}

func (r *recorded) reset() {
	r.effects, r.jobs, r.strays, r.tallies = r.effects[:0], r.jobs[:0], r.strays[:0], reuse.Zeroed(r.tallies, 1)
}

func (l *ledger) countRecorded() {
	if len(l.effects) == 0 {
		return
	}
	l.claimed = reuse.Zeroed(l.claimed, l.h.NameCount())
	for i := range l.subscriptions {
		if l.findOwn(i); l.subscriptions[i].Effects != history.EffectsOff {
			l.countFor(i)
		}
	}
	l.countStrays()
}

// findOwn finds the names that a subscription's listener records, or can.
func (l *ledger) findOwn(index int) {
	s := l.subscriptions[index]
	l.own = reuse.Zeroed(l.own, l.h.NameCount())
	for _, text := range s.EffectNames {
		if name, known := l.h.Lookup(text); known {
			l.own[name], l.claimed[name] = true, true
		}
	}
	for _, seq := range l.effects {
		if e := &l.h.Events[seq]; l.isOf(e, s) {
			l.own[e.Name()], l.claimed[e.Name()] = true, true
		}
	}
	if l.byTag {
		l.ownTags(index)
	}
}

// countFor counts the Effect events of a subscription's group. An effect of no
// group, such as a reconciler's, counts if the group records that name too. Where an order
// has several messages those come last, as they go to whichever still lacks them.
func (l *ledger) countFor(index int) {
	for _, last := range [...]bool{false, true} {
		for _, seq := range l.effects {
			e := &l.h.Events[seq]
			if free := l.groupOf(e) == 0; last != (l.byTag && free) || !l.isOf(e, l.subscriptions[index]) && (!free || !l.own[e.Name()]) {
				continue
			}
			a := l.accountOfEffect(e, index)
			if earliest(&a.applied, seq); l.tally(&a.tallies, e) && !l.subscriptions[index].Broadcast {
				earliest(&a.repeated, seq)
			}
		}
	}
}

func (l *ledger) countStrays() {
	const reported = -1
	var lists map[history.Name]int32 // by key
	for _, seq := range l.effects {
		e := &l.h.Events[seq]
		list := lists[e.Key]
		if e.Group != 0 || l.claimed[e.Name()] || list == reported {
			continue
		}
		if l.tally(&list, e) {
			l.strays, list = append(l.strays, seq), reported
		}
		if lists == nil {
			lists = map[history.Name]int32{}
		}
		lists[e.Key] = list
	}
}

// groupOf is the group that an effect was brought about for. A reader of parked messages, like a job, stands for none.
func (l *ledger) groupOf(effect *history.Event) history.Name {
	if _, byJob := slices.BinarySearch(l.jobs, effect.Thread); byJob {
		return 0
	}
	return effect.Group
}

// isOf reports whether an effect came from a delivery to that subscription.
func (l *ledger) isOf(effect *history.Event, s subscription) bool {
	return effect.Group == s.group && (effect.Cause == 0 || l.h.Events[effect.Cause].Topic == s.topic)
}

// tally adds an effect to a list, and reports whether it was there already.
func (l *ledger) tally(list *int32, effect *history.Event) bool {
	if l.listed(*list, func(t tally) bool { return t.name == effect.Name() }) {
		return true
	}
	_, byJob := slices.BinarySearch(l.jobs, effect.Thread)
	l.tallies = append(l.tallies, tally{effect.Name(), byJob, *list})
	*list = int32(len(l.tallies) - 1)
	return false
}

// listed reports whether a list has such an effect.
func (l *ledger) listed(list int32, wanted func(tally) bool) bool {
	for ; list != 0; list = l.tallies[list].next {
		if wanted(l.tallies[list]) {
			return true
		}
	}
	return false
}

// hasUsualEffects reports whether an account has each recorded effect that every
// acknowledged key of its subscription has.
func (l *ledger) hasUsualEffects(a *account) bool {
	lacks := func(a *account, name history.Name) bool {
		return !l.listed(a.tallies, func(t tally) bool { return t.name == name })
	}
	var missing []history.Name
	first := true
	for other := range l.all {
		if other.subscription != a.subscription || other.tag != a.tag || other.acked == 0 || other.tallies == 0 {
			continue
		}
		for list := other.tallies; first && list != 0; list = l.tallies[list].next {
			missing = append(missing, l.tallies[list].name)
		}
		first = false
		missing = slices.DeleteFunc(missing, func(name history.Name) bool { return !lacks(a, name) || lacks(other, name) })
		if len(missing) == 0 {
			return true
		}
	}
	return first
}
