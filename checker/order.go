package checker

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
)

// sequencing holds the order in which orderly groups applied each key's messages against the
// order in which those were sent.
type sequencing struct {
	*ledger
	sends    map[history.Seq]history.Seq     // by message: when its sender could count on it
	verdicts map[history.Seq]history.Outcome // by half: Commit if it ever was, or else Rollback if its producer sent that
	acked    map[history.Seq]bool            // by delivery
	commits  map[int32]history.Seq           // by thread: the first that wrote
	rows     map[int32][]history.Item        // by thread: what it wrote
	batched  map[int32]int                   // by thread: how many messages it was given
	writing  map[int32]bool                  // by subscription: whether its listener ever commits
	steps    map[stepID]*step
	streams  map[streamID][]*step
	opened   []streamID
}

// streamID names a key's messages to one subscription, or in a broadcast, to one member.
type streamID struct {
	key, member  history.Name
	subscription int32
}

func (l *ledger) streamOf(order *account, delivery *history.Event) streamID {
	id := streamID{key: order.key, subscription: order.subscription}
	if l.subscriptions[order.subscription].Broadcast {
		id.member = delivery.Actor
	}
	return id
}

// step is one message of a stream. Where the order is owed tags, it is all those with one tag.
type step struct {
	sent     history.Seq // first
	assured  history.Seq // first
	accepted use         // first, or applied if that was sooner
	applied  []use       // in order
}

type stepID struct {
	streamID
	unit
}

// use is a delivery, and the event at which it took hold.
type use struct{ at, delivery history.Seq }

func (u use) before(other use) bool {
	return u.at != 0 && (u.at < other.at || u.at == other.at && u.delivery < other.delivery)
}

// appendDisorder appends a violation for each key that an orderly group applied out of order.
func (l *ledger) appendDisorder(found []Violation) []Violation {
	if !slices.ContainsFunc(l.subscriptions, func(s subscription) bool { return s.Orderly }) {
		return found
	}
	o := &sequencing{
		ledger: l, sends: map[history.Seq]history.Seq{}, commits: map[int32]history.Seq{}, rows: map[int32][]history.Item{},
		verdicts: map[history.Seq]history.Outcome{}, acked: map[history.Seq]bool{},
		batched: map[int32]int{}, writing: map[int32]bool{}, steps: map[stepID]*step{}, streams: map[streamID][]*step{},
	}
	o.readThreads()
	o.readUses()
	reported := map[streamID]bool{}
	for _, id := range o.opened {
		s, order := l.subscriptions[id.subscription], streamID{key: id.key, subscription: id.subscription}
		if late, early := o.inversion(o.streams[id], s); late != 0 && !reported[order] {
			reported[order] = true
			found = append(found, Violation{Kind: OutOfOrder, Key: l.h.Text(id.key), Group: s.Group, Topic: s.Topic, At: late, Overtaker: early})
		}
	}
	return found
}

func (o *sequencing) readThreads() {
	listeners := map[int32]int32{} // by thread: its subscription
	for i := range o.h.Events {
		e, seq := &o.h.Events[i], history.Seq(i)
		o.readSend(e, seq)
		subscription, isListener := listeners[e.Thread]
		switch {
		case e.Kind == history.Consumed:
			if a := o.accountOf(e); a != nil && o.subscriptions[a.subscription].Orderly {
				listeners[e.Thread] = a.subscription
				o.batched[e.Thread]++
			}
		case !isListener:
		case e.Kind == history.ConsumeAnswer:
			o.acked[e.Cause] = e.Outcome == history.Ack
		case e.Kind == history.RowWrite:
			o.rows[e.Thread] = append(o.rows[e.Thread], e.Item())
		case (e.Kind == history.DBCommit || e.Kind == history.LocalCommit) && e.Rows() > 0 && o.commits[e.Thread] == 0:
			o.commits[e.Thread], o.writing[subscription] = seq, true
		}
	}
}

func (o *sequencing) readSend(e *history.Event, seq history.Seq) {
	plainAck := e.Kind == history.SendAcked && o.h.Events[e.Message].Kind == history.Sent
	if (plainAck || e.Kind == history.LocalCommit || e.Kind == history.SendResult && e.Outcome != history.Failed) && o.sends[e.Message] == 0 {
		o.sends[e.Message] = seq
	}
	if e.Kind == history.Committed {
		o.verdicts[e.Message] = history.Commit
	} else if e.Kind == history.EndSent && e.Outcome == history.Rollback && o.verdicts[e.Message] != history.Commit {
		o.verdicts[e.Message] = history.Rollback
	}
}

// committedFor reports whether a delivery's listener committed a change. In a batch, that may be for another message, unless this one is accepted.
func (o *sequencing) committedFor(delivery history.Seq) bool {
	thread := o.h.Events[delivery].Thread
	return o.commits[thread] != 0 && (o.batched[thread] == 1 || o.acked[delivery])
}

// readUses goes by the effects that a group records, or else by its commits, or else by its answers.
func (o *sequencing) readUses() {
	for i := range o.h.Events {
		e, seq := &o.h.Events[i], history.Seq(i)
		delivery := o.deliveryOf(e)
		if e.Kind == history.Consumed {
			delivery = seq
		}
		if o.batched[e.Thread] == 0 || o.h.Events[delivery].Kind != history.Consumed || o.h.Events[delivery].Key != e.Key {
			continue
		}
		order := o.accountOf(&o.h.Events[delivery])
		if order == nil {
			continue
		}
		switch recorded := o.subscriptions[order.subscription].Effects == history.EffectsRecorded; {
		case recorded && e.Kind == history.Effect:
			o.stepOf(order, delivery, o.accountOfEffect(e, int(order.subscription)).tag).apply(use{seq, delivery})
		case !recorded && e.Kind == history.Consumed && o.committedFor(delivery):
			o.stepOf(order, delivery, o.h.TagOf(e)).apply(use{o.commits[e.Thread], delivery})
		case !recorded && e.Kind == history.ConsumeAnswer && e.Outcome == history.Ack:
			s := o.stepOf(order, delivery, o.h.TagOf(e))
			if s.accept(use{seq, delivery}); !o.writing[order.subscription] && s.applied == nil {
				s.apply(use{seq, delivery})
			}
		}
	}
	o.dateSteps()
}

func (o *sequencing) stepOf(order *account, delivery history.Seq, tag history.Name) *step {
	e := &o.h.Events[delivery]
	id := stepID{o.streamOf(order, e), unit{message: e.Message}}
	if order.scope == restOfOrder && tag != 0 {
		id.unit = unit{tag: tag}
	}
	if o.steps[id] == nil {
		if o.streams[id.streamID] == nil {
			o.opened = append(o.opened, id.streamID)
		}
		o.steps[id] = &step{sent: id.message, assured: o.sends[id.message]}
		o.streams[id.streamID] = append(o.streams[id.streamID], o.steps[id])
	}
	return o.steps[id]
}

// dateSteps gives each step that stands for a tag the times of its earliest sends that were not rolled back.
func (o *sequencing) dateSteps() {
	byKey := map[history.Name][]streamID{}
	for _, id := range o.opened {
		byKey[id.key] = append(byKey[id.key], id)
	}
	for i := range o.h.Events {
		e, seq := &o.h.Events[i], history.Seq(i)
		if e.Message != seq || e.Tag() == 0 || o.verdicts[seq] == history.Rollback {
			continue
		}
		for _, id := range byKey[e.Key] {
			if s := o.steps[stepID{id, unit{tag: e.Tag()}}]; s != nil && e.Topic == o.subscriptions[id.subscription].topic {
				earliest(&s.sent, seq)
				earliest(&s.assured, o.sends[seq])
			}
		}
	}
}

func (s *step) accept(u use) {
	if !s.accepted.before(u) {
		s.accepted = u
	}
}

func (s *step) apply(u use) {
	s.accept(u)
	i := len(s.applied)
	for i > 0 && u.before(s.applied[i-1]) {
		i--
	}
	s.applied = slices.Insert(s.applied, i, u)
}

// inversion finds the delivery of a message that was first applied after a later one was accepted,
// or that was applied again over a later one.
func (o *sequencing) inversion(steps []*step, s subscription) (late, early history.Seq) {
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(a.sent, b.sent) })
	soonest := soonestAccepted(steps)
	for i, a := range steps {
		if a.applied == nil || !o.mayPrecede(a) {
			continue
		}
		for j := i + 1; soonest[j].before(a.applied[len(a.applied)-1]); j++ {
			switch b := steps[j]; {
			case !o.precedes(a, b):
			case b.accepted.before(a.applied[0]):
				return a.applied[0].delivery, b.accepted.delivery
			default:
				for mine, theirs := range a.repeatsOver(b) {
					if s.Effects == history.EffectsRecorded || o.overwrites(mine.delivery, theirs.delivery) {
						return mine.delivery, theirs.delivery
					}
				}
			}
		}
	}
	return 0, 0
}

// soonestAccepted has, for each place in steps and for their end, the first use of any step from there on.
func soonestAccepted(steps []*step) []use {
	soonest := make([]use, len(steps)+1)
	for i, s := range slices.Backward(steps) {
		if soonest[i] = soonest[i+1]; !soonest[i].before(s.accepted) {
			soonest[i] = s.accepted
		}
	}
	return soonest
}

// repeatsOver yields each use of s that came after one of a later step, and either ran beside it or had
// the last word. A queue that is read again from an old offset does neither.
func (s *step) repeatsOver(later *step) iter.Seq2[use, use] {
	return func(yield func(mine, theirs use) bool) {
		for i, mine := range s.applied {
			for j, theirs := range later.applied {
				lastWord := i == len(s.applied)-1 && j == len(later.applied)-1
				if theirs.before(mine) && (lastWord || mine.delivery < theirs.delivery) && !yield(mine, theirs) {
					return
				}
			}
		}
	}
}

// mayPrecede is false for a delayed message, which is meant to come later.
func (o *sequencing) mayPrecede(s *step) bool {
	send := &o.h.Events[s.sent]
	return s.sent != 0 && send.DelayLevel() <= 0 && send.Timer() <= 0
}

// precedes reports whether the application sent b only once it could count on a, or just after
// it had let go of a, or behind it in one batch.
func (o *sequencing) precedes(a, b *step) bool {
	first, second := &o.h.Events[a.sent], &o.h.Events[b.sent]
	manner := first.Manner()
	together := manner.Batch && second.Manner().Batch && first.At == second.At
	return a.assured != 0 && a.assured < b.sent || first.Thread == second.Thread && (manner.Async || manner.OneWay || together)
}

// overwrites reports whether a repeat wrote a row that the delivery of a later message had written. In a batch,
// the write may be for another message: for one of another order, unless the row has this order's key.
func (o *sequencing) overwrites(repeat, later history.Seq) bool {
	mine, theirs, mixed := &o.h.Events[repeat], &o.h.Events[later], false
	for _, seq := range o.h.BatchOf(repeat) {
		if other := &o.h.Events[seq]; other.Key != mine.Key {
			mixed = true
		} else if seq != repeat && other.Message >= theirs.Message {
			return false
		}
	}
	return slices.ContainsFunc(o.rows[mine.Thread], func(row history.Item) bool {
		return slices.Contains(o.rows[theirs.Thread], row) && (!mixed || o.hasKey(row, mine.Key))
	})
}

// hasKey reports whether an order's key is a part of a row's primary key.
func (o *sequencing) hasKey(row history.Item, key history.Name) bool {
	return slices.ContainsFunc(strings.Split(o.h.Text(row.Key), ","), func(part string) bool { return strings.EqualFold(part, o.h.Text(key)) })
}
