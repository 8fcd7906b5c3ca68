package broker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/replica"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// CheckRequest asks a producer about the newest copy of a half.
type CheckRequest struct {
	Half *store.Record
	// The answer goes to the broker that asks, whatever the route says.
	Broker  history.Name
	Replica replica.ID
	Event   history.Seq
}

// sendCheck is AbstractTransactionalMessageCheckListener.sendCheckMessage. It is
// one-way: no wait for the answer, no timeout, no retry.
func (b *Broker) sendCheck(half *store.Record) {
	if half.Target.Topic == 0 {
		b.dropCheck(half, history.DroppedNoTopic)
		return
	}
	c := b.producerChannel(half.Producer)
	if c == nil {
		b.dropCheck(half, history.DroppedNoChannel)
		return
	}
	producer := c.last
	request := CheckRequest{Half: half, Broker: b.Name, Replica: b.Replica}
	request.Event = b.node.Record(history.Event{Kind: history.CheckSent, Key: half.Key, Group: half.Producer}.
		WithCopy(half.Seq).WithChecks(int(half.Checks)).WithPeer(producer.Actor))
	if b.node.World.Fires(world.CheckLost, world.Origin{Actor: producer.Actor, Key: half.Key}) {
		b.dropCheck(half, history.DroppedInTransit)
		c.conn.Reset()
		return
	}
	c.conn.Send(sim.Func(func() { producer.Client.CheckTransaction(request) }))
}

func (b *Broker) dropCheck(half *store.Record, reason string) {
	b.node.Record(DroppedCheck(half, b.node.Intern(reason)))
}

// DroppedCheck is the event for a check of half that reached no listener.
func DroppedCheck(half *store.Record, reason history.Name) history.Event {
	return history.Event{Kind: history.CheckDropped, Key: half.Key, Group: half.Producer}.
		WithCopy(half.Seq).WithChecks(int(half.Checks)).WithText(reason)
}

// discard is resolveDiscardMsg. No op is written and no producer is told.
func (b *Broker) discard(half *store.Record) {
	b.store.Append(half.Copy(b.system.discard), history.Event{Kind: history.Discard, Topic: half.Topic, Group: half.Producer}.
		WithCopy(half.Seq).WithOffset(half.QueueOffset).WithChecks(int(half.Checks)))
}

// Discarded reads the whole of TRANS_CHECK_MAX_TIME_TOPIC.
func (c *Channel) Discarded(reply remoting.Reply[[]*store.Record]) {
	reply.Answer(slices.Clip(c.broker.readable(c.broker.system.discard)))
}

// Resume is resumeCheckHalfMessage: the discarded half at that offset of the log
// is appended again with a count of zero, and its old birth time.
func (c *Channel) Resume(logOffset int64, reply remoting.Reply[struct{}]) {
	b := c.broker
	discarded := b.store.At(logOffset)
	if b.master == nil || discarded == nil || discarded.Queue != b.system.discard {
		reply.Refuse(ErrSystem)
		return
	}
	half := discarded.Copy(b.system.half)
	half.Checks = 0
	b.store.Append(half, history.Event{Kind: history.HalfStored, Topic: half.Topic, Group: half.Producer}.WithCopy(discarded.Seq))
	reply.Answer(struct{}{})
}
