package broker

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/remoting"
	"github.com/rmqsim/rmqsim/model/store"
	"github.com/rmqsim/rmqsim/sim"
)

// Subscription is a consumer group's topic and tags. Every group also reads its
// retry topic, whole.
type Subscription struct {
	Group      history.Name
	Topic      history.Name
	RetryTopic history.Name
	Tags       []string // nil for all
}

// Wants reports whether r passes the filter. The real broker compares hash codes
// and the client the text, which together come to this.
func (s *Subscription) Wants(r *store.Record) bool {
	return s.Tags == nil || r.Queue.Topic == s.RetryTopic || slices.Contains(s.Tags, r.Tag)
}

// consumerGroup is ConsumerGroupInfo. It exists while it has a member.
type consumerGroup struct {
	*Subscription
	members []*Channel
}

func (b *Broker) group(name history.Name) *consumerGroup {
	for _, g := range b.clients.groups {
		if g.Group == name {
			return g
		}
	}
	return nil
}

func (b *Broker) join(c *Channel, subscription *Subscription) {
	b.ensureTopic(subscription.RetryTopic, 1)
	g := b.group(subscription.Group)
	if g == nil {
		g = &consumerGroup{Subscription: subscription}
		b.clients.groups = append(b.clients.groups, g)
	}
	if !slices.Contains(g.members, c) {
		g.members = append(g.members, c)
		g.notify()
	}
}

func (b *Broker) leave(c *Channel, group history.Name) {
	g := b.group(group)
	g.members = slices.DeleteFunc(g.members, func(member *Channel) bool { return member == c })
	g.notify()
	if len(g.members) == 0 {
		b.clients.groups = slices.DeleteFunc(b.clients.groups, func(other *consumerGroup) bool { return other == g })
	}
}

func (g *consumerGroup) notify() {
	for _, member := range g.members {
		member.conn.Send(sim.Func(member.last.Client.MembersChanged))
	}
}

// Members lists the group's clients, in order.
func (c *Channel) Members(group history.Name, reply remoting.Reply[[]ClientID]) {
	g := c.broker.group(group)
	if g == nil {
		reply.Refuse(ErrSystem)
		return
	}
	ids := make([]ClientID, len(g.members))
	for i, member := range g.members {
		ids[i] = member.last.ID
	}
	slices.Sort(ids)
	reply.Answer(ids)
}
