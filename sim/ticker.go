package sim

import "time"

// Ticker is a periodic timer that sleeps until it has work, and keeps its phase
// meanwhile. Each Wake gives one tick, at the next time that the real timer
// would have fired.
type Ticker struct {
	process *Process
	period  time.Duration
	phase   time.Duration // the earliest tick that has not fired
	due     time.Duration // the tick that is scheduled, or Never
	tick    func()
}

// NewTicker returns a sleeping ticker whose first tick would come after first.
func NewTicker(p *Process, first, period time.Duration, tick func()) *Ticker {
	return &Ticker{process: p, period: period, phase: p.Now() + first, due: Never, tick: tick}
}

// Wake asks for the next tick.
func (t *Ticker) Wake() { t.WakeAfter(0) }

// WakeAfter asks for the first tick that is at least d away, unless an earlier one is due.
func (t *Ticker) WakeAfter(d time.Duration) {
	now := t.process.Now()
	if t.due-t.period < now+d {
		return
	}
	behind := max(now+d-t.phase, 0)
	if due := t.phase + (behind+t.period-1)/t.period*t.period; due < t.due {
		t.due = due
		t.process.sim.events.push(due, t.process, (*firing)(t))
	}
}

// Asleep reports whether no tick is due.
func (t *Ticker) Asleep() bool { return t.due == Never }

// Restart puts the ticker to sleep, with its next tick one period from now.
func (t *Ticker) Restart() { t.phase, t.due = t.process.Now()+t.period, Never }

// firing is the event of a tick.
type firing Ticker

func (f *firing) Arrive() {
	if t := (*Ticker)(f); t.process.Now() >= t.due {
		t.Restart()
		t.tick()
	}
}
