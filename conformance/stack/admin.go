package stack

import (
	"fmt"
	"strconv"
	"time"

	"github.com/rmqsim/rmqsim/conformance/wire"
)

// warmUpTopic takes the messages that are no part of a run. Bridge.java sends to it too.
const warmUpTopic = "warm-up"

// CreateTopic makes a readable and writable topic on the running broker, as mqadmin updateTopic does, and
// returns when the NameServer has its route.
func CreateTopic(name string, queues int) error {
	count := strconv.Itoa(queues)
	_, err := wire.Call(BrokerAddress, wire.CreateTopic, map[string]string{
		"topic": name, "defaultTopic": "TBW102", "readQueueNums": count, "writeQueueNums": count,
		"perm": "6", "topicFilterType": "SINGLE_TAG", "topicSysFlag": "0", "order": "false",
	}, nil)
	if err != nil {
		return err
	}
	// The broker registers the topic in its own time.
	for giveUp := time.Now().Add(bootLimit); ; time.Sleep(50 * time.Millisecond) {
		_, err = wire.Call(NameServerAddress, wire.GetRoute, map[string]string{"topic": name}, nil)
		if err == nil || time.Now().After(giveUp) {
			return err
		}
	}
}

// Resume has the broker check a discarded half again, as the admin API's resumeCheckHalfMessage does.
func Resume(topic string, logOffset int64) error {
	id := fmt.Sprintf("7F000001%08X%016X", brokerPort, logOffset)
	_, err := wire.Call(BrokerAddress, wire.ResumeHalf, map[string]string{"msgId": id, "topic": topic}, nil)
	return err
}

// WarmUp has the broker load the code that stores a message. No later record then lies at offset 0,
// which in a record's fields means "none".
func WarmUp() error {
	if err := CreateTopic(warmUpTopic, 1); err != nil {
		return err
	}
	_, err := sendOld("WAIT\x01true")
	return err
}

// EndOneTransaction rolls a half back, which starts the clock of a broker that batches its ops. The half
// is so old that a scan will not check it.
func EndOneTransaction() error {
	stored, err := sendOld("TRAN_MSG\x01true\x02PGROUP\x01" + warmUpTopic)
	if err != nil {
		return err
	}
	_, err = wire.Call(BrokerAddress, wire.EndTransaction, map[string]string{
		"producerGroup": warmUpTopic, "msgId": stored.Fields["msgId"], "commitOrRollback": "12", "fromTransactionCheck": "false",
		"tranStateTableOffset": stored.Fields["queueOffset"], "commitLogOffset": strconv.FormatInt(stored.LogOffset(), 10),
	}, nil)
	return err
}

func sendOld(properties string) (wire.Header, error) {
	return wire.Call(BrokerAddress, wire.SendMessage, map[string]string{
		"producerGroup": warmUpTopic, "topic": warmUpTopic, "defaultTopic": "TBW102", "defaultTopicQueueNums": "1",
		"queueId": "0", "sysFlag": "0", "bornTimestamp": "1", "flag": "0", "properties": properties,
	}, []byte(warmUpTopic))
}
