package broker

import (
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
)

// FirstRetryLevel is the delay level of a message's first retry. Each later one
// takes the next level.
const FirstRetryLevel = 3

// Retry is what a consumer says about a message that it failed to consume.
type Retry struct {
	Group      history.Name
	RetryTopic history.Name
	MaxRetries int
	// Reconsumes is the count of the new copy, in a resend. A send-back goes by
	// the stored record's.
	Reconsumes int32
	Failed     history.Seq // the record
}

// SendBackRequest hands a failed message back, by its place in the log.
type SendBackRequest struct {
	Retry
	LogOffset int64
	Level     int // 0 for the rising schedule, below 0 for the dead-letter queue

	Sender world.Origin
	Event  history.Seq
}

// SendBack is consumerSendMsgBack. It does not wait for a flush or for a slave.
func (c *Channel) SendBack(request *SendBackRequest, reply remoting.Reply[struct{}]) {
	b := c.broker
	failed := b.store.At(request.LogOffset)
	switch {
	case b.node.World.Fires(world.SendBackLost, request.Sender):
		c.conn.Reset()
		return
	case b.master == nil || b.node.World.Fires(world.BrokerBusy, request.Sender):
		reply.Refuse(ErrBusy)
		return
	case failed == nil:
		reply.Refuse(ErrSystem)
		return
	}
	b.ensureTopic(request.RetryTopic, 1)
	r := failed.Copy(store.QueueID{Topic: request.RetryTopic})
	r.Content = failed.AsRead(b.node.World.History)
	r.Reconsumes++
	e := history.Event{Topic: request.RetryTopic, Group: request.Group, Cause: request.Event}.WithCopy(failed.Seq)
	switch {
	case int(failed.Reconsumes) >= request.MaxRetries || request.Level < 0:
		b.deadLetter(r, e)
	case request.Level > 0:
		b.park(r, request.Level, e)
	default:
		b.park(r, FirstRetryLevel+int(failed.Reconsumes), e)
	}
	reply.Answer(struct{}{})
}

// putResent is handleRetryAndDLQ, for the ordinary send that a client falls back
// on when a send-back fails.
func (b *Broker) putResent(request *SendRequest, r store.Record) *store.Record {
	retry := request.Retry
	r.Reconsumes = retry.Reconsumes
	e := history.Event{Topic: retry.RetryTopic, Group: retry.Group, Cause: request.Event}.WithCopy(retry.Failed)
	switch count := int(r.Reconsumes); {
	case b.profile.DeadLettersAtMax && count >= retry.MaxRetries:
		r.Queue = b.deadLetterQueue(retry.Group) // and it keeps its delay level
		e.Topic = r.Queue.Topic
	case count > retry.MaxRetries, b.profile.DeadLettersIfLocked && b.holdsLock(retry.Group):
		return b.deadLetter(r, e)
	}
	return b.park(r, request.DelayLevel, e)
}

func (b *Broker) deadLetterQueue(group history.Name) store.QueueID {
	topic := b.node.Intern(history.DeadLetterPrefix + b.node.Text(group))
	b.ensureTopic(topic, 1)
	return store.QueueID{Topic: topic}
}

func (b *Broker) deadLetter(r store.Record, e history.Event) *store.Record {
	r.Queue = b.deadLetterQueue(e.Group)
	e.Kind, e.Topic = history.DeadLetter, r.Topic
	e = e.WithRetries(int(r.Reconsumes))
	return b.store.Append(r, e)
}
