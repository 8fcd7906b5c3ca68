package client_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

func TestANewGroupTakesItsRetryQueueAtTheRebalanceAfterItHasTheRoute(t *testing.T) {
	for set, retried := range map[string]time.Duration{
		"rocketmq=5.5": 41 * time.Second, // only the poll at 30 s finds the route
		"client=go":    40 * time.Second,
		"rocketmq=4.9": 20 * time.Second, // the first pass looks it up
	} {
		r := shop.Shop{Consume: "return ACK if msg.reconsume_times else RETRY", Set: []string{set}}.Run(t)
		r.AssertTimes(t, history.Consumed, 100*ms, 3*time.Second, retried)
	}
}

func TestInstancesShareTheQueuesAndTakeOverFromADeadOne(t *testing.T) {
	r := shop.Shop{
		Set:    []string{"services.shipping.instances=2", "workload.requests=8", "workload.every=5s"},
		Faults: []string{"{do: kill, target: shipping/2, at: 22s, restart: 1m}"},
	}.Run(t)
	consumers := r.Texts(history.Consumed, shop.Actor)
	assert.ElementsMatch(t, []string{"shipping/1", "shipping/1", "shipping/2", "shipping/2"}, consumers[:4])
	assert.Equal(t, []string{"shipping/1", "shipping/1", "shipping/1", "shipping/1"}, consumers[4:])
	assert.Less(t, r.All(history.Consumed)[7].At, 39*time.Second)
}

func TestEachMemberGetsABlockOfQueuesAndTheFirstOnesTheRemainder(t *testing.T) {
	for _, c := range []struct {
		members int
		owners  string // of each queue
	}{{1, "aaaa"}, {2, "aabb"}, {2, "aaabb"}, {3, "aabc"}, {3, "aaabbbcc"}, {3, "ab"}, {5, "aabbccde"}} {
		b := newBench(t, java55, len(c.owners))
		for _, name := range strings.Split("abcde"[:c.members], "") {
			b.consume(name, answers(history.Ack))
		}
		b.until(5 * time.Second)
		b.publish(t, strings.Split(c.owners, "")...)
		b.until(6 * time.Second)
		owners := make([]string, len(c.owners))
		for _, e := range b.All(history.Pulled) {
			owners[e.QueueID()] += b.Text(e.Actor)
		}
		assert.Equal(t, strings.Split(c.owners, ""), owners)
	}
}

// assigned lists the changes to the shares of a topic.
func (b *bench) assigned(topic string) []string {
	var changes []string
	for _, e := range b.All(history.Assigned) {
		if b.Text(e.Topic) == topic {
			changes = append(changes, fmt.Sprint(e.At, " ", b.Text(e.Actor), ":", e.Count()))
		}
	}
	return changes
}

func TestOnlyThePassesOfFiveAreASecondApart(t *testing.T) {
	for profile, want := range map[settings.Profile][]string{
		java55: {"1s a:4", "2s a:2", "2.3s b:2", "5s a:4"},
		java49: {"0s a:4", "1.3s a:2", "1.3s b:2", "5s a:4"},
	} {
		b := newBench(t, profile, 4)
		b.consume("a", answers(history.Ack))
		b.until(1300 * ms)
		second := b.consume("b", answers(history.Ack))
		b.until(5 * time.Second)
		second.node.Kill()
		b.until(time.Minute)
		assert.Equal(t, want, b.assigned("t"))
	}
}

func TestAMemberThatIsNotListedGivesUpItsQueuesAndWithNoListKeepsThem(t *testing.T) {
	for others, want := range map[int][]string{0: {"0s a:4"}, 1: {"0s a:2", "0s b:2", "2s b:4", "20s a:0"}} {
		b := newBench(t, golang, 4)
		first := b.consume("a", answers(history.Ack))
		for range others {
			b.consume("b", answers(history.Ack))
		}
		b.until(2 * time.Second)
		first.node.Host.ResetConns(nil)
		b.until(30 * time.Second)
		assert.Equal(t, want, b.assigned("t"))
	}
}

func TestANoticeThatComesWhileFourLooksUpARouteGivesAnotherPass(t *testing.T) {
	for notice, want := range map[time.Duration]string{500 * ms: "800ms a:1", 900 * ms: "1.1s a:1", time.Hour: "20.6s a:1"} {
		b := newBench(t, java49, 1)
		b.world.Network = 100 * ms
		p := b.consume("a", answers(history.Ack))
		p.node.After(notice, p.Instance("").MembersChanged)
		b.until(30 * time.Second)
		assert.Equal(t, []string{want}, b.assigned("%RETRY%cg"))
	}
}

func TestTwoInstanceNamesOfAProcessAreTwoMembers(t *testing.T) {
	b := newBench(t, java55, 5)
	b.consume("a", answers(history.Ack)).consume(answers(history.Ack), func(c *app.Consumer) { c.InstanceName = "second" })
	b.until(5 * time.Second)
	assert.Equal(t, []string{"1s a:3", "1s a:2"}, b.assigned("t"))
}
