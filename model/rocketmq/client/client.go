// Package client is the RocketMQ client inside one process: the transactional
// producer, the push consumer, and the MQClientInstance that they may share, with its
// routes, connections and heartbeats. The profile makes it the Java or the Go client.
//
// It leaves out pull and POP consumers, and compression.
package client

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
)

const (
	// firstPoll is 10 ms in the real client, which is before it has finished starting.
	firstPoll      = 0
	firstHeartbeat = time.Second
	// callTimeout bounds the client's own calls, such as a heartbeat or a route lookup.
	callTimeout = 3 * time.Second
)

// Config is what a client is made with.
type Config struct {
	ID          broker.ClientID
	Profile     *settings.Profile // of its process
	NameServers []*remoting.Address[*namesrv.Channel]
	Brokers     map[history.Name][]*broker.Endpoint // by brokerName
	Date        time.Time                           // at which the run began
	OffsetFile  *OffsetFile                         // of its machine, for broadcast consumers
	// Crash ends the process, for a panic that nothing recovers.
	Crash func(why string)
}

// Client is MQClientInstance. It starts with its first producer or consumer.
type Client struct {
	Config
	instance string
	member   broker.ClientID // its id to a broker: ID, unless a consumer has a fixed one
	node     *world.Node
	settings settings.Common // those in effect; zero until it starts
	made     time.Duration   // when it started, by the awake clock

	nameServers nameServers
	brokers     []*brokerGroup // those seen in a route
	greeted     []*brokerLink  // those that get heartbeats, or nil until that is worked out again
	routes      []*route

	firstGroup history.Name
	producers  []*Producer
	consumers  []*Consumer
	heartbeat  remoting.Request[*broker.Channel, struct{}] // kept until the groups change
	rebalancer rebalancer
	scheduler  scheduler
	sends      uint32
	lastID     [32]byte // that of its last message, in hex
}

func (c *Client) start(group history.Name, common settings.Common) {
	c.heartbeat, c.greeted = nil, nil // the groups are about to change
	if c.nameServers.links != nil {
		return
	}
	common = c.Profile.CommonInEffect(common)
	c.settings, c.firstGroup, c.made = common, group, c.node.Awake()
	c.linkNameServers()
	c.scheduler.shared = c.Profile.SharesScheduler
	c.rebalancer = rebalancer{client: c, last: c.made}
	c.rebalancer.run = c.rebalancer.pass
	if c.Profile.PollsDefaultTopic {
		c.route(c.node.Intern(broker.DefaultTopic))
	}
	c.node.Every(firstPoll, common.PollNameServerInterval.Duration(), c.scheduler.task(c.pollRoutes))
	c.node.Every(firstHeartbeat, common.HeartbeatBrokerInterval.Duration(), c.scheduler.task(c.heartbeatAll))
}

// heartbeatAll reaches only the brokers in routes that the client has fetched. A
// producer that has fetched none is never asked about a transaction.
func (c *Client) heartbeatAll(done func()) { c.heartbeatEach(c.toGreet(), done) }

// heartbeatEach waits for each broker's answer, or for the timeout, before it goes on.
func (c *Client) heartbeatEach(brokers []*brokerLink, done func()) {
	if len(brokers) == 0 {
		done()
		return
	}
	brokers[0].heartbeats.Ask(brokers[0].Link, callTimeout, c.heartbeatRequest(), func(struct{}, error) { c.heartbeatEach(brokers[1:], done) })
}

func (c *Client) heartbeatRequest() remoting.Request[*broker.Channel, struct{}] {
	if c.heartbeat == nil {
		beat := &broker.Heartbeat{Client: c, ID: c.member, Actor: c.node.Name}
		for _, p := range c.producers {
			if !p.stopped && !slices.Contains(beat.Producers, p.group) {
				beat.Producers = append(beat.Producers, p.group)
			}
		}
		for _, consumer := range c.consumers {
			beat.Consumers = append(beat.Consumers, &consumer.Subscription)
		}
		c.heartbeat = func(channel *broker.Channel, reply remoting.Reply[struct{}]) {
			channel.Heartbeat(beat)
			reply.Answer(struct{}{})
		}
	}
	return c.heartbeat
}

// CheckTransaction is ClientRemotingProcessor.checkTransactionState.
func (c *Client) CheckTransaction(request broker.CheckRequest) {
	group := request.Half.Producer
	producer := c.producers[slices.IndexFunc(c.producers, func(p *Producer) bool { return p.group == group })]
	var dropped string
	switch {
	case c.Profile.ChecksFirstGroupOnly && (producer.place == app.Later || producer.place == app.AsStarted && group != c.firstGroup):
		dropped = history.DroppedOtherGroup
	case producer.checks == nil:
		dropped = history.DroppedNoListener
	case producer.awaitsListener:
		dropped = history.DroppedBeforeSend
	case !producer.checks.Submit(request):
		dropped = history.DroppedQueueFull
	default:
		return
	}
	c.node.Record(broker.DroppedCheck(request.Half, c.node.Intern(dropped)))
}

// MembersChanged is the broker's notice that a consumer joined or left.
func (c *Client) MembersChanged() { c.rebalancer.wake() }
