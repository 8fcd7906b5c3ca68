package sim

import "time"

type event struct {
	at      time.Duration
	order   uint64
	process *Process
	packet  Packet
}

func (e *event) before(other *event) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// agenda is a priority queue of events. Most are due a moment after they are scheduled, ahead
// of all timers. So the earliest few are kept in a sorted list, and only the rest in a heap.
type agenda struct {
	soon  [12]event // the earliest last; all are before those of later
	count int
	later eventHeap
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
	clear(a.later[:cap(a.later)])
	return agenda{later: a.later[:0]}
}

// push takes an event whose order is the highest so far.
func (a *agenda) push(at time.Duration, order uint64, process *Process, packet Packet) {
	full := a.count == len(a.soon)
	if len(a.later) > 0 && at >= a.later[0].at || full && at >= a.soon[0].at {
		a.later.push(event{at, order, process, packet})
		return
	}
	if full {
		a.later.push(a.soon[0])
		a.count = copy(a.soon[:], a.soon[1:])
	}
	hole := a.count
	for ; hole > 0 && a.soon[hole-1].at <= at; hole-- {
		a.soon[hole] = a.soon[hole-1]
	}
	e := &a.soon[hole]
	e.at, e.order, e.process, e.packet = at, order, process, packet
	a.count++
}

func (a *agenda) pop() (*Process, Packet) {
	if a.count == 0 {
		return a.later.pop()
	}
	a.count--
	e := &a.soon[a.count]
	return e.process, e.packet
}
