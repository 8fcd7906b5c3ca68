package store

import (
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// QueueID names a queue on one broker.
type QueueID struct {
	Topic history.Name
	ID    int32
}

// Content is what every copy of a message shares. It never changes.
type Content struct {
	Key        history.Name
	Topic      history.Name // as the producer named it
	Producer   history.Name // the producer group, for a transactional message
	Tag        string
	Body       string
	Properties []app.Property
	ID         string // UNIQ_KEY
	// Settles is the half queue offsets that an op record names, in place of a Body.
	Settles []int
}

// Record is one entry of the commit log. Replicas share it.
type Record struct {
	*Content
	Queue      QueueID
	Target     QueueID // REAL_TOPIC and REAL_QID, while it is parked in a system topic
	Born       time.Duration
	Checks     int32 // TRANSACTION_CHECK_TIMES
	Reconsumes int32

	// The store sets the rest.
	Stored      time.Duration
	LogOffset   int64
	QueueOffset int
	Size        int32
	Seq         history.Seq // the event that appended it

	// The history must hear once of each, from whichever replica is first. No broker knows them.
	dispatched, lost bool
}

// End is the offset in the log after r.
func (r *Record) End() int64 { return r.LogOffset + int64(r.Size) }

// Copy returns the record as it would be appended again, to queue.
func (r *Record) Copy(queue QueueID) Record {
	return Record{Content: r.Content, Queue: queue, Target: r.Target, Born: r.Born, Checks: r.Checks, Reconsumes: r.Reconsumes}
}

// AsRead is the content for whoever pulls the record, and for their retries. A dead letter
// or a discarded half is a message of the topic that it is parked in, with its first one as a property.
func (r *Record) AsRead(h *history.History) *Content {
	if r.Queue.Topic == r.Topic || !history.IsParking(h.Text(r.Queue.Topic)) {
		return r.Content
	}
	read := *r.Content
	if read.Topic = r.Queue.Topic; h.Text(read.Topic) != history.DiscardTopic {
		read.Properties = app.WithProperty(r.Properties, "RETRY_TOPIC", h.Text(r.Topic))
	} else if r.Target.Topic != 0 {
		read.Properties = app.WithProperty(r.Properties, "REAL_TOPIC", h.Text(r.Target.Topic))
	}
	return &read
}

// Message is the record as a listener sees it.
func (r *Record) Message(h *history.History) *app.Message { return r.MessageIn(new(app.Message), h) }

// MessageIn is Message in the memory of m, which is zero.
func (r *Record) MessageIn(m *app.Message, h *history.History) *app.Message {
	m.Topic, m.Key, m.Tag, m.Body, m.Properties = h.Text(r.Topic), h.Text(r.Key), r.Tag, r.Body, r.Properties
	m.TransactionID, m.Born, m.Stored = r.ID, r.Born, r.Stored
	m.CheckTimes, m.ReconsumeTimes = int(r.Checks), int(r.Reconsumes)
	m.QueueID, m.QueueOffset, m.LogOffset = int(r.Queue.ID), int64(r.QueueOffset), r.LogOffset
	return m
}

// header is the fixed part of a record, with IPv4 hosts (MessageExtEncoder.calMsgLength).
const header = 91

// size is the record's length in the commit log. Each property costs its name,
// its value and two separators.
func (r *Record) size(h *history.History) int {
	size := header + len(r.Body) + len(h.Text(r.Queue.Topic)) + r.propertiesSize(h)
	for _, offset := range r.Settles {
		size += OpEntrySize(offset)
	}
	return size
}

// propertiesSize is the length of the record's properties, the user's and RocketMQ's own.
func (r *Record) propertiesSize(h *history.History) int {
	size := property("KEYS", len(h.Text(r.Key))) + property("TAGS", len(r.Tag)) + property("UNIQ_KEY", len(r.ID))
	for _, p := range r.Properties {
		size += property(p.Name, len(p.Value))
	}
	if r.ID != "" {
		size += property("CLUSTER", len("DefaultCluster"))
	}
	if r.Producer != 0 {
		size += property("TRAN_MSG", len("true")) + property("PGROUP", len(h.Text(r.Producer)))
	}
	if r.Target.Topic != 0 {
		size += property("REAL_TOPIC", len(h.Text(r.Target.Topic))) + property("REAL_QID", digits(int(r.Target.ID)))
	}
	if r.Checks > 0 {
		size += property("TRANSACTION_CHECK_TIMES", digits(int(r.Checks)))
	}
	if r.Reconsumes > 0 {
		size += property("RETRY_TOPIC", len(h.Text(r.Topic))) + property("ORIGIN_MESSAGE_ID", len(r.ID))
	}
	return size
}

func property(name string, value int) int {
	if value == 0 {
		return 0
	}
	return len(name) + value + 2
}

// OpEntrySize is the length of one offset in an op record: its digits and a comma.
func OpEntrySize(offset int) int { return digits(offset) + 1 }

func digits(n int) int {
	count := 1
	for ; n >= 10; n /= 10 {
		count++
	}
	return count
}
