// Package draw makes plans from seeds.
package draw

import (
	"cmp"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/sim"
)

// Plan makes the plan of a seed: the scripted faults, and then drawn ones.
//
// It is swarm testing. Each seed first leaves out some kinds of fault and sets its
// own rate for each stage, so that no kind is always there to mask another.
func Plan(spec *app.Spec, policy *faults.Policy, seed uint64) faults.Plan {
	plan := faults.Plan{
		Seed: seed, Timing: drawTiming(spec, policy, seed), Linger: linger(spec, policy, seed),
		Faults: append(make([]faults.Fault, 0, len(policy.Script)+8), policy.Script...),
	}
	if policy.Mix == faults.None {
		return plan
	}
	d := drawer{Rand: sim.NewRand(seed, "faults"), spec: spec, policy: policy, plan: &plan}
	for i := range spec.Services {
		d.transactional = d.transactional || slices.ContainsFunc(spec.Services[i].Producers, func(p app.Producer) bool { return p.Transactional })
	}
	d.swarm()
	for range 1 + d.Below(3) + min(d.requests()/1000, 20) {
		d.followOrder()
	}
	for range d.Below(3) {
		d.strikeAnywhere()
	}
	if spec.Background > 0 && (plan.Linger > 0 || d.Percent(30)) {
		d.followJob()
	}
	if policy.Mix == faults.Chosen {
		d.takeTurn(policy.Kinds[seed%uint64(len(policy.Kinds))])
	}
	if len(plan.Faults) == len(policy.Script) {
		d.strikeAnywhere()
	}
	return plan
}

// followUp is how often, in percent, a fault at one stage is followed by one at
// the next. Many steps, such as a check, are reached only after a fault.
const followUp = 70

type drawer struct {
	sim.Rand
	spec          *app.Spec
	policy        *faults.Policy
	plan          *faults.Plan
	kinds         []faults.Kind
	rates         [len(stages)]int
	transactional bool // some producer is
}

func (d *drawer) swarm() {
	keep := []int{50, 75, 100}[d.Below(3)]
	d.kinds = make([]faults.Kind, 0, len(faults.Kinds))
	for _, kind := range faults.Kinds {
		if d.allows(kind.Kind) && (d.Percent(keep) || d.policy.Mix == faults.Chosen && d.Percent(50)) {
			d.kinds = append(d.kinds, kind.Kind)
		}
	}
	for i := range d.rates {
		d.rates[i] = []int{0, 0, 25, 75}[d.Below(4)]
	}
}

func (d *drawer) allows(kind faults.Kind) bool {
	if d.policy.Mix == faults.Chosen && !slices.Contains(d.policy.Kinds, kind) {
		return false
	}
	switch uses := d.spec.Uses; kind {
	case faults.RedisError, faults.RedisTimeout:
		return uses.Redis
	case faults.CallError, faults.CallTimeout:
		return uses.Calls
	case faults.ReplicaLag:
		return uses.Replica
	case faults.Unregistered:
		return d.transactional
	}
	return !kind.Has(faults.OnlyHarsh) || d.policy.Mix != faults.Standard
}

func (d *drawer) requests() int {
	count := 0
	for i := range d.spec.Workload {
		count += len(d.spec.Workload[i].Keys)
	}
	return count
}

// followOrder aims faults at the stages of one order. The last request is a
// favourite, as no later traffic covers up what happens to it.
func (d *drawer) followOrder() {
	if len(d.spec.Workload) == 0 {
		return
	}
	load := &d.spec.Workload[d.Below(len(d.spec.Workload))]
	index := d.Below(len(load.Keys))
	if d.Percent(20) {
		index = len(load.Keys) - 1
	}
	hit := false
	for stage, aims := range stages {
		rate := d.rates[stage]
		if hit {
			rate = max(rate, followUp)
		}
		var a aim
		if hit = d.Percent(rate); hit {
			a, hit = choose(d, aims, d.mayAim)
		}
		if hit {
			step, _ := choose(d, a.steps, d.reaches)
			d.aimAt(a, step, load, index)
		}
	}
}

// takeTurn adds a fault of that kind if there is none, so that a few seeds try every chosen kind.
func (d *drawer) takeTurn(kind faults.Kind) {
	if !slices.ContainsFunc(d.plan.Faults, func(f faults.Fault) bool { return f.Do == kind }) && d.allows(kind) {
		d.kinds = []faults.Kind{kind}
		d.strikeAnywhere()
	}
}

// followJob aims a fault at one of the changes that a job makes.
func (d *drawer) followJob() {
	a, found := choose(d, jobAims, d.mayAim)
	if !found {
		return
	}
	s, _ := choose(d, a.steps, d.reaches)
	f := faults.Fault{Do: a.do, At: faults.Trigger{Event: s.event}, Background: true}
	if nth := 1 + d.Below(s.times<<d.Below(3)); nth > 1 {
		f.Nth = nth
	}
	service, _ := choose(d, d.spec.Services, func(s app.Service) bool { return len(s.Jobs) > 0 || s.StartsClients })
	f.Target = service.Name
	d.add(f)
}

func (d *drawer) mayAim(a aim) bool {
	return slices.Contains(d.kinds, a.do) && slices.ContainsFunc(a.steps, d.reaches)
}

// choose draws one of the items that are fit.
func choose[T any](d *drawer, items []T, fit func(T) bool) (chosen T, found bool) {
	count := 0
	for _, item := range items {
		if fit(item) {
			if count++; d.Below(count) == 0 {
				chosen = item
			}
		}
	}
	return chosen, count > 0
}

// reaches reports whether the application may ever take that step.
func (d *drawer) reaches(s step) bool {
	switch uses := d.spec.Uses; s.event {
	case history.Redis:
		return uses.Redis
	case history.CallDone:
		return uses.Calls
	case history.Immune:
		return uses.Immunity
	case history.HalfSent, history.HalfStored, history.LocalBegin, history.LocalCommit, history.LocalRollback,
		history.LocalAnswer, history.EndSent, history.Committed,
		history.HalfCopied, history.CheckSent, history.Check, history.CheckAnswer:
		return d.transactional
	default:
		return true
	}
}

func (d *drawer) aimAt(a aim, s step, load *app.Load, index int) {
	f := faults.Fault{Do: a.do, At: faults.Trigger{Event: s.event}, Key: load.Keys[index]}
	if !d.pickTarget(&f, a.on, load) {
		return
	}
	occurrences := s.times * d.turns(f.Target, a.on)
	if d.Percent(15) { // by count alone, for work that goes under another key or none
		f.Key, occurrences = "", s.times*(index+1)
	} else if d.Percent(15) { // a later try
		occurrences <<= 1 + d.Below(4)
	}
	if nth := 1 + d.Below(occurrences); nth > 1 {
		f.Nth = nth
	}
	if !f.Do.Has(faults.Trap) && d.Percent(15) {
		f.After = d.scaled(time.Millisecond, 10*time.Second)
	}
	d.add(f)
}

// turns is how many listeners and handlers of the target may work on one order, if it consumes.
func (d *drawer) turns(target string, on side) int {
	i := slices.IndexFunc(d.spec.Services, func(s app.Service) bool { return s.Name == target })
	if on != consumers || i < 0 {
		return 1
	}
	return len(d.spec.Services[i].Consumers) + min(len(d.spec.Services[i].Producers), 1)
}

func (d *drawer) pickTarget(f *faults.Fault, on side, load *app.Load) bool {
	switch on {
	case theBroker:
		f.Target = history.Broker
	case theDatabase:
		f.Target = history.MySQL
	case producers, consumers:
		service, found := choose(d, d.spec.Services, func(s app.Service) bool {
			return on == producers && len(s.Producers) > 0 || on == consumers && len(s.Consumers) > 0
		})
		if on == producers && (!found || d.Percent(75)) {
			service, found = d.spec.Services[load.Service], true
		}
		f.Target = service.Name
		// As in a deployment, or when a rack goes.
		f.All = service.Instances > 1 && !f.Do.Has(faults.Trap) && d.Percent(25)
		return found
	case anyone, workers:
	}
	return true
}

// strikeAnywhere adds a fault at a time, most often while the workload runs.
func (d *drawer) strikeAnywhere() {
	if len(d.kinds) == 0 {
		return
	}
	f := faults.Fault{Do: d.kinds[d.Below(len(d.kinds))]}
	latest := d.spec.LastRequest() + d.policy.Window
	if d.Percent(75) {
		latest = min(latest, d.spec.LastRequest()+2*time.Second)
	}
	f.At.Time = d.Between(0, latest).Truncate(time.Millisecond)
	service := &d.spec.Services[d.Below(len(d.spec.Services))]
	switch sort, _ := choose(d, []faults.Traits{faults.OnService, faults.OnService, faults.OnBroker, faults.OnMySQL}, f.Do.Has); {
	case sort == faults.OnBroker:
		f.Target = history.Broker
	case sort == faults.OnMySQL:
		f.Target = history.MySQL
	case d.Percent(25):
		f.Target = service.Name
	default:
		f.Target = service.InstanceName(d.Below(service.Instances))
	}
	d.add(f)
}

// add gives f its lengths and its peer. All in all it lasts at most MaxOutage.
func (d *drawer) add(f faults.Fault) {
	f.Drawn = true
	traits, length := f.Do.Traits(), d.outage()
	switch {
	case traits&faults.Restarts != 0:
		f.Restart = length
	case traits&faults.Lasts != 0, traits&faults.Trap != 0 && d.Percent(20):
		f.For = length
	}
	switch {
	case f.Do == faults.ClockSkew:
		f.By = d.outage() * time.Duration(1-2*d.Below(2))
	case f.Do == faults.ReplicaLag:
		f.By = f.For
	case traits&faults.Sized != 0 && f.For > 0:
		f.By = max(d.scaled(time.Millisecond, f.For/2), 1)
		f.For = max(f.For-f.By, 1)
	case traits&(faults.Sized|faults.MaybeSized) != 0 && f.For == 0:
		f.By = length
	}
	if traits&faults.Linked != 0 && f.Target != history.Broker && f.Target != history.MySQL {
		f.Peer = []string{"", history.Broker, history.Broker, history.MySQL}[d.Below(4)]
	}
	f.OneWay = f.Do == faults.Partition && d.Percent(25)
	d.plan.Faults = append(d.plan.Faults, f)
}

// outage draws a length: often a blip, and often long enough for a check to come.
func (d *drawer) outage() time.Duration {
	longest := d.policy.MaxOutage
	if d.Percent(40) {
		return d.scaled(min(100*time.Millisecond, longest), longest)
	}
	return cmp.Or(d.Between(longest/4, longest).Truncate(100*time.Millisecond), longest)
}

func (d *drawer) scaled(low, high time.Duration) time.Duration { return scaled(&d.Rand, low, high) }

// scaled draws a multiple of low, up to high, with each doubling as likely as the next.
func scaled(r *sim.Rand, low, high time.Duration) time.Duration {
	if high <= low {
		return high
	}
	doublings := 1
	for low<<doublings <= high {
		doublings++
	}
	from := low << r.Below(doublings)
	return r.Between(from, min(2*from, high)).Truncate(low)
}

// Faultless is the plan of a run in which nothing goes wrong.
func Faultless(spec *app.Spec, policy *faults.Policy) faults.Plan {
	return faults.Plan{Seed: 1, Timing: drawTiming(spec, &faults.Policy{Mix: faults.None, Timing: pinPhase(policy.Timing, spec)}, 1)}
}

func pinPhase(t faults.Timing, spec *app.Spec) faults.Timing {
	t.ScanPhase = cmp.Or(t.ScanPhase, spec.Broker.TransactionCheckInterval.Duration())
	return t
}
