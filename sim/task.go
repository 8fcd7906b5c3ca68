package sim

import (
	"errors"
	"iter"
	"time"
)

// ErrKilled is what a task's blocking calls return once its process is dead.
var ErrKilled = errors.New("the process was killed")

// Task is a thread of a process, for code that reads best as blocking calls. It
// is a pooled coroutine: it runs only inside Go or Resume, until it parks.
type Task struct {
	process *Process
	index   int // in process.tasks
	body    func(*Task)
	wake    func()
	isLast  bool // nothing is left of the event that it runs in, or of its caller

	next  func() (struct{}, bool)
	yield func(struct{}) bool
	stop  func()
}

// Go runs body on a new task, at once, until it parks or returns.
func (p *Process) Go(body func(*Task)) {
	if p.dead {
		return
	}
	t := p.sim.idleTask()
	t.process, t.index, t.body = p, len(p.tasks), body
	p.tasks = append(p.tasks, t)
	t.Resume()
}

func (s *Sim) idleTask() *Task {
	if n := len(s.idle); n > 0 {
		t := s.idle[n-1]
		s.idle = s.idle[:n-1]
		return t
	}
	t := &Task{}
	t.wake = t.ResumeLast
	t.next, t.stop = iter.Pull(t.serve)
	return t
}

func (t *Task) serve(yield func(struct{}) bool) {
	t.yield = yield
	for {
		t.run()
		sim := t.process.sim
		t.process, t.body = nil, nil
		sim.idle = append(sim.idle, t)
		if !yield(struct{}{}) {
			return
		}
	}
}

func (t *Task) run() {
	defer t.leave() // after a panic too, so that nobody waits to unwind this task
	t.body(t)
}

func (t *Task) leave() {
	tasks := t.process.tasks
	last := tasks[len(tasks)-1]
	tasks[t.index], last.index = last, t.index
	t.process.tasks = tasks[:len(tasks)-1]
}

// Park blocks until Resume, which must come from an event of the task's process.
func (t *Task) Park() error {
	if t.process.dead {
		return ErrKilled
	}
	return t.suspend()
}

func (t *Task) suspend() error {
	if t.yield(struct{}{}); t.process.dead {
		return ErrKilled
	}
	return nil
}

// Resume runs a parked task until it parks again or returns.
func (t *Task) Resume() {
	t.isLast = false
	t.next()
}

// Await is Park for a task that waits for a packet on c, which will call ResumeLast. Only a
// chore, or the end of c or of the process, may Resume it.
//
// To switch coroutines costs more than most events do. So if RunUntil would only go on to
// the next event, the task runs the events in its place, for as long as all goes well.
func (t *Task) Await(c *Conn) error {
	p, s := t.process, t.process.sim
	if !t.isLast || p.dead {
		return t.Park()
	}
	s.standIn = t
	for p.running() && !c.closed && !c.peer.closed && !s.choreIsNext() && s.Step(s.limit) {
		if s.standIn == nil {
			return nil
		}
	}
	s.standIn = nil
	return t.suspend()
}

// ResumeLast is Resume as the last act of an event.
func (t *Task) ResumeLast() {
	s := t.process.sim
	if s.standIn == t {
		s.standIn = nil
		return
	}
	t.isLast = s.lends && s.standIn == nil
	t.next()
}

// Sleep blocks for d.
func (t *Task) Sleep(d time.Duration) error {
	t.process.After(d, t.wake)
	return t.Park()
}

// Proceed makes a kill or pause that came while the task was running take hold.
func (t *Task) Proceed() error {
	if !t.process.running() {
		return t.Sleep(0)
	}
	return nil
}
