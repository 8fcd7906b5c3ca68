package sim

import "time"

// event is a packet, and the process that must be running for it to arrive, if any.
type event struct {
	process *Process
	packet  Packet
}

// entry is an event's place in time. It is small and has no pointer, as it is moved often.
type entry struct {
	at time.Duration
	id uint64 // the order of scheduling, and in the low slotBits, where the event is
}

const slotBits = 28

func (e entry) before(other entry) bool {
	return e.at < other.at || e.at == other.at && e.id < other.id
}

// agenda is a priority queue of events. Most are due a moment after they are scheduled, ahead
// of all timers. So the earliest few are kept in a sorted list, and only the rest in a heap.
type agenda struct {
	soon  [32]entry // the earliest last; all are before those of later
	count int
	later entryHeap

	events []event
	free   []uint32 // slots of events
	order  uint64
}

func (a *agenda) first() time.Duration {
	switch {
	case a.count > 0:
		return a.soon[a.count-1].at
	case len(a.later) > 0:
		return a.later[0].at
	}
	return Never
}

func (a *agenda) emptied() agenda {
	clear(a.events)
	return agenda{later: a.later[:0], events: a.events[:0], free: a.free[:0]}
}

// push adds an event, after all others of that time.
func (a *agenda) push(at time.Duration, process *Process, packet Packet) {
	a.order++
	e := entry{at, a.order<<slotBits | uint64(a.keep(event{process, packet}))}
	full := a.count == len(a.soon)
	if len(a.later) > 0 && at >= a.later[0].at || full && at >= a.soon[0].at {
		a.later.push(e)
		return
	}
	if full {
		a.later.push(a.soon[0])
		a.count = copy(a.soon[:], a.soon[1:])
	}
	soon, hole := a.soon[:a.count+1], a.count
	for ; hole > 0 && soon[hole-1].at <= at; hole-- {
		soon[hole] = soon[hole-1]
	}
	soon[hole], a.count = e, len(soon)
}

func (a *agenda) keep(e event) (slot uint32) {
	last := len(a.free) - 1
	if last < 0 {
		a.events = append(a.events, e)
		return uint32(len(a.events) - 1)
	}
	slot, a.free = a.free[last], a.free[:last]
	a.events[slot] = e
	return slot
}

func (a *agenda) pop() event {
	var first entry
	if a.count > 0 {
		a.count--
		first = a.soon[a.count]
	} else {
		first = a.later.pop()
	}
	slot := uint32(first.id % (1 << slotBits))
	a.free = append(a.free, slot)
	return a.events[slot]
}
