package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/gallery"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// A run of manyRequests or more has a backlog and a latency worth plotting.
const (
	manyRequests = 5
	latencySeeds = 100
)

type plotFlags struct {
	oneRunFlags
	key, out string
	seeds    int64
}

func newPlotCommand() *cobra.Command {
	f := plotFlags{seeds: latencySeeds}
	c := &cobra.Command{
		Use:   "plot [SCENARIO | FAILURE-FILE ...]",
		Short: "Draw runs as SVG and PNG",
		Long: `Plot draws the timing of one order in one run of each scenario, and of several, an overview sheet.
With no names it draws the documented cases.

Where a run has many requests, it also draws that run's backlog over time, and the distribution
of the time from commit to delivery over a sweep.`,
		Example: `  simrun plot --out plots
  simrun plot shop.yaml --seed 17 --key o-4 --out plots`,
		RunE: f.run,
	}
	f.add(c)
	c.Flags().StringVar(&f.key, "key", "", "draw this `KEY` (default: that of a violation or a measurement, or else the slowest)")
	c.Flags().Var(wholeNumber(&f.seeds, 1, mostSeeds), "seeds", "how many seeds the latency plot covers (default 100)")
	addOutFlag(c, &f.out, "the plots")
	return c
}

func (f *plotFlags) run(c *cobra.Command, names []string) error {
	if len(names) == 0 {
		names = []string{"documented"}
	}
	jobs, err := f.runner.LoadRecorded(names, f.options)
	if err != nil {
		return err
	}
	if f.key != "" && len(jobs) > 1 {
		return errors.New("--key goes with one scenario or failure file")
	}
	subjects := make([]gallery.Subject, len(jobs))
	for i, job := range jobs {
		if subjects[i], err = f.subject(c, job); err != nil {
			return err
		}
	}
	written, err := gallery.Plots(f.out, subjects)
	for _, path := range written {
		fmt.Println(reports.Printable(path))
	}
	return err
}

func (f *plotFlags) subject(c *cobra.Command, job *search.Job) (s gallery.Subject, err error) {
	if s.Run, err = f.replay(c, job, f.key); err != nil {
		return s, err
	}
	s.Key = f.key
	if s.Run.Requests >= manyRequests || c.Flags().Changed("seeds") {
		s.Sweep = func() (*result.Scenario, error) {
			return f.runner.Count(c.Context(), job, search.Seeds{First: f.seed, Count: f.seeds})
		}
	}
	return s, nil
}
