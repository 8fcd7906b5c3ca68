package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

type runFlags struct {
	sweepFlags
	suiteFlags
	options scenarios.Options
}

func newRunCommand() *cobra.Command {
	var f runFlags
	c := &cobra.Command{
		Use:   "run [SCENARIO | FOLDER | FAILURE-FILE ...]",
		Short: "Search scenarios for bugs",
		Long: `Run sweeps files, folders or built-in names, and with none, the whole library. Each cause that
it finds is shrunk, explained and saved as a failure file.

Given a failure file, it tries that file's faults on the scenario as it is today.`,
		Example: `  simrun run shop.yaml
  simrun run shop.yaml --seeds 100000 --broker-conf conf/broker.conf
  simrun run documented/6-unknown-forever --set broker.transactionCheckMax=5
  simrun run scenarios --duration 1h --seed random --junit junit.xml`,
		RunE: func(_ *cobra.Command, names []string) error { return f.run(names) },
	}
	addScenarioFlags(c, &f.options)
	f.sweepFlags.add(c)
	f.seeds.Depth = search.DefaultDepth
	c.Flags().Var(wholeNumber(&f.seeds.Depth, 0, search.MostDepth), "depth", "besides the seeds, try every `N` faults together; 0 for none (default 2)")
	c.Flags().BoolVar(&f.seeds.Whole, "whole", false, "make every run of --depth, where they are so many that a sample would be taken")
	c.Flags().BoolVar(&f.runner.Patch, "patch", true, "look for a small edit of the script or schema with which a failing search passes")
	c.Flags().Var(positiveTime(&f.seeds.For), "duration", "run as many seeds as fit in this time, which the scenarios share")
	c.Flags().Var(shardFlag(&f.seeds.Shard), "shard", "run only part I of N of the seeds; see simrun merge")
	f.suiteFlags.add(c)
	return c
}

func (f *runFlags) run(names []string) error {
	began := time.Now()
	f.outputs.Shard, f.runner.Out = f.seeds.Shard, f.outputs.Dir
	defer f.outputs.Release()
	if err := f.outputs.Claim(); err != nil {
		return err
	}
	if f.seeds.Shard != nil && (f.seeds.For > 0 || f.randomSeed) {
		return errors.New("--shard needs a fixed range of seeds, so it cannot go with --duration or --seed random")
	}
	jobs, err := f.runner.Load(names, f.options)
	if err != nil {
		return f.refuse(err)
	}
	if err := f.outputs.Begin(); err != nil {
		return err
	}
	ctx, end := beginSweep(&f.runner)
	suite, err := f.runner.Run(ctx, jobs, f.seeds)
	end()
	if err != nil {
		suite.Error = errorText(err)
	}
	if err := errors.Join(err, f.publish(suite, began)); err != nil {
		return err
	}
	return exitFor(suite.Verdict())
}

func newMergeCommand() *cobra.Command {
	var f suiteFlags
	c := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Join the results of shards into the result of one run",
		Long: `Merge joins the JSON results of all the shards of a sweep, and judges the whole. It refuses shards
that are missing, repeated, unfinished or from different inputs. The failure files and pages that
lie beside them are copied to the output folder.`,
		Example: `  simrun run scenarios --seeds 100000 --shard 1/2
  simrun run scenarios --seeds 100000 --shard 2/2
  simrun merge simrun-out/shard-*.json`,
		RunE: func(c *cobra.Command, paths []string) error {
			began := time.Now()
			f.outputs.Inputs = paths
			defer f.outputs.Release()
			if err := errors.Join(f.outputs.Claim(), takes(1, math.MaxInt)(c, paths)); err != nil {
				return err
			}
			suite, err := result.MergeFiles(paths...)
			if err != nil {
				return f.refuse(err)
			}
			if err := errors.Join(f.outputs.Gather(suite, search.ReplayCommand), f.publish(suite, began)); err != nil {
				return err
			}
			if len(suite.Scenarios) == 0 {
				fmt.Fprintln(os.Stderr, "There is no verdict:", reports.PrintableLines(strings.TrimSpace(suite.Stopped+"\n"+suite.Error)))
			}
			return exitFor(suite.Verdict())
		},
	}
	f.add(c)
	return c
}

// suiteFlags say where a suite's result goes.
type suiteFlags struct {
	outputs files.Outputs
	json    bool
}

func (f *suiteFlags) add(c *cobra.Command) {
	addOutFlag(c, &f.outputs.Dir, "the report, the result and failure files")
	addFormatFlag(c, &f.json)
	c.Flags().StringVar(&f.outputs.JUnit, "junit", "", "also write JUnit XML to this `FILE`")
	c.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		withdrawVerdicts(c.Name())
		return flagError(c, err)
	})
}

// withdrawVerdicts leaves no earlier pass behind a command line that has a bad flag.
// Parsing stopped there, so it looks again for the flags that name outputs.
func withdrawVerdicts(command string) {
	var outputs files.Outputs
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringVar(&outputs.Dir, "out", scenarios.DefaultOut, "")
	flags.StringVar(&outputs.JUnit, "junit", "", "")
	shard := flags.String("shard", "", "")
	// The bad flag is the error to tell of.
	_ = flags.Parse(os.Args[1:])
	_ = shardFlag(&outputs.Shard).Set(*shard)
	outputs.Inputs = slices.DeleteFunc(flags.Args(), func(word string) bool { return word == command })
	_ = outputs.Claim()
	outputs.Release()
}

// refuse leaves the error in the outputs too, where the reader of a CI artifact looks for it.
func (f *suiteFlags) refuse(err error) error {
	return errors.Join(err, f.outputs.Refuse(errorText(err)))
}

func (f *suiteFlags) publish(suite *result.Suite, began time.Time) error {
	err := f.outputs.Publish(suite)
	switch {
	case len(suite.Scenarios) == 0:
		return err
	case f.json:
		return errors.Join(err, reports.JSON(os.Stdout, suite))
	}
	if err = errors.Join(err, terminal(os.Stdout).Summary(os.Stdout, suite)); err == nil {
		fmt.Fprintf(os.Stderr, "Took %v. The report is %s\n", time.Since(began).Round(time.Millisecond), reports.Printable(f.outputs.Report()))
	}
	return err
}
