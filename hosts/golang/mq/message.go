package mq

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

const uniqueKey = primitive.PropertyUniqueClientMessageIdKeyIndex

// outgoing converts a message. The simulation follows it by a single key: that of the
// request being handled, unless the message has others. Its real keys, even if
// there are none, then travel as a property.
func outgoing(m *primitive.Message, handling string) *app.Message {
	properties := m.GetProperties()
	out := &app.Message{Topic: m.Topic, Key: handling, Tag: m.GetTags(), Body: string(m.Body)}
	if keys := strings.Fields(m.GetKeys()); len(keys) > 0 && !slices.Contains(keys, handling) {
		out.Key = keys[0]
	}
	if properties[primitive.PropertyKeys] = m.GetKeys(); m.GetKeys() == out.Key {
		delete(properties, primitive.PropertyKeys)
	}
	out.DelayLevel, _ = strconv.Atoi(properties[primitive.PropertyDelayTimeLevel])
	out.DelayLevel = max(out.DelayLevel, 0)
	delete(properties, primitive.PropertyTags)
	delete(properties, primitive.PropertyDelayTimeLevel)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		out.Properties = append(out.Properties, app.Property{Name: name, Value: properties[name]})
	}
	return out
}

// incoming converts a message for a machine with that skew. A bubble has one clock,
// so the message's times are moved instead, and their age comes out the same.
func (c *Clients) incoming(m *app.Message, skew time.Duration) *primitive.MessageExt {
	properties := map[string]string{primitive.PropertyKeys: m.Key, primitive.PropertyTags: m.Tag, uniqueKey: m.TransactionID}
	for _, p := range m.Properties {
		properties[p.Name] = p.Value
	}
	if m.CheckTimes > 0 {
		properties[primitive.PropertyTranscationCheckTimes] = strconv.Itoa(m.CheckTimes)
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	in := &primitive.MessageExt{
		Message: primitive.Message{Topic: m.Topic, Body: []byte(m.Body), Queue: queueOf(m)},
		MsgId:   properties[uniqueKey], OffsetMsgId: fmt.Sprintf("7F00000100002A9F%016X", m.LogOffset),
		QueueOffset: m.QueueOffset, CommitLogOffset: m.LogOffset, ReconsumeTimes: int32(m.ReconsumeTimes),
		BornTimestamp: c.process.Calendar(m.Born - skew).UnixMilli(), StoreTimestamp: c.process.Calendar(m.Stored - skew).UnixMilli(),
	}
	if in.WithProperties(properties); properties[primitive.PropertyTransactionPrepared] == "true" {
		in.TransactionId = in.MsgId
	}
	return in
}

func queueOf(m *app.Message) *primitive.MessageQueue {
	return &primitive.MessageQueue{Topic: m.Topic, BrokerName: history.Broker, QueueId: m.QueueID}
}

// identify gives m the id that the simulated client made, unless it has one.
func identify(m *primitive.Message, id string) string {
	id = cmp.Or(m.GetProperty(uniqueKey), id)
	m.WithProperty(uniqueKey, id)
	return id
}

// verdict reads any state but these two as unknown, as the client does. The third
// constant is spelled differently from one release to the next.
func verdict(state primitive.LocalTransactionState) history.Outcome {
	switch state {
	case primitive.CommitMessageState:
		return history.Commit
	case primitive.RollbackMessageState:
		return history.Rollback
	}
	return history.Unknown
}
