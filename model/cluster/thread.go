package cluster

import (
	"errors"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/client"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

var errNoClients = errors.New("a remote service has no RocketMQ client")

// thread is the app.Thread of the simulation.
type thread struct {
	*world.Thread
	process *process
	batch   history.Batch
}

func (p *process) wrap(t *world.Thread) *thread {
	own := threadKind.New(p.run.Stock)
	own.Thread, own.process = t, p
	return own
}

// screen aborts the run if err is a mistake in the application, so that it never
// passes for a simulated failure.
func (r *Run) screen(err error) error {
	if err == nil {
		return nil
	}
	if mistake, is := errors.AsType[*app.Mistake](err); is {
		r.Abort(mistake)
	}
	return err
}

func outcomeOf(err error) history.Outcome {
	if err != nil {
		return history.Failed
	}
	return history.OK
}

// answer passes a listener's answer on to its client.
func (t *thread) answer(outcome history.Outcome, err error) (history.Outcome, error) {
	err = t.process.run.screen(err)
	if killed := t.Stall(); err == nil {
		err = killed
	}
	return outcome, err
}

// reportFailure records the failure of a call that has nobody to answer to.
func (t *thread) reportFailure(err error) {
	if t.process.run.screen(err) != nil {
		t.Record(history.Event{Kind: history.Print, Outcome: history.Failed}.WithText(t.Failure(err)))
	}
}

func (t *thread) Now() time.Duration {
	if tr := t.process.run.tracer; tr != nil {
		tr.Clocks = append(tr.Clocks, tr.newStep(t, "", nil))
	}
	return t.Node.Clock()
}

func (t *thread) Caught(depth int) {
	if tr := t.process.run.tracer; tr != nil {
		tr.Catches = append(tr.Catches, &history.Catch{Step: tr.newStep(t, "", nil), Depth: depth})
	}
}

func (t *thread) Branched(depth, condition int, holds bool) {
	tr := t.process.run.tracer
	tr.Branches = append(tr.Branches, &history.Branch{Step: tr.newStep(t, "", nil), Depth: depth, Condition: condition, Holds: holds})
}

func (t *thread) Built(text string) {
	tr := t.process.run.tracer
	tr.Strings = append(tr.Strings, tr.newStep(t, "", []string{text}))
}

func (t *thread) Stored(field, value string) {
	tr := t.process.run.tracer
	tr.Fields = append(tr.Fields, &history.FieldUse{Step: tr.newStep(t, "", nil), Name: field, Stores: true, Value: value})
}

func (t *thread) Loaded(field string) {
	tr := t.process.run.tracer
	tr.Fields = append(tr.Fields, &history.FieldUse{Step: tr.newStep(t, "", nil), Name: field})
}

func (t *thread) Chance(percent int) bool  { return t.Node.Host.Rand.Percent(percent) }
func (t *thread) Locate(where app.Locator) { t.Where = where }

func (t *thread) Print(line string) {
	t.Record(history.Event{Kind: history.Print}.WithText(t.Node.Intern(line)))
}

func (t *thread) Effect(name, key string, tx app.Session) {
	if t.Proceed() != nil {
		return
	}
	r := t.process.run
	e := history.Event{Kind: history.Effect, Key: t.Node.Intern(key), Cause: t.Consumed}.WithName(t.Node.Intern(name))
	if t.Consumed != 0 {
		e.Group, e.Cause = r.History.Events[t.Consumed].Group, t.batch.CauseOf(r.History, &e)
	}
	if s, open := tx.(*session); open && s.inTransaction {
		s.effects = append(s.effects, pendingEffect{e, t.note()})
		return
	}
	r.effects++
	r.harness.Changed(t.Key, nil)
	t.Record(e)
}

// note says where the application is, if the run is to be explained.
func (t *thread) note() history.Note {
	if !t.process.run.Explain {
		return history.Note{}
	}
	return t.Note()
}

func (t *thread) beforeSend(m *app.Message) error {
	if t.process.client == nil {
		return errNoClients
	}
	t.process.run.harness.Sending(t.Node.Intern(m.Key))
	for i := 0; m.Options != nil && i < len(m.Options.Rest); i++ {
		t.process.run.harness.Sending(t.Node.Intern(m.Options.Rest[i].Key))
	}
	return t.Stall()
}

func (t *thread) Send(producer int, m *app.Message) (_ app.SendResult, err error) {
	if tr := t.process.run.tracer; tr != nil {
		send := &history.Send{Step: tr.newStep(t, "", nil), Topic: m.Topic, Key: m.Key, Tag: m.Tag, Unawaited: m.Options != nil && m.Options.Mode != app.Sync}
		tr.Sends = append(tr.Sends, send)
		defer func() { send.Failed = err != nil && !t.Node.Dead() }()
	}
	if err := t.beforeSend(m); err != nil {
		return app.SendResult{}, err
	}
	if m.Options != nil && m.Options.Detached {
		t.sendDetached(t.process.producer(producer), m)
		return app.SendResult{}, t.Proceed()
	}
	return t.process.producer(producer).Send(t.Thread, m)
}

func (t *thread) sendDetached(producer *client.Producer, m *app.Message) {
	r := t.process.run
	t.Node.Go(func(task *sim.Task) {
		r.sends++
		// Nobody hears the result, but the history has it.
		_, _ = producer.Send(&world.Thread{Task: task, Node: t.Node, Origin: t.Origin, Where: position(t.note())}, m)
		r.sends--
	})
}

func (t *thread) SendInTransaction(producer int, m *app.Message, execute func(*app.Message) (history.Outcome, error)) (app.SendResult, error) {
	if err := t.beforeSend(m); err != nil {
		return app.SendResult{}, err
	}
	return t.process.producer(producer).SendInTransaction(t.Thread, m, func(m *app.Message) (history.Outcome, error) {
		return t.answer(execute(m))
	})
}
