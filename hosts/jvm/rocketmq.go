package jvm

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/rmqsim/rmqsim/hosts/guest"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

// client is a producer, or one subscription of a consumer.
type client struct {
	guest.Entry
	number int // the JVM's
	index  int // in the service
}

func (c *call) readClient(t *turn) *client {
	made := &client{number: t.index(), Entry: guest.Entry{Where: c.where, Group: t.text(), Instance: t.text(), Topic: t.text(), Settings: t.settings()}}
	version := profileFor(t.text())
	fitCheckPool(made.Settings)
	if made.Instance != "" {
		made.Settings = append(made.Settings, guest.Setting{Key: "instanceName", Value: made.Instance})
	}
	if inventory := c.inventory(); inventory != nil {
		if inventory.ClientVersion = version; made.Where.File == "" {
			made.Where = c.run.definition.ServiceAt(c.spec.Name)
		}
	}
	return made
}

var likeFour = regexp.MustCompile(`^V([34]_|5_0_|5_1_0$)`)

// profileFor takes the client's name for its version, such as V5_3_2. The first clients of 5.x
// still behave as 4.9 does. Above all, their producers find the brokers before they send.
func profileFor(version string) settings.Version {
	if likeFour.MatchString(version) {
		return settings.V49
	}
	return settings.V55
}

// checkPoolLimits bounds the settings that are read from an executor of the application's, which may have no limit or no queue.
var checkPoolLimits = map[string]int64{"checkThreadPoolMinSize": 1000, "checkThreadPoolMaxSize": 1000, "checkRequestHoldMax": 100_000}

func fitCheckPool(all []guest.Setting) {
	for i, setting := range all {
		if most, limited := checkPoolLimits[setting.Key]; limited {
			all[i].Value = strconv.FormatInt(min(max(number(setting.Value), 1), most), 10)
		}
	}
}

// inventory is nil unless this is the dry run.
func (p *process) inventory() *guest.Inventory {
	if p.run.DryRun == nil || p.spec == nil {
		return nil
	}
	return p.run.DryRun.Inventories[p.spec.Name]
}

func (c *call) startProducer(t *turn) {
	producer := c.readClient(t)
	producer.Transactional, producer.Lazy, c.clients[producer.number] = t.flag(), c.booted, producer
	c.start(producer, (*guest.Inventory).AddProducer, cluster.Proxy.StartProducer, func() int {
		return guest.ClaimProducer(c.spec, &producer.Entry, c.producers, producer)
	})
}

func (c *call) startConsumer(t *turn) {
	consumer := c.readClient(t)
	consumer.Tags = t.text()
	c.start(consumer, (*guest.Inventory).AddConsumer, cluster.Proxy.StartConsumer, func() int {
		return guest.ClaimConsumer(c.spec, &consumer.Entry, c.consumers, consumer)
	})
}

func (c *call) start(made *client, list func(*guest.Inventory, *guest.Entry), start func(cluster.Proxy, int) error, claim func() int) {
	if c.spec == nil {
		c.refuse("a stand-in for a remote service has no RocketMQ client")
	} else if inventory := c.inventory(); inventory != nil {
		list(inventory, &made.Entry)
		c.reply(ok, nil)
	} else if made.index = claim(); made.index < 0 {
		c.refuse("%s was not started in a run with no broker and no faults: start every client at boot", made.Group)
	} else {
		c.branch(func(t cluster.Proxy) {
			if start(t, made.index) == nil {
				c.reply(ok, nil)
			}
		})
	}
}

func (c *call) send(t *turn) {
	producer, transactional := c.clients[t.index()], t.flag()
	options := &app.SendOptions{Mode: app.SendMode(t.index()), Timeout: time.Duration(t.number())}
	if t.flag() {
		options.Queue = &app.Queue{Broker: t.text(), ID: t.index()}
	}
	batch := make([]*app.Message, t.index())
	for i := range batch {
		batch[i] = c.readMessage(t)
	}
	batch[0].Options, options.Rest = options, batch[1:]
	switch brokers := c.run.brokers; {
	case slices.ContainsFunc(batch, func(m *app.Message) bool { return m.Key == "" }):
		c.refuse("this message belongs to no single request and has no key, so it cannot be followed: give it one with setKeys, or call Simulation.keyOf")
	case options.Queue != nil && c.inventory() == nil && !slices.Contains(brokers, options.Queue.Broker):
		c.refuse("this sends to a queue of %q, and the simulated brokers are %q: choose among fetchPublishMessageQueues", options.Queue.Broker, brokers)
	default:
		c.branch(func(t cluster.Proxy) {
			sent, err := c.transmit(t, producer, batch[0], transactional)
			c.replyUnless(err, frames(nil).text(string(sent.Status)).text(sent.TransactionID))
		})
	}
}

func (c *call) readMessage(t *turn) *app.Message {
	topic, body, properties, handling := t.text(), t.text(), map[string]string{}, c.scope.key
	for _, property := range t.settings() {
		properties[property.Key] = property.Value
	}
	if c.scope.batch {
		handling = ""
	}
	return guest.Outgoing(topic, body, properties, handling, t.text())
}

func (c *call) replyUnless(err error, fields frames) {
	switch {
	case errors.Is(err, remoting.ErrTimeout):
		c.fail(timedOut, err)
	case err != nil:
		c.fail(failed, err)
	default:
		c.reply(ok, fields)
	}
}

// listQueues gives the route that a selector chooses from.
func (c *call) listQueues(producer *client, topic string) {
	c.branch(func(t cluster.Proxy) {
		queues, err := c.route(t, producer, topic)
		f := frames(nil).index(len(queues))
		for _, q := range queues {
			f = f.text(q.Broker).index(q.ID)
		}
		c.replyUnless(err, f)
	})
}

func (c *call) route(t cluster.Proxy, producer *client, topic string) (queues []app.Queue, err error) {
	if c.inventory() == nil {
		return t.Queues(producer.index, topic)
	}
	for id := range app.TopicQueues {
		queues = append(queues, app.Queue{Broker: c.run.brokers[0], ID: id})
	}
	return queues, nil
}

func (c *call) transmit(t cluster.Proxy, producer *client, m *app.Message, transactional bool) (sent app.SendResult, err error) {
	execute := func(m *app.Message) (history.Outcome, error) {
		c.scope.sending = true
		defer func() { c.scope.sending = false }()
		s := c.newScope(t, m.Key)
		return s.enter(replyTo(c.id, false, executes, frames(nil).index(s.id).text(m.TransactionID)))
	}
	switch inventory := c.inventory(); {
	case inventory != nil:
		inventory.NoteSend(&producer.Entry, m)
		if m.TransactionID = m.Key; transactional {
			_, _ = execute(m) // the client swallows an exception, and a dead process gets no reply
		}
		return app.SendResult{Status: app.SendOK, TransactionID: m.Key}, nil
	case transactional:
		return t.SendInTransaction(producer.index, m, execute)
	default:
		return t.Send(producer.index, m)
	}
}

// Check asks a transaction listener.
func (p *process) Check(t app.Thread, producer int, m *app.Message) (history.Outcome, error) {
	s := p.newScope(t.(cluster.Proxy), m.Key)
	return s.enter(s.command(check).index(p.producers[producer].number).bytes(p.message(m.Topic, m)))
}

// Consume calls a consumer's listener.
func (p *process) Consume(t app.Thread, consumer int, m *app.Message) (history.Outcome, error) {
	s, spec := p.newScope(t.(cluster.Proxy), m.Key), &p.spec.Consumers[consumer]
	context := m.Context
	if context == nil {
		context = &app.ConsumeContext{Batch: []*app.Message{m}}
	}
	s.batch = slices.ContainsFunc(context.Batch, func(other *app.Message) bool { return other.Key != m.Key })
	batch := frames(nil).index(len(context.Batch))
	for _, m := range context.Batch {
		batch = append(batch, p.message(spec.Topic, m)...)
	}
	outcome, err := s.enter(s.command(consume).index(p.consumers[consumer].number).bytes(batch))
	context.AckIndex, context.Suspend = s.ackIndex, s.suspend
	failed := outcome == history.Retry || outcome == history.Ack && s.ackIndex < len(context.Batch)-1
	if sentBack := failed && !spec.Settings.Orderly && !spec.Settings.Broadcasts(); sentBack && s.delayLevel != spec.Settings.DelayLevelWhenNextConsume {
		return history.Retry, s.where.Mistake("the listener of %s leaves delayLevelWhenNextConsume at %d, and it is modelled as one level for the group: "+
			`add set("services.%s.consumers.%d.delayLevelWhenNextConsume=%[2]d")`, spec.Group, s.delayLevel, p.spec.Name, consumer)
	}
	if outcome != history.Ack {
		outcome = history.Retry
	}
	return outcome, err
}

func (p *process) message(topic string, m *app.Message) frames {
	date, properties := p.run.Spec.Date, guest.SortedProperties(m)
	f := make(frames, 0, 512).text(topic).text(m.Body).index(2 * len(properties))
	for _, property := range properties {
		f = f.text(property.Name).text(property.Value)
	}
	return f.text(guest.OffsetID(m)).text(cmp.Or(m.Broker, p.run.brokers[0])).index(m.QueueID).number(m.QueueOffset).number(m.LogOffset).index(m.ReconsumeTimes).
		number(date.Add(m.Born).UnixMilli()).number(date.Add(m.Stored).UnixMilli())
}
