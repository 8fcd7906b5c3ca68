package search

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/search/enumerate"
	"github.com/rmqsim/rmqsim/search/result"
	"github.com/rmqsim/rmqsim/sim"
)

const (
	// DefaultDepth is every single fault and every pair. MostDepth is for a night.
	DefaultDepth = 2
	MostDepth    = 3
	// DefaultBudget is how many steps of the simulator the pairs may take. Single faults get singlesFactor
	// times that, triples get triplesFactor times, and guided runs one guidedShare-th.
	DefaultBudget = 40_000_000
	singlesFactor = 2
	triplesFactor = 1000
	guidedShare   = 80
	// eventCost is what an event of the history costs, in steps of the simulator.
	eventCost = 4
	// sharedDepth is where shards begin to share the runs. Above it, one of them has all.
	sharedDepth = 3
)

// enumeration walks a scenario's tree level by level. What it runs at one level depends
// only on the levels above, so neither workers nor shards change it.
type enumeration struct {
	*pool
	Seeds
	ctx    context.Context
	shares []share
	terms  result.Terms
	owner  bool // this shard answers for the levels above sharedDepth
	result.Exhaustive
	// seen is the steps, lines and probes that the levels above have reached.
	seen    map[aim.Signature]bool
	courses map[aim.Signature]bool
	// longCost and longRuns are of those with a long fault.
	longCost, longRuns atomic.Int64
	runs, races        atomic.Int64
}

// node is a run that has been made, and may have children.
type node struct {
	path   enumerate.Path
	plan   faults.Plan
	cost   int64
	course aim.Signature
	news   []aim.Signature // what it reached that no run above it had
}

// enumerate returns the tally of the job's enumerated runs.
func (p *pool) enumerate(ctx context.Context, seeds Seeds) (total result.Tally, err error) {
	if seeds.For > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, time.Now().Add(seeds.For/2))
		defer cancel()
	}
	if p.job.Scenario.Faults.Mix == faults.None {
		seeds.Depth = 0
	}
	seeds.Budget = cmp.Or(seeds.Budget, DefaultBudget)
	e := &enumeration{
		pool: p, Seeds: seeds, ctx: ctx, terms: p.job.terms(), shares: make([]share, p.cores()), owner: owns(seeds.Shard, p.job.Name()),
		seen: map[aim.Signature]bool{}, courses: map[aim.Signature]bool{},
	}
	e.Exhaustive = result.Exhaustive{Depth: seeds.Depth, CompleteTo: seeds.Depth, WaysLeft: p.job.tree.WaysLeft}
	if e.owner || seeds.Depth >= sharedDepth {
		err = e.walk()
	}
	for i := range e.shares {
		e.shares[i].Lock()
		defer e.shares[i].Unlock()
		total.Merge(e.shares[i].total(p.job))
	}
	if seeds.Depth > 0 {
		total.Merge(&result.Tally{Exhaustive: &e.Exhaustive})
	}
	if errors.Is(err, errTooLong) { // it is among the doubts
		err = nil
	}
	return total, err
}

func owns(shard *result.Shard, name string) bool {
	sum := fnv.New32a()
	sum.Write([]byte(name))
	return shard == nil || int(sum.Sum32()%uint32(shard.Of)) == shard.Index-1
}

func (e *enumeration) walk() error {
	depth := e.Seeds.Depth
	made, err := e.runRoots()
	for level := 1; err == nil && level <= depth; level++ {
		if e.hasPlenty() {
			e.CompleteTo = min(e.CompleteTo, level-1)
			return nil
		}
		budget := [...]int64{1: singlesFactor * DefaultBudget, 2: e.Budget, 3: triplesFactor * e.Budget}[level]
		if e.Whole {
			budget = math.MaxInt64
		}
		made, err = e.expand(e.distinct(made), level, budget)
	}
	for level := depth + 1; err == nil && depth == DefaultDepth && level <= enumerate.Deepest && !e.hasPlenty(); level++ {
		made, err = e.expand(e.novel(made), level, e.Budget/guidedShare)
	}
	return err
}

// runRoots always judges the workload with no fault if it has jobs, as that run lingers longest.
func (e *enumeration) runRoots() ([]node, error) {
	roots := e.job.tree.Roots
	if e.Seeds.Depth == 0 {
		roots = roots[:min(1, e.job.Scenario.Spec.Background)]
	}
	made := make([][]node, len(roots))
	err := e.each(len(roots), func(w *worker, mine *share, i int) error {
		return e.try(w, mine, enumerate.RootPath(i), &roots[i].Plan, &made[i])
	})
	e.account(0, int64(len(roots)), 0)
	return slices.Concat(made...), err
}

// distinct leaves out the runs that went just as an earlier one did.
func (e *enumeration) distinct(made []node) []node {
	e.novel(slices.Clone(made))
	return slices.DeleteFunc(made, func(n node) bool {
		known := e.courses[n.course]
		e.courses[n.course] = true
		return known
	})
}

// novel keeps the first run to reach each new thing.
func (e *enumeration) novel(made []node) []node {
	return slices.DeleteFunc(made, func(n node) bool {
		before := len(e.seen)
		for _, reached := range n.news {
			e.seen[reached] = true
		}
		return len(e.seen) == before
	})
}

// expand runs the children of those runs, or a sample of them if all would cost more than the budget.
func (e *enumeration) expand(parents []node, level int, budget int64) ([]node, error) {
	sample, err := e.estimate(parents)
	sample.fit(budget)
	made, abandoned := make([][]node, len(parents)), e.abandoned()
	if err == nil {
		err = e.eachFamily(parents, func(w *worker, mine *share, i int, family enumerate.Family) (err error) {
			for j := 0; j < len(family.Plans) && err == nil && e.ctx.Err() == nil; j++ {
				path, plan := parents[i].path.Child(j), &family.Plans[j]
				if sample.takes(path, plan) && (level < sharedDepth || e.counts(path)) {
					err = e.try(w, mine, path, plan, &made[i])
				}
			}
			return err
		})
	}
	if !sample.whole() || e.abandoned() > abandoned || e.ctx.Err() != nil || err != nil {
		e.CompleteTo = min(e.CompleteTo, level-1)
	}
	e.account(level, sample.planned, sample.points)
	return slices.Concat(made...), err
}

func (e *enumeration) hasPlenty() bool {
	var findings []result.Finding
	for i := range e.shares {
		e.shares[i].Lock()
		findings = append(findings, e.shares[i].Violations...)
		e.shares[i].Unlock()
	}
	return e.job.hasPlenty(findings)
}

func (e *enumeration) abandoned() (n int64) {
	for i := range e.shares {
		e.shares[i].Lock()
		n += e.shares[i].Abandoned
		e.shares[i].Unlock()
	}
	return n
}

// estimate takes a child to cost what its parent did, or what runs with a long fault have so far.
func (e *enumeration) estimate(parents []node) (s sample, err error) {
	var mu sync.Mutex
	longCost := e.longCost.Load() / max(e.longRuns.Load(), 1)
	err = e.eachFamily(parents, func(_ *worker, _ *share, i int, family enumerate.Family) error {
		mu.Lock()
		defer mu.Unlock()
		s.add(&family, parents[i].cost, longCost)
		return nil
	})
	return s, err
}

// account books the runs of a level.
func (e *enumeration) account(level int, planned, points int64) {
	runs := e.runs.Swap(0)
	if level > e.Seeds.Depth {
		e.Guided += runs
		return
	}
	e.Runs, e.Races = e.Runs+runs, e.races.Load()
	if e.owner {
		e.Planned, e.Points = e.Planned+planned, e.Points+points
	}
}

// counts reports whether a run is this shard's to report.
func (e *enumeration) counts(path enumerate.Path) bool {
	if e.Shard == nil || path.Depth() < sharedDepth || e.Seeds.Depth < sharedDepth {
		return e.owner
	}
	return int(sim.Scramble(uint64(path)+1)%uint64(e.Shard.Of)) == e.Shard.Index-1
}

// try makes one run, and adds it to made if it passes and may have children.
func (e *enumeration) try(w *worker, mine *share, path enumerate.Path, plan *faults.Plan, made *[]node) error {
	counts := e.counts(path)
	if !counts { // it is run only to find its children
		mine = new(share)
		mine.Lock()
	}
	return w.try(mine, uint64(path), plan, w.reruns(uint64(path)), func(o *outcome) error {
		o.breaches = nil // counts and limits are about the whole workload
		cost := o.history.Steps + eventCost*int64(len(o.history.Events))
		if plan.IsLong() {
			e.longCost.Add(cost)
			e.longRuns.Add(1)
		}
		if e.job.tree.Expands(path) && (e.Seeds.Depth == DefaultDepth || path.Depth() < e.Seeds.Depth) {
			e.keep(w, node{path: path, plan: *plan, cost: cost}, o, made)
		}
		if !counts {
			return nil
		}
		e.runs.Add(1)
		if e.job.tree.IsRace(path) {
			e.races.Add(1)
		}
		return mine.addRun(result.Finding{Enumerated: 1, FirstEnumerated: uint64(path), FirstSeed: uint64(path)}, o)
	})
}

// keep adds a run to made, unless it has failed in a way that is not allowed, or is past the depth and has reached nothing new.
func (e *enumeration) keep(w *worker, n node, o *outcome, made *[]node) {
	for found := range o.violations {
		// A known bug that needs no fault would otherwise leave nothing to enumerate.
		known := n.path.Depth() == 0 && e.terms.Standing(found.kind, found.cause) == result.Expected
		if !known && !e.terms.Allows(found.kind, found.cause) {
			return
		}
	}
	reach := func(s aim.Signature) {
		if !e.seen[s] && !slices.Contains(n.news, s) {
			n.news = append(n.news, s)
		}
	}
	for _, step := range w.reader.Read(o.history, &n.plan) {
		reach(step.Signature)
	}
	for statement, reached := range o.history.Reached {
		if reached {
			reach(aim.Signature(statement))
		}
	}
	reach(aim.Signature(sim.Scramble(uint64(o.verdict.Probes))))
	if n.path.Depth() < e.Seeds.Depth || len(n.news) > 0 {
		n.course = e.job.tree.Course(n.path, &n.plan, &w.reader)
		*made = append(*made, n)
	}
}

// eachFamily runs each parent again, to list its children.
func (e *enumeration) eachFamily(parents []node, do func(w *worker, mine *share, i int, family enumerate.Family) error) error {
	return e.each(len(parents), func(w *worker, mine *share, i int) error {
		parent := &parents[i]
		mine.Unlock()
		h, err := w.runPath(parent.path, &parent.plan)
		mine.Lock()
		if err != nil {
			return w.note(&mine.Tally, uint64(parent.path), err)
		}
		w.reader.Read(h, &parent.plan)
		return do(w, mine, i, e.job.tree.Children(parent.path, &parent.plan, &w.reader))
	})
}

// each hands the numbers below n to the workers. Its error is that of the lowest which has one.
func (e *enumeration) each(n int, do func(w *worker, mine *share, i int) error) error {
	s, errs := sweep{span: span{count: int64(n)}}, make([]error, n)
	runaway := e.run(min(len(e.shares), n), func(i int, w *worker) {
		mine := &e.shares[i]
		mine.Lock()
		defer mine.Unlock()
		for next, ok := s.take(e.ctx); ok; next, ok = s.take(e.ctx) {
			if errs[next] = do(w, mine, int(next)); errs[next] != nil {
				s.halted.Store(true)
			}
		}
	}, func() {})
	s.halted.Store(true) // the watchdog may leave workers behind
	if runaway != nil {
		return runaway
	}
	return cmp.Or(errs...)
}
