package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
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
	err = cmp.Or(err, p.explainAll(scenario))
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
	part := whole.shard(seeds.Shard)
	if err == nil && (job.Failure == nil || job.varied) {
		scenario.Setup.Failing, err = p.failingRoutines()
	}
	if _, stuck := errors.AsType[*Runaway](err); !stuck {
		var inSeed error // it says how to see it again, so it comes first
		scenario.Tally, inSeed = p.tally(ctx, part, whole.first)
		err = cmp.Or(inSeed, err)
	}
	if err != nil || ctx.Err() != nil && scenario.Seeds < part.count {
		extent = result.CutShort
	}
	for i := range scenario.Violations {
		f := &scenario.Violations[i]
		f.Replay = p.command(job, f.FirstSeed, "")
	}
	return scenario, extent, err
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
		total.Merge(share.total())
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
		if mine.halt = w.try(mine, seed, w.RerunAll || seed == s.rerun || sim.Scramble(seed)%rerunOneIn == 0); mine.halt != nil {
			mine.haltAt = index
			s.halted.Store(true)
		}
	}
}

// try runs one seed and counts what it shows. An error halts the sweep.
func (w *worker) try(c *share, seed uint64, twice bool) error {
	play := w.play
	if twice {
		play = w.playTwice
	}
	var plan faults.Plan
	var o outcome
	c.Unlock()
	err := w.attempt(func() (err error) {
		plan = w.job.plan(seed)
		o, err = play(&plan, false)
		return err
	})
	c.Lock()
	if c.Seeds++; twice {
		c.Reruns++
	}
	if err == nil {
		err = w.attempt(func() error { return c.add(&plan, &o) })
	}
	halt := w.note(&c.Tally, seed, err)
	if d := (*doubt)(nil); errors.As(err, &d) && d.kind == result.TooLong {
		return errTooLong
	}
	return halt
}

// counter is a tally that is cheap to add a run to.
type counter struct {
	result.Tally
	probes  [checker.ProbeCount]int64
	classes []class // of the run in hand
	fired   []bool  // of the run in hand, by the fault's index
}

// add counts all of a run but its seed. Its error is a doubt about the verdict.
func (c *counter) add(plan *faults.Plan, o *outcome) error {
	c.Requests += int64(o.verdict.Figures.Requests)
	c.Events += int64(len(o.history.Events))
	c.Digest += result.Digest(sim.Scramble(sim.Scramble(plan.Seed) ^ o.history.Digest()))
	c.Figures.Add(o.verdict)
	c.AddActivity(o.verdict.Groups)
	c.addFaults(plan, o.history)
	for p := range checker.ProbeCount {
		if o.verdict.Probes.Has(p) {
			c.probes[p]++
		}
	}
	c.classes = c.classes[:0]
	for found := range o.violations {
		if !slices.Contains(c.classes, found) {
			c.classes = append(c.classes, found)
			c.AddFinding(&result.Finding{Kind: found.kind, Cause: found.cause, Seeds: 1, FirstSeed: plan.Seed})
		}
	}
	if o.verdict.OutOfBudget {
		return &doubt{result.OutOfBudget, "the search for a legal order of operations ran out of budget, so a violation may have been missed"}
	}
	return nil
}

func (c *counter) addFaults(plan *faults.Plan, h *history.History) {
	if len(plan.Faults) == 0 {
		return
	}
	c.fired = append(c.fired[:0], make([]bool, len(plan.Faults))...)
	for i := range h.Events {
		if e := &h.Events[i]; e.Kind == history.Fault {
			c.fired[e.Index()] = true
		}
	}
	if c.Fired == nil {
		c.Fired = map[string]int64{}
	}
	scripted := 0
	for i := range plan.Faults {
		if c.fired[i] {
			c.Fired[string(plan.Faults[i].Do)]++
		}
		if plan.Faults[i].Drawn {
			continue
		}
		if scripted == len(c.ScriptFired) {
			c.ScriptFired = append(c.ScriptFired, 0)
		}
		if c.fired[i] {
			c.ScriptFired[scripted]++
		}
		scripted++
	}
}

// total is the finished tally.
func (c *counter) total() *result.Tally {
	c.Probes = map[string]int64{}
	for p, n := range c.probes {
		if n > 0 {
			c.Probes[checker.Probe(p).String()] = n
		}
	}
	return &c.Tally
}
