package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// ledger sets what each subscription was owed against what it got.
type ledger struct {
	h             *history.History
	subscriptions []subscription
	first         []int32   // by key: one more than the index of its first account
	accounts      []account // a run of one per subscription for each key
	effects       []history.Seq
	broken        []history.Seq // the invariants that failed
	unsettled     history.Seq

	tallies []tally // index 0 stands for none
	own     []bool  // by effect name: whether the group in hand records it
}

// subscription is a consumer group and one of its topics.
type subscription struct {
	group, topic history.Name
	effects      history.EffectSource
}

// account is the dealings of one key with one subscription, each as the event
// that shows it, or 0.
type account struct {
	key        history.Name
	owedThen   history.Seq // when it became consumable
	owedNow    history.Seq // at the end
	delivered  history.Seq // first
	running    history.Seq // the latest delivery, until it is answered; the observer keeps it
	acked      history.Seq
	deadLetter history.Seq
	lacking    history.Seq // an effect that is missing
	repeated   history.Seq // an effect that is there more than once
	tallies    int32       // the newest of its recorded effects
}

// tally is one name in an account's list of recorded effects.
type tally struct {
	name history.Name
	next int32
}

func (l *ledger) read(h *history.History) {
	l.reset(h)
	for i := range h.Events {
		switch e, seq := &h.Events[i], history.Seq(i); e.Kind {
		case history.Consumed, history.Owed, history.FinalOwed, history.FinalEffects, history.DeadLetter:
			if a := l.accountOf(e); a != nil {
				l.post(a, e, seq)
			}
		case history.ConsumeAnswer:
			if a := l.accountOf(&h.Events[e.Ref]); a != nil && e.Outcome == history.Ack {
				earliest(&a.acked, seq)
			}
		case history.RecordLost:
			if a := l.accountOf(&h.Events[e.Ref]); a != nil && a.deadLetter == e.Ref {
				a.deadLetter = 0
			}
		case history.Effect:
			l.effects = append(l.effects, seq)
		case history.Invariant:
			if e.Outcome == history.Failed {
				l.broken = append(l.broken, seq)
			}
		case history.Unsettled:
			earliest(&l.unsettled, seq)
		}
	}
	for i, s := range l.subscriptions {
		if s.effects == history.EffectsRecorded {
			l.countRecorded(i)
		}
	}
}

func (l *ledger) reset(h *history.History) {
	l.h, l.unsettled = h, 0
	l.first = zeroed(l.first, h.NameCount())
	l.accounts, l.effects, l.broken = l.accounts[:0], l.effects[:0], l.broken[:0]
	l.tallies = zeroed(l.tallies, 1)
	l.subscriptions = l.subscriptions[:0]
	for _, s := range h.Facts.Subscriptions {
		group, hasGroup := h.Lookup(s.Group)
		topic, hasTopic := h.Lookup(s.Topic)
		// Without both names no event concerns it. Several services may share it.
		if sub := (subscription{group, topic, s.Effects}); hasGroup && hasTopic && !slices.Contains(l.subscriptions, sub) {
			l.subscriptions = append(l.subscriptions, sub)
		}
	}
}

// accountOf returns the account of e's key and group, or nil if e is about no
// consumer group. It is valid until another key is opened.
func (l *ledger) accountOf(e *history.Event) *account {
	for i, s := range l.subscriptions {
		if s.group == e.Group && s.topic == e.Topic {
			return l.account(e.Key, i)
		}
	}
	return nil
}

func (l *ledger) account(key history.Name, subscription int) *account {
	if l.first[key] == 0 {
		l.first[key] = int32(len(l.accounts)) + 1
		for range l.subscriptions {
			l.accounts = append(l.accounts, account{key: key})
		}
	}
	return &l.accounts[int(l.first[key])-1+subscription]
}

func (l *ledger) post(a *account, e *history.Event, seq history.Seq) {
	switch e.Kind {
	case history.Consumed:
		earliest(&a.delivered, seq)
	case history.DeadLetter:
		earliest(&a.deadLetter, seq)
	case history.Owed:
		earliest(&a.owedThen, seq)
	case history.FinalOwed:
		a.owedNow = seq
	case history.FinalEffects:
		if e.Count == 0 {
			earliest(&a.lacking, seq)
		} else if e.Count > 1 {
			earliest(&a.repeated, seq)
		}
	}
}

func (l *ledger) outcome(seq history.Seq) history.Outcome { return l.h.Events[seq].Outcome }

// countRecorded counts the Effect events of a subscription's group. An effect of
// no group, such as a reconciler's, counts if the group records that name too.
func (l *ledger) countRecorded(index int) {
	s := l.subscriptions[index]
	l.own = zeroed(l.own, l.h.NameCount())
	for _, seq := range l.effects {
		if e := &l.h.Events[seq]; l.isOf(e, s) {
			l.own[e.Text] = true
		}
	}
	for _, seq := range l.effects {
		if e := &l.h.Events[seq]; l.isOf(e, s) || e.Group == 0 && l.own[e.Text] {
			a := l.account(e.Key, index)
			if l.tally(a, e.Text) {
				earliest(&a.repeated, seq)
			}
		}
	}
}

// isOf reports whether an effect came from a delivery to that subscription.
func (l *ledger) isOf(effect *history.Event, s subscription) bool {
	return effect.Group == s.group && (effect.Ref == 0 || l.h.Events[effect.Ref].Topic == s.topic)
}

// tally adds an effect to a, and reports whether it was there already.
func (l *ledger) tally(a *account, name history.Name) bool {
	for i := a.tallies; i != 0; i = l.tallies[i].next {
		if l.tallies[i].name == name {
			return true
		}
	}
	l.tallies = append(l.tallies, tally{name, a.tallies})
	a.tallies = int32(len(l.tallies) - 1)
	return false
}

// earliest sets *first to seq unless it is set.
func earliest(first *history.Seq, seq history.Seq) {
	if *first == 0 {
		*first = seq
	}
}
