package client

import (
	"errors"
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/replica"
)

var errNoMaster = errors.New("the broker's master is not in the route")

// brokerGroup is an entry of brokerAddrTable: the replicas of one brokerName, as
// listed by whichever route changed last.
type brokerGroup struct {
	client *Client
	name   history.Name
	listed namesrv.Replicas
	links  []*brokerLink // by replica, once used
}

// brokerLink is the way to one broker.
type brokerLink struct {
	*remoting.Link[*broker.Channel]
	to         *broker.Endpoint
	heartbeats remoting.Caller[*broker.Channel, struct{}]
	sends      remoting.Caller[*broker.Channel, broker.Receipt]
}

// via is the history's name for where a request went.
func (l *brokerLink) via() int {
	if l == nil {
		return history.NoBroker
	}
	return l.to.Index
}

func (c *Client) group(name history.Name) *brokerGroup {
	for _, g := range c.brokers {
		if g.name == name {
			return g
		}
	}
	g := &brokerGroup{client: c, name: name, links: make([]*brokerLink, len(c.Brokers[name]))}
	c.brokers = append(c.brokers, g)
	return g
}

func (g *brokerGroup) list(replicas namesrv.Replicas) {
	moved := g.listed.Master != replicas.Master
	g.listed, g.client.greeted = replicas, nil
	for i := 0; moved && i < len(g.client.consumers); i++ {
		g.client.consumers[i].updater.Wake() // another broker needs the offsets now
	}
}

// link is nil for replica.None.
func (g *brokerGroup) link(id replica.ID) *brokerLink {
	if id == replica.None {
		return nil
	}
	if g.links[id] == nil {
		c := g.client
		endpoint := c.Brokers[g.name][id]
		link := remoting.NewLink(c.node, &endpoint.Address, &c.Profile.ClientTraits)
		link.ReadTimeout = c.Profile.ReadTimeout
		if c.Profile.HeartbeatsOnConnect {
			link.OnConnect = func() { remoting.Ask(link, callTimeout, c.heartbeatRequest(), func(struct{}, error) {}) }
		}
		g.links[id] = &brokerLink{Link: link, to: endpoint}
	}
	return g.links[id]
}

// master takes sends, end requests and send-backs. It is nil if none is listed.
func (g *brokerGroup) master() *brokerLink { return g.link(g.listed.Master) }

// reader takes pulls and offsets: the master, or else a slave. It is nil if neither is listed.
func (g *brokerGroup) reader() *brokerLink { return g.link(readerOf(g.listed)) }

func readerOf(replicas namesrv.Replicas) replica.ID {
	if replicas.Master != replica.None {
		return replicas.Master
	}
	return replicas.Slaves.Lowest()
}

// toGreet lists the masters, and for a client with a consumer, the slaves too. Like
// cleanOfflineBroker, it first forgets the groups that are in no route any more.
func (c *Client) toGreet() []*brokerLink {
	if c.greeted != nil {
		return c.greeted
	}
	for _, g := range c.brokers {
		if !slices.ContainsFunc(c.routes, func(r *route) bool { return r.has(g.name) }) {
			g.listed = namesrv.Replicas{Master: replica.None}
		}
		if master := g.master(); master != nil {
			c.greeted = append(c.greeted, master)
		}
		if len(c.consumers) > 0 {
			for id := range g.listed.Slaves.All {
				c.greeted = append(c.greeted, g.link(id))
			}
		}
	}
	return c.greeted
}
