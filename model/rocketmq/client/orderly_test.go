package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/client"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
)

func orderly(c *app.Consumer) { c.Settings.Orderly = true }

// refuses is a listener that gives that answer to the body "bad", and accepts the rest.
func refuses(answer history.Outcome, bodies *[]string) client.Listener {
	return func(_ *world.Thread, m *app.Message) (history.Outcome, error) {
		if *bodies = append(*bodies, m.Body); m.Body == "bad" {
			return answer, nil
		}
		return history.Ack, nil
	}
}

func TestAnOrderlyListenerIsRetriedInPlaceUntilItsLimit(t *testing.T) {
	java, oldClient := []int{5000, 6000, 7000, 7000}, java55.WithClient(settings.Java, settings.V49)
	for profile, want := range map[settings.Profile][]int{java55: java, java49: java, oldClient: java, golang: {5000, 5001, 5002, 5003, 5003}} {
		b := newBench(t, profile, 1)
		var bodies []string
		b.consume("c", refuses(history.Suspend, &bodies), orderly, func(c *app.Consumer) { c.Settings.MaxReconsumeTimes = 2 })
		b.until(5 * time.Second)
		b.publish(t, "bad", "good")
		b.until(10 * time.Minute)
		assert.Equal(t, want, b.times(history.Consumed))
		assert.Equal(t, "good", bodies[len(bodies)-1])
		assert.Len(t, b.All(history.DeadLetter), 1)
		assert.Zero(t, b.lag())
	}
}

func TestOnlyGoPassesOverAMessageForWhichAnOrderlyListenerAnswersRetry(t *testing.T) {
	for profile, lag := range map[settings.Profile]int{java55: 2, golang: 0} {
		b := newBench(t, profile, 1)
		var bodies []string
		b.consume("c", refuses(history.Retry, &bodies), orderly)
		b.publish(t, "bad", "good")
		b.until(time.Minute)
		assert.Equal(t, lag, b.lag())
		assert.Equal(t, lag == 0, len(bodies) == 2)
		assert.Empty(t, b.All(history.SendBack))
	}
}

func TestAKilledOwnersQueueIdlesUntilItsLockExpires(t *testing.T) {
	// The last renewal is at 21 s. Only 5.5 asks again each second.
	for profile, want := range map[settings.Profile]time.Duration{java55: 82 * time.Second, java49: 90 * time.Second, golang: 93 * time.Second} {
		b := newBench(t, profile, 1)
		owner := b.consume("a", answers(history.Ack), orderly)
		b.consume("b", answers(history.Ack), orderly)
		b.until(30 * time.Second)
		owner.node.Kill()
		b.publish(t, "next")
		b.until(3 * time.Minute)
		assert.Equal(t, []int{int(want / ms)}, b.times(history.Consumed), profile.ClientVersion)
	}
}

func TestJavaUnlocksAQueueThatItGivesUpAndGoDoesNot(t *testing.T) {
	for profile, unlocks := range map[settings.Profile]bool{java55: true, java49: true, golang: false} {
		b := newBench(t, profile, 2)
		b.consume("a", answers(history.Ack), orderly)
		b.until(5 * time.Second)
		b.consume("b", answers(history.Ack), orderly)
		b.until(2 * time.Minute)
		locked := b.times(history.Locked)
		assert.Equal(t, unlocks, locked[len(locked)-1] < 60_000 && b.Text(b.All(history.Locked)[len(locked)-1].Actor) == "b", locked)
	}
}

func TestOnly55UnlocksUnderARunningListener(t *testing.T) {
	for profile, overlaps := range map[settings.Profile]bool{java55: true, java49: false} {
		b := newBench(t, profile, 1)
		late := b.newProcess("a") // its id sorts first
		b.consume("b", answers(history.Ack), orderly)
		b.publish(t, "100s")
		b.until(5 * time.Second)
		late.consume(answers(history.Ack), orderly)
		b.until(5 * time.Minute)
		calls := b.times(history.Consumed)
		assert.Len(t, calls, 2, "the old owner's answer moves no offset")
		assert.Equal(t, overlaps, calls[1] < 100_000, calls)
	}
}

func TestAckIndexAcceptsTheFirstPartOfABatchInJava(t *testing.T) {
	for profile, sentBack := range map[settings.Profile]int{java55: 2, golang: 0} {
		b := newBench(t, profile, 1)
		b.publish(t, "1", "2", "3", "4")
		var sizes []int
		b.consume("c", func(_ *world.Thread, m *app.Message) (history.Outcome, error) {
			sizes, m.Context.AckIndex = append(sizes, len(m.Context.Batch)), 0
			return history.Ack, nil
		}, func(c *app.Consumer) { c.Settings.ConsumeMessageBatchMaxSize = 3 })
		b.until(5 * time.Second)
		assert.Equal(t, []int{3, 1}, sizes)
		assert.Len(t, b.All(history.SendBack), sentBack)
	}
}
