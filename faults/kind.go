// Package faults says what goes wrong in a run. A Plan is plain data: it is drawn
// from a seed, injected into a cluster, shrunk, and stored in failure files.
//
// Nothing is injected that the real system cannot suffer. The network behaves
// like TCP, so a message is lost only with its connection or in an expired queue.
package faults

import "slices"

// Kind is a sort of fault, by the name that scenarios use.
type Kind string

// The kinds of fault.
const (
	Kill            Kind = "kill"
	Restart         Kind = "restart"
	PowerLoss       Kind = "power-loss"
	Pause           Kind = "pause"
	ClockSkew       Kind = "clock-skew"
	Partition       Kind = "partition"
	Reset           Kind = "reset"
	NetworkDelay    Kind = "network-delay"
	LoseSendReply   Kind = "lose-send-reply"
	LoseEnd         Kind = "lose-end"
	LoseCheck       Kind = "lose-check"
	LoseAnswer      Kind = "lose-answer"
	LoseSendBack    Kind = "lose-send-back"
	Unregistered    Kind = "unregistered"
	AnswerUnknown   Kind = "answer-unknown"
	BrokerBusy      Kind = "broker-busy"
	SlowDisk        Kind = "slow-disk"
	SlowSQL         Kind = "slow-sql"
	SQLError        Kind = "sql-error"
	LockTimeout     Kind = "lock-timeout"
	AmbiguousCommit Kind = "ambiguous-commit"
	ReplicaLag      Kind = "replica-lag"
	RedisError      Kind = "redis-error"
	RedisTimeout    Kind = "redis-timeout"
	CallError       Kind = "call-error"
	CallTimeout     Kind = "call-timeout"
)

// shape is which of a Fault's fields a kind uses.
type shape uint16

const (
	onService  shape = 1 << iota // the target may be a service or an instance
	onBroker                     // ... the broker
	onMySQL                      // ... MySQL
	restarts                     // it takes Restart
	lasts                        // it needs For
	sized                        // it needs By
	maybeSized                   // it takes By
	linked                       // it takes Peer
	trap                         // it hits the next matching step, or with For, all of them
	harsh                        // it is not in the standard mix

	onAny = onService | onBroker | onMySQL
)

// Description is a kind and what it does.
type Description struct {
	Kind  Kind
	Does  string
	shape shape
}

// Kinds describes every kind, in the order of the manual.
var Kinds = []Description{
	{Kill, "kill -9; the page cache survives", onAny | restarts},
	{Restart, "a clean stop and a start", onAny | restarts},
	{PowerLoss, "the machine goes silent and loses what it had not flushed", onAny | restarts | harsh},
	{Pause, "the process freezes, as in a long GC", onAny | lasts},
	{ClockSkew, "the machine's clock is off", onService | onBroker | lasts | sized | harsh},
	{Partition, "packets between two machines wait until it heals", onAny | lasts | linked},
	{Reset, "connections are reset, and what is in flight is lost", onAny | linked},
	{NetworkDelay, "packets between two machines take longer", onAny | lasts | sized | linked},
	{LoseSendReply, "a send is stored, and its connection breaks before the reply", onService | trap},
	{LoseEnd, "the end request of a local transaction expires in the broker's queue", onService | trap},
	{LoseCheck, "a check is lost with its connection", onService | trap},
	{LoseAnswer, "the answer to a check expires in the broker's queue", onService | trap},
	{LoseSendBack, "a send-back is lost with its connection", onService | trap},
	{Unregistered, "the broker does not know the producer, so checks find no channel", onService | lasts},
	{AnswerUnknown, "the listener's answer becomes UNKNOWN", onService | trap},
	{BrokerBusy, "the broker refuses sends and send-backs with SYSTEM_BUSY", onService | trap},
	{SlowDisk, "the broker's flushes take longer", onBroker | lasts | sized},
	{SlowSQL, "a statement takes longer to reach MySQL", onService | trap | sized},
	{SQLError, "the connection to MySQL breaks before a statement runs", onService | trap},
	{LockTimeout, "a write or locking read waits behind another application's lock and fails with 1205; its transaction lives on", onService | trap | maybeSized},
	{AmbiguousCommit, "a commit is applied, and its connection breaks before the reply", onService | trap},
	{ReplicaLag, "the read replica falls behind", onMySQL | lasts | sized},
	{RedisError, "a Redis command fails and is not applied", onService | trap},
	{RedisTimeout, "a Redis command is applied and times out", onService | trap},
	{CallError, "a remote call fails and is not applied", onService | trap},
	{CallTimeout, "a remote call times out, and is applied before or after that", onService | trap | maybeSized},
}

// Known reports whether k is one of Kinds.
func (k Kind) Known() bool { return k.shape() != 0 }

func (k Kind) shape() shape {
	if i := slices.IndexFunc(Kinds, func(d Description) bool { return d.Kind == k }); i >= 0 {
		return Kinds[i].shape
	}
	return 0
}

func (k Kind) is(s shape) bool { return k.shape()&s != 0 }
