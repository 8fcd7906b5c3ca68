package lockstep

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rmqsim/rmqsim/hosts/golang/source"
)

// The watchdog counts patrols in which the run did not move, and not the clock, so
// that a machine that was suspended does not seem stuck.
const (
	patrol = 250 * time.Millisecond
	// lockedPatrols is enough if nothing runs and something waits for a lock.
	lockedPatrols = 4
	stuckPatrols  = 40
)

// Goroutines that outlive their run can never be freed.
const (
	// longDrain is the virtual time that sleepers get to wake and end, and shortDrain
	// what they get once some are known to tick for ever.
	longDrain  = 2 * time.Hour
	shortDrain = 10 * time.Second
	mostLeaks  = 20_000
)

var errLibraryLeak = errors.New("a library's goroutine outlives its run and keeps its memory: end every transaction, and close all rows")

// Theatre makes a bubble for each run, so that each sees the same clock and no
// goroutine of another. It is safe for concurrent use.
type Theatre struct {
	T *testing.T

	leaks  atomic.Int64
	leaker atomic.Pointer[source.Position]
}

// Leak tells of a goroutine that has outlived its run, or returns nil.
func (th *Theatre) Leak() error {
	where := th.leaker.Load()
	if where == nil || where.File == "" { // one of database/sql's waits for a transaction, which is a finding
		return nil
	}
	return where.Mistake("a goroutine outlives its run and keeps its memory: end each with Process.Context")
}

// performance is one bubble, as seen from outside it.
type performance struct {
	loop     Loop
	bubble   atomic.Int64
	err      error
	crash    string // of the simulator
	finished bool
	blocked  bool // goroutines were left that nothing will wake
}

// Run calls play in a new bubble, then kills every process and lets its goroutines
// end. If they hang, it returns an *app.Mistake and leaves them and play behind.
func (th *Theatre) Run(play func(*Loop) error) error {
	p, over := &performance{}, make(chan struct{})
	drain := longDrain
	if th.leaker.Load() != nil {
		drain = shortDrain
	}
	go func() {
		defer close(over)
		defer func() { p.blocked = recover() != nil }() // that is how synctest says so
		synctest.Test(th.T, func(*testing.T) { p.perform(play, drain) })
	}()
	if err := p.watch(over); err != nil {
		return err
	}
	switch {
	case p.crash != "":
		panic(p.crash)
	case !p.finished:
		return p.culprit(func(g source.Goroutine) bool { return strings.Contains(g.Stack, ".(*performance).perform(") }).Position().
			Mistake("this blocks for ever, outside any process: the test's own function and the ground truth must not wait")
	case p.blocked && p.err == nil:
		return th.noteLeak(p)
	}
	return p.err
}

func (p *performance) perform(play func(*Loop) error, drain time.Duration) {
	defer func() {
		if cause := recover(); cause != nil {
			p.crash = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	l := &p.loop
	p.bubble.Store(int64(source.Self().Bubble))
	l.start, l.timer = time.Now(), time.NewTimer(longDrain)
	l.labels, l.posted, l.idlers = map[label]*scope{}, make(chan struct{}, 1), make(chan func())
	p.err = play(l)
	close(l.idlers)
	for _, process := range l.processes {
		process.die()
		synctest.Wait()
	}
	time.Sleep(drain)
	if l.Finally != nil {
		l.Finally()
	}
	p.finished = true
}

func (th *Theatre) noteLeak(p *performance) error {
	if th.leaker.Load() == nil {
		th.leaker.Store(new(p.culprit(func(source.Goroutine) bool { return true }).Position()))
	}
	if th.leaks.Add(1) > mostLeaks {
		return fmt.Errorf("%w (the limit is %d such runs)", cmp.Or(th.Leak(), errLibraryLeak), mostLeaks)
	}
	return nil
}

// watch waits for the bubble to be over, and reports one whose clock cannot move.
func (p *performance) watch(over <-chan struct{}) error {
	ticker := time.NewTicker(patrol)
	defer ticker.Stop()
	var lastBeat uint64
	for still := 0; ; {
		select {
		case <-over:
			return nil
		case <-ticker.C:
		}
		if beat := p.loop.beats.Load(); beat != lastBeat {
			lastBeat, still = beat, 0
		} else if still++; still%lockedPatrols == 0 {
			if err := p.diagnose(still >= stuckPatrols); err != nil {
				return err
			}
		}
	}
}

func (p *performance) diagnose(overdue bool) error {
	if !overdue && slices.ContainsFunc(source.All()[1:], source.Goroutine.Working) {
		return nil // it may hold the lock
	}
	active := func(g source.Goroutine) bool { return !g.Durable() && !g.Locking() }
	busy, locked := p.culprit(active), p.culprit(source.Goroutine.Locking)
	switch {
	case busy.ID == 0 && locked.ID != 0:
		return locked.Position().Mistake("this waits for a sync.Mutex or sync.Once whose holder waits for a query, a send or a timer. " +
			"Go's virtual clock stands still meanwhile: use a channel of capacity 1 as the lock, and a transaction from one goroutine at a time")
	case !overdue:
		return nil
	case busy.Position().File == "":
		busy = p.culprit(func(source.Goroutine) bool { return true })
	}
	return busy.Position().Mistake("this has held up the virtual clock for %v of real time (%s): is it an endless loop, or real I/O?", stuckPatrols*patrol, busy.State)
}

// culprit finds a suspect in the bubble, and if it can, one in the user's code.
func (p *performance) culprit(suspect func(source.Goroutine) bool) (found source.Goroutine) {
	for _, g := range source.All() {
		if g.Bubble == int(p.bubble.Load()) && suspect(g) {
			if found = g; g.Position().File != "" {
				break
			}
		}
	}
	return found
}
