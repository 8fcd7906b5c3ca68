package checker

import "github.com/rmqsim/rmqsim/model/history"

// messages is the ledger's accounts for the orders that are owed a list of tags.
type messages struct {
	byTag     bool // there is such an order
	isTag     map[history.Name]bool
	index     map[messageID]*account
	opened    []*account
	tagOfName map[history.Name]history.Name // for a recorded effect, that of a delivery which had it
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
	l.isTag, l.index, l.tagOfName = map[history.Name]bool{}, map[messageID]*account{}, map[history.Name]history.Name{}
	var counts []history.Seq
	for i := range l.h.Events {
		switch e, seq := &l.h.Events[i], history.Seq(i); e.Kind {
		case history.Sent, history.HalfSent:
			l.isTag[e.Tag()] = true
		case history.Owed, history.FinalOwed:
			if a := l.accountOf(e); a != nil && a.scope == restOfOrder && e.Has(history.ByTag) {
				l.isTag[e.Tag()] = true
				l.post(l.messageOf(e), e, seq)
			}
		case history.Consumed, history.ConsumeAnswer, history.DeadLetter, history.RecordLost:
			if subject := l.subject(e); subject.Kind == history.Consumed || subject.Kind == history.DeadLetter {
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
	delete(l.isTag, 0)
	l.postCounts(counts)
}

// postCounts gives each effect that is named after a tag to that message, and the rest to
// its order. Where a group names effects so, each message that it is owed needs one. A name
// that is 0 for every key is then taken for the tag of a message that was never due.
func (l *ledger) postCounts(counts []history.Seq) {
	namesByTag, applied := make([]bool, len(l.subscriptions)), map[history.Name]bool{}
	for _, seq := range counts {
		e := &l.h.Events[seq]
		s := l.accountOf(e).subscription
		namesByTag[s], applied[e.Name()] = namesByTag[s] || l.isTag[e.Name()], applied[e.Name()] || e.Count() > 0
	}
	for _, seq := range counts {
		switch e, order := &l.h.Events[seq], l.accountOf(&l.h.Events[seq]); {
		case l.isTag[e.Name()]:
			l.post(l.message(order, e.Name()), e, seq)
		case !namesByTag[order.subscription] || applied[e.Name()]:
			l.post(order, e, seq)
		}
	}
	for _, a := range l.opened {
		if namesByTag[a.subscription] && a.applied == 0 {
			earliest(&a.lacking, a.owedNow)
		}
	}
}

// accountOfEffect returns that of the message which a recorded effect belongs to: the
// one that was delivered, or for a job's, the one that its name goes with.
func (l *ledger) accountOfEffect(effect *history.Event, subscription int) *account {
	order := l.account(effect.Key, subscription)
	switch tag, usual := l.tagOfName[effect.Name()]; {
	case order.scope != restOfOrder:
		return order
	case effect.Message != 0:
		l.tagOfName[effect.Name()] = l.h.TagOf(effect)
		return l.message(order, l.h.TagOf(effect))
	case l.isTag[effect.Name()]:
		return l.message(order, effect.Name())
	case usual:
		return l.message(order, tag)
	}
	return order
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
