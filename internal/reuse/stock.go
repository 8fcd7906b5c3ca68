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
func (k Kind[T]) New(s *Stock) *T { return &k.Make(s, 1)[0] }

// Make is the built-in make.
func (k Kind[T]) Make(s *Stock, n int) []T {
	if s == nil || n == 0 || n > boxSize {
		return make([]T, n)
	}
	if s.shelves == nil {
		s.shelves = make([]interface{ reset() }, kinds)
	}
	own, stocked := s.shelves[k.index].(*shelf[T])
	if !stocked {
		own = &shelf[T]{taken: boxSize}
		s.shelves[k.index] = own
	}
	if own.taken+n > boxSize {
		own.open()
	}
	own.taken += n
	return own.box[own.taken-n : own.taken : own.taken]
}

const (
	boxSize = 16
	// keptBoxes bounds what a long run holds on to. Any further box is garbage once its values are.
	keptBoxes = 1024
)

// shelf is the values of one kind. Those that are not taken are zero.
type shelf[T any] struct {
	box    *[boxSize]T
	taken  int // from box
	kept   []*[boxSize]T
	opened int // of kept
}

func (s *shelf[T]) open() {
	if s.taken = 0; s.opened == keptBoxes {
		s.box = new([boxSize]T)
		return
	}
	if s.opened == len(s.kept) {
		s.kept = append(s.kept, new([boxSize]T))
	}
	s.box = s.kept[s.opened]
	s.opened++
}

func (s *shelf[T]) reset() {
	for _, box := range s.kept[:s.opened] {
		if box == s.box {
			clear(box[:s.taken])
		} else {
			clear(box[:])
		}
	}
	s.box, s.taken, s.opened = nil, boxSize, 0
}
