// Package namesrv is a NameServer, after RouteInfoManager: brokers register their
// topics, and clients ask where a topic lives. It pushes nothing, knows no other
// NameServer, and keeps all in memory, so after a restart its routes are partial.
//
// It leaves out permissions and the acting master.
package namesrv

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/replica"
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

// Replicas is the brokers of a group that are registered.
type Replicas struct {
	Master replica.ID
	Slaves replica.Set
}

// Share is one group's part of a topic. A route is a list of them, in the order of their names.
type Share struct {
	Broker history.Name // the brokerName
	Queues int
	Replicas
}

// Registration is what a broker says of itself.
type Registration struct {
	Broker  history.Name
	Replica replica.ID
	Leads   bool
	Epoch   int // under a controller
	Topics  []Topic
}

// Server is a NameServer process.
type Server struct {
	node  *world.Node
	opens time.Duration
	// It looks for silent brokers every sweep from started on, by the awake clock.
	started, sweep time.Duration
	groups         []*group
	routes         [4][]Share // the latest that were new
}

// group keeps its topics for as long as any of its brokers is registered.
type group struct {
	name    history.Name
	topics  []Topic
	members []*Channel
}

// New starts a NameServer, which answers no lookup until wait is over.
func New(node *world.Node, sweep, wait time.Duration) *Server {
	return &Server{node: node, opens: node.Now() + wait, started: node.Awake(), sweep: sweep}
}

// Channel is the server's side of one connection.
type Channel struct {
	server *Server
	conn   *sim.Conn
	last   Registration
	heard  time.Duration
}

// Accept serves a new connection.
func (s *Server) Accept(conn *sim.Conn) *Channel { return &Channel{server: s, conn: conn} }

// Register replaces what is known of a broker, and returns the master of its group. It stands until
// the connection closes or the broker falls silent. A master does not displace one of a later epoch.
func (c *Channel) Register(r Registration) replica.ID {
	s := c.server
	g := s.group(r.Broker)
	master := g.replicas().Master
	outranks := func(m *Channel) bool { return m.last.Leads && m.last.Replica != r.Replica && m.last.Epoch > r.Epoch }
	if r.Leads && slices.ContainsFunc(g.members, outranks) {
		return master
	}
	g.members = slices.DeleteFunc(g.members, func(m *Channel) bool { return m.last.Replica == r.Replica || r.Leads && m.last.Leads })
	c.last, c.heard, g.members = r, s.node.Awake(), append(g.members, c)
	if r.Leads || master == replica.None && s.node.World.Profile.RoutesSlaveAlone {
		g.addTopics(r.Topics)
	}
	return g.replicas().Master
}

func (s *Server) group(name history.Name) *group {
	i, found := slices.BinarySearchFunc(s.groups, s.node.Text(name), func(g *group, text string) int {
		return strings.Compare(s.node.Text(g.name), text)
	})
	if !found {
		s.groups = slices.Insert(s.groups, i, &group{name: name})
	}
	return s.groups[i]
}

func (g *group) addTopics(topics []Topic) {
	if len(topics) >= len(g.topics) && slices.Equal(topics[:len(g.topics)], g.topics) {
		g.topics = topics
		return
	}
	for _, t := range topics {
		if Queues(g.topics, t.Name) == 0 {
			g.topics = append(slices.Clip(g.topics), t)
		}
	}
}

// replicas first forgets those that are gone.
func (g *group) replicas() Replicas {
	if g.members = slices.DeleteFunc(g.members, (*Channel).gone); len(g.members) == 0 {
		g.topics = nil
	}
	listed := Replicas{Master: replica.None}
	for _, m := range g.members {
		if m.last.Leads {
			listed.Master = m.last.Replica
		} else {
			listed.Slaves = listed.Slaves.With(m.last.Replica)
		}
	}
	return listed
}

func (c *Channel) gone() bool {
	s := c.server
	now := s.node.Awake()
	return c.conn.Closed() || now-c.heard > expiry && now-(now-s.started)%s.sweep-c.heard > expiry
}

// Route lists the groups that have the topic. Callers may share the list, and must not change it.
func (c *Channel) Route(topic history.Name) []Share {
	s := c.server
	if s.node.Now() < s.opens {
		return nil
	}
	route := make([]Share, 0, 4)
	for _, g := range s.groups {
		if listed, queues := g.replicas(), Queues(g.topics, topic); queues > 0 {
			route = append(route, Share{Broker: g.name, Queues: queues, Replicas: listed})
		}
	}
	return s.shared(route)
}

// shared copies a route, unless an equal one is at hand. Clients poll for the same few all the time.
func (s *Server) shared(route []Share) []Share {
	if len(route) == 0 {
		return nil
	}
	for _, known := range s.routes {
		if slices.Equal(known, route) {
			return known
		}
	}
	kept := slices.Clone(route)
	copy(s.routes[1:], s.routes[:])
	s.routes[0] = kept
	return kept
}

// Queues is 0 for a topic that is not listed.
func Queues(topics []Topic, name history.Name) int {
	if i := slices.IndexFunc(topics, func(t Topic) bool { return t.Name == name }); i >= 0 {
		return topics[i].Queues
	}
	return 0
}
