package history

// Kind is what an event records. Every event that concerns a message has its
// Key, and every event that application code causes has its Thread.
//
// Each append to the commit log is exactly one event (see IsAppend), and that
// event's Seq identifies the record wherever another event names "a record".
// An append's Value is its store time on the broker's clock, in nanoseconds.
type Kind uint8

// Processes and faults.
const (
	// Begin opens every history.
	Begin Kind = iota
	// Start is Actor booting, for the Count-th time.
	Start
	// Kill is kill -9 of Actor. Text says why, if no fault did it.
	Kill
	// Stop is a clean stop of Actor.
	Stop
	// PowerLoss is Actor's machine losing power.
	PowerLoss
	// Fault is the plan's fault number Count (from 0), of kind Text, taking effect
	// on Actor, set off by Ref and lasting Value ns. Key and Thread name what it
	// hit, if anything. A kill, stop or power loss follows it as its own event.
	Fault
	// Heal is the end of the lasting fault Ref.
	Heal

	// Request is the workload asking Actor to handle Key, for its load number Count.
	Request
	// RequestDone ends the Request Ref: OK, or Failed with Text. When no instance
	// is up, both events have the service as Actor.
	RequestDone
	// Job is Actor starting a run of the job Text.
	Job
	// Print is a line, Text, that the application printed, or an uncaught failure
	// (Outcome Failed) of a job or start function.
	Print

	// HalfSent is attempt number Count (from 1) of Group to send a half for Topic.
	// Ref is the first attempt, for later ones. Value is the delay level sent,
	// and Text the tag.
	HalfSent
	// Sent is the same for a plain message, aimed at Queue.
	Sent
	// SendAcked is the reply to the attempt Ref: the record Since is stored. Outcome
	// is OK, or Failed with the status in Text if it was stored with a warning.
	SendAcked
	// SendFailed is the attempt Ref failing with Text. It may have been stored.
	SendFailed
	// LocalBegin is the listener starting the local transaction of the half record Ref.
	LocalBegin
	// LocalCommit is MySQL committing a transaction inside the LocalBegin Ref, at
	// the instant that it does. Actor is the producer, and Count the rows written.
	LocalCommit
	// LocalRollback is the same for a rollback.
	LocalRollback
	// LocalAnswer is the listener's answer (Commit, Rollback or Unknown) to the
	// LocalBegin Ref. Text is its uncaught failure, if any.
	LocalAnswer
	// EndSent is the one-way end request, with its Outcome, for the half record Ref.
	// Since is the LocalAnswer or CheckAnswer that it carries.
	EndSent
	// SendResult is a transactional send, first attempted at Ref, returning to its
	// caller: the listener's answer, or Failed with Text.
	SendResult
	// Check is the listener being asked about the CheckSent Ref, whose count is Count.
	Check
	// CheckAnswer is its answer to the Check Ref. Text is its uncaught failure, if any.
	CheckAnswer
	// CheckDropped is a check of the half record Ref that reached no listener. Text
	// is one of the Dropped reasons, and Count the check count.
	CheckDropped

	// HalfStored appends a half at Offset of the half queue, for the real Topic and
	// the producer Group. Ref is the HalfSent, or the Discard that was resumed.
	HalfStored
	// HalfCopied appends a copy of the half record Ref at Offset, with check count Count.
	HalfCopied
	// Scan is the start of a check scan with its cursor at Offset and Count halves
	// ahead. Scans of an empty queue are not recorded; see ScanPhase.
	Scan
	// ScanPhase says that, unless a scan takes time, the next is due at Value ns
	// and one every check interval after. It is recorded at each broker start.
	ScanPhase
	// Immune is the scan finding the open half record Ref within its check immunity.
	Immune
	// CheckSent is the check of the half record Ref, with count Count, going to
	// the instance Text.
	CheckSent
	// EndLost is the EndSent Ref being dropped or refused by the broker, for the
	// reason Text. One that dies with a process or connection leaves no event.
	EndLost
	// Committed appends the real message of the half record Ref to Topic, Queue
	// and Offset, on the EndSent Since.
	Committed
	// RolledBack is the broker accepting the EndSent Since for the half record Ref.
	RolledBack
	// OpStored appends a record that settles Count halves.
	OpStored
	// Discard appends the half record Ref to the discard topic. Offset is that
	// half's, as the broker logs it, and Count its check count.
	Discard
	// Stored appends the plain message of the Sent Ref to Topic, Queue and Offset.
	Stored
	// Delayed appends a message for Topic to the schedule queue Queue (its level
	// less one) at Offset, with reconsume count Count. Ref is the Sent or HalfSent;
	// for a retry, Ref is the record that failed and Since the SendBack, and Group is set.
	Delayed
	// Released appends the Delayed record Ref to Topic, Queue and Offset, with
	// reconsume count Count.
	Released
	// DelayDropped is the delay service dropping the Delayed record Ref, a half.
	DelayDropped
	// DeadLetter appends the record Ref to Group's dead-letter queue, with
	// reconsume count Count, on the SendBack Since. Topic is the original topic.
	DeadLetter
	// Visible is the record Ref becoming consumable in Topic, a user's or retry topic.
	Visible
	// Registered is the broker learning that the instance Text is in the producer Group.
	Registered
	// Unregistered is the broker forgetting it.
	Unregistered
	// Recovered is the broker having read its disk after an unclean stop. Count
	// records were lost, each named by a RecordLost just before.
	Recovered
	// RecordLost is the record Ref not surviving a power loss.
	RecordLost

	// Assigned is Actor now owning Count queues of Topic for Group.
	Assigned
	// OffsetMoved is the broker correcting Group's position in Topic and Queue
	// from Value to Offset, because it lay outside the queue.
	OffsetMoved
	// Pulled is Actor receiving the record Ref as Offset of Topic and Queue, for
	// Group, in a pull that began after the event Since.
	Pulled
	// Consumed is Group's listener being called with the record Ref. Topic is the
	// original topic, and Count the reconsume count that the listener sees.
	Consumed
	// ConsumeAnswer is its answer (Ack or Retry) to the Consumed Ref. Text is its
	// uncaught failure, if any.
	ConsumeAnswer
	// SendBack is Group handing back the record Ref. Value is the level asked for:
	// 0 for the rising schedule, below 0 for the dead-letter queue. Outcome is
	// Failed for the fallback, which publishes the whole message with count Count.
	SendBack
	// SendBackFailed is the SendBack Ref failing with Text. Outcome is OK if the
	// client took it for a success all the same.
	SendBackFailed

	// SQL is the statement Text, issued after the event Since, returning to its
	// caller. Outcome is OK, Stale (a snapshot or replica read that was out of date)
	// or Failed. Count is the rows returned or changed, or MySQL's error number (0
	// for a broken connection); Offset the rows examined; Value the time taken in
	// ns; and Queue holds the SQL flags. Key is that of the thread.
	SQL
	// DBCommit is MySQL committing a transaction that wrote Count rows, outside
	// any local transaction.
	DBCommit
	// DBRollback is MySQL rolling one back.
	DBRollback
	// RowWrite is the commit Ref setting row Text of table Topic to the content
	// hash Value (0 if deleted). The committing statement was issued after the
	// event Since, and returns at the thread's next SQL event, if there is one.
	RowWrite
	// RowRead is the same for an autocommit or locking read on the primary.
	RowRead
	// Redis is the command Text, on the Redis key Topic, returning OK or Failed.
	// Count is 1 if it changed anything, which a failed one may have.
	Redis
	// Call is the application starting the remote call Text. The callee runs with
	// Remote as its Actor, and with the caller's Thread and Key.
	Call
	// CallDone is the Call Ref returning OK, or Failed with Text.
	CallDone
	// Effect is the effect Text on Key becoming permanent. Group is set, with Ref
	// the Consumed, if a consumer's listener caused it.
	Effect

	// Owed is the ground truth (Yes, No or Either) for Key, Group and Topic when
	// the key first became consumable there, at the Visible Ref. Queue holds the truth flags.
	Owed
	// FinalOwed is the same at the end, for every key that is judged.
	FinalOwed
	// FinalEffects says that Key has the effect Text (empty if it is unnamed)
	// Count times for Group and Topic at the end.
	FinalEffects
	// Invariant is the scenario's invariant Group at the end: OK, or Failed with Text.
	Invariant
	// Unsettled says that Count pieces of work of the sort Text were still pending
	// when the run was cut off. For PendingTransactions, Ref is the statement that
	// began the oldest, and Key and Thread are that statement's.
	Unsettled

	// KindCount is the number of kinds.
	KindCount
)

// Flags in the Queue field of an SQL event.
const (
	SQLWrites  int16 = 1 << iota // INSERT, UPDATE or DELETE
	SQLLocks                     // a locking read
	SQLCommits                   // COMMIT, or a write in autocommit
	SQLReplica                   // it ran on the replica
	SQLWaited                    // it waited for a lock
	SQLReads                     // a SELECT of any sort
)

// Flags in the Queue field of an Owed, FinalOwed or FinalEffects event.
const (
	// EffectAwaited says that the key lacked an effect as it became consumable. It is
	// looked for only until one key of the group has shown it.
	EffectAwaited int16 = 1 << iota
	// OwedEarlier says that a key which never became consumable was due at some time.
	OwedEarlier
	// Unlisted says that only a message told of this key, so others like it may be unknown.
	Unlisted
	// ThereAtStart says that the effect of a key that is not owed was counted before the run too.
	ThereAtStart
)

// Why a check was dropped.
const (
	DroppedNoChannel  = "no producer is registered"
	DroppedQueueFull  = "the check queue is full"
	DroppedOtherGroup = "the client answers only for its first producer"
	DroppedNoListener = "the producer has no listener"
	DroppedInTransit  = "lost with its connection"
)

// Why an end request was lost.
const (
	EndExpired = "it expired in the broker's queue"
	EndTooLate = "it came after the half's check immunity"
	EndNoHalf  = "its half is not in the log"
)

// Texts of an Unsettled event.
const (
	PendingMessages     = "unconsumed messages"
	PendingTransactions = "open transactions"
)

// IsAppend reports whether events of this kind are appends to the commit log.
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
	FromOthers      Source = iota // not an instance of a service, or not by its own doing
	FromAnyInstance               // of a service
	FromProducer                  // an instance that has one
	FromConsumer
	FromJob
	FromFinalTruth // it comes after the run
)

// Source says who can be the actor of such an event.
func (k Kind) Source() Source {
	switch k {
	case Start, Print, SQL, DBCommit, DBRollback, RowWrite, RowRead, Redis, Call, CallDone:
		return FromAnyInstance
	case HalfSent, Sent, SendAcked, SendFailed, LocalBegin, LocalCommit, LocalRollback, LocalAnswer, EndSent, SendResult, Check, CheckAnswer:
		return FromProducer
	case Assigned, OffsetMoved, Pulled, Consumed, ConsumeAnswer, SendBack, SendBackFailed:
		return FromConsumer
	case Job:
		return FromJob
	case FinalOwed, FinalEffects, Invariant, Unsettled:
		return FromFinalTruth
	default:
		return FromOthers
	}
}
