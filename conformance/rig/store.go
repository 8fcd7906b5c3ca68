package rig

import (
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
	timerTopic    = "rmq_sys_wheel_timer"
)

// position is that of a consumer group in a queue.
type position struct {
	group, brokerGroup, topic string
	queue                     int
}

// record is a record of one of the application's messages.
type record struct {
	wire.Record
	seq         history.Seq
	send        *send
	by          *broker // which appended it
	lost        bool
	succeeded   bool        // it was copied, discarded or released
	awaitsCheck bool        // it is a copy whose check has not been seen
	checkSent   history.Seq // that check
	answers     []history.Seq
	lastEnd     history.Seq
}

func (rec *record) checkTimes() int { return int(number(rec.Properties["TRANSACTION_CHECK_TIMES"])) }

// target is the topic that a half or delayed record is meant for.
func (rec *record) target() string { return rec.Properties["REAL_TOPIC"] }

// waits reports whether the record is to be released later.
func (rec *record) waits() bool { return rec.Topic == scheduleTopic || rec.Topic == timerTopic }

// leftWheel reports whether the timer wheel has released the record, or one that it was made from.
func (rec *record) leftWheel() bool { return rec.Properties["TIMER_DEQUEUE_MS"] != "" }

// about starts an event that concerns a record.
func (r *run) about(kind history.Kind, rec *record) history.Event {
	return rec.send.event(kind, 0).WithCopy(rec.seq)
}

func (r *run) appended(rec *record) {
	e := r.classify(rec).WithStoreTime(r.sinceZero(rec.Stored))
	if e.Kind != history.Discard {
		e = e.WithQueueID(rec.Queue).WithOffset(int(rec.QueueOffset))
	}
	if rec.Topic == timerTopic {
		timer, _ := app.TimerOf(rec.send.Properties)
		e = e.WithQueueID(history.TimerQueue).WithTimer(timer.Delay(r.zero, r.sinceZero(rec.Stored)))
	}
	rec.seq = r.h.Last() + 1
	rec.send.records = append(rec.send.records, rec)
	rec.by.event(r, e)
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
	case rec.waits():
		return r.classifyDelayed(rec)
	case rec.Commits && !strings.HasPrefix(rec.Topic, history.RetryPrefix):
		half := rec.by.log.at(rec.PreparedOffset)
		return s.event(history.Committed, half.lastEnd).WithCopy(half.seq)
	case rec.leftWheel() && rec.ReconsumeTimes == 0:
		e := r.about(history.Released, s.succeed(rec.wasTimer))
		e.Group = 0
		return e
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
	_, counted := rec.Properties["TRANSACTION_CHECK_TIMES"]
	switch checks := rec.checkTimes(); {
	case rec.PreparedOffset != 0: // the commit of a half that a timer has cost its real topic
		half := rec.by.log.at(rec.PreparedOffset)
		return rec.send.event(history.HalfStored, half.lastEnd).WithCopy(half.seq)
	case checks > 0:
		immunity := time.Duration(number(rec.Properties[app.ImmunityProperty])) * time.Second
		rec.awaitsCheck = rec.Stored.Sub(rec.Born) >= immunity && rec.target() != ""
		return r.about(history.HalfCopied, rec.send.succeed(rec.isHalfWith(checks-1))).WithChecks(checks)
	case rec.leftWheel() && !counted:
		return r.about(history.HalfStored, rec.send.succeed(rec.wasTimer))
	case counted: // only resuming sets a count of 0
		return r.about(history.HalfStored, rec.send.succeed(func(p *record) bool { return p.Topic == discardTopic }))
	}
	return rec.send.event(history.HalfStored, rec.send.attempt)
}

// isHalfWith matches the halves of the same send attempt that have this check count.
func (rec *record) isHalfWith(count int) func(*record) bool {
	return func(p *record) bool {
		return p.Topic == halfTopic && p.by.Group == rec.by.Group && p.Born.Equal(rec.Born) && p.checkTimes() == count && p.target() == rec.target()
	}
}

func (rec *record) wasTimer(p *record) bool {
	return p.Topic == timerTopic && p.by.Group == rec.by.Group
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
	e := r.about(history.Visible, rec)
	e.Topic, e.Group = r.name(rec.Topic), 0
	r.harness.Visible(rec.by.event(r, e))
}
