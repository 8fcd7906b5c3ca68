package checker

import (
	"slices"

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
	background    bool // work that no request or message set off has changed something
	recorded
}

// subscription is a consumer group and one of its topics.
type subscription struct {
	group, topic history.Name
	*history.Subscription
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
	applied    history.Seq // an effect that the run brought about
	tallies    int32       // the newest of its recorded effects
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
		case history.Job:
			l.jobs = append(l.jobs, e.Thread)
		case history.DBCommit, history.Redis, history.CallDone:
			l.background = l.background || e.Key == 0 && leavesTrace(e)
		case history.Invariant:
			if e.Outcome == history.Failed {
				l.broken = append(l.broken, seq)
			}
		case history.Unsettled:
			if h.Text(e.Text) == history.PendingTransactions {
				l.leaked = seq
			} else {
				earliest(&l.unsettled, seq)
			}
		}
	}
	l.countRecorded()
}

// leavesTrace reports whether e may have changed something outside its process.
func leavesTrace(e *history.Event) bool {
	switch e.Kind {
	case history.LocalCommit, history.DBCommit, history.Redis:
		return e.Count > 0
	case history.Effect, history.CallDone:
		return true
	default:
		return false
	}
}

func (l *ledger) reset(h *history.History) {
	l.h, l.leaked, l.unsettled, l.background = h, 0, 0, false
	l.first = zeroed(l.first, h.NameCount())
	l.accounts, l.broken = l.accounts[:0], l.broken[:0]
	l.recorded.reset()
	l.subscriptions = l.subscriptions[:0]
	for i := range h.Facts.Subscriptions {
		s := &h.Facts.Subscriptions[i]
		group, hasGroup := h.Lookup(s.Group)
		topic, hasTopic := h.Lookup(s.Topic)
		// Without both names no event concerns it. Several services may share it.
		same := func(other subscription) bool { return other.group == group && other.topic == topic }
		if hasGroup && hasTopic && !slices.ContainsFunc(l.subscriptions, same) {
			l.subscriptions = append(l.subscriptions, subscription{group, topic, s})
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
		if e.Count > 0 && e.Queue&history.ThereAtStart == 0 {
			earliest(&a.applied, seq)
		}
	}
}

func (l *ledger) outcome(seq history.Seq) history.Outcome { return l.h.Events[seq].Outcome }

// earliest sets *first to seq unless it is set.
func earliest(first *history.Seq, seq history.Seq) {
	if *first == 0 {
		*first = seq
	}
}
