// Package broker is one master broker, after BrokerController and its processors.
//
// It keeps no state for a transaction. It has a queue of halves, a queue of ops
// that mark offsets of the first as settled, and a cursor on each; duplicates and
// discards follow from that. Each file holds one service: send.go, end.go, ops.go,
// scan.go and check.go for transactions, delay.go for delay levels, and pull.go,
// sendback.go and offsets.go for consumers.
//
// It leaves out replication, timers, orderly and POP consumption, and the limits
// of its thread pools.
package broker

import (
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// Disk is all that a broker process leaves to the next.
type Disk struct {
	Log             store.Disk
	Topics          []namesrv.Topic
	consumerOffsets sim.File[map[position]int]
	delayOffsets    sim.File[[]int]
}

// LosePower drops some or all of what was not forced.
func (d *Disk) LosePower(now time.Duration, r *sim.Rand) {
	d.Log.File.LosePower(r)
	d.consumerOffsets.LosePower(now, r)
	d.delayOffsets.LosePower(now, r)
}

// Config is what a broker process starts with.
type Config struct {
	Settings   *settings.Broker
	Disk       *Disk
	NameServer *remoting.Address[*namesrv.Channel]
	// FirstScan and FirstOps, if set, stand for a broker that has been running for
	// a while: when it scans next, and when it may write its next batch of ops.
	FirstScan, FirstOps time.Duration
	// OnVisible is told of each record that becomes consumable, with its event.
	OnVisible func(history.Seq)
}

// Broker is one broker process.
type Broker struct {
	Config
	node    *world.Node
	profile *settings.BrokerProfile
	store   *store.Store
	system  systemQueues
	closing bool

	nameServer *remoting.Link[*namesrv.Channel]
	clients    clientTable
	offsets    offsetTable
	holds      holdTable
	ops        opBuffer
	scanner    scanner
	delays     delayService
}

type systemQueues struct {
	half, op, discard store.QueueID
	schedule          history.Name
}

// Start recovers from the disk and starts every service.
func Start(node *world.Node, config Config) *Broker {
	b := &Broker{Config: config, node: node, profile: &node.World.Profile, system: systemQueues{
		half:     store.QueueID{Topic: node.Intern("RMQ_SYS_TRANS_HALF_TOPIC")},
		op:       store.QueueID{Topic: node.Intern("RMQ_SYS_TRANS_OP_HALF_TOPIC")},
		discard:  store.QueueID{Topic: node.Intern("TRANS_CHECK_MAX_TIME_TOPIC")},
		schedule: node.Intern("SCHEDULE_TOPIC_XXXX"),
	}}
	b.store = store.Open(node, config.Settings, &config.Disk.Log, b.dispatched)
	b.startClientTable()
	b.startOffsets()
	b.startHolds()
	b.startOps()
	b.store.CatchUp()
	b.startScanner()
	b.startDelays()
	b.startRegistration()
	return b
}

// dispatched hears of each record that can now be read.
func (b *Broker) dispatched(r *store.Record) {
	switch r.Queue.Topic {
	case b.system.half.Topic, b.system.op.Topic:
		b.scanner.wake()
	case b.system.discard.Topic:
	case b.system.schedule:
		b.delays.wake(int(r.Queue.ID))
	default:
		// The record is consumable from here on, even if this event kills the broker.
		b.OnVisible(b.node.Record(history.Event{Kind: history.Visible, Key: r.Key, Topic: r.Queue.Topic}.WithCopy(r.Seq)))
		b.answerHeld(r)
	}
}

// Stop is a clean stop: close the network, let each service make its last pass,
// and save everything. The caller then ends the process.
func (b *Broker) Stop() {
	b.closing = true
	b.dropClients()
	b.scanner.last()
	b.ops.last()
	b.offsets.save()
	b.delays.save()
	b.store.Close()
}

// OpenHalves is how many halves the scan has yet to pass.
func (b *Broker) OpenHalves() int {
	return max(b.store.Queue(b.system.half).End()-b.scanner.halfCursor(), 0)
}

// Delayed is how many messages wait for their delay.
func (b *Broker) Delayed() int { return b.delays.pending() }

// Undispatched is how many records cannot be read yet.
func (b *Broker) Undispatched() int { return b.store.Undispatched() }

// Appends is how many records the log holds.
func (b *Broker) Appends() int { return b.store.Len() }
