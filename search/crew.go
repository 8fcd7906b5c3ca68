package search

// crew is the workers of one job. They keep their memory from the sweep to the
// shrinking, which matters when a single run takes hundreds of megabytes.
type crew struct {
	*Runner
	job     *Job
	workers []*worker
}

// run runs work on n workers at once, under the watchdog.
func (c *crew) run(n int, work func(i int, w *worker), tick func()) error {
	for len(c.workers) < n {
		c.workers = append(c.workers, &worker{Runner: c.Runner, job: c.job})
	}
	tasks := make([]*task, n)
	for i, w := range c.workers[:n] {
		tasks[i] = &task{beats: &w.beats, do: func() { work(i, w) }}
	}
	i, runaway := c.Watchdog.watch(tasks, tick)
	if runaway == nil {
		return nil
	}
	w := c.workers[i]
	c.workers = nil // they are still running, so they can be neither used nor closed
	return w.blame(w.seed.Load(), runaway)
}

// first runs work on one of the workers.
func (c *crew) first(work func(*worker) error) error {
	var err error
	if runaway := c.run(1, func(_ int, w *worker) { err = w.attempt(func() error { return work(w) }) }, func() {}); runaway != nil {
		return runaway
	}
	return err
}

func (c *crew) close() {
	for _, w := range c.workers {
		w.close()
	}
}

// alone runs work on a crew of one.
func (r *Runner) alone(job *Job, work func(*worker) error) error {
	c := crew{Runner: r, job: job}
	defer c.close()
	return c.first(work)
}
