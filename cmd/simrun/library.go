package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
)

func newListCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list [FOLDER ...]",
		Short:             "List the built-in scenarios, or those in a folder",
		Example:           "  simrun list\n  simrun list pitfalls",
		ValidArgsFunction: completeScenario,
		RunE: func(_ *cobra.Command, names []string) error {
			jobs, err := (&search.Runner{Watchdog: defaultWatchdog}).LoadRecorded(names, scenarios.Options{})
			if err != nil {
				return err
			}
			entries := make([]reports.Entry, len(jobs))
			for i, job := range jobs {
				entries[i] = reports.Entry{Name: job.Name(), About: job.Scenario.About}
			}
			return terminal(os.Stdout).List(os.Stdout, entries)
		},
	}
}

func newInitCommand() *cobra.Command {
	var from string
	c := &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write a commented scenario to edit",
		Long:    "Init writes scenario.yaml in DIR, or in the current folder. It never overwrites a file.",
		Example: "  simrun init shop\n  simrun init shop --from safe/outbox",
		Args:    takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			path, err := scenarios.Init(append(args, ".")[0], from)
			if err == nil {
				fmt.Printf("Wrote %s. Edit it, and then:\n  %s %s\n", reports.Printable(path), program(), search.ShellLine("run", path))
			}
			return err
		},
	}
	c.Flags().StringVar(&from, "from", "", "start from a copy of this `SCENARIO`")
	_ = c.RegisterFlagCompletionFunc("from", completeScenario)
	return c
}
