package client

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/sim"
)

const firstOffsetUpdate = 10 * time.Second

// fixedIDs sets the ids that users choose apart from those of processes.
const fixedIDs = 1 << 62

// consumeService is ConsumeMessageService: one way of giving pulled messages to a
// listener. It acknowledges each on its queue once it is done with it.
type consumeService interface {
	// submit takes what one pull brought, which is in its queue's window already.
	submit(pulled []delivery)
	// throttles says whether q must not pull until a message is acknowledged.
	throttles(q *processQueue) bool
	// pending is how many calls of the listener are running or waiting.
	pending() int
	// drain is a clean stop.
	drain(done func())
}

// Consumer is one subscription of a DefaultMQPushConsumer. Unless it broadcasts, the
// first of a group in its process also reads the retry topic, for them all.
type Consumer struct {
	broker.Subscription
	client   *Client
	settings *settings.Consumer
	listener Listener

	routes  []*route // of the topic, and perhaps of the retry topic
	queues  []*processQueue
	service consumeService
	updater *sim.Ticker // sends the offsets
	stopped bool

	listMembers remoting.Request[*broker.Channel, []broker.ClientID]
}

// Subscribe is the subscription that spec asks for.
func Subscribe(h *history.History, spec *app.Consumer) broker.Subscription {
	s := broker.Subscription{Group: h.Intern(spec.Group), Topic: h.Intern(spec.Topic), RetryTopic: h.Intern(history.RetryPrefix + spec.Group)}
	s.Broadcast = spec.Settings.Broadcasts()
	if spec.Tags != "" && spec.Tags != "*" {
		for tag := range strings.SplitSeq(spec.Tags, "||") {
			s.Tags = append(s.Tags, strings.TrimSpace(tag))
		}
	}
	return s
}

// StartConsumer makes a consumer and calls started when it is ready. The routes
// are fetched before the heartbeat that creates a new group's retry topic, so
// that queue is taken only by a later rebalance.
func (c *Client) StartConsumer(spec *app.Consumer, subscription broker.Subscription, listener Listener, started func()) *Consumer {
	s, process := &spec.Settings, c.node.Process
	consumer := consumerKind.Place(c.stock(), Consumer{Subscription: subscription, client: c, settings: s, listener: listener})
	consumer.listMembers = func(channel *broker.Channel, reply remoting.Reply[[]broker.ClientID]) {
		channel.Members(consumer.Group, reply)
	}
	c.start(subscription.Group, s.Common)
	consumer.Version = c.node.Clock()
	consumer.routes = append(make([]*route, 0, 2), c.route(subscription.Topic))
	var first *Consumer // of the group
	if i := slices.IndexFunc(c.consumers, consumer.sameGroup); i >= 0 {
		first = c.consumers[i]
	} else if !subscription.Broadcast {
		consumer.routes = append(consumer.routes, c.route(subscription.RetryTopic))
	}
	update := c.scheduler.task(func(done func()) {
		consumer.sendOffsets()
		done()
	})
	consumer.updater = sim.NewTicker(process, firstOffsetUpdate, c.settings.PersistConsumerOffsetInterval.Duration(), update)
	if s.Orderly {
		consumer.service = newOrderlyService(consumer, first)
	} else {
		consumer.service = newConcurrentService(consumer, first)
	}
	if spec.ClientID != "" {
		c.member = fixedIDs | broker.ClientID(c.node.Intern(spec.ClientID))
	}
	c.consumers = append(c.consumers, consumer)
	c.fetchAtStart(consumer.routes, func() {
		if c.Profile.NeedsRouteToStart && len(consumer.routes[0].queues) == 0 {
			c.Crash("its consumer found no route to its topic")
			return
		}
		c.heartbeatAll(c.rebalancer.wake)
		started()
	})
	return consumer
}

func (c *Consumer) sameGroup(other *Consumer) bool { return c.Group == other.Group }

// listenerOf finds the listener for a message's original topic, which in a retry
// may be that of another subscription.
func (c *Consumer) listenerOf(topic history.Name) Listener {
	for _, other := range c.client.consumers {
		if c.sameGroup(other) && other.Topic == topic {
			return other.listener
		}
	}
	return c.listener
}

// delivery is a message that was pulled and is not acknowledged yet.
type delivery struct {
	queue      *processQueue
	record     *store.Record
	reconsumes int32
	consumed   history.Seq   // its latest call of the listener
	began      time.Duration // when the listener was last called, by the host's clock, or Never
	done       bool
}

// drainPool gives the listeners that are running or waiting their time to finish at a
// clean stop, and starts no others. Subscriptions that share a pool wait once.
func drainPool[T any](c *Consumer, pool *sim.Pool[T], done func()) {
	wait, node := c.settings.AwaitTerminationMillisWhenShutdown.Duration(), c.client.node
	over := false
	end := func() {
		if !over {
			over = true
			done()
		}
	}
	if !pool.Shutdown(func() { node.After(0, end) }) || wait == 0 {
		end()
		return
	}
	node.After(wait, end)
}
