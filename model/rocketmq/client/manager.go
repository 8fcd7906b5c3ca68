package client

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
)

// Manager is MQClientManager: a process's clients, one for each instance name. To
// a broker each is a member of its own, with its own connection.
type Manager struct {
	node    *world.Node
	config  Config
	clients []*Client
}

// NewManager returns a manager with no clients. The first will have the ID of config.
func NewManager(node *world.Node, config Config) *Manager {
	return &Manager{node: node, config: config}
}

// Instance returns the client of that instance name.
func (m *Manager) Instance(name string) *Client {
	if i := slices.IndexFunc(m.clients, func(c *Client) bool { return c.instance == name }); i >= 0 {
		return m.clients[i]
	}
	c := clientKind.Place(m.node.World.Stock, Client{Config: m.config, instance: name, node: m.node})
	c.ID += broker.ClientID(len(m.clients)) << 24
	c.member = c.ID
	m.clients = append(m.clients, c)
	return c
}

// Stop is a clean shutdown of each consumer in turn. When it calls stopped, the
// caller ends the process.
func (m *Manager) Stop(stopped func()) {
	var consumers []*Consumer
	for _, c := range m.clients {
		consumers = append(consumers, c.consumers...)
	}
	drainEach(consumers, func() {
		for _, consumer := range consumers {
			consumer.unlockAll()
			consumer.sendOffsets()
		}
		stopped()
	})
}

func drainEach(consumers []*Consumer, done func()) {
	if len(consumers) == 0 {
		done()
		return
	}
	consumers[0].service.drain(func() { drainEach(consumers[1:], done) })
}

// Checks is how many checks are running or waiting.
func (m *Manager) Checks() int {
	pending := 0
	for _, c := range m.clients {
		for _, p := range c.producers {
			if p.checks != nil {
				pending += p.checks.Pending()
			}
		}
	}
	return pending
}

// Unconsumed is how many messages the clients hold, or have yet to pull from
// queues that they own. end says where a queue ends.
func (m *Manager) Unconsumed(end func(broker history.Name, queue store.QueueID) int) int {
	pending, handling := 0, 0
	for _, c := range m.clients {
		for _, consumer := range c.consumers {
			handling = max(handling, consumer.service.pending())
			for _, q := range consumer.queues {
				pending += q.count - q.passed + max(end(q.broker.name, q.QueueID)-q.next, 0)
			}
			if consumer.Broadcast { // no broker knows what it has yet to read
				pending += max(len(consumer.routes[0].queues), 1) - min(len(consumer.queues), len(consumer.routes[0].queues))
			}
		}
	}
	return max(pending, handling) // a listener may outlive its queue
}

// Abandoned is how many messages the clients have passed over, and not yet moved their offsets past.
func (m *Manager) Abandoned() (count int) {
	for _, c := range m.clients {
		for _, consumer := range c.consumers {
			for i := 0; consumer.settings.Orderly && i < len(consumer.queues); i++ {
				if q := consumer.queues[i]; !q.dropped && q.passed > 0 && q.passed == q.count {
					count += q.next - max(q.committed, 0)
				}
			}
		}
	}
	return count
}
