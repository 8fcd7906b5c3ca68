// Package sim is a deterministic discrete-event simulator: a virtual clock,
// machines and processes, blocking tasks, TCP-like connections and disks. It
// knows nothing of what runs on it.
//
// A Sim belongs to one goroutine. Nothing in it reads the wall clock, so equal
// seeds and equal calls give equal runs on every machine.
package sim

import (
	"math"
	"time"
)

// Never is later than every event.
const Never = time.Duration(math.MaxInt64)

// Housekeeping (see Process.Chore) is skipped while nothing needs it.
const (
	// calmAfter is long enough for every heartbeat, poll and expiry to have had its say.
	calmAfter = 150 * time.Second
	// skipUnit is a multiple of the usual housekeeping periods, so skips keep their phase.
	skipUnit = time.Minute
)

// Sim is the clock and its queue of events. The zero Sim is not usable; see New.
type Sim struct {
	now    time.Duration
	steps  int64
	halted bool
	seed   uint64

	events   agenda
	chores   agenda        // by the awake clock
	skipped  time.Duration // how far the awake clock is behind
	calmFrom time.Duration

	// While RunUntil has nothing else to do, a task may run the events for it; see Task.Await.
	limit   time.Duration
	lends   bool
	standIn *Task

	hosts []*Host
	idle  []*Task
	net   network
}

// New returns a simulation at time zero.
func New(seed uint64) *Sim {
	s := new(Sim)
	s.Reset(seed)
	return s
}

// Reset unwinds every task and returns to time zero with no hosts. It keeps its
// memory and its coroutines for the next run.
func (s *Sim) Reset(seed uint64) {
	s.Shutdown()
	*s = Sim{seed: seed, events: s.events.emptied(), chores: s.chores.emptied(), hosts: s.hosts[:0], idle: s.idle}
}

// Shutdown kills every process and unwinds its tasks.
func (s *Sim) Shutdown() {
	for _, host := range s.hosts {
		for _, p := range host.processes {
			p.dead = true
		}
	}
	for _, host := range s.hosts {
		for _, p := range host.processes {
			p.unwind()
		}
	}
}

// Close shuts down and ends the coroutines.
func (s *Sim) Close() {
	s.Shutdown()
	for _, t := range s.idle {
		t.stop()
	}
	s.idle = nil
}

// Now is the true time since the run began.
func (s *Sim) Now() time.Duration { return s.now }

// Awake is the clock of housekeeping: Now, less the calm stretches that were skipped.
func (s *Sim) Awake() time.Duration { return s.now - s.skipped }

// Steps is how many events have run.
func (s *Sim) Steps() int64 { return s.steps }

// After runs fn after d, on behalf of no process. Events at one instant run in
// the order that they were scheduled.
func (s *Sim) After(d time.Duration, fn func()) { s.events.push(s.now+d, nil, Func(fn)) }

// Disturb says that something which housekeeping must notice goes on for d.
func (s *Sim) Disturb(d time.Duration) { s.calmFrom = max(s.calmFrom, s.now+d+calmAfter) }

// Halt makes RunUntil return before the next event, now and until Reset.
func (s *Sim) Halt() { s.halted = true }

// Next is the time of the next event, or Never.
func (s *Sim) Next() time.Duration {
	if !s.choreIsNext() {
		return s.events.first
	}
	at, _ := s.skipAhead(Never)
	return at
}

// skipAhead is for when a chore is next. It finds how much housekeeping can be skipped
// by a caller that stops at limit, and the time of what comes next then.
func (s *Sim) skipAhead(limit time.Duration) (at, skip time.Duration) {
	event, chore := s.events.first, s.chores.first+s.skipped
	if end := min(event, limit); chore >= s.calmFrom && end != Never && end > chore {
		skip = (end - chore) / skipUnit * skipUnit
	}
	return min(event, chore+skip), skip
}

// RunUntil runs every event that is due by limit, and moves the clock there.
func (s *Sim) RunUntil(limit time.Duration) {
	s.limit, s.lends = limit, true
	for s.Step(limit) {
	}
	s.lends = false
}

// choreIsNext reports whether housekeeping may be due before the next event.
func (s *Sim) choreIsNext() bool { return s.chores.first < s.events.first-s.skipped }

// Step runs the next event and reports true if one is due by limit. Otherwise it
// moves the clock to limit, unless the simulation is halted.
func (s *Sim) Step(limit time.Duration) bool {
	if s.halted {
		return false
	}
	at, skip := s.events.first, time.Duration(0)
	if s.choreIsNext() {
		at, skip = s.skipAhead(limit)
	}
	if at > limit || at == Never {
		s.now = max(s.now, limit)
		return false
	}
	s.skipped += skip
	from := &s.events
	if from.first != at {
		from = &s.chores
	}
	process, packet := from.pop()
	s.now = at
	s.steps++
	if process == nil || process.running() {
		packet.Arrive()
	} else {
		process.hold(packet)
	}
	return true
}
