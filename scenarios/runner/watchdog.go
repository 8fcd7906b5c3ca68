package runner

import (
	"fmt"
	"runtime/metrics"
	"sync"
	"time"
)

// Watchdog bounds what the limits on steps and events cannot: a script's memory,
// and a run that is stuck. A zero field sets no bound.
type Watchdog struct {
	RunTime time.Duration // of one run, on the wall clock
	HeapMiB uint64        // of the process
}

// Runaway says that the watchdog gave up on a run. Nothing can stop that run, so
// the process should exit soon.
type Runaway struct{ cause string }

func (r *Runaway) Error() string { return r.cause }

// patrol is how often the watchdog looks. It counts patrols and not the clock, so
// a machine that was suspended does not seem stuck.
const patrol = 50 * time.Millisecond

// crew runs work on n workers at once, under the watchdog, and calls tick at each
// patrol. It returns when all are done, or with a *Runaway.
func (r *Runner) crew(job *Job, n int, work func(i int, w *worker), tick func()) error {
	posts := make([]post, n)
	var group sync.WaitGroup
	for i := range posts {
		w := &worker{Runner: r, job: job}
		posts[i].worker = w
		group.Go(func() {
			defer w.close()
			work(i, w)
		})
	}
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	ticker := time.NewTicker(patrol)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return nil
		case <-ticker.C:
			if err := r.Watchdog.inspect(posts); err != nil {
				return err
			}
			tick()
		}
	}
}

// alone is crew for one worker.
func (r *Runner) alone(job *Job, work func(*worker) error) error {
	var err error
	if runaway := r.crew(job, 1, func(_ int, w *worker) { err = work(w) }, func() {}); runaway != nil {
		return runaway
	}
	return err
}

// post is what the watchdog remembers of a worker.
type post struct {
	*worker
	lastBeat uint64
	inRun    time.Duration // how long the present run has been seen to last
}

// inspect blames the longest run in progress if a bound is passed.
func (d Watchdog) inspect(posts []post) error {
	if len(posts) == 0 {
		return nil
	}
	slowest := &posts[0]
	for i := range posts {
		p := &posts[i]
		if beat := p.beats.Load(); beat == p.lastBeat && beat%2 == 1 {
			p.inRun += patrol
		} else {
			p.lastBeat, p.inRun = beat, 0
		}
		if p.inRun > slowest.inRun {
			slowest = p
		}
	}
	var cause string
	switch {
	case d.RunTime > 0 && slowest.inRun >= d.RunTime:
		cause = fmt.Sprintf("one run took longer than the limit of %v", d.RunTime)
	case d.HeapMiB > 0 && heapInUse() > d.HeapMiB<<20:
		cause = fmt.Sprintf("the heap grew past the limit of %d MiB", d.HeapMiB)
	default:
		return nil
	}
	return slowest.blame(slowest.seed.Load(), &Runaway{cause})
}

func heapInUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
