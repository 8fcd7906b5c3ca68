package cluster

import (
	"math"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/harness"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/client"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// service is the instances of one program.
type service struct {
	*app.Service
	index         int
	subscriptions []broker.Subscription
	instances     []*instance
	rollout       []replacement // the first is under way
	calls         int           // that have been routed to it
}

// instance is a service on one machine, through all its lives.
type instance struct {
	run     *Run
	service *service
	machine *machine
	process *process // nil while it is down
	index   int
	offsets client.OffsetFile

	draining  bool
	successor *instance // that a deploy has put in its place
}

// process is one life of an instance, or the remote service.
type process struct {
	run      *Run
	node     *world.Node
	profile  *settings.Profile
	sessions [2][]*session // idle ones, by server

	addedConsumers []*client.Consumer // by a guest

	instance  *instance
	app       app.Instance
	client    *client.Manager
	producers []*client.Producer
	requests  *sim.Pool[harness.Request] // nil until it is ready
	admin     map[*broker.Endpoint]*remoting.Link[*broker.Channel]
}

func (r *Run) addService(index int) {
	s := &service{Service: &r.cluster.Spec.Services[index], index: index}
	for i := range s.Consumers {
		s.subscriptions = append(s.subscriptions, client.Subscribe(r.History, &s.Consumers[i]))
	}
	// Services come up once the broker has reached the NameServer.
	bootAt := 2 * r.Network * time.Duration(100+r.plan.Timing.Jitter) / 100
	for i := range s.Instances {
		inst := &instance{run: r, service: s, index: i}
		inst.machine = r.addMachine(s.InstanceName(i), max(bootAt, s.StartsAt), inst)
		inst.offsets.New = s.Standby || s.StartsAt > 0
		inst.machine.absent = s.Standby
		s.instances = append(s.instances, inst)
	}
	r.services = append(r.services, s)
}

func (i *instance) boot(node *world.Node) {
	r := i.run
	p := processKind.Place(r.Stock, process{run: r, node: node, instance: i, producers: make([]*client.Producer, len(i.service.Producers))})
	i.process, p.profile = p, r.cluster.Spec.ProfileOf(i.service.Service)
	p.app = r.cluster.memo.Boot(i.service.index)
	p.client = client.NewManager(node, client.Config{
		ID: i.clientID(), Date: r.cluster.Spec.Date, OffsetFile: &i.offsets,
		Profile: p.profile, NameServers: r.nameServers, Brokers: r.endpoints, Crash: i.machine.crash,
	})
	if i.service.StartsClients {
		node.Go(p.runStart)
	} else {
		p.startClients(0)
	}
}

// clientID decides which member of a group gets which queues. That matters only where
// members differ in their topics, and there the seed decides whose address sorts first.
func (i *instance) clientID() broker.ClientID {
	const addresses = 1 << 24
	address := broker.ClientID(i.machine.name)
	if r := i.run; r.cluster.mixesTopics {
		if order := r.Stream("addresses"); order.Percent(50) {
			address = addresses - address
		}
	}
	return address<<32 | broker.ClientID(i.machine.boots)
}

// mixesTopics reports whether some group has members in two services that read different topics.
func mixesTopics(all []history.Subscription) bool {
	return slices.ContainsFunc(all, func(a history.Subscription) bool {
		return slices.ContainsFunc(all, func(b history.Subscription) bool {
			return a.Group == b.Group && a.Service != b.Service && a.Topic != b.Topic
		})
	})
}

func (i *instance) stop(stopped func()) { i.process.client.Stop(stopped) }

func (i *instance) died(*sim.Host, bool) { i.process = nil }

// startClients starts the producers and then the consumers, one after another, from the nth on.
func (p *process) startClients(n int) {
	s := p.instance.service
	next := func() { p.startClients(n + 1) }
	switch consumer := n - len(s.Producers); {
	case consumer < 0 && s.Producers[n].Lazy:
		next()
	case consumer < 0:
		p.startProducer(n, next)
	case consumer < len(s.Consumers):
		p.startConsumer(consumer, next)
	case s.HasStart:
		p.node.After(0, func() { p.node.Go(p.runStart) })
	default:
		p.node.After(0, p.open)
	}
}

func (p *process) startProducer(n int, started func()) {
	spec := &p.instance.service.Producers[n]
	p.producers[n] = p.client.Instance(spec.Client(p.profile)).StartProducer(spec, p.listener(p.app.Check, n), started)
}

func (p *process) startConsumer(n int, started func()) {
	s := p.instance.service
	p.client.Instance(s.Consumers[n].Client(p.profile)).StartConsumer(&s.Consumers[n], s.subscriptions[n], p.listener(p.app.Consume, n), started)
}

func (p *process) producer(n int) *client.Producer {
	if p.producers[n] == nil {
		p.startProducer(n, func() {})
	}
	return p.producers[n]
}

func (p *process) listener(answer func(app.Thread, int, *app.Message) (history.Outcome, error), n int) client.Listener {
	return func(t *world.Thread, m *app.Message) (history.Outcome, error) {
		if tr := p.run.tracer; tr != nil {
			tr.MessageIDs[t.ID], tr.Bodies[t.ID] = m.TransactionID, m.Body
		}
		own := p.wrap(t)
		outcome, err := answer(own, n, m)
		if p.run.Explain && t.Where != nil { // another call may get its locator during a stall
			t.Where = position(t.Note())
		}
		return own.answer(outcome, err)
	}
}

// position is an app.Locator that stays where it is.
type position history.Note

func (p position) Position() (file string, line int) { return p.File, p.Line }

func (p *process) runStart(task *sim.Task) {
	t := p.wrap(p.node.NewThread(task, 0))
	t.reportFailure(p.app.Start(t))
	p.node.After(0, p.open)
}

// open has the process take requests and run its jobs.
func (p *process) open() {
	s := p.instance.service
	p.requests = sim.NewPool(p.node.Process, harness.RequestThreads, harness.RequestThreads, math.MaxInt, p.handle)
	for job := range s.Jobs {
		p.scheduleJob(job)
	}
	p.run.harness.Ready(s.index)
}
