package stack

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/rmqsim/rmqsim/conformance/wire"
)

// warmUpTopic takes the messages that are no part of a run. Bridge.java sends to it too.
const warmUpTopic = "warm-up"

func (s *Server) call(code int, fields map[string]string, body []byte) (*wire.Frame, error) {
	conn, err := s.Network.Dial(s.Port)
	if err != nil {
		return nil, err
	}
	return wire.Call(conn, code, fields, body)
}

// Lists reports whether a NameServer has the broker in its routes.
func (s *Server) Lists(b *Broker) bool {
	route, err := s.call(wire.GetRoute, map[string]string{"topic": warmUpTopic}, nil)
	return err == nil && bytes.Contains(route.Body, []byte(Address(b.Port)))
}

// Resume has the broker check a discarded half again, as the admin API's resumeCheckHalfMessage does.
func (b *Broker) Resume(topic string, logOffset int64) error {
	id := fmt.Sprintf("7F000001%08X%016X", b.Port, logOffset)
	_, err := b.call(wire.ResumeHalf, map[string]string{"msgId": id, "topic": topic}, nil)
	return err
}

// WarmUp has a master load the code that stores a message, and gives its slaves something to copy.
func (b *Broker) WarmUp() error {
	_, err := b.sendOld("WAIT\x01false")
	return err
}

// EndOneTransaction rolls a half back, which starts the clock of a broker that batches its ops. The half
// is so old that a scan will not check it.
func (b *Broker) EndOneTransaction() error {
	stored, err := b.sendOld("TRAN_MSG\x01true\x02PGROUP\x01" + warmUpTopic)
	if err != nil {
		return err
	}
	_, err = b.call(wire.EndTransaction, map[string]string{
		"producerGroup": warmUpTopic, "msgId": stored.Fields["msgId"], "commitOrRollback": "12", "fromTransactionCheck": "false",
		"tranStateTableOffset": stored.Fields["queueOffset"], "commitLogOffset": strconv.FormatInt(stored.LogOffsets()[0], 10),
	}, nil)
	return err
}

func (b *Broker) sendOld(properties string) (*wire.Frame, error) {
	return b.call(wire.SendMessage, map[string]string{
		"producerGroup": warmUpTopic, "topic": warmUpTopic, "defaultTopic": "TBW102", "defaultTopicQueueNums": "1",
		"queueId": "0", "sysFlag": "0", "bornTimestamp": "1", "flag": "0", "properties": properties,
	}, []byte(warmUpTopic))
}
