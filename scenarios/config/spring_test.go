package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/scenarios/config"
)

func examine(t *testing.T, name, text string) *config.Report {
	t.Helper()
	report, err := config.Examine(name, []byte(text), "5.5", nil)
	require.NoError(t, err, "%q", text)
	return report
}

func TestSpringKeysThatDoNothingAreFound(t *testing.T) {
	for text, want := range map[string]string{
		"rocketmq.producer.transaction-timeout=1":                                    "Set transactionTimeOut in broker.conf",
		"rocketmq.producer.transaction-check-max=1":                                  "Set transactionCheckMax in broker.conf",
		"rocketmq.transaction.check-interval=1":                                      "Set transactionCheckInterval in broker.conf",
		"rocketmq.producer.sendMsgTimeout=1":                                         "Set rocketmq.producer.send-message-timeout instead",
		"rocketmq.producer.retry-another-broker-on-error=true":                       "Set rocketmq.producer.retry-next-server instead",
		"rocketmq.retry-next-server=true":                                            "Set rocketmq.producer.retry-next-server instead",
		"spring.rocketmq.producer.send-message-timeout=1":                            "In effect: rocketmq.producer.send-message-timeout=3000",
		"rocketmq.producer.send-message-timeout＝1":                                   "full-width",
		"rocketmq.producer.check-thread-pool-max-size=4":                             "in code",
		"rocketmq.consumer.max-reconsume-times=3":                                    "@RocketMQMessageListener",
		"rocketmq.producer.send-message-timeout=${TIMEOUT}":                          "from outside this file",
		"\ufeff#rocketmq.producer.send-message-timeout=1":                            "this is no comment",
		"rocketmq.producer.retryNextServer=1\nrocketmq.producer.retry-next-server=0": "line 2, which wins",
		"#---\nspring.profiles=prod\nrocketmq.producer.transaction-timeout=1":        "application.properties:3",
	} {
		findings := examine(t, "application.properties", text).Findings
		require.Len(t, findings, 1, text)
		assert.Contains(t, findings[0].String(), want)
	}
}

func TestRealAndUnrelatedSpringKeysAreQuiet(t *testing.T) {
	var text strings.Builder
	for section, keys := range map[string]string{
		"":               "name-server access-channel topic.order my-own-key",
		"producer.":      "group retry-times-when-send-async-failed max-message-size compress-message-body-threshold namespace-v2 secret-key tls-enable",
		"consumer.":      "group topic message-model selector-type selector-expression pull-batch-size listeners.g.t enable-msg-trace instance-name",
		"pull-consumer.": "group topic pull-batch-size access-key customized-trace-topic",
	} {
		for key := range strings.FieldsSeq(keys) {
			fmt.Fprintf(&text, "rocketmq.%s%s: x\n", section, key)
		}
	}
	text.WriteString("version: @project.version@\nspring.transaction.default-timeout: 5\nloop: ${loop}\n")
	assert.Empty(t, examine(t, "application.yml", text.String()).Findings)
}

func TestGivenProfilesReplaceThoseOfTheFile(t *testing.T) {
	const text = `spring.profiles.active: dev
---
spring.config.activate.on-profile: dev
rocketmq.producer.retry-next-server: true
---
spring.config.activate.on-profile: prod
rocketmq.producer.send-message-timeout: 5000
`
	assert.Equal(t, "retryAnotherBrokerWhenNotStoreOK=true", springOutcome("a.yml", []byte(text)))
	assert.Equal(t, "sendMsgTimeout=5000", springOutcome("a.yml", []byte(text), "prod"))
	assert.Contains(t, examine(t, "a.yml", text).String(), "not active: 1")
}

func TestNoKeyIsLostAfterUnusualYAML(t *testing.T) {
	for _, before := range []string{"a: 1\n---\n---\n", "---\n# retired\n---\n", "map:\n  [a.b]: 1\n", "a: !secret\n", "%YAML 1.1\n---\n"} {
		assert.Equal(t, "sendMsgTimeout=5000", springOutcome("a.yml", []byte(before+"rocketmq.producer.send-message-timeout: 5000\n")), before)
	}
}

func TestAPropertiesFileGoesToItsOwnReader(t *testing.T) {
	for _, c := range []struct{ name, text, reader string }{
		{"broker-a.properties", "brokerName=a\nrocketmq.x=1", "broker"},
		{"broker-a.properties", "", "broker"},
		{"mq.properties", "rocketmq.name-server=x", "Spring"},
		{"conf/Application-prod.properties", "listenPort=1", "Spring"},
	} {
		assert.Contains(t, examine(t, c.name, c.text).Reader, c.reader, c.name)
	}
}

// doubling returns 40 lines, each of which names the line before it twice.
func doubling(first, next string) string {
	for i := 1; i < 40; i++ {
		first += fmt.Sprintf(next, i, i-1)
	}
	return first
}

func TestYAMLPastALimitIsRefused(t *testing.T) {
	const use = "rocketmq.producer.send-message-timeout: ${a39}\n"
	for text, want := range map[string]string{
		strings.Repeat("[", 100) + strings.Repeat("]", 100): "limit of 64 levels",
		strings.Repeat("[", 100_000):                        "limit of 64 levels",
		"a: &a {b: *a}":                                     "at most 64 deep",
		"a: &a {<<: *a}":                                    "at most 64 deep",
		"a: &a " + strings.Repeat("x", 1<<19) + strings.Repeat("\n---\n*a", 16): "at most 8 MiB",
		strings.Repeat("---\n", 10_001):                                         "limit of 10000 keys",
		doubling("a0: &a0 x\n", "a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n"):         "at most 10000 entries",
		doubling("a0: ''\n", "a%[1]d: ${a%[2]d}${a%[2]d}\n") + use:              "over 1 MiB",
	} {
		_, err := config.Examine("a.yml", []byte(text), "5.5", nil)
		require.ErrorContains(t, err, want)
	}
}
