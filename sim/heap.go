package sim

// entryHeap is a binary min-heap. It is typed, since container/heap would
// allocate for each event and double the cost of a run.
type entryHeap []entry

func (h *entryHeap) push(e entry) {
	*h = append(*h, e)
	heap := *h
	hole := len(heap) - 1
	for hole > 0 {
		parent := (hole - 1) / 2
		if !e.before(heap[parent]) {
			break
		}
		heap[hole] = heap[parent]
		hole = parent
	}
	heap[hole] = e
}

func (h *entryHeap) pop() entry {
	heap := *h
	size := len(heap) - 1
	first, last := heap[0], heap[size]
	*h = heap[:size]
	hole := 0
	for child := 1; child < size; child = 2*hole + 1 {
		if child+1 < size && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(last) {
			break
		}
		heap[hole] = heap[child]
		hole = child
	}
	heap[hole] = last
	return first
}
