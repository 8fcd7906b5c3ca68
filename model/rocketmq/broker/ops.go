package broker

import (
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/sim"
)

// opBuffer writes the ops that settle halves. Where ops are batched
// (TransactionalOpBatchService), offsets wait in memory until the last write is
// an interval old or they fill a record. The scan cannot see them there, and a
// crash loses them; either way their halves are checked again.
type opBuffer struct {
	broker   *Broker
	offsets  []int
	size     int
	due      time.Duration // of the next write, by the host's clock; Never before the first op
	watching bool
}

func (b *Broker) startOps() { b.ops = opBuffer{broker: b, due: sim.Never} }

func (o *opBuffer) interval() time.Duration {
	return o.broker.Settings.TransactionOpBatchInterval.Duration()
}

func (o *opBuffer) settle(half *store.Record) {
	b := o.broker
	o.offsets = append(o.offsets, half.QueueOffset)
	o.size += store.OpEntrySize(half.QueueOffset)
	if o.due == sim.Never {
		o.due = b.node.Clock() + o.interval()
		if b.FirstOps > 0 {
			o.due = min(o.due, b.FirstOps+b.node.Host.Skew)
		}
	}
	if !b.profile.BatchesOps || o.size > b.Settings.TransactionOpMsgMaxSize {
		o.write()
	} else {
		o.writeWhenDue()
	}
}

func (o *opBuffer) writeWhenDue() {
	wait := o.due - o.broker.node.Clock()
	switch {
	case len(o.offsets) == 0:
	case wait <= 0:
		o.write()
	case !o.watching:
		o.watching = true
		// The thread looks again each interval, in case the clock is set meanwhile.
		o.broker.node.After(min(wait, o.interval()), func() {
			o.watching = false
			o.writeWhenDue()
		})
	}
}

// last is the thread's pass at a clean stop, which keeps to the interval too.
func (o *opBuffer) last() { o.writeWhenDue() }

func (o *opBuffer) write() {
	b := o.broker
	op := store.Record{Content: &store.Content{Settles: o.offsets}, Queue: b.system.op, Born: b.node.Millis()}
	o.offsets, o.size, o.due = nil, 0, b.node.Clock()+o.interval()
	b.store.Append(op, history.Event{Kind: history.OpStored}.WithCount(len(op.Settles)))
}
