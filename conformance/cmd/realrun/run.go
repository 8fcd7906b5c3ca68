package main

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/conformance"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/search/result"
)

func newRunCommand(o *options) *cobra.Command {
	var source conformance.Source
	cmd := &cobra.Command{
		Use: "run SCENARIO|FAILURE-FILE", Args: cobra.ExactArgs(1),
		Short: "Run one scenario or failure on the real stack, judge it, and show it beside the simulator's run",
		RunE: func(cmd *cobra.Command, args []string) error {
			source.Path = args[0]
			c, err := loadRunnable(source)
			if err != nil {
				return err
			}
			return withLab(cmd.Context(), o, func(l *lab) error { return confirm(cmd.Context(), l, c, cmd.OutOrStdout()) })
		},
	}
	cmd.Flags().StringArrayVar(&source.Set, "set", nil, "change the scenario, as `PATH=VALUE`")
	cmd.Flags().Uint64Var(&source.Seed, "seed", 1, "the seed that draws a scenario's plan")
	return cmd
}

func confirm(ctx context.Context, l *lab, c *conformance.Case, out io.Writer) error {
	recording, err := l.run(ctx, c)
	if err != nil {
		return err
	}
	comparison, err := c.Compare(recording.History)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\nRocketMQ %s, client %s, MySQL %s:\n", comparison.Table, recording.RocketMQ, recording.Client, recording.MySQL)
	printVerdict(out, recording.History)
	printUnfired(out, c.Plan.Faults, recording.History)
	fmt.Fprintln(out, "The simulator:", comparison)
	switch {
	case c.Found != "" && !slices.Contains(comparison.Real, c.Found):
		return fmt.Errorf("%w: the real run did not show %s", errDisagrees, c.Found)
	case comparison.Agreeing == 0:
		return errDisagrees
	}
	return nil
}

func printUnfired(out io.Writer, plan []faults.Fault, h *history.History) {
	for i, fault := range plan {
		if !slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Kind == history.Fault && e.Index() == i }) {
			fmt.Fprintf(out, "  this fault never fired: %v\n", &fault)
		}
	}
}

func printVerdict(out io.Writer, h *history.History) {
	violations := checker.New().Judge(h).Violations
	for _, v := range violations {
		fmt.Fprintf(out, "  %s: %s\n", v.Kind, diagnosis.Explain(h, v).Story)
	}
	if len(violations) == 0 {
		fmt.Fprintln(out, "  no violation in this run")
	}
}

func newRecordCommand(o *options) *cobra.Command {
	var dir string
	var parallel uint
	cmd := &cobra.Command{
		Use: "record [PATTERN]", Args: cobra.MaximumNArgs(1),
		Short: "Run the suite, or the cases whose recording's path matches a regular expression, and write the recordings",
		RunE: func(cmd *cobra.Command, args []string) error {
			suite, err := selectCases(dir, strings.Join(args, ""))
			if err != nil {
				return err
			}
			return withLab(cmd.Context(), o, func(l *lab) error { return recordAll(cmd.Context(), l, suite, max(parallel, 1)) })
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "conformance", "the `folder` of the cases and recordings")
	cmd.Flags().UintVar(&parallel, "parallel", 3, "how many cases run at once, each with servers of its own")
	return cmd
}

func selectCases(dir, pattern string) ([]conformance.Entry, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	suite, err := conformance.Suite(dir)
	suite = slices.DeleteFunc(suite, func(e conformance.Entry) bool { return !wanted.MatchString(e.Recording) })
	if err == nil && len(suite) == 0 {
		err = fmt.Errorf("no case matches %q", pattern)
	}
	return suite, err
}

func recordAll(ctx context.Context, l *lab, suite []conformance.Entry, parallel uint) error {
	var failed, disagreeing atomic.Int32
	slots := make(chan struct{}, parallel)
	var running sync.WaitGroup
	for _, entry := range suite {
		if slots <- struct{}{}; ctx.Err() != nil {
			break
		}
		running.Go(func() {
			defer func() { <-slots }()
			comparison, err := record(ctx, l, entry)
			if err != nil {
				failed.Add(1)
				fmt.Printf("%s on %s: %v\n", entry.Name, entry.Version, err)
				return
			}
			if comparison.Agreeing == 0 {
				disagreeing.Add(1)
			}
			fmt.Printf("%s on %s: %v\n", entry.Name, entry.Version, comparison)
		})
	}
	running.Wait()
	switch {
	case failed.Load() > 0:
		return fmt.Errorf("%d of %d runs were not recorded", failed.Load(), len(suite))
	case disagreeing.Load() > 0:
		return fmt.Errorf("%w in %d of %d runs", errDisagrees, disagreeing.Load(), len(suite))
	}
	return nil
}

// record keeps a recording whether or not the simulator agrees with it.
func record(ctx context.Context, l *lab, entry conformance.Entry) (conformance.Comparison, error) {
	c, err := loadRunnable(entry.Source)
	if err != nil {
		return conformance.Comparison{}, err
	}
	recording, err := l.run(ctx, c)
	if err != nil {
		return conformance.Comparison{}, err
	}
	if err := result.WriteFile(entry.Recording, recording.Write); err != nil {
		return conformance.Comparison{}, err
	}
	return c.Compare(recording.History)
}
