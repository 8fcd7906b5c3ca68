package script

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"go.starlark.net/starlark"

	"github.com/rmqsim/rmqsim/model/app"
)

// firstOption is the place of shard among the parameters of a send.
const firstOption = 8

var sendModes = map[string]app.SendMode{"sync": app.Sync, "async": app.Async, "oneway": app.OneWay}

// addOptions reads shard, deliver_in and mode.
func (t *task) addOptions(a arguments, m *app.Message, transactional bool) error {
	shard, delay, modeName := "", duration(-1), "sync"
	err := cmp.Or(a.text(firstOption, &shard), unpackAt(&a, firstOption+1, &delay))
	if err == nil && !transactional {
		err = a.text(firstOption+2, &modeName)
	}
	if err != nil {
		return err
	}
	mode, known := sendModes[modeName]
	switch {
	case !known:
		return a.errorf(`mode is "sync", "async" or "oneway", not %q`, modeName)
	case delay >= 0 && m.DelayLevel > 0:
		return a.errorf("the broker would go by delay_level and ignore deliver_in: give one of them")
	case shard != "" && transactional && !t.process.spec.ProfileOf(t.process.service).SelectsOnEachAttempt:
		return a.errorf("the Java client takes no selector for a transactional message, so it cannot have a shard")
	case delay >= 0:
		m.Properties = app.WithProperty(m.Properties, app.TimerDelayMs, strconv.FormatInt(time.Duration(delay).Milliseconds(), 10))
	}
	if shard != "" || mode != app.Sync {
		m.Options = &app.SendOptions{Shard: shard, Mode: mode, Detached: mode == app.Async}
	}
	return nil
}

func (t *task) sendBatch(a arguments) (starlark.Value, error) {
	var topic, group string
	var items *starlark.List
	options := new(app.SendOptions)
	if err := a.unpack(&topic, &items, &group, &options.Shard); err != nil {
		return nil, err
	}
	if items.Len() == 0 {
		return nil, a.errorf("the batch is empty")
	}
	batch := make([]*app.Message, items.Len())
	for i := range batch {
		var err error
		if batch[i], err = batchItem(topic, items.Index(i)); err != nil {
			return nil, a.errorf("%w", err)
		}
	}
	batch[0].Options, options.Rest = options, batch[1:]
	return t.sendMessage(a, batch[0], group, false)
}

// batchItem takes a key, or a dict of a key and perhaps a body and a tag.
func batchItem(topic string, item starlark.Value) (*app.Message, error) {
	m := &app.Message{Topic: topic}
	switch item := item.(type) {
	case starlark.String:
		m.Key = string(item)
	case *starlark.Dict:
		for _, name := range item.Keys() {
			if _, isText := name.(starlark.String); !isText {
				return nil, fmt.Errorf("a message has a key, a body and a tag, and no %s", name)
			}
		}
		if err := starlark.UnpackArgs("a message", nil, item.Items(), "key", &m.Key, "body?", &m.Body, "tag?", &m.Tag); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("a message is a key, or a dict of key, body and tag, and not %s", item)
	}
	if m.Key == "" {
		return nil, errEmptyKey
	}
	if m.Body == "" {
		m.Body = m.Key
	}
	return m, nil
}

var errEmptyKey = errors.New("the key is empty, and the checks follow a message by its key")
