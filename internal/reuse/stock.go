package reuse

// Stock is memory for the values that last no longer than a run. They are handed out in the
// order that they lie in, and all taken back at once. The zero Stock is empty, and a nil
// one leaves everything to the garbage collector.
type Stock struct {
	shelves []interface{ reset() } // by Kind
}

// Reset takes back every value. Nobody may use one afterwards.
func (s *Stock) Reset() {
	for _, shelf := range s.shelves {
		if shelf != nil {
			shelf.reset()
		}
	}
}

// Kind is a type that a Stock can hold.
type Kind[T any] struct{ index int }

var kinds int

// NewKind is for the initialisation of a package's variables.
func NewKind[T any]() Kind[T] {
	kinds++
	return Kind[T]{kinds - 1}
}

// New is the built-in new.
func (k Kind[T]) New(s *Stock) *T {
	var zero T
	value := &k.take(s, 1)[0]
	*value = zero
	return value
}

// Place is the built-in new with a value.
func (k Kind[T]) Place(s *Stock, value T) *T {
	placed := &k.take(s, 1)[0]
	*placed = value
	return placed
}

// Make is the built-in make.
func (k Kind[T]) Make(s *Stock, n int) []T {
	values := k.take(s, n)
	clear(values)
	return values
}

// take returns values as their last user left them.
func (k Kind[T]) take(s *Stock, n int) (values []T) {
	if s == nil || n == 0 || n > boxSize {
		return make([]T, n)
	}
	if s.shelves == nil {
		s.shelves = make([]interface{ reset() }, kinds)
	}
	own, stocked := s.shelves[k.index].(*shelf[T])
	if !stocked {
		own = new(shelf[T])
		s.shelves[k.index] = own
	}
	if len(own.free) < n {
		own.open()
	}
	values, own.free = own.free[:n:n], own.free[n:]
	return values
}

const (
	boxSize = 16
	// keptBoxes bounds what a long run holds on to. Any further box is garbage once its values are.
	keptBoxes = 1024
)

// shelf is the values of one kind.
type shelf[T any] struct {
	free   []T // the rest of the open box
	kept   [][]T
	opened int // of kept
}

func (s *shelf[T]) open() {
	if s.opened == keptBoxes {
		s.free = make([]T, boxSize)
		return
	}
	if s.opened == len(s.kept) {
		s.kept = append(s.kept, make([]T, boxSize))
	}
	s.free = s.kept[s.opened]
	s.opened++
}

func (s *shelf[T]) reset() { s.free, s.opened = nil, 0 }
