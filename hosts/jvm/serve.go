// Package jvm runs a test whose code is in a JVM. The JVM starts the simulator, declares the
// system, and then runs its threads one at a time, as the simulator tells it. The other side is in java/.
package jvm

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/rmqsim/rmqsim/hosts/guest"
	"github.com/rmqsim/rmqsim/hosts/guest/suite"
	"github.com/rmqsim/rmqsim/hosts/jvm/mysqlwire"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// host is one test, and all that outlives its runs.
type host struct {
	link        link
	affinity    affinity
	test        suite.Test
	definition  guest.Definition
	environment map[string]string
	searches    bool // the test wants the findings, and no verdict
	afresh      bool // no run may use a context that another has used

	sources     map[string]string // paths, by the names that positions have
	notices     []string
	servers     map[string]*mysqlwire.Server // by database
	connections map[int]*mysqlwire.Conn
}

// Serve runs the one test of the JVM that is at the other end of in and out, and tells it the
// verdict. Its error says that the JVM could not be told.
func Serve(in io.Reader, out io.Writer) (err error) {
	defer catchForeign(&err)
	in, out = directly(in, out)
	h := &host{
		link: link{in: in, out: out}, environment: map[string]string{},
		sources: map[string]string{}, servers: map[string]*mysqlwire.Server{}, connections: map[int]*mysqlwire.Conn{},
	}
	h.test = suite.Test{Options: suite.DefaultOptions(), Load: h.load, OptionName: methodName, SourcePath: h.sourcePath}
	declarations, _, err := h.link.read()
	if err != nil {
		return err
	}
	for len(declarations) > 0 {
		h.next(&declarations)
		h.declare(&declarations)
	}
	judged := h.judge()
	h.affinity.release()
	if err = h.link.write(0, judged); err == nil {
		_, _ = io.Copy(io.Discard, in) // the JDK empties the pipes of a child that ends first
	}
	return err
}

func (h *host) judge() frames {
	var (
		text     string
		passed   bool
		findings []result.Finding
		err      error
	)
	if h.searches {
		findings, err = h.test.Search()
	} else {
		text, passed, err = h.test.Run(func(name string) string { return h.environment[name] })
	}
	var trouble string
	if err != nil {
		trouble = err.Error()
	}
	f := verdict.frame().text(text).flag(passed).text(trouble).index(len(findings))
	for _, found := range findings {
		f = f.text(string(found.Kind)).text(string(found.Cause)).text(found.Story).text(found.Where).texts(found.Lines).number(int64(found.FirstSeed))
	}
	return f
}

func (h *host) load(o scenarios.Options) (suite.Program, error) {
	p := &program{host: h}
	language := &guest.Language{Client: settings.Java, Method: methodName, Option: methodName, NoFunction: "Simulation.UNCHECKED"}
	if err := p.Load(h.test.Name, &h.definition, language, o, p.newSimulator); err != nil {
		return suite.Program{}, err
	}
	return suite.Program{Scenario: p.Scenario, NewSimulator: p.newSimulator, Notices: func() []string { return h.notices }}, nil
}

func methodName(name string) string { return "Simulation." + strings.ToLower(name[:1]) + name[1:] }

func (h *host) sourcePath(file string) string { return cmp.Or(h.sources[file], file) }

// declare takes one call of the test's API.
func (h *host) declare(t *turn) {
	what, where, words := t.text(), t.position(), t.texts()
	o := &h.test
	switch what {
	case "test":
		o.Name, o.SavedFolder = words[0], words[1]
	case "command":
		o.Command = func(replayed string) string { return replayCommand(words, replayed) }
	case "environment":
		h.environment[words[0]] = words[1]
	case "search":
		h.searches = true
	case "freshContexts":
		h.afresh = true
	case "seeds":
		o.Seeds.Count = number(words[0])
	case "depth":
		o.Seeds.Depth = int(number(words[0]))
	case "twice":
		o.Twice = true
	case "set":
		o.Set = append(o.Set, words...)
	case "expect":
		o.Expect(words...)
	case "brokerConf":
		o.BrokerConfs = append(o.BrokerConfs, words...)
	default:
		h.define(what, site(where), words)
	}
}

func number(word string) int64 {
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		panic(fmt.Sprintf("jvm: %q is no number", word))
	}
	return n
}

// replayCommand puts what is to be replayed after the word that ends in "=". If that is the first, it sets a variable.
func replayCommand(words []string, replayed string) string {
	if strings.HasSuffix(words[0], "=") {
		return words[0] + search.ShellLine(replayed) + " " + search.ShellLine(words[1:]...)
	}
	last := len(words) - 1
	return search.ShellLine(append(words[:last:last], words[last]+replayed)...)
}
