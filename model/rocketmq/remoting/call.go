package remoting

import (
	"time"

	"github.com/rmqsim/rmqsim/sim"
)

// Reply is how a server answers a request, at once or later.
type Reply[R any] interface {
	Answer(result R)
	Refuse(err error)
}

// Request runs on the server.
type Request[S, R any] func(server S, reply Reply[R])

// Serve makes it a Handler.
func (r Request[S, R]) Serve(server S, reply Reply[R]) { r(server, reply) }

// Handler is a Request that need not be a closure.
type Handler[S, R any] interface {
	Serve(server S, reply Reply[R])
}

// Invoke makes a synchronous call from task.
func Invoke[S, R any](task *sim.Task, l *Link[S], timeout time.Duration, request Request[S, R]) (R, error) {
	return new(Caller[S, R]).Invoke(task, l, timeout, request)
}

// Ask is Invoke for a thread that is written as callbacks. done gets a result or an error.
func Ask[S, R any](l *Link[S], timeout time.Duration, request Request[S, R], done func(R, error)) {
	new(Caller[S, R]).Ask(l, timeout, request, done)
}

// AskAsync makes an asynchronous call, whose timeout leaves an open connection open.
func AskAsync[S, R any](l *Link[S], timeout time.Duration, request Request[S, R], done func(R, error)) {
	new(Caller[S, R]).AskAsync(l, timeout, request, done)
}

// Caller makes calls of one sort again and again. Each uses the memory of an
// earlier one, if the reply to that has come. The zero Caller is ready.
type Caller[S, R any] struct {
	last *call[S, R]
	idle []*call[S, R] // of Invoke, whose calls overlap
}

// Invoke is the function of that name.
func (c *Caller[S, R]) Invoke(task *sim.Task, l *Link[S], timeout time.Duration, request Handler[S, R]) (result R, err error) {
	var next *call[S, R]
	if last := len(c.idle) - 1; last >= 0 {
		next, c.idle = c.idle[last], c.idle[:last]
		*next = call[S, R]{}
	} else {
		next = new(call[S, R])
	}
	next.request, next.task, next.blocks = request, task, true
	next.start(l, timeout)
	if err := task.Await(next.conn); err != nil {
		return result, err
	}
	if next.returned {
		c.idle = append(c.idle, next)
	}
	if next.failure != nil {
		return result, next.failure
	}
	return next.result, nil
}

// Ask is the function of that name.
func (c *Caller[S, R]) Ask(l *Link[S], timeout time.Duration, request Request[S, R], done func(R, error)) {
	next := c.next(request, done)
	next.blocks = true
	next.start(l, timeout)
}

// AskAsync is the function of that name.
func (c *Caller[S, R]) AskAsync(l *Link[S], timeout time.Duration, request Handler[S, R], done func(R, error)) {
	c.next(request, done).start(l, timeout)
}

func (c *Caller[S, R]) next(request Handler[S, R], done func(R, error)) *call[S, R] {
	if c.last == nil || !c.last.returned {
		c.last = new(call[S, R])
	} else {
		*c.last = call[S, R]{}
	}
	c.last.request, c.last.done = request, done
	return c.last
}

// call is a request, and then its reply, as one packet that travels both ways.
type call[S, R any] struct {
	pending
	link    *Link[S]
	wire    *wire[S]
	request Handler[S, R]

	answered bool
	returned bool // and so the server has let go of it
	result   R
	refusal  error

	task    *sim.Task
	failure error
	done    func(R, error)
}

func (c *call[S, R]) start(l *Link[S], timeout time.Duration) {
	w, fresh := l.connect()
	c.link, c.wire = l, w
	c.conn, c.deadline, c.pending.end = w.near, l.node.Awake()+timeout, c
	l.await(&c.pending)
	l.send(w, fresh, c)
}

func (c *call[S, R]) Arrive() {
	switch {
	case !c.answered:
		c.request.Serve(c.wire.server, c)
	case c.index >= 0:
		c.link.forget(&c.pending)
		if c.returned = true; c.task == nil {
			c.done(c.result, c.refusal)
		} else {
			c.failure = c.refusal
			c.task.ResumeLast()
		}
	}
}

func (c *call[S, R]) Answer(result R) {
	c.answered, c.result = true, result
	c.wire.far.Send(c)
}

func (c *call[S, R]) Refuse(err error) {
	c.answered, c.refusal = true, err
	c.wire.far.Send(c)
}

func (c *call[S, R]) end(err error) {
	if c.task == nil {
		c.done(c.result, err)
		return
	}
	c.failure = err
	c.task.Resume()
}
