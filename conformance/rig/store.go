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
	halves   int64              // the length of the half queue
	lengths  map[queue]int64    // of the queues that consumers read
	consumed map[position]int64 // the offsets that the clients have committed
	asked    map[[2]string]bool // the keys and topics for which Owed is recorded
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
	return store{
		byOffset: map[int64]*record{}, lengths: map[queue]int64{},
		consumed: map[position]int64{}, asked: map[[2]string]bool{},
	}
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

func (rec *record) checkTimes() int32 {
	return int32(number(rec.Properties["TRANSACTION_CHECK_TIMES"]))
}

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
			r.addBroker(history.Event{Kind: history.OpStored, Count: int32(settled), Value: r.sinceZero(stored.Stored)})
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
	s := rec.send
	return history.Event{Kind: kind, Ref: rec.seq, Key: r.name(s.Key), Topic: r.name(s.Topic), Group: r.name(s.group)}
}

func (r *run) appended(rec *record) {
	e := r.about(history.Stored, rec)
	e.Ref, e.Value = rec.send.attempt, r.sinceZero(rec.Stored)
	e.Queue, e.Offset, e.Count = int16(rec.Queue), int32(rec.QueueOffset), int32(rec.ReconsumeTimes)
	r.classify(rec, &e)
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
func (r *run) classify(rec *record, e *history.Event) {
	s := rec.send
	switch {
	case rec.Topic == halfTopic:
		r.classifyHalf(rec, e)
	case rec.Topic == discardTopic:
		half := s.succeed(rec.isHalfWith(rec.checkTimes()))
		e.Kind, e.Ref, e.Offset, e.Count = history.Discard, half.seq, int32(half.QueueOffset), half.checkTimes()
	case strings.HasPrefix(rec.Topic, history.DeadLetterPrefix):
		e.Kind = history.DeadLetter
		r.blameSendBack(s, strings.TrimPrefix(rec.Topic, history.DeadLetterPrefix), e)
		if rec.target() == rec.Topic {
			e.Ref = s.succeed(rec.wasParkedAs).seq
		}
	case rec.Topic == scheduleTopic:
		e.Kind, e.Group = history.Delayed, 0
		for _, prefix := range []string{history.RetryPrefix, history.DeadLetterPrefix} {
			if group, sentBack := strings.CutPrefix(rec.target(), prefix); sentBack {
				e.Topic = r.name(rec.target())
				r.blameSendBack(s, group, e)
			}
		}
	case rec.PreparedOffset != 0:
		half := r.store.byOffset[rec.PreparedOffset]
		e.Kind, e.Ref, e.Since = history.Committed, half.seq, half.lastEnd
	case rec.target() == rec.Topic:
		parked := s.succeed(rec.wasParkedAs)
		e.Kind, e.Ref, e.Topic, e.Group = history.Released, parked.seq, r.name(rec.Topic), r.h.Events[parked.seq].Group
	}
}

func (r *run) classifyHalf(rec *record, e *history.Event) {
	r.store.halves = rec.QueueOffset + 1
	e.Kind, e.Count = history.HalfStored, rec.checkTimes()
	_, counted := rec.Properties["TRANSACTION_CHECK_TIMES"]
	switch {
	case e.Count > 0:
		e.Kind, e.Ref = history.HalfCopied, rec.send.succeed(rec.isHalfWith(e.Count-1)).seq
		immunity := time.Duration(number(rec.Properties[app.ImmunityProperty])) * time.Second
		rec.awaitsCheck = rec.Stored.Sub(rec.Born) >= immunity
	case counted: // only resuming sets a count of 0
		e.Ref = rec.send.succeed(func(p *record) bool { return p.Topic == discardTopic }).seq
	}
}

// isHalfWith matches the halves of the same send attempt that have this check count.
func (rec *record) isHalfWith(count int32) func(*record) bool {
	return func(p *record) bool {
		return p.Topic == halfTopic && p.Born.Equal(rec.Born) && p.checkTimes() == count
	}
}

func (rec *record) wasParkedAs(p *record) bool {
	return p.Topic == scheduleTopic && p.target() == rec.Topic && p.ReconsumeTimes == rec.ReconsumeTimes
}

func (r *run) blameSendBack(s *send, group string, e *history.Event) {
	e.Since = s.sendBacks[group]
	e.Ref, e.Group = r.h.Events[e.Since].Ref, r.name(group)
}

func (r *run) becameVisible(rec *record) {
	r.store.lengths[queue{rec.Topic, rec.Queue}] = rec.QueueOffset + 1
	e := r.about(history.Visible, rec)
	e.Topic, e.Group, e.Queue, e.Offset = r.name(rec.Topic), 0, int16(rec.Queue), int32(rec.QueueOffset)
	visible := r.addBroker(e)
	if subject := [2]string{rec.send.Key, rec.Topic}; !r.store.asked[subject] {
		r.store.asked[subject] = true
		r.recordOwed(rec.send.Key, rec.Topic, visible)
	}
}
