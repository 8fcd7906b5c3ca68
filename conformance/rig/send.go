package rig

import (
	"cmp"
	"strconv"

	"github.com/rmqsim/rmqsim/conformance/bridge"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/world"
)

// sendProperty marks each message with the index of its send, by which every frame and record is traced.
const sendProperty = "RMQSIM_SEND"

// send is one message of a call of Send or SendInTransaction, and all that came of it.
type send struct {
	app.Message
	group  string
	thread *thread

	attempts       int
	first, attempt history.Seq
	unanswered     bool    // the latest attempt is
	acked          *record // the half that the client knows of
	asked          chan chan string
	records        []*record
	delivered      map[string]*record     // to each group, last
	sendBacks      map[string]history.Seq // each group's latest
}

func (r *run) sendNamed(id string) *send { return r.sends[number(id)] }

// succeed finds the record that a new one follows: the oldest match that has no successor, or else, when a
// restarted broker repeats itself, the newest.
func (s *send) succeed(matches func(*record) bool) (parent *record) {
	for _, rec := range s.records {
		if matches(rec) {
			if parent = rec; !rec.succeeded {
				break
			}
		}
	}
	parent.succeeded = true
	return parent
}

// message is a record as the application sees it.
func (r *run) message(rec *record) *app.Message {
	m := rec.send.Message
	m.TransactionID, m.CheckTimes, m.ReconsumeTimes = rec.Properties["UNIQ_KEY"], rec.checkTimes(), rec.ReconsumeTimes
	m.Born, m.Stored = rec.Born.Sub(r.zero), rec.Stored.Sub(r.zero)
	m.QueueID, m.QueueOffset, m.LogOffset = rec.Queue, rec.QueueOffset, rec.LogOffset
	m.Options, m.Broker = nil, rec.by.Group
	for _, name := range []string{"RETRY_TOPIC", "REAL_TOPIC"} {
		if first := rec.Properties[name]; history.IsParking(rec.Topic) && first != "" {
			m.Properties = app.WithProperty(m.Properties, name, first)
		}
	}
	return &m
}

func (t *thread) Send(producer int, m *app.Message) (app.SendResult, error) {
	batch := []*send{t.newSend(producer, m)}
	options := batch[0].Options
	for _, next := range options.Rest {
		batch = append(batch, t.newSend(producer, next))
	}
	if !options.Detached {
		return t.send(batch, producer, nil)
	}
	t.run.work(0, func() { _, _ = t.send(batch, producer, nil) }) // the history has its result
	return app.SendResult{}, t.alive()
}

func (t *thread) SendInTransaction(producer int, m *app.Message, execute listener) (app.SendResult, error) {
	s := t.newSend(producer, m)
	result, err := t.send([]*send{s}, producer, execute)
	if t.alive() == nil {
		e := s.event(history.SendResult, s.first)
		e.Outcome = result.State
		t.add(t.failedIf(e, err))
	}
	return result, err
}

type listener = func(*app.Message) (history.Outcome, error)

func (t *thread) newSend(producer int, m *app.Message) *send {
	t.run.harness.Sending(t.run.name(m.Key))
	s := &send{
		Message: *m, group: t.process.service.Producers[producer].Group, thread: t,
		asked: make(chan chan string, 1), delivered: map[string]*record{}, sendBacks: map[string]history.Seq{},
	}
	s.Options = cmp.Or(s.Options, &app.SendOptions{})
	return s
}

func (s *send) event(kind history.Kind, cause history.Seq) history.Event {
	r := s.thread.run
	return history.Event{Kind: kind, Cause: cause, Key: r.name(s.Key), Topic: r.name(s.Topic), Group: r.name(s.group)}
}

// send makes the client's blocking call, and meanwhile runs the local transaction on the caller's goroutine.
func (t *thread) send(batch []*send, producer int, execute listener) (app.SendResult, error) {
	if err := t.run.startProducer(t.process, producer); err != nil {
		return app.SendResult{}, cmp.Or(t.alive(), err)
	}
	s, request := batch[0], t.run.request(batch, execute != nil)
	var status, state string
	var err, fatal error
	go func() {
		status, state, err = t.process.client.Send(request)
		s.asked <- nil
	}()
	for {
		var answer chan string
		if t.waiting(func() { answer = <-s.asked }); answer == nil {
			break
		}
		var word string
		word, fatal = t.executeLocally(s, execute)
		answer <- word
	}
	if fatal = cmp.Or(t.alive(), fatal); fatal != nil {
		return app.SendResult{}, fatal
	}
	if err != nil {
		for _, member := range batch {
			member.attemptFailed(err.Error())
		}
		return app.SendResult{}, err
	}
	result := app.SendResult{Status: app.SendStatus(status), State: outcomes[state]}
	if s.acked != nil {
		result.TransactionID = s.acked.Properties["UNIQ_KEY"]
	}
	return result, nil
}

var sendModes = map[app.SendMode]string{app.Async: bridge.Async, app.OneWay: bridge.OneWay}

// request numbers the messages of a call, and puts it as the client takes it.
func (r *run) request(batch []*send, transactional bool) bridge.Sending {
	first := batch[0]
	request := bridge.Sending{
		ID: strconv.Itoa(len(r.sends)), Group: first.group, Topic: first.Topic,
		Shard: first.Options.Shard, Mode: sendModes[first.Options.Mode], Transactional: transactional,
	}
	for _, s := range batch {
		request.Batch = append(request.Batch, bridge.Message{Body: s.Body, Properties: s.properties(len(r.sends))})
		r.sends = append(r.sends, s)
	}
	return request
}

func (s *send) properties(id int) map[string]string {
	properties := map[string]string{sendProperty: strconv.Itoa(id), "KEYS": s.Key, "WAIT": "true"}
	if s.Tag != "" {
		properties["TAGS"] = s.Tag
	}
	if s.DelayLevel != 0 {
		properties["DELAY"] = strconv.Itoa(s.DelayLevel)
	}
	for _, p := range s.Properties {
		properties[p.Name] = p.Value
	}
	return properties
}

// executeLocally returns the listener's word for the client, and a mistake in the application if it has one.
func (t *thread) executeLocally(s *send, execute listener) (word string, mistake error) {
	if t.alive() != nil {
		return bridge.Throw, nil
	}
	outer := t.local
	t.local = t.add(t.run.about(history.LocalBegin, s.acked))
	answer := s.event(history.LocalAnswer, t.local)
	outcome, err := execute(t.run.message(s.acked))
	t.local = outer
	if t.alive() != nil || isMistake(err) {
		return bridge.Throw, err
	}
	return t.answerFor(s.acked, answer, outcome, err), nil
}

// answerFor records a producer listener's answer about a half, and returns it for the client.
func (t *thread) answerFor(half *record, e history.Event, outcome history.Outcome, err error) string {
	if err != nil || t.hits(world.AnswerUnknown) {
		outcome = history.Unknown
	}
	e.Outcome = outcome
	half.answers = append(half.answers, t.run.h.Last()+1)
	t.answer(e, err)
	return wordFor(outcome, err)
}

// attemptFailed ends the latest attempt, if no reply has.
func (s *send) attemptFailed(why string) {
	if s.unanswered {
		s.unanswered = false
		s.thread.add(s.event(history.SendFailed, s.attempt).WithText(s.thread.run.name(why)))
	}
}

func (t *thread) Discarded() ([]*app.Message, error) {
	var discarded []*app.Message
	t.run.readCommitLogs()
	for _, b := range t.run.masters() {
		for _, rec := range b.log.records {
			if rec.Topic == discardTopic {
				discarded = append(discarded, t.run.message(rec))
			}
		}
	}
	return discarded, t.alive()
}

func (t *thread) Resume(m *app.Message) (err error) {
	for _, b := range t.run.masters() {
		if rec := b.log.at(m.LogOffset); rec != nil && rec.Topic == discardTopic && rec.Properties["UNIQ_KEY"] == m.TransactionID {
			t.waiting(func() { err = b.Resume(m.Topic, m.LogOffset) })
		}
	}
	return cmp.Or(t.alive(), err)
}
