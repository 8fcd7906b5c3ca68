package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios/config"
	"github.com/rmqsim/rmqsim/scenarios/document"
)

func (l *loader) readProfile() {
	l.spec.Profile = settings.NewProfile(l.readVersion(l.root.Get("rocketmq"), settings.V55), l.readClient(l.root.Get("client"), settings.Java))
	l.readBugs(&l.spec.Profile)
}

// readServiceProfile returns nil for a service whose client is the scenario's.
func (l *loader) readServiceProfile(service *document.Node) *settings.Profile {
	usual := l.spec.Profile
	client, version := l.readClient(service.Get("client"), usual.Client), l.readVersion(service.Get("client_version"), usual.Version)
	if client == settings.Go && version != usual.Version {
		l.notice("client_version has no effect on %s: the go client is the same for every version of RocketMQ", service.Key)
		version = usual.Version
	}
	if client == usual.Client && version == usual.Version {
		return nil
	}
	own := usual.WithClient(client, version)
	l.readBugs(&own)
	return &own
}

func (l *loader) readVersion(n *document.Node, fallback settings.Version) settings.Version {
	return settings.Version(l.Choice(n, string(fallback), string(settings.V55), string(settings.V49)))
}

func (l *loader) readClient(n *document.Node, fallback settings.Client) settings.Client {
	if why := notModelled(l.Text(n, "")); why != "" {
		l.Fail(n, "%s", why)
	}
	return settings.Client(l.Choice(n, string(fallback), string(settings.Java), string(settings.Go)))
}

func (l *loader) readBugs(profile *settings.Profile) {
	bugs := l.root.Get("bugs")
	if bugs != nil && bugs.Kind == document.Map {
		readSettings(l, bugs, &profile.Bugs, profile)
		return
	}
	for _, bug := range bugs.Items() {
		name := l.Choice(bug, "", config.Keys[settings.Bugs]()...)
		l.check(bug, config.Set(&profile.Bugs, *profile, name, "true"))
	}
}

// readSettings takes each key of a map for a real setting, but the format's own keys.
func readSettings[S config.Settings](l *loader, n *document.Node, s *S, profile *settings.Profile, own ...string) {
	last := n
	for _, entry := range l.Entries(n) {
		if slices.Contains(own, entry.Key) {
			continue
		}
		if why := notModelled(entry.Key); why != "" {
			l.Fail(entry, "%s", why)
		}
		l.check(entry, config.Set(s, *profile, entry.Key, l.Text(entry, ""), own...))
		last = entry
	}
	if n != nil {
		l.check(last, config.Check(s))
	}
}

// brokerLayer is one of the places that the broker's settings come from.
type brokerLayer struct {
	name    string
	broker  settings.Broker
	decides func(key string) bool
	file    *config.BrokerConf // nil for keys
}

// readBroker gives each setting the value of the first of these that has one: --set,
// the file of --broker-conf, the scenario's keys, and the file of its conf.
func (l *loader) readBroker() {
	if n := l.root.Get("broker"); n == nil || n.Kind == document.Null {
		l.root.Put(&document.Node{Kind: document.Map, Key: "broker", File: l.root.File, Line: l.root.Line})
	}
	n := l.root.Get("broker")
	layers := l.brokerLayers(n)
	if l.Err != nil {
		return
	}
	l.keepRecordedNotices(n)
	l.noticeFiles(layers)
	l.spec.Broker = settings.DefaultBroker(l.spec.Profile.Version)
	for i, preset := range config.List(&l.spec.Broker, l.spec.Profile) {
		rivals := slices.DeleteFunc(slices.Clone(layers), func(layer brokerLayer) bool { return !layer.decides(preset.Key) })
		if len(rivals) == 0 {
			continue
		}
		winner, setting := rivals[0], config.List(&rivals[0].broker, l.spec.Profile)[i]
		l.check(n, config.Set(&l.spec.Broker, l.spec.Profile, setting.Key, setting.Value))
		for _, loser := range rivals[1:] {
			if lost := config.List(&loser.broker, l.spec.Profile)[i]; lost != setting && (winner.file != nil || loser.file != nil) {
				l.noticeConf(fmt.Sprintf("%s=%s from %s wins over %s from %s", setting.Key, setting.Value, winner.name, lost.Value, loser.name))
			}
		}
		// A file's settings take the place of its name. The rest of it is kept nowhere, as it may hold passwords.
		if winner.file != nil && (setting != preset || n.Get(setting.Key) != nil) {
			n.Put(document.NewScalar(setting.Key, setting.Value))
		}
	}
	n.Children = slices.DeleteFunc(n.Children, func(entry *document.Node) bool { return entry.Key == "conf" })
}

// brokerLayers begins with the strongest, which is --set. A file that --set names comes next.
func (l *loader) brokerLayers(n *document.Node) []brokerLayer {
	keys := settings.DefaultBroker(l.spec.Profile.Version)
	readSettings(l, n, &keys, &l.spec.Profile, "conf")
	recorded := l.recorded.setOnBroker()
	written := func(key string) bool { return n.Get(key) != nil }
	set := func(key string) bool { return written(key) && (n.Get(key).FromFlag() || recorded.Get(key) != nil) }

	layers := []brokerLayer{{name: "--set", broker: keys, decides: set}}
	addFile := func(at *document.Node, file Source) {
		if conf := l.readConf(at, file); conf != nil {
			layers = append(layers, brokerLayer{file.Path, conf.Broker, conf.Decides, conf})
		}
	}
	conf := n.Get("conf")
	if set("conf") {
		addFile(conf, l.fileNamedBy(conf))
	}
	if path := l.options.BrokerConf; path != "" {
		addFile(&document.Node{File: "--broker-conf"}, Source{Path: path})
	}
	layers = append(layers, brokerLayer{name: "the scenario", broker: keys, decides: func(key string) bool { return written(key) && !set(key) }})
	if written("conf") && !set("conf") {
		addFile(conf, l.fileNamedBy(conf))
	}
	return layers
}

func (l *loader) readConf(at *document.Node, file Source) (conf *config.BrokerConf) {
	data, err := file.bytes()
	if l.check(at, err); l.Err == nil {
		conf, l.Err = config.ReadBrokerConfToRun(file.Path, data, l.spec.Profile.Version)
	}
	return conf
}

// keepRecordedNotices keeps those of a failure file that today's flags leave true.
func (l *loader) keepRecordedNotices(n *document.Node) {
	if l.recorded == nil || l.options.BrokerConf != "" || n.Get("conf") != nil {
		return
	}
	l.confNotices = slices.DeleteFunc(slices.Clone(l.recorded.Notices), func(notice string) bool {
		return slices.ContainsFunc(n.Children, func(entry *document.Node) bool {
			return entry.FromFlag() && strings.Contains(notice, entry.Key+"=")
		})
	})
}

// noticeFiles tells of the lines that mislead, unless a stronger layer makes them moot,
// and of those that are not modelled.
func (l *loader) noticeFiles(layers []brokerLayer) {
	for i, layer := range layers {
		if layer.file == nil {
			continue
		}
		for _, finding := range layer.file.Findings {
			if !slices.ContainsFunc(layers[:i], func(stronger brokerLayer) bool { return finding.Key != "" && stronger.decides(finding.Key) }) {
				l.noticeConf(finding.String())
			}
		}
		for _, unmodelled := range layer.file.Unmodelled {
			l.noticeConf(unmodelled.String())
		}
	}
}

// noticeConf says a thing once, though two layers may be the same file.
func (l *loader) noticeConf(notice string) {
	if !slices.Contains(l.confNotices, notice) {
		l.confNotices = append(l.confNotices, notice)
	}
}
