package client

import (
	"errors"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/replica"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/sim"
)

var errNoRoute = errors.New("no route info of this topic")

// messageQueue is a queue of a broker group.
type messageQueue struct {
	broker *brokerGroup
	store.QueueID
}

// route is what the client knows of a topic. It is polled from its first use on,
// and kept as it was when a lookup fails or finds nothing.
type route struct {
	topic    history.Name
	shares   []namesrv.Share
	queues   []messageQueue // for consumers: those of each group that has any replica
	writable []messageQueue // for producers: those of each group that has a master

	memberCalls remoting.Caller[*broker.Channel, []broker.ClientID] // of rebalances
}

func (r *route) has(broker history.Name) bool {
	return slices.ContainsFunc(r.shares, func(s namesrv.Share) bool { return s.Broker == broker })
}

func (c *Client) route(topic history.Name) *route {
	for _, r := range c.routes {
		if r.topic == topic {
			return r
		}
	}
	r := routeKind.Place(c.stock(), route{topic: topic})
	c.routes = append(c.routes, r)
	return r
}

func (c *Client) learn(r *route, shares []namesrv.Share) {
	if len(shares) == 0 || slices.Equal(shares, r.shares) {
		return
	}
	r.shares, r.queues = shares, messageQueueKind.Make(c.stock(), len(shares)*shares[0].Queues)[:0]
	for _, share := range shares {
		group := c.group(share.Broker)
		group.list(share.Replicas)
		for id := range share.Queues {
			r.queues = append(r.queues, messageQueue{group, store.QueueID{Topic: r.topic, ID: int32(id)}})
		}
	}
	leaderless := func(q messageQueue) bool { return q.broker.listed.Master == replica.None }
	if r.writable = r.queues; slices.ContainsFunc(r.queues, leaderless) {
		r.writable = slices.DeleteFunc(slices.Clone(r.queues), leaderless)
	}
	c.node.World.Disturb(0)
}

func (c *Client) pollRoutes(done func()) {
	if len(c.routes) == 0 {
		done()
		return
	}
	c.fetchRoutes(c.routes, func(error) { done() })
}

// fetchAtStart is fetchRoutes for a producer or a consumer that is starting, which may end the process.
func (c *Client) fetchAtStart(routes []*route, started func()) {
	c.fetchRoutes(routes, func(err error) {
		if err != nil && c.Profile.NeedsNameServerToStart {
			c.Crash("its client found no NameServer as it started")
		} else {
			started()
		}
	})
}

// fetchRoutes looks the topics up, and calls done whether or not that worked.
func (c *Client) fetchRoutes(routes []*route, done func(error)) {
	request := func(server *namesrv.Channel, reply remoting.Reply[[][]namesrv.Share]) {
		found := make([][]namesrv.Share, len(routes))
		for i, r := range routes {
			found[i] = server.Route(r.topic)
		}
		reply.Answer(found)
	}
	c.lookUp(request, func(found [][]namesrv.Share, err error) {
		for i := 0; err == nil && i < len(routes); i++ {
			c.learn(routes[i], found[i])
		}
		done(err)
	})
}

// writableQueues is tryToFindTopicPublishInfo. A topic that does not exist borrows
// the route of the default topic, and the send then creates it.
func (c *Client) writableQueues(task *sim.Task, topic history.Name) ([]messageQueue, error) {
	r := c.route(topic)
	if len(r.writable) > 0 {
		return r.writable, nil
	}
	fallback, known := c.node.Intern(broker.DefaultTopic), len(r.shares) > 0
	request := func(server *namesrv.Channel, reply remoting.Reply[[][]namesrv.Share]) {
		shares := server.Route(topic)
		if shares == nil && !known {
			shares = slices.Clone(server.Route(fallback))
			for i := range shares {
				shares[i].Queues = min(shares[i].Queues, broker.AutoQueues)
			}
		}
		reply.Answer([][]namesrv.Share{shares})
	}
	c.lookUp(request, func(found [][]namesrv.Share, err error) {
		if err == nil {
			c.learn(r, found[0])
		}
		task.Resume()
	})
	if err := task.Park(); err != nil {
		return nil, err
	}
	if len(r.writable) == 0 {
		return nil, errNoRoute
	}
	return r.writable, nil
}
