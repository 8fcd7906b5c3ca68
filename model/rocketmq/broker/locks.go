package broker

import (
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
	owner   ClientID
	renewed time.Duration
}

// Lock takes or renews each queue that no other client holds, and answers with those.
func (c *Channel) Lock(group history.Name, client ClientID, queues []store.QueueID, reply remoting.Reply[[]store.QueueID]) {
	b := c.broker
	if b.locks == nil {
		b.locks = map[position]queueLock{}
	}
	var granted []store.QueueID
	for _, queue := range queues {
		at := position{group, queue}
		if lock, held := b.locks[at]; !held || lock.owner == client || b.expiryClock()-lock.renewed > lockLife {
			b.locks[at], granted = queueLock{client, b.expiryClock()}, append(granted, queue)
		}
	}
	reply.Answer(granted)
}

func (b *Broker) holdsLock(group history.Name) bool {
	for at, lock := range b.locks {
		if at.group == group && b.expiryClock()-lock.renewed <= lockLife {
			return true
		}
	}
	return false
}

// Unlock frees a queue, if that client holds it.
func (c *Channel) Unlock(group history.Name, client ClientID, queue store.QueueID) {
	if at := (position{group, queue}); c.broker.locks[at].owner == client {
		delete(c.broker.locks, at)
	}
}
