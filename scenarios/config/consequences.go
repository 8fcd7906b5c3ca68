package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

// Consequence is something that follows from the settings in effect.
type Consequence struct {
	About string `json:"about"`
	Text  string `json:"text"`
}

func brokerConsequences(b *settings.Broker, profile settings.Profile) []Consequence {
	var list []Consequence
	if b.RejectTransactionMessage {
		list = append(list, Consequence{"Sends", "Every transactional send is refused."})
	}
	if text := replicas(b, profile); text != "" {
		list = append(list, Consequence{"Replicas", text})
	}
	return append(list,
		Consequence{"First check", firstCheck(b, profile)},
		Consequence{"Producer away", producerAway(b)},
		Consequence{"Producer back", producerBack(b.AutoCreateTopicEnable, profile)},
		Consequence{"Retries", retries(b)},
		Consequence{"Power loss", powerLoss(b)},
		Consequence{"Broker crash", fmt.Sprintf(
			"Scans go back by up to %s and delayed messages by up to %s, so checks, delays and retries can repeat.",
			brief(b.FlushConsumerOffsetInterval.Duration()), brief(b.FlushDelayOffsetInterval.Duration()))},
	)
}

// replicas is empty for a broker that may well be alone.
func replicas(b *settings.Broker, profile settings.Profile) string {
	const lost = "A half that is lost with its master is never checked, so its order commits with no message."
	switch {
	case b.EnableControllerMode && b.AllAckInSyncStateSet && b.MinInSyncReplicas < 2:
		return "A send waits for the whole sync-state set, which can shrink to the master alone, as minInSyncReplicas is 1."
	case b.EnableControllerMode && b.AllAckInSyncStateSet:
		return fmt.Sprintf("A send waits for the whole sync-state set, and is refused while that has fewer than %d members.", b.MinInSyncReplicas)
	case b.EnableControllerMode && b.InSyncReplicas < 2:
		return fmt.Sprintf("A send waits for no slave, and one that has been silent for about %s can still be elected. %s", brief(b.HAHousekeepingInterval.Duration()), lost)
	case !b.EnableControllerMode && b.BrokerRole == settings.Slave:
		return "A slave takes no sends and makes no checks, and is never promoted. What follows holds for a master with these settings."
	case !b.EnableControllerMode && b.BrokerRole == settings.AsyncMaster:
		return ""
	case brokerHas(profile.Version, "inSyncReplicas") && b.InSyncReplicas < 2:
		return "A send waits for no slave. " + lost
	}
	return fmt.Sprintf("A send, and a commit, waits up to %s for a slave's copy. While none can be made, this broker takes no order.", brief(b.SlaveTimeout.Duration()))
}

func firstCheck(b *settings.Broker, profile settings.Profile) string {
	earliest := b.TransactionTimeOut.Duration()
	latest := earliest + b.TransactionCheckInterval.Duration()
	if profile.SleepsOnEmptyOpPull {
		latest += time.Second
	}
	return fmt.Sprintf("%s to %s after a send whose outcome the broker has not heard; then every %s.",
		brief(earliest), brief(latest), brief(b.TransactionCheckInterval.Duration()))
}

// producerAway gives the time of the last check that every half is sure to get.
// A check is spent whether or not a producer is there to take it.
func producerAway(b *settings.Broker) string {
	const lost = "An order whose commit never reached the broker is lost if no producer of the group answers by then."
	timeout, interval := b.TransactionTimeOut.Duration(), b.TransactionCheckInterval.Duration()
	ageLimit := time.Duration(b.FileReservedTime) * time.Hour
	checks := time.Duration(max(b.TransactionCheckMax, 1)) // the first comes before the count is tested
	switch fit := (ageLimit - timeout) / interval; {
	case fit < 1:
		return fmt.Sprintf("No time at all: fileReservedTime can discard a half, at %s, before its first check.", brief(ageLimit))
	case fit < checks:
		return fmt.Sprintf("At most %s: fileReservedTime discards a half at %s, so the last check can come that soon after the send. %s",
			brief(ageLimit-interval), brief(ageLimit), lost)
	}
	return fmt.Sprintf("At most %s: the last check, number %d, can come that soon after the send. %s",
		brief(timeout+(checks-1)*interval), checks, lost)
}

func producerBack(autoCreateTopics bool, profile settings.Profile) string {
	switch {
	case profile.DeclaresTopics:
		return "A restarted Java producer gets no check until it sends, unless it declares its topics or shares its client with a consumer."
	case autoCreateTopics:
		return "A restarted Java producer gets checks a second after it starts, but only because autoCreateTopicEnable is on."
	}
	return "With autoCreateTopicEnable off, a restarted Java producer gets no check until up to 30s after it sends, " +
		"unless it shares its client with a consumer."
}

// retryDelays returns the wait before each retry of a consumer with default settings.
func retryDelays(b *settings.Broker) []time.Duration {
	const firstRetryLevel = 3
	levels, err := b.DelayLevels()
	if err != nil {
		panic("config: the broker's settings were not checked: " + err.Error())
	}
	consumer := settings.DefaultConsumer(settings.Java)
	delays := make([]time.Duration, consumer.MaxRetries())
	for i := range delays {
		delays[i] = levels[min(firstRetryLevel+i, len(levels))-1]
	}
	return delays
}

func retries(b *settings.Broker) string {
	delays := retryDelays(b)
	var words []string
	for _, delay := range delays {
		words = append(words, brief(delay))
	}
	return fmt.Sprintf("A failing message comes again after %s. By default it is dead after %d deliveries and %s.",
		strings.Join(words, " "), len(delays)+1, brief(total(delays)))
}

// powerLoss follows FlushRealTimeService, whose passes flush everything only once
// the thorough interval is over, and otherwise only if enough pages are dirty.
func powerLoss(b *settings.Broker) string {
	const pageKiB = 4
	if b.FlushDiskType == settings.SyncFlush {
		return "A send is on disk before SEND_OK. Retries, delayed deliveries and the copy of a half that is being checked do not wait for the disk, and can be lost."
	}
	const lost = "A lost half is never checked, so its order commits with no message."
	pass, thorough := b.FlushIntervalCommitLog.Duration(), b.FlushCommitLogThoroughInterval.Duration()
	if b.FlushCommitLogLeastPages == 0 || thorough <= pass {
		return fmt.Sprintf("Up to %s of acknowledged messages. %s", brief(pass), lost)
	}
	return fmt.Sprintf("Up to %s of acknowledged messages under light traffic; %s if each such interval fills %d KiB. %s",
		brief((thorough+pass-1)/pass*pass), brief(pass), int64(b.FlushCommitLogLeastPages)*pageKiB, lost)
}

func sendAttempts(p *settings.Producer) string {
	return fmt.Sprintf("All attempts at a send, at most %d, share %s. One that times out may still have stored its half, which is then checked.",
		p.RetryTimesWhenSendFailed+1, brief(p.SendMsgTimeout.Duration()))
}

func springConsequences(p *settings.Producer, profile settings.Profile) []Consequence {
	return []Consequence{
		{"Sends", sendAttempts(p)},
		{"Checks", "Their timing and number are the broker's: see its broker.conf. The producer answers one at a time " +
			"unless @RocketMQTransactionListener sets corePoolSize."},
		{"Producer back", producerBack(settings.DefaultBroker(profile.Version).AutoCreateTopicEnable, profile)},
	}
}

func total(delays []time.Duration) (sum time.Duration) {
	for _, delay := range delays {
		sum += delay
	}
	return sum
}

var zeroUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// brief writes 2h for 2h0m0s.
func brief(d time.Duration) string { return zeroUnits.Replace(d.String()) }
