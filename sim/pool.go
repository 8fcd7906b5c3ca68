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
	p.busy--
}

// Pending is how many items are running or waiting.
func (p *Pool[T]) Pending() int { return p.busy + p.waiting.Len() }
