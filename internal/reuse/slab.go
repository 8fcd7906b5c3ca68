package reuse

const slabSize = 8

// Slab allocates several values at once, for those that cannot be reused because nobody knows
// how long they are needed. Each keeps its neighbours alive, so a Slab should not outlive
// the run. The zero Slab is ready.
type Slab[T any] struct {
	values *[slabSize]T
	left   uint
}

// New is the built-in new.
func (s *Slab[T]) New() *T {
	if s.left == 0 {
		s.values, s.left = new([slabSize]T), slabSize
	}
	s.left--
	return &s.values[s.left%slabSize]
}
