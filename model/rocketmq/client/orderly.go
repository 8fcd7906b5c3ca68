package client

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
	"github.com/rmqsim/rmqsim/model/world"
	"github.com/rmqsim/rmqsim/sim"
)

// Constants of ConsumeMessageOrderlyService.
const (
	shortestPause = 10 * time.Millisecond
	longestPause  = 30 * time.Second
	relockPause   = 3 * time.Second
	// longestTurn is how long one queue may keep a thread.
	longestTurn = time.Minute
)

// A Go listener that asks for no pause is called again at once, perhaps for hours. Where no
// limit makes their number matter, the model puts a second between the calls after the first spins.
const spins = 100

// orderlyService is ConsumeMessageOrderlyService: one batch of a queue at a time, and one
// that fails is tried again in its place. There is no consume timeout.
type orderlyService struct {
	consumer *Consumer
	pool     *sim.Pool[*processQueue]
	// listening is MessageQueueLock. A queue may be given up and taken again under a running listener.
	listening []messageQueue
}

// orderlyQueue is the part of a processQueue that only an orderly consumer has.
type orderlyQueue struct {
	acquired, locked bool
	scheduled        bool // a thread has it, or will get it
	listening        bool
	leaving          bool // it is dropped, and not yet unlocked
	passed           int  // how many at the head of the window were given up on, and not acknowledged
	lockedAt         time.Duration
	awaitedUntil     time.Duration // until then, a rebalance waits for the listener
}

// newOrderlyService shares the threads of the group's first consumer, if there is one.
func newOrderlyService(c, first *Consumer) *orderlyService {
	s, node := &orderlyService{consumer: c}, c.client.node
	if c.locks() {
		node.Every(firstRenewal, renewalPeriod, c.renewLocks)
	}
	if first != nil {
		s.pool = first.service.(*orderlyService).pool // a group consumes in one way
		return s
	}
	threads := c.settings.ConsumeThreadMin
	if c.client.Profile.Ordering.ThreadPerQueue {
		threads = math.MaxInt
	}
	s.pool = sim.NewPool(node.Process, threads, threads, math.MaxInt, func(task *sim.Task, q *processQueue) {
		q.consumer.service.(*orderlyService).consume(task, q)
	})
	return s
}

func (s *orderlyService) submit(pulled []delivery) {
	if len(pulled) > 0 {
		s.schedule(pulled[0].queue)
	}
}

func (s *orderlyService) schedule(q *processQueue) {
	if !q.scheduled {
		q.scheduled = true
		s.pool.Submit(q)
	}
}

func (s *orderlyService) later(q *processQueue, pause time.Duration) {
	s.consumer.client.node.After(pause, func() { s.pool.Submit(q) })
}

func (s *orderlyService) throttles(q *processQueue) bool { return s.consumer.locks() && !q.locked }
func (s *orderlyService) pending() int                   { return s.pool.Pending() }
func (s *orderlyService) drain(done func())              { drainPool(s.consumer, s.pool, done) }

// consume is ConsumeRequest.run.
func (s *orderlyService) consume(task *sim.Task, q *processQueue) {
	node := s.consumer.client.node
	for began := node.Now(); task.Proceed() == nil && !q.dropped; {
		switch waiting := q.window.Items()[q.passed:]; {
		case len(waiting) == 0, slices.Contains(s.listening, q.messageQueue):
			q.scheduled = false
			return
		case !q.holdsLock():
			s.relock(q)
			return
		case node.Now()-began > longestTurn:
			s.later(q, shortestPause)
			return
		default:
			batch := slices.Clone(waiting[:min(len(waiting), s.consumer.settings.ConsumeMessageBatchMaxSize)])
			if !s.deliver(node.NewThread(task, batch[0].record.Key), q, batch) {
				return
			}
		}
	}
}

// relock is tryLockLaterAndReconsume.
func (s *orderlyService) relock(q *processQueue) {
	s.consumer.client.node.World.Disturb(0)
	s.consumer.lock(q.broker, []store.QueueID{q.QueueID}, func(granted []store.QueueID, _ error) {
		if len(granted) == 0 {
			s.later(q, relockPause)
			return
		}
		q.renewed()
		s.later(q, shortestPause)
	})
}

// deliver reports whether the queue goes on with its next batch.
func (s *orderlyService) deliver(t *world.Thread, q *processQueue, batch []*delivery) bool {
	c := s.consumer
	s.listening, q.listening = append(s.listening, q.messageQueue), true
	r := c.listen(t, batch)
	if t.Proceed() != nil {
		return false
	}
	s.listening, q.listening = slices.DeleteFunc(s.listening, func(mq messageQueue) bool { return mq == q.messageQueue }), false
	switch {
	case q.dropped:
		q.passed += r.accepted // but only an empty pull can still move the offset
		s.handOver(q)
		return false
	case r.err != nil && c.client.Profile.Panics:
		c.abandon(t, batch[0], history.AbandonedInPanic)
		return false
	case r.answer == history.Retry && c.client.Profile.Ordering.IgnoresRetryLater:
		for _, d := range batch {
			c.abandon(t, d, history.AbandonedRetryLater)
		}
		q.passed += len(batch)
		return true
	case r.answer != history.Ack && s.retries(t, batch):
		s.later(q, s.pause(r.suspend, batch[0]))
		return false
	}
	for done := q.passed + len(batch); done > 0 && !q.dropped; done-- {
		q.acknowledge(q.window.Items()[0])
	}
	q.passed = 0
	return true
}

// handOver follows the last call of the listener for a queue that was dropped meanwhile.
func (s *orderlyService) handOver(old *processQueue) {
	if old.leaving && s.consumer.client.node.Now() <= old.awaitedUntil {
		old.release()
	}
	if i := slices.IndexFunc(s.consumer.queues, func(q *processQueue) bool { return q.messageQueue == old.messageQueue && !q.dropped }); i >= 0 {
		s.schedule(s.consumer.queues[i])
	}
}

// retries is checkReconsumeTimes. It reports false once the whole batch has gone to the dead-letter queue.
func (s *orderlyService) retries(t *world.Thread, batch []*delivery) (again bool) {
	for _, d := range batch {
		if t.Key = d.record.Key; !s.deadLetter(t, d) {
			d.reconsumes++
			again = true
		}
	}
	return again
}

func (s *orderlyService) deadLetter(t *world.Thread, d *delivery) bool {
	c := s.consumer
	if c.client.Profile.Ordering.SendsBackAsDead {
		return int(d.reconsumes) > c.settings.MaxRetries() && c.sendBack(t, d, -1)
	}
	return int(d.reconsumes) >= c.settings.MaxRetries() && c.resend(t, d)
}

func (s *orderlyService) pause(asked time.Duration, first *delivery) time.Duration {
	c := s.consumer
	switch {
	case !c.client.Profile.Ordering.PausesOnlyIfAsked:
		return min(max(cmp.Or(asked, c.settings.SuspendCurrentQueueTimeMillis.Duration()), shortestPause), longestPause)
	case asked == 0 && first.reconsumes > spins && c.settings.MaxRetries() == settings.Unlimited:
		return time.Second
	}
	return max(asked, time.Millisecond)
}
