package client

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/sim"
)

// This file is RemoteBrokerOffsetStore and LocalFileOffsetStore: where a queue's pull loop
// starts, and how far it has come.

// timestampAge is how long before its making a consumer begins with CONSUME_FROM_TIMESTAMP.
const timestampAge = 30 * time.Minute

// OffsetFile has the offsets of a machine's broadcast consumers. The zero value is that of
// one that has been running for a while, and has read all that came before the run.
type OffsetFile struct {
	New     bool // it has no offset until one is written
	offsets map[fileEntry]int
}

type fileEntry struct {
	group, broker history.Name
	queue         store.QueueID
}

func (q *processQueue) fileEntry() fileEntry {
	return fileEntry{q.consumer.Group, q.broker.name, q.QueueID}
}

func (f *OffsetFile) read(q *processQueue) int {
	if offset, written := f.offsets[q.fileEntry()]; written || !f.New {
		return offset
	}
	return broker.NoOffset
}

func (f *OffsetFile) write(q *processQueue) {
	if f.offsets == nil {
		f.offsets = map[fileEntry]int{}
	}
	f.offsets[q.fileEntry()] = q.committed
}

// take starts on a queue.
func (c *Consumer) take(mq messageQueue) {
	if mq.broker.reader() == nil {
		c.client.rebalancer.unbalanced()
		return
	}
	q := processQueueKind.Place(c.client.stock(), processQueue{messageQueue: mq, consumer: c, committed: -1})
	q.answer = q.pulled
	c.queues = append(c.queues, q)
	switch {
	case c.Broadcast:
		q.startAt(c.client.OffsetFile.read(q))
	case c.locks():
		q.acquire()
	default:
		q.queryOffset()
	}
}

func (q *processQueue) queryOffset() {
	q.askForOffset(func(channel *broker.Channel, reply remoting.Reply[int]) {
		channel.QueryOffset(q.consumer.Group, q.QueueID, reply)
	}, (*processQueue).startAt)
}

// askForOffset leaves the queue to a later rebalance if there is no answer.
func (q *processQueue) askForOffset(request remoting.Request[*broker.Channel, int], then func(*processQueue, int)) {
	client := q.consumer.client
	answered := func(offset int, err error) {
		if err == nil {
			then(q, offset)
			return
		}
		q.giveUp()
		client.rebalancer.unbalanced()
	}
	if reader := q.broker.reader(); reader != nil {
		remoting.Ask(reader.Link, client.Profile.OffsetQueryTimeout, request, answered)
	} else {
		answered(0, errNoMaster)
	}
}

// startAt is RebalancePushImpl.computePullFromWhere. A stored offset always wins.
func (q *processQueue) startAt(stored int) {
	c, since := q.consumer, sim.Never
	if q.committed = stored; stored != broker.NoOffset || c.settings.ConsumeFromWhere == settings.FromFirstOffset {
		q.firstPull(max(stored, 0))
		return
	}
	if c.settings.ConsumeFromWhere == settings.FromTimestamp {
		since = c.Version - timestampAge
	}
	q.askForOffset(func(channel *broker.Channel, reply remoting.Reply[int]) {
		channel.SearchOffset(q.QueueID, since, reply)
	}, (*processQueue).skipTo)
}

func (q *processQueue) skipTo(offset int) {
	if offset > 0 && !q.dropped {
		q.record(history.Event{Kind: history.Skipped}.WithOffset(offset))
	}
	q.firstPull(offset)
}

func (q *processQueue) firstPull(offset int) {
	client := q.consumer.client
	if q.next = offset; q.consumer.locks() && client.Profile.Ordering.FirstPullAfter > 0 {
		client.node.After(client.Profile.Ordering.FirstPullAfter, q.pull)
	} else {
		q.pull()
	}
}

// record adds an event about the queue.
func (q *processQueue) record(e history.Event) {
	if reader := q.broker.reader(); reader != nil {
		e = e.WithPeer(reader.to.Machine)
	}
	e.Group, e.Topic = q.consumer.Group, q.Topic
	q.consumer.client.node.Record(e.WithQueueID(int(q.ID)))
}

// giveUp drops the queue. The next owner may start before the offset arrives.
func (q *processQueue) giveUp() {
	q.sendOffset()
	q.dropped = true
	q.consumer.queues = slices.DeleteFunc(q.consumer.queues, func(other *processQueue) bool { return other == q })
}

func (q *processQueue) commit(offset int) {
	if offset > q.committed {
		q.committed = offset
		q.consumer.updater.Wake()
	}
}

func (q *processQueue) sendOffset() {
	switch offset, reader := q.committed, q.broker.reader(); {
	case offset < 0, q.consumer.client.node.Dead():
	case q.consumer.Broadcast:
		q.consumer.client.OffsetFile.write(q)
	case reader != nil:
		reader.Tell(func(channel *broker.Channel) { channel.CommitOffset(q.consumer.Group, q.QueueID, offset) })
	}
}

// sendOffsets is the periodic, one-way update of the broker's offsets.
func (c *Consumer) sendOffsets() {
	for _, q := range c.queues {
		q.sendOffset()
	}
}
