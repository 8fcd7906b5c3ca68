package config

// This file lists the keys of Spring Cloud Stream and of Spring Cloud Alibaba's
// RocketMQ binder. It follows RocketMQProduceFactory, RocketMQConsumerFactory and
// RocketMQMessageChannelBinder, and so leaves out keys that are bound and never used.

import (
	"regexp"
	"strings"
)

const (
	streamRoot = "spring.cloud.stream."
	binderRoot = streamRoot + "rocketmq."
	// firstNameServerKey was renamed long before the new binder.
	firstNameServerKey = binderRoot + "binder.namesrvaddr"
)

// generation is the releases of the binder that share one set of keys.
type generation string

const (
	everyBinder generation = ""
	oldBinder   generation = "the binder of Spring Cloud Alibaba up to 2.2.6, and of 2021.1"
	newBinder   generation = "the binder of Spring Cloud Alibaba from 2.2.7 and 2021.0.1"
)

// role is the section of a binding that says what it does.
type role string

const (
	producing role = "producer"
	consuming role = "consumer"
)

// streamKey is a key of one binding.
type streamKey struct {
	root    string // streamRoot or binderRoot
	role    role
	path    string // below the role
	readBy  generation
	meaning string // a scenario's setting, or one of those below
}

// The meanings that are no setting of a scenario.
const (
	meansTransactional = "transactional"
	meansAsync         = "async"
	meansAttempts      = "max-attempts"
	meansOrderly       = "orderly"
	meansBroadcast     = "broadcasting"
	meansFilter        = "filter"
	meansListener      = "listener"
)

// Of the keys with one meaning, the new binder's comes first.
var streamKeys = []streamKey{
	{binderRoot, producing, "sendMsgTimeout", newBinder, "sendMsgTimeout"},
	{binderRoot, producing, "sendMessageTimeout", oldBinder, "sendMsgTimeout"},
	{binderRoot, producing, "retryTimesWhenSendFailed", everyBinder, "retryTimesWhenSendFailed"},
	{binderRoot, producing, "retryAnotherBroker", newBinder, "retryAnotherBrokerWhenNotStoreOK"},
	{binderRoot, producing, "retryNextServer", oldBinder, "retryAnotherBrokerWhenNotStoreOK"},
	{binderRoot, producing, "producerType", newBinder, meansTransactional},
	{binderRoot, producing, "transactional", oldBinder, meansTransactional},
	{binderRoot, producing, "sendType", newBinder, meansAsync},
	{binderRoot, producing, "sync", oldBinder, meansAsync},
	{binderRoot, producing, "transactionListener", newBinder, meansListener},

	{streamRoot, consuming, "concurrency", everyBinder, "consumeThreadMin"},
	{streamRoot, consuming, "concurrency", everyBinder, "consumeThreadMax"},
	{streamRoot, consuming, "maxAttempts", everyBinder, meansAttempts},
	{binderRoot, consuming, "push.maxReconsumeTimes", newBinder, "maxReconsumeTimes"},
	{binderRoot, consuming, "push.delayLevelWhenNextConsume", newBinder, "delayLevelWhenNextConsume"},
	{binderRoot, consuming, "delayLevelWhenNextConsume", oldBinder, "delayLevelWhenNextConsume"},
	{binderRoot, consuming, "pullBatchSize", newBinder, "pullBatchSize"},
	{binderRoot, consuming, "heartbeatBrokerInterval", newBinder, "heartbeatBrokerInterval"},
	{binderRoot, consuming, "persistConsumerOffsetInterval", newBinder, "persistConsumerOffsetInterval"},
	{binderRoot, consuming, "push.orderly", newBinder, meansOrderly},
	{binderRoot, consuming, "orderly", oldBinder, meansOrderly},
	{binderRoot, consuming, "messageModel", newBinder, meansBroadcast},
	{binderRoot, consuming, "broadcasting", oldBinder, meansBroadcast},
	{binderRoot, consuming, "subscription", newBinder, meansFilter},
	{binderRoot, consuming, "tags", oldBinder, meansFilter},
	{binderRoot, consuming, "sql", oldBinder, meansFilter},
}

// keyFor returns the key by which that generation says that.
func keyFor(meaning string, g generation) (streamKey, bool) {
	for _, k := range streamKeys {
		if k.meaning == meaning && (k.readBy == everyBinder || k.readBy == g) {
			return k, true
		}
	}
	return streamKey{}, false
}

// of returns the whole key for one binding.
func (k streamKey) of(binding string) string {
	return k.root + "bindings." + binding + "." + string(k.role) + "." + k.path
}

func lastPart(key string) string { return key[strings.LastIndexByte(key, '.')+1:] }

var (
	// ownEnvironment is the start of a name that holds for one named binder alone.
	ownEnvironment = regexp.MustCompile(`^spring\.cloud\.stream\.binders\.\w+\.environment\.`)
	// bindingName finds the binding in a relaxed name. In brackets, its name may hold dots.
	bindingName = regexp.MustCompile(`spring\.cloud\.stream\.(?:rocketmq\.)?bindings\.(.+?)\.(?:producer\.|consumer\.|\w+$)`)
	// bindingKey splits a relaxed name into its root and what follows the binding.
	bindingKey = regexp.MustCompile(`^(spring\.cloud\.stream\.(?:rocketmq\.)?)(?:default|bindings\..+?)\.((?:producer|consumer)\..+)$`)
)

// streamKeyAt returns the key that a relaxed name sets, if it stands where it is read.
func streamKeyAt(name string) (streamKey, bool) {
	if match := bindingKey.FindStringSubmatch(ownEnvironment.ReplaceAllString(name, "")); match != nil {
		for _, k := range streamKeys {
			if k.root == match[1] && relaxed(string(k.role)+"."+k.path) == match[2] {
				return k, true
			}
		}
	}
	return streamKey{}, false
}
