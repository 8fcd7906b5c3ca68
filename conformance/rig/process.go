package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	name         string
	service      *app.Service
	serviceIndex int
	index        int // within its service
	brokerProxy  *wire.Proxy
	brokerAt     string // that proxy's address
	nameServerAt string
	spares       []*process // launched ahead, so that a restart takes as long as its fault says
	current      *process   // nil while it is down
	boots        int
	registered   map[string]bool
}

// process is one life of an instance.
type process struct {
	*instance
	client    *bridge.Client
	app       app.Instance
	life      context.Context
	die       context.CancelFunc
	producers map[int]func() error // each starts its producer once
	serving   bool
	requests  chan struct{} // holds one token for each that it is handling
}

func newProcess(in *instance) *process {
	p := &process{instance: in, producers: map[int]func() error{}, requests: make(chan struct{}, harness.RequestThreads)}
	p.life, p.die = context.WithCancel(context.Background())
	return p
}

func (r *run) prepareInstances() error {
	for s := range r.spec.Services {
		service := &r.spec.Services[s]
		for i := range service.Instances {
			in := &instance{name: service.InstanceName(i), service: service, serviceIndex: s, index: i, registered: map[string]bool{}}
			in.brokerAt = fmt.Sprintf("127.0.0.1:%d", 20001+len(r.instances))
			r.instances = append(r.instances, in)
			if err := r.prepareInstance(in); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) prepareInstance(in *instance) error {
	if err := r.openNameServerProxy(in); err != nil {
		return err
	}
	lives := 1
	for _, f := range r.plan.Faults {
		if f.Do == faults.Kill && in.isNamed(f.Target) {
			lives++
		}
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
	cmd := r.RocketMQ.Java(r.Scratch, stack.QuickStart, "Bridge", in.nameServerAt)
	if r.spec.Profile.Client == settings.Go {
		cmd = r.GoClient(in.nameServerAt)
	}
	p = newProcess(in)
	if p.client, err = bridge.Launch(cmd, func(q bridge.Question) string { return r.listen(p, q) }); err == nil {
		r.waiting(func() { err = p.client.Ready() })
	}
	return p, err
}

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
		clear(r.store.consumed)
		go r.watch(p)
		r.Record(history.Event{Kind: history.Start, Actor: r.name(in.name)}.WithAttempt(in.boots))
		if err := r.startClients(p); err != nil && p.life.Err() == nil {
			r.abort("starting "+in.name, err)
		}
		r.serve(p)
	})
}

// watch notices a client that ends by itself, as the Go client does when a check panics.
func (r *run) watch(p *process) {
	<-p.client.Gone()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kill(p, faults.DefaultRestart, "the client's process ended")
}

func (r *run) kill(p *process, down time.Duration, why string) {
	if p == nil || p.life.Err() != nil {
		return
	}
	p.client.Kill()
	p.die()
	p.current = nil
	r.Record(history.Event{Kind: history.Kill, Actor: r.name(p.name)}.WithText(r.name(why)))
	r.work(down, func() { r.boot(p.instance) })
}

func (r *run) startClients(p *process) (err error) {
	for i, producer := range p.service.Producers {
		if !producer.Lazy {
			err = errors.Join(err, r.startProducer(p, i))
		}
	}
	for _, c := range p.service.Consumers {
		set := consumerSettings(r.spec, &c)
		r.waiting(func() { err = errors.Join(err, p.client.StartConsumer(c.Group, c.Topic, cmp.Or(c.Tags, "*"), set)) })
	}
	return err
}

func (r *run) startProducer(p *process, index int) (err error) {
	start := p.producers[index]
	if start == nil {
		producer, topic := &p.service.Producers[index], ""
		if producer.DeclaresTopic && r.spec.Profile.DeclaresTopics {
			topic = producer.Topic
		}
		start = sync.OnceValue(func() error {
			return p.client.StartProducer(producer.Group, topic, producer.Transactional, producerSettings(r.spec, producer))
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
