package client

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
)

// This file is the locking of RebalanceImpl and RebalancePushImpl, by which an orderly
// group tries to give each queue one owner at a time.

const (
	firstRenewal  = time.Second
	renewalPeriod = 20 * time.Second
	// lockTrusted is how long after its last renewal the client goes on consuming.
	lockTrusted = 30 * time.Second
	lockTimeout = time.Second
	unlockDelay = 20 * time.Second
)

func (c *Consumer) locks() bool { return c.settings.Orderly && !c.Broadcast }

// lockClock is the time of day, less the calm stretches whose renewals were skipped.
func (c *Consumer) lockClock() time.Duration { return c.client.node.Awake() + c.client.node.Host.Skew }

// lock asks a group's master for queues, and tells done which it got.
func (c *Consumer) lock(group *brokerGroup, queues []store.QueueID, done func([]store.QueueID, error)) {
	master := group.master()
	if master == nil {
		done(nil, errNoMaster)
		return
	}
	remoting.Ask(master.Link, lockTimeout, func(channel *broker.Channel, reply remoting.Reply[[]store.QueueID]) {
		channel.Lock(c.Group, c.client.member, queues, reply)
	}, done)
}

// acquire locks a new queue, and only then reads its offset.
func (q *processQueue) acquire() {
	c := q.consumer
	c.lock(q.broker, []store.QueueID{q.QueueID}, func(granted []store.QueueID, _ error) {
		switch {
		case q.dropped:
		case len(granted) == 0:
			q.giveUp()
			c.client.node.World.Disturb(0) // the other's lock must get to expire
			c.client.rebalancer.unbalanced()
		default:
			q.acquired, q.locked, q.lockedAt = true, true, c.lockClock()
			q.record(history.Event{Kind: history.Locked})
			q.queryOffset()
		}
	})
}

// holdsLock is tested before each batch, and never during one.
func (q *processQueue) holdsLock() bool {
	return !q.consumer.locks() || q.locked && q.consumer.lockClock()-q.lockedAt <= lockTrusted
}

func (q *processQueue) renewed() {
	if q.locked, q.lockedAt = true, q.consumer.lockClock(); q.throttled {
		q.pull()
	}
}

// renewLocks is RebalanceImpl.lockAll.
func (c *Consumer) renewLocks() {
	traits := &c.client.Profile.Ordering
	for _, group := range c.client.brokers {
		var own []*processQueue
		var ids []store.QueueID
		for _, q := range c.queues {
			if q.broker == group && q.acquired && (!q.dropped || !traits.UnlocksByForce) {
				own, ids = append(own, q), append(ids, q.QueueID)
			}
		}
		if own == nil {
			continue
		}
		c.lock(group, ids, func(granted []store.QueueID, err error) {
			for _, q := range own {
				if slices.Contains(granted, q.QueueID) {
					q.renewed()
				} else if err == nil || traits.UnlockedByError {
					q.locked = false
				}
			}
		})
	}
}

// leave is removeUnnecessaryMessageQueue, for a queue that a rebalance has given to another member.
func (q *processQueue) leave() {
	if c := q.consumer; !c.locks() || c.client.Profile.Ordering.AwaitsListener == 0 {
		q.giveUp()
		return
	}
	q.dropped, q.leaving = true, true
	q.tryRelease()
}

// releaseLeaving tries again for the queues whose listeners were still running at the last rebalance.
func (c *Consumer) releaseLeaving(topic history.Name) {
	for _, q := range slices.Clone(c.queues) {
		if q.leaving && q.Topic == topic {
			q.tryRelease()
		}
	}
}

func (q *processQueue) tryRelease() {
	c := q.consumer
	traits := &c.client.Profile.Ordering
	if !q.listening || traits.UnlocksByForce && c.lockClock()-q.lockedAt > unlockDelay {
		q.release()
		return
	}
	q.sendOffset()
	q.awaitedUntil = c.client.node.Now() + traits.AwaitsListener
	c.client.rebalancer.blocked(traits.AwaitsListener)
}

func (q *processQueue) release() {
	client := q.consumer.client
	q.leaving = false
	if q.giveUp(); client.Profile.Ordering.DelaysUnlock && q.count > q.passed {
		client.node.After(unlockDelay, q.unlock)
	} else {
		q.unlock()
	}
}

func (q *processQueue) unlock() {
	c := q.consumer
	if master := q.broker.master(); master != nil {
		master.Tell(func(channel *broker.Channel) { channel.Unlock(c.Group, c.client.member, q.QueueID) })
	}
}

// unlockAll is part of a clean stop, whether or not listeners are still running.
func (c *Consumer) unlockAll() {
	for i := 0; c.locks() && i < len(c.queues); i++ {
		c.queues[i].unlock()
	}
}
