package sim

import (
	"slices"
	"time"
)

// Host is a machine. It runs one process at a time.
type Host struct {
	// Skew is how far its clock is ahead of true time.
	Skew time.Duration
	// DiskDelay is how much longer than usual its disk takes.
	DiskDelay time.Duration
	// Rand is the host's own stream, which outlives its processes.
	Rand Rand

	sim       *Sim
	jitter    Rand
	off       bool
	processes []*Process
}

// NewHost adds a machine.
func (s *Sim) NewHost(name string) *Host {
	h := &Host{sim: s, Rand: s.Stream(name)}
	h.jitter = Rand{h.Rand.Uint64()}
	s.hosts = append(s.hosts, h)
	return h
}

// Boot powers the host on, if it was off, and starts a process on it.
func (h *Host) Boot() *Process {
	if h.Running() != nil {
		panic("sim: the host already runs a process")
	}
	p := &Process{Host: h, sim: h.sim}
	h.processes = append(slices.DeleteFunc(h.processes, func(old *Process) bool { return len(old.tasks) == 0 }), p)
	h.sim.Disturb(0)
	if h.off {
		h.off = false
		h.sim.retransmit()
	}
	return p
}

// Running returns the host's live process, or nil.
func (h *Host) Running() *Process {
	if n := len(h.processes); n > 0 && !h.processes[n-1].dead {
		return h.processes[n-1]
	}
	return nil
}

// PowerOff kills the host's process in silence: its peers hear nothing until the
// next Boot.
func (h *Host) PowerOff() {
	h.off = true
	h.sim.net.reviewKeepalives()
	for _, c := range h.sim.net.stalled {
		if c.host == h && c.unsent > 0 {
			c.dropUnsent()
		}
	}
	if p := h.Running(); p != nil {
		p.Kill()
	}
}

// Process is one life of a program, from its boot to its death.
type Process struct {
	Host *Host

	sim    *Sim
	dead   bool
	closed bool // to new connections
	pauses int
	held   Queue[Packet] // what came due during a pause
	tasks  []*Task
	conns  []*Conn
}

// Now is the true time. Timers run by it, as they do by a monotonic clock.
func (p *Process) Now() time.Duration { return p.sim.now }

// Clock is the time of day on the process's host.
func (p *Process) Clock() time.Duration { return p.sim.now + p.Host.Skew }

// Awake is the clock of housekeeping; see Chore.
func (p *Process) Awake() time.Duration { return p.sim.Awake() }

// After runs fn after d, or later if the process is paused then, or never if it is dead.
func (p *Process) After(d time.Duration, fn func()) {
	p.sim.events.push(p.sim.now+d, p, Func(fn))
}

// Chore is After for housekeeping such as heartbeats, which changes nothing while
// all is calm. It runs by the Awake clock, which stands still through whole
// minutes with no other event, so that idle hours cost next to nothing.
func (p *Process) Chore(d time.Duration, fn func()) {
	p.sim.chores.push(p.sim.Awake()+d, p, Func(fn))
}

// Every repeats a chore, first after first.
func (p *Process) Every(first, period time.Duration, fn func()) {
	p.sim.chores.push(p.sim.Awake()+first, p, &repeating{p, period, fn})
}

type repeating struct {
	process *Process
	period  time.Duration
	chore   func()
}

func (r *repeating) Arrive() {
	sim := r.process.sim
	sim.chores.push(sim.Awake()+r.period, r.process, r)
	r.chore()
}

func (p *Process) running() bool { return !p.dead && p.pauses == 0 }

func (p *Process) deliver(packet Packet) {
	if p.running() {
		packet.Arrive()
	} else {
		p.hold(packet)
	}
}

// hold keeps a packet until a pause is over.
func (p *Process) hold(packet Packet) {
	if !p.dead {
		p.held.Push(packet)
	}
}

// Dead reports whether the process was killed.
func (p *Process) Dead() bool { return p.dead }

// Paused reports whether the process is frozen.
func (p *Process) Paused() bool { return p.pauses > 0 }

// Pause freezes the process for d. Pauses may overlap.
func (p *Process) Pause(d time.Duration) {
	p.pauses++
	p.sim.net.reviewKeepalives()
	p.sim.Disturb(d)
	p.sim.After(d, func() {
		p.pauses--
		p.sim.net.reviewKeepalives()
		lends := p.sim.lends
		p.sim.lends = false // no packet is the end of this event
		for p.pauses == 0 && p.held.Len() > 0 {
			p.deliver(p.held.Pop())
		}
		p.sim.lends = lends
	})
}

// Kill ends the process at once, even in the middle of one of its own events:
// from here on it sends nothing and no timer of its fires. The kernel closes its
// connections, and its tasks unwind in an event of their own.
func (p *Process) Kill() {
	if p.dead {
		return
	}
	p.dead = true
	for _, c := range p.conns {
		c.Close()
	}
	p.sim.Disturb(0)
	p.sim.After(0, p.unwind)
}

func (p *Process) unwind() {
	for len(p.tasks) > 0 {
		p.tasks[len(p.tasks)-1].Resume()
	}
}
