package broker

import (
	"slices"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/namesrv"
	"github.com/rmqsim/rmqsim/model/rocketmq/remoting"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

// DefaultTopic lends its route to topics that a send will create.
const DefaultTopic = "TBW102"

// AutoQueues is how many queues a client asks for in a topic that its send creates.
const AutoQueues = 4

const (
	firstRegistration  = 10 * time.Second
	registrationPeriod = 30 * time.Second
)

func (b *Broker) startRegistration() {
	b.nameServer = remoting.NewLink(b.node, b.NameServer, &settings.ClientTraits{}) // it makes no call that waits
	if name := b.node.Intern(DefaultTopic); b.Settings.AutoCreateTopicEnable && b.queueCount(name) == 0 {
		b.Disk.Topics = append(b.Disk.Topics, namesrv.Topic{Name: name, Queues: b.Settings.DefaultTopicQueueNums})
	}
	b.register()
	b.node.Every(firstRegistration, registrationPeriod, b.register)
}

func (b *Broker) register() {
	topics := b.Disk.Topics
	b.nameServer.Tell(func(c *namesrv.Channel) { c.Register(b.node.Name, topics) })
}

// queueCount is 0 for a topic that does not exist.
func (b *Broker) queueCount(topic history.Name) int {
	if i := slices.IndexFunc(b.Disk.Topics, func(t namesrv.Topic) bool { return t.Name == topic }); i >= 0 {
		return b.Disk.Topics[i].Queues
	}
	return 0
}

// ensureTopic creates a topic if it is missing, and tells the NameServer at once.
func (b *Broker) ensureTopic(topic history.Name, queues int) {
	if b.queueCount(topic) == 0 {
		b.Disk.Topics = append(b.Disk.Topics, namesrv.Topic{Name: topic, Queues: queues})
		b.node.World.Disturb(0)
		b.register()
	}
}
