package simtest

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/rmqsim/rmqsim/hosts/golang"
	"github.com/rmqsim/rmqsim/hosts/golang/hook"
	"github.com/rmqsim/rmqsim/hosts/guest/suite"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
)

// Run tests a system under one seed after another. If a run breaks a guarantee, it
// fails t with the smallest story that does so, and a command that replays it.
//
// It saves each failure in the folder testdata/simtest/TESTNAME, and tries the saved
// ones first. So a test calls Run once: use subtests for several systems.
func Run(t testing.TB, describe func(*System), with ...Option) {
	t.Helper()
	if report, passed, err := runTest(t, describe, with); err != nil {
		t.Fatalf("\n%ssimtest: %v", report, err)
	} else if !passed {
		t.Fatalf("\n%s", report)
	} else {
		t.Logf("\n%s", report)
	}
}

// Finding is the runs that broke a guarantee in one way.
type Finding struct {
	Kind  string // such as "lost-message"; see docs/reference/violations.md
	Cause string
	Story string
	Where string   // file:line of the code at fault, if it is known
	Lines []string // Where, and up to two other lines that take part
	Seed  uint64   // the first that shows it
}

// Search is Run for a caller that is no test. It returns what it finds, and uses no
// saved failure and no environment variable. The error is a mistake in the system,
// or says why no verdict can be given.
func Search(describe func(*System), with ...Option) ([]Finding, error) {
	defer golang.Reserve()()
	found, err := newTest(nil, "the system", describe, with).Search()
	var findings []Finding
	for _, f := range found {
		findings = append(findings, Finding{Kind: string(f.Kind), Cause: string(f.Cause), Story: f.Story, Where: f.Where, Lines: f.Lines, Seed: f.FirstSeed})
	}
	return findings, err
}

func runTest(t testing.TB, describe func(*System), with []Option) (report string, passed bool, err error) {
	defer golang.Reserve()()
	test := newTest(t, t.Name(), describe, with)
	test.Command = func(what string) string {
		return suite.ReplayVariable + "=" + search.ShellLine(what) + " " + rerunCommand(t)
	}
	return test.Run(os.Getenv)
}

func newTest(tb testing.TB, name string, describe func(*System), with []Option) suite.Test {
	t, isTest := tb.(*testing.T)
	if !isTest {
		t = new(testing.T) // synctest wants one, though nothing is reported to it
	}
	test := suite.Test{
		Name: name, Options: suite.DefaultOptions(), OptionName: golang.OptionName, SavedFolder: "testdata/simtest", SourcePath: filepath.FromSlash,
		Load: func(o scenarios.Options) (suite.Program, error) {
			if err := golang.RefuseRealClients(describe); err != nil {
				return suite.Program{}, err
			}
			p, err := golang.NewProgram(t, name, func(b *golang.Definition) { describe(&System{b}) }, o)
			if err != nil {
				return suite.Program{}, err
			}
			return suite.Program{Scenario: p.Scenario, NewSimulator: p.NewSimulator, Notices: p.Notices}, nil
		},
	}
	for _, option := range with {
		option(&test.Options)
	}
	return test
}

// rerunCommand runs t alone, from any folder of its module.
func rerunCommand(t testing.TB) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	words, pkg := []string{"go", "test", "-v"}, "."
	if hook.Runtime != nil {
		words[0] = "simrun"
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "-tags" {
				words = append(words, "-tags", setting.Value)
			}
		}
		if path := strings.TrimSuffix(info.Path, ".test"); path != "" && path != "command-line-arguments" {
			pkg = path
		}
	}
	return search.ShellLine(append(words, "-run", strings.Join(parts, "/"), pkg)...)
}
