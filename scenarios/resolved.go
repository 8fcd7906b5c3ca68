package scenarios

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios/document"
)

// Resolved is a scenario that needs no other file, and where it came from. Failure
// files hold one.
type Resolved struct {
	Source     Source   `yaml:"source"`
	Set        []string `yaml:"set,omitempty"` // with BrokerConf, the flags that Text has had applied
	BrokerConf Paths    `yaml:"broker_conf,omitempty"`
	Notices    []string `yaml:"notices,omitempty"` // of the broker's file, which Text does not hold
	ScriptFile string   `yaml:"script_file"`
	ScriptLine int      `yaml:"script_line"`
	// TagLines has the line of each consumer's tags in Source, by its group and topic.
	TagLines map[string]int `yaml:"tag_lines,omitempty"`
	// Text is a whole scenario file, with the script, the schema and the broker's
	// settings in it.
	Text string `yaml:"text"`
}

func (l *loader) resolve() *Resolved {
	l.root.Put(l.resolvedSchema())
	l.root.Put(document.NewScalar("app", l.script.Text))
	flags := l.options
	if l.recorded != nil {
		flags = l.recorded.flagsThen(l.options)
	}
	return &Resolved{
		Source: l.source, Set: flags.Set, BrokerConf: flags.BrokerConf, Notices: l.confNotices,
		ScriptFile: l.script.File, ScriptLine: l.script.Line, TagLines: l.tagLines, Text: l.root.String(),
	}
}

// placeOfTags is where a consumer's tags stand in the scenario's own file, or nowhere.
func (l *loader) placeOfTags(n *document.Node, consumer string) history.Note {
	if n == nil || n.FromFlag() || l.source.Path == "" {
		return history.Note{}
	}
	line := n.Line
	if l.recorded != nil {
		line = l.recorded.TagLines[consumer]
	}
	l.tagLines[consumer] = line
	return history.Note{File: l.source.file(), Line: line}
}

// Paths is a list, or as a text, a list of one.
type Paths []string

// UnmarshalYAML takes either form.
func (p *Paths) UnmarshalYAML(decode func(any) error) error {
	if decode((*[]string)(p)) == nil {
		return nil
	}
	*p = make(Paths, 1)
	return decode(&(*p)[0])
}

func (r *Resolved) flagsThen(o Options) Options {
	if o.Set = slices.Concat(r.Set, o.Set); len(o.BrokerConf) == 0 {
		o.BrokerConf = r.BrokerConf
	}
	return o
}

func (r *Resolved) firstLine() int { return min(max(r.ScriptLine, 1), maxCount) }

// Load reads the scenario as it was recorded. Its script keeps its file and lines.
func (r *Resolved) Load(o Options) (*Scenario, error) {
	l := newLoader(r.Source, o)
	l.recorded = r
	return l.load(r.Source.file()+" (as recorded)", r.Text)
}

// LoadCurrent reads the scenario as it is today, with the recorded flags and then
// those of o. If its file is gone, the error is fs.ErrNotExist.
func (r *Resolved) LoadCurrent(o Options) (*Scenario, error) { return r.Source.Load(r.flagsThen(o)) }

// Script returns the script, the file that it was in, and its first line there.
func (r *Resolved) Script() (file string, firstLine int, text string) {
	if root, err := document.Parse("", r.Text); err == nil && root.Get("app") != nil {
		text = root.Get("app").Text
	}
	return r.ScriptFile, r.firstLine(), text
}

// hash covers what the scenario means, and not how it is spelled.
func (l *loader) hash() string {
	spec, s := l.spec, &l.scenario
	spec.Schema = nil
	sum := sha256.New()
	parts := []any{
		spec, l.schemaLines(), l.preloads, codeLines(l.script.Text), l.bindings,
		s.Faults, append(slices.Clip(s.Expect), s.AllowCauses...), s.Allow, s.Counts, s.Limits, s.Measured,
	}
	if spec.Cluster != nil {
		for _, replica := range spec.Cluster.Replicas() {
			parts = append(parts, replica.Settings.Replication)
		}
	}
	for _, replica := range spec.Layout().Replicas() {
		if timers := replica.Settings.Timers; timers != settings.DefaultTimers {
			parts = append(parts, replica.Name, timers)
		}
	}
	for _, service := range spec.Services {
		for i, c := range service.Consumers {
			if way := c.Settings.Consumption; way != settings.DefaultConsumption {
				parts = append(parts, service.Name, i, way)
			}
		}
	}
	if err := json.NewEncoder(sum).Encode(parts); err != nil {
		panic("scenarios: a scenario is not plain data: " + err.Error())
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

func codeLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
