package client

import (
	"errors"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
)

// sendBack hands a failed message to the broker for a later retry, and reports
// whether the client believes that it did.
func (c *Consumer) sendBack(t *world.Thread, d *delivery, level int) bool {
	profile, master := c.client.Profile, d.queue.broker.master()
	request := broker.SendBackRequest{Retry: c.retryOf(d), LogOffset: d.record.LogOffset, Level: level, Sender: t.Origin}
	request.Event = t.Record(history.Event{Kind: history.SendBack, Group: c.Group}.WithCopy(d.record.Seq).WithDelayLevel(level).WithVia(master.via()))
	if t.Proceed() != nil {
		return false
	}
	err := errNoMaster
	if master != nil {
		_, err = remoting.Invoke(t.Task, master.Link, profile.SendBackTimeout,
			func(channel *broker.Channel, reply remoting.Reply[struct{}]) { channel.SendBack(&request, reply) })
	}
	if err == nil {
		return true
	}
	var refusal broker.Refusal
	believed := profile.Bugs.SendBackReplyIgnored && errors.As(err, &refusal)
	c.recordFailure(t, request.Event, err, believed)
	return believed || profile.ResendsOnSendBack && t.Proceed() == nil && c.resend(t, d)
}

// resend is the fallback: publish the whole message to the retry topic.
func (c *Consumer) resend(t *world.Thread, d *delivery) bool {
	retry, level := c.retryOf(d), broker.FirstRetryLevel+int(d.reconsumes)
	if c.settings.Orderly && c.client.Profile.Ordering.ResendsUncounted {
		retry.Reconsumes = d.reconsumes
	}
	event := t.Record(history.Event{Kind: history.SendBack, Group: c.Group, Outcome: history.Failed}.
		WithCopy(d.record.Seq).WithDelayLevel(level).WithRetries(int(retry.Reconsumes)))
	inner := sender{client: c.client, settings: settings.DefaultProducer(c.client.Profile.Client)}
	err := inner.send(t, &sending{
		request: broker.SendRequest{Content: d.record.AsRead(c.client.node.World.History), DelayLevel: level, Retry: &retry, Event: event},
		topic:   c.RetryTopic,
	})
	if err != nil {
		c.recordFailure(t, event, err, false)
	}
	return err == nil
}

func (c *Consumer) retryOf(d *delivery) broker.Retry {
	return broker.Retry{
		Group: c.Group, RetryTopic: c.RetryTopic, MaxRetries: c.settings.MaxRetries(),
		Reconsumes: d.reconsumes + 1, Failed: d.record.Seq,
	}
}

func (c *Consumer) recordFailure(t *world.Thread, sendBack history.Seq, err error, believed bool) {
	e := history.Event{Kind: history.SendBackFailed, Group: c.Group, Cause: sendBack, Outcome: history.Failed}.WithText(t.Failure(err))
	if believed {
		e.Outcome = history.OK
	}
	t.Record(e)
}
