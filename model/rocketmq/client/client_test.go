package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
	"github.com/rmqsim/rmqsim/model/rocketmq/client"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

func TestWhichIdleSuccessorsAreAsked(t *testing.T) {
	undeclared := "services.orders.producer.declares_topic=false"
	for _, c := range []struct {
		name  string
		set   []string
		asked bool
	}{
		{"5.5 with a declared topic", nil, true},
		{"5.5 without", []string{undeclared}, false},
		{"4.9, through the default topic", []string{shop.V49, undeclared}, true},
		{"4.9 with no default topic", []string{shop.V49, "broker.autoCreateTopicEnable=false"}, false},
		{"Go", []string{shop.Go}, false},
		{"a lazy producer", []string{"services.orders.producer.lazy=true"}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop.Shop{Set: c.set, Faults: []string{"{do: kill, target: orders, at: local-commit}"}}.Run(t)
			assert.Equal(t, c.asked, r.Count(history.Check) == 1)
			assert.Equal(t, c.asked, r.Count(history.Discard) == 0)
			assert.Equal(t, c.asked, r.Facts.Producers[0].RegistersAtStart)
		})
	}
}

func TestALateListenerGetsNoCheckUntilItsProducerSends(t *testing.T) {
	for workload, asked := range map[string]bool{"{requests: 1}": false, "{requests: 2, every: 20s}": true} {
		r := shop.Shop{
			Set:    []string{shop.V49, "services.orders.producer.late_listener=true", "workload=" + workload},
			Faults: []string{"{do: kill, target: orders, at: local-commit, key: o-1}"},
		}.Run(t)
		assert.Equal(t, asked, r.Count(history.Check) > 0, workload)
		assert.Equal(t, asked, r.Count(history.Discard) == 0, workload)
		assert.True(t, asked || r.Count(history.CheckSent) > 0, "it is registered all the same")
	}
}

func TestAJavaConsumerRegistersNoProducerUnlessTheyShareAnInstanceName(t *testing.T) {
	for name, asked := range map[string]bool{"": false, ", instanceName: both": true} {
		r := shop.Shop{
			Set: []string{
				"services.orders.producer={group: pg, topic: t" + name + "}",
				"services.orders.consumer={group: audit, topic: t, owed: none, effects: none" + name + "}",
			},
			Faults: []string{"{do: kill, target: orders, at: local-commit}"},
		}.Run(t)
		assert.Equal(t, asked, r.Count(history.Check) == 1, name)
		assert.Equal(t, asked, r.Facts.Producers[0].RegistersAtStart, name)
	}
}

func TestAConsumerFindsTheBrokerOnlyForProducersOfItsInstanceName(t *testing.T) {
	for name, asked := range map[string]bool{"": true, ", instanceName: other": false} {
		r := shop.Shop{
			Set:    []string{shop.Go, "services.orders.consumer={group: audit, topic: t, owed: none, effects: none" + name + "}"},
			Faults: []string{"{do: kill, target: orders, at: local-commit}"},
		}.Run(t)
		assert.Equal(t, asked, r.Count(history.Check) == 1, name)
		assert.Equal(t, asked, r.Facts.Producers[0].RegistersAtStart, name)
	}
}

func TestChecksThatAPartitionHeldAreLostWithTheConnection(t *testing.T) {
	for _, c := range []struct {
		name, client, length string
		lost                 bool
	}{
		{"no heartbeat falls in it", "client=java", "15s", false},
		{"5.5 closes when its heartbeat times out", "client=java", "50s", true},
		{"so does 4.9", shop.V49, "50s", true},
		{"Go keeps the connection", shop.Go, "100s", false},
		{"until it has read nothing for two minutes", shop.Go, "125s", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := shop.Shop{
				Set:    []string{c.client, "broker.transactionCheckMax=1", "timing.scan_phase=45s"},
				Faults: []string{"{do: lose-end}", "{do: partition, target: orders, peer: broker, at: 40s, for: " + c.length + "}"},
			}.Run(t)
			assert.Equal(t, 1, r.Count(history.CheckSent))
			assert.Equal(t, c.lost, r.Count(history.Check) == 0)
			assert.Equal(t, c.lost, len(r.Violations()) > 0)
		})
	}
}

func TestAMemberLookupThatTimesOutClosesTheConnectionInJava(t *testing.T) {
	// Only the rebalance at 40 s falls in the partition. The next heartbeat is at 61 s.
	for set, consumed := range map[string]time.Duration{shop.V49: 61 * time.Second, shop.Go: 50 * time.Second} {
		r := shop.Shop{Set: []string{set, "workload.start=50s"}, Faults: []string{"{do: partition, target: shipping, peer: broker, at: 39s, for: 6s}"}}.Run(t)
		r.AssertTimes(t, history.Consumed, 10*time.Second, consumed)
	}
}

func TestARoutePollThatWaitsDelaysTheHeartbeatInJava(t *testing.T) {
	for set, at := range map[string]time.Duration{shop.V49: 33 * time.Second, shop.Go: 32 * time.Second} {
		r := shop.Shop{Set: []string{set}, Faults: []string{
			"{do: reset, target: orders, peer: broker, at: 25s}", "{do: network-delay, target: orders, by: 1s, at: 29s, for: 10s}",
		}}.Run(t)
		registered := r.All(history.Registered)
		assert.InDelta(t, at, registered[len(registered)-1].At, float64(50*ms), set)
	}
}

func TestAConsumerFindsARestartedBroker(t *testing.T) {
	for set, at := range map[string]time.Duration{"client=java": 9 * time.Second, shop.V49: 31 * time.Second} {
		r := shop.Shop{Set: []string{set, "workload.start=9s"}, Faults: []string{"{do: kill, target: broker, at: 2s}"}}.Run(t)
		r.AssertTimes(t, history.Consumed, 4*time.Second, at)
	}
}

func TestANewConnectionRegistersAtOnceOnlyWithFive(t *testing.T) {
	for profile, want := range map[settings.Profile][]int{java55: {0, 5000}, java49: {1000, 31000}, golang: {1000, 31000}} {
		b := newBench(t, profile, 1)
		b.publish(t, "x")
		b.until(2 * time.Second)
		b.sender.node.Host.ResetConns(nil)
		b.until(5 * time.Second)
		b.publish(t, "x")
		b.until(time.Minute)
		assert.Equal(t, want, b.times(history.Registered), profile.Client)
	}
}

func TestAHeartbeatWaitsThreeSecondsForOneBrokerBeforeItGoesToTheNext(t *testing.T) {
	b := newBench(t, java49, 1, 1)
	b.sender.produce(nil)
	b.brokers[0].node.Pause(time.Minute)
	b.until(10 * time.Second)
	assert.Equal(t, []int{4000}, b.times(history.Registered))
}

func TestOnlyJavaSendsAHeartbeatWhenAProducerStarts(t *testing.T) {
	for profile, registered := range map[settings.Profile]int{java49: 5000, golang: 31000} {
		b := newBench(t, profile, 1)
		p := b.consume("c", answers(history.Ack))
		b.until(5 * time.Second)
		p.produce(nil)
		b.until(time.Minute)
		assert.Equal(t, []int{registered}, b.times(history.Registered), profile.Client)
	}
}

func TestWhichChecksReachAListener(t *testing.T) {
	for name, c := range map[string]struct {
		profile settings.Profile
		second  bool
		place   app.Place
		check   client.Listener
		dropped []string
	}{
		"Java's second producer":         {java55, true, app.Later, answers(history.Commit), nil},
		"a plain producer":               {java55, false, app.AsStarted, nil, []string{history.DroppedNoListener}},
		"Go's, made first, started last": {golang, true, app.First, answers(history.Commit), nil},
		"Go's, made last, started first": {golang, false, app.Later, answers(history.Commit), []string{history.DroppedOtherGroup}},
	} {
		b := newBench(t, c.profile, 1)
		if c.second {
			b.sender.produce(nil, func(p *app.Producer) { p.Group = "other" })
		}
		b.sender.produce(c.check, func(p *app.Producer) { p.Place = c.place })
		_, err := b.transact(message("x"), history.Unknown)
		require.NoError(t, err)
		b.until(31 * time.Second)
		assert.Equal(t, c.dropped, b.Texts(history.CheckDropped, shop.Text), name)
		assert.Equal(t, 1-len(c.dropped), b.Count(history.Committed), name)
	}
}
