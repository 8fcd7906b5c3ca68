package guest

import (
	"errors"
	"sync"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/scenarios"
)

// A dry run watches tickers for dryRunTime, or until they have made dryRunCalls.
const (
	dryRunTime  = 2 * time.Hour
	dryRunCalls = 20_000
)

// margin is the time that a tick gets to do its work.
const margin = time.Second

var errSeenEnough = errors.New("the dry run has seen enough")

// DryRun is what a run with no broker and no faults shows of the code: its
// clients, what else it uses, and how long its tickers take.
type DryRun struct {
	Inventories map[string]*Inventory // by service
	// HasBroker says that the clients which earlier dry runs have listed are to be started.
	HasBroker bool
	boots     map[string]error // how each service's last boot ended

	lastCall map[Position]time.Duration
	calls    int
	watched  time.Duration // for how long those were counted
	period   time.Duration
	polls    bool // some of that work goes on for good

	mu   sync.Mutex
	uses app.Dependencies
}

func newDryRun(b *Definition) *DryRun {
	r := &DryRun{Inventories: map[string]*Inventory{}, boots: map[string]error{}, lastCall: map[Position]time.Duration{}, watched: dryRunTime}
	for _, service := range b.Services {
		r.Inventories[service.Name] = &Inventory{}
	}
	return r
}

// complete adds what a scenario file has no words for.
func (r *DryRun) complete(s *scenarios.Scenario) {
	s.UsesChance, s.Spec.GuestPolls = true, r.polls
	instances := 1
	for _, service := range s.Spec.Services {
		inventory := r.Inventories[service.Name]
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

func (r *DryRun) use(more app.Dependencies) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.uses.Calls, r.uses.Replica = r.uses.Calls || more.Calls, r.uses.Replica || more.Replica
	r.uses.Redis = r.uses.Redis || more.Redis
}

// NoteBoot hears how a boot ended. A nil DryRun notes nothing.
func (r *DryRun) NoteBoot(service string, err error) {
	if r != nil && !errors.Is(err, app.ErrKilled) {
		r.boots[service] = err
	}
}

func (r *DryRun) subscriptions() (count int) {
	for _, inventory := range r.Inventories {
		count += len(inventory.Consumers)
	}
	return count
}

// AllBooted reports whether each service has got to the end of a boot.
func (r *DryRun) AllBooted() bool { return r != nil && len(r.boots) == len(r.Inventories) }

// NotePeriod hears of a ticker that is due after d, and may have made no call yet.
func (r *DryRun) NotePeriod(d time.Duration) { r.period, r.polls = max(r.period, d+margin), true }

// NoteBackground hears of a call by code that has outlived the handler or the boot that started
// it, which ended at since. The period is the longest that any line waits to make its next call.
// An error ends the run.
func (r *DryRun) NoteBackground(where Position, since, now time.Duration) error {
	r.period, r.lastCall[where] = max(r.period, now-max(since, r.lastCall[where])+margin), now
	r.calls++
	r.polls = r.polls || now > dryRunTime/2
	if r.calls > dryRunCalls {
		r.watched, r.polls = max(now, time.Second), true
		return errSeenEnough
	}
	return nil
}
