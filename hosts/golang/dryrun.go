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

// A dry run watches tickers for dryRunTime, or until they have made dryRunCalls.
const (
	dryRunTime  = 2 * time.Hour
	dryRunCalls = 20_000
)

var errSeenEnough = errors.New("the dry run has seen enough")

// dryRun is what a run with no broker and no faults shows of the code: its
// clients, what else it uses, and how long its tickers take. A nil dryRun notes
// and watches nothing.
type dryRun struct {
	inventories map[string]*mq.Inventory // by service
	boots       map[string]error         // how each service's last boot ended

	lastCall map[source.Position]time.Duration
	calls    int
	watched  time.Duration // for how long those were counted
	period   time.Duration

	mu   sync.Mutex
	uses app.Dependencies
}

// NewProgram makes a dry run of a test's code, and makes its scenario.
func NewProgram(t *testing.T, name string, build func(*Definition), o scenarios.Options) (*Program, error) {
	p := &Program{Bubbles: &lockstep.Runner{T: t, Date: o.DateSet()}, build: build}
	var b Definition
	if err := p.Bubbles.Run(func(*lockstep.Loop) error { build(&b); return b.check() }); err != nil {
		return nil, err
	}
	r, err := p.makeDryRun(name, &b)
	if err != nil {
		return nil, err
	}
	if err := r.check(&b); err != nil {
		return nil, err
	}
	if err := p.load(name, &b, b.document(r), o); err != nil {
		return nil, err
	}
	p.Scenario.Spec.Uses, p.period, p.dryRun = r.uses, r.period, nil
	r.complete(p.Scenario)
	return p, nil
}

func (p *Program) makeDryRun(name string, b *Definition) (*dryRun, error) {
	r := &dryRun{inventories: map[string]*mq.Inventory{}, boots: map[string]error{}, lastCall: map[source.Position]time.Duration{}, watched: dryRunTime}
	for _, service := range b.Services {
		r.inventories[service.Name] = &mq.Inventory{}
	}
	if err := p.load(name, b, b.document(r), scenarios.Options{Set: []string{"faults.random=none", "timing.scan_phase=1s"}, Date: p.Bubbles.Date}); err != nil {
		return nil, err
	}
	spec := p.Scenario.Spec
	spec.Settle, spec.Invariants, p.period, p.dryRun = dryRunTime, nil, dryRunTime, r
	for i := range spec.Services {
		spec.Services[i].Instances = 1
	}
	_, err := p.NewSimulator(p.Scenario).Run(new(draw.Plan(spec, &p.Scenario.Faults, 1)), cluster.Options{})
	if errors.Is(err, errSeenEnough) {
		err = nil
	}
	return r, err
}

func (p *Program) load(name string, b *Definition, root *document.Node, o scenarios.Options) (err error) {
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
	return b.matches(p.Scenario.Spec, p.dryRun)
}

// complete adds what a scenario file has no words for.
func (r *dryRun) complete(s *scenarios.Scenario) {
	s.UsesChance = true
	s.Spec.Profile.ResendsOnSendBack = mq.ChecksSendBack()
	instances := 1
	for _, service := range s.Spec.Services {
		inventory := r.inventories[service.Name]
		instances = max(instances, service.Instances)
		s.Spec.Uses.Immunity = s.Spec.Uses.Immunity || inventory.Immunity
		for i := range service.Producers {
			service.Producers[i].Place = inventory.Producers[i].Place
		}
	}
	if r.calls > 0 {
		s.Spec.Background = r.watched / time.Duration(r.calls*instances)
	}
}

func (r *dryRun) use(more app.Dependencies) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.uses.Calls, r.uses.Replica = r.uses.Calls || more.Calls, r.uses.Replica || more.Replica
	r.uses.Redis = r.uses.Redis || more.Redis
}

func (r *dryRun) noteBoot(service string, err error) {
	if r != nil && !errors.Is(err, app.ErrKilled) {
		r.boots[service] = err
	}
}

// watch takes the period to be the longest that any line waits to make its next call.
func (r *dryRun) watch(loop *lockstep.Loop) {
	if r == nil {
		return
	}
	loop.Locates = true
	loop.OnBackground = func(where source.Position, since, now time.Duration) error {
		const margin = time.Second
		r.period, r.lastCall[where] = max(r.period, now-max(since, r.lastCall[where])+margin), now
		if r.calls++; r.calls > dryRunCalls {
			r.watched = max(now, time.Second)
			return errSeenEnough
		}
		return nil
	}
}
