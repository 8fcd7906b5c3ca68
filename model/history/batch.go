package history

import "slices"

// Batch guesses which message of one call of a listener each of its effects is for. The zero value is ready for use.
type Batch struct{ *batchUse }

type batchUse struct {
	deliveries map[keyed][]Seq // by tag, and under no name, all of the key's
	effects    map[keyed]int   // how many there were
}

type keyed struct{ key, name Name }

// CauseOf takes an effect whose cause is the call's first delivery. The nth with one name goes to the nth message of its key,
// among those with that tag if there are any. The checker, which sees what became of each message, may know better.
func (b *Batch) CauseOf(h *History, effect *Event) Seq {
	if b.batchUse == nil {
		if b.batchUse = newBatchUse(h, h.BatchOf(effect.Cause)); b.batchUse == nil {
			return effect.Cause
		}
	}
	id := keyed{effect.Key, effect.Name()}
	own := b.deliveries[id]
	if own == nil {
		own = b.deliveries[keyed{key: effect.Key}]
	}
	if own == nil {
		return effect.Cause
	}
	b.effects[id]++
	return own[(b.effects[id]-1)%len(own)]
}

func newBatchUse(h *History, batch []Seq) *batchUse {
	if batch == nil {
		return nil
	}
	use := &batchUse{map[keyed][]Seq{}, map[keyed]int{}}
	for _, delivery := range batch {
		e := &h.Events[delivery]
		for _, id := range slices.Compact([]keyed{{key: e.Key}, {e.Key, h.TagOf(e)}}) {
			use.deliveries[id] = append(use.deliveries[id], delivery)
		}
	}
	return use
}

// BatchOf is the Consumed events of the listener's call that the event at seq is part of,
// if that was given several messages.
func (h *History) BatchOf(seq Seq) []Seq {
	thread := h.Events[seq].Thread
	if thread == 0 || !slices.ContainsFunc(h.Facts.Subscriptions, func(s Subscription) bool { return s.Batches }) {
		return nil
	}
	for ; seq > 0; seq-- {
		switch e := &h.Events[seq]; {
		case e.Thread != thread:
		case e.Kind == Consumed:
			return h.batchAround(seq)
		case e.Kind == Request, e.Kind == Job, e.Kind == Check:
			return nil
		}
	}
	return nil
}

// batchAround counts on a batch being handed over in one instant.
func (h *History) batchAround(consumed Seq) (batch []Seq) {
	member, first := &h.Events[consumed], consumed
	for first > 0 && h.Events[first-1].At == member.At {
		first--
	}
	for i := int(first); i < len(h.Events) && h.Events[i].At == member.At; i++ {
		if e := &h.Events[i]; e.Kind == Consumed && e.Thread == member.Thread {
			batch = append(batch, Seq(i))
		}
	}
	if len(batch) < 2 {
		return nil
	}
	return batch
}
