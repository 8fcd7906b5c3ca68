package cluster

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/controller"
	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/replica"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// rocketMQ is the servers of one run.
type rocketMQ struct {
	nameServers []*remoting.Address[*namesrv.Channel]
	controller  *controllerProgram // nil if roles are fixed
	groups      []brokerGroup
	endpoints   map[history.Name][]*broker.Endpoint
}

func (r *Run) addRocketMQ() {
	layout := r.cluster.layout
	for _, name := range layout.NameServers {
		p := &nameServerProgram{sweep: layout.NameServer.ScanNotActiveBrokerInterval.Duration()}
		p.address = remoting.Address[*namesrv.Channel]{Host: r.addServer(name, p), Accept: p.accept}
		if r.nameServers = append(r.nameServers, &p.address); layout.NameServer.NeedWaitForService {
			p.wait = time.Duration(layout.NameServer.WaitSecondsForService) * time.Second // from its next start on
		}
	}
	if layout.Failover == settings.ControllerFailover {
		r.addController()
	}
	r.endpoints = make(map[history.Name][]*broker.Endpoint, len(layout.Groups))
	first := 0
	for i := range layout.Groups {
		r.addGroup(&layout.Groups[i], first)
		first += len(layout.Groups[i].Replicas)
	}
}

// addServer starts a program that is up before the run begins, and gives it a machine if a fault may need one.
func (r *Run) addServer(name string, p program) *sim.Host {
	m := r.newMachine(name, p)
	m.node, m.boots = r.Boot(m.host, m.name), 1
	if p.boot(m.node); r.cluster.Spec.Cluster != nil || slices.ContainsFunc(r.plan.Faults, faults.Fault.HitsNameServer) {
		r.machines = append(r.machines, m)
	}
	return m.host
}

// stateless is the part of a program that has nothing to do as it ends.
type stateless struct{}

func (stateless) stop(stopped func())  { stopped() }
func (stateless) died(*sim.Host, bool) {}

type nameServerProgram struct {
	stateless
	address     remoting.Address[*namesrv.Channel]
	server      *namesrv.Server
	sweep, wait time.Duration
}

func (p *nameServerProgram) boot(node *world.Node)                  { p.server = namesrv.New(node, p.sweep, p.wait) }
func (p *nameServerProgram) accept(conn *sim.Conn) *namesrv.Channel { return p.server.Accept(conn) }

type controllerProgram struct {
	stateless
	address  remoting.Address[*controller.Channel]
	settings *settings.Controller
	groups   []*controller.Group
	server   *controller.Controller
}

func (r *Run) addController() {
	layout := r.cluster.layout
	p := &controllerProgram{settings: &layout.Controller}
	for _, g := range layout.Groups {
		group := &controller.Group{Name: r.History.Intern(g.Name), Roles: controller.FirstRoles(len(g.Replicas))}
		for i := range g.Replicas {
			group.Brokers = append(group.Brokers, r.History.Intern(g.Replicas[i].Name))
		}
		p.groups = append(p.groups, group)
	}
	r.controller, p.address.Host = p, r.addServer(history.Controller, p)
	p.address.Accept = func(conn *sim.Conn) *controller.Channel { return p.server.Accept(conn) }
}

func (p *controllerProgram) boot(node *world.Node) {
	p.server = controller.Start(node, p.settings, p.groups, p.server == nil)
}

// brokerGroup is the replicas of one brokerName.
type brokerGroup []brokerProgram

// master is the one that leads in the latest epoch, or nil.
func (g brokerGroup) master() (master *broker.Broker) {
	for i := range g {
		if b := g[i].running; b != nil && b.Leads() && (master == nil || b.Epoch() > master.Epoch()) {
			master = b
		}
	}
	return master
}

// addGroup numbers its brokers from first on.
func (r *Run) addGroup(layout *settings.Group, first int) {
	group, endpoints := programKind.Make(r.Stock, len(layout.Replicas)), make([]*broker.Endpoint, len(layout.Replicas))
	topics := r.topics()
	name := r.History.Intern(layout.Name)
	var old []history.Name
	for _, topic := range r.cluster.Spec.OldTopics {
		old = append(old, r.History.Intern(topic))
	}
	for i := range group {
		p := &group[i]
		m := r.addMachine(layout.Replicas[i].Name, 0, p)
		p.run, p.disk.Topics = r, slices.Clip(topics)
		p.endpoint = broker.Endpoint{Address: remoting.Address[*broker.Channel]{Host: m.host, Accept: p.accept}, Machine: m.name, Index: first + i}
		p.config = broker.Config{
			Settings: &layout.Replicas[i].Settings, Disk: &p.disk, Name: name, Group: endpoints, Replica: replica.ID(i), NameServers: r.nameServers,
			Warm: true, FirstScan: r.plan.Timing.ScanPhase, FirstOps: r.plan.Timing.OpPhase, OnVisible: r.harness.Visible,
			Date: r.cluster.Spec.Date, OldTopics: old,
		}
		if endpoints[i] = &p.endpoint; r.controller != nil {
			p.config.Controller = &r.controller.address
		}
		for other := range group { // with fixed roles, nothing ever comes back from a slave
			if other != i && (other == 0 || r.controller != nil) {
				p.disk.Log.Spares = append(p.disk.Log.Spares, &group[other].disk.Log)
			}
		}
	}
	r.groups, r.endpoints[name] = append(r.groups, group), endpoints
}

// topics is those that the services name, which exist before the run.
func (r *Run) topics() []namesrv.Topic {
	topics := make([]namesrv.Topic, 0, 8)
	add := func(topic string) {
		added := namesrv.Topic{Name: r.History.Intern(topic), Queues: app.TopicQueues}
		if history.IsParking(topic) {
			added.Queues = 1
		}
		if namesrv.Queues(topics, added.Name) == 0 {
			topics = append(topics, added)
		}
	}
	for i := range r.History.Facts.Producers {
		add(r.History.Facts.Producers[i].Topic)
	}
	for i := range r.History.Facts.Subscriptions {
		add(r.History.Facts.Subscriptions[i].Topic)
	}
	return topics
}

type brokerProgram struct {
	run      *Run
	config   broker.Config
	disk     broker.Disk
	endpoint broker.Endpoint
	running  *broker.Broker // nil while it is down
}

func (p *brokerProgram) accept(conn *sim.Conn) *broker.Channel { return p.running.Accept(conn) }

func (p *brokerProgram) boot(node *world.Node) {
	if started := broker.Start(node, p.config); !node.Dead() {
		p.running = started
	}
	p.config.Warm, p.config.FirstScan, p.config.FirstOps = false, 0, 0
}

func (p *brokerProgram) stop(stopped func()) { p.running.Stop(stopped) }

func (p *brokerProgram) died(host *sim.Host, powerLost bool) {
	p.running = nil
	if powerLost {
		p.disk.LosePower(p.run.Now(), &host.Rand)
	}
}
