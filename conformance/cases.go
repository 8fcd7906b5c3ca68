package conformance

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/draw"
)

// Releases are the real releases that stand for each version.
var Releases = map[settings.Version]string{settings.V49: "4.9.7", settings.V55: "5.5.1"}

// Source says how to load a Case, in this process or another.
type Source struct {
	Path string // a scenario, a failure file or a built-in name
	Set  []string
	Seed uint64 // which draws the plan, unless a failure file has one
}

// Case is one scenario under one plan.
type Case struct {
	Source
	Scenario *scenarios.Scenario
	Plan     faults.Plan
	Found    string // for a failure file, its violation, as a Comparison lists it
}

// Load reads the case.
func (s Source) Load() (*Case, error) {
	jobs, err := new(search.Runner).LoadRecorded([]string{s.Path}, scenarios.Options{Set: s.Set})
	if err != nil {
		return nil, err
	}
	if len(jobs) != 1 {
		return nil, fmt.Errorf("%s holds %d scenarios: name one", s.Path, len(jobs))
	}
	c := &Case{Source: s, Scenario: jobs[0].Scenario}
	if failure := jobs[0].Failure; failure != nil {
		c.Plan, c.Found = failure.Plan, violation(string(failure.Violation.Kind), failure.Violation.Key)
	} else {
		c.Plan = draw.Plan(c.Scenario.Spec, &c.Scenario.Faults, s.Seed)
	}
	return c, nil
}

// Entry is a case of the suite on one version.
type Entry struct {
	Source
	Name      string // such as "cases/late-commit"
	Version   settings.Version
	Recording string // the file
}

// Suite lists the cases that have recordings: the documented built-ins, and the folders cases and found of
// dir, which is this package's folder. Each is run on both versions, unless it is about a controller or timers.
func Suite(dir string) ([]Entry, error) {
	var suite []Entry
	for _, group := range []string{"documented", filepath.Join(dir, "cases"), filepath.Join(dir, "found")} {
		sources, err := scenarios.Find(group)
		if err != nil {
			return nil, err
		}
		for _, source := range sources {
			name := filepath.Base(group) + "/" + strings.TrimSuffix(filepath.Base(source.Name()), ".failure")
			c, err := Source{Path: source.Path}.Load()
			if err != nil {
				return nil, err
			}
			versions := []settings.Version{settings.V55, settings.V49}
			if spec := c.Scenario.Spec; spec.Layout().Failover == settings.ControllerFailover || spec.Uses.Timers {
				versions = []settings.Version{spec.Profile.Version}
			}
			for _, version := range versions {
				suite = append(suite, Entry{
					Source: Source{Path: source.Path, Set: []string{"rocketmq=" + string(version)}, Seed: 1},
					Name:   name, Version: version,
					Recording: filepath.Join(dir, "recordings", string(version), name+".jsonl"),
				})
			}
		}
	}
	return suite, nil
}
