package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/history"
)

// ledger sets what each subscription was owed against what it got.
type ledger struct {
	h             *history.History
	subscriptions []subscription
	first         []int32       // by key: one more than the index of its first account
	accounts      []account     // a run of one per subscription for each key
	broken        []history.Seq // the invariants that failed
	leaked        history.Seq
	unsettled     history.Seq
	longFault     history.Seq // the first
	background    bool        // work that no request or ordinary message set off may have changed something
	recorded
	messages
}

// subscription is a consumer group and one of its topics.
type subscription struct {
	group, topic history.Name
	parking      bool // it reads dead letters or discards
	copies       int  // how often each message is meant to be applied
	*history.Subscription
}

// account is the dealings of one subscription with one order, or with one of the
// messages of an order that has several. Each is the event that shows it, or 0.
type account struct {
	key          history.Name
	tag          history.Name // of a message's account
	subscription int32
	scope        scope

	owedThen   history.Seq // when it became consumable
	owedNow    history.Seq // at the end
	delivered  history.Seq // first
	running    history.Seq // the latest delivery, until it is answered; the observer keeps it
	acked      history.Seq
	deadLetter history.Seq
	abandoned  history.Seq // its client gave up on it
	lacking    history.Seq // an effect that is missing
	repeated   history.Seq // an effect that is there more than once
	applied    history.Seq // an effect that the run brought about
	tallies    int32       // the newest of its recorded effects
}

// scope is what an account stands for.
type scope uint8

const (
	wholeOrder  scope = iota // any message of the key is as good as another
	oneMessage               // the key's message with one tag
	restOfOrder              // the effects that belong to none of the key's messages
)

func (l *ledger) read(h *history.History) {
	l.reset(h)
	for i := range h.Events {
		switch e, seq := &h.Events[i], history.Seq(i); e.Kind {
		case history.Consumed, history.ConsumeAnswer, history.Abandoned, history.DeadLetter, history.RecordLost, history.Owed, history.FinalOwed, history.FinalEffects:
			if a := l.accountOf(l.subject(e)); a != nil && (e.Kind != history.FinalOwed || !e.Has(history.ByTag)) {
				l.post(a, e, seq)
			}
		case history.Effect:
			l.effects = append(l.effects, seq)
		case history.Fault:
			if e.Has(history.Long) {
				earliest(&l.longFault, seq)
			}
		case history.Job:
			l.jobs = append(l.jobs, e.Thread)
		case history.DBCommit, history.Redis, history.CallDone:
			l.background = l.background || e.Key == 0 && e.MayChange()
		case history.Invariant:
			if e.Outcome == history.Failed {
				l.broken = append(l.broken, seq)
			}
		case history.Unsettled:
			if h.Text(e.Name()) == history.PendingTransactions {
				l.leaked = seq
			} else {
				earliest(&l.unsettled, seq)
			}
		}
	}
	l.readMessages()
	l.placeEffects()
	l.noteDeliveries()
	l.countRecorded()
}

func (l *ledger) reset(h *history.History) {
	l.h, l.leaked, l.unsettled, l.longFault, l.background = h, 0, 0, 0, false
	l.first = reuse.Zeroed(l.first, h.NameCount())
	l.accounts, l.broken = l.accounts[:0], l.broken[:0]
	l.recorded.reset()
	l.messages = messages{}
	l.subscriptions = l.subscriptions[:0]
	for i := range h.Facts.Subscriptions {
		s := &h.Facts.Subscriptions[i]
		group, hasGroup := h.Lookup(s.Group)
		topic, hasTopic := h.Lookup(s.Topic)
		// Without both names no event concerns it. Several services may share it.
		same := func(other subscription) bool { return other.group == group && other.topic == topic }
		if hasGroup && hasTopic && !slices.ContainsFunc(l.subscriptions, same) {
			l.subscriptions = append(l.subscriptions, subscription{group, topic, history.IsParking(s.Topic), copiesOf(&h.Facts, s), s})
		}
	}
}

// subject is the event that has the group and the topic which e concerns.
func (l *ledger) subject(e *history.Event) *history.Event {
	if e.Kind == history.ConsumeAnswer || e.Kind == history.RecordLost {
		return &l.h.Events[e.About()]
	}
	return e
}

// accountOf returns the account of e's order and group, or nil if e is about no
// consumer group. It is valid until another key is opened.
func (l *ledger) accountOf(e *history.Event) *account {
	for i := range l.subscriptions {
		if s := &l.subscriptions[i]; s.group == e.Group && s.topic == e.Topic {
			return l.account(e.Key, i)
		}
	}
	return nil
}

func (l *ledger) account(key history.Name, subscription int) *account {
	if l.first[key] == 0 {
		l.first[key] = int32(len(l.accounts)) + 1
		for i := range l.subscriptions {
			l.accounts = append(l.accounts, account{key: key, subscription: int32(i)})
		}
	}
	return &l.accounts[int(l.first[key])-1+subscription]
}

func (l *ledger) post(a *account, e *history.Event, seq history.Seq) {
	switch e.Kind {
	case history.Consumed:
		if earliest(&a.delivered, seq); l.subscriptions[a.subscription].parking { // such a reader is as good as a job
			l.jobs, l.background = append(l.jobs, e.Thread), true
		}
	case history.Abandoned:
		earliest(&a.abandoned, seq)
	case history.ConsumeAnswer:
		if e.Outcome == history.Ack {
			earliest(&a.acked, seq)
		}
	case history.DeadLetter:
		earliest(&a.deadLetter, seq)
	case history.RecordLost:
		if a.deadLetter == e.Copy() {
			a.deadLetter = 0
		}
	case history.Owed:
		earliest(&a.owedThen, seq)
	case history.FinalOwed:
		if a.owedNow = seq; e.Has(history.ListsTags) {
			a.scope, l.byTag = restOfOrder, true
		}
	case history.FinalEffects:
		if e.Count() == 0 {
			earliest(&a.lacking, seq)
		} else if e.Count() > l.subscriptions[a.subscription].copies {
			earliest(&a.repeated, seq)
		}
		if e.Count() > 0 && !e.Has(history.ThereAtStart) {
			earliest(&a.applied, seq)
		}
	}
}

// earliest sets *first to seq unless it is set.
func earliest(first *history.Seq, seq history.Seq) {
	if *first == 0 {
		*first = seq
	}
}
