package diagram

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// Stay is the time that a record waits in the broker: from the event From until
// the event Until, which is 0 if the run ended first.
type Stay struct {
	Place       Place
	Group       string // that has yet to consume it, in Consumable
	Record      history.Seq
	From, Until history.Seq
}

// Place is what a record waits for.
type Place uint8

// The places.
const (
	HalfQueue    Place = iota // neither ended nor discarded; each copy takes over from the last
	Schedule                  // delayed, or waiting for a retry
	Consumable                // a group has yet to answer for it
	Discarded                 // a half that used up its checks
	DeadLettered              // a message that used up its retries
)

// Stays lists the stays of a run in the order that they begin.
func Stays(h *history.History) []Stay {
	k := stayFinder{h: h, of: map[history.Seq][]int{}, newest: map[history.Seq]history.Seq{}, first: map[history.Seq]history.Seq{}}
	for i := range h.Events {
		k.see(&h.Events[i], history.Seq(i))
	}
	return slices.DeleteFunc(k.stays, k.filteredOut)
}

type stayFinder struct {
	h      *history.History
	stays  []Stay
	of     map[history.Seq][]int       // each record's stays
	first  map[history.Seq]history.Seq // of each half record, the one that began its transaction
	newest map[history.Seq]history.Seq // of each such first record, the last copy
}

func (k *stayFinder) see(e *history.Event, seq history.Seq) {
	switch e.Kind {
	case history.HalfStored:
		k.leave(e.Copy(), seq) // a discarded half is resumed
		k.first[seq], k.newest[seq] = seq, seq
		k.enter(Stay{Place: HalfQueue, Record: seq, From: seq})
	case history.HalfCopied:
		k.first[seq] = k.first[e.Copy()]
		if k.leaveHalfQueue(e.Copy(), seq) { // a half that has ended is copied too, while its op is late
			k.newest[k.first[seq]] = seq
			k.enter(Stay{Place: HalfQueue, Record: seq, From: seq})
		}
	case history.Committed, history.RolledBack:
		k.leaveHalfQueue(e.Copy(), seq)
	case history.Discard:
		k.leaveHalfQueue(e.Copy(), seq)
		k.enter(Stay{Place: Discarded, Record: seq, From: seq})
	case history.Delayed:
		k.enter(Stay{Place: Schedule, Record: seq, From: seq})
	case history.DeadLetter:
		k.enter(Stay{Place: DeadLettered, Record: seq, From: seq})
	case history.Released, history.DelayDropped:
		k.leave(e.Copy(), seq)
	case history.RecordLost:
		k.lose(e.Copy(), seq)
	case history.Visible:
		k.offer(e, seq)
	case history.ConsumeAnswer:
		k.answer(&k.h.Events[e.Cause], seq)
	}
}

func (k *stayFinder) enter(s Stay) {
	k.of[s.Record] = append(k.of[s.Record], len(k.stays))
	k.stays = append(k.stays, s)
}

// leave ends the stays of a record, and reports whether it had any to end.
func (k *stayFinder) leave(record, seq history.Seq) (left bool) {
	for _, i := range k.of[record] {
		if k.stays[i].Until == 0 {
			k.stays[i].Until, left = seq, true
		}
	}
	return left
}

func (k *stayFinder) leaveHalfQueue(half, seq history.Seq) bool {
	return k.leave(k.newest[k.first[half]], seq)
}

// lose ends the stays of a record that a power loss took. A half is pending for
// as long as its first record is in the log, whatever happens to its copies.
func (k *stayFinder) lose(record, seq history.Seq) {
	switch k.h.Events[record].Kind {
	case history.HalfStored:
		k.leaveHalfQueue(record, seq)
	case history.HalfCopied:
	default:
		k.leave(record, seq)
	}
}

func (k *stayFinder) offer(visible *history.Event, seq history.Seq) {
	topic := k.h.Text(visible.Topic)
	for _, s := range k.h.Facts.Subscriptions {
		if topic == s.Topic || topic == history.RetryPrefix+s.Group {
			k.enter(Stay{Place: Consumable, Group: s.Group, Record: visible.Copy(), From: seq})
		}
	}
}

func (k *stayFinder) answer(consumed *history.Event, seq history.Seq) {
	for _, i := range k.of[consumed.Copy()] {
		if s := &k.stays[i]; s.Until == 0 && s.Group == k.h.Text(consumed.Group) {
			s.Until = seq
		}
	}
}

// filteredOut reports whether s is a wait for a group that picks by tag and never took the record.
func (k *stayFinder) filteredOut(s Stay) bool {
	return s.Place == Consumable && s.Until == 0 && slices.ContainsFunc(k.h.Facts.Subscriptions, func(sub history.Subscription) bool {
		return sub.Group == s.Group && sub.Tags != "" && sub.Tags != "*"
	})
}
