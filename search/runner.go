// Package search runs scenarios: one seed or many, on all cores. It reruns a
// sample to see that runs repeat, shrinks and explains what it finds, and writes
// failure files.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/result"
)

// Runner holds what stays the same from one scenario to the next. The zero Runner
// uses every core, writes no file and has no watchdog.
type Runner struct {
	Workers int
	// Out is the folder for failure files.
	Out      string
	Watchdog Watchdog
	// OnlyNew writes no file for a violation that is expected or allowed, or that a
	// failure file's own plan shows.
	OnlyNew bool
	// Patch looks for a small edit of a script that mends its findings.
	Patch bool
	// RerunAll runs every seed twice, and not only a sample.
	RerunAll bool
	// NewSimulator makes the Simulator of one worker. The default is a simulated cluster.
	NewSimulator func(*scenarios.Scenario) Simulator
	// Command words the shell command that repeats a run: that of the failure file,
	// or if file is empty, that of the seed. The default is a simrun command.
	Command func(job *Job, seed uint64, file string) string
	// Progress hears, several times a second, how many seeds of a sweep have begun.
	// The total is -1 if only time will end the sweep.
	Progress func(name string, done, total int64)
	// Runs, if not nil, counts runs of every sort.
	Runs *atomic.Int64
}

// Simulator runs one plan after another. Only one goroutine uses it.
type Simulator interface {
	// Run is that of a cluster.Cluster.
	Run(*faults.Plan, cluster.Options) (*history.History, error)
	Close()
}

func (r *Runner) cores() int { return cmp.Or(r.Workers, runtime.GOMAXPROCS(0)) }

func (r *Runner) newSimulator(s *scenarios.Scenario) Simulator {
	if r.NewSimulator != nil {
		return r.NewSimulator(s)
	}
	return cluster.New(s.Spec, s.NewApplication())
}

// DefaultSeeds is how many seeds a scenario gets if it leaves anything to chance.
const DefaultSeeds = 1000

// Seeds says which seeds to run. A failure file has only its own.
type Seeds struct {
	First uint64
	// Count, if zero, is 1 where nothing is random, and otherwise DefaultSeeds or
	// as many as For allows.
	Count int64
	// Depth is how many faults are enumerated together, before the seeds. Zero enumerates nothing.
	Depth int
	// Budget, if not zero, takes the place of DefaultBudget.
	Budget int64
	// Whole has no run of the Depth left out, whatever they cost.
	Whole bool
	// For, if not zero, is when to stop starting seeds. A suite's scenarios share it.
	For time.Duration
	// Shard, if not nil, picks every Of-th seed. It cannot go with For.
	Shard *result.Shard
}

// Run sweeps each job in turn. When ctx ends, it finishes the seeds that have
// begun and explains what they found.
//
// The suite is never nil: with an error, it holds what was found before. The
// error is a *Runaway, wraps an *app.Mistake, or comes from writing a file.
func (r *Runner) Run(ctx context.Context, jobs []*Job, seeds Seeds) (*result.Suite, error) {
	suite := &result.Suite{Format: result.Format, Shard: seeds.Shard, Scenarios: []*result.Scenario{}}
	deadline, timed := time.Now().Add(seeds.For), seeds.For > 0
	for i, job := range jobs {
		if timed {
			seeds.For = max(time.Until(deadline)/time.Duration(max(countRandom(jobs[i:]), 1)), 1)
		}
		began := time.Now()
		scenario, err := r.Sweep(ctx, job, seeds)
		if scenario != nil {
			if scenario.Took = time.Since(began); seeds.Shard != nil {
				scenario.ShardTook = result.Millis(scenario.Took.Milliseconds())
			}
			suite.Scenarios = append(suite.Scenarios, scenario)
		}
		if suite.Stopped = whyStopped(ctx, err, i+1, len(jobs)); suite.Stopped != "" {
			suite.StoppedIn = job.Name()
			for _, later := range jobs[i+1:] {
				suite.NotRun = append(suite.NotRun, later.Name())
			}
			return suite, err
		}
	}
	return suite, nil
}

func countRandom(jobs []*Job) (n int) {
	for _, job := range jobs {
		if job.random() {
			n++
		}
	}
	return n
}

func whyStopped(ctx context.Context, err error, at, of int) string {
	var runaway *Runaway
	switch {
	case errors.As(err, &runaway):
		return fmt.Sprintf("the watchdog ended scenario %d of %d", at, of)
	case err != nil:
		return fmt.Sprintf("an error ended scenario %d of %d", at, of)
	case ctx.Err() != nil:
		return fmt.Sprintf("interrupted in scenario %d of %d", at, of)
	}
	return ""
}

// span is the seeds first, first+step, and so on, count of them.
type span struct {
	first, step uint64
	count       int64
	deadline    time.Time // zero for none
}

const endless = math.MaxInt64

// of returns the job's whole range of seeds, before any sharding.
func (s Seeds) of(job *Job) span {
	whole := span{first: s.First, step: 1, count: s.Count}
	if s.For > 0 {
		whole.deadline = time.Now().Add(s.For)
	}
	switch {
	case job.varied:
		whole = span{first: job.Failure.Plan.Seed, step: 1, count: variations}
	case job.Failure != nil:
		whole.first, whole.count = job.Failure.Plan.Seed, 1
	case s.Count > 0:
	case !job.random():
		whole.count = 1
	case s.For > 0:
		whole.count = endless
	default:
		whole.count = DefaultSeeds
	}
	return whole
}

func (s span) shard(shard *result.Shard) span {
	if shard != nil {
		skip, of := int64(shard.Index-1), int64(shard.Of)
		s.first, s.step = s.first+uint64(skip), uint64(of)
		s.count = s.count/of + min(max(s.count%of-skip, 0), 1)
	}
	return s
}
