package client

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// The client's own checks of a message (Validators.checkMessage).
const maxBody = 4 << 20

var (
	errEmptyBody = errors.New("the message body length is zero")
	errLongBody  = errors.New("the message body size is over 4 MiB")
)

// sender is DefaultMQProducerImpl.sendDefaultImpl.
type sender struct {
	client     *Client
	settings   settings.Producer
	roundRobin int
	bars       []bar
}

// sending is one message on its way, through one or more attempts.
type sending struct {
	request broker.SendRequest // but for what each attempt sets
	topic   history.Name
	event   history.Event // how to record an attempt; none if its Kind is Begin

	options app.SendOptions
	next    *sending // the next message of a batch

	first history.Seq
	// The last attempt that was stored.
	broker  *brokerGroup
	receipt broker.Receipt
}

// content makes what all copies of m will share.
func (c *Client) content(m *app.Message) (*store.Content, error) {
	switch {
	case m.Body == "":
		return nil, errEmptyBody
	case len(m.Body) > maxBody:
		return nil, errLongBody
	}
	content := contentKind.New(c.stock())
	content.Key, content.Topic = c.node.Intern(m.Key), c.node.Intern(m.Topic)
	content.Tag, content.Body, content.Properties, content.ID = m.Tag, m.Body, m.Properties, c.nextID()
	return content, nil
}

// nextID is the client's own ID in 12 bytes, and a count in 4.
func (c *Client) nextID() string {
	var id [12]byte
	if c.sends++; c.sends == 1 {
		binary.BigEndian.PutUint64(id[4:], uint64(c.ID))
		hex.Encode(c.lastID[:], id[:])
	}
	hex.Encode(c.lastID[2*len(id):], binary.BigEndian.AppendUint32(id[:0], c.sends))
	return string(c.lastID[:])
}

// send makes attempts until one is stored. In Java they share one timeout, so
// only a quick failure is retried. An attempt that failed may have been stored.
// One that was stored with a warning is the result, unless a later one is stored too.
func (s *sender) send(t *world.Thread, m *sending) error {
	err := s.attempts(t, m)
	if err == nil || m.broker != nil && !errors.Is(err, sim.ErrKilled) {
		return nil
	}
	return err
}

func (s *sender) attempts(t *world.Thread, m *sending) error {
	c, timeout := s.client, cmp.Or(m.options.Timeout, s.settings.SendMsgTimeout.Duration())
	deadline := c.node.Now() + timeout
	queues, err := c.writableQueues(t.Task, m.topic)
	if err != nil {
		return err
	}
	var queue messageQueue
	for attempt := 1; ; attempt++ {
		began := c.node.Now()
		if !c.Profile.TimeoutPerAttempt {
			timeout = deadline - began
		}
		if queue, err = s.choose(m, queues, queue.broker); err != nil {
			return err
		}
		if timeout <= 0 { // the turn is used up even so
			return remoting.ErrTimeout
		}
		err := s.attempt(t, m, attempt, queue, timeout)
		s.rate(queue.broker, c.node.Now()-began, err)
		if !s.triesAgain(m, attempt, err) {
			return err
		}
	}
}

// asyncRetries is the default of retryTimesWhenSendAsyncFailed.
const asyncRetries = 2

func (s *sender) triesAgain(m *sending, attempt int, err error) bool {
	switch profile := s.client.Profile; {
	case m.options.Mode == app.OneWay && !profile.RetriesOneWay, m.options.Mode == app.Sync && m.selects() && !profile.SelectsOnEachAttempt:
		return false
	case m.options.Mode == app.Async:
		_, refused := errors.AsType[broker.Refusal](err)
		return profile.RetriesAsyncSends && !refused && s.retries(err) && attempt <= asyncRetries
	}
	retry := s.retries(err) || err == nil && m.receipt.Status != app.SendOK && s.settings.RetryAnotherBrokerWhenNotStoreOK
	return retry && attempt <= s.settings.RetryTimesWhenSendFailed
}

func (s *sender) retries(err error) bool {
	if err == nil {
		return false
	}
	if errors.Is(err, broker.ErrBusy) {
		return s.client.Profile.RetriesBusy
	}
	return !errors.Is(err, sim.ErrKilled) && !errors.Is(err, broker.ErrIllegalMessage)
}

func (s *sender) attempt(t *world.Thread, m *sending, attempt int, queue messageQueue, timeout time.Duration) error {
	master := queue.broker.master()
	if master == nil { // the route of another topic is newer
		return errNoMaster
	}
	request := s.client.begin(t, m, attempt, queue, master)
	if err := t.Proceed(); err != nil {
		return err
	}
	receipt, err := transmit(t, m.options.Mode, master, timeout, request)
	if err == nil {
		m.broker, m.receipt = queue.broker, receipt
	}
	if m.event.Kind == history.Begin || err == nil && m.options.Mode == app.OneWay {
		return err
	}
	for request.Stored = receipt.Record; request != nil; request = request.Next {
		receipt.Record = request.Stored
		e := outcome(t, request.Event, receipt, err)
		e.Key = request.Content.Key
		t.Add(&e)
	}
	return err
}

// begin records an attempt for each message of the batch, and returns their request.
func (c *Client) begin(t *world.Thread, m *sending, attempt int, queue messageQueue, master *brokerLink) *broker.SendRequest {
	request := requestKind.New(c.stock())
	*request = m.request
	request.Sender = t.Origin
	request.Queue, request.Born = queue.QueueID, t.Node.Millis()
	if e := &m.event; e.Kind != history.Begin {
		e.SetAttempt(attempt, int(queue.ID), master.via())
		e.Key, e.Cause = request.Content.Key, m.first
		if request.Event = t.Add(e); m.first == 0 {
			m.first = request.Event
		}
	}
	if m.next != nil {
		m.next.event = m.next.event.WithManner(m.event.Manner())
		request.Next = c.begin(t, m.next, attempt, queue, master)
	}
	return request
}

func outcome(t *world.Thread, attempt history.Seq, receipt broker.Receipt, err error) history.Event {
	e := history.Event{Kind: history.SendAcked, Cause: attempt, Outcome: history.OK}.WithCopy(receipt.Record)
	switch {
	case err != nil:
		e = history.Event{Kind: history.SendFailed, Cause: attempt, Outcome: history.Failed}.WithText(t.Failure(err))
	case receipt.Status != app.SendOK:
		e = e.WithText(t.Node.Intern(string(receipt.Status)))
		e.Outcome = history.Failed
	}
	return e
}

func (m *sending) result() app.SendResult {
	return app.SendResult{Status: m.receipt.Status, TransactionID: m.request.Content.ID}
}
