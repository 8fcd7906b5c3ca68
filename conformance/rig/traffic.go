package rig

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/conformance/bridge"
	"github.com/rmqsim/rmqsim/conformance/wire"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
)

// verdicts are the values of an end request's commitOrRollback (MessageSysFlag).
var verdicts = map[int64]history.Outcome{0: history.Unknown, 8: history.Commit, 12: history.Rollback}

// warnings has the response codes of a send that was stored.
var warnings = map[int]app.SendStatus{0: "", 10: app.FlushDiskTimeout, 11: app.SlaveNotAvailable, 12: app.FlushSlaveTimeout}

// tap records what passes between one instance and one broker, and loses what a fault says to.
type tap struct {
	*run
	in       *instance
	broker   *broker
	requests map[*wire.Frame]history.Seq // the first event of each request, or for a pull the one before it
}

func (t *tap) filter(f, request *wire.Frame) wire.Fate {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.in.warming || !t.recording() {
		return wire.Pass
	}
	t.readCommitLogs()
	if !f.IsResponse() {
		return t.request(f)
	}
	asked, recorded := t.requests[request]
	delete(t.requests, request)
	switch {
	case !recorded:
	case request.Code == wire.PullMessage:
		t.pulled(f, request, asked)
	case request.Code == wire.SendBack && f.Code != 0:
		t.sendBackFailed(asked, f.Remark)
	case request.Code != wire.SendBack:
		return t.sendAnswered(f, request, asked)
	}
	return wire.Pass
}

func (t *tap) request(f *wire.Frame) wire.Fate {
	switch f.Code {
	case wire.SendMessage, wire.SendMessageV2, wire.SendBatch:
		t.sent(f)
	case wire.EndTransaction:
		return t.ended(f)
	case wire.CheckTransaction:
		return t.checkSent(f)
	case wire.SendBack:
		return t.sentBack(f)
	case wire.Heartbeat:
		t.heartbeat(f)
	case wire.UpdateOffset:
		t.offsetCommitted(f)
	case wire.PullMessage:
		if t.requests[f] = t.h.Last(); t.in.current != nil {
			t.in.current.pulling[t.positionOf(f)] = f.Number("queueOffset")
		}
		if f.Number("sysFlag")&1 != 0 {
			t.offsetCommitted(f)
		}
	}
	return wire.Pass
}

func (t *tap) addClient(e history.Event) history.Seq {
	e.Actor = t.name(t.in.name)
	if e.Kind != history.SendBackFailed {
		e = e.WithVia(t.broker.index)
	}
	return t.Record(e)
}

// sendField reads a field of a send request, which the Java client abbreviates to a letter.
func sendField(f *wire.Frame, name, letter string) string {
	return cmp.Or(f.Fields[name], f.Fields[letter])
}

// sendProperties are those of each message of a send request.
func sendProperties(f *wire.Frame) []map[string]string {
	if sendField(f, "batch", "m") == "true" {
		return wire.BatchProperties(f.Body)
	}
	return []map[string]string{wire.ParseProperties(sendField(f, "properties", "i"))}
}

func (t *tap) sent(f *wire.Frame) {
	batch := sendProperties(f)
	first := t.sendNamed(batch[0][sendProperty])
	if group, retry := strings.CutPrefix(sendField(f, "topic", "b"), history.RetryPrefix); retry {
		t.resent(first, group, batch[0])
		return
	}
	manner := history.Manner{
		Async: first.Options.Mode == app.Async, OneWay: first.Options.Mode == app.OneWay,
		Batch: len(batch) > 1, Among: int(number(batch[0][bridge.QueuesProperty])),
	}
	for _, properties := range batch {
		t.sendNamed(properties[sendProperty]).attemptFailed("no reply")
	}
	now := t.Now()
	for _, properties := range batch {
		s := t.sendNamed(properties[sendProperty])
		s.attempts++
		e := s.event(history.Sent, s.first).WithTag(t.name(s.Tag)).WithAttempt(s.attempts).WithDelayLevel(int(number(properties["DELAY"]))).
			WithQueueID(int(number(sendField(f, "queueId", "e")))).WithManner(manner)
		if properties["TRAN_MSG"] == "true" {
			e.Kind = history.HalfSent
		}
		if timer, has := app.TimerOf(s.Properties); has && s.DelayLevel <= 0 {
			e = e.WithTimer(timer.Delay(t.zero, now))
		}
		e.At = now
		s.attempt, s.unanswered = s.thread.add(e.WithVia(t.broker.index)), true
		s.first = cmp.Or(s.first, s.attempt)
	}
	t.requests[f] = first.attempt
}

// resent is a consumer publishing a failed message to its retry topic.
func (t *tap) resent(s *send, group string, properties map[string]string) {
	e := t.about(history.SendBack, s.delivered[group]).WithDelayLevel(int(number(properties["DELAY"]))).WithRetries(int(number(properties["RECONSUME_TIME"])))
	e.Group, e.Outcome = t.name(group), history.Failed
	s.sendBacks[group] = t.addClient(e)
}

func (t *tap) sendAnswered(f, request *wire.Frame, attempt history.Seq) wire.Fate {
	batch := sendProperties(request)
	first := t.sendNamed(batch[0][sendProperty])
	warning, stored := warnings[f.Code]
	switch {
	case attempt != first.attempt || !first.unanswered || first.thread.alive() != nil:
		return wire.Pass
	case stored && t.failpoints.Fires(world.SendReplyLost, t.origin(t.in, first.Key, first.thread.id)):
		return wire.Break
	}
	for i, properties := range batch {
		if s := t.sendNamed(properties[sendProperty]); stored {
			t.acknowledged(s, f.LogOffsets()[i], warning)
		} else {
			s.attemptFailed(f.Remark)
		}
	}
	return wire.Pass
}

func (t *tap) acknowledged(s *send, logOffset int64, warning app.SendStatus) {
	s.acked, s.unanswered = t.sentRecord(s, logOffset), false
	e := s.event(history.SendAcked, s.attempt).WithCopy(s.acked.seq)
	if e.Outcome = history.OK; warning != "" {
		e.Outcome = history.Failed
		e = e.WithText(t.name(string(warning)))
	}
	s.thread.add(e)
}

// sentRecord is the latest record of s at that offset in the broker's group, which may have lost it since.
func (t *tap) sentRecord(s *send, logOffset int64) *record {
	for _, rec := range slices.Backward(s.records) {
		if rec.LogOffset == logOffset && rec.by.Group == t.broker.Group {
			return rec
		}
	}
	return nil
}

// namedRecord is sentRecord for a request that gives the id of the message too.
func (t *tap) namedRecord(id string, logOffset int64) *record {
	for _, s := range t.sends {
		if rec := t.sentRecord(s, logOffset); rec != nil && rec.Properties["UNIQ_KEY"] == id {
			return rec
		}
	}
	return t.recordAt(t.broker, logOffset)
}

func (t *tap) ended(f *wire.Frame) wire.Fate {
	half := t.namedRecord(f.Fields["msgId"], f.Number("commitLogOffset"))
	e := t.about(history.EndSent, half)
	e.Outcome = verdicts[f.Number("commitOrRollback")]
	if len(half.answers) > 0 {
		e.Cause, half.answers = half.answers[0], half.answers[1:]
		e.Thread = t.h.Events[e.Cause].Thread
	}
	half.lastEnd = t.addClient(e)
	step := world.EndExpires
	if f.Fields["fromTransactionCheck"] == "true" {
		step = world.AnswerExpires
	}
	if !t.failpoints.Fires(step, t.origin(t.in, half.send.Key, e.Thread)) {
		return wire.Pass
	}
	t.endLost(t.broker, half, history.EndExpired)
	return wire.Drop
}

func (t *tap) checkSent(f *wire.Frame) wire.Fate {
	half := t.recordAt(t.broker, f.Number("commitLogOffset"))
	for _, asked := range wire.DecodeRecords(f.Body) {
		t.checks[identityOf(&asked)] = half
	}
	e := t.about(history.CheckSent, half).WithChecks(half.checkTimes()).WithPeer(t.name(t.in.name))
	half.awaitsCheck, half.checkSent = false, t.broker.event(t.run, e)
	if !t.failpoints.Fires(world.CheckLost, t.origin(t.in, half.send.Key, 0)) {
		return wire.Pass
	}
	t.checkDropped(t.broker, half, history.DroppedInTransit)
	t.in.forgetRegistrations(t.broker)
	return wire.Break
}

func (t *tap) sentBack(f *wire.Frame) wire.Fate {
	rec, group := t.namedRecord(f.Fields["originMsgId"], f.Number("offset")), f.Fields["group"]
	e := t.about(history.SendBack, rec).WithDelayLevel(int(f.Number("delayLevel")))
	e.Group, e.Outcome = t.name(group), history.OK
	seq := t.addClient(e)
	rec.send.sendBacks[group], t.requests[f] = seq, seq
	if !t.failpoints.Fires(world.SendBackLost, t.origin(t.in, rec.send.Key, 0)) {
		return wire.Pass
	}
	t.sendBackFailed(seq, history.DroppedInTransit)
	return wire.Break
}

func (t *tap) sendBackFailed(sendBack history.Seq, why string) {
	sent := &t.h.Events[sendBack]
	e := history.Event{Kind: history.SendBackFailed, Cause: sendBack, Key: sent.Key, Topic: sent.Topic, Group: sent.Group, Outcome: history.Failed}
	t.addClient(e.WithText(t.name(why)))
}

func (t *tap) pulled(f, request *wire.Frame, since history.Seq) {
	for _, stored := range wire.DecodeRecords(f.Body) {
		e := t.about(history.Pulled, t.recordOf(identityOf(&stored)))
		e.Topic, e.Group = t.name(stored.Topic), t.name(request.Fields["consumerGroup"])
		t.addClient(e.WithQueueID(stored.Queue).WithOffset(int(stored.QueueOffset)).WithSince(since))
	}
}

func (t *tap) positionOf(f *wire.Frame) position {
	return position{f.Fields["consumerGroup"], t.broker.Group, f.Fields["topic"], int(f.Number("queueId"))}
}

func (t *tap) offsetCommitted(f *wire.Frame) { t.consumed[t.positionOf(f)] = f.Number("commitOffset") }

func (t *tap) heartbeat(f *wire.Frame) {
	var body struct{ ProducerDataSet []struct{ GroupName string } }
	t.abort("reading a heartbeat", json.Unmarshal(f.Body, &body))
	for _, producer := range body.ProducerDataSet {
		if group := producer.GroupName; group != "CLIENT_INNER_PRODUCER" && !t.in.registered[registration{t.broker, group}] {
			t.in.registered[registration{t.broker, group}] = true
			t.broker.event(t.run, history.Event{Kind: history.Registered, Group: t.name(group)}.WithPeer(t.name(t.in.name)))
		}
	}
}
