package checker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
)

// copiesOf is how often a subscription's messages are meant to be applied: in a broadcast, once by each instance.
func copiesOf(facts *history.Facts, s *history.Subscription) int {
	if !s.Broadcast {
		return 1
	}
	return len(membersOf(facts, s))
}

func membersOf(facts *history.Facts, s *history.Subscription) (members []string) {
	for _, instance := range facts.Instances {
		if slices.ContainsFunc(facts.Subscriptions, func(other history.Subscription) bool {
			return other.Service == instance.Service && other.Group == s.Group && other.Topic == s.Topic
		}) {
			members = append(members, instance.Name)
		}
	}
	return members
}

// broadcasts is what each member of a broadcast group made of each message.
type broadcasts struct {
	*ledger
	receipts map[receiptID]*receipt
	started  map[history.Name]history.Seq // each instance's first start
	down     map[history.Name]bool        // at the end
	changed  map[int32]bool               // by thread
}

type receiptID struct {
	message messageID
	member  history.Name
}

type receipt struct {
	delivered, repeated history.Seq // the latest, and the first
	acked, mended       bool
	effects             map[history.Name]history.Seq // the first of each name
}

// appendBroadcast judges each member by itself, where the group as a whole has done what it should.
func (l *ledger) appendBroadcast(found []Violation) []Violation {
	if !slices.ContainsFunc(l.subscriptions, func(s subscription) bool { return s.Broadcast }) {
		return found
	}
	b := l.readBroadcasts()
	for i, s := range l.subscriptions {
		if !s.Broadcast {
			continue
		}
		b.readEffects(i)
		members := membersOf(&l.h.Facts, s.Subscription)
		for a := range l.all {
			if int(a.subscription) == i && a.scope != restOfOrder {
				found = b.judgeMembers(found, a, members)
			}
		}
	}
	return found
}

func (l *ledger) readBroadcasts() *broadcasts {
	b := &broadcasts{l, map[receiptID]*receipt{}, map[history.Name]history.Seq{}, map[history.Name]bool{}, map[int32]bool{}}
	for i := range l.h.Events {
		e, seq := &l.h.Events[i], history.Seq(i)
		if e.MayChange() {
			b.changed[e.Thread] = true
		}
		switch e.Kind {
		case history.Start:
			if b.down[e.Actor] = false; b.started[e.Actor] == 0 {
				b.started[e.Actor] = seq
			}
		case history.Stop, history.Kill, history.PowerLoss:
			b.down[e.Actor] = true
		case history.Consumed:
			if a := l.messageOf(e); a != nil {
				b.receipt(a, e.Actor).delivered = seq
			}
		case history.ConsumeAnswer:
			if a := l.messageOf(l.subject(e)); a != nil && e.Outcome == history.Ack {
				b.receipt(a, e.Actor).acked = true
			}
		}
	}
	return b
}

// readEffects gives each member the effects of its listener, and then those that its jobs supplied.
func (b *broadcasts) readEffects(index int) {
	if len(b.effects) == 0 {
		return
	}
	s := b.subscriptions[index]
	for _, seq := range b.effects {
		if e := &b.h.Events[seq]; s.Effects != history.EffectsOff && b.isOf(e, s) {
			b.receipt(b.accountOfEffect(e, index), b.h.Events[e.Cause].Actor).add(e.Name(), seq)
		}
	}
	b.findOwn(index)
	for _, seq := range b.effects {
		if e := &b.h.Events[seq]; b.groupOf(e) == 0 && b.own[e.Name()] {
			r := b.servedBy(e, index)
			if r.mended = true; s.Effects != history.EffectsOff {
				r.add(e.Name(), seq)
			}
		}
	}
}

// servedBy is the receipt that a job's effect goes to: of a due message that its own member lacks it for, if there is one.
func (b *broadcasts) servedBy(effect *history.Event, index int) *receipt {
	order, name := b.account(effect.Key, index), effect.Name()
	if order.scope == restOfOrder && !b.isTag(name, order.subscription) {
		for _, a := range b.due(order) {
			if r := b.receipt(a, effect.Actor); r.effects[name] == 0 && b.inDelivery[effectID{messageID{0, a.tag, a.subscription}, name}] {
				return r
			}
		}
	}
	return b.receipt(b.accountOfEffect(effect, index), effect.Actor)
}

func (r *receipt) add(name history.Name, effect history.Seq) {
	if first := r.effects[name]; first != 0 {
		earliest(&r.repeated, max(first, effect))
		return
	}
	if r.effects == nil {
		r.effects = map[history.Name]history.Seq{}
	}
	r.effects[name] = effect
}

// changedFor reports whether a delivery changed something. In a batch that may be for another message, unless
// this one's effect is counted once for each member.
func (b *broadcasts) changedFor(delivery history.Seq, a *account) bool {
	applied := &b.h.Events[a.applied]
	byAll := applied.Kind == history.FinalEffects && applied.Count() >= b.subscriptions[a.subscription].copies
	return b.changed[b.h.Events[delivery].Thread] && (byAll || b.h.BatchOf(delivery) == nil)
}

func (b *broadcasts) receipt(a *account, member history.Name) *receipt {
	id := receiptID{messageID{a.key, a.tag, a.subscription}, member}
	if b.receipts[id] == nil {
		b.receipts[id] = &receipt{}
	}
	return b.receipts[id]
}

// judgeMembers reports the first member that shows each kind. One answers for a message
// if it is up at the end, and had first started before any other was given it.
func (b *broadcasts) judgeMembers(found []Violation, a *account, members []string) []Violation {
	s := b.subscriptions[a.subscription]
	_, lostByAll := b.judgeOutcome(a)
	due := b.owedNow(a) == history.Yes && a.delivered != 0 && lostByAll == 0
	reported := map[Kind]bool{DuplicateEffect: a.repeated != 0}
	for _, instance := range members {
		member, _ := b.h.Lookup(instance)
		report := func(kind Kind, at history.Seq) {
			if at != 0 && !reported[kind] {
				reported[kind] = true
				found = append(found, Violation{
					Kind: kind, Key: b.h.Text(a.key), Tag: b.h.Text(a.tag), Group: s.Group, Topic: s.Topic, At: at, Instance: instance,
				})
			}
		}
		r := b.receipt(a, member)
		switch started := b.started[member]; {
		case !due || started == 0 || started > a.delivered || b.down[member] || r.mended:
		case r.delivered == 0:
			report(LostMessage, a.owedNow)
		case s.Effects == history.EffectsRecorded && r.effects == nil, !r.acked && r.effects == nil && !b.changedFor(r.delivered, a):
			report(LostEffect, a.owedNow)
		}
		report(DuplicateEffect, r.repeated)
	}
	return found
}
