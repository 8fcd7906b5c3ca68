package memo

import (
	"errors"
	"iter"
)

// runner runs the application on a coroutine, for a call that has left the tree. It is
// the application's Thread and Truth, and turns what that does into steps.
type runner struct {
	call     *call
	given    int  // how many of the call's outcomes the application has had
	sessions int  // how many it has opened
	ended    bool // its routine has returned
	// keeping says that the next step is for the tree. What makes it unfit for that clears it.
	keeping bool
	before  []bool // the statements that were reached before that step

	next  func() (*step, bool)
	yield func(*step) bool
	stop  func()
}

// errStopped unwinds the application when its call has ended in a panic.
var errStopped = errors.New("memo: the call has ended")

func (a *Application) newRunner(c *call) (r *runner) {
	if last := len(a.idle) - 1; last >= 0 {
		r, a.idle = a.idle[last], a.idle[:last]
	} else {
		r = new(runner)
		r.next, r.stop = iter.Pull(r.serve)
	}
	r.call, r.given, r.sessions, r.ended = c, 1, 0, false
	return r
}

func (r *runner) serve(yield func(*step) bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != errStopped { //nolint:errorlint // it is never wrapped
			panic(cause)
		}
	}()
	for r.yield = yield; ; {
		in := r.call.arguments
		in.thread, in.truth, in.count = r, r, r.count
		last := r.returning(r.call.routine.run(in))
		if r.ended = true; !yield(last) {
			return
		}
	}
}

// returning makes the step of a return. A failure is as rare as it is hard to size, and is not kept.
func (r *runner) returning(res result) *step {
	if r.keeping = r.keeping && res.err == nil; r.keeping {
		res.Tags = keepEach(r.call.memo, res.Tags, r.text)
	}
	return &step{returns: &res}
}

// dismiss leaves it for another call, unless a panic has ended this one halfway.
func (r *runner) dismiss() {
	if a := r.call.memo; r.ended {
		a.idle = append(a.idle, r)
	} else {
		r.stop()
	}
}

// resume runs the application up to the first step that its call has not taken.
func (r *runner) resume() *step {
	s, _ := r.next()
	return s
}

// resumeKeeping is resume for a step that is to outlast the run, if it turns out that it can be taken again.
func (r *runner) resumeKeeping() (s *step, repeatable bool) {
	a := r.call.memo
	r.before = append(r.before[:0], a.reached...)
	clear(a.reached)
	a.pure.TakeIdentityRead()
	r.keeping = true
	s = r.resume()
	repeatable, r.keeping = r.keeping && !a.pure.TakeIdentityRead(), false
	for statement, reached := range a.reached {
		if reached {
			s.reached = append(s.reached, int32(statement))
		}
		a.reached[statement] = reached || r.before[statement]
	}
	return s, repeatable
}

// isCaughtUp reports whether the application has had every outcome so far.
func (r *runner) isCaughtUp() bool { return r.given == len(r.call.outcomes) }

// keeps reports whether the step that is being made is for the tree.
func (r *runner) keeps() bool { return r.keeping && r.isCaughtUp() }

// take has the call take a step, unless it has taken it already, and returns the outcome.
func (r *runner) take(s *step) (answer, error) {
	if r.isCaughtUp() && !r.yield(s) {
		panic(errStopped)
	}
	o := r.call.outcomes[r.given]
	r.given++
	return o.answer, o.err
}

func (r *runner) ask(do action) (answer, error) { return r.take(&step{do: do}) }

// do is ask for an action that returns nothing.
func (r *runner) do(do func(*call)) {
	_, _ = r.ask(func(c *call) (answer, error) {
		do(c)
		return nothing{}, nil
	})
}

// try is ask for one that returns only an error.
func (r *runner) try(do func(*call) error) error {
	_, err := r.ask(func(c *call) (answer, error) { return nothing{}, do(c) })
	return err
}

// doOnce is for an action that goes by the application's memory, or whose answer is seldom the same.
func (r *runner) doOnce(do func(*call) error) error {
	r.keeping = false
	return r.try(do)
}
