package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rmqsim/rmqsim/conformance"
	"github.com/rmqsim/rmqsim/model/history"
)

func newSpeedCommand(o *options) *cobra.Command {
	var set []string
	cmd := &cobra.Command{
		Use: "speed SCENARIO", Args: cobra.ExactArgs(1),
		Short: "Measure a scenario's orders a second, and its broker's plain against transactional sends",
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := loadRunnable(conformance.Source{Path: args[0], Set: set, Seed: 1})
			if err != nil {
				return err
			}
			return withLab(cmd.Context(), o, func(l *lab) error { return measure(cmd.Context(), l, c, cmd.OutOrStdout()) })
		},
	}
	cmd.Flags().StringArrayVar(&set, "set", nil, "change the scenario, as `PATH=VALUE`")
	return cmd
}

func measure(ctx context.Context, l *lab, c *conformance.Case, out io.Writer) error {
	recording, err := l.run(ctx, c)
	if err != nil {
		return err
	}
	orders, took := throughput(recording.History)
	fmt.Fprintf(out, "RocketMQ %s: %d orders from request to acknowledgement in %.1f s, %.0f a second\n",
		recording.RocketMQ, orders, took.Seconds(), float64(orders)/took.Seconds())
	rounds, err := l.inside(ctx, c.Scenario.Spec.Profile.Version, order{})
	if err != nil {
		return err
	}
	return printSendRates(out, rounds)
}

// throughput counts the keys that a consumer acknowledged, from the first request to the last of them.
func throughput(h *history.History) (orders int, took time.Duration) {
	first := slices.IndexFunc(h.Events, func(e history.Event) bool { return e.Kind == history.Request })
	done := map[history.Name]bool{}
	for _, e := range h.Events {
		if e.Kind == history.ConsumeAnswer && e.Outcome == history.Ack && !done[e.Key] {
			done[e.Key], took = true, e.At-h.Events[first].At
		}
	}
	return len(done), took
}

// printSendRates leaves out the first half of the rounds, in which the JVMs are still compiling.
func printSendRates(out io.Writer, rounds []byte) error {
	lines := slices.Collect(bytes.Lines(rounds))
	for _, line := range lines[len(lines)/2:] {
		var plain, transactional float64
		if _, err := fmt.Sscan(string(line), &plain, &transactional); err != nil {
			return fmt.Errorf("reading the send rates %q: %w", line, err)
		}
		fmt.Fprintf(out, "sends a second: %.0f plain, %.0f transactional (%+.0f%%)\n", plain, transactional, 100*(transactional/plain-1))
	}
	return nil
}
