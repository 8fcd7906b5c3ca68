package world

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

// Mishap is something that can go wrong with a single step. The model asks at
// each such step, and does not know who answers or why.
type Mishap uint8

// The mishaps.
const (
	SendReplyLost Mishap = iota
	EndExpires
	CheckLost
	AnswerExpires
	SendBackLost
	AnswerUnknown
	BrokerBusy
	StatementSlow
	StatementFails
	LockTimesOut
	CommitReplyLost
	RedisFails
	RedisTimesOut
	CallFails
	CallTimesOut
	mishapCount
)

// Trap waits for steps to go wrong on.
type Trap interface {
	// Spring reports whether the step of victim goes wrong, and if it is a matter
	// of time, by how much.
	Spring(victim Origin) (by time.Duration, sprung bool)
}

// Mishaps is what is set to go wrong.
type Mishaps struct {
	// Unlisted has the instances whose producers the broker does not know for now.
	Unlisted []history.Name
	// DiskDelay is added to each of the broker's flushes.
	DiskDelay time.Duration

	traps [mishapCount][]Trap
}

// Arm sets a trap.
func (m *Mishaps) Arm(mishap Mishap, trap Trap) { m.traps[mishap] = append(m.traps[mishap], trap) }

// Disarm takes it away.
func (m *Mishaps) Disarm(mishap Mishap, trap Trap) {
	m.traps[mishap] = slices.DeleteFunc(slices.Clone(m.traps[mishap]), func(other Trap) bool { return other == trap })
}

// Strikes reports whether the mishap happens to victim now.
func (m *Mishaps) Strikes(mishap Mishap, victim Origin) bool {
	_, sprung := m.StrikesBy(mishap, victim)
	return sprung
}

// StrikesBy is Strikes for a mishap that has a length.
func (m *Mishaps) StrikesBy(mishap Mishap, victim Origin) (time.Duration, bool) {
	for _, trap := range m.traps[mishap] {
		if by, sprung := trap.Spring(victim); sprung {
			return by, true
		}
	}
	return 0, false
}
