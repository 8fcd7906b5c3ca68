package scenarios

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rmqsim/rmqsim/hosts/script"
	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios/config"
	"github.com/rmqsim/rmqsim/scenarios/document"
)

// Limits on a deployment.
const (
	maxServices  = 64
	maxInstances = 64
	maxParts     = 32 // a service's producers, its consumers, and its jobs
)

var (
	serviceName = regexp.MustCompile(`^[\p{L}\p{N}_-]+$`)
	// The rules of the client's Validators. A group's name is part of its retry topic's.
	topicName = regexp.MustCompile(`^[%|a-zA-Z0-9_-]{1,127}$`)
	groupName = regexp.MustCompile(`^[%|a-zA-Z0-9_-]{1,120}$`)

	systemActors = []string{history.Broker, history.NameServer, history.MySQL, history.RedisServer, history.Remote}
	systemTopics = []string{
		history.RetryPrefix, history.DeadLetterPrefix, "RMQ_SYS_", "rmq_sys_", "SCHEDULE_TOPIC_XXXX", history.DiscardTopic, "TBW102",
	}
)

func (l *loader) readServices() {
	n := l.root.Get("services")
	services := l.Entries(n)
	if len(services) == 0 || len(services) > maxServices {
		l.Fail(n, "services needs from 1 to the limit of %d services", maxServices)
		return
	}
	for _, service := range services {
		l.readService(service)
	}
	if l.Err == nil {
		l.readOldTopics()
		l.checkSubscriptions(services)
		l.spec.Background = meanJobInterval(l.spec.Services)
	}
}

// meanJobInterval is the time between two runs of any jobs, or zero if there are none.
func meanJobInterval(services []app.Service) time.Duration {
	var runs time.Duration // in the longest time
	for _, service := range services {
		for _, job := range service.Jobs {
			runs += time.Duration(service.Instances) * (document.Longest / job.Every)
		}
	}
	if runs == 0 {
		return 0
	}
	return document.Longest / runs
}

func (l *loader) readService(n *document.Node) {
	l.Only(n, "instances", "database", "client", "client_version", "producer", "producers", "consumer", "consumers", "start", "starts_at", "own_ip", "jobs")
	taken := slices.Concat(systemActors, l.serverNames())
	if !isName(serviceName, n.Key) || slices.Contains(taken, n.Key) {
		l.Fail(n, "a service cannot be named %q: use up to 64 letters, digits, - and _, and none of %s", n.Key, strings.Join(taken, ", "))
	}
	service := app.Service{Name: n.Key, Instances: l.Int(n.Get("instances"), 1, 1, maxInstances), Profile: l.readServiceProfile(n)}
	service.Database = l.Text(n.Get("database"), "")
	service.StartsAt = l.Duration(n.Get("starts_at"), 0, 0, document.Longest)
	bindings := script.ServiceBindings{Start: l.namedFunction(n.Get("start"), script.Routine)}
	service.HasStart = bindings.Start != ""
	for _, item := range l.clients(n, "producer") {
		l.readProducer(item, &service, &bindings)
	}
	for _, item := range l.clients(n, "consumer") {
		l.readConsumer(item, &service, &bindings)
	}
	l.fixClientIDs(n, &service)
	for _, item := range l.parts(n.Get("jobs")) {
		l.Only(item, "run", "every", "may_fail")
		service.Jobs = append(service.Jobs, app.Job{
			Name:    l.namedFunction(l.Need(item, "run"), script.Routine),
			Every:   l.Duration(l.Need(item, "every"), 0, time.Millisecond, document.Longest),
			MayFail: l.Bool(item.Get("may_fail"), false),
		})
	}
	if n.FromFlag() && len(service.Producers)+len(service.Consumers)+len(service.Jobs) == 0 && !service.HasStart {
		l.Fail(n, "there is no service %s%s", n.Key, prose.Suggest(n.Key, l.serviceNames()))
	}
	l.noticeSharedClient(&service)
	l.spec.Services = append(l.spec.Services, service)
	l.bindings.Services = append(l.bindings.Services, bindings)
}

func (l *loader) serviceNames() (names []string) {
	for _, service := range l.spec.Services {
		names = append(names, service.Name)
	}
	return names
}

// clients returns a service's producers or consumers, under either form of the key.
func (l *loader) clients(service *document.Node, singular string) []*document.Node {
	one, several := service.Get(singular), service.Get(singular+"s")
	if one == nil {
		return l.parts(several)
	}
	if several != nil {
		l.Fail(several, "a service has %s or %ss, not both", singular, singular)
	}
	return l.parts(one)
}

func (l *loader) parts(n *document.Node) []*document.Node {
	if len(n.Items()) > maxParts {
		l.Fail(n, "%s is over the limit of %d for a service", n.Key, maxParts)
		return nil
	}
	return n.Items()
}

func (l *loader) readProducer(n *document.Node, service *app.Service, bindings *script.ServiceBindings) {
	profile := l.spec.ProfileOf(service)
	p := app.Producer{Settings: settings.DefaultProducer(profile.Client)}
	readSettings(l, n, &p.Settings, profile, "group", "topic", "transactional", "lazy", "late_listener", "declares_topic", "instanceName", "execute", "check")
	p.Group, p.Topic = l.groupAndTopic(n, false)
	p.Transactional = l.Bool(n.Get("transactional"), true)
	p.Lazy = l.Bool(n.Get("lazy"), false)
	p.LateListener = l.Bool(n.Get("late_listener"), false)
	p.DeclaresTopic = l.Bool(n.Get("declares_topic"), false)
	p.InstanceName = l.Text(n.Get("instanceName"), "")
	noticeIgnored(l, *profile, p.Group, p.Settings, profile.ProducerInEffect(p.Settings))
	if slices.ContainsFunc(service.Producers, func(other app.Producer) bool { return other.Group == p.Group && other.InstanceName == p.InstanceName }) {
		l.Fail(n, "the producer group %s is in this service already, and the real client refuses a second with the same instanceName", p.Group)
	}
	if p.DeclaresTopic && !profile.DeclaresTopics {
		l.notice("declares_topic has no effect on %s: the %s client with RocketMQ %s cannot declare topics", p.Group, profile.Client, profile.ClientVersion)
	}
	listener := l.readListener(n, p.Transactional)
	p.CheckFunc = listener.Check
	service.Producers, bindings.Producers = append(service.Producers, p), append(bindings.Producers, listener)
}

func (l *loader) readListener(n *document.Node, transactional bool) script.ProducerBindings {
	if transactional {
		return script.ProducerBindings{Execute: l.function(n, "execute", script.Listener), Check: l.function(n, "check", script.Listener)}
	}
	if n.Get("execute") != nil || n.Get("check") != nil {
		l.Fail(n, "a producer that is not transactional has no execute or check")
	}
	return script.ProducerBindings{}
}

func (l *loader) groupAndTopic(n *document.Node, reads bool) (group, topic string) {
	group, topic = l.Text(l.Need(n, "group"), ""), l.Text(l.Need(n, "topic"), "")
	switch {
	case l.Err != nil:
	case !groupName.MatchString(group):
		l.Fail(n.Get("group"), "RocketMQ refuses the group %q: use up to 120 ASCII letters, digits, - and _", group)
	case !topicName.MatchString(topic):
		l.Fail(n.Get("topic"), "RocketMQ refuses the topic %q: use up to 127 ASCII letters, digits, - and _", topic)
	case reads && history.IsParking(topic):
	case slices.ContainsFunc(systemTopics, func(prefix string) bool { return strings.HasPrefix(topic, prefix) }):
		l.Fail(n.Get("topic"), "%s is one of the broker's own topics, of which a client can only read a dead-letter queue or %s", topic, history.DiscardTopic)
	}
	return group, topic
}

func (l *loader) readConsumer(n *document.Node, service *app.Service, bindings *script.ServiceBindings) {
	profile := l.spec.ProfileOf(service)
	c := app.Consumer{Settings: settings.DefaultConsumer(profile.Client)}
	readSettings(l, n, &c.Settings, profile, "group", "topic", "tags", "instanceName", "consume", "owed", "effects", "keys", "may_idle", "mends")
	c.Group, c.Topic = l.groupAndTopic(n, true)
	c.Tags, c.TagsAt = l.readTags(n.Get("tags")), l.placeOfTags(n.Get("tags"), c.Group+" "+c.Topic)
	c.InstanceName = l.Text(n.Get("instanceName"), "")
	inEffect := c.Settings
	inEffect.Common = profile.CommonInEffect(c.Settings.Common)
	noticeIgnored(l, *profile, c.Group, c.Settings, inEffect)
	functions := script.ConsumerBindings{Consume: l.function(n, "consume", script.ConsumeRole(&c, profile.HasAckIndex))}
	if history.IsParking(c.Topic) {
		l.readParkingReader(n, &c)
	} else {
		l.readGroundTruth(n, &c, &functions)
	}
	service.Consumers = append(service.Consumers, c)
	bindings.Consumers = append(bindings.Consumers, functions)
}

func (l *loader) readGroundTruth(n *document.Node, c *app.Consumer, functions *script.ConsumerBindings) {
	if mends := n.Get("mends"); mends != nil {
		l.Fail(mends, "mends is for a reader of a dead-letter queue or of %s", history.DiscardTopic)
	}
	if c.ChecksOwed = !n.Get("owed").Is("none"); c.ChecksOwed {
		if n.Get("owed") == nil && !l.program.Defines("owed") {
			l.Fail(n, `nothing says which keys %s should get: define owed(key), or write "owed: none" to go without the checks that need it`, c.Group)
		}
		functions.Owed = l.function(n, "owed", script.Owed)
	}
	switch effects := n.Get("effects"); {
	case effects.Is("none"):
	case effects != nil || l.program.Defines("effects"):
		c.Effects, functions.Effects = history.EffectsAsked, l.function(n, "effects", script.Effects)
	case l.program.Reaches(functions.Consume, "effect"):
		c.Effects = history.EffectsRecorded
	default:
		l.Fail(n, `nothing counts the effects of %s: define effects(key), call effect() in %s, or write "effects: none" to go without the checks that need them`, c.Group, functions.Consume)
	}
	switch keys := n.Get("keys"); {
	case keys.Is("none"):
		c.Keys = app.KeysOff
	case keys != nil || l.program.Spare("keys"):
		c.Keys, functions.Keys = app.KeysListed, l.function(n, "keys", script.Keys)
	}
	c.MayIdle = l.Bool(n.Get("may_idle"), false)
	c.EffectsFunc, c.EffectNames = functions.Effects, l.program.EffectNames(functions.Consume)
}

// readTags takes a list of tags or the client's "a || b", and returns "a||b".
func (l *loader) readTags(n *document.Node) string {
	var tags []string
	for _, item := range n.Items() {
		for tag := range strings.SplitSeq(l.Text(item, ""), "||") {
			tags = append(tags, strings.TrimSpace(tag))
		}
	}
	if slices.Contains(tags, "") || len(tags) > 1 && slices.Contains(tags, "*") {
		l.Fail(n, `tags needs "*" alone, or tags such as "paid || refunded"`)
	}
	return strings.Join(tags, "||")
}

// noticeIgnored reports settings that the real client does not follow.
func noticeIgnored[S config.Settings](l *loader, profile settings.Profile, group string, given, inEffect S) {
	if given == inEffect {
		return
	}
	fixed := config.List(&inEffect, profile)
	for i, setting := range config.List(&given, profile) {
		if setting != fixed[i] {
			l.notice("%s=%s has no effect on %s: the %s client always acts as with %s", setting.Key, setting.Value, group, profile.Client, fixed[i].Value)
		}
	}
}

// noticeSharedClient reports settings that lose to those of the client that is made first.
func (l *loader) noticeSharedClient(service *app.Service) {
	type client struct {
		group, instance string
		common          settings.Common
	}
	profile := l.spec.ProfileOf(service)
	var eager, lazy []client
	for _, p := range service.Producers {
		if c := (client{p.Group, p.Client(profile), p.Settings.Common}); p.Lazy {
			lazy = append(lazy, c)
		} else {
			eager = append(eager, c)
		}
	}
	for _, c := range service.Consumers {
		eager = append(eager, client{c.Group, c.Client(profile), c.Settings.Common})
	}
	defaults := settings.DefaultProducer(profile.Client).Common
	for _, c := range slices.Concat(eager, lazy) {
		first := slices.IndexFunc(eager, func(other client) bool { return other.instance == c.instance })
		if first >= 0 && profile.CommonInEffect(c.common) != defaults && c.common != eager[first].common {
			l.notice("the heartbeat, route and offset intervals of %s have no effect: %s shares one client, which takes them from %s",
				c.group, service.Name, eager[first].group)
		}
	}
}

// checkSubscriptions refuses a consumer that is owed messages on a topic that nothing sends to.
func (l *loader) checkSubscriptions(nodes []*document.Node) {
	var produced []string
	for _, service := range l.spec.Services {
		for _, p := range service.Producers {
			produced = append(produced, p.Topic)
		}
	}
	for s, service := range l.spec.Services {
		for i, n := range l.clients(nodes[s], "consumer") {
			c := service.Consumers[i]
			l.checkAgainstGroup(n, s, i)
			l.checkConsumption(n, &c)
			sent := slices.Contains(produced, c.Topic) || l.program.Names("mq") && l.program.Mentions(c.Topic)
			if c.ChecksOwed && !sent {
				l.Fail(n.Get("topic"), "no producer sends to the topic %s%s", c.Topic, prose.Suggest(c.Topic, produced))
			}
		}
	}
}

// checkAgainstGroup compares a consumer with the earlier ones of its group. Under one
// instance name of a service they are one client; all are judged as one.
func (l *loader) checkAgainstGroup(n *document.Node, service, consumer int) {
	c, functions := l.spec.Services[service].Consumers[consumer], l.bindings.Services[service].Consumers[consumer]
	for s := range service + 1 {
		for i, other := range l.spec.Services[s].Consumers {
			theirs, together := l.bindings.Services[s].Consumers[i], s == service && other.InstanceName == c.InstanceName
			switch {
			case s == service && i == consumer:
				return
			case other.Group != c.Group:
			case other.Settings.Orderly != c.Settings.Orderly || other.Settings.MessageModel != c.Settings.MessageModel:
				l.Fail(n, "the members of %s must agree on orderly and messageModel", c.Group)
			case together && other.Topic == c.Topic:
				l.Fail(n, `%s subscribes to %s twice in one service: join the tags with "||"`, c.Group, c.Topic)
			case together && other.Settings != c.Settings:
				l.Fail(n, "the subscriptions of %s in one service belong to one consumer, so give them the same client settings", c.Group)
			case other.Topic == c.Topic && (theirs.Owed != functions.Owed || theirs.Effects != functions.Effects || other.Effects != c.Effects ||
				theirs.Keys != functions.Keys || other.Keys != c.Keys):
				l.Fail(n, "%s on %s is judged as a whole, so give it the same owed, effects and keys as in %s", c.Group, c.Topic, l.spec.Services[s].Name)
			}
		}
	}
}

// isName bounds the length itself: a pattern that counts Unicode letters takes milliseconds to compile.
func isName(pattern *regexp.Regexp, name string) bool {
	const longest = 64
	return utf8.RuneCountInString(name) <= longest && pattern.MatchString(name)
}
