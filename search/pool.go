package search

import "time"

// pool is the workers of one job. They keep their memory from the sweep to the
// shrinking, which matters when a single run takes hundreds of megabytes.
type pool struct {
	*Runner
	job     *Job
	workers []*worker
	// patience is what each worker begins its work with.
	patience time.Duration
}

// run runs work on n workers at once, under the watchdog.
func (p *pool) run(n int, work func(i int, w *worker), tick func()) error {
	for len(p.workers) < n {
		p.workers = append(p.workers, &worker{Runner: p.Runner, job: p.job})
	}
	tasks := make([]*task, n)
	for i, w := range p.workers[:n] {
		w.patience = p.patience
		tasks[i] = &task{beats: &w.beats, do: func() { work(i, w) }}
	}
	i, runaway := p.Watchdog.watch(tasks, tick)
	if runaway == nil {
		return nil
	}
	w := p.workers[i]
	p.workers = nil // they are still running, so they can be neither used nor closed
	return w.blame(w.seed.Load(), runaway)
}

// first runs work on one of the workers.
func (p *pool) first(work func(*worker) error) error {
	var err error
	if runaway := p.run(1, func(_ int, w *worker) { err = w.attempt(func() error { return work(w) }) }, func() {}); runaway != nil {
		return runaway
	}
	return err
}

func (p *pool) close() {
	for _, w := range p.workers {
		w.close()
	}
}

// alone runs work on a pool of one.
func (r *Runner) alone(job *Job, work func(*worker) error) error {
	p := pool{Runner: r, job: job}
	defer p.close()
	return p.first(work)
}
