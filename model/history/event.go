package history

import (
	"cmp"
	"time"
)

// Event is one thing that happened. It holds no pointer and no text, so that
// recording it is a plain copy. Its fields mean the same for every kind. What only
// some kinds have is an attribute, behind a method.
//
// Things are identified thus:
//
//   - an order, by its Key;
//   - a message, by the first attempt to send it, which every later event names as Message;
//   - a stored copy of a message, by the event that appended it (see Kind.IsAppend and Copy);
//   - a broker, by its name as an Actor, and a queue by a Queue;
//   - a row or a Redis key, by an Item and a Version.
type Event struct {
	At   time.Duration // true time since the run began, on nobody's skewed clock
	wide int64

	// The fields lie in the pairs that Digest reads, so that one load gets both.
	Key     Name
	Actor   Name
	Group   Name // of producers or consumers
	Topic   Name
	ref     int32
	Cause   Seq   // the event that this one answers, ends or was set off by
	Thread  int32 // one call into the application: a request, check, delivery or job run
	text    int32
	count   int32
	offset  int32
	Outcome Outcome
	Kind    Kind
	small   int16

	Message Seq // set by History.Add
}

// Item is a row, or with no table, a Redis key.
type Item struct{ Table, Key Name }

// Queue is one queue of one broker group, whichever replica serves it. The half queue and the schedule queues have no topic.
type Queue struct {
	Broker, Topic Name
	ID            int
}

// HalfQueue is the ID of a broker's half queue. That of a schedule queue is its delay level less one.
const HalfQueue = -1

// TimerQueue is the ID of the queue in which timer messages wait.
const TimerQueue = -2

// Flags is a set of properties.
type Flags uint16

// Of a statement.
const (
	Writes  Flags = 1 << iota // INSERT, UPDATE or DELETE; or a Redis command that changed something, even if it failed
	Locks                     // a locking read
	Commits                   // COMMIT, or a write in autocommit
	Replica                   // it ran on the replica
	Waited                    // it waited for a lock
	Reads                     // a SELECT of any sort
)

// Of an answer of the ground truth.
const (
	// EffectAwaited says that the key lacked an effect as it became consumable. It is
	// looked for only until one key of the group has shown it.
	EffectAwaited Flags = 1 << (iota + 6)
	// OwedEarlier says that a key which never became consumable was due at some time.
	OwedEarlier
	// AppliedByHandler says that such a key had its effects before any job could have supplied them.
	AppliedByHandler
	// Unlisted says that only a message told of this key, so others like it may be unknown.
	Unlisted
	// ThereAtStart says that the effect of a key that is not owed was counted before the run too.
	ThereAtStart
	// ListsTags says that the answer for an order is followed by one for each of its messages.
	ListsTags
	// ByTag says that the answer is for the order's message with that Tag.
	ByTag
)

// Unclean says of an election that its winner was not in the sync-state set.
const Unclean Flags = 1 << 13

// Long says of a fault that no design need ride it out.
const Long Flags = 1 << 14

// Has reports whether e has any of those flags.
func (e *Event) Has(flags Flags) bool { return e.Flags()&flags != 0 }

// About is the stored copy that e is about, or else its cause.
func (e *Event) About() Seq {
	if stored := e.Copy(); stored != 0 {
		return stored
	}
	return e.Cause
}

// Label is the one text that says most of e, whichever attribute that is.
func (e *Event) Label() Name {
	return cmp.Or(e.Text(), e.Name(), e.Statement(), e.Tag(), e.Peer(), e.Item().Key)
}

// Number is the same for a count.
func (e *Event) Number() int {
	return cmp.Or(e.Attempt(), e.Index(), e.Checks(), e.Retries(), e.Count(), e.Rows(), e.ErrorCode())
}

// MayChange reports whether e may have changed something outside its process.
func (e *Event) MayChange() bool {
	switch e.Kind {
	case LocalCommit, DBCommit:
		return e.Rows() > 0
	case Redis:
		return e.Has(Writes)
	default:
		return e.Kind == Effect || e.Kind == CallDone
	}
}

// TagOf is the tag of the message that e belongs to.
func (h *History) TagOf(e *Event) Name {
	if e.Kind == Owed || e.Kind == FinalOwed {
		return e.Tag()
	}
	return h.Events[e.Message].Tag()
}

// QueueOf is the queue that e appends to, pulls from or moves in, if clients rely on it.
func (h *History) QueueOf(e *Event) (Queue, bool) {
	switch e.Kind {
	case HalfStored, HalfCopied:
		return Queue{Broker: h.GroupOf(e.Actor), ID: HalfQueue}, true
	case Delayed:
		return Queue{Broker: h.GroupOf(e.Actor), ID: e.QueueID()}, true
	case Committed, Stored, Released, Pulled, OffsetMoved, Locked, Skipped:
		return Queue{Broker: h.GroupOf(h.BrokerOf(e)), Topic: e.Topic, ID: e.QueueID()}, true
	default:
		return Queue{}, false
	}
}

// ScheduleLevel is the delay level at which a Delayed record waits, or 0 for a timer message.
func (e *Event) ScheduleLevel() int {
	if e.Kind != Delayed {
		return 0
	}
	return max(e.QueueID()+1, 0)
}
