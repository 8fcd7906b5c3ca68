package memo

// This file copies what a step holds, and takes that from the room. A text is copied too, as it may be a slice of a far longer one.

import (
	"strings"
	"unsafe"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/redis"
)

// textSize is that of an entry in the texts, without its own bytes.
const textSize = 64

func (a *Application) keepText(text string) string {
	kept, known := a.texts[text]
	if !known {
		kept = strings.Clone(text)
		a.texts[kept], a.room = kept, a.room-textSize-len(text)
	}
	return kept
}

func keepOne[T any](a *Application, value T) *T {
	a.room -= int(unsafe.Sizeof(value))
	return &value
}

func keepEach[T any](a *Application, values []T, keep func(T) T) []T {
	if values == nil {
		return nil
	}
	kept := make([]T, len(values))
	for i, value := range values {
		kept[i] = keep(value)
		a.room -= int(unsafe.Sizeof(value))
	}
	return kept
}

func (a *Application) keepValues(values []mysql.Value) []mysql.Value {
	return keepEach(a, values, func(v mysql.Value) mysql.Value {
		if v.Kind() == mysql.KindText {
			return mysql.Text(a.keepText(v.Text()))
		}
		return v
	})
}

func (a *Application) keepMessage(m app.Message) app.Message {
	m.Topic, m.Key, m.Tag, m.Body = a.keepText(m.Topic), a.keepText(m.Key), a.keepText(m.Tag), a.keepText(m.Body)
	m.Properties = keepEach(a, m.Properties, func(p app.Property) app.Property {
		return app.Property{Name: a.keepText(p.Name), Value: a.keepText(p.Value)}
	})
	if m.Options != nil {
		m.Options = keepOne(a, *m.Options)
		m.Options.Shard = a.keepText(m.Options.Shard)
	}
	return m
}

func (a *Application) keepReply(r redis.Reply) redis.Reply {
	r.Text, r.Items = a.keepText(r.Text), keepEach(a, r.Items, a.keepReply)
	return r
}
