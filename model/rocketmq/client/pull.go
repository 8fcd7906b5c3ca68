package client

import (
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/replica"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/sim"
)

// Constants of DefaultMQPushConsumerImpl.
const (
	pullTimeout      = 30 * time.Second
	movedOffsetPause = 10 * time.Second
)

// processQueue is a queue that the consumer owns: its pull loop, and ProcessQueue.
// The broker gets no acknowledgement for a message, only the lowest offset that
// is still outstanding, so one slow message makes all later ones repeat after a crash.
type processQueue struct {
	messageQueue
	consumer *Consumer
	dropped  bool

	next      int // where the next pull starts
	committed int // -1 until the starting offset is known
	window    sim.Queue[*delivery]
	count     int // of the window's deliveries that are not done
	afterLast int // the offset after the last record received
	throttled bool
	orderlyQueue

	request broker.PullRequest
	since   history.Seq
	asked   *brokerLink
	caller  remoting.Caller[*broker.Channel, broker.PullResult]
	answer  func(broker.PullResult, error) // pulled, bound once
}

func (q *processQueue) pull() {
	c := q.consumer
	if q.throttled = q.full(); q.dropped || q.throttled {
		return
	}
	if q.asked = q.broker.reader(); q.asked == nil {
		q.pulled(broker.PullResult{}, errNoMaster)
		return
	}
	q.since = c.client.node.World.History.Last()
	q.request = broker.PullRequest{
		Group: c.Group, Queue: q.QueueID, Offset: q.next, Count: c.settings.PullBatchSize,
		Commit: q.committed, Hold: c.client.Profile.PullHold,
	}
	if q.broker.listed.Master == replica.None || c.Broadcast {
		q.request.Commit = 0 // a slave gets only the periodic offsets
	}
	q.caller.AskAsync(q.asked.Link, c.client.noticedAfter(pullTimeout), q, q.answer)
}

// noticedAfter is how long it takes to give up on an asynchronous call
// (NettyRemotingAbstract.scanResponseTable).
func (c *Client) noticedAfter(timeout time.Duration) time.Duration {
	if !c.Profile.SweepsTimeouts {
		return timeout
	}
	untilSweep := time.Second - (c.node.Awake()-c.made)%time.Second
	return timeout + time.Second + untilSweep
}

// Serve makes it the remoting.Handler of its pulls.
func (q *processQueue) Serve(channel *broker.Channel, reply remoting.Reply[broker.PullResult]) {
	channel.Pull(q.request, reply)
}

// full is the flow control. The real client looks again every 50 ms; here an
// acknowledgement does.
func (q *processQueue) full() bool {
	return q.count > q.consumer.settings.PullThresholdForQueue || q.consumer.service.throttles(q)
}

func (q *processQueue) pulled(result broker.PullResult, err error) {
	switch {
	case q.leaving && err == nil && !result.Moved && len(result.Records) == 0 && q.count == q.passed:
		q.commit(result.Next) // correctTagsOffset does not ask whether the queue was dropped
	case q.dropped:
	case err != nil:
		q.consumer.updater.Wake() // the broker may have lost the offset
		q.consumer.client.node.After(q.consumer.client.Profile.PullErrorPause, q.pull)
	case result.Moved:
		q.move(result.Next)
	default:
		q.next = result.Next
		records := q.consumer.Filter(result.Records) // the broker may have gone by another member's tags
		if len(records) == 0 && q.count == 0 {
			q.commit(q.next)
		}
		q.receive(records)
		q.pull()
	}
}

func (q *processQueue) receive(records []*store.Record) {
	c := q.consumer
	deliveries := deliveryKind.Make(c.client.stock(), len(records))
	for i, r := range records {
		deliveries[i] = delivery{queue: q, record: r, reconsumes: r.Reconsumes, began: sim.Never}
		q.window.Push(&deliveries[i])
		q.count, q.afterLast = q.count+1, r.QueueOffset+1
		e := history.Event{Kind: history.Pulled, Key: r.Key, Group: c.Group, Topic: q.Topic}
		e.SetPlace(int(q.ID), r.QueueOffset)
		e.SetPulled(r.Seq, q.since, q.asked.via())
		c.client.node.Add(&e)
	}
	c.service.submit(deliveries)
}

// acknowledge is ProcessQueue.removeMessage.
func (q *processQueue) acknowledge(d *delivery) {
	if d.done || q.dropped {
		return
	}
	d.done = true
	q.count--
	for q.window.Len() > 0 && q.window.Items()[0].done {
		q.window.Pop()
	}
	if q.count > 0 {
		q.commit(q.window.Items()[0].record.QueueOffset)
	} else {
		q.commit(q.afterLast)
	}
	if q.throttled {
		q.pull()
	}
}

// move takes the broker's correction of an offset that lay outside the queue.
// Records that took the offsets in between are never delivered.
func (q *processQueue) move(offset int) {
	c := q.consumer.client
	c.node.Record(history.Event{Kind: history.OffsetMoved, Group: q.consumer.Group, Topic: q.Topic}.
		WithQueueID(int(q.ID)).WithOldOffset(q.next).WithOffset(offset).WithPeer(q.asked.to.Machine))
	c.node.World.Disturb(movedOffsetPause)
	correct := func() {
		q.committed = offset
		q.giveUp()
	}
	if c.Profile.CorrectsOffsetAtOnce {
		correct()
		c.rebalancer.wake()
		return
	}
	q.dropped = true
	c.node.After(movedOffsetPause, correct)
}
