package rig

import (
	"bytes"
	"os"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/conformance/wire"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// The broker's own topics.
const (
	halfTopic     = "RMQ_SYS_TRANS_HALF_TOPIC"
	opTopic       = "RMQ_SYS_TRANS_OP_HALF_TOPIC"
	discardTopic  = "TRANS_CHECK_MAX_TIME_TOPIC"
	scheduleTopic = "SCHEDULE_TOPIC_XXXX"
)

// store is what the rig has read of the commit log.
type store struct {
	tail     wire.Tail
	records  []*record
	byOffset map[int64]*record
	halves   int                // the length of the half queue
	lengths  map[queue]int64    // of the queues that consumers read
	consumed map[position]int64 // the offsets that the clients have committed
}

type queue struct {
	topic string
	id    int
}

type position struct {
	group string
	queue
}

func newStore() store {
	return store{byOffset: map[int64]*record{}, lengths: map[queue]int64{}, consumed: map[position]int64{}}
}

// record is a record of one of the application's messages.
type record struct {
	wire.Record
	seq         history.Seq
	send        *send
	succeeded   bool        // it was copied, discarded or released
	awaitsCheck bool        // it is a copy whose check has not been seen
	checkSent   history.Seq // that check
	answers     []history.Seq
	lastEnd     history.Seq
}

func (rec *record) checkTimes() int { return int(number(rec.Properties["TRANSACTION_CHECK_TIMES"])) }

// target is the topic that a half or delayed record is meant for.
func (rec *record) target() string { return rec.Properties["REAL_TOPIC"] }

func (r *run) openCommitLog() (err error) {
	r.store.tail.Segment, err = os.Open(r.brokerConfig().CommitLog())
	for more := err == nil; more; {
		_, more = r.store.tail.Next() // what came before the run
	}
	return err
}

// readCommitLog records the appends that are new. It is called before anything else from the broker is
// recorded, so that causes come before their effects.
func (r *run) readCommitLog() {
	for stored, ok := r.store.tail.Next(); ok; stored, ok = r.store.tail.Next() {
		if stored.Topic == opTopic {
			settled := max(1, bytes.Count(stored.Body, []byte(",")))
			r.addBroker(history.Event{Kind: history.OpStored}.WithCount(settled).WithStoreTime(r.sinceZero(stored.Stored)))
		} else if id, ours := stored.Properties[sendProperty]; ours {
			r.appended(&record{Record: stored, send: r.sendNamed(id)})
		}
	}
}

func (r *run) recordAt(logOffset int64) *record {
	r.readCommitLog()
	return r.store.byOffset[logOffset]
}

// about starts an event that concerns a record.
func (r *run) about(kind history.Kind, rec *record) history.Event {
	return rec.send.event(kind, 0).WithCopy(rec.seq)
}

func (r *run) appended(rec *record) {
	e := r.classify(rec).WithStoreTime(r.sinceZero(rec.Stored))
	if e.Kind != history.Discard {
		e = e.WithQueueID(rec.Queue).WithOffset(int(rec.QueueOffset))
	}
	rec.seq = r.h.Last() + 1
	r.store.records = append(r.store.records, rec)
	r.store.byOffset[rec.LogOffset] = rec
	rec.send.records = append(rec.send.records, rec)
	r.addBroker(e)
	if e.Kind == history.Stored || e.Kind == history.Committed || e.Kind == history.Released {
		r.becameVisible(rec)
	}
}

// classify tells from a record's topic and properties why it was appended.
func (r *run) classify(rec *record) history.Event {
	s := rec.send
	switch {
	case rec.Topic == halfTopic:
		return r.classifyHalf(rec)
	case rec.Topic == discardTopic:
		half := s.succeed(rec.isHalfWith(rec.checkTimes()))
		return r.about(history.Discard, half).WithOffset(int(half.QueueOffset)).WithChecks(half.checkTimes())
	case strings.HasPrefix(rec.Topic, history.DeadLetterPrefix):
		e := r.afterSendBack(history.DeadLetter, rec, strings.TrimPrefix(rec.Topic, history.DeadLetterPrefix))
		if rec.target() == rec.Topic {
			e = e.WithCopy(s.succeed(rec.wasParkedAs).seq)
		}
		return e
	case rec.Topic == scheduleTopic:
		return r.classifyDelayed(rec)
	case rec.PreparedOffset != 0:
		half := r.store.byOffset[rec.PreparedOffset]
		return s.event(history.Committed, half.lastEnd).WithCopy(half.seq)
	case rec.target() == rec.Topic:
		parked := s.succeed(rec.wasParkedAs)
		e := r.about(history.Released, parked).WithRetries(rec.ReconsumeTimes)
		e.Topic, e.Group = r.name(rec.Topic), r.h.Events[parked.seq].Group
		return e
	}
	return s.event(history.Stored, s.attempt)
}

func (r *run) classifyDelayed(rec *record) history.Event {
	for _, prefix := range []string{history.RetryPrefix, history.DeadLetterPrefix} {
		if group, sentBack := strings.CutPrefix(rec.target(), prefix); sentBack {
			e := r.afterSendBack(history.Delayed, rec, group)
			e.Topic = r.name(rec.target())
			return e
		}
	}
	e := rec.send.event(history.Delayed, rec.send.attempt)
	e.Group = 0
	return e
}

func (r *run) classifyHalf(rec *record) history.Event {
	r.store.halves = int(rec.QueueOffset) + 1
	_, counted := rec.Properties["TRANSACTION_CHECK_TIMES"]
	switch checks := rec.checkTimes(); {
	case checks > 0:
		immunity := time.Duration(number(rec.Properties[app.ImmunityProperty])) * time.Second
		rec.awaitsCheck = rec.Stored.Sub(rec.Born) >= immunity
		return r.about(history.HalfCopied, rec.send.succeed(rec.isHalfWith(checks-1))).WithChecks(checks)
	case counted: // only resuming sets a count of 0
		return r.about(history.HalfStored, rec.send.succeed(func(p *record) bool { return p.Topic == discardTopic }))
	}
	return rec.send.event(history.HalfStored, rec.send.attempt)
}

// isHalfWith matches the halves of the same send attempt that have this check count.
func (rec *record) isHalfWith(count int) func(*record) bool {
	return func(p *record) bool {
		return p.Topic == halfTopic && p.Born.Equal(rec.Born) && p.checkTimes() == count
	}
}

func (rec *record) wasParkedAs(p *record) bool {
	return p.Topic == scheduleTopic && p.target() == rec.Topic && p.ReconsumeTimes == rec.ReconsumeTimes
}

// afterSendBack is the append that the group's latest send-back of the message has led to.
func (r *run) afterSendBack(kind history.Kind, rec *record, group string) history.Event {
	sendBack := rec.send.sendBacks[group]
	e := rec.send.event(kind, sendBack).WithCopy(r.h.Events[sendBack].Copy()).WithRetries(rec.ReconsumeTimes)
	e.Group = r.name(group)
	return e
}

func (r *run) becameVisible(rec *record) {
	r.store.lengths[queue{rec.Topic, rec.Queue}] = rec.QueueOffset + 1
	e := r.about(history.Visible, rec)
	e.Topic, e.Group = r.name(rec.Topic), 0
	r.harness.Visible(r.addBroker(e))
}
