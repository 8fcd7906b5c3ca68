package broker

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/store"
)

// This file is RebalanceLockManager. Its locks are in memory, and outlive their owners'
// connections. No pull and no offset is tested against them.

// lockLife is how long a lock lasts from its last renewal.
const lockLife = time.Minute

type queueLock struct {
	position
	owner   ClientID
	renewed time.Duration
}

// Lock takes or renews each queue that no other client holds, and answers with those.
func (c *Channel) Lock(group history.Name, client ClientID, queues []store.QueueID, reply remoting.Reply[[]store.QueueID]) {
	b := c.broker
	var granted []store.QueueID
	for _, queue := range queues {
		wanted := queueLock{position{group, queue}, client, b.expiryClock()}
		switch i := slices.IndexFunc(b.locks, func(l queueLock) bool { return l.position == wanted.position }); {
		case i < 0:
			b.locks = append(b.locks, wanted)
		case b.locks[i].owner == client || b.hasLapsed(b.locks[i]):
			b.locks[i] = wanted
		default:
			continue
		}
		granted = append(granted, queue)
	}
	reply.Answer(granted)
}

func (b *Broker) hasLapsed(l queueLock) bool { return b.expiryClock()-l.renewed > lockLife }

func (b *Broker) holdsLock(group history.Name) bool {
	return slices.ContainsFunc(b.locks, func(l queueLock) bool { return l.group == group && !b.hasLapsed(l) })
}

// Unlock frees a queue, if that client holds it.
func (c *Channel) Unlock(group history.Name, client ClientID, queue store.QueueID) {
	c.broker.locks = slices.DeleteFunc(c.broker.locks, func(l queueLock) bool { return l.position == position{group, queue} && l.owner == client })
}
