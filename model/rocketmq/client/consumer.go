package client

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/sim"
)

const (
	firstOffsetUpdate = 10 * time.Second
	// localRetry is the wait before a message that could not be sent back is consumed again.
	localRetry = 5 * time.Second
)

// Consumer is one subscription of a DefaultMQPushConsumer with a concurrent
// listener, in clustering mode. The first of a group in its process also reads
// the retry topic, for them all.
type Consumer struct {
	broker.Subscription
	client   *Client
	settings *settings.Consumer
	listener Listener

	routes    []*route // of the topic, and perhaps of the retry topic
	queues    []*processQueue
	pool      *sim.Pool[*delivery]
	retryPool *sim.Pool[*delivery]
	updater   *sim.Ticker // sends the offsets
	sweeper   *sim.Ticker // takes back messages that are past the consume timeout
}

// Subscribe is the subscription that spec asks for.
func Subscribe(h *history.History, spec *app.Consumer) broker.Subscription {
	s := broker.Subscription{Group: h.Intern(spec.Group), Topic: h.Intern(spec.Topic), RetryTopic: h.Intern(history.RetryPrefix + spec.Group)}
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
func (c *Client) StartConsumer(spec *app.Consumer, subscription broker.Subscription, listener Listener, started func()) {
	s, process := &spec.Settings, c.node.Process
	consumer := &Consumer{Subscription: subscription, client: c, settings: s, listener: listener}
	c.start(subscription.Group, s.Common)
	consumer.Version = c.node.Clock()
	consumer.routes = append(make([]*route, 0, 2), c.route(subscription.Topic))
	if first := slices.IndexFunc(c.consumers, consumer.sameGroup); first < 0 {
		consumer.routes = append(consumer.routes, c.route(subscription.RetryTopic))
		consumer.pool = consumer.newPool(nil)
		consumer.retryPool = consumer.newPool(consumer.pool)
	} else {
		consumer.pool = consumer.newPool(c.consumers[first].pool)
		consumer.retryPool = c.consumers[first].retryPool
	}
	update := c.scheduler.task(func(done func()) {
		consumer.sendOffsets()
		done()
	})
	consumer.updater = sim.NewTicker(process, firstOffsetUpdate, c.settings.PersistConsumerOffsetInterval.Duration(), update)
	consumer.sweeper = sim.NewTicker(process, consumer.timeout(), consumer.timeout(), func() { process.Go(consumer.sweep) })
	c.consumers = append(c.consumers, consumer)
	c.fetchRoutes(consumer.routes, func() {
		if c.Profile.NeedsRouteToStart && len(consumer.routes[0].queues) == 0 {
			c.Crash("its consumer found no route to its topic")
			return
		}
		c.heartbeatAll(c.rebalancer.wake)
		started()
	})
}

func (c *Consumer) sameGroup(other *Consumer) bool { return c.Group == other.Group }

// newPool returns the group's pool, unless there is none or each topic has its own.
func (c *Consumer) newPool(shared *sim.Pool[*delivery]) *sim.Pool[*delivery] {
	if shared != nil && !c.client.Profile.PoolPerTopic {
		return shared
	}
	threads := c.settings.ConsumeThreadMin
	return sim.NewPool(c.client.node.Process, threads, threads, math.MaxInt, func(task *sim.Task, d *delivery) {
		d.queue.consumer.consume(task, d)
	})
}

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

func (c *Consumer) timeout() time.Duration {
	return time.Duration(c.settings.ConsumeTimeout) * time.Minute
}

// delivery is a message that was pulled and is not acknowledged yet.
type delivery struct {
	queue      *processQueue
	record     *store.Record
	reconsumes int32
	began      time.Duration // when the listener was last called, by the host's clock, or Never
	done       bool
}

func (c *Consumer) submit(d *delivery) {
	if d.queue.Topic == c.RetryTopic {
		c.retryPool.Submit(d)
	} else {
		c.pool.Submit(d)
	}
}

// consume is ConsumeMessageConcurrentlyService.ConsumeRequest. If the queue was
// given up meanwhile, the listener's answer is thrown away.
func (c *Consumer) consume(task *sim.Task, d *delivery) {
	if d.queue.dropped {
		return
	}
	node, profile := c.client.node, c.client.Profile
	t := node.NewThread(task, d.record.Key)
	d.began = node.Clock()
	c.sweeper.Wake()
	t.Consumed = t.Record(history.Event{Kind: history.Consumed, Group: c.Group, Topic: d.record.Topic, Ref: d.record.Seq, Count: d.reconsumes})
	if t.Proceed() != nil {
		return
	}
	m := d.record.Message(node.World.History)
	m.ReconsumeTimes = int(d.reconsumes)
	answer, err := c.listenerOf(d.record.Topic)(t, m)
	if err != nil {
		answer = history.Retry
	}
	t.Record(history.Event{Kind: history.ConsumeAnswer, Group: c.Group, Ref: t.Consumed, Outcome: answer, Text: t.Failure(err)})
	t.Where = nil
	switch {
	case t.Proceed() != nil, d.queue.dropped:
	case err != nil && profile.Panics: // recovered with no send-back: the sweep will find it
	case answer == history.Ack, d.done && profile.IgnoresExpiredResult, c.sendBack(t, d, c.settings.DelayLevelWhenNextConsume):
		d.queue.acknowledge(d)
	default:
		d.reconsumes++
		node.After(localRetry, func() { c.submit(d) })
	}
}

// sendOffsets is the periodic, one-way update of the broker's offsets.
func (c *Consumer) sendOffsets() {
	for _, q := range c.queues {
		q.sendOffset()
	}
}

// drain gives the listeners that are running or waiting their time to finish at a
// clean stop, and starts no others. Subscriptions that share a pool wait once.
func (c *Consumer) drain(done func()) {
	wait, node := c.settings.AwaitTerminationMillisWhenShutdown.Duration(), c.client.node
	over := false
	end := func() {
		if !over {
			over = true
			done()
		}
	}
	if !c.pool.Shutdown(func() { node.After(0, end) }) || wait == 0 {
		end()
		return
	}
	node.After(wait, end)
}
