package sim

import (
	"math/bits"
	"time"
)

// eventHeap is a binary min-heap. It is typed, since container/heap would
// allocate for each event and double the cost of a run.
type eventHeap struct {
	entries []entry
	slots   []slot
	free    []uint32 // of slots
}

// entry is an event's place in time. It is small and has no pointer, as it is moved often.
type entry struct {
	at time.Duration
	id uint64 // the order of scheduling, and in the low slotBits, where the rest is
}

const slotBits = 28

// slot is the rest of an event.
type slot struct {
	process *Process
	packet  Packet
}

// before is 1 if e comes first, and otherwise 0. A branch on that could not be predicted.
func (e entry) before(other entry) int {
	_, borrow := bits.Sub64(e.id, other.id, 0)
	_, borrow = bits.Sub64(uint64(e.at), uint64(other.at), borrow)
	return int(borrow)
}

func (h *eventHeap) emptied() eventHeap {
	clear(h.slots)
	return eventHeap{h.entries[:0], h.slots[:0], h.free[:0]}
}

func (h *eventHeap) first() time.Duration {
	if len(h.entries) == 0 {
		return Never
	}
	return h.entries[0].at
}

func (h *eventHeap) push(at time.Duration, order uint64, process *Process, packet Packet) {
	e := entry{at, order<<slotBits | uint64(h.keep(slot{process, packet}))}
	h.entries = append(h.entries, e)
	h.rise(len(h.entries)-1, e)
}

func (h *eventHeap) keep(s slot) (index uint32) {
	last := len(h.free) - 1
	if last < 0 {
		h.slots = append(h.slots, s)
		return uint32(len(h.slots) - 1)
	}
	index, h.free = h.free[last], h.free[:last]
	h.slots[index] = s
	return index
}

// rise puts e in the hole, or as far above it as it belongs.
func (h *eventHeap) rise(hole int, e entry) {
	heap := h.entries
	for ; hole > 0 && e.before(heap[(hole-1)/2]) == 1; hole = (hole - 1) / 2 {
		heap[hole] = heap[(hole-1)/2]
	}
	heap[hole] = e
}

// pop sinks the hole to the bottom before it fills it with the last entry, which mostly belongs there.
func (h *eventHeap) pop() (*Process, Packet) {
	heap, hole := h.entries, 0
	index, size := uint32(heap[0].id%(1<<slotBits)), len(heap)-1
	for child := 1; child < size; child = 2*hole + 1 {
		child += heap[child+1].before(heap[child])
		heap[hole], hole = heap[child], child
	}
	h.rise(hole, heap[size])
	h.entries, h.free = heap[:size], append(h.free, index)
	return h.slots[index].process, h.slots[index].packet
}
