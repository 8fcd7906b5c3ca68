package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
)

var (
	four     = "rocketmq=4.9"
	goClient = "client=go"
)

func TestALostSendReplyLeavesAnOrphanHalf(t *testing.T) {
	for _, c := range []struct {
		name                       string
		set                        []string
		halves, locals, deliveries int
	}{
		{"5.5 retries at once, and the orphan's check delivers again", nil, 2, 1, 2},
		{"4.9 waits out its one timeout, so the send fails", []string{four}, 1, 0, 0},
		{"Go retries after its timeout", []string{goClient}, 2, 1, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop{set: c.set, faults: []string{"{do: lose-send-reply}"}}.run(t)
			assert.Equal(t, c.halves, r.count(history.HalfStored))
			assert.Equal(t, c.locals, r.count(history.LocalBegin))
			assert.Equal(t, c.deliveries, r.count(history.Consumed))
			assert.Empty(t, r.violations())
		})
	}
}

func TestABusyBrokerIsRetriedOnlyByFive(t *testing.T) {
	for set, attempts := range map[string]int{"client=java": 3, four: 1, goClient: 1} {
		r := shop{set: []string{set}, faults: []string{"{do: broker-busy, for: 1m}"}}.run(t)
		assert.Equal(t, attempts, r.count(history.HalfSent), set)
		assert.Zero(t, r.count(history.LocalBegin), set)
	}
}

func TestGoGivesEachOfFourAttemptsItsOwnTimeout(t *testing.T) {
	r := shop{set: []string{goClient}, faults: []string{"{do: pause, target: broker, at: half-sent, for: 1m}"}}.run(t)
	r.assertTimes(t, history.HalfSent, 10*ms, 3*time.Second, 6*time.Second, 9*time.Second, 12*time.Second)
}

func TestWhichIdleSuccessorsAreAsked(t *testing.T) {
	undeclared := "services.orders.producer.declares_topic=false"
	for _, c := range []struct {
		name  string
		set   []string
		asked bool
	}{
		{"5.5 with a declared topic", nil, true},
		{"5.5 without", []string{undeclared}, false},
		{"4.9, through the default topic", []string{four, undeclared}, true},
		{"4.9 with no default topic", []string{four, "broker.autoCreateTopicEnable=false"}, false},
		{"Go", []string{goClient}, false},
		{"a lazy producer", []string{"services.orders.producer.lazy=true"}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop{set: c.set, faults: []string{"{do: kill, target: orders, at: local-commit}"}}.run(t)
			assert.Equal(t, c.asked, r.count(history.Check) == 1)
			assert.Equal(t, c.asked, r.count(history.Discard) == 0)
			assert.Equal(t, c.asked, r.Facts.Producers[0].RegistersAtStart)
		})
	}
}

func TestInstancesTakeChecksInTurn(t *testing.T) {
	r := shop{execute: "return UNKNOWN", check: "return UNKNOWN", set: []string{"services.orders.instances=2", "broker.transactionCheckMax=4"}}.run(t)
	asked := r.texts(history.Check, actor)
	assert.ElementsMatch(t, []string{"orders/1", "orders/2"}, asked[:2])
	assert.Equal(t, asked[:2], asked[2:])
}

func TestASilentProducerLosesChecksUntilItsChannelExpires(t *testing.T) {
	r := shop{faults: []string{"{do: power-loss, target: orders, at: local-commit, restart: 5m}"}}.run(t)
	r.assertTimes(t, history.CheckSent, time.Second, 15*time.Second, 45*time.Second, 75*time.Second, 105*time.Second, 315*time.Second)
	assert.Equal(t, 130*time.Second, r.all(history.Unregistered)[0].At)
	assert.Empty(t, r.violations())
}

func TestSlowChecksQueueInTheProducerAndOverflow(t *testing.T) {
	r := shop{
		execute: "return UNKNOWN", check: "sleep(\"2s\")\nreturn ROLLBACK",
		set: []string{"workload.requests=5", "services.orders.producer.checkRequestHoldMax=2"},
	}.run(t)
	assert.Equal(t, []string{history.DroppedQueueFull, history.DroppedQueueFull}, r.texts(history.CheckDropped, text))
	r.assertTimes(t, history.Check, 1010*ms, 15*time.Second, 17*time.Second, 19*time.Second, 46*time.Second, 48*time.Second)
}

func TestGoAnswersChecksOnlyForItsFirstProducer(t *testing.T) {
	r := shop{
		request: `mq.send_in_transaction("t", key, group="second")`, execute: "return UNKNOWN",
		set: []string{goClient, "services.orders.producer=", "services.orders.producers=[{group: first, topic: t}, {group: second, topic: t}]"},
	}.run(t)
	assert.Zero(t, r.count(history.Check))
	assert.Contains(t, r.texts(history.CheckDropped, text), history.DroppedOtherGroup)
}

func TestAnUncaughtFailure(t *testing.T) {
	failing := shop{execute: `throw("no")`, check: `throw("no")`, set: []string{"broker.transactionCheckMax=3"}}
	java := failing.run(t)
	assert.Equal(t, 4, java.count(history.EndSent), "Java sends UNKNOWN for each")

	failing.set = append(failing.set, goClient)
	golang := failing.run(t)
	assert.Zero(t, golang.count(history.EndSent))
	assert.Equal(t, []string{"the check panicked"}, golang.texts(history.Kill, text))
}

func TestADelayLevelOnAHalf(t *testing.T) {
	for _, c := range []struct {
		name               string
		set                []string
		locals, deliveries int
	}{
		{"5.5 refuses the send", nil, 0, 0},
		{"4.9 drops the level", []string{four}, 1, 1},
		{"Go keeps it, and the message is lost", []string{goClient}, 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop{request: `mq.send_in_transaction("t", key, delay_level=2)`, set: c.set}.run(t)
			assert.Equal(t, c.locals, r.count(history.LocalCommit))
			assert.Equal(t, c.deliveries, r.count(history.Consumed))
			assert.Zero(t, r.count(history.Check))
		})
	}
}

func TestAProducerClockThatIsBehindBringsTheCheckEarly(t *testing.T) {
	r := shop{execute: "return UNKNOWN", set: []string{"timing.scan_phase=4s"}, faults: []string{"{do: clock-skew, target: orders, by: -10s, for: 1m}"}}.run(t)
	r.assertTimes(t, history.CheckSent, 0, 4*time.Second)
}

func TestUnderJitterTheDiscardMayComeInTheScanOfTheLastCheck(t *testing.T) {
	scenario := load(t, "documented/6-unknown-forever", "timing.jitter=100")
	sameScan := map[bool]bool{}
	for seed := range uint64(30) {
		r := runSeed(t, scenario, seed)
		sameScan[r.all(history.Discard)[0].At-r.all(history.CheckSent)[2].At < time.Second] = true
	}
	assert.Len(t, sameScan, 2)
}

func TestAResumedHalfIsCheckedAgain(t *testing.T) {
	r := shop{
		request: "if key == \"o-1\":\n    mq.send_in_transaction(\"t\", key)\n    return\nfor msg in mq.discarded():\n    mq.resume(msg)",
		set:     []string{"workload.requests=2", "workload.every=10m"},
		faults:  []string{"{do: lose-end}", "{do: unregistered, for: 9m}"},
	}.run(t)
	assert.Equal(t, 1, r.count(history.Discard))
	assert.Equal(t, []string{"o-1"}, r.texts(history.Consumed, key))
	assert.Empty(t, r.violations())
}

func TestABrokerThatRejectsTransactions(t *testing.T) {
	r := shop{set: []string{"broker.rejectTransactionMessage=true"}}.run(t)
	assert.Equal(t, []string{"NO_PERMISSION"}, r.texts(history.SendResult, text))
}

func TestAFlushTimeoutRollsBackWithoutRunningTheListener(t *testing.T) {
	r := shop{
		set:    []string{"broker.flushDiskType=SYNC_FLUSH", "broker.syncFlushTimeout=1000"},
		faults: []string{"{do: slow-disk, by: 2s, for: 10s}"},
	}.run(t)
	assert.Equal(t, []string{"FLUSH_DISK_TIMEOUT"}, r.texts(history.SendAcked, text))
	assert.Zero(t, r.count(history.LocalBegin))
	assert.Equal(t, 1, r.count(history.RolledBack))
}

func TestSettingsThatGoIgnoresChangeNothing(t *testing.T) {
	slow := shop{
		set:    []string{goClient, "broker.flushDiskType=SYNC_FLUSH", "broker.syncFlushTimeout=1000", "workload.requests=3", "workload.every=10s"},
		faults: []string{"{do: slow-disk, by: 2s, for: 5s}", "{do: pause, target: broker, at: 12s, for: 5s}"},
	}
	plain := slow.run(t)
	for _, setting := range []string{
		"orders.producer.sendMsgTimeout=10000", "orders.producer.retryAnotherBrokerWhenNotStoreOK=true",
		"orders.producer.heartbeatBrokerInterval=500", "shipping.consumer.pollNameServerInterval=500",
		"shipping.consumer.persistConsumerOffsetInterval=60000",
	} {
		changed := slow
		changed.set = append(slices.Clip(slow.set), "services."+setting)
		r := changed.run(t)
		assert.Equal(t, plain.Events, r.Events, setting)
		assert.Equal(t, plain.steps, r.steps, setting)
	}
	slow.set = append(slow.set, "services.orders.producer.sendMsgTimeout=10000", "bugs.send-timeout-ignored=false")
	assert.Equal(t, 1, plain.count(history.SendFailed))
	assert.Zero(t, slow.run(t).count(history.SendFailed), "a later client heeds the timeout")
}

func TestAJavaConsumerRegistersNoProducerUnlessTheyShareAnInstanceName(t *testing.T) {
	for name, asked := range map[string]bool{"": false, ", instanceName: both": true} {
		r := shop{
			set: []string{
				"services.orders.producer={group: pg, topic: t" + name + "}",
				"services.orders.consumer={group: audit, topic: t, owed: none, effects: none" + name + "}",
			},
			faults: []string{"{do: kill, target: orders, at: local-commit}"},
		}.run(t)
		assert.Equal(t, asked, r.count(history.Check) == 1, name)
		assert.Equal(t, asked, r.Facts.Producers[0].RegistersAtStart, name)
	}
}

func TestAConsumerFindsTheBrokerOnlyForProducersOfItsInstanceName(t *testing.T) {
	for name, asked := range map[string]bool{"": true, ", instanceName: other": false} {
		r := shop{
			set:    []string{goClient, "services.orders.consumer={group: audit, topic: t, owed: none, effects: none" + name + "}"},
			faults: []string{"{do: kill, target: orders, at: local-commit}"},
		}.run(t)
		assert.Equal(t, asked, r.count(history.Check) == 1, name)
		assert.Equal(t, asked, r.Facts.Producers[0].RegistersAtStart, name)
	}
}
