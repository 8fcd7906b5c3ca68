package history

// Kind is what an event records. Every event that concerns an order has its Key,
// and every event that application code causes has its Thread. Capitalised words
// below are the event's fields and attributes.
type Kind uint8

// Processes and faults.
const (
	// Begin opens every history.
	Begin Kind = iota
	// Start is Actor booting.
	Start
	// Kill is kill -9 of Actor. Text says why, if no fault did it.
	Kill
	// Stop is a clean stop of Actor.
	Stop
	// PowerLoss is Actor's machine losing power.
	PowerLoss
	// Fault is a fault of the plan taking effect on Actor. Key and Thread name what
	// it hit, if anything. A kill, stop or power loss follows it as its own event.
	Fault
	// Heal is the end of a lasting Fault.
	Heal

	// Request is the workload asking Actor to handle Key.
	Request
	// RequestDone ends a Request: OK or Failed. When no instance is up, both events
	// have the service as Actor.
	RequestDone
	// Job is Actor starting a run of a job.
	Job
	// Print is a line that the application printed, or an uncaught failure (Outcome
	// Failed) of a job or start function.
	Print

	// HalfSent is an attempt of Group to send a half for Topic. The first attempt is
	// the Cause of later ones.
	HalfSent
	// Sent is the same for a plain message.
	Sent
	// SendAcked is the reply to an attempt: Copy is stored. Outcome is OK, or Failed
	// with the status in Text if it was stored with a warning.
	SendAcked
	// SendFailed is an attempt failing. It may have been stored. With no Cause, it is a plain send that made no attempt, as for want of a route.
	SendFailed
	// LocalBegin is the listener starting the local transaction of a half.
	LocalBegin
	// LocalCommit is MySQL committing a transaction inside a LocalBegin, at the
	// instant that it does. Actor is the producer.
	LocalCommit
	// LocalRollback is the same for a rollback.
	LocalRollback
	// LocalAnswer is the listener's answer (Commit, Rollback or Unknown) to a LocalBegin.
	LocalAnswer
	// EndSent is the one-way end request for a half. It carries the LocalAnswer or
	// CheckAnswer that is its Cause.
	EndSent
	// SendResult is a transactional send returning to its caller: the listener's
	// answer, or Failed. Cause is its first attempt.
	SendResult
	// Check is the listener being asked, on a CheckSent.
	Check
	// CheckAnswer is its answer to a Check.
	CheckAnswer
	// CheckDropped is a check of a half that reached no listener. Text is one of the Dropped reasons.
	CheckDropped

	// HalfStored appends a half for the real Topic and the producer Group, on a
	// HalfSent or from a Discard that was resumed. One that had a timer is stored again when that is due, and by each commit.
	HalfStored
	// HalfCopied appends a half again.
	HalfCopied
	// Scan is the start of a check scan with its cursor at Offset and Count halves
	// ahead. Scans of an empty queue are not recorded; see ScanPhase.
	Scan
	// ScanPhase says that, unless a scan takes time, one is due at NextScan and one
	// every check interval after. It is recorded at each broker start.
	ScanPhase
	// Immune is the scan finding an open half within its check immunity.
	Immune
	// CheckSent is the check of a half going to Peer.
	CheckSent
	// EndLost is an EndSent being dropped or refused by the broker. One that dies with
	// a process or connection leaves no event.
	EndLost
	// Committed appends the real message of a half, on an EndSent.
	Committed
	// RolledBack is the broker accepting an EndSent that drops a half.
	RolledBack
	// OpStored appends a record that settles Count halves.
	OpStored
	// Discard appends a half to the discard topic. Offset is that half's, as the broker logs it.
	Discard
	// Stored appends the plain message of a Sent.
	Stored
	// Delayed appends a message for Topic to a schedule queue or the TimerQueue, on a Sent or HalfSent.
	// For a retry, Cause is the SendBack, Copy is the record that failed, and Group is set.
	Delayed
	// Released appends a Delayed record to Topic.
	Released
	// DelayDropped is the broker dropping a Delayed record: a half, or a timer message that it failed to store.
	DelayDropped
	// DeadLetter appends a record to Group's dead-letter queue, on a SendBack. Topic
	// is the original topic.
	DeadLetter
	// Visible is a record becoming consumable in Topic, a user's or retry topic.
	Visible
	// Registered is the broker learning that Peer is in the producer Group.
	Registered
	// Unregistered is the broker forgetting it.
	Unregistered
	// Recovered is the broker having read its disk after an unclean stop, with Count
	// records fewer. Any RecordLost comes just before.
	Recovered
	// RecordLost is a record not surviving. With fixed roles only the master's log
	// counts, and under a controller it is the last copy in the group that goes.
	RecordLost

	// Assigned is Actor now owning Count queues of Topic for Group.
	Assigned
	// OffsetMoved is the broker Peer correcting Group's position, because it lay outside the queue.
	OffsetMoved
	// Pulled is Actor receiving a record for Group.
	Pulled
	// Consumed is Group's listener being called with a record. Topic is the original topic.
	Consumed
	// ConsumeAnswer is its answer (Ack or Retry) to a Consumed.
	ConsumeAnswer
	// SendBack is Group handing a record back. Outcome is Failed for the fallback,
	// which publishes the whole message with its Retries.
	SendBack
	// SendBackFailed is a SendBack failing. Outcome is OK if the client took it for a
	// success all the same.
	SendBackFailed

	// SQL is a statement returning to its caller. Outcome is OK, Failed, or Stale: a
	// snapshot or replica read that was out of date. Key is that of the thread.
	SQL
	// DBCommit is MySQL committing a transaction outside any local transaction.
	DBCommit
	// DBRollback is MySQL rolling one back.
	DBRollback
	// RowWrite is a commit setting a row. The committing statement returns at the
	// thread's next SQL event, if there is one.
	RowWrite
	// RowRead is the same for an autocommit or locking read on the primary.
	RowRead
	// Redis is a command returning OK or Failed.
	Redis
	// Call is the application starting a remote call. The callee runs with Remote as
	// its Actor, and with the caller's Thread and Key.
	Call
	// CallDone is a Call returning OK or Failed.
	CallDone
	// Effect is an effect on Key becoming permanent. Group is set, with the Consumed
	// as Cause, if a consumer's listener brought it about.
	Effect

	// Owed is the ground truth (Yes, No or Either) for Key, Group and Topic when a
	// message of the key with that Tag first became consumable there.
	Owed
	// FinalOwed is the same at the end, for every key that is judged. One that has the
	// flag ListsTags is followed by one for each Tag.
	FinalOwed
	// FinalEffects says that Key has an effect Count times for Group and Topic at the end.
	FinalEffects
	// Invariant is one of the scenario's at the end: OK or Failed.
	Invariant
	// Unsettled says that Count pieces of work were still pending when the run was
	// cut off. For PendingTransactions, Cause is the statement that began the oldest,
	// and Key and Thread are that statement's.
	Unsettled

	// Replicated is a slave appending its copy of a record.
	Replicated
	// Truncated is a slave cutting off Count records that its new master lacks.
	Truncated
	// Promoted is a broker taking up the role of master, in the epoch Count.
	Promoted
	// Demoted is a master learning that another has taken its place.
	Demoted
	// Elected is the controller choosing Peer as master for the epoch Count. Outcome is
	// Failed if it has no replica to choose, and Peer is then the master that is gone.
	Elected
	// SyncSet is the controller recording that Count replicas are in sync, with the master Peer.
	SyncSet

	// Locked is Actor taking a queue of Topic on the broker Peer, for the orderly Group.
	Locked
	// Skipped is Actor beginning in such a queue at an Offset above 0, since it found none stored.
	Skipped
	// Abandoned is Group's client going on with no retry after the Consumed that is its Cause.
	// Text is one of the Abandoned reasons.
	Abandoned

	// ShutDown is Actor's own code shutting down a producer of Group.
	ShutDown

	// KindCount is the number of kinds.
	KindCount
)

// Why a check was dropped.
const (
	DroppedNoChannel  = "no producer is registered"
	DroppedQueueFull  = "the check queue is full"
	DroppedOtherGroup = "the client answers only for its first producer"
	DroppedNoListener = "the producer has no listener"
	DroppedBeforeSend = "the producer gets its listener only at its first send"
	DroppedNoTopic    = "the half has lost its real topic"
	DroppedInTransit  = "lost with its connection"
)

// Why a message that was not consumed is not retried.
const (
	AbandonedInBroadcast = "a broadcast is never retried"
	AbandonedRetryLater  = "an orderly Go consumer ignores ConsumeRetryLater"
	AbandonedInPanic     = "the panic ended the goroutine of its queue"
)

// Why an end request was lost.
const (
	EndExpired = "it expired in the broker's queue"
	EndTooLate = "it came after the half's check immunity"
	EndNoHalf  = "its half is not in the log"
	EndAtSlave = "the broker is not a master"
	EndTooFew  = "too few replicas are in sync"
)

// Names of an Unsettled event.
const (
	PendingMessages     = "unconsumed messages"
	PendingTransactions = "open transactions"
	PendingMasters      = "groups without a master"
)

// IsAppend reports whether events of this kind are appends to the commit log.
// Each append is exactly one event, whose Seq identifies the stored copy.
func (k Kind) IsAppend() bool {
	switch k {
	case HalfStored, HalfCopied, Committed, OpStored, Discard, Stored, Delayed, Released, DeadLetter:
		return true
	default:
		return false
	}
}

// Source is who can be the actor of a kind of event.
type Source uint8

// The sources.
const (
	FromOthers      Source = iota // none of the below, or not by its own doing
	FromAnyInstance               // of a service
	FromProducer                  // an instance that has one
	FromConsumer
	FromJob
	FromBroker
	FromFinalTruth // it comes after the run
)

// Source says who can be the actor of such an event.
func (k Kind) Source() Source {
	switch k {
	case Start, Print, SQL, DBCommit, DBRollback, RowWrite, RowRead, Redis, Call, CallDone:
		return FromAnyInstance
	case HalfSent, Sent, SendAcked, SendFailed, LocalBegin, LocalCommit, LocalRollback, LocalAnswer, EndSent, SendResult, Check, CheckAnswer, ShutDown:
		return FromProducer
	case Assigned, OffsetMoved, Pulled, Consumed, ConsumeAnswer, SendBack, SendBackFailed, Locked, Skipped, Abandoned:
		return FromConsumer
	case HalfStored, HalfCopied, Scan, ScanPhase, Immune, CheckSent, EndLost, Committed, RolledBack, OpStored, Discard,
		Stored, Delayed, Released, DelayDropped, DeadLetter, Visible, Registered, Unregistered, Recovered, RecordLost,
		Replicated, Truncated, Promoted, Demoted:
		return FromBroker
	case Job:
		return FromJob
	case FinalOwed, FinalEffects, Invariant, Unsettled:
		return FromFinalTruth
	default:
		return FromOthers
	}
}
