package sim

// Queue is a first-in, first-out queue. The zero Queue is empty.
type Queue[T any] struct {
	items []T
	head  int
}

// Len is how many items it holds.
func (q *Queue[T]) Len() int { return len(q.items) - q.head }

// Items is its items, oldest first, until the next change.
func (q *Queue[T]) Items() []T { return q.items[q.head:] }

// Push adds an item.
func (q *Queue[T]) Push(item T) {
	if len(q.items) == cap(q.items) && q.head > len(q.items)/2 {
		q.items, q.head = append(q.items[:0], q.Items()...), 0
	}
	if q.items == nil {
		q.items = make([]T, 0, 8)
	}
	q.items = append(q.items, item)
}

// Pop removes the oldest item.
func (q *Queue[T]) Pop() T {
	item := q.items[q.head]
	if q.head++; q.head == len(q.items) {
		q.items, q.head = q.items[:0], 0
	}
	return item
}

// Keep drops all but the oldest n items.
func (q *Queue[T]) Keep(n int) { q.items = q.items[:q.head+n] }
