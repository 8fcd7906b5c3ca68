package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/search/result"
	"github.com/rmqsim/rmqsim/sim"
)

// rerunOneIn is how many seeds there are for each one that is run twice.
const rerunOneIn = 64

// Sweep runs a job's seeds, then shrinks and explains the lowest seed of each
// kind and cause. An error comes with the result, unless nothing was found before it.
func (r *Runner) Sweep(ctx context.Context, job *Job, seeds Seeds) (*result.Scenario, error) {
	p := pool{Runner: r, job: job}
	defer p.close()
	scenario, extent, err := p.count(ctx, seeds)
	if err != nil && len(scenario.Violations) == 0 {
		return nil, err
	}
	err = cmp.Or(err, p.explainAll(ctx, seeds, scenario, extent))
	if len(scenario.Unreached) > 0 {
		scenario.Listing = new(job.script())
	}
	scenario.Judge(extent)
	return scenario, err
}

// Count is a Sweep whose findings are only counted, and not explained.
func (r *Runner) Count(ctx context.Context, job *Job, seeds Seeds) (*result.Scenario, error) {
	p := pool{Runner: r, job: job}
	defer p.close()
	scenario, extent, err := p.count(ctx, seeds)
	scenario.Judge(extent)
	return scenario, err
}

func (p *pool) count(ctx context.Context, seeds Seeds) (*result.Scenario, result.Extent, error) {
	err := p.widen()
	job := p.job
	whole := seeds.of(job)
	scenario, extent := job.blank(whole.first), result.Whole
	if seeds.Shard != nil {
		scenario.AllSeeds, extent = whole.count, result.OneShard
	}
	part, cut := whole.shard(seeds.Shard), false
	if err == nil && (job.Failure == nil || job.varied) {
		scenario.Setup.Failing, err = p.failingRoutines()
	}
	if err == nil {
		if err = p.refuseTooLarge(job); err != nil {
			return scenario, result.CutShort, err
		}
	}
	if err == nil && seeds.Depth > 0 {
		for _, kind := range job.wholeOnly {
			scenario.Setup.Notices = append(slices.Clip(scenario.Setup.Notices), "only seeds judge "+string(kind)+", as it needs the whole workload")
		}
	}
	p.patience = job.firstPatience()
	for again := true; again; {
		scenario.Tally, cut, err = p.explore(ctx, seeds, part, whole.first, err)
		grown, trouble := p.growPatience(scenario.Violations)
		again, err = grown, cmp.Or(err, trouble)
	}
	p.noteHaste(scenario)
	if err != nil || cut || ctx.Err() != nil && scenario.Seeds < part.count {
		extent = result.CutShort
	} else if seeds.Depth > 0 && job.Failure == nil && !job.hasPlenty(scenario.Violations) {
		scenario.RidesOut, err = p.ridesOut()
	}
	if job.Failure != nil {
		scenario.Unreached = nil
	}
	for i := range scenario.Violations {
		f := &scenario.Violations[i]
		f.Replay = p.command(job, f.Told(), "")
	}
	return scenario, extent, err
}

// explore enumerates, unless there has been an error, and runs the seeds. It reports whether the
// enumeration was interrupted. With pollers the seeds come first, as they have fewer long faults.
func (p *pool) explore(ctx context.Context, seeds Seeds, part span, rerun uint64, earlier error) (total result.Tally, cut bool, err error) {
	var inSeed error
	seedsFirst := p.job.Scenario.Spec.GuestPolls && seeds.Depth > 0
	if seedsFirst {
		inSeed = p.addSeeds(ctx, &total, part, rerun)
	}
	if err = cmp.Or(inSeed, earlier); err == nil && p.job.random() && !p.job.hasPlenty(total.Violations) {
		var enumerated result.Tally
		enumerated, err = p.enumerate(ctx, seeds)
		cut = ctx.Err() != nil
		total.Merge(&enumerated)
	}
	if _, stuck := errors.AsType[*Runaway](err); !stuck && !seedsFirst {
		inSeed = p.addSeeds(ctx, &total, part, rerun)
	}
	return total, cut, cmp.Or(inSeed, err) // a seed is the easier to see again
}

// seedsAtOnce is how many seeds of a guest are run between two looks at what they have found.
const seedsAtOnce = 50

// addSeeds adds those seeds to the total, or fewer if that has plenty of failures.
func (p *pool) addSeeds(ctx context.Context, total *result.Tally, seeds span, rerun uint64) error {
	var tally result.Tally
	defer total.Merge(&tally)
	for block := seeds; ; block.first += uint64(block.count) * block.step {
		if p.job.Scenario.Spec.HasGuests() {
			block.count = min(seedsAtOnce, seeds.count-tally.Seeds)
		}
		more, err := p.tally(ctx, block, rerun)
		if tally.Merge(&more); err != nil {
			return err
		}
		if more.Seeds < block.count || tally.Seeds == seeds.count || p.job.hasPlenty(slices.Concat(total.Violations, tally.Violations)) {
			break
		}
	}
	if p.job.Failure != nil || ctx.Err() != nil || len(tally.Doubts) > 0 {
		return nil
	}
	return p.confirmSample(&tally, seeds)
}

// sweep hands out seeds in order, and each one that is handed out is finished. So
// whenever it stops, the seeds done are all those below some bound.
type sweep struct {
	span
	rerun  uint64 // a seed to run twice whatever its hash, so that every sweep has one
	next   atomic.Int64
	halted atomic.Bool
}

func (s *sweep) take(ctx context.Context) (index int64, ok bool) {
	if s.halted.Load() || ctx.Err() != nil {
		return 0, false
	}
	if !s.deadline.IsZero() && s.next.Load() > 0 && time.Now().After(s.deadline) {
		return 0, false
	}
	index = s.next.Add(1) - 1
	return index, index < s.count
}

// share is one worker's part of a sweep.
type share struct {
	// The worker holds the lock but for its runs, so that what it has counted can be
	// read when the watchdog leaves it behind.
	sync.Mutex
	counter
	// halt is why the worker stopped the sweep at the seed with index haltAt.
	halt   error
	haltAt int64
}

func (p *pool) tally(ctx context.Context, seeds span, rerun uint64) (result.Tally, error) {
	s := &sweep{span: seeds, rerun: rerun}
	shares := make([]share, min(int64(p.cores()), seeds.count))
	err := p.run(len(shares), func(i int, w *worker) { w.work(ctx, s, &shares[i]) }, func() { p.report(p.job, s) })
	s.halted.Store(true) // the watchdog may leave workers behind
	var total result.Tally
	var halter *share
	for i := range shares {
		share := &shares[i]
		share.Lock()
		defer share.Unlock()
		total.Merge(share.total(p.job))
		if share.halt != nil && (halter == nil || share.haltAt < halter.haltAt) {
			halter = share
		}
	}
	switch {
	case err != nil:
		return total, err
	case halter == nil:
	case !errors.Is(halter.halt, errTooLong):
		return total, halter.halt
	case total.Seeds > halter.haltAt+1: // how far the others got is chance, so count again without them
		seeds.count, seeds.deadline = halter.haltAt+1, time.Time{}
		return p.tally(ctx, seeds, rerun)
	}
	return total, nil
}

// errTooLong halts a sweep at a run that passed the limit of events: each more
// seed like it would take as long, and change nothing.
var errTooLong = errors.New("a run is too long")

func (r *Runner) report(job *Job, s *sweep) {
	total := s.count
	if total == endless {
		total = -1
	}
	if r.Progress != nil {
		r.Progress(job.Name(), min(s.next.Load(), s.count), total)
	}
}

func (w *worker) work(ctx context.Context, s *sweep, mine *share) {
	mine.Lock()
	defer mine.Unlock()
	for index, ok := s.take(ctx); ok; index, ok = s.take(ctx) {
		seed := s.first + uint64(index)*s.step
		if mine.halt = w.trySeed(mine, seed, seed == s.rerun); mine.halt != nil {
			mine.haltAt = index
			s.halted.Store(true)
		}
	}
}

// trySeed runs one seed and counts what it shows. An error halts the sweep.
func (w *worker) trySeed(c *share, seed uint64, twice bool) error {
	plan := w.job.plan(seed)
	if twice = twice || w.reruns(seed); twice {
		c.Reruns++
	}
	defer func() { c.Seeds++ }()
	return w.try(c, seed, &plan, twice, func(o *outcome) error { return c.addSeed(seed, &plan, o) })
}

func (w *worker) reruns(seed uint64) bool { return w.RerunAll || sim.Scramble(seed)%rerunOneIn == 0 }

// try runs a plan, and has count look at it if it has a verdict.
func (w *worker) try(c *share, seed uint64, plan *faults.Plan, twice bool, count func(*outcome) error) error {
	play := w.play
	if twice {
		play = w.playTwice
	}
	var o outcome
	c.Unlock()
	w.seed.Store(seed)
	err := w.attempt(func() (err error) {
		o, err = play(plan, false)
		return err
	})
	c.Lock()
	if err == nil && w.job.isRefutedBy(&o) {
		return errStillFails
	} else if err == nil {
		err = w.attempt(func() error { return count(&o) })
	}
	switch d, is := errors.AsType[*doubt](err); {
	case !is || d.kind != result.TooLong:
		return w.note(&c.Tally, seed, err)
	case plan.IsLong() && (w.job.Failure == nil || seed != w.job.Failure.Plan.Seed):
		c.Abandoned++
		return nil
	default:
		return cmp.Or(w.note(&c.Tally, seed, err), errTooLong)
	}
}
