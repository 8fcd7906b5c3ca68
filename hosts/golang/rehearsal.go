package golang

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/rmqsim/rmqsim/hosts/golang/lockstep"
	"github.com/rmqsim/rmqsim/hosts/golang/mq"
	"github.com/rmqsim/rmqsim/hosts/golang/source"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/scenarios/document"
	"github.com/rmqsim/rmqsim/search/draw"
)

// A rehearsal watches tickers for rehearsalTime, or until they have made rehearsalCalls.
const (
	rehearsalTime  = 2 * time.Hour
	rehearsalCalls = 20_000
)

var errSeenEnough = errors.New("the rehearsal has seen enough")

// rehearsal is what a run with no broker and no faults shows of the code: its
// clients, what else it uses, and how long its tickers take. A nil rehearsal notes
// and watches nothing.
type rehearsal struct {
	rosters map[string]*mq.Roster // by service
	boots   map[string]error      // how each service's last boot ended

	lastCall map[source.Position]time.Duration
	calls    int
	watched  time.Duration // for how long those were counted
	period   time.Duration

	mu   sync.Mutex
	uses app.Dependencies
}

// Produce rehearses a test's code, and makes its scenario.
func Produce(t *testing.T, name string, build func(*Blueprint), o scenarios.Options) (*Production, error) {
	p := &Production{Theatre: &lockstep.Theatre{T: t}, build: build}
	var b Blueprint
	if err := p.Theatre.Run(func(*lockstep.Loop) error { build(&b); return b.check() }); err != nil {
		return nil, err
	}
	r, err := p.rehearse(name, &b)
	if err != nil {
		return nil, err
	}
	if err := r.check(&b); err != nil {
		return nil, err
	}
	if err := p.load(name, &b, b.document(r), o); err != nil {
		return nil, err
	}
	p.Scenario.Spec.Uses, p.period, p.rehearsal = r.uses, r.period, nil
	r.complete(p.Scenario)
	return p, nil
}

func (p *Production) rehearse(name string, b *Blueprint) (*rehearsal, error) {
	r := &rehearsal{rosters: map[string]*mq.Roster{}, boots: map[string]error{}, lastCall: map[source.Position]time.Duration{}, watched: rehearsalTime}
	for _, service := range b.Services {
		r.rosters[service.Name] = &mq.Roster{}
	}
	if err := p.load(name, b, b.document(r), scenarios.Options{Set: []string{"faults.random=none", "timing.scan_phase=1s"}}); err != nil {
		return nil, err
	}
	spec := p.Scenario.Spec
	spec.Settle, spec.Invariants, p.period, p.rehearsal = rehearsalTime, nil, rehearsalTime, r
	for i := range spec.Services {
		spec.Services[i].Instances = 1
	}
	_, err := p.NewSimulator(p.Scenario).Run(new(draw.Plan(spec, &p.Scenario.Faults, 1)), cluster.Options{})
	if errors.Is(err, errSeenEnough) {
		err = nil
	}
	return r, err
}

func (p *Production) load(name string, b *Blueprint, root *document.Node, o scenarios.Options) (err error) {
	if p.Scenario, err = scenarios.Hosted(name, root, o); err != nil {
		return err
	}
	p.handlers = nil
	for _, load := range root.Get("workload").Items() {
		if load.Get("run") == nil {
			return load.Errorf("a workload needs run, the name of its handler")
		}
		p.handlers = append(p.handlers, load.Get("run").Text)
	}
	for i := range p.Scenario.Spec.Services {
		p.Scenario.Spec.Services[i].StartsClients = true
	}
	return b.matches(p.Scenario.Spec, p.rehearsal)
}

// complete adds what a scenario file has no words for.
func (r *rehearsal) complete(s *scenarios.Scenario) {
	s.UsesChance = true
	s.Spec.Profile.ResendsOnSendBack = mq.ChecksSendBack()
	instances := 1
	for _, service := range s.Spec.Services {
		roster := r.rosters[service.Name]
		instances = max(instances, service.Instances)
		s.Spec.Uses.Immunity = s.Spec.Uses.Immunity || roster.Immunity
		for i := range service.Producers {
			service.Producers[i].Place = roster.Producers[i].Place
		}
	}
	if r.calls > 0 {
		s.Spec.Background = r.watched / time.Duration(r.calls*instances)
	}
}

func (r *rehearsal) use(more app.Dependencies) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.uses.Calls, r.uses.Replica = r.uses.Calls || more.Calls, r.uses.Replica || more.Replica
}

func (r *rehearsal) noteBoot(service string, err error) {
	if r != nil && !errors.Is(err, app.ErrKilled) {
		r.boots[service] = err
	}
}

// watch takes the period to be the longest that any line waits to make its next call.
func (r *rehearsal) watch(loop *lockstep.Loop) {
	if r == nil {
		return
	}
	loop.Locates = true
	loop.OnBackground = func(where source.Position, since, now time.Duration) error {
		const margin = time.Second
		r.period, r.lastCall[where] = max(r.period, now-max(since, r.lastCall[where])+margin), now
		if r.calls++; r.calls > rehearsalCalls {
			r.watched = max(now, time.Second)
			return errSeenEnough
		}
		return nil
	}
}
