package memo

import (
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/redis"
)

// routine is one function that the world calls, such as a consumer's listener.
type routine struct {
	run   func(arguments) result
	roots map[string]*step // by key
	// deficit is the steps of its calls that needed the application, less those of the calls that did not.
	deficit int
}

// routines makes one for each part.
func routines[Part any](parts []Part, run func(int, arguments) result) []routine {
	made := make([]routine, len(parts))
	for i := range made {
		made[i] = routine{run: func(in arguments) result { return run(i, in) }, roots: map[string]*step{}}
	}
	return made
}

// arguments has those of any routine.
type arguments struct {
	instance app.Instance
	thread   app.Thread
	truth    app.Truth
	key      string
	message  *app.Message
	count    func(name string, n int)
}

// source is what a Thread and the Truth have in common.
type source interface {
	Now() time.Duration
	Redis(redis.Command) (redis.Reply, error)
}

func (in *arguments) source() source {
	if in.thread != nil {
		return in.thread
	}
	return in.truth
}

// result is what any routine returns.
type result struct {
	app.Due
	err error
}

func verdict(outcome history.Outcome, err error) result {
	return result{app.Due{Outcome: outcome}, err}
}

// step is what a call does next, once it has had an answer.
type step struct {
	after   answer
	do      action  // nil if a routine or a transaction's listener returns
	returns *result // in that case
	reached []int32 // the statements on the way here
	// first is one of the steps that have followed it, and each of those has the next in other.
	first, other *step
}

// action does something to the world.
type action func(*call) (answer, error)

const (
	stepSize = 200 // with its action, but without texts
	// mostBranches is more than a message has checks or retries.
	mostBranches = 20
	usualSteps   = 256 // of a call
)

// branch finds the step that follows an answer, or else counts those that follow others.
func (s *step) branch(a answer) (found *step, others int) {
	for found = s.first; found != nil; found = found.other {
		if a.matches(found.after) {
			break
		}
		others++
	}
	return found, others
}

// call is a routine that is under way.
type call struct {
	arguments
	memo *Application

	at       *step     // nil once it has left the tree
	outcomes []outcome // so far, beginning with its message
	runner   *runner   // nil while the tree has every step

	sessions  []app.Session
	redis     redis.Conn
	executing func(*app.Message) (history.Outcome, error) // c.execute, made once
	routine   *routine
}

// outcome is what an action has returned.
type outcome struct {
	answer answer
	err    error
}

func (a *Application) call(r *routine, in *arguments) result {
	root := a.rootOf(r, in.key)
	if root == nil {
		return r.run(*in)
	}
	c := a.newCall()
	defer c.end()
	c.arguments, c.routine, c.at = *in, r, root
	if in.message != nil {
		return c.follow((*message)(in.message), nil)
	}
	return c.follow(nothing{}, nil)
}

// rootOf returns nil for a call that is better made directly.
func (a *Application) rootOf(r *routine, key string) *step {
	if a.Off || a.pure == nil || r.deficit > a.tolerance {
		return nil
	}
	root := r.roots[key]
	if root == nil && a.room > 0 {
		root, a.room = new(step), a.room-stepSize
		r.roots[a.keepText(key)] = root
	}
	return root
}

func (a *Application) newCall() (c *call) {
	if last := len(a.calls) - 1; last >= 0 {
		c, a.calls = a.calls[last], a.calls[:last]
		return c
	}
	c = &call{memo: a}
	c.executing = c.execute
	return c
}

func (c *call) end() {
	if c.runner == nil {
		c.routine.deficit = max(c.routine.deficit-len(c.outcomes), -c.memo.tolerance)
	} else {
		c.routine.deficit += len(c.outcomes)
		c.runner.dismiss()
	}
	if c.outcomes = c.outcomes[:0]; cap(c.outcomes) > usualSteps {
		c.outcomes = nil
	}
	c.runner, c.sessions, c.redis = nil, c.sessions[:0], redis.Conn{}
	c.memo.calls = append(c.memo.calls, c)
}

// follow takes the steps that come after an answer, up to the next return.
func (c *call) follow(a answer, err error) result {
	for {
		s := c.recall(a, err)
		if s == nil {
			s = c.learn(a, err)
		}
		if s.do == nil {
			return *s.returns
		}
		a, err = s.do(c)
	}
}

// execute is the listener of a transactional send.
func (c *call) execute(m *app.Message) (history.Outcome, error) {
	r := c.follow((*message)(m), nil)
	return r.Outcome, r.err
}

// recall takes the next step from the tree, if it is there. Errors are too many and too rare to keep.
func (c *call) recall(a answer, err error) *step {
	if err != nil || c.runner != nil {
		return nil
	}
	s, _ := c.at.branch(a)
	if s == nil {
		return nil
	}
	if _, fleeting := a.(*rows); fleeting {
		a = s.after
	}
	c.at, c.outcomes = s, append(c.outcomes, outcome{answer: a})
	for _, statement := range s.reached {
		c.memo.reached[statement] = true
	}
	return s
}

// learn asks the application for the next step, and adds it to the tree if it can be taken again.
func (c *call) learn(a answer, err error) *step {
	if c.runner == nil {
		c.runner = c.memo.newRunner(c)
	}
	c.outcomes = append(c.outcomes, outcome{a, err})
	from := c.at
	if c.at = nil; from == nil || err != nil || c.memo.room <= 0 {
		return c.runner.resume()
	}
	known, others := from.branch(a)
	if c.at = known; known != nil || others == mostBranches { // another call may have been here meanwhile
		return c.runner.resume()
	}
	s, repeatable := c.runner.resumeKeeping()
	if repeatable {
		s.after, s.other, from.first, c.at = a.keptBy(c.memo), from.first, s, s
		c.memo.room -= stepSize + 4*len(s.reached)
	}
	return s
}
