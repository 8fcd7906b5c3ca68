// Package draw makes plans from seeds.
package draw

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/aim"
	"github.com/rmqsim/rmqsim/sim"
)

// Source draws the plans of one scenario.
type Source struct {
	*aim.Rules
	// Orders is what faults are aimed at. With none, they only come at random times.
	Orders []Order
}

// Plan is that of a Source which aims at nothing. It is for scenarios with no drawn faults; see enumerate.NewSource.
func Plan(spec *app.Spec, policy *faults.Policy, seed uint64) faults.Plan {
	return (&Source{Rules: aim.NewRules(spec, policy)}).Plan(seed)
}

// One seed in longOneIn has a long fault.
const longOneIn = 8

// Plan makes the plan of a seed: the scripted faults, and then drawn ones.
//
// It is swarm testing. Each seed first leaves out some kinds of fault, so that no
// kind is always there to mask another.
func (s *Source) Plan(seed uint64) faults.Plan {
	spec, policy := s.Spec, s.Policy
	plan := faults.Plan{
		Seed: seed, Timing: drawTiming(spec, policy, seed), Linger: linger(s.Rules, seed), Pace: pace(s.Rules),
		Faults: append([]faults.Fault{}, policy.Script...),
	}
	if policy.Mix == faults.None {
		return plan
	}
	plan.Faults = slices.Grow(plan.Faults, 8)
	d := drawer{Rand: sim.NewRand(seed, "faults"), Source: s, plan: &plan}
	d.swarm()
	for range 1 + d.Below(3) + min(spec.Requests()/1000, 20) {
		d.followOrder()
	}
	for range d.Below(3) {
		d.strikeAnywhere()
	}
	if spec.Background > 0 && (plan.Linger > 0 || d.Percent(30)) {
		d.followJob()
	}
	d.buildBacklog()
	if policy.Mix == faults.Chosen {
		d.takeTurn(policy.Kinds[seed%uint64(len(policy.Kinds))])
	}
	if len(plan.Faults) == len(policy.Script) {
		d.strikeAnywhere()
	}
	if seed%longOneIn == 0 && !policy.OnlyShort && len(plan.Faults) > len(policy.Script) {
		d.prolong(&plan.Faults[len(policy.Script)+d.Below(len(plan.Faults)-len(policy.Script))])
	}
	return plan
}

type drawer struct {
	sim.Rand
	*Source
	plan  *faults.Plan
	kinds []faults.Kind
}

func (d *drawer) swarm() {
	keep := []int{50, 75, 100}[d.Below(3)]
	d.kinds = make([]faults.Kind, 0, len(faults.Kinds))
	for _, kind := range faults.Kinds {
		if d.Allows(kind.Kind) && (d.Percent(keep) || d.Policy.Mix == faults.Chosen && d.Percent(50)) {
			d.kinds = append(d.kinds, kind.Kind)
		}
	}
}

// takeTurn adds a fault of that kind if there is none, so that a few seeds try every chosen kind.
func (d *drawer) takeTurn(kind faults.Kind) {
	if !slices.ContainsFunc(d.plan.Faults, func(f faults.Fault) bool { return f.Do == kind }) && d.Allows(kind) {
		d.kinds = []faults.Kind{kind}
		d.strikeAnywhere()
	}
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

// strikeAnywhere adds a fault at a time, most often while the workload runs.
func (d *drawer) strikeAnywhere() {
	if len(d.kinds) == 0 {
		return
	}
	f := faults.Fault{Do: d.kinds[d.Below(len(d.kinds))]}
	latest := d.Spec.LastRequest() + d.Policy.Window
	if d.Percent(75) {
		latest = min(latest, d.Spec.LastRequest()+2*time.Second)
	}
	f.At.Time = d.Between(0, latest).Truncate(time.Millisecond)
	service := &d.Spec.Services[d.Below(len(d.Spec.Services))]
	isThere := func(sort faults.Traits) bool { return f.Do.Has(sort) && (sort != faults.OnRedis || d.Spec.Uses.Redis) }
	sorts := []faults.Traits{faults.OnService, faults.OnService, faults.OnBroker, faults.OnMySQL, faults.OnRedis}
	if d.Spec.Cluster != nil {
		sorts = append(sorts, faults.OnBroker, faults.OnBroker, faults.OnCoordinator)
	}
	switch sort, _ := choose(d, sorts, isThere); {
	case d.Spec.Cluster != nil && sort&(faults.OnBroker|faults.OnCoordinator) != 0:
		d.strikeServer(&f, sort)
	case sort == faults.OnRedis:
		f.Target = history.RedisServer
	case sort == faults.OnBroker:
		f.Target = history.Broker
	case sort == faults.OnMySQL && service.Database != "" && d.Percent(75):
		f.Target = history.MySQLFor(service.Database)
	case sort == faults.OnMySQL:
		f.Target = history.MySQL
	case d.Percent(25):
		f.Target = service.Name
	default:
		f.Target = service.InstanceName(d.Below(service.Instances))
	}
	d.add(f)
}

// strikeServer aims f at one of a cluster's machines, and perhaps at one of its links.
func (d *drawer) strikeServer(f *faults.Fault, sort faults.Traits) {
	layout := d.Spec.Cluster
	brokers := layout.Brokers()
	coordinators := slices.Concat(layout.Machines()[len(brokers):], []string{history.NameServer})
	if sort == faults.OnCoordinator {
		f.Target = coordinators[d.Below(len(coordinators))]
		return
	}
	group := layout.Groups[d.Below(len(layout.Groups))].Replicas
	f.Target = group[d.Below(len(group))].Name
	if f.Do.Has(faults.Linked) && d.Percent(60) {
		for i := range group {
			coordinators = append(coordinators, group[i].Name)
		}
		f.Peer, _ = choose(d, coordinators, func(peer string) bool { return peer != f.Target })
	}
}

func (d *drawer) isService(target string) bool {
	name, _, _ := strings.Cut(target, "/")
	return d.Spec.ServiceIndex(name) >= 0
}

// longestRedisLag is how far behind a replica may be and still be promoted.
const longestRedisLag = 10 * time.Second

// add gives f its lengths and its peer. All in all it lasts at most MaxOutage.
func (d *drawer) add(f faults.Fault) {
	f.Drawn, f.For, f.By, f.Restart = true, 0, 0, 0
	traits, length := f.Do.Traits(), d.outage()
	switch {
	case traits&faults.Restarts != 0:
		f.Restart = length
	case traits&faults.Lasts != 0, traits&faults.Trap != 0 && d.Percent(20):
		f.For, f.Step = length, 0
	}
	switch {
	case f.Do == faults.ClockSkew:
		f.By = d.outage() * time.Duration(1-2*d.Below(2))
	case f.Do == faults.ReplicaLag:
		f.By = f.For
	case f.Do == faults.RedisFailover: // back past the write that it is aimed at
		f.By = f.After + d.scaled(time.Millisecond, longestRedisLag)
	case traits&faults.Sized != 0 && f.For > 0:
		f.By = max(d.scaled(time.Millisecond, f.For/2), 1)
		f.For = max(f.For-f.By, 1)
	case traits&(faults.Sized|faults.MaybeSized) != 0 && f.For == 0:
		f.By = length
	}
	if traits&faults.Linked != 0 && d.isService(f.Target) {
		peers := []string{"", history.Broker, history.Broker, history.MySQL}
		if d.Spec.Cluster != nil {
			peers = append(peers, history.NameServer)
		}
		f.Peer = peers[d.Below(len(peers))]
	}
	f.OneWay = f.Do == faults.Partition && d.Percent(25)
	d.plan.Faults = append(d.plan.Faults, f)
}

// outage draws a length: often a blip, and often long enough for a check to come.
func (d *drawer) outage() time.Duration {
	longest := d.Policy.MaxOutage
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

// prolong makes a fault last, or come again, far longer than a design must ride out.
func (d *drawer) prolong(f *faults.Fault) {
	longest := d.LongestOf(f)
	switch length := d.scaled(d.Outage, longest); {
	case f.Do.Has(faults.Trap) && f.Length() == 0 && f.At.Event != history.Begin:
		f.Times = 2 + d.Below(max(d.MostChecks, d.MostRetries)+1)
	case longest <= d.Outage:
		return
	case f.Restart > 0:
		f.Restart = length
	case f.Do == faults.ReplicaLag:
		f.For, f.By = length, length
	case f.For > 0:
		f.For = length
	case f.By > 0:
		f.By = length
	default:
		return
	}
	f.Long = true
}
