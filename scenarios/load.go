package scenarios

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rmqsim/rmqsim/hosts/script"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/scenarios/config"
	"github.com/rmqsim/rmqsim/scenarios/document"
)

// format is the newest version of the format, and the one that a file implies.
const format = 1

// Load reads the one scenario that name means: a file, or a built-in name.
func Load(name string, o Options) (*Scenario, error) {
	source, err := FindOne(name)
	if err != nil {
		return nil, err
	}
	return source.Load(o)
}

// Load reads the scenario.
func (s Source) Load(o Options) (*Scenario, error) {
	text, err := s.Read()
	if err != nil {
		return nil, err
	}
	return newLoader(s, o).load(s.file(), string(text))
}

// Parse reads data as if it were the file at path.
func Parse(path string, data []byte, o Options) (*Scenario, error) {
	text, err := decode(path, data)
	if err != nil {
		return nil, err
	}
	return newLoader(Source{Path: path}, o).load(path, string(text))
}

// loader turns one document into a Scenario.
type loader struct {
	document.Reader
	source   Source
	options  Options
	recorded *Resolved // if that is what is being loaded
	edited   Code      // takes the place of the code that stands there
	root     *document.Node

	scenario    Scenario
	spec        app.Spec
	dumps       []dump
	script      script.Source
	preloads    []preload
	program     functions
	bindings    script.Bindings
	bound       map[string]bool // the functions that the scenario uses
	requested   map[string]bool // the workload's keys
	tagLines    map[string]int
	confNotices []string
	kept        []func() // what real files add to the resolved scenario
	namesFiles  bool
}

func newLoader(source Source, o Options) *loader {
	return &loader{Reader: document.Reader{Explain: notModelled}, source: source, options: o, bound: map[string]bool{}, tagLines: map[string]int{}}
}

func (l *loader) load(file, text string) (*Scenario, error) {
	l.root, l.Err = document.Parse(file, text)
	if l.root.Get("services") == nil {
		l.Err = cmp.Or(misplaced(file, text, "a scenario"), l.Err)
	}
	if l.Err != nil {
		return nil, l.Err
	}
	l.root.Key = "the scenario"
	// Each step may rely on those before it.
	for _, step := range []func(){
		l.applyFlags, l.readHeader, l.readProfile, l.readCluster, l.readDate, l.readSchema, l.readScript,
		l.readServices, l.readWorkload, l.readInvariants, l.readFaults, l.readExpectations, l.noticeIdleFunctions,
	} {
		if step(); l.Err != nil {
			return nil, l.Err
		}
	}
	s := l.finish()
	s.Editable = l.editable(s, file, text)
	return s, nil
}

// misplaced returns an error if a text that is not what was wanted is a configuration.
// That error takes the place of a parser's, which might quote a password.
func misplaced(file, text, wanted string) error {
	switch kind := config.KindOf([]byte(text)); kind {
	case config.BrokerFile:
		return fmt.Errorf("%s is %s, not %s: give it with --broker-conf, or to simrun conf", file, kind, wanted)
	case config.SpringFile:
		return fmt.Errorf("%s is %s, not %s: give it to simrun conf", file, kind, wanted)
	case config.SecretsFile:
		return fmt.Errorf("%s is %s, not %s", file, kind, wanted)
	default:
		return nil
	}
}

func (l *loader) applyFlags() {
	l.Entries(l.root)
	for _, assignment := range l.options.Set {
		if l.Err == nil {
			l.Err = l.root.Set(assignment)
		}
	}
}

func (l *loader) readHeader() {
	if n := l.root.Get("format"); l.Int(n, format, 1, 1<<30) > format {
		l.Fail(n, "format %s needs a newer simrun: this one reads format %d", n.Text, format)
	}
	l.Only(l.root, "format", "about", "rocketmq", "client", "bugs", "broker", "cluster", "schema", "preload", "services", "old_topics",
		"workload", "app", "invariants", "settle", "timing", "faults", "expect", "allow", "counts", "limits", "measured")
	l.Need(l.root, "schema")
	l.Need(l.root, "services")
	l.Need(l.root, "app")
	if about := l.root.Get("about"); about != nil && about.Kind != document.Null {
		l.scenario.About = strings.Join(strings.Fields(l.Text(about, "")), " ")
	}
}

// finish keeps nothing of the loader alive.
func (l *loader) finish() *Scenario {
	s, spec, bindings, program := l.scenario, l.spec, l.bindings, l.program.(*script.Program)
	s.Name = l.source.Name()
	s.Spec = &spec
	s.adopt(program, &bindings)
	s.Notices = append(append([]string(nil), l.confNotices...), s.Notices...)
	s.Input = l.hash()
	s.Resolved = l.resolve()
	return &s
}

func (s *Scenario) adopt(program *script.Program, bindings *script.Bindings) {
	spec := s.Spec
	s.NewApplication = func() app.Application { return program.NewApplication(spec, bindings) }
	s.Statements = program.Statements(spec, bindings)
	s.UsesChance = program.Names("chance")
}

func (l *loader) notice(format string, args ...any) {
	l.scenario.Notices = append(l.scenario.Notices, fmt.Sprintf(format, args...))
}

// notModelled says so if a key or value asks for a part of RocketMQ that the
// simulation leaves out.
func notModelled(word string) string {
	switch strings.ToLower(word) {
	case "replication", "replicas", "slave", "slaves", "brokers", "failover", "nameservers":
		return "the layout goes at the top, as in cluster: {groups: 2, slaves: 1, failover: controller, nameservers: 2}"
	case "dledger", "enabledlegercommitlog", "enableslaveactingmaster":
		return "DLedger and acting masters are not modelled: failover is none or controller"
	case "ordered", "consumeorderly", "fifo", "consumemode":
		return "a consumer takes orderly: true"
	case "timer", "timers":
		return `a script sets a timer with mq.send(topic, key, deliver_in="37m")`
	case "proxy", "grpc", "endpoints", "pop":
		return "the gRPC proxy and POP are not modelled: the clients are the remoting ones, java and go"
	case "broadcast", "broadcasting":
		return "a consumer takes messageModel: BROADCASTING"
	case "sql92", "selector", "selectortype", "selectorexpression":
		return "SQL92 filters are not modelled: a consumer takes tags"
	}
	return ""
}
