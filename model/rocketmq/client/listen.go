package client

import (
	"math"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
)

// result is what came of one call of a listener.
type result struct {
	answer   history.Outcome // history.Retry after an uncaught failure
	accepted int             // how many of the batch, from its first on
	suspend  time.Duration
	err      error
}

// listen calls the listener on t, with a batch.
func (c *Consumer) listen(t *world.Thread, batch []*delivery) result {
	for _, d := range batch {
		d.consumed = t.Record(history.Event{Kind: history.Consumed, Key: d.record.Key, Group: c.Group, Topic: c.topicOf(d)}.
			WithCopy(d.record.Seq).WithRetries(int(d.reconsumes)))
	}
	t.Consumed = batch[0].consumed
	if err := t.Proceed(); err != nil {
		return result{answer: history.Retry, err: err}
	}
	r := c.call(t, batch)
	for i, d := range batch {
		e := history.Event{Kind: history.ConsumeAnswer, Key: d.record.Key, Group: c.Group, Cause: d.consumed, Outcome: history.Retry}
		if i < r.accepted {
			e.Outcome = history.Ack
		}
		t.Record(e.WithText(t.Failure(r.err)))
	}
	t.Where = nil
	return r
}

func (c *Consumer) call(t *world.Thread, batch []*delivery) (r result) {
	m := c.message(batch[0])
	var context *app.ConsumeContext
	if c.settings.Orderly || c.settings.ConsumeMessageBatchMaxSize > 1 {
		context = &app.ConsumeContext{Batch: []*app.Message{m}, AckIndex: math.MaxInt32}
		for _, d := range batch[1:] {
			context.Batch = append(context.Batch, c.message(d))
		}
		m.Context = context
	}
	if r.answer, r.err = c.listenerOf(c.topicOf(batch[0]))(t, m); r.err != nil {
		r.answer = history.Retry
	}
	if r.answer == history.Ack {
		r.accepted = len(batch)
	}
	if c.settings.Orderly {
		r.suspend = context.Suspend
	} else if context != nil && c.client.Profile.HasAckIndex {
		r.accepted = min(r.accepted-1, max(context.AckIndex, -1)) + 1
	}
	return r
}

// topicOf is that of the queue, or for a retry, the one that the message was first sent to.
func (c *Consumer) topicOf(d *delivery) history.Name {
	if d.queue.Topic == c.RetryTopic {
		return d.record.Topic
	}
	return d.queue.Topic
}

func (c *Consumer) message(d *delivery) *app.Message {
	node := c.client.node
	m := d.record.MessageIn(messageKind.New(c.client.stock()), node.World.History)
	m.ReconsumeTimes, m.Broker = int(d.reconsumes), node.Text(d.queue.broker.name)
	if read := d.record.AsRead(node.World.History); read != d.record.Content {
		m.Topic, m.Properties = node.Text(read.Topic), read.Properties
	}
	return m
}

// abandon records that a delivery which failed will not be retried.
func (c *Consumer) abandon(t *world.Thread, d *delivery, why string) {
	t.Record(history.Event{Kind: history.Abandoned, Key: d.record.Key, Group: c.Group, Topic: c.topicOf(d), Cause: d.consumed}.WithText(t.Node.Intern(why)))
}
