// Package broker is one broker, after BrokerController and its processors.
//
// It keeps no state for a transaction. It has a queue of halves, a queue of ops
// that mark offsets of the first as settled, and a cursor on each; duplicates and
// discards follow from that. Each file holds one service: send.go, end.go, ops.go,
// scan.go and check.go for transactions, delay.go and timer.go for delays, and pull.go,
// sendback.go, offsets.go and locks.go for consumers. master.go and slave.go are the two ends of
// replication, and role.go, manager.go and syncset.go are what a controller adds to it.
//
// It leaves out POP consumption, DLedger, the acting master, and
// the limits of its thread pools.
package broker

import (
	"time"

	"github.com/rmqsim/rmqsim/internal/reuse"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/controller"
	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/replica"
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
	timers          timerFiles
	epoch           int  // the last in its log, under a controller
	anonymous       bool // it has lost the identity that the controller gave it
}

// Lose leaves an empty disk. Only the topics are there again, as whoever replaces it would see to.
func (d *Disk) Lose() {
	d.Log.File = sim.AppendFile{}
	*d = Disk{Log: d.Log, Topics: d.Topics, anonymous: true}
}

// LosePower drops some or all of what was not forced.
func (d *Disk) LosePower(now time.Duration, r *sim.Rand) {
	d.Log.File.LosePower(r)
	d.consumerOffsets.LosePower(now, r)
	d.delayOffsets.LosePower(now, r)
	d.timers.filed = 0
}

// Endpoint is where a broker listens.
type Endpoint struct {
	remoting.Address[*Channel]
	Machine history.Name
	Index   int // among all brokers, as a history.Event's Via
}

// Config is what a broker process starts with.
type Config struct {
	Settings *settings.Broker
	Disk     *Disk
	// Name is the brokerName, Group the brokers that have it, and Replica this one's place there.
	Name        history.Name
	Group       []*Endpoint
	Replica     replica.ID
	NameServers []*remoting.Address[*namesrv.Channel]
	Controller  *remoting.Address[*controller.Channel] // nil if roles are fixed
	// Warm stands for a cluster that has been running for a while: its first replica is the master, and all know it.
	Warm bool
	// FirstScan and FirstOps, if set, stand for a broker that has been running for
	// a while: when it scans next, and when it may write its next batch of ops.
	FirstScan, FirstOps time.Duration
	Date                time.Time // at which the run began
	// OldTopics are those whose first messages are no longer in memory.
	OldTopics []history.Name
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
	// A clean stop first closes its ports, and then ends its services.
	closed, ending bool

	// It is a master or a slave, or under a controller, neither until it has been told.
	master  *master
	slave   *slave
	manager *manager // nil if roles are fixed

	nameServers []*remoting.Link[*namesrv.Channel]
	clients     clientTable
	offsets     offsetTable
	holds       holdTable
	ops         opBuffer
	scanner     scanner
	delays      delayService
	timers      *timerWheel // nil until there is a timer message
	locks       []queueLock
}

type systemQueues struct {
	half, op, discard store.QueueID
	schedule          history.Name
}

var brokerKind = reuse.NewKind[Broker]()

// Start recovers from the disk and starts every service.
func Start(node *world.Node, config Config) *Broker {
	b := brokerKind.Place(node.World.Stock, Broker{Config: config, node: node, profile: &node.World.Profile, system: systemQueues{
		half:     store.QueueID{Topic: node.Intern("RMQ_SYS_TRANS_HALF_TOPIC")},
		op:       store.QueueID{Topic: node.Intern("RMQ_SYS_TRANS_OP_HALF_TOPIC")},
		discard:  store.QueueID{Topic: node.Intern(history.DiscardTopic)},
		schedule: node.Intern("SCHEDULE_TOPIC_XXXX"),
	}})
	b.store = store.Open(node, config.Settings, &config.Disk.Log, b.dispatched)
	b.startClientTable()
	b.startOffsets()
	b.startHolds()
	b.startOps()
	b.takeRole()
	b.startRegistration()
	b.Warm, b.FirstScan = false, 0 // a later role begins afresh
	return b
}

// dispatched hears of each record that can now be read.
func (b *Broker) dispatched(r *store.Record, first bool) {
	switch r.Queue.Topic {
	case b.system.half.Topic, b.system.op.Topic:
		b.scanner.wake()
	case b.system.discard.Topic:
		b.answerHeld(r)
	case b.system.schedule:
		b.delays.wake(int(r.Queue.ID))
	default:
		if r.Queue.ID == history.TimerQueue {
			b.timerDispatched()
			return
		}
		if first { // the record is consumable from here on, even if this event kills the broker
			b.OnVisible(b.node.Record(history.Event{Kind: history.Visible, Key: r.Key, Topic: r.Queue.Topic}.WithCopy(r.Seq)))
		}
		b.answerHeld(r)
	}
}

// OpenHalves is how many halves the scan has yet to pass.
func (b *Broker) OpenHalves() int {
	return max(b.store.Queue(b.system.half).End()-b.scanner.halfCursor(), 0)
}

// Delayed is how many messages wait for their delay.
func (b *Broker) Delayed() int { return b.delays.pending() + b.timers.pending() }

// Undispatched is how many records cannot be read yet.
func (b *Broker) Undispatched() int { return b.store.Undispatched() }

// Appends is how many records the log holds.
func (b *Broker) Appends() int { return b.store.Len() }
