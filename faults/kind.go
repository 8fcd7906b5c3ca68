// Package faults says what goes wrong in a run. A Plan is plain data: it is drawn
// and shrunk by the search, injected into a simulated or a real system, and stored in failure files.
//
// Nothing is injected that the real system cannot suffer. The network behaves
// like TCP, so a message is lost only with its connection or in an expired queue.
package faults

// Kind is a sort of fault, by the name that scenarios use.
type Kind string

// The kinds of fault.
const (
	Kill            Kind = "kill"
	Restart         Kind = "restart"
	Deploy          Kind = "deploy"
	PowerLoss       Kind = "power-loss"
	LoseDisk        Kind = "lose-disk"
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
	Stall           Kind = "stall"
	SlowSQL         Kind = "slow-sql"
	SQLError        Kind = "sql-error"
	LockTimeout     Kind = "lock-timeout"
	AmbiguousCommit Kind = "ambiguous-commit"
	ReplicaLag      Kind = "replica-lag"
	RedisFailover   Kind = "redis-failover"
	RedisError      Kind = "redis-error"
	RedisTimeout    Kind = "redis-timeout"
	CallError       Kind = "call-error"
	CallTimeout     Kind = "call-timeout"
)

// LateRequest holds a request back until its trigger, or with none, until all else is over.
// It is no fault that a scenario can name, only timing that the search chooses.
const LateRequest Kind = "late-request"

// Traits says what a kind can be aimed at, and which of a Fault's fields it uses.
type Traits uint16

// The traits.
const (
	OnService     Traits = 1 << iota // the target may be a service or an instance
	OnBroker                         // ... a broker
	OnMySQL                          // ... MySQL
	OnRedis                          // ... Redis
	OnCoordinator                    // ... a NameServer or the controller
	Restarts                         // it takes Restart
	Lasts                            // it needs For
	Sized                            // it needs By
	MaybeSized                       // it takes By
	Linked                           // it takes Peer
	Trap                             // it hits the next matching step, or with For, all of them
	OnlyHarsh                        // it is not in the standard mix
	OnlyListed                       // ... nor in the harsh one

	OnAny = OnService | OnBroker | OnMySQL | OnCoordinator
)

// Description is a kind and what it does.
type Description struct {
	Kind   Kind
	Does   string
	traits Traits
}

// Kinds describes every kind, in the order of the manual.
var Kinds = []Description{
	{Kill, "kill -9; the page cache survives", OnAny | OnRedis | Restarts},
	{Restart, "a clean stop and a start", OnAny | OnRedis | Restarts},
	{Deploy, "one instance after another is drained, stopped and replaced", OnService | Restarts | MaybeSized | OnlyListed},
	{PowerLoss, "the machine goes silent and loses what it had not flushed", OnAny | Restarts | OnlyHarsh},
	{LoseDisk, "a broker dies, and returns with an empty disk", OnBroker | Restarts | OnlyHarsh},
	{Pause, "the process freezes, as in a long GC", OnAny | Lasts},
	{ClockSkew, "the machine's clock is off", OnService | OnBroker | Lasts | Sized | OnlyHarsh},
	{Partition, "packets between two machines wait until it heals", OnAny | Lasts | Linked},
	{Reset, "connections are reset, and what is in flight is lost", OnAny | Linked},
	{NetworkDelay, "packets between two machines take longer", OnAny | Lasts | Sized | Linked},
	{LoseSendReply, "a send is stored, and its connection breaks before the reply", OnService | Trap},
	{LoseEnd, "the end request of a local transaction expires in the broker's queue", OnService | Trap},
	{LoseCheck, "a check is lost with its connection", OnService | Trap},
	{LoseAnswer, "the answer to a check expires in the broker's queue", OnService | Trap},
	{LoseSendBack, "a send-back is lost with its connection", OnService | Trap},
	{Unregistered, "the broker does not know the producer, so checks find no channel", OnService | Lasts},
	{AnswerUnknown, "the answer of a local transaction or a check becomes UNKNOWN", OnService | Trap},
	{BrokerBusy, "the broker refuses sends and send-backs with SYSTEM_BUSY; aimed at the broker, it fails to release timers too", OnService | Trap},
	{SlowDisk, "the broker's flushes take longer", OnBroker | Lasts | Sized},
	{Stall, "one thread stands still before a statement, command, call, send or answer", OnService | Trap | Sized},
	{SlowSQL, "a statement takes longer to reach MySQL", OnService | Trap | Sized},
	{SQLError, "the connection to MySQL breaks before a statement runs", OnService | Trap},
	{LockTimeout, "a write or locking read waits behind another application's lock and fails with 1205; its transaction lives on", OnService | Trap | MaybeSized},
	{AmbiguousCommit, "a commit is applied, and its connection breaks before the reply", OnService | Trap},
	{ReplicaLag, "the read replica falls behind", OnMySQL | Lasts | Sized},
	{RedisFailover, "Redis dies, and a replica that lacks its last writes takes over", OnRedis | Restarts | Sized | OnlyHarsh},
	{RedisError, "a Redis command fails and is not applied", OnService | Trap},
	{RedisTimeout, "a Redis command is applied and times out", OnService | Trap},
	{CallError, "a remote call fails and is not applied", OnService | Trap},
	{CallTimeout, "a remote call times out, and is applied before or after that", OnService | Trap | MaybeSized},
}

// Known reports whether k is one of Kinds, or LateRequest.
func (k Kind) Known() bool { return k.Traits() != 0 }

// Traits is zero for a kind that is not known.
func (k Kind) Traits() Traits { return traitsOf[k] }

// Has reports whether k has any of those traits.
func (k Kind) Has(t Traits) bool { return k.Traits()&t != 0 }

var traitsOf = func() map[Kind]Traits {
	traits := map[Kind]Traits{LateRequest: OnService}
	for _, d := range Kinds {
		traits[d.Kind] = d.traits
	}
	return traits
}()
