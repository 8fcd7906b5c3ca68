package client_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/world"
)

func TestOffsetsAreSentAfterTenSecondsAndThenEveryFive(t *testing.T) {
	b := newBench(t, java55, 1)
	b.consume("c", answers(history.Ack))
	for _, sent := range []time.Duration{10 * time.Second, 15 * time.Second} {
		b.publish(t, "1s")
		b.until(sent - ms)
		assert.Equal(t, 1, b.lag(), sent)
		b.until(sent)
		assert.Zero(t, b.lag(), sent)
	}
}

func TestTheOffsetIsThatOfTheLowestMessageOutstanding(t *testing.T) {
	b := newBench(t, java55, 1)
	b.publish(t, "0s", "12s", "0s", "17s", "0s")
	b.consume("c", answers(history.Ack))
	for i, lag := range []int{4, 2, 0} {
		b.until(time.Duration(10+5*i) * time.Second)
		assert.Equal(t, lag, b.lag())
	}
}

func TestAQueueThatIsGivenUpSendsItsOffsetAndDropsItsAnswers(t *testing.T) {
	b := newBench(t, java49, 1)
	b.publish(t, "0s", "5s", "5s")
	next := b.newProcess("next") // it comes first in the group
	b.consume("old", func(t *world.Thread, m *app.Message) (history.Outcome, error) {
		return answers(map[string]history.Outcome{"0s": history.Ack, "5s": history.Retry}[m.Body])(t, m)
	}, func(c *app.Consumer) { c.Settings.ConsumeThreadMin = 1 })
	b.until(2 * time.Second)
	assert.Equal(t, 3, b.lag())

	next.consume(answers(history.Ack))
	b.until(3 * time.Second)
	assert.Equal(t, 2, b.lag())
	b.until(time.Minute)
	assert.Equal(t, []string{"old", "old", "next", "next"}, b.Texts(history.Consumed, shop.Actor))
	assert.Zero(t, b.Count(history.SendBack))
}

func TestAQueueWhoseOffsetCannotBeReadIsTakenAgainLater(t *testing.T) {
	for profile, consumed := range map[settings.Profile]int{java55: 3000, golang: 21000} {
		b := newBench(t, profile, 1)
		b.publish(t, "x")
		p := b.consume("c", answers(history.Ack))
		b.world.Watch(history.Assigned, func(history.Seq) {
			if b.Count(history.Assigned) == 1 {
				p.node.Host.ResetConns(nil)
			}
		})
		b.until(30 * time.Second)
		assert.Equal(t, []int{consumed}, b.times(history.Consumed), profile.Client)
	}
}
