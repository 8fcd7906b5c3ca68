// Package namesrv is a NameServer, after RouteInfoManager: brokers register their
// topics, and clients ask where a topic lives. It pushes nothing.
//
// It leaves out clusters of NameServers, slaves and permissions.
package namesrv

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// expiry is how long a silent broker stays in the routes.
const expiry = 120 * time.Second

// Topic is a topic on one broker.
type Topic struct {
	Name   history.Name
	Queues int
}

// Share is one broker's part of a topic. A route is a list of them.
type Share struct {
	Broker history.Name
	Queues int
}

// Server is a NameServer process.
type Server struct {
	node    *world.Node
	brokers []*Channel
}

// New starts a NameServer.
func New(node *world.Node) *Server { return &Server{node: node} }

// Channel is the server's side of one connection.
type Channel struct {
	server *Server
	conn   *sim.Conn
	broker history.Name
	topics []Topic
	heard  time.Duration
}

// Accept serves a new connection.
func (s *Server) Accept(conn *sim.Conn) *Channel { return &Channel{server: s, conn: conn} }

// Register replaces what is known of a broker. It stands until the connection
// closes or the broker falls silent.
func (c *Channel) Register(broker history.Name, topics []Topic) {
	s := c.server
	c.broker, c.topics, c.heard = broker, topics, s.node.Awake()
	if i := slices.IndexFunc(s.brokers, func(old *Channel) bool { return old.broker == broker }); i >= 0 {
		s.brokers[i] = c
	} else {
		s.brokers = append(s.brokers, c)
	}
}

// Route lists the live brokers that have the topic.
func (c *Channel) Route(topic history.Name) []Share {
	var route []Share
	for _, b := range c.server.brokers {
		if b.conn.Closed() || c.server.node.Awake()-b.heard > expiry {
			continue
		}
		if i := slices.IndexFunc(b.topics, func(t Topic) bool { return t.Name == topic }); i >= 0 {
			route = append(route, Share{Broker: b.broker, Queues: b.topics[i].Queues})
		}
	}
	return route
}
