package sim

import "time"

type event struct {
	at      time.Duration
	order   uint64
	process *Process
	run     func()
}

func (e *event) before(other *event) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// eventHeap is a binary min-heap. It is typed, since container/heap would
// allocate for each event and double the cost of a run.
type eventHeap []event

func (h eventHeap) first() time.Duration {
	if len(h) == 0 {
		return Never
	}
	return h[0].at
}

func (h eventHeap) emptied() eventHeap {
	clear(h[:cap(h)])
	return h[:0]
}

func (h *eventHeap) push(e event) {
	*h = append(*h, e)
	heap := *h
	hole := len(heap) - 1
	for hole > 0 {
		parent := (hole - 1) / 2
		if !e.before(&heap[parent]) {
			break
		}
		heap[hole] = heap[parent]
		hole = parent
	}
	heap[hole] = e
}

func (h *eventHeap) pop() event {
	heap := *h
	size := len(heap) - 1
	first, last := heap[0], heap[size]
	*h = heap[:size]
	hole := 0
	for child := 1; child < size; child = 2*hole + 1 {
		if child+1 < size && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&last) {
			break
		}
		heap[hole] = heap[child]
		hole = child
	}
	heap[hole] = last
	return first
}
