package memo

import (
	"iter"
	"slices"
)

// runner runs the application on a coroutine, for a call that has left the tree. It is
// the application's Thread and Truth, and turns what that does into steps.
type runner struct {
	call     *call
	told     int  // how many of the call's answers the application has had
	sessions int  // how many it has opened
	ended    bool // its routine has returned
	before   []bool

	next  func() (proposal, bool)
	yield func(proposal) bool
	stop  func()
}

// proposal is a step that is not in the tree yet.
type proposal struct {
	*step
	text int  // how many bytes its action holds
	once bool // it cannot be taken again
}

func (a *Application) newRunner(c *call) (u *runner) {
	if last := len(a.idle) - 1; last >= 0 {
		u, a.idle = a.idle[last], a.idle[:last]
	} else {
		u = new(runner)
		u.next, u.stop = iter.Pull(u.serve)
	}
	u.call, u.told, u.sessions, u.ended = c, 1, 0, false
	return u
}

func (u *runner) serve(yield func(proposal) bool) {
	for u.yield = yield; ; {
		in := u.call.arguments
		in.thread, in.truth, in.count = u, u, u.count
		r := u.call.routine.run(in)
		if u.ended = true; !yield(proposal{step: &step{returns: &r}}) {
			return
		}
	}
}

// dismiss leaves it for another call, unless a panic has ended this one halfway.
func (u *runner) dismiss() {
	if a := u.call.memo; u.ended {
		a.idle = append(a.idle, u)
	}
}

// resume runs the application up to the first step that its call has not taken.
func (u *runner) resume() proposal {
	next, _ := u.next()
	return next
}

// resumeNoting also notes the statements that it runs, and whether it reads what no answer is matched by.
func (u *runner) resumeNoting() proposal {
	a := u.call.memo
	u.before = append(u.before[:0], a.reached...)
	clear(a.reached)
	a.pure.ReadIdentity()
	next := u.resume()
	next.once = a.pure.ReadIdentity() || next.once
	for statement, reached := range a.reached {
		if reached {
			next.reached = append(next.reached, int32(statement))
		}
		a.reached[statement] = reached || u.before[statement]
	}
	next.reached, next.text = slices.Clip(next.reached), next.text+4*len(next.reached)
	return next
}

// propose has the call take a step, unless it has taken it already, and returns the answer.
func (u *runner) propose(p proposal) (answer, error) {
	if u.told == len(u.call.heard) {
		u.yield(p)
	}
	u.told++
	h := u.call.heard[u.told-1]
	return h.answer, h.err
}

func (u *runner) do(text int, do action) (answer, error) {
	return u.propose(proposal{step: &step{do: do}, text: text})
}

// tell is do for an action with no answer.
func (u *runner) tell(text int, do func(*call)) {
	_, _ = u.do(text, func(c *call) (answer, error) {
		do(c)
		return nothing{}, nil
	})
}

// once is for an action that goes by the application's memory, or whose answer is seldom the same.
func (u *runner) once(do func(*call) error) error {
	_, err := u.propose(proposal{once: true, step: &step{do: func(c *call) (answer, error) { return nothing{}, do(c) }}})
	return err
}
