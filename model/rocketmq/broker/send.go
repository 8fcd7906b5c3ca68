package broker

import (
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
)

// SendRequest is one attempt to send a message. It is a half if its content
// names a producer group.
type SendRequest struct {
	Content    *store.Content
	Queue      store.QueueID
	Born       time.Duration
	DelayLevel int
	// Retry is set when a consumer publishes a failed message to its retry topic.
	Retry *Retry

	Sender world.Origin
	Event  history.Seq
	// Next is the next message of a batch, which shares the first one's queue and receipt. The
	// broker tells it as which event it was Stored.
	Next   *SendRequest
	Stored history.Seq
}

// Receipt says where a message was stored.
type Receipt struct {
	LogOffset   int64
	QueueOffset int
	// Status may say that it is in the log, and perhaps not on the disk or on a slave.
	Status app.SendStatus
	Record history.Seq
}

// Serve makes the request a remoting.Handler.
func (request *SendRequest) Serve(c *Channel, reply remoting.Reply[Receipt]) { c.Send(request, reply) }

// Send is SendMessageProcessor. Nothing is deduplicated.
func (c *Channel) Send(request *SendRequest, reply remoting.Reply[Receipt]) {
	b := c.broker
	r := store.Record{Content: request.Content, Queue: request.Queue, Born: request.Born}
	if err := b.admit(request, &r); err != nil {
		reply.Refuse(err)
		return
	}
	stored := b.put(request, r)
	if stored == nil {
		return
	}
	receipt := Receipt{LogOffset: stored.LogOffset, QueueOffset: stored.QueueOffset, Status: app.SendOK, Record: stored.Seq}
	for next := request.Next; next != nil; next = next.Next {
		if stored = b.put(next, store.Record{Content: next.Content, Queue: request.Queue, Born: request.Born}); stored == nil {
			return
		}
		next.Stored = stored.Seq
	}
	switch {
	case b.node.World.Fires(world.SendReplyLost, request.Sender):
		c.conn.Reset()
	case b.master.safe(stored):
		reply.Answer(receipt)
	default:
		b.answerOnceSafe(stored, receipt, reply)
	}
}

func (b *Broker) answerOnceSafe(r *store.Record, receipt Receipt, reply remoting.Reply[Receipt]) {
	b.master.await(r, func(status app.SendStatus) {
		receipt.Status = status
		reply.Answer(receipt)
	})
}

func (b *Broker) admit(request *SendRequest, r *store.Record) error {
	if b.master == nil {
		return ErrBusy
	}
	if b.Settings.AutoCreateTopicEnable || request.Retry != nil {
		b.ensureTopic(r.Queue.Topic, min(AutoQueues, b.Settings.DefaultTopicQueueNums))
	}
	switch {
	case b.node.World.Fires(world.BrokerBusy, request.Sender):
		return ErrBusy
	case b.queueCount(r.Queue.Topic) == 0:
		return ErrNoTopic
	case r.Producer != 0 && b.Settings.RejectTransactionMessage && request.Retry == nil:
		return ErrNoPermission
	case !b.store.Fits(r):
		return ErrIllegalMessage
	case b.master.refuses():
		return ErrSystem
	}
	_, err := b.timerDelay(request)
	return err
}

func (b *Broker) put(request *SendRequest, r store.Record) *store.Record {
	if request.Retry != nil {
		return b.putResent(request, r)
	}
	e := history.Event{Kind: history.Stored, Topic: r.Queue.Topic, Cause: request.Event}
	if r.Producer != 0 {
		r.Target, r.Queue = r.Queue, b.system.half
		e.Kind, e.Group = history.HalfStored, r.Producer
	}
	if request.DelayLevel > 0 {
		// Parking overwrites Target, so a half forgets its real topic here.
		return b.park(r, request.DelayLevel, e)
	}
	if delay, _ := b.timerDelay(request); delay > 0 { // and here
		return b.parkTimer(r, delay, e)
	}
	return b.store.Append(r, e)
}
