package client

import (
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/world"
)

// This file is MQClientAPIImpl.sendMessage: one attempt, in each of the three modes.

// asyncLag is the longest that an asynchronous send waits for a thread, so that a later one may overtake it.
const asyncLag = time.Millisecond

func transmit(t *world.Thread, mode app.SendMode, to *brokerLink, timeout time.Duration, request *broker.SendRequest) (broker.Receipt, error) {
	switch mode {
	case app.Async:
		return transmitAsync(t, to, timeout, request.Serve)
	case app.OneWay:
		return broker.Receipt{}, transmitOneWay(t, to, timeout, request.Serve)
	default:
		return to.sends.Invoke(t.Task, to.Link, timeout, request)
	}
}

type sendCall = remoting.Request[*broker.Channel, broker.Receipt]

func transmitAsync(t *world.Thread, to *brokerLink, timeout time.Duration, send sendCall) (receipt broker.Receipt, failure error) {
	if err := t.Sleep(t.Node.Host.Rand.Between(0, asyncLag)); err != nil {
		return receipt, err
	}
	remoting.AskAsync(to.Link, timeout, send, func(r broker.Receipt, err error) {
		receipt, failure = r, err
		t.Resume()
	})
	if err := t.Park(); err != nil {
		return receipt, err
	}
	return receipt, failure
}

// transmitOneWay fails only if it gets no connection.
func transmitOneWay(t *world.Thread, to *brokerLink, timeout time.Duration, send sendCall) error {
	if !to.Connected() {
		connect := func(_ *broker.Channel, reply remoting.Reply[struct{}]) { reply.Answer(struct{}{}) }
		if _, err := remoting.Invoke(t.Task, to.Link, timeout, connect); err != nil {
			return err
		}
	}
	to.Tell(func(channel *broker.Channel) { send(channel, unheard{}) })
	return nil
}

// unheard is the reply to a one-way send.
type unheard struct{}

func (unheard) Answer(broker.Receipt) {}
func (unheard) Refuse(error)          {}
