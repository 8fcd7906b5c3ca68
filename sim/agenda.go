package sim

import "time"

// event is a packet, and the process that must be running for it to arrive, if any.
type event struct {
	at      time.Duration
	order   uint64 // of scheduling
	process *Process
	packet  Packet
}

// agenda is a priority queue of events. Most are due a moment after they are scheduled, ahead
// of all timers. So the earliest few are kept in a sorted list, and only the rest in a heap.
type agenda struct {
	first time.Duration // when the earliest is due, or Never
	count int
	order uint64
	later eventHeap
	soon  [32]event // the earliest last; all are before those of later
}

// shortList is the length from which it costs less to put a new last event in the heap than to move all others.
const shortList = 8

// emptied returns an agenda with no events, in the memory of a, which may be zero.
func (a *agenda) emptied() agenda { return agenda{first: Never, later: a.later.emptied()} }

// push adds an event, after all others of that time.
func (a *agenda) push(at time.Duration, process *Process, packet Packet) {
	a.order++
	a.first = min(a.first, at)
	if a.count == len(a.soon) {
		a.makeRoom()
	}
	if at >= a.later.first() || a.count >= shortList && at >= a.soon[0].at {
		a.later.push(at, a.order, process, packet)
		return
	}
	hole := a.count
	for a.count++; hole > 0 && a.soon[hole-1].at <= at; hole-- {
		a.soon[hole] = a.soon[hole-1]
	}
	e := &a.soon[hole]
	e.at, e.order, e.process, e.packet = at, a.order, process, packet
}

// makeRoom moves the later half of the list to the heap.
func (a *agenda) makeRoom() {
	const half = len(a.soon) / 2
	for _, e := range a.soon[:half] {
		a.later.push(e.at, e.order, e.process, e.packet)
	}
	a.count = copy(a.soon[:], a.soon[half:])
}

func (a *agenda) pop() (process *Process, packet Packet) {
	if a.count > 0 {
		a.count--
		process, packet = a.soon[a.count].process, a.soon[a.count].packet
	} else {
		process, packet = a.later.pop()
	}
	if a.count > 0 {
		a.first = a.soon[a.count-1].at
	} else {
		a.first = a.later.first()
	}
	return process, packet
}
