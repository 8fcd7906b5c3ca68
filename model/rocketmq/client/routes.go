package client

import (
	"errors"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/sim"
)

var errNoRoute = errors.New("no route info of this topic")

// messageQueue is a queue on a named broker.
type messageQueue struct {
	broker history.Name
	store.QueueID
}

// route is what the client knows of a topic. It is polled from its first use on,
// and kept as it was when a lookup fails or finds nothing.
type route struct {
	topic  history.Name
	queues []messageQueue
}

func (c *Client) route(topic history.Name) *route {
	for _, r := range c.routes {
		if r.topic == topic {
			return r
		}
	}
	r := &route{topic: topic}
	c.routes = append(c.routes, r)
	return r
}

func (c *Client) learn(r *route, shares []namesrv.Share) {
	count := 0
	for _, share := range shares {
		count += share.Queues
	}
	if count == 0 || count == len(r.queues) {
		return
	}
	r.queues = make([]messageQueue, 0, count)
	for _, share := range shares {
		c.link(share.Broker)
		for id := range share.Queues {
			r.queues = append(r.queues, messageQueue{share.Broker, store.QueueID{Topic: r.topic, ID: int32(id)}})
		}
	}
	c.node.World.Disturb(0)
}

func (c *Client) pollRoutes(done func()) {
	if len(c.routes) == 0 {
		done()
		return
	}
	c.fetchRoutes(c.routes, done)
}

// fetchRoutes looks the topics up, and calls done whether or not that worked.
func (c *Client) fetchRoutes(routes []*route, done func()) {
	lookUp := func(server *namesrv.Channel, reply remoting.Reply[[][]namesrv.Share]) {
		found := make([][]namesrv.Share, len(routes))
		for i, r := range routes {
			found[i] = server.Route(r.topic)
		}
		reply.Answer(found)
	}
	remoting.Ask(c.nameServer, callTimeout, lookUp, func(found [][]namesrv.Share, err error) {
		for i := 0; err == nil && i < len(routes); i++ {
			c.learn(routes[i], found[i])
		}
		done()
	})
}

// publishRoute is tryToFindTopicPublishInfo. A topic that does not exist borrows
// the route of the default topic, and the send then creates it.
func (c *Client) publishRoute(task *sim.Task, topic history.Name) (*route, error) {
	r := c.route(topic)
	if len(r.queues) > 0 {
		return r, nil
	}
	fallback := c.node.Intern(broker.DefaultTopic)
	shares, err := remoting.Invoke(task, c.nameServer, callTimeout, func(server *namesrv.Channel, reply remoting.Reply[[]namesrv.Share]) {
		shares := server.Route(topic)
		if shares == nil {
			shares = server.Route(fallback)
			for i := range shares {
				shares[i].Queues = min(shares[i].Queues, broker.AutoQueues)
			}
		}
		reply.Answer(shares)
	})
	if errors.Is(err, sim.ErrKilled) {
		return nil, err
	}
	if c.learn(r, shares); len(r.queues) == 0 {
		return nil, errNoRoute
	}
	return r, nil
}
