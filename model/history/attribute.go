package history

import "time"

// An attribute belongs to some kinds of event, and is zero for all others. Attributes
// that no kind has together share a slot of the Event.
type attribute uint32

const (
	hasCopy attribute = 1 << iota
	hasSince
	hasText
	hasName
	hasStatement
	hasTag
	hasPeer
	hasAttempt
	hasIndex
	hasChecks
	hasRetries
	hasCount
	hasRows
	hasExamined
	hasQueueID
	hasOffset
	hasOldOffset
	hasDelayLevel
	hasStoreTime
	hasNextScan
	hasDuration
	hasHash
	hasFlags
	hasRow
	hasVia
	hasManner
)

// carriers has the kinds that have each attribute.
var carriers = []struct {
	attribute
	kinds []Kind
}{
	{hasCopy, []Kind{
		SendAcked, LocalBegin, EndSent, CheckDropped, HalfStored, HalfCopied, Immune, CheckSent, Committed, RolledBack, Discard,
		Delayed, Released, DelayDropped, DeadLetter, Visible, RecordLost, Pulled, Consumed, SendBack, Replicated,
	}},
	{hasSince, []Kind{Pulled, SQL, RowWrite, RowRead}},
	{hasText, []Kind{
		Kill, RequestDone, Print, SendAcked, SendFailed, LocalAnswer, SendResult, CheckAnswer, CheckDropped, EndLost,
		ConsumeAnswer, SendBackFailed, CallDone, Invariant, Abandoned,
	}},
	{hasName, []Kind{Fault, Job, Call, Effect, FinalEffects, Invariant, Unsettled}},
	{hasStatement, []Kind{SQL, Redis}},
	{hasTag, []Kind{HalfSent, Sent, Owed, FinalOwed}},
	{hasPeer, []Kind{CheckSent, Registered, Unregistered, OffsetMoved, Elected, SyncSet, Locked, Skipped}},
	{hasAttempt, []Kind{Start, HalfSent, Sent}},
	{hasIndex, []Kind{Fault, Request}},
	{hasChecks, []Kind{Check, CheckDropped, HalfCopied, CheckSent, Discard}},
	{hasRetries, []Kind{Delayed, Released, DeadLetter, Consumed, SendBack}},
	{hasCount, []Kind{Scan, OpStored, Recovered, Assigned, FinalEffects, Unsettled, Truncated, Promoted, Elected, SyncSet}},
	{hasRows, []Kind{SQL, LocalCommit, LocalRollback, DBCommit, DBRollback}},
	{hasExamined, []Kind{SQL}},
	{hasQueueID, []Kind{Sent, Committed, Stored, Delayed, Released, DeadLetter, OffsetMoved, Pulled, Locked, Skipped}},
	{hasOffset, []Kind{
		HalfStored, HalfCopied, Scan, Committed, OpStored, Discard, Stored, Delayed, Released, DeadLetter, OffsetMoved, Pulled, Skipped,
	}},
	{hasOldOffset, []Kind{OffsetMoved}},
	{hasDelayLevel, []Kind{HalfSent, Sent, SendBack}},
	{hasStoreTime, []Kind{HalfStored, HalfCopied, Committed, OpStored, Discard, Stored, Delayed, Released, DeadLetter}},
	{hasNextScan, []Kind{ScanPhase}},
	{hasDuration, []Kind{Fault, SQL}},
	{hasHash, []Kind{RowWrite, RowRead}},
	{hasFlags, []Kind{Fault, Elected, SQL, Redis, Owed, FinalOwed, FinalEffects}},
	{hasRow, []Kind{RowWrite, RowRead}},
	{hasVia, []Kind{HalfSent, Sent, EndSent, SendBack, Pulled}},
	{hasManner, []Kind{HalfSent, Sent}},
}

var attributesOf = func() (of [1 << 8]attribute) {
	for _, c := range carriers {
		for _, kind := range c.kinds {
			of[kind] |= c.attribute
		}
	}
	return of
}()

// get returns a slot of e, if its kind has that attribute.
func get[Slot int16 | int32 | int64](e *Event, a attribute, slot Slot) Slot {
	if attributesOf[e.Kind]&a == 0 {
		return 0
	}
	return slot
}

// Copy is the stored copy of a message that the event is about, or that an append was made from.
func (e *Event) Copy() Seq { return Seq(get(e, hasCopy, e.ref)) }

// Since is the last event before an operation was issued.
func (e *Event) Since() Seq { return Seq(get(e, hasSince, e.count)) }

// Text is the failure or the reason that goes with the event, or a printed line.
func (e *Event) Text() Name { return Name(get(e, hasText, e.text)) }

// Name is what a fault's kind, a job, a remote call, an effect, an invariant or pending work is
// called.
func (e *Event) Name() Name { return Name(get(e, hasName, e.offset)) }

// Statement is the SQL, or the Redis command.
func (e *Event) Statement() Name { return Name(get(e, hasStatement, e.text)) }

// Tag is that of a message that is sent or judged.
func (e *Event) Tag() Name { return Name(get(e, hasTag, e.text)) }

// Peer is the other machine: the instance that a broker deals with, or the broker of a queue.
func (e *Event) Peer() Name { return Name(get(e, hasPeer, e.text)) }

// Via is the broker that a client has turned to, as an index into Facts.Brokers, or NoBroker.
func (e *Event) Via() int {
	if e.Kind == Pulled {
		return int(e.text)
	}
	return int(get(e, hasVia, e.offset))
}

// NoBroker is the Via of a request for a group whose master the client does not know.
const NoBroker = -1

// Attempt is which try at a send or which boot of a process this is, from 1.
func (e *Event) Attempt() int { return int(get(e, hasAttempt, e.count)) }

// Index is the position of a fault in its plan, or of a request's load in the workload.
func (e *Event) Index() int { return int(get(e, hasIndex, e.count)) }

// Checks is the broker's count of a half's checks.
func (e *Event) Checks() int { return int(get(e, hasChecks, e.count)) }

// Retries is a message's reconsume count.
func (e *Event) Retries() int { return int(get(e, hasRetries, e.count)) }

// Count is how many halves, records, queues, effects or pieces of work there are.
func (e *Event) Count() int { return int(get(e, hasCount, e.count)) }

// Rows is how many a statement returned or changed, or a transaction wrote.
func (e *Event) Rows() int {
	if e.Outcome == Failed {
		return 0
	}
	return int(get(e, hasRows, e.ref))
}

// Examined is how many rows a statement read.
func (e *Event) Examined() int { return int(get(e, hasExamined, e.offset)) }

// QueueID is the number of a queue within its topic.
func (e *Event) QueueID() int { return int(get(e, hasQueueID, e.small)) }

// Offset is a position in a queue.
func (e *Event) Offset() int { return int(get(e, hasOffset, e.offset)) }

// OldOffset is where a group was before the broker corrected that.
func (e *Event) OldOffset() int { return int(get(e, hasOldOffset, e.wide)) }

// DelayLevel is the level that was asked for. For a send-back, 0 is the rising schedule, and below
// that the dead-letter queue.
func (e *Event) DelayLevel() int {
	if e.Timer() > 0 {
		return 0
	}
	return int(get(e, hasDelayLevel, e.wide))
}

// Timer is the delay of a timer message: the one that a send asks for, or, in whole
// tenths of a second, the one for which a Delayed record is held.
func (e *Event) Timer() time.Duration {
	if e.Kind == Delayed {
		return time.Duration(e.text) * holdUnit
	}
	return max(-time.Duration(get(e, hasManner, e.wide)), 0)
}

const holdUnit = 100 * time.Millisecond

// Manner is how a message is sent.
type Manner struct {
	Async, OneWay bool
	Batch         bool `json:",omitempty"` // it is one of several in one request
	// Among is how many queues its shard key or its sender chose from, or 0 if it takes the next in turn.
	Among int
}

// Manner is that of an attempt to send.
func (e *Event) Manner() Manner {
	bits := get(e, hasManner, e.ref)
	return Manner{Async: bits&1 != 0, OneWay: bits&2 != 0, Batch: bits&batchBit != 0, Among: int(bits &^ batchBit >> 2)}
}

const batchBit = 1 << 30

// StoreTime is that of an append, on the broker's clock.
func (e *Event) StoreTime() time.Duration { return time.Duration(get(e, hasStoreTime, e.wide)) }

// NextScan is when the broker will next scan its halves.
func (e *Event) NextScan() time.Duration { return time.Duration(get(e, hasNextScan, e.wide)) }

// Duration is how long a fault lasts, or a statement took.
func (e *Event) Duration() time.Duration { return time.Duration(get(e, hasDuration, e.wide)) }

// Hash is that of a row's content, or 0 if the row is absent.
func (e *Event) Hash() uint64 { return uint64(get(e, hasHash, e.wide)) }

// Flags is the properties of a statement, or of an answer of the ground truth.
func (e *Event) Flags() Flags { return Flags(get(e, hasFlags, e.small)) }

// ErrorCode is MySQL's number for the failure of a statement, or 0 for a broken connection.
func (e *Event) ErrorCode() int {
	if e.Outcome != Failed {
		return 0
	}
	return int(get(e, hasRows, e.ref))
}

// Item is the row, or the Redis key, that was read or written.
func (e *Event) Item() Item {
	if e.Kind == Redis {
		return Item{Key: Name(e.offset)}
	}
	return Item{Table: Name(get(e, hasRow, e.ref)), Key: Name(get(e, hasRow, e.offset))}
}

// Version is that of the Item after the event. It rises with each write, from 0 for
// what the run began with.
func (e *Event) Version() int {
	if e.Kind == Redis {
		return int(e.ref)
	}
	return int(get(e, hasRow, e.text))
}
