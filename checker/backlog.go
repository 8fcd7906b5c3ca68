package checker

import (
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

// Level is the backlog from At until the next Level.
type Level struct {
	At          time.Duration
	Halves      int // neither ended nor discarded
	Checks      int // sent to a producer and not yet started or dropped
	Undelivered int // keys that are consumable and not yet given to a group
}

// Backlog returns a Level for each instant at which the backlog changed.
func Backlog(h *history.History) []Level {
	b := backlog{h: h, asked: map[history.Seq]bool{}, sentTo: make([][]history.Seq, h.NameCount()), waiting: map[*account]bool{}}
	b.ledger.read(h)
	b.halves.reset(h)
	var levels []Level
	var last Level
	for i := range h.Events {
		e := &h.Events[i]
		b.see(e, history.Seq(i))
		if i+1 < len(h.Events) && h.Events[i+1].At == e.At {
			continue
		}
		if now := (Level{last.At, b.halves.pending, len(b.asked), len(b.waiting)}); now != last {
			now.At = e.At
			levels, last = append(levels, now), now
		}
	}
	return levels
}

type backlog struct {
	h       *history.History
	ledger  ledger
	halves  Halves
	asked   map[history.Seq]bool // the half records whose check is waiting
	sentTo  [][]history.Seq      // by instance: those that it has been asked about since it started
	waiting map[*account]bool
}

func (b *backlog) see(e *history.Event, seq history.Seq) {
	b.halves.see(e, seq)
	switch e.Kind {
	case history.CheckSent:
		b.asked[e.Copy()] = true
		b.sentTo[e.Peer()] = append(b.sentTo[e.Peer()], e.Copy())
	case history.Check:
		delete(b.asked, b.h.Events[e.Cause].Copy())
	case history.CheckDropped:
		delete(b.asked, e.Copy())
	case history.Kill, history.Stop, history.PowerLoss:
		for _, half := range b.sentTo[e.Actor] {
			delete(b.asked, half)
		}
		b.sentTo[e.Actor] = nil
	case history.Visible:
		b.await(e, seq)
	case history.Consumed:
		delete(b.waiting, b.ledger.accountOf(e))
	}
}

// await counts a visible key for each subscription that is to get it, now or never.
func (b *backlog) await(visible *history.Event, seq history.Seq) {
	if b.ledger.first[visible.Key] == 0 {
		return
	}
	for i, s := range b.ledger.subscriptions {
		a := b.ledger.account(visible.Key, i)
		lost := a.delivered == 0 && b.ledger.owedNow(a) == history.Yes
		if s.topic == visible.Topic && (a.delivered > seq || lost) {
			b.waiting[a] = true
		}
	}
}
