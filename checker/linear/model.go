package linear

import (
	"fmt"

	"github.com/rmqsim/rmqsim/model/history"
)

// verb is what an operation does to its queue or row.
type verb uint8

const (
	write   verb = iota // sets a row to value
	read                // finds a row at value
	extend              // appends a record at offset value
	pull                // receives the records that were appended up to offset value
	misread             // receives at offset value a record that was appended elsewhere
	miss                // recovery finds no record at offset value
)

// operation took effect at one instant between call and back, both included. The
// history recorded it at the event at, which lies between them.
type operation struct {
	call, at, back history.Seq
	verb           verb
	value          int64
}

// state is a row's content hash or a queue's length. Every append names its
// offset, so the length settles which records a queue holds. Both are unknown
// until the first operation: tables have seed rows, and a real queue has a past.
type state struct {
	known bool
	value int64
}

// step is the sequential specification of a register and of a log.
func (s state) step(op operation) (next state, legal bool) {
	switch op.verb {
	case write:
		return state{true, op.value}, true
	case read:
		return state{true, op.value}, !s.known || s.value == op.value
	case extend:
		return state{true, op.value + 1}, !s.known || s.value == op.value
	case pull:
		return s, s.known && op.value < s.value
	case miss:
		return s, !s.known || s.value <= op.value
	default:
		return s, false
	}
}

func (op operation) String() string {
	switch op.verb {
	case write:
		return "write " + content(op.value)
	case read:
		return "read " + content(op.value)
	case extend:
		return fmt.Sprintf("append at offset %d", op.value)
	case pull:
		return fmt.Sprintf("pull up to offset %d", op.value)
	case miss:
		return fmt.Sprintf("recovery finds no offset %d", op.value)
	default:
		return fmt.Sprintf("pull a foreign record at offset %d", op.value)
	}
}

func content(hash int64) string {
	if hash == 0 {
		return "no row"
	}
	return fmt.Sprintf("version %06x", uint64(hash)&0xffffff)
}
