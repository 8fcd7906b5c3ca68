package scenarios

import (
	"slices"

	"github.com/rmqsim/rmqsim/model/settings"
	"github.com/rmqsim/rmqsim/scenarios/config"
	"github.com/rmqsim/rmqsim/scenarios/document"
)

func (l *loader) readProfile() {
	client := l.root.Get("client")
	if why := notModelled(l.Text(client, "")); why != "" {
		l.Fail(client, "%s", why)
	}
	l.spec.Profile = settings.NewProfile(
		settings.Version(l.Choice(l.root.Get("rocketmq"), string(settings.V55), string(settings.V55), string(settings.V49))),
		settings.Client(l.Choice(client, string(settings.Java), string(settings.Java), string(settings.Go))),
	)
	bugs := l.root.Get("bugs")
	if bugs != nil && bugs.Kind == document.Map {
		readSettings(l, bugs, &l.spec.Profile.Bugs)
		return
	}
	for _, bug := range bugs.Items() {
		name := l.Choice(bug, "", config.Keys[settings.Bugs]()...)
		l.check(bug, config.Set(&l.spec.Profile.Bugs, l.spec.Profile, name, "true"))
	}
}

// readSettings takes each key of a map for a real setting, but the format's own keys.
func readSettings[S config.Settings](l *loader, n *document.Node, s *S, own ...string) {
	last := n
	for _, entry := range l.Entries(n) {
		if slices.Contains(own, entry.Key) {
			continue
		}
		if why := notModelled(entry.Key); why != "" {
			l.Fail(entry, "%s", why)
		}
		l.check(entry, config.Set(s, l.spec.Profile, entry.Key, l.Text(entry, ""), own...))
		last = entry
	}
	if n != nil {
		l.check(last, config.Check(s))
	}
}

func (l *loader) readBroker() {
	if n := l.root.Get("broker"); n == nil || n.Kind == document.Null {
		l.root.Put(&document.Node{Kind: document.Map, Key: "broker", File: l.root.File, Line: l.root.Line})
	}
	n := l.root.Get("broker")
	l.spec.Broker = settings.DefaultBroker(l.spec.Profile.Version)
	if l.recorded != nil && l.options.BrokerConf == "" {
		l.confNotices = l.recorded.Notices
	}
	conf := l.readConf(n.Get("conf"))
	if conf != nil {
		l.spec.Broker = conf.Broker
	}
	readSettings(l, n, &l.spec.Broker, "conf")
	if conf != nil && l.Err == nil {
		l.inlineConf(n, conf)
	}
}

// readConf reads the file of --broker-conf, or else the one that the scenario names.
func (l *loader) readConf(n *document.Node) *config.BrokerConf {
	file := Source{Path: l.options.BrokerConf}
	if file.Path != "" {
		n = &document.Node{File: "--broker-conf"}
	} else if n != nil {
		file = l.fileNamedBy(n)
	}
	if n == nil || l.Err != nil {
		return nil
	}
	data, err := file.bytes()
	if l.check(n, err); err != nil {
		return nil
	}
	var conf *config.BrokerConf
	conf, l.Err = config.ReadBrokerConf(file.Path, data, l.spec.Profile.Version)
	return conf
}

// inlineConf puts the settings that the file changed in the place of its name. The
// rest of the file is kept nowhere, as it may hold passwords.
func (l *loader) inlineConf(n *document.Node, conf *config.BrokerConf) {
	for _, finding := range conf.Findings {
		if n.Get(finding.Key) == nil {
			l.confNotices = append(l.confNotices, finding.String())
		}
	}
	for _, unmodelled := range conf.Unmodelled {
		l.confNotices = append(l.confNotices, unmodelled.String())
	}
	profile := l.spec.Profile
	untouched := settings.DefaultBroker(profile.Version)
	defaults, effective := config.List(&untouched, profile), config.List(&l.spec.Broker, profile)
	for i, setting := range config.List(&conf.Broker, profile) {
		switch setting {
		case defaults[i]:
		case effective[i]:
			n.Put(document.NewScalar(setting.Key, setting.Value))
		default:
			l.confNotices = append(l.confNotices, "the scenario's "+setting.Key+"="+effective[i].Value+
				" wins over "+setting.Value+" in the broker's file")
		}
	}
	n.Children = slices.DeleteFunc(n.Children, func(entry *document.Node) bool { return entry.Key == "conf" })
}
