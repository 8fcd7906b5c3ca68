package client

import (
	"errors"
	"math"
	"slices"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

var (
	errDelayedHalf  = errors.New("transactional messages do not support delayed delivery")
	errDelayedBatch = errors.New("delayed messages are not supported for batching")
	errMixedBatch   = errors.New("the topic of the messages in one batch should be the same")
)

// Listener is application code that is handed a message and gives an answer.
type Listener func(*world.Thread, *app.Message) (history.Outcome, error)

// Producer is TransactionMQProducer, or with no check listener, DefaultMQProducer.
type Producer struct {
	sender
	group  history.Name
	place  app.Place
	check  Listener
	checks *sim.Pool[broker.CheckRequest]

	awaitsListener bool // until its first transactional send
	stopped        bool
}

// StartProducer makes a producer and calls started when it is ready.
func (c *Client) StartProducer(spec *app.Producer, check Listener, started func()) *Producer {
	p := producerKind.Place(c.stock(), Producer{
		sender: sender{client: c, settings: c.Profile.ProducerInEffect(spec.Settings), roundRobin: c.node.Host.Rand.Below(1 << 16)},
		group:  c.node.Intern(spec.Group), place: spec.Place, check: check, awaitsListener: spec.LateListener,
	})
	if s := &spec.Settings; spec.Transactional && c.Profile.QueuesAllChecks {
		p.checks = sim.NewPool(c.node.Process, 1, 1, math.MaxInt, p.answerCheck)
	} else if spec.Transactional {
		p.checks = sim.NewPool(c.node.Process, s.CheckThreadPoolMinSize, s.CheckThreadPoolMaxSize, s.CheckRequestHoldMax, p.answerCheck)
	}
	c.start(p.group, spec.Settings.Common)
	c.producers = append(c.producers, p)
	ready := func() {
		if c.Profile.HeartbeatsAtStart {
			c.heartbeatAll(func() {})
		}
		started()
	}
	if spec.DeclaresTopic && c.Profile.DeclaresTopics {
		c.fetchAtStart([]*route{c.route(c.node.Intern(spec.Topic))}, ready)
	} else {
		ready()
	}
	return p
}

// Send sends a plain message, or a batch.
func (p *Producer) Send(t *world.Thread, m *app.Message) (app.SendResult, error) {
	var s sending
	err := p.prepare(&s, history.Sent, m)
	if err == nil && len(s.options.Rest) > 0 {
		err = p.batch(&s, m)
	}
	if err == nil {
		defer about(t, s.request.Content.Key)()
		err = p.send(t, &s)
	}
	if err == nil {
		return s.result(), nil
	}
	if s.first == 0 { // no attempt has told of it
		for _, unsent := range append([]*app.Message{m}, s.options.Rest...) {
			t.Record(history.Event{Kind: history.SendFailed, Key: t.Node.Intern(unsent.Key), Topic: t.Node.Intern(unsent.Topic), Outcome: history.Failed}.WithText(t.Failure(err)))
		}
	}
	return app.SendResult{}, err
}

// batch is MessageBatch.generateFromList.
func (p *Producer) batch(s *sending, first *app.Message) error {
	if isDelayed(first) {
		return errDelayedBatch
	}
	if p.client.Profile.BatchLosesShard {
		s.options.Shard = ""
	}
	for _, m := range slices.Backward(s.options.Rest) {
		var next sending
		switch err := p.prepare(&next, history.Sent, m); {
		case err != nil:
			return err
		case isDelayed(m):
			return errDelayedBatch
		case m.Topic != first.Topic:
			return errMixedBatch
		}
		next.next, s.next = s.next, &next
	}
	return nil
}

func isDelayed(m *app.Message) bool {
	_, hasTimer := app.TimerOf(m.Properties)
	return hasTimer || m.DelayLevel > 0
}

// about makes key the subject of t's events, until the function that it returns is called.
func about(t *world.Thread, key history.Name) func() {
	outer := t.Key
	t.Key = key
	return func() { t.Key = outer }
}

// prepare fills in s, which is zero.
func (p *Producer) prepare(s *sending, kind history.Kind, m *app.Message) error {
	c := p.client
	content, err := c.content(m)
	if err != nil {
		return err
	}
	s.request.Content, s.request.DelayLevel, s.topic = content, m.DelayLevel, content.Topic
	s.event.Kind, s.event.Topic, s.event.Group = kind, content.Topic, p.group
	if m.DelayLevel != 0 || content.Tag != "" {
		s.event = s.event.WithDelayLevel(m.DelayLevel).WithTag(c.node.Intern(content.Tag))
	}
	if timer, has := app.TimerOf(m.Properties); has && m.DelayLevel <= 0 {
		s.event = s.event.WithTimer(timer.Delay(c.Date, c.node.Millis()))
	}
	if m.Options != nil {
		s.options = *m.Options
		s.event = s.event.WithManner(history.Manner{Async: s.options.Mode == app.Async, OneWay: s.options.Mode == app.OneWay, Batch: len(s.options.Rest) > 0})
	}
	return nil
}

// SendInTransaction is sendMessageInTransaction. The state in its result is the
// listener's own answer, and says nothing about the broker.
func (p *Producer) SendInTransaction(t *world.Thread, m *app.Message, execute func(*app.Message) (history.Outcome, error)) (app.SendResult, error) {
	p.awaitsListener = false
	var s sending
	if err := p.prepare(&s, history.HalfSent, m); err != nil {
		return app.SendResult{}, err
	}
	s.request.Content.Producer = p.group
	defer about(t, s.request.Content.Key)()
	state, err := p.transact(t, &s, m, execute)
	t.Record(history.Event{Kind: history.SendResult, Cause: s.first, Outcome: state}.WithText(t.Failure(err)))
	if err != nil {
		return app.SendResult{}, err
	}
	result := s.result()
	result.State = state
	return result, t.Proceed()
}

func (p *Producer) transact(t *world.Thread, s *sending, m *app.Message, execute func(*app.Message) (history.Outcome, error)) (history.Outcome, error) {
	switch profile := p.client.Profile; {
	case profile.Bugs.DelayedHalf:
	case profile.RefusesDelayedHalf && isDelayed(m):
		return history.Failed, errDelayedHalf
	case m.DelayLevel > 0: // a timer stays
		s.request.DelayLevel, s.event = 0, s.event.WithDelayLevel(0)
	}
	if err := p.send(t, s); err != nil {
		return history.Failed, err
	}
	end := broker.EndRequest{LogOffset: s.receipt.LogOffset, QueueOffset: s.receipt.QueueOffset, Verdict: history.Rollback}
	if s.receipt.Status == app.SendOK {
		m.TransactionID, m.Born = s.request.Content.ID, t.Node.Millis()
		var err error
		if end.Verdict, end.Event, err = p.runLocal(t, s.receipt.Record, m, execute); err != nil {
			return history.Failed, err
		}
	}
	return end.Verdict, p.end(t, s.broker.master(), s.receipt.Record, end)
}

// runLocal runs the local transaction on the caller's thread, with no time limit.
// An exception is swallowed, and a panic reaches the caller with no end request.
func (p *Producer) runLocal(t *world.Thread, half history.Seq, m *app.Message, execute func(*app.Message) (history.Outcome, error)) (history.Outcome, history.Seq, error) {
	outer := t.Local
	defer func() { t.Local = outer }()
	t.Local = t.Record(history.Event{Kind: history.LocalBegin}.WithCopy(half))
	if err := t.Proceed(); err != nil {
		return history.Failed, 0, err
	}
	verdict, err := execute(m)
	verdict, answer := recordAnswer(t, history.Event{Kind: history.LocalAnswer, Cause: t.Local}, verdict, err)
	if err != nil && p.client.Profile.Panics {
		return history.Failed, 0, err
	}
	return verdict, answer, nil
}

func recordAnswer(t *world.Thread, e history.Event, verdict history.Outcome, err error) (history.Outcome, history.Seq) {
	if err != nil || verdict == history.None || t.Hits(world.AnswerUnknown) {
		verdict = history.Unknown
	}
	e = e.WithText(t.Failure(err))
	e.Outcome = verdict
	return verdict, t.Record(e)
}

// end sends the one-way end request, once, and with nobody to send it to, loses it. Its
// Event comes in as the answer that it carries.
func (p *Producer) end(t *world.Thread, to *brokerLink, half history.Seq, request broker.EndRequest) error {
	if err := t.Proceed(); err != nil {
		return err
	}
	request.Group, request.Sender = p.group, t.Origin
	request.Event = t.Record(history.Event{Kind: history.EndSent, Cause: request.Event, Outcome: request.Verdict}.WithCopy(half).WithVia(to.via()))
	if err := t.Proceed(); err != nil || to == nil {
		return err
	}
	to.Notify(endKind.Place(p.client.stock(), request))
	return nil
}

// answerCheck runs on the check pool, beside any local transaction, with no time limit.
func (p *Producer) answerCheck(task *sim.Task, request broker.CheckRequest) {
	c, half := p.client, request.Half
	t := c.node.NewThread(task, half.Key)
	asked := t.Record(history.Event{Kind: history.Check, Group: p.group, Cause: request.Event}.WithChecks(int(half.Checks)))
	if t.Proceed() != nil {
		return
	}
	verdict, err := p.check(t, half.Message(c.node.World.History))
	if err == nil && verdict == history.None {
		return
	}
	end := broker.EndRequest{LogOffset: half.LogOffset, QueueOffset: half.QueueOffset, FromCheck: true}
	end.Verdict, end.Event = recordAnswer(t, history.Event{Kind: history.CheckAnswer, Cause: asked}, verdict, err)
	t.Where = nil
	if err != nil && c.Profile.Panics && !c.node.Dead() {
		c.Crash("the check panicked")
		return
	}
	_ = p.end(t, c.group(request.Broker).link(request.Replica), half.Seq, end) // a kill leaves nothing to do
}
