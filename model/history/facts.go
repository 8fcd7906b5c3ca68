package history

import (
	"slices"
	"strings"
	"time"
)

// The actors of fixed names. A service's instances are "orders/1", "orders/2"... Several
// brokers or NameServers have the names that the Facts list.
const (
	Broker      = "broker"
	NameServer  = "namesrv"
	Controller  = "controller"
	MySQL       = "mysql"
	RedisServer = "redis"
	Remote      = "remote" // whatever the application reaches with a remote call
)

// Prefixes of the topics that the broker keeps for each consumer group.
const (
	RetryPrefix      = "%RETRY%"
	DeadLetterPrefix = "%DLQ%"
)

// DiscardTopic has the halves that the broker gave up on.
const DiscardTopic = "TRANS_CHECK_MAX_TIME_TOPIC"

// IsParking reports whether a topic is that one, or a group's dead-letter queue.
func IsParking(topic string) bool {
	return topic == DiscardTopic || strings.HasPrefix(topic, DeadLetterPrefix)
}

// Facts is what a reader must know of a run's configuration to judge and explain it.
type Facts struct {
	Version       string   // of RocketMQ
	Client        string   // "java" or "go"
	Brokers       []string // of all Groups
	Groups        []BrokerGroup
	NameServers   []string
	Controlled    bool     // a controller chooses the masters
	Databases     []string // those that services connect to
	Instances     []Instance
	Producers     []Producer
	Subscriptions []Subscription
	DelayLevels   []time.Duration // level n is at index n-1
	CheckTimeout  time.Duration   // transactionTimeOut
	CheckInterval time.Duration   // transactionCheckInterval
	CheckMax      int             // transactionCheckMax
	SyncFlush     bool
	IgnoresTimers bool          // the broker has none
	RefusesTimers bool          // timerWheelEnable is off
	LongestTimer  time.Duration // timerMaxDelaySec, if that is known
	// Guest says that the application is not a script, so that only its calls have lines, and not its answers.
	Guest bool
}

// MySQLFor is the actor that serves a database. One without a name has MySQL itself.
func MySQLFor(database string) string {
	if database == "" {
		return MySQL
	}
	return MySQL + "/" + database
}

// IsMySQL reports whether the actor of that name is MySQL, or serves one database.
func IsMySQL(actor string) bool { return actor == MySQL || strings.HasPrefix(actor, MySQL+"/") }

// MySQLOf is the actor that gets the statements of the one of that name.
func (f *Facts) MySQLOf(actor string) string {
	for _, instance := range f.Instances {
		if instance.Name == actor {
			return MySQLFor(instance.Database)
		}
	}
	return MySQL
}

// Serves reports whether a fault on the first actor reaches the database of the second.
func (f *Facts) Serves(server, client string) bool {
	return server == MySQL || server == f.MySQLOf(client)
}

// Instance is one process of a service.
type Instance struct {
	Name     string
	Service  string
	Database string // may be empty
}

// Producer is a producer group of a service.
type Producer struct {
	Service string
	Group   string
	Topic   string
	// RegistersAtStart says that the broker hears of it even if it never sends.
	RegistersAtStart bool
	CannotDeclare    bool   // its client has no way to name its topics at start
	CheckFunc        string // the name of its listener's check, if that is known
}

// Subscription is a consumer group's interest in a topic, and what is checked of it.
type Subscription struct {
	Service    string
	Group      string
	Topic      string
	Tags       string // "" or "*" for all
	TagsAt     Note   // their line, if a scenario file has them
	MaxRetries int
	// RetryLevel is delayLevelWhenNextConsume: 0 for the rising schedule.
	RetryLevel int
	ChecksOwed bool
	Effects    EffectSource
	// EffectsFunc names the function that counts them, which groups may share.
	EffectsFunc string
	// EffectNames has, among other texts, the names that its listener may record.
	EffectNames []string

	Orderly   bool
	Suspend   time.Duration // between an orderly listener's retries
	Broadcast bool
	Batches   bool   // its listener may be given several messages at once
	ClientID  string // if all its instances have the same
	Mends     bool   // it reads parked messages, and those that it accepts no longer count as parked
}

// Takes reports whether the subscription wants a message with that tag.
func (s *Subscription) Takes(tag string) bool {
	for listed := range strings.SplitSeq(s.Tags, "||") {
		if listed = strings.TrimSpace(listed); listed == tag || listed == "" || listed == "*" {
			return true
		}
	}
	return false
}

// EffectSource says how a subscription's effects are counted.
type EffectSource uint8

const (
	// EffectsOff means that they are not.
	EffectsOff EffectSource = iota
	// EffectsAsked means by the FinalEffects events.
	EffectsAsked
	// EffectsRecorded means by the Effect events.
	EffectsRecorded
)

// Broadcasts reports whether each member of a consumer group gets every message.
func (f *Facts) Broadcasts(group string) bool {
	return slices.ContainsFunc(f.Subscriptions, func(s Subscription) bool { return s.Broadcast && s.Group == group })
}

// IsOrderly reports whether a consumer group takes each queue in order.
func (f *Facts) IsOrderly(group string) bool {
	return slices.ContainsFunc(f.Subscriptions, func(s Subscription) bool { return s.Orderly && s.Group == group })
}
