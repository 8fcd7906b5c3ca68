package client

import (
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
}

// sending is one message on its way, through one or more attempts.
type sending struct {
	request broker.SendRequest // but for what each attempt sets
	topic   history.Name
	event   history.Event // how to record an attempt; none if its Kind is Begin

	first   history.Seq
	broker  history.Name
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
	c.sends++
	var id [16]byte
	binary.BigEndian.PutUint64(id[4:], uint64(c.ID))
	binary.BigEndian.PutUint32(id[12:], c.sends)
	var text [32]byte
	hex.Encode(text[:], id[:])
	return &store.Content{
		Key: c.node.Intern(m.Key), Topic: c.node.Intern(m.Topic),
		Tag: m.Tag, Body: m.Body, Properties: m.Properties, ID: string(text[:]),
	}, nil
}

// send makes attempts until one is stored. In Java they share one timeout, so
// only a quick failure is retried. An attempt that failed may have been stored.
func (s *sender) send(t *world.Thread, m *sending) error {
	c, timeout := s.client, s.settings.SendMsgTimeout.Duration()
	deadline := c.node.Now() + timeout
	route, err := c.publishRoute(t.Task, m.topic)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		if !c.Profile.TimeoutPerAttempt {
			timeout = deadline - c.node.Now()
		}
		if timeout <= 0 {
			return remoting.ErrTimeout
		}
		err := s.attempt(t, m, attempt, s.pick(route, m.broker), timeout)
		retry := s.retries(err) || err == nil && m.receipt.FlushTimedOut && s.settings.RetryAnotherBrokerWhenNotStoreOK
		if !retry || attempt > s.settings.RetryTimesWhenSendFailed {
			return err
		}
	}
}

func (s *sender) retries(err error) bool {
	if errors.Is(err, broker.ErrBusy) {
		return s.client.Profile.RetriesBusy
	}
	return err != nil && !errors.Is(err, sim.ErrKilled) && !errors.Is(err, broker.ErrIllegalMessage)
}

// pick takes the queues in turn, and passes over the broker that just failed if it can.
func (s *sender) pick(r *route, failed history.Name) messageQueue {
	for range r.queues {
		if s.roundRobin++; r.queues[s.roundRobin%len(r.queues)].broker != failed {
			return r.queues[s.roundRobin%len(r.queues)]
		}
	}
	s.roundRobin++
	return r.queues[s.roundRobin%len(r.queues)]
}

func (s *sender) attempt(t *world.Thread, m *sending, attempt int, queue messageQueue, timeout time.Duration) error {
	request, recorded := m.request, m.event.Kind != history.Begin
	request.Queue, request.Born, request.Sender = queue.QueueID, t.Node.Millis(), t.Origin
	if recorded {
		e := m.event
		e = e.WithAttempt(attempt).WithQueueID(int(queue.ID))
		e.Cause = m.first
		if request.Event = t.Record(e); attempt == 1 {
			m.first = request.Event
		}
	}
	err := t.Proceed()
	if err != nil {
		return err
	}
	m.broker = queue.broker
	m.receipt, err = remoting.Invoke(t.Task, s.client.link(queue.broker), timeout,
		func(channel *broker.Channel, reply remoting.Reply[broker.Receipt]) { channel.Send(&request, reply) })
	if recorded {
		t.Record(m.outcome(t, request.Event, err))
	}
	return err
}

func (m *sending) outcome(t *world.Thread, attempt history.Seq, err error) history.Event {
	e := history.Event{Kind: history.SendAcked, Cause: attempt, Outcome: history.OK}.WithCopy(m.receipt.Record)
	switch {
	case err != nil:
		e = history.Event{Kind: history.SendFailed, Cause: attempt, Outcome: history.Failed}.WithText(t.Failure(err))
	case m.receipt.FlushTimedOut:
		e = e.WithText(t.Node.Intern(string(app.FlushDiskTimeout)))
		e.Outcome = history.Failed
	}
	return e
}

func (m *sending) result() app.SendResult {
	result := app.SendResult{Status: app.SendOK, TransactionID: m.request.Content.ID}
	if m.receipt.FlushTimedOut {
		result.Status = app.FlushDiskTimeout
	}
	return result
}
