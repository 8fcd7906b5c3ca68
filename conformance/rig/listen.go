package rig

import (
	"math"
	"slices"

	"github.com/rmqsim/rmqsim/conformance/bridge"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// listen puts a real client's listener call to the application.
func (r *run) listen(p *process, q bridge.Question) bridge.Answer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.awake(p); p.life.Err() != nil {
		return bridge.Answer{Word: bridge.Throw}
	}
	r.working++
	defer func() { r.working-- }()
	switch q.Op {
	case bridge.Execute:
		return bridge.Answer{Word: r.execute(r.sendNamed(q.Send))}
	case bridge.Check:
		return bridge.Answer{Word: r.check(p, q)}
	default:
		return r.consume(p, q)
	}
}

// execute hands the call to the thread that is sending.
func (r *run) execute(s *send) (word string) {
	answer := make(chan string, 1)
	r.waiting(func() {
		s.asked <- answer
		select {
		case word = <-answer:
		case <-s.thread.process.life.Done():
		}
	})
	return word
}

func (r *run) check(p *process, q bridge.Question) string {
	half := r.checks[identify(q.Batch[0])]
	t := r.newThread(p, half.send.Key)
	asked := t.add(half.send.event(history.Check, half.checkSent).WithChecks(half.checkTimes()))
	producer := slices.IndexFunc(p.service.Producers, func(p app.Producer) bool { return p.Group == q.Group })
	outcome, err := p.app.Check(t, producer, r.message(half))
	if !t.survived(err) {
		return bridge.Throw
	}
	return t.answerFor(half, half.send.event(history.CheckAnswer, asked), outcome, err)
}

func identify(d bridge.Delivery) identity { return identity{d.StorePort, d.LogOffset, d.Stored} }

func (r *run) consume(p *process, q bridge.Question) bridge.Answer {
	index := slices.IndexFunc(p.service.Consumers, func(c app.Consumer) bool { return c.Group == q.Group })
	consumer := &p.service.Consumers[index]
	t := r.newThread(p, r.recordOf(identify(q.Batch[0])).send.Key)
	context, deliveries := t.deliver(consumer, q.Batch)
	m, set := context.Batch[0], &consumer.Settings
	if set.Orderly || set.ConsumeMessageBatchMaxSize > 1 {
		m.Context = context
	}
	outcome, err := p.app.Consume(t, index, m)
	if !t.survived(err) {
		return bridge.Answer{Word: bridge.Throw}
	}
	for i, delivery := range deliveries {
		consumed := &r.h.Events[delivery]
		e := history.Event{Kind: history.ConsumeAnswer, Cause: delivery, Key: consumed.Key, Group: consumed.Group, Topic: consumed.Topic, Outcome: history.Retry}
		if err == nil && outcome == history.Ack && i <= context.AckIndex {
			e.Outcome = history.Ack
		}
		t.answer(e, err)
	}
	return bridge.Answer{Word: wordFor(outcome, err), AckIndex: context.AckIndex, Suspend: context.Suspend}
}

// deliver records that the thread is handed a batch, all in one instant.
func (t *thread) deliver(to *app.Consumer, batch []bridge.Delivery) (context *app.ConsumeContext, deliveries []history.Seq) {
	r, now := t.run, t.Now()
	context = &app.ConsumeContext{AckIndex: math.MaxInt32}
	for _, d := range batch {
		rec := r.records[identify(d)]
		rec.send.delivered[to.Group] = rec
		e := r.about(history.Consumed, rec).WithRetries(d.ReconsumeTimes)
		e.At, e.Group, e.Topic = now, r.name(to.Group), r.name(to.Topic)
		m := r.message(rec)
		m.Topic, m.ReconsumeTimes = d.Topic, d.ReconsumeTimes
		context.Batch, deliveries = append(context.Batch, m), append(deliveries, t.add(e))
	}
	t.consumed = deliveries[0]
	return context, deliveries
}
