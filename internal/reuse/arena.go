package reuse

const chunkSize = 64

// Arena hands out values in the order that they lie in memory, which a free list forgets
// from run to run. It does not clear them. The zero Arena is empty.
type Arena[T any] struct {
	chunks [][]T
	used   uint
	freed  []*T
}

// Take returns a value that is not in use.
func (a *Arena[T]) Take() *T {
	if last := len(a.freed) - 1; last >= 0 {
		value := a.freed[last]
		a.freed = a.freed[:last]
		return value
	}
	chunk, i := a.used/chunkSize, a.used%chunkSize
	if a.used++; chunk == uint(len(a.chunks)) {
		a.chunks = append(a.chunks, make([]T, chunkSize))
	}
	return &a.chunks[chunk][i]
}

// Free gives one back.
func (a *Arena[T]) Free(value *T) { a.freed = append(a.freed, value) }

// Reset gives all back.
func (a *Arena[T]) Reset() { a.used, a.freed = 0, a.freed[:0] }
