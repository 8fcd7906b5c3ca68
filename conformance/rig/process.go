package rig

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rmqsim/rmqsim/conformance/bridge"
	"github.com/rmqsim/rmqsim/conformance/stack"
	"github.com/rmqsim/rmqsim/conformance/wire"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/harness"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

// instance is one instance of a service, through all its lives.
type instance struct {
	*machine
	service      *app.Service
	serviceIndex int
	index        int        // within its service
	warming      bool       // a process is loading its code, and what it sends is no part of the run
	spares       []*process // launched ahead, so that a restart takes as long as its fault says
	current      *process   // nil while it is down
	boots        int
	registered   map[registration]bool
}

// registration is a broker knowing that an instance is in a producer group.
type registration struct {
	broker *broker
	group  string
}

func (in *instance) forgetRegistrations(b *broker) {
	maps.DeleteFunc(in.registered, func(known registration, _ bool) bool { return known.broker == b })
}

// process is one life of an instance.
type process struct {
	*instance
	client    *bridge.Client
	app       app.Instance
	life      context.Context
	die       context.CancelFunc
	producers map[int]func() error // each starts its producer once
	pulling   map[position]int64   // the offset that it last asked each queue for
	serving   bool
	pauses    int
	requests  chan struct{} // holds one token for each that it is handling
}

func newProcess(in *instance) *process {
	p := &process{instance: in, producers: map[int]func() error{}, pulling: map[position]int64{}, requests: make(chan struct{}, harness.RequestThreads)}
	p.life, p.die = context.WithCancel(context.Background())
	return p
}

func (r *run) prepareInstances() error {
	for s := range r.spec.Services {
		service := &r.spec.Services[s]
		for i := range service.Instances {
			in := &instance{machine: r.newMachine(service.InstanceName(i)), service: service, serviceIndex: s, index: i, registered: map[registration]bool{}}
			r.instances = append(r.instances, in)
			if err := r.prepareInstance(in); err != nil {
				return err
			}
		}
	}
	return nil
}

// failedStarts is how many are allowed for while NameServers are away. None can be launched then.
const failedStarts = 3

func (r *run) prepareInstance(in *instance) error {
	for _, s := range r.servers {
		var filter wire.Filter
		if s.broker != nil {
			filter = (&tap{run: r, in: in, broker: s.broker, requests: map[*wire.Frame]history.Seq{}}).filter
		}
		r.connect(in.machine, s, filter)
	}
	lives := 1
	for _, f := range r.plan.Faults {
		if f.Do.Has(faults.Restarts) && in.isNamed(f.Target) {
			lives++
		}
	}
	if lives > 1 && slices.ContainsFunc(r.plan.Faults, faults.Fault.HitsNameServer) {
		lives += failedStarts
	}
	for range lives {
		p, err := r.launch(in)
		if err != nil {
			return err
		}
		in.spares = append(in.spares, p)
	}
	return nil
}

func (in *instance) isNamed(target string) bool {
	return target == in.name || target == in.service.Name
}

// launch starts a child process, and waits until it could start a client at once.
func (r *run) launch(in *instance) (p *process, err error) {
	home := r.home(in.name) // which has the offsets of a broadcast
	cmd := r.RocketMQ.Java(home, r.nameServers, stack.QuickStart, "Bridge")
	if r.spec.Profile.Client == settings.Go {
		cmd = r.GoClient(r.nameServers)
		cmd.Env = append(cmd.Environ(), "HOME="+home)
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	p, in.warming = newProcess(in), true
	defer func() { in.warming = false }()
	if p.client, err = bridge.Launch(cmd, in.network.Start, func(q bridge.Question) bridge.Answer { return r.listen(p, q) }); err == nil {
		r.waiting(func() { err = p.client.Ready() })
	}
	return p, err
}

// supervisorDelay is how long a process that could not start stays down, as in the simulator.
const supervisorDelay = 5 * time.Second

func (r *run) boot(in *instance) {
	r.work(0, func() {
		if len(in.spares) == 0 {
			p, err := r.launch(in)
			if r.abort("launching "+in.name, err); err != nil {
				return
			}
			in.spares = append(in.spares, p)
		}
		p := in.spares[0]
		in.spares, in.current, p.app = in.spares[1:], p, r.app.Boot(in.serviceIndex)
		in.boots++
		clear(in.registered)
		clear(r.consumed)
		go r.watch(p)
		r.Record(history.Event{Kind: history.Start, Actor: r.name(in.name)}.WithAttempt(in.boots))
		if err := r.startClients(p); err != nil && in.boots == 1 && p.life.Err() == nil {
			r.abort("starting "+in.name, err)
		} else if err != nil {
			r.end(p, history.Event{Kind: history.Kill}.WithText(r.name(err.Error())), supervisorDelay)
		}
		r.serve(p)
	})
}

// watch notices a client that ends by itself, as the Go client does when a check panics.
func (r *run) watch(p *process) {
	<-p.client.Gone()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end(p, history.Event{Kind: history.Kill}.WithText(r.name("the client's process ended")), faults.DefaultRestart)
}

// end kills the child, records e, and boots the instance again after down.
func (r *run) end(p *process, e history.Event, down time.Duration) {
	if p == nil || p.life.Err() != nil {
		return
	}
	p.client.Signal(os.Kill)
	p.die()
	p.current, e.Actor = nil, r.name(p.name)
	r.Record(e)
	r.work(down, func() { r.boot(p.instance) })
}

// stop shuts the clients down first. A process that is frozen cannot, and is killed.
func (r *run) stop(p *process, down time.Duration) {
	r.work(0, func() {
		event := history.Kill
		if p.pauses == 0 {
			event = history.Stop
			r.waiting(func() { _ = p.client.Stop() }) // it fails if a kill comes first
		}
		r.end(p, history.Event{Kind: event}, down)
	})
}

// pause freezes the child, and the application's threads at their next step. What the servers say meanwhile is recorded when it is read.
func (r *run) pause(p *process) (undo func()) {
	p.pauses++
	p.client.Signal(stack.Freeze)
	undos := []func(){func() {
		if p.pauses--; p.pauses == 0 {
			p.client.Signal(stack.Thaw)
		}
	}}
	for _, rt := range r.routes {
		if rt.from == p.machine {
			undos = append(undos, rt.back.Hold())
		}
	}
	return all(undos)
}

// awake returns when p is not paused.
func (r *run) awake(p *process) {
	for p.pauses > 0 && p.life.Err() == nil {
		r.waiting(func() { time.Sleep(time.Millisecond) })
	}
}

func (r *run) startClients(p *process) (err error) {
	for i, producer := range p.service.Producers {
		if !producer.Lazy {
			err = errors.Join(err, r.startProducer(p, i))
		}
	}
	for _, c := range p.service.Consumers {
		set := p.named(consumerSettings(r.spec, &c), c.InstanceName)
		r.waiting(func() { err = errors.Join(err, p.client.StartConsumer(c.Group, c.Topic, cmp.Or(c.Tags, "*"), set)) })
	}
	return err
}

// named adds an instance name to a client's settings. All machines have one address here, so where they
// are meant to have their own, the name says which it is.
func (in *instance) named(set map[string]string, name string) map[string]string {
	switch {
	case name == "":
		return set
	case !slices.ContainsFunc(in.service.Consumers, func(c app.Consumer) bool { return c.ClientID != "" }):
		name = strings.ReplaceAll(in.name, "/", "-") + "-" + name
	}
	return with(set, "instanceName", name)
}

func (r *run) startProducer(p *process, index int) (err error) {
	start := p.producers[index]
	if start == nil {
		producer, topic := &p.service.Producers[index], ""
		if producer.DeclaresTopic && r.spec.Profile.DeclaresTopics {
			topic = producer.Topic
		}
		start = sync.OnceValue(func() error {
			return p.client.StartProducer(producer.Group, topic, producer.Transactional, p.named(producerSettings(r.spec, producer), producer.InstanceName))
		})
		p.producers[index] = start
	}
	r.waiting(func() { err = start() })
	return err
}

// serve runs the start function, then lets requests in and starts the jobs.
func (r *run) serve(p *process) {
	if t := r.newThread(p, ""); p.service.HasStart && t.alive() == nil {
		t.printFailure(p.app.Start(t))
	}
	if p.life.Err() != nil {
		return
	}
	p.serving = true
	r.harness.Ready(p.serviceIndex)
	for job := range p.service.Jobs {
		go r.repeat(p, job)
	}
}

func (t *thread) printFailure(err error) {
	if t.survived(err) && err != nil {
		t.add(t.failedIf(history.Event{Kind: history.Print}, err))
	}
}
