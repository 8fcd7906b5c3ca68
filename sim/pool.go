package sim

// Pool runs items on a bounded number of tasks, by the rules of Java's
// ThreadPoolExecutor: it grows to core tasks, then queues up to backlog items,
// then grows to most tasks, then refuses.
type Pool[T any] struct {
	process             *Process
	core, most, backlog int
	handle              func(*Task, T)

	busy    int
	waiting Queue[T]
	first   T // the item of the task that is starting
	work    func(*Task)
	drained func() // set by Shutdown
}

// NewPool returns an idle pool.
func NewPool[T any](p *Process, core, most, backlog int, handle func(*Task, T)) *Pool[T] {
	pool := &Pool[T]{process: p, core: core, most: most, backlog: backlog, handle: handle}
	pool.work = pool.drain
	return pool
}

// Submit runs item now or later, or reports false.
func (p *Pool[T]) Submit(item T) bool {
	switch {
	case p.drained != nil:
		return false
	case p.busy >= p.core && p.waiting.Len() < p.backlog:
		p.waiting.Push(item)
	case p.busy < max(p.core, p.most):
		p.busy++
		p.first = item
		p.process.Go(p.work)
	default:
		return false
	}
	return true
}

func (p *Pool[T]) drain(t *Task) {
	p.handle(t, p.first)
	for t.Proceed() == nil && p.waiting.Len() > 0 {
		p.handle(t, p.waiting.Pop())
	}
	if p.busy--; p.busy == 0 && p.drained != nil {
		p.drained()
	}
}

// Shutdown refuses further items. It reports true if it will call drained, once
// those that it has are done, and false if it has none or was shut down before.
func (p *Pool[T]) Shutdown(drained func()) bool {
	if p.drained != nil {
		return false
	}
	p.drained = drained
	return p.busy > 0
}

// Pending is how many items are running or waiting.
func (p *Pool[T]) Pending() int { return p.busy + p.waiting.Len() }
