package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// oneRunFlags pick one run of a scenario.
type oneRunFlags struct {
	options scenarios.Options
	seed    uint64
	runner  search.Runner
}

func (f *oneRunFlags) add(c *cobra.Command) {
	addScenarioFlags(c, &f.options)
	f.seed = 1
	c.Flags().Var(wholeNumber(&f.seed, 0, 1<<53), "seed", "the seed of the run to show (default 1)")
	addWatchdogFlags(c, &f.runner.Watchdog)
}

// replay makes the run, and sees that it has the key that the user asked for.
func (f *oneRunFlags) replay(c *cobra.Command, job *search.Job, key string) (*result.Run, error) {
	if job.Failure != nil && c.Flags().Changed("seed") {
		return nil, errors.New("a failure file holds its own seed, so leave out --seed")
	}
	run, err := f.runner.Replay(job, f.seed)
	if err == nil && !run.HasKey(key) && len(run.Doubts) == 0 {
		err = fmt.Errorf("--key: no event of this run has the key %q", key)
	}
	return run, err
}

type replayFlags struct {
	oneRunFlags
	key, html string
	all, json bool
}

func newReplayCommand() *cobra.Command {
	var f replayFlags
	c := &cobra.Command{
		Use:   "replay FAILURE-FILE | SCENARIO [--seed N]",
		Short: "Show one run event by event, and its verdict",
		Long: `Replay shows one run as a timeline, with > beside the events that prove a violation. A failure
file holds its whole scenario, so it needs no other file.`,
		Example: `  simrun replay documented/3-check-back
  simrun replay shop.yaml --seed 17 --key o-4
  simrun replay simrun-out/shop-lost-message-3f9a1c07b2.failure.yaml --html run.html`,
		Args: takes(1, 1),
		RunE: func(c *cobra.Command, names []string) error { return f.run(c, moved(names[0])) },
	}
	f.add(c)
	c.Flags().StringVar(&f.key, "key", "", "show only this `KEY`, and what happens to whole processes")
	c.Flags().BoolVar(&f.all, "all", false, "show bookkeeping events too, as JSON always does")
	addFormatFlag(c, &f.json)
	c.Flags().StringVar(&f.html, "html", "", "also write the run's page to this `FILE`")
	return c
}

// moved lets the command from a CI log work inside the folder that was downloaded, whatever that
// is called now. Only a name that simrun gave has a hash, which makes a namesake the same failure.
func moved(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && result.IsFailureName(path) {
		if _, err := os.Stat(filepath.Base(path)); err == nil {
			return filepath.Base(path)
		}
	}
	return path
}

func (f *replayFlags) run(c *cobra.Command, name string) error {
	if _, err := scenarios.FindOne(name); err != nil {
		return err
	}
	if err := files.CheckPage(f.html); err != nil {
		return err
	}
	jobs, err := f.runner.LoadRecorded([]string{name}, f.options)
	if err != nil {
		return err
	}
	run, err := f.replay(c, jobs[0], f.key)
	if err != nil {
		return err
	}
	if err := f.print(run); err != nil {
		return err
	}
	if f.html != "" {
		if err := files.Page(f.html, run, f.key); err != nil {
			return err
		}
	}
	return exitFor(run.Verdict)
}

func (f *replayFlags) print(run *result.Run) error {
	out := bufio.NewWriter(os.Stdout)
	if f.json {
		return cmp.Or(reports.EventLines(out, run, reports.Filter{Key: f.key}), out.Flush(), terminal(os.Stderr).Verdict(os.Stderr, run))
	}
	return cmp.Or(terminal(os.Stdout).Timeline(out, run, reports.Filter{Key: f.key, Brief: !f.all}), out.Flush())
}
