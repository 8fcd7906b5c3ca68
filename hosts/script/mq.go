package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

func messageBuiltins() []*builtin {
	const params = "(topic, key, body=, tag=, delay_level=, properties=, arg=, group=, shard=, deliver_in="
	return []*builtin{
		define("mq.send"+params+", mode=)", inProcess, func(t *task, a arguments) (starlark.Value, error) { return t.send(a, false) }),
		define("mq.send_in_transaction"+params+")", inProcess, func(t *task, a arguments) (starlark.Value, error) { return t.send(a, true) }),
		define("mq.send_batch(topic, messages, group=, shard=)", inProcess, (*task).sendBatch),
		define("mq.discarded()", inProcess, (*task).discarded),
		define("mq.resume(msg)", inProcess, (*task).resume),
	}
}

func (t *task) send(a arguments, transactional bool) (starlark.Value, error) {
	m, group, err := t.process.newMessage(&a)
	if err != nil {
		return nil, err
	}
	if len(a.positional) > firstOption || len(a.keywords) > 0 {
		if err := t.addOptions(a, m, transactional); err != nil {
			return nil, err
		}
	}
	return t.sendMessage(a, m, group, transactional)
}

func (t *task) sendMessage(a arguments, m *app.Message, group string, transactional bool) (starlark.Value, error) {
	producer, err := t.process.producerFor(m.Topic, group, transactional)
	if err != nil {
		return nil, a.errorf("%w", err)
	}
	if err := t.wait(); err != nil {
		return nil, err
	}
	result := sendResultKind.Place(&t.application.stock, sendResult{reader: t.application})
	if transactional {
		result.SendResult, err = t.sendInTransaction(producer, m, a.at(6))
	} else {
		result.SendResult, err = t.thread.Send(producer, m)
	}
	return result, raise(err)
}

func (p *process) newMessage(a *arguments) (m *app.Message, group string, err error) {
	m = sentKind.New(&p.stock)
	var properties *starlark.Dict
	err = cmp.Or(a.text(0, &m.Topic), a.text(1, &m.Key), a.text(2, &m.Body), a.text(3, &m.Tag),
		unpackAt(a, 4, &m.DelayLevel), unpackAt(a, 5, &properties), a.text(7, &group))
	if err != nil {
		return nil, "", err
	}
	if a.at(2) == starlark.None {
		m.Body = m.Key
	}
	switch {
	case m.Key == "":
		err = errEmptyKey
	case m.DelayLevel < 0:
		err = errors.New("delay_level cannot be negative")
	case properties != nil:
		m.Properties, err = sortedProperties(properties)
	}
	if err != nil {
		return nil, "", a.errorf("%w", err)
	}
	return m, group, nil
}

func sortedProperties(dict *starlark.Dict) ([]app.Property, error) {
	properties := make([]app.Property, 0, dict.Len())
	for key, value := range dict.Entries() {
		name, isName := starlark.AsString(key)
		text, isText := starlark.AsString(value)
		switch {
		case !isName || !isText:
			return nil, fmt.Errorf("properties are strings, but %s: %s is not", key, value)
		case name == app.TimerDelaySec, name == app.TimerDelayMs, name == app.TimerDeliverMs:
		case strings.HasPrefix(name, "TIMER_"), name == "__STARTDELIVERTIME":
			return nil, fmt.Errorf("the property %s is not modelled: for a timer, use deliver_in", name)
		case name == "DELAY", name == "TAGS", name == "KEYS":
			return nil, fmt.Errorf("the property %s is the client's own: use delay_level, tag or key", name)
		}
		properties = append(properties, app.Property{Name: name, Value: text})
	}
	slices.SortFunc(properties, func(a, b app.Property) int { return cmp.Compare(a.Name, b.Name) })
	return properties, nil
}

// producerFor picks among the producers that can make this send: the first one
// that has the topic, or else the first.
func (p *process) producerFor(topic, group string, transactional bool) (int, error) {
	first := -1
	for i := range p.service.Producers {
		producer := &p.service.Producers[i]
		if group != "" && producer.Group != group || transactional && !producer.Transactional {
			continue
		}
		if producer.Topic == topic {
			return i, nil
		}
		if first < 0 {
			first = i
		}
	}
	if first < 0 {
		wanted := "producer"
		if transactional {
			wanted = "transactional producer"
		}
		if group != "" {
			wanted += " of the group " + group
		}
		return 0, fmt.Errorf("the service %s has no %s", p.service.Name, wanted)
	}
	if !slices.Contains(p.topics, topic) {
		return 0, fmt.Errorf("no producer or consumer has the topic %q%s", topic, prose.Suggest(topic, p.topics))
	}
	if history.IsParking(topic) {
		return 0, fmt.Errorf("%s is the broker's own topic: a parked message has its first one in the property RETRY_TOPIC or REAL_TOPIC", topic)
	}
	return first, nil
}

func topicsOf(spec *app.Spec) (topics []string) {
	for _, service := range spec.Services {
		for _, producer := range service.Producers {
			topics = append(topics, producer.Topic)
		}
		for _, consumer := range service.Consumers {
			topics = append(topics, consumer.Topic)
		}
	}
	return topics
}

// sending is the transactional send that a task is in.
type sending struct {
	producer int
	arg      starlark.Value
	fatal    error // what execute ended in, if no client may swallow it
}

func (t *task) sendInTransaction(producer int, m *app.Message, arg starlark.Value) (app.SendResult, error) {
	outer := t.sending // execute may send too
	t.sending = sending{producer: producer, arg: arg}
	result, err := t.thread.SendInTransaction(producer, m, t.executeBound)
	if t.sending.fatal != nil {
		err = t.sending.fatal
	}
	t.sending, t.line = outer, 0
	return result, err
}

// execute runs the local transaction. It joins its caller's transaction, but one
// that it opens itself does not outlive it.
func (t *task) execute(m *app.Message) (history.Outcome, error) {
	joined := t.primary.open
	name := t.process.bindings.Producers[t.sending.producer].Execute
	half := t.process.message(m)
	half.arg = t.sending.arg
	outcome, err := t.answer(name, Listener, half)
	if t.primary.open && !joined {
		t.primary.release()
	}
	if err != nil && isFatal(err) {
		t.sending.fatal = err
	}
	return outcome, err
}

func (t *task) discarded(arguments) (starlark.Value, error) {
	if err := t.wait(); err != nil {
		return nil, err
	}
	halves, err := t.thread.Discarded()
	list := make([]starlark.Value, len(halves))
	for i, half := range halves {
		list[i] = &message{Message: half, reader: t.application, key: starlark.String(half.Key), discarded: true}
	}
	return starlark.NewList(list), raise(err)
}

func (t *task) resume(a arguments) (starlark.Value, error) {
	half, ok := a.at(0).(*message)
	if !ok || !half.discarded {
		return nil, a.errorf("%s is not one of the messages that mq.discarded() returns, or of the discard topic", a.at(0))
	}
	if err := t.wait(); err != nil {
		return nil, err
	}
	return starlark.None, raise(t.thread.Resume(half.Message))
}
