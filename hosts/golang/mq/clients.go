// Package mq puts the interfaces of rocketmq-client-go in front of the simulated client.
//
// A cluster must know its groups and topics before it runs, and Go code names them
// only as it runs. So the code first has a dry run with no broker, to fill in an Inventory.
package mq

import (
	"slices"
	"strconv"
	"sync"

	"github.com/rmqsim/rmqsim/hosts/golang/lockstep"
	"github.com/rmqsim/rmqsim/hosts/golang/source"
	"github.com/rmqsim/rmqsim/model/app"
)

// Inventory is the clients that a service makes.
type Inventory struct {
	Producers, Consumers []*Entry
	Immunity             bool // it sets app.ImmunityProperty
}

// Entry is a producer, or one subscription of a consumer.
type Entry struct {
	Where         source.Position
	Group         string
	Topic         string // of a producer, the first that it sent to, if any
	Tags          string
	Instance      string // the number of its instance name, as the name itself may be random; none for the first
	Settings      []Setting
	Transactional bool
	Lazy          bool // it started after the boot
	Place         app.Place
}

// Name tells a subscription from the others of its group.
func (e *Entry) Name() string { return e.Group + "/" + e.Topic }

// Setting is a client's option under its name in a scenario.
type Setting struct{ Key, Value string }

// Clients is those of one process.
type Clients struct {
	process   *lockstep.Process
	inventory *Inventory   // in a dry run
	service   *app.Service // in any other run

	mu        sync.Mutex
	booted    bool
	instances []string // the instance names in use
	started   []member
	producers map[int]*Producer // by their place in the service
	consumers map[int]*Consumer
}

// member is a group's producer or consumer on one client, which allows only one.
type member struct {
	group, instance string
	consumes        bool
}

// New returns the clients of a process of that service.
func New(process *lockstep.Process, service *app.Service) *Clients {
	return &Clients{process: process, service: service, producers: map[int]*Producer{}, consumers: map[int]*Consumer{}}
}

// NewDryRun returns clients that reach no broker, and write down what they are asked.
func NewDryRun(process *lockstep.Process, inventory *Inventory) *Clients {
	c := New(process, nil)
	c.inventory = inventory
	return c
}

// Booted says that the boot function has returned.
func (c *Clients) Booted() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.booted = true
}

func (c *Clients) inDryRun() bool { return c.inventory != nil }

// newEntry notes the place of a client that is being made. Those with one instance
// name share a connection (GetOrNewRocketMQClient).
func (c *Clients) newEntry(o options) *Entry {
	e := &Entry{Group: o.text("GroupName"), Place: app.Later}
	if c.inDryRun() {
		e.Where = source.Caller()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	name := o.text("InstanceName") + "@" + o.text("UnitName")
	if !slices.Contains(c.instances, name) {
		c.instances, e.Place = append(c.instances, name), app.First
	}
	if i := slices.Index(c.instances, name); i > 0 {
		e.Instance = strconv.Itoa(i + 1)
		e.Settings = []Setting{{"instanceName", e.Instance}}
	}
	return e
}

// admit reports whether m is the first of its kind. The caller holds the lock.
func (c *Clients) admit(m member) bool {
	if slices.Contains(c.started, m) {
		return false
	}
	c.started = append(c.started, m)
	return true
}

// claim gives client its place among the service's producers or consumers, or
// returns -1. Faults may change the order in which instance names first turn up,
// so a free place of the group will do if its own is not there.
func claim[Spec, Client any](c *Clients, taken map[int]*Client, client *Client, specs []Spec, fits func(*Spec) (group, instance bool)) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	place := -1
	for i := range specs {
		if group, instance := fits(&specs[i]); group && taken[i] == nil && (instance || place < 0) {
			place = i
		}
	}
	if place >= 0 {
		taken[place] = client
	}
	return place
}

// upsert puts e in the place of its like from an earlier boot, if there is one.
func upsert(entries []*Entry, e *Entry, like func(*Entry) bool) []*Entry {
	return append(slices.DeleteFunc(entries, like), e)
}

func (c *Clients) refuseUnknown(name string) error {
	return c.process.Refuse("%s was not there in a run with no faults: make every client and subscription in the boot function", name)
}

// shutDown lets the code of a dead process clean up after itself.
func (c *Clients) shutDown() error {
	if c.process.Dead() {
		return nil
	}
	return c.process.Refuse("shutting a client down while its process lives is not modelled: keep it until Process.Context ends")
}
