// Package history is the typed record of one run. The simulated cluster and the
// real stack both write it; verdicts, diagnoses and reports read nothing else.
package history

import (
	"iter"
	"maps"
	"slices"

	"github.com/rmqsim/rmqsim/internal/recent"
)

// Seq is an event's position in its history. Position 0 holds Begin, so a zero
// Seq in an event's field means "none".
type Seq int32

// Name stands for a string in one history. The zero Name is the empty string.
// Names are small and dense, so they can index a slice of length NameCount.
type Name int32

// Note is detail that costs too much to record in every run. Only runs made to
// be explained have notes, and the digest ignores them.
type Note struct {
	File   string // where the application was, if it caused the event
	Line   int
	Detail string // such as a statement's arguments and result
	Error  string // of a statement that failed
}

// History is the events of one run, in the order that they happened.
type History struct {
	Facts  Facts
	Events []Event
	Notes  map[Seq]Note
	Flow   *Flow // nil unless the run was traced
	// Reached says which statements of a script have run, and Steps how much the simulator
	// had to do. Like Notes, they are not in the digest.
	Reached []bool
	Steps   int64

	texts  []string
	names  nameIndex
	recent recent.Table[Name]
}

// New returns a history that holds only Begin.
func New(facts Facts) *History {
	h := &History{Facts: facts, Notes: map[Seq]Note{}, names: make(nameIndex, leastSlots)}
	h.Reset()
	return h
}

// Reset empties h for another run and keeps its memory and its facts.
func (h *History) Reset() {
	h.Events = append(h.Events[:0], Event{Kind: Begin})
	h.texts = append(h.texts[:0], "")
	clear(h.names)
	clear(h.Notes)
	h.Flow = nil
}

// Clone returns a copy that outlives the next Reset.
func (h *History) Clone() *History { return h.Prefix(len(h.Events)) }

// Prefix is Clone for at most the first n events.
func (h *History) Prefix(n int) *History {
	return &History{
		Facts:   h.Facts,
		Events:  slices.Clone(h.Events[:min(n, len(h.Events))]),
		Notes:   maps.Clone(h.Notes),
		Flow:    h.Flow,
		Reached: slices.Clone(h.Reached),
		Steps:   h.Steps,
		texts:   slices.Clone(h.texts),
		names:   slices.Clone(h.names),
	}
}

// Add appends e and returns its position. An event belongs to the message of the
// copy that it is about, or else to that of its cause.
func (h *History) Add(e Event) Seq {
	h.Append(&e)
	return h.Last()
}

// Append is Add for a caller that has more to fill in. The event that it returns is valid until the next.
func (h *History) Append(e *Event) *Event {
	n := len(h.Events)
	if n == cap(h.Events) {
		h.grow()
	}
	h.Events = h.Events[:n+1]
	added := &h.Events[n]
	*added = *e
	if about := e.About(); about != 0 {
		added.Message = h.Events[about].Message
	} else if e.Kind == HalfSent || e.Kind == Sent {
		added.Message = Seq(n)
	}
	return added
}

// grow takes long strides. Room that is not used yet takes no memory, while each
// array that is outgrown does.
func (h *History) grow() {
	const least, longestStride = 512, 1 << 23
	n := len(h.Events)
	h.Events = append(make([]Event, 0, max(n+min(3*n, longestStride), least)), h.Events...)
}

// Last is the position of the newest event.
func (h *History) Last() Seq { return Seq(len(h.Events) - 1) }

// Intern returns the name of text, making one if it is new.
func (h *History) Intern(text string) Name {
	slot := h.recent.Slot(text)
	if !h.spells(*slot, text) {
		*slot = h.findOrAdd(text)
	}
	return *slot
}

func (h *History) findOrAdd(text string) Name {
	if text == "" {
		return 0
	}
	hash := hashOf(text)
	slot := h.names.slot(h.texts, text, hash)
	if slot.name == 0 {
		*slot, h.texts = indexSlot{Name(len(h.texts)), hash}, append(h.texts, text)
		if 2*len(h.texts) > len(h.names) {
			h.names = h.names.doubled(h.texts)
		}
	}
	return slot.name
}

func (h *History) spells(name Name, text string) bool {
	return uint(name) < uint(len(h.texts)) && h.texts[name] == text
}

// Lookup returns the name of text, if the run has used it.
func (h *History) Lookup(text string) (Name, bool) {
	if name := *h.recent.Slot(text); h.spells(name, text) {
		return name, true
	}
	if text == "" {
		return 0, true
	}
	name := h.names.slot(h.texts, text, hashOf(text)).name
	return name, name != 0
}

// Text returns the string that name stands for.
func (h *History) Text(name Name) string { return h.texts[name] }

// NameCount is one more than the highest name in use.
func (h *History) NameCount() int { return len(h.texts) }

// Kinds is a set of kinds.
type Kinds [1 << 8]bool

// KindsOf returns the set of those.
func KindsOf(kinds ...Kind) *Kinds {
	set := new(Kinds)
	for _, kind := range kinds {
		set[kind] = true
	}
	return set
}

// Among yields the events of those kinds.
func (h *History) Among(kinds *Kinds) iter.Seq2[Seq, *Event] {
	return func(yield func(Seq, *Event) bool) {
		events := h.Events
		for i := kinds.next(events, 0); i < len(events) && yield(Seq(i), &events[i]); {
			i = kinds.next(events, i+1)
		}
	}
}

// next is a loop of its own, so that it stays in registers.
func (k *Kinds) next(events []Event, i int) int {
	for uint(i) < uint(len(events)) && !k[events[i].Kind] {
		i++
	}
	return i
}
