// Package app is the contract between an application and the world that it runs
// in. A Spec says what is deployed, an Application is the user's code, and a
// Thread is all that this code can do. Scripts and Go code both fit Application;
// the simulated cluster and the real stack both fit Thread.
package app

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

// Spec is a deployment and its workload. It is valid, has its defaults filled in,
// and is shared, unchanged, by all workers.
type Spec struct {
	Profile settings.Profile // the broker, and the client of services that name none
	Broker  settings.Broker  // with a Cluster, that of its first master
	// Cluster is nil for one broker and one NameServer. Read it with Layout.
	Cluster    *settings.Layout `json:",omitempty"`
	Date       time.Time        // what the calendar says at virtual time 0
	Schema     *mysql.Schema
	Services   []Service
	Workload   []Load
	Invariants []string      // their names
	Settle     time.Duration // how long after the last fault pending work may take
	Uses       Dependencies
	// OldTopics have been in use for so long that their first messages have left the broker's
	// memory. Only there does consumeFromWhere decide where a new group begins.
	OldTopics []string `json:",omitempty"`
	// Background is the mean time between two steps that nobody asked for, such as
	// runs of a job. It is zero if there are none.
	Background time.Duration `json:"-"`
	// GuestPolls says that a guest has tickers of its own, which the simulation cannot slow.
	GuestPolls bool `json:"-"`
}

// Layout is RocketMQ's machines.
func (s *Spec) Layout() *settings.Layout {
	if s.Cluster == nil {
		return settings.Alone(s.Profile.Version, s.Broker)
	}
	return s.Cluster
}

// EditBrokers changes the settings of every broker. Copies of s keep theirs.
func (s *Spec) EditBrokers(edit func(*settings.Broker)) {
	if edit(&s.Broker); s.Cluster != nil {
		s.Cluster = s.Cluster.With(edit)
	}
}

// Dependencies says what an application may reach besides MySQL and the broker,
// so that no fault is spent on the rest.
type Dependencies struct {
	Redis, Calls, Replica bool
	Immunity              bool // it may set ImmunityProperty
	Timers                bool `json:"-"` // it may send a timer message
}

// Defaults of a Spec.
const (
	DefaultSettle    = 6 * time.Hour
	DefaultLoadStart = 2 * time.Second
	// TopicQueues is how many queues a topic has.
	TopicQueues = 4
)

// DefaultDate is later than the rows of a dump and the epoch of a snowflake id, and earlier than the end of TIMESTAMP.
var DefaultDate = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// Service is a program that runs as one or more processes.
type Service struct {
	Name      string
	Instances int
	// Database is the one that it connects to. With none, it sees all as one.
	Database string `json:",omitempty"`
	// Profile has the service's own client, or is nil. Read it with Spec.ProfileOf.
	Profile   *settings.Profile `json:",omitempty"`
	Producers []Producer        // in the order that they are made, which is before the consumers
	Consumers []Consumer
	Jobs      []Job
	HasStart  bool // Instance.Start is called at each boot, once the clients are started
	// Standby says that it does not run until a deploy puts it in the place of another.
	Standby bool `json:",omitzero"`
	// StartsAt is when its instances first boot.
	StartsAt time.Duration `json:",omitzero"`
	// StartsClients has Instance.Start called first, to start the clients itself.
	StartsClients bool `json:"-"`
}

// ProfileOf is how the clients of a service behave.
func (s *Spec) ProfileOf(service *Service) *settings.Profile {
	return cmp.Or(service.Profile, &s.Profile)
}

// HasGuests reports whether the application runs outside the simulation, as Go code does.
func (s *Spec) HasGuests() bool {
	return slices.ContainsFunc(s.Services, func(service Service) bool { return service.StartsClients })
}

// ServiceIndex is that of the service of that name, or -1.
func (s *Spec) ServiceIndex(name string) int {
	return slices.IndexFunc(s.Services, func(s Service) bool { return s.Name == name })
}

// MySQLOf is the machine that the service of that name connects to.
func (s *Spec) MySQLOf(service string) string {
	return history.MySQLFor(s.Services[s.ServiceIndex(service)].Database)
}

// Databases lists, once each, those that services connect to.
func (s *Spec) Databases() (names []string) {
	for i := range s.Services {
		if name := s.Services[i].Database; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// InstanceName is the name of instance i, counted from 0.
func (s *Service) InstanceName(i int) string { return s.Name + "/" + strconv.Itoa(i+1) }

// Producer is a producer that each instance of a service has.
type Producer struct {
	Group         string
	Topic         string
	Transactional bool
	Lazy          bool // made at its first send, not at boot
	LateListener  bool `json:",omitempty"` // it is given its listener at its first send
	DeclaresTopic bool
	InstanceName  string `json:",omitempty"` // those of a process with the same one share a client
	Settings      settings.Producer
	Place         Place  `json:"-"`
	CheckFunc     string `json:"-"` // that of a history.Producer
}

// Client names the client that it uses within its process.
func (p *Producer) Client(profile *settings.Profile) string {
	return clientOf(profile, p.InstanceName, "producer ", p.Group)
}

// Client names the client that it uses within its process.
func (c *Consumer) Client(profile *settings.Profile) string {
	return clientOf(profile, c.InstanceName, "consumer ", c.Group)
}

func clientOf(profile *settings.Profile, instanceName, role, group string) string {
	if instanceName == "" && profile.ClientForEach {
		return role + group
	}
	return instanceName
}

// Place says whether a producer was the first to be made on its client. In the Go
// client, checks reach no other.
type Place uint8

// The places.
const (
	AsStarted Place = iota // the process starts what it makes at once
	First
	Later
)

// Consumer is a push consumer that each instance of a service has.
type Consumer struct {
	Group        string
	Topic        string
	Tags         string // "" or "*" for all, or tags joined by "||"
	InstanceName string `json:",omitempty"`
	ChecksOwed   bool
	Effects      history.EffectSource
	Settings     settings.Consumer
	Keys         KeySource `json:",omitzero"`
	MayIdle      bool      `json:",omitzero"` // it need not be owed or given anything
	// ClientID, if set, is its id in every process: a fixed instance name at one IP address.
	ClientID string `json:",omitempty"`
	// Mends says of a reader of parked messages that one which it has accepted is no longer parked.
	Mends bool `json:",omitzero"`
	// EffectsFunc, EffectNames and TagsAt are those of a history.Subscription.
	EffectsFunc string       `json:"-"`
	EffectNames []string     `json:"-"`
	TagsAt      history.Note `json:"-"`
}

// KeySource says which keys are judged for a consumer, besides those that were requested or sent.
type KeySource uint8

// The sources of keys.
const (
	KeysStored KeySource = iota // the other values of the columns that hold those
	KeysListed                  // the same, and what Application.Keys lists
	KeysOff                     // none
)

// Job runs on each instance, Every after its boot and after each run ends.
type Job struct {
	Name    string
	Every   time.Duration
	MayFail bool `json:",omitzero"` // even with no fault
}

// Load is a stream of requests: key i arrives at Start + i*Every, at the next
// instance of the service that is up.
type Load struct {
	Service int // an index into Spec.Services
	Keys    []string
	Start   time.Duration
	Every   time.Duration
	MayFail bool `json:",omitzero"` // most of its requests, even with no fault
	Exact   bool `json:",omitzero"` // the search leaves its times alone
}

// At is when request i arrives.
func (l *Load) At(i int) time.Duration { return l.Start + time.Duration(i)*l.Every }

// LastRequest is when the workload's last request arrives.
func (s *Spec) LastRequest() time.Duration {
	var last time.Duration
	for i := range s.Workload {
		last = max(last, s.Workload[i].At(len(s.Workload[i].Keys)-1))
	}
	return last
}

// Requests is how many the workload has.
func (s *Spec) Requests() (count int) {
	for i := range s.Workload {
		count += len(s.Workload[i].Keys)
	}
	return count
}

// Judged is one consumer for each group and topic. If several services have it, the
// first one's ground truth stands for all.
func (s *Spec) Judged() (all []Judged) {
	for i := range s.Services {
		for j := range s.Services[i].Consumers {
			c := &s.Services[i].Consumers[j]
			if !slices.ContainsFunc(all, func(other Judged) bool { return other.Group == c.Group && other.Topic == c.Topic }) {
				all = append(all, Judged{c, i, j})
			}
		}
	}
	return all
}

// Judged is a consumer, and its indexes in a Spec.
type Judged struct {
	*Consumer
	Service, Index int
}

// Facts is what the history of a run of s says about its configuration.
func (s *Spec) Facts() history.Facts {
	levels, err := s.Broker.DelayLevels()
	if err != nil {
		panic("app: the spec was not validated: " + err.Error())
	}
	facts := history.Facts{
		Version:       string(s.Profile.Version),
		Client:        string(s.Profile.Client),
		Databases:     s.Databases(),
		DelayLevels:   levels,
		CheckTimeout:  s.Broker.TransactionTimeOut.Duration(),
		CheckInterval: s.Broker.TransactionCheckInterval.Duration(),
		CheckMax:      s.Broker.TransactionCheckMax,
		SyncFlush:     s.Broker.FlushDiskType == settings.SyncFlush,
		IgnoresTimers: !s.Profile.HasTimers,
		RefusesTimers: !s.Broker.TimerWheelEnable,
		LongestTimer:  time.Duration(s.Broker.TimerMaxDelaySec) * time.Second,
	}
	s.describeLayout(&facts)
	for i := range s.Services {
		s.describe(&s.Services[i], &facts)
	}
	return facts
}

func (s *Spec) describeLayout(facts *history.Facts) {
	layout := s.Layout()
	facts.Brokers, facts.NameServers = layout.Brokers(), layout.NameServers
	facts.Controlled = layout.Failover == settings.ControllerFailover
	brokers := facts.Brokers
	for _, g := range layout.Groups {
		master := &g.Replicas[0].Settings
		facts.Groups = append(facts.Groups, history.BrokerGroup{
			Name: g.Name, Brokers: brokers[:len(g.Replicas)], Acks: master.Acks(&s.Profile.BrokerTraits),
			AllAck: master.AllAckInSyncStateSet, MinInSync: master.MinInSyncReplicas,
		})
		brokers = brokers[len(g.Replicas):]
	}
}

func (s *Spec) describe(service *Service, facts *history.Facts) {
	for i := range service.Instances {
		facts.Instances = append(facts.Instances, history.Instance{Name: service.InstanceName(i), Service: service.Name, Database: service.Database})
	}
	profile := s.ProfileOf(service)
	for _, p := range service.Producers {
		findsBroker := profile.PollsDefaultTopic && s.Broker.AutoCreateTopicEnable ||
			slices.ContainsFunc(service.Consumers, func(c Consumer) bool { return c.Client(profile) == p.Client(profile) })
		facts.Producers = append(facts.Producers, history.Producer{
			Service: service.Name, Group: p.Group, Topic: p.Topic, CannotDeclare: !profile.DeclaresTopics, CheckFunc: p.CheckFunc,
			RegistersAtStart: !p.Lazy && (findsBroker || p.DeclaresTopic && profile.DeclaresTopics),
		})
	}
	for _, c := range service.Consumers {
		facts.Subscriptions = append(facts.Subscriptions, history.Subscription{
			Service: service.Name, Group: c.Group, Topic: c.Topic, Tags: c.Tags, TagsAt: c.TagsAt,
			MaxRetries: c.Settings.MaxRetries(), RetryLevel: c.Settings.DelayLevelWhenNextConsume,
			ChecksOwed: c.ChecksOwed, Effects: c.Effects, EffectsFunc: c.EffectsFunc, EffectNames: c.EffectNames,
			Orderly: c.Settings.Orderly, Suspend: c.Settings.SuspendCurrentQueueTimeMillis.Duration(), Broadcast: c.Settings.Broadcasts(),
			ClientID: c.ClientID, Mends: c.Mends, Batches: c.Settings.ConsumeMessageBatchMaxSize > 1,
		})
	}
}
