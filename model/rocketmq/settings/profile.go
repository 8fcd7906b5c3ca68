// Package settings holds the broker's and the clients' settings under their real
// names, and the behaviours in which versions and clients differ.
//
// A field's `key` tag is the name that users write. Units are the real ones.
package settings

import "time"

// Version is a line of RocketMQ releases.
type Version string

// The versions that are modelled. They are measured against 4.9.7 and 5.5.1.
const (
	V49 Version = "4.9"
	V55 Version = "5.5"
)

// Client is a client library.
type Client string

// The clients that are modelled: the Java client of either version, and
// rocketmq-client-go v2.1.2.
const (
	Java Client = "java"
	Go   Client = "go"
)

// Profile is how one version of the broker and one client behave. The model
// reads these fields and never asks which version it is.
type Profile struct {
	Version Version
	Client  Client
	// ClientVersion is the release line of a Java client. A scenario's hash has its traits instead.
	ClientVersion Version `json:"-"`
	BrokerTraits
	ClientTraits
	Bugs Bugs
}

// BrokerProfile is the part of a Profile that all processes of a run share.
type BrokerProfile struct {
	BrokerTraits
	ImmunityClockRace bool // see Bugs
}

// OfBroker leaves out the client.
func (p *Profile) OfBroker() BrokerProfile {
	return BrokerProfile{BrokerTraits: p.BrokerTraits, ImmunityClockRace: p.Bugs.ImmunityClockRace}
}

// BrokerTraits are the ways in which brokers differ.
type BrokerTraits struct {
	BatchesOps          bool // ops wait in memory for a thread that writes them together
	SleepsOnEmptyOpPull bool // the scan sleeps a second when it finds no further op
	YoungAtLimit        bool // a half whose age equals the limit is not yet due
	RefusesLateEnd      bool // an end after the half's check immunity is refused
	ScansAtShutdown     bool // a clean stop makes one last scan
	IndexesOnlyFlushed  bool // under SYNC_FLUSH, a record is consumable once flushed
	SyncsOffsetFiles    bool // the offset files are forced to disk
	DeadLettersAtMax    bool // a fallback send-back goes to the DLQ one delivery early, and after its delay
	TrimsConfigText     bool // text values in broker.conf lose trailing blanks

	// A scenario's hash leaves these out, as its version settles them.
	StopsServicesAfter  time.Duration `json:"-"` // from the start of a clean stop
	ExitsAfter          time.Duration `json:"-"` // from then
	CountsAcks          bool          `json:"-"` // SYNC_MASTER waits for inSyncReplicas, and not for one slave if any is connected
	GuardsSlaveReads    bool          `json:"-"` // a slave refuses pulls unless slaveReadEnable is set
	RoutesSlaveAlone    bool          `json:"-"` // a NameServer takes a group's topics from a slave too
	SlaveReconnect      time.Duration `json:"-"` // how long a slave waits once its connection has broken
	FirstOffsetCopy     time.Duration `json:"-"` // when a fixed slave first copies its master's offsets
	OffsetCopyPeriod    time.Duration `json:"-"`
	DeadLettersIfLocked bool          `json:"-"` // a fallback send-back of a group that holds a lock is dead, whatever its count
	HasTimers           bool          `json:"-"` // without them, a timer's properties mean nothing
}

// ClientTraits are the ways in which clients differ.
type ClientTraits struct {
	ClientForEach        bool // with no instance name, each producer and consumer has a client of its own
	PollsDefaultTopic    bool // a producer finds brokers through TBW102 before it sends
	DeclaresTopics       bool // a producer can be given its topics at start
	HeartbeatsAtStart    bool // starting a producer sends a heartbeat to the brokers that are known
	HeartbeatsOnConnect  bool // a new connection registers the client at once
	FailsCallsOnClose    bool // calls in flight fail when the connection closes, not at their timeout
	ClosesOnTimeout      bool // a synchronous call that times out closes its connection
	SharesScheduler      bool // heartbeats, route polls and offset updates take turns on one thread
	RefusesDelayedHalf   bool // a transactional send with a delay level fails; others drop the level
	FixedIntervals       bool // heartbeats, route polls and offset updates keep their default periods
	TakesAnyStatus       bool // a send that was stored is never retried, whatever its status
	StopsAtOnce          bool // a clean stop cannot wait for listeners
	RetriesBusy          bool // SYSTEM_BUSY is retried
	TimeoutPerAttempt    bool // each send attempt has its own timeout
	ChecksFirstGroupOnly bool // checks reach only the producer that was made first
	QueuesAllChecks      bool // one check runs at a time, and the backlog has no bound
	Panics               bool // an uncaught failure is a panic, not an exception
	PoolPerTopic         bool // the retry topic has consume threads of its own
	ResendsOnSendBack    bool // a failed send-back is tried again as an ordinary send
	ExpiryLevelRises     bool // a consume timeout retries by the rising schedule
	IgnoresExpiredResult bool // a listener's failure after its consume timeout does nothing
	CorrectsOffsetAtOnce bool // an offset outside its queue is corrected with no pause
	NeedsRouteToStart    bool // a consumer fails to start if its topic has no route
	PacesRebalance       bool // rebalance passes are at least a second apart
	RebalanceFindsRoutes bool // a rebalance pass looks up a route that it lacks
	SweepsTimeouts       bool // a pull's timeout is noticed by a sweep each second, a second late
	PullHold             time.Duration
	PullErrorPause       time.Duration
	SendBackTimeout      time.Duration
	OffsetQueryTimeout   time.Duration
	ReadTimeout          time.Duration // if set, a connection that is silent for so long is closed

	// A scenario's hash leaves these out, as its client settles them.
	NeedsNameServerToStart bool           `json:"-"` // start throws if a lookup that it makes gets no answer
	AvoidsFailedBroker     bool           `json:"-"` // a retry goes to another group
	BarsBriefly            bool           `json:"-"` // latency fault tolerance bars a group for seconds, not minutes
	RotatesNameServers     bool           `json:"-"` // each lookup goes to the next one, and on any failure to the rest
	TriesNextNameServer    bool           `json:"-"` // a lookup whose connection is refused goes on to the next
	SelectsOnEachAttempt   bool           `json:"-"` // a send with a shard key is retried, and may be transactional
	HashesWithFNV          bool           `json:"-"` // a shard key's hash is FNV-1a, and not String.hashCode
	RetriesAsyncSends      bool           `json:"-"` // twice, after a failure of the network
	RetriesOneWay          bool           `json:"-"` // a one-way send that gets no connection is retried
	BatchLosesShard        bool           `json:"-"` // the selector does not see the shard key of a batch
	HasAckIndex            bool           `json:"-"` // a concurrent listener can accept the first part of its batch
	Ordering               OrderingTraits `json:"-"`
}

// OrderingTraits are the ways in which orderly consumers differ.
type OrderingTraits struct {
	ThreadPerQueue    bool          // there is no pool
	IgnoresRetryLater bool          // only the answer that suspends the queue has a message retried
	PausesOnlyIfAsked bool          // suspendCurrentQueueTimeMillis does nothing
	SendsBackAsDead   bool          // it gives up one delivery later, with a send-back and not an ordinary send
	ResendsUncounted  bool          // the ordinary send by which it gives up leaves the last failure out of the count
	FirstPullAfter    time.Duration // from taking a queue
	UnlockedByError   bool          // a renewal that fails counts as refused
	AwaitsListener    time.Duration // before it unlocks a queue that it gives up; with 0 it leaves the lock to expire
	DelaysUnlock      bool          // by 20 s, if the queue still holds messages
	UnlocksByForce    bool          // it stops renewing such a queue, and unlocks it after 20 s under a running listener
}

// Bugs switches on real faults of RocketMQ that later releases fixed.
type Bugs struct {
	// ImmunityClockRace: brokers 4.3.0 to 4.3.2 read the clock twice, and passed
	// over a half whose check immunity ran out in between.
	ImmunityClockRace bool `key:"immunity-clock-race"`
	// DelayedHalf: Java clients to 4.5.2, and the Go client, leave a delay level on
	// a half, which is then never checked or delivered.
	DelayedHalf bool `key:"delayed-half"`
	// SendBackReplyIgnored: the Go client to v2.1.2 takes any reply to a send-back,
	// even an error, for success.
	SendBackReplyIgnored bool `key:"send-back-reply-ignored"`
	// SendTimeoutIgnored: the Go client to v2.1.2 gives each attempt at a send 3 s,
	// whatever WithSendMsgTimeout says.
	SendTimeoutIgnored bool `key:"send-timeout-ignored"`
}

// NewProfile returns the behaviour of that broker with that client, of the same version.
func NewProfile(version Version, client Client) Profile {
	five := version == V55
	p := Profile{Version: version, BrokerTraits: BrokerTraits{
		BatchesOps: five, SleepsOnEmptyOpPull: five, YoungAtLimit: five, RefusesLateEnd: five,
		ScansAtShutdown: five, IndexesOnlyFlushed: five, SyncsOffsetFiles: five,
		DeadLettersAtMax: !five, TrimsConfigText: five,
		HasTimers: five, DeadLettersIfLocked: five, CountsAcks: five, GuardsSlaveReads: five, RoutesSlaveAlone: five, FirstOffsetCopy: 3 * time.Second, OffsetCopyPeriod: 10 * time.Second,
	}}
	if five {
		p.StopsServicesAfter, p.ExitsAfter = 3950*time.Millisecond, 4*time.Second
		p.SlaveReconnect, p.FirstOffsetCopy, p.OffsetCopyPeriod = 5*time.Second, 10*time.Second, time.Minute
	}
	return p.WithClient(client, version)
}

// WithClient returns the same broker with another client, and that client's own bugs.
func (p Profile) WithClient(client Client, version Version) Profile {
	five := version == V55
	p.Client, p.ClientVersion, p.Bugs = client, version, Bugs{ImmunityClockRace: p.Bugs.ImmunityClockRace}
	if client == Go {
		p.ClientTraits = ClientTraits{
			TimeoutPerAttempt: true, ChecksFirstGroupOnly: true, QueuesAllChecks: true, Panics: true,
			PoolPerTopic: true, ExpiryLevelRises: true, NeedsRouteToStart: true,
			FixedIntervals: true, TakesAnyStatus: true, StopsAtOnce: true, RotatesNameServers: true,
			PullHold: 20 * time.Second, PullErrorPause: 3 * time.Second, SendBackTimeout: 3 * time.Second,
			OffsetQueryTimeout: 3 * time.Second, ReadTimeout: 120 * time.Second, SelectsOnEachAttempt: true, HashesWithFNV: true,
			RetriesOneWay: true, BatchLosesShard: true,
			Ordering: OrderingTraits{
				ThreadPerQueue: true, IgnoresRetryLater: true, PausesOnlyIfAsked: true, SendsBackAsDead: true,
				FirstPullAfter: 3 * time.Second, UnlockedByError: true,
			},
		}
		p.Bugs.DelayedHalf, p.Bugs.SendBackReplyIgnored, p.Bugs.SendTimeoutIgnored = true, true, true
		return p
	}
	p.ClientTraits = ClientTraits{
		ClientForEach: true, PollsDefaultTopic: !five, DeclaresTopics: five, HeartbeatsOnConnect: five, FailsCallsOnClose: five,
		HeartbeatsAtStart: true, ClosesOnTimeout: true, RefusesDelayedHalf: five, RetriesBusy: five, ResendsOnSendBack: true, IgnoresExpiredResult: five,
		CorrectsOffsetAtOnce: five, PacesRebalance: five, RebalanceFindsRoutes: !five, SweepsTimeouts: true, SharesScheduler: true,
		NeedsNameServerToStart: true, AvoidsFailedBroker: true, BarsBriefly: five, TriesNextNameServer: !five,
		PullHold: 15 * time.Second, PullErrorPause: time.Second, SendBackTimeout: 5 * time.Second,
		OffsetQueryTimeout: 5 * time.Second, RetriesAsyncSends: true, HasAckIndex: true,
		Ordering: OrderingTraits{AwaitsListener: time.Second, DelaysUnlock: true, ResendsUncounted: true},
	}
	if five {
		p.Ordering = OrderingTraits{AwaitsListener: 500 * time.Millisecond, UnlocksByForce: true}
	}
	return p
}
