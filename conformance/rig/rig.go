// Package rig runs a scenario on the real stack and records its history.
//
// The application runs in this process, on real MySQL. Each instance's clients run in a child process
// (package bridge), and all connections pass through proxies. Broker events are read from the wire, the commit logs and
// the brokers' own logs; none is inferred from the model. Redis and remote services are stand-ins, and the
// linearizability of rows is not recorded.
package rig

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/conformance/stack"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/harness"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/redis"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/scenarios"
)

// Stack is what a run stands on. The caller is inside the namespaces of stack.Enter, whose end is what
// stops the servers and clients that a run leaves.
type Stack struct {
	RocketMQ stack.Installation
	Scratch  string
	// MySQL is a database that holds the scenario's schema.
	MySQL *sql.DB
	// GoClient returns a command that runs bridge.ServeGo.
	GoClient func(nameServers string) *exec.Cmd
	// Limit is the real time after which a run with work still pending is given up.
	Limit time.Duration
	// Log gets what the servers print, and when the run began.
	Log io.Writer
}

// run is the state of one run. Whoever touches it holds mu, the application included, which gives it up
// only while it waits. So the application's calls take turns as they do in the simulator.
type run struct {
	Stack
	spec *app.Spec
	app  app.Application
	plan *faults.Plan

	mu        sync.Mutex
	h         *history.History
	zero      time.Time // unset until the run begins
	over      bool
	failure   error
	chance    *rand.Rand
	redis     *redis.Store
	truthConn *sql.Conn

	harness    *harness.Harness
	failpoints world.Failpoints
	watchers   map[history.Kind][]func(history.Seq)
	version    uint64        // how many events have changed something
	changedAt  time.Duration // the last of them

	machines    []*machine
	routes      []*route
	servers     []*server
	brokers     []*broker
	nameServers string               // their addresses
	records     map[identity]*record // nil for an op
	checks      map[identity]*record // by that of the message in the check, which is a mix of the half and its copy
	consumed    map[position]int64   // the offsets that the clients have committed

	instances []*instance
	remote    *process
	sends     []*send
	threads   int32
	working   int             // timers and threads that the run must wait for
	timers    []time.Duration // when each that has not fired is due
}

// Run returns the history of the scenario under the plan. The plan's scan phase is met by choosing when
// to begin, and any op phase by a broker that has ended a transaction before. Latencies are the machine's own.
func Run(on Stack, s *scenarios.Scenario, plan *faults.Plan) (*history.History, error) {
	if err := Refusal(s.Spec, plan); err != nil {
		return nil, err
	}
	r := &run{
		Stack: on, spec: s.Spec, app: s.NewApplication(), plan: plan,
		h: history.New(s.Spec.Facts()), chance: rand.New(rand.NewPCG(plan.Seed, 0)), redis: redis.New(s.Spec.Date),
		records: map[identity]*record{}, checks: map[identity]*record{}, consumed: map[position]int64{},
		watchers: map[history.Kind][]func(history.Seq){}, remote: newProcess(&instance{machine: &machine{name: history.Remote}}),
	}
	r.harness = harness.New(r.spec, r.app)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	r.begin()
	err := r.settle()
	r.over = true
	return r.h.Clone(), err
}

// prepare starts all that is slow to start, and returns at the run's time zero.
func (r *run) prepare() (err error) {
	if r.truthConn, err = r.MySQL.Conn(context.Background()); err != nil {
		return err
	}
	for _, step := range []func() error{r.startServers, r.prepareInstances, r.ageOpBatch, r.alignScans, r.awaitScanPhase, r.awaitSlot} {
		if err := errors.Join(step(), r.failure); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) begin() {
	r.zero = time.Now().Truncate(time.Millisecond)
	fmt.Fprintln(r.Log, r.zero.Format("15:04:05.000"), "the run begins")
	r.harness.Begin(harness.Setup{
		System: r, History: r.h, State: committedState{r}, Only: r.plan.Only, Holds: checker.New().TruthHolds,
	})
	(&faults.Injector{Plan: r.plan, Spec: r.spec, System: r, History: r.h, Failpoints: &r.failpoints}).Start()
	for _, s := range r.servers {
		r.serverStarted(s)
	}
	for _, in := range r.instances {
		r.work(in.service.StartsAt, func() { r.boot(in) })
	}
}

func (r *run) Now() time.Duration { return time.Since(r.zero) }

func (r *run) recording() bool { return !r.zero.IsZero() && !r.over }

func (r *run) name(text string) history.Name { return r.h.Intern(text) }

// Record adds an event, now unless it has a time, and sets off the faults that wait for it.
func (r *run) Record(e history.Event) history.Seq {
	e.At = cmp.Or(e.At, r.Now())
	seq := r.h.Add(e)
	if changesState(&e) {
		r.version, r.changedAt = r.version+1, e.At
	}
	for _, watcher := range r.watchers[e.Kind] {
		watcher(seq)
	}
	return seq
}

// After runs do when d has passed, unless the run is over by then.
func (r *run) After(d time.Duration, do func()) {
	due := r.Now() + d
	r.timers = append(r.timers, due)
	time.AfterFunc(d, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		i := slices.Index(r.timers, due)
		r.timers = slices.Delete(r.timers, i, i+1)
		if !r.over {
			do()
		}
	})
}

// timerIsLate reports whether one that was due by then has yet to fire. It may bring a request or a fault.
func (r *run) timerIsLate(now time.Duration) bool {
	return slices.ContainsFunc(r.timers, func(due time.Duration) bool { return due <= now })
}

// work is After for something that the run must wait for.
func (r *run) work(d time.Duration, do func()) {
	r.working++
	r.After(d, func() {
		do()
		r.working--
	})
}

// Abort is that of a harness.System.
func (r *run) Abort(err error) { r.abort("the ground truth", err) }

// waiting lets the others run while wait does.
func (r *run) waiting(wait func()) {
	r.mu.Unlock()
	defer r.mu.Lock()
	wait()
}

// abort ends the run, unless err is nil, because the rig or the scenario's text is at fault.
func (r *run) abort(what string, err error) {
	if err != nil && r.failure == nil {
		r.failure = fmt.Errorf("%s: %w", what, err)
	}
}
