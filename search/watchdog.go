package search

import (
	"fmt"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// Watchdog bounds what the limits on steps and events cannot: a script's memory,
// and a run that is stuck. A zero field sets no bound.
type Watchdog struct {
	RunTime time.Duration // of one run, on the wall clock
	HeapMiB uint64        // of the process
	// BallastMiB is heap that takes no memory, and so does not count.
	BallastMiB uint64
}

// Runaway says that the watchdog gave up on a run. Nothing can stop that run, so
// the process should exit soon.
type Runaway struct{ cause string }

func (r *Runaway) Error() string { return r.cause }

// patrol is how often the watchdog looks. It counts patrols and not the clock, so
// a machine that was suspended does not seem stuck.
const patrol = 50 * time.Millisecond

// watch runs each task on its own goroutine, and calls tick at each patrol. It
// returns when all are done, or with the index of the one that ran away.
func (d Watchdog) watch(tasks []*task, tick func()) (int, *Runaway) {
	var group sync.WaitGroup
	for _, t := range tasks {
		group.Go(t.do)
	}
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	ticker := time.NewTicker(patrol)
	defer ticker.Stop()
	for len(tasks) > 0 {
		select {
		case <-done:
			return 0, nil
		case <-ticker.C:
			if i, runaway := d.inspect(tasks); runaway != nil {
				return i, runaway
			}
			tick()
		}
	}
	return 0, nil
}

// task is work under watch.
type task struct {
	do    func()
	beats *atomic.Uint64 // do adds one as each run begins, and one as it ends

	lastBeat uint64
	inRun    time.Duration // how long the present run has been seen to last
}

// inspect blames the longest run in progress if a bound is passed.
func (d Watchdog) inspect(tasks []*task) (slowest int, _ *Runaway) {
	for i, t := range tasks {
		if beat := t.beats.Load(); beat == t.lastBeat && beat%2 == 1 {
			t.inRun += patrol
		} else {
			t.lastBeat, t.inRun = beat, 0
		}
		if t.inRun > tasks[slowest].inRun {
			slowest = i
		}
	}
	switch {
	case d.RunTime > 0 && tasks[slowest].inRun >= d.RunTime:
		return slowest, &Runaway{fmt.Sprintf("one run took longer than the limit of %v", d.RunTime)}
	case d.HeapMiB > 0 && heapInUse() > (d.HeapMiB+d.BallastMiB)<<20:
		return slowest, &Runaway{fmt.Sprintf("the heap grew past the limit of %d MiB", d.HeapMiB)}
	}
	return 0, nil
}

func heapInUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// guard loads a file under the watchdog, since loading runs a script's top level.
func (r *Runner) guard(path string, load func() error) error {
	var err error
	var panicked string
	loading := &task{beats: new(atomic.Uint64), do: func() {
		defer func() {
			if cause := recover(); cause != nil {
				panicked = fmt.Sprintf("loading %s: %v%s", path, cause, callers())
			}
		}()
		err = load()
	}}
	loading.beats.Store(1)
	if _, runaway := r.Watchdog.watch([]*task{loading}, func() {}); runaway != nil {
		return fmt.Errorf("%w\nwhile loading %s", runaway, path)
	}
	if panicked != "" {
		panic(panicked) // here the caller can recover it
	}
	return err
}
