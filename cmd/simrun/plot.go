package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/scenarios/result"
	"github.com/rmqsim/rmqsim/scenarios/runner"
)

type plotFlags struct {
	oneRunFlags
	out     string
	figures bool
	seeds   int64
}

func newPlotCommand() *cobra.Command {
	var f plotFlags
	c := &cobra.Command{
		Use:   "plot [SCENARIO | FAILURE-FILE ...]",
		Short: "Draw runs as SVG and PNG",
		Long: `Plot draws the timing of one run of each scenario, and of several, an overview sheet. With no
names it draws the documented cases.

Where a run has many requests, it also draws that run's backlog over time, and the distribution
of the time from commit to delivery over a sweep.`,
		Example: `  simrun plot --out plots
  simrun plot shop.yaml --seed 17 --out plots`,
		RunE: f.run,
	}
	f.add(c)
	c.Flags().Var(wholeNumber(&f.seeds, 1, mostSeeds), "seeds", "how many seeds the latency plot covers (default 1)")
	addOutFlag(c, &f.out, "the plots")
	return c
}

func (f *plotFlags) run(c *cobra.Command, names []string) error {
	if len(names) == 0 {
		names = []string{"documented"}
	}
	jobs, err := runner.LoadRecorded(names, f.options)
	if err != nil {
		return err
	}
	runs := make([]*result.Run, len(jobs))
	for i, job := range jobs {
		if runs[i], err = f.replay(c, job); err != nil {
			return err
		}
	}
	written, err := files.Plots(f.out, runs)
	for _, path := range written {
		fmt.Println(reports.Printable(path))
	}
	return err
}
