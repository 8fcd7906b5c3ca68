package history

import "time"

// Each of these returns e with an attribute set. The methods without With say what it means.

func (e Event) WithCopy(v Seq) Event                { e.ref = int32(v); return e }
func (e Event) WithSince(v Seq) Event               { e.count = int32(v); return e }
func (e Event) WithText(v Name) Event               { e.text = int32(v); return e }
func (e Event) WithName(v Name) Event               { e.offset = int32(v); return e }
func (e Event) WithStatement(v Name) Event          { e.text = int32(v); return e }
func (e Event) WithTag(v Name) Event                { e.text = int32(v); return e }
func (e Event) WithPeer(v Name) Event               { e.text = int32(v); return e }
func (e Event) WithAttempt(v int) Event             { e.count = int32(v); return e }
func (e Event) WithIndex(v int) Event               { e.count = int32(v); return e }
func (e Event) WithChecks(v int) Event              { e.count = int32(v); return e }
func (e Event) WithRetries(v int) Event             { e.count = int32(v); return e }
func (e Event) WithCount(v int) Event               { e.count = int32(v); return e }
func (e Event) WithRows(v int) Event                { e.ref = int32(v); return e }
func (e Event) WithExamined(v int) Event            { e.offset = int32(v); return e }
func (e Event) WithQueueID(v int) Event             { e.small = int16(v); return e }
func (e Event) WithOffset(v int) Event              { e.offset = int32(v); return e }
func (e Event) WithOldOffset(v int) Event           { e.wide = int64(v); return e }
func (e Event) WithDelayLevel(v int) Event          { e.wide = int64(v); return e }
func (e Event) WithStoreTime(v time.Duration) Event { e.wide = int64(v); return e }
func (e Event) WithNextScan(v time.Duration) Event  { e.wide = int64(v); return e }
func (e Event) WithDuration(v time.Duration) Event  { e.wide = int64(v); return e }
func (e Event) WithHash(v uint64) Event             { e.wide = int64(v); return e }
func (e Event) WithFlags(v Flags) Event             { e.small = int16(v); return e }
func (e Event) WithErrorCode(v int) Event           { return e.WithRows(v) }

func (e Event) WithItem(item Item, version int) Event {
	if e.offset = int32(item.Key); e.Kind == Redis {
		e.ref = int32(version)
	} else {
		e.ref, e.text = int32(item.Table), int32(version)
	}
	return e
}

func (e Event) WithVia(broker int) Event {
	if e.Kind == Pulled {
		e.text = int32(broker)
	} else {
		e.offset = int32(broker)
	}
	return e
}

func (e Event) WithTimer(v time.Duration) Event {
	if e.Kind == Delayed {
		e.text = int32(v / holdUnit)
	} else {
		e.wide = -int64(v)
	}
	return e
}

func (e Event) WithManner(v Manner) Event {
	if e.ref = int32(v.Among << 2); v.Async {
		e.ref |= 1
	}
	if v.OneWay {
		e.ref |= 2
	}
	if v.Batch {
		e.ref |= batchBit
	}
	return e
}

// Each With copies the event. These set in place what the commonest kinds have.

// SetStatement is for SQL.
func (e *Event) SetStatement(statement Name, since Seq, took time.Duration, flags Flags) {
	e.text, e.count, e.wide, e.small = int32(statement), int32(since), int64(took), int16(flags)
}

// SetResult is for SQL that has not failed.
func (e *Event) SetResult(rows, examined int) { e.ref, e.offset = int32(rows), int32(examined) }

// SetRow is for a RowRead or a RowWrite.
func (e *Event) SetRow(row Item, version int, hash uint64, since Seq) {
	e.ref, e.offset, e.text, e.wide, e.count = int32(row.Table), int32(row.Key), int32(version), int64(hash), int32(since)
}

// SetPlace gives the QueueID and the Offset.
func (e *Event) SetPlace(queueID, offset int) { e.small, e.offset = int16(queueID), int32(offset) }

// SetStoreTime is for an append.
func (e *Event) SetStoreTime(v time.Duration) { e.wide = int64(v) }

// SetPulled gives the Copy that a Pulled brings, and the Since and the Via of its request.
func (e *Event) SetPulled(stored, since Seq, broker int) {
	e.ref, e.count, e.text = int32(stored), int32(since), int32(broker)
}

// SetAttempt gives the Attempt of a send, its QueueID and its Via.
func (e *Event) SetAttempt(attempt, queueID, broker int) {
	e.count, e.small, e.offset = int32(attempt), int16(queueID), int32(broker)
}
