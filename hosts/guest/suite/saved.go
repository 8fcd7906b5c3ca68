package suite

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// within is the folder of one test, with a level for each subtest.
func within(dir, test string) string {
	for part := range strings.SplitSeq(test, "/") {
		dir = filepath.Join(dir, result.Slug(part))
	}
	return dir
}

// savedThenSeeds returns the first saved failure that still fails, or else the sweep.
func (s *subject) savedThenSeeds() (*result.Scenario, error) {
	dir := within(s.SavedFolder, s.Name)
	s.runner.Out, s.runner.OnlyNew = dir, true
	paths, _ := filepath.Glob(filepath.Join(dir, "*"+result.FailureEnding)) // a slug is no bad pattern
	for _, path := range paths {
		job, err := s.load(filepath.ToSlash(path))
		if err != nil {
			return nil, err
		}
		job.Regression = true
		if scenario, err := s.sweep(job); err != nil || !passes(scenario) {
			return scenario, err
		}
	}
	scenario, err := s.sweep(s.job)
	if err == nil && passes(scenario) && s.Seeds.Depth == 0 && s.own.Scenario.Faults.Mix != faults.None {
		scenario.Setup.Notices = append(scenario.Setup.Notices, "at depth 0 only seeds were run: a bug that needs one fault at one step may be missed")
	}
	if err == nil && len(paths) > 0 {
		scenario.Setup.Notices = append(scenario.Setup.Notices, fmt.Sprintf("saved failures that were tried first: %d, in %s", len(paths), dir))
	}
	return scenario, err
}

func (s *subject) load(path string) (*search.Job, error) {
	data, err := scenarios.Source{Path: path}.Read()
	if err != nil {
		return nil, err
	}
	failure, err := search.ParseFailure(path, data)
	if err != nil {
		return nil, err
	}
	program, err := s.programOn(failure.Date)
	if err != nil {
		return nil, fmt.Errorf("%s was found on %s, and keeps that date: %w", path, failure.Date.Format(time.DateOnly), err)
	}
	if err := failure.Fits(program.Scenario.Spec); err != nil {
		return nil, fmt.Errorf("%s no longer fits this test, so mend it or delete it: %w", path, err)
	}
	job := &search.Job{Scenario: program.Scenario, Failure: failure}
	s.paths[failure] = path
	return job, nil
}

// command is that of a search.Runner.
func (s *subject) command(job *search.Job, seed uint64, file string) string {
	what := cmp.Or(file, s.paths[job.Failure], strconv.FormatUint(seed, 10))
	if s.Command == nil {
		return "seed " + what
	}
	return s.Command(what)
}
