package world

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

// Failpoint is a step that can be made to go wrong. The model asks at
// each such step, and does not know who answers or why.
type Failpoint uint8

// The failpoints.
const (
	SendReplyLost Failpoint = iota
	EndExpires
	CheckLost
	AnswerExpires
	SendBackLost
	AnswerUnknown
	BrokerBusy
	ThreadStalls
	StatementSlow
	StatementFails
	LockTimesOut
	CommitReplyLost
	RedisFails
	RedisTimesOut
	CallFails
	CallTimesOut
	failpointCount
)

// Trap waits for steps to go wrong on.
type Trap interface {
	// Fire reports whether the step of victim goes wrong, and if it is a matter
	// of time, by how much.
	Fire(victim Origin) (by time.Duration, fired bool)
}

// Failpoints is those that are armed.
type Failpoints struct {
	// Unlisted has the instances whose producers the broker does not know for now.
	Unlisted []history.Name

	traps [failpointCount][]Trap
}

// Arm sets a trap.
func (m *Failpoints) Arm(failpoint Failpoint, trap Trap) {
	m.traps[failpoint] = append(m.traps[failpoint], trap)
}

// Disarm takes it away.
func (m *Failpoints) Disarm(failpoint Failpoint, trap Trap) {
	m.traps[failpoint] = slices.DeleteFunc(slices.Clone(m.traps[failpoint]), func(other Trap) bool { return other == trap })
}

// Fires reports whether that step of victim goes wrong now.
func (m *Failpoints) Fires(failpoint Failpoint, victim Origin) bool {
	_, fired := m.FiresFor(failpoint, victim)
	return fired
}

func (m *Failpoints) armed(failpoint Failpoint) bool { return len(m.traps[failpoint]) > 0 }

// FiresFor is Fires for a failpoint that has a length.
func (m *Failpoints) FiresFor(failpoint Failpoint, victim Origin) (time.Duration, bool) {
	for _, trap := range m.traps[failpoint] {
		if by, fired := trap.Fire(victim); fired {
			return by, true
		}
	}
	return 0, false
}
