package client

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/broker"
)

const (
	rebalancePeriod = 20 * time.Second
	rebalancePace   = time.Second
)

// rebalancer is RebalanceService. Each client decides alone which queues are
// its own, from the route and the broker's list of the group's members.
type rebalancer struct {
	client *Client
	run    func()        // pass, bound once
	last   time.Duration // by the awake clock, as is due
	due    time.Duration // zero if no pass is scheduled

	lookups int  // of routes, for which the pass is waiting
	woken   bool // meanwhile
}

// wake asks for a pass as soon as the client allows.
func (r *rebalancer) wake() {
	r.client.node.World.Disturb(0)
	switch {
	case r.lookups > 0:
		r.woken = true
	case r.client.Profile.PacesRebalance:
		r.schedule(max(r.last+rebalancePace-r.client.node.Awake(), 0))
	default:
		r.schedule(0)
	}
}

// lookUp fetches a route too late for this pass. The thread waits for it, so a
// wake that comes meanwhile gives another pass, which has the route.
func (r *rebalancer) lookUp(missing *route) {
	r.lookups++
	r.client.fetchRoutes([]*route{missing}, func(error) {
		if r.lookups--; r.lookups == 0 && r.woken {
			r.woken = false
			r.wake()
		}
	})
}

// unbalanced says that a pass could not take its share.
func (r *rebalancer) unbalanced() {
	if r.client.Profile.PacesRebalance {
		r.schedule(rebalancePace)
	}
}

// blocked says that a pass has waited so long for a listener. Its period is counted from its end.
func (r *rebalancer) blocked(d time.Duration) {
	if due := r.due; due >= r.last+rebalancePeriod {
		r.due = 0
		r.schedule(due + d - r.client.node.Awake())
	}
}

func (r *rebalancer) schedule(after time.Duration) {
	node := r.client.node
	if due := node.Awake() + after; r.due == 0 || due < r.due {
		r.due = due
		node.Chore(after, r.run)
	}
}

func (r *rebalancer) pass() {
	now := r.client.node.Awake()
	if now < r.due {
		return // an earlier pass took its place
	}
	r.last, r.due = now, 0
	r.schedule(rebalancePeriod)
	for _, consumer := range r.client.consumers {
		for _, route := range consumer.routes {
			consumer.rebalance(route)
		}
	}
}

// rebalance is RebalanceImpl.rebalanceByTopic. It asks any one group for the
// members. Without the route or that list nothing changes.
func (c *Consumer) rebalance(r *route) {
	queues := r.queues
	if len(queues) == 0 {
		if c.client.Profile.RebalanceFindsRoutes {
			c.client.rebalancer.lookUp(r)
		}
		return
	}
	if c.Broadcast {
		c.assign(r.topic, queues)
		return
	}
	asked := r.shares[c.client.anyOf(len(r.shares))]
	to := c.client.group(asked.Broker).link(readerOf(asked.Replicas))
	r.memberCalls.Ask(to.Link, callTimeout, c.listMembers, func(members []broker.ClientID, err error) {
		if err == nil && !c.stopped {
			c.assign(r.topic, share(queues, slices.Index(members, c.client.member), len(members)))
		}
	})
}

// share is AllocateMessageQueueAveragely: a block of the queues for member i of n. Members
// with one id all take the block of the first.
func share(queues []messageQueue, i, n int) []messageQueue {
	if i < 0 {
		return nil
	}
	each, extra := len(queues)/n, len(queues)%n
	return queues[i*each+min(i, extra) : (i+1)*each+min(i+1, extra)]
}

func (c *Consumer) assign(topic history.Name, mine []messageQueue) {
	changed := false
	if c.locks() {
		c.releaseLeaving(topic)
	}
	lost := func(q *processQueue) bool {
		return q.Topic == topic && !q.leaving && !slices.Contains(mine, q.messageQueue)
	}
	for i := slices.IndexFunc(c.queues, lost); i >= 0; i = slices.IndexFunc(c.queues, lost) {
		c.queues[i].leave()
		changed = true
	}
	for _, mq := range mine {
		if !slices.ContainsFunc(c.queues, func(q *processQueue) bool { return q.messageQueue == mq }) {
			c.take(mq)
			changed = changed || !c.locks() // it may be refused
		}
	}
	if changed {
		c.client.node.Record(history.Event{Kind: history.Assigned, Group: c.Group, Topic: topic}.WithCount(len(mine)))
	}
}
