package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// messages is the ledger's accounts for the orders that are owed a list of tags.
type messages struct {
	byTag  bool // there is such an order
	index  map[messageID]*account
	opened []*account
	// With a key of 0, these two speak of any order.
	tags       map[messageID]bool // that a subscription was sent or owed
	inDelivery map[effectID]bool  // what the deliveries of a message recorded
}

type effectID struct {
	messageID
	name history.Name
}

type messageID struct {
	key, tag     history.Name
	subscription int32
}

// message returns the account of one message of an order.
func (l *ledger) message(order *account, tag history.Name) *account {
	id := messageID{order.key, tag, order.subscription}
	if l.index[id] == nil {
		l.index[id] = &account{key: order.key, tag: tag, subscription: order.subscription, scope: oneMessage}
		l.opened = append(l.opened, l.index[id])
	}
	return l.index[id]
}

func (l *ledger) orderOf(a *account) *account { return l.account(a.key, int(a.subscription)) }

// due lists the messages that an order is owed at the end.
func (l *ledger) due(order *account) (due []*account) {
	for seq := order.owedNow + 1; seq <= l.h.Last() && l.h.Events[seq].Has(history.ByTag); seq++ {
		if e := &l.h.Events[seq]; e.Outcome == history.Yes {
			due = append(due, l.message(order, e.Tag()))
		}
	}
	return due
}

// isTag reports whether a name is a tag that the subscription lists, was sent or is owed.
func (l *ledger) isTag(name history.Name, subscription int32) bool {
	s := l.subscriptions[subscription]
	return name != 0 && (l.tags[messageID{0, name, subscription}] || !s.Takes("") && s.Takes(l.h.Text(name)))
}

// messageOf is accountOf, but returns the account of e's own message where there is one.
func (l *ledger) messageOf(e *history.Event) *account {
	order := l.accountOf(e)
	if order == nil || order.scope != restOfOrder {
		return order
	}
	return l.message(order, l.h.TagOf(e))
}

// readMessages goes through the history again, now that it is known which orders go by tag.
func (l *ledger) readMessages() {
	if !l.byTag {
		return
	}
	l.index, l.tags, l.inDelivery = map[messageID]*account{}, map[messageID]bool{}, map[effectID]bool{}
	var counts []history.Seq
	for i := range l.h.Events {
		switch e, seq := &l.h.Events[i], history.Seq(i); e.Kind {
		case history.Sent, history.HalfSent:
			for i, s := range l.subscriptions {
				if s.topic == e.Topic && s.Takes(l.h.Text(e.Tag())) {
					l.tags[messageID{0, e.Tag(), int32(i)}] = true
				}
			}
		case history.Owed, history.FinalOwed:
			if a := l.accountOf(e); a != nil && a.scope == restOfOrder && !e.Has(history.ListsTags) {
				l.tags[messageID{0, e.Tag(), a.subscription}] = true
				l.post(l.messageOf(e), e, seq)
			}
		case history.Consumed, history.ConsumeAnswer, history.Abandoned, history.DeadLetter, history.RecordLost:
			if subject := l.subject(e); subject.Kind == history.Consumed || subject.Kind == history.Abandoned || subject.Kind == history.DeadLetter {
				if a := l.messageOf(subject); a != nil && a.scope == oneMessage {
					l.post(a, e, seq)
				}
			}
		case history.FinalEffects:
			if a := l.accountOf(e); a != nil && a.scope == restOfOrder {
				a.lacking, a.repeated, a.applied = 0, 0, 0
				counts = append(counts, seq)
			}
		}
	}
	l.postCounts(counts)
}

// noteDeliveries finds what the deliveries of each message, and of each tag, recorded.
func (l *ledger) noteDeliveries() {
	if !l.byTag {
		return
	}
	for _, seq := range l.effects {
		e := &l.h.Events[seq]
		for i, s := range l.subscriptions {
			if tag := l.deliveredTag(e); l.isOf(e, s) {
				l.inDelivery[effectID{messageID{e.Key, tag, int32(i)}, e.Name()}] = true
				l.inDelivery[effectID{messageID{0, tag, int32(i)}, e.Name()}] = true
			}
		}
	}
}

func (l *ledger) deliveredTag(effect *history.Event) history.Name {
	return l.h.TagOf(&l.h.Events[l.deliveryOf(effect)])
}

// postCounts gives each count to the message that it is named after, and one with no name
// to the only message that is due. Where a group names any count after a tag, all its names
// are tags, and each message that it is owed needs one. Otherwise they belong to the order.
func (l *ledger) postCounts(counts []history.Seq) {
	namesTags := make([]bool, len(l.subscriptions))
	for _, seq := range counts {
		e := &l.h.Events[seq]
		s := l.accountOf(e).subscription
		namesTags[s] = namesTags[s] || l.isTag(e.Name(), s)
	}
	for _, seq := range counts {
		e := &l.h.Events[seq]
		switch order := l.accountOf(e); {
		case e.Name() == 0 && len(l.due(order)) == 1:
			l.post(l.due(order)[0], e, seq)
		case namesTags[order.subscription]:
			l.post(l.message(order, e.Name()), e, seq)
		default:
			l.post(order, e, seq)
		}
	}
	for _, a := range l.opened {
		if namesTags[a.subscription] && a.applied == 0 {
			earliest(&a.lacking, a.owedNow)
		}
	}
}

// ownTags has a subscription's tags count as the names of its recorded effects, if its
// listener records one of them, or has had nothing to record.
func (l *ledger) ownTags(index int) {
	var tags []history.Name
	for name := range history.Name(len(l.own)) {
		if l.isTag(name, int32(index)) {
			tags = append(tags, name)
		}
	}
	s := l.subscriptions[index]
	idle := !slices.ContainsFunc(l.effects, func(seq history.Seq) bool { return l.isOf(&l.h.Events[seq], s) })
	if idle && s.Effects == history.EffectsRecorded || slices.ContainsFunc(tags, func(tag history.Name) bool { return l.own[tag] }) {
		for _, tag := range tags {
			l.own[tag], l.claimed[tag] = true, true
		}
	}
}

// accountOfEffect returns that of the message which a recorded effect belongs to: the one
// that it is named after, or else the one that was being delivered.
func (l *ledger) accountOfEffect(effect *history.Event, subscription int) *account {
	switch order := l.account(effect.Key, subscription); {
	case order.scope != restOfOrder:
		return order
	case l.isTag(effect.Name(), order.subscription):
		return l.message(order, effect.Name())
	case l.groupOf(effect) != 0:
		return l.message(order, l.deliveredTag(effect))
	default:
		return l.servedByJob(order, effect.Name())
	}
}

// servedByJob returns the due message that best explains an effect outside any delivery:
// one that lacks it though others of its tag have it, or else one that has had no effect.
func (l *ledger) servedByJob(order *account, name history.Name) *account {
	best := order
	for _, a := range l.due(order) {
		usual := l.inDelivery[effectID{messageID{0, a.tag, a.subscription}, name}]
		has := l.inDelivery[effectID{messageID{a.key, a.tag, a.subscription}, name}] ||
			l.listed(a.tallies, func(t tally) bool { return t.name == name })
		switch {
		case usual && !has:
			return a
		case a.tallies == 0 && a.delivered == 0, usual && best == order:
			best = a
		}
	}
	return best
}

// all yields the accounts of orders, and then those of messages.
func (l *ledger) all(yield func(*account) bool) {
	for i := range l.accounts {
		if !yield(&l.accounts[i]) {
			return
		}
	}
	for _, a := range l.opened {
		if !yield(a) {
			return
		}
	}
}
