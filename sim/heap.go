package sim

// eventHeap is a binary min-heap. It is typed, since container/heap would
// allocate for each event and double the cost of a run.
type eventHeap []event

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

func (h *eventHeap) pop() (*Process, Packet) {
	heap := *h
	size := len(heap) - 1
	process, packet, last := heap[0].process, heap[0].packet, heap[size]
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
	return process, packet
}
