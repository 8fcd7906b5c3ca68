// Command simrun runs RocketMQ transactional-message scenarios under faults.
// docs/command.md describes it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/scenarios/result"
	"github.com/rmqsim/rmqsim/scenarios/runner"
)

// exitCode is an error that a command returns when it has said all there is to say.
// Any other error is printed, and is bad input unless the watchdog made it.
type exitCode int

const (
	exitAsExpected exitCode = iota
	exitViolation
	exitBadInput
	exitNoVerdict
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

func exitFor(verdict result.Verdict) error {
	switch verdict {
	case result.Fail:
		return exitViolation
	case result.Inconclusive:
		return exitNoVerdict
	default:
		return nil
	}
}

// The collector runs each time that the heap has grown by a tenth. That keeps a
// huge run's garbage small, and the ballast spaces out collections while the live
// heap is tiny, as it is in most sweeps. Never touched, it takes no memory.
const (
	gcPercent  = 10
	ballastMiB = 384
)

func main() {
	weight := make([]byte, ballastMiB<<20)
	debug.SetGCPercent(gcPercent)
	code := execute()
	runtime.KeepAlive(weight)
	os.Exit(int(code))
}

func execute() (code exitCode) {
	defer func() { // Go's own exit code for a panic would mean bad input
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "simrun: internal error: %v\n%s", cause, debug.Stack())
			code = exitNoVerdict
		}
	}()
	err := newRootCommand().Execute()
	if err == nil || errors.As(err, &code) {
		return code
	}
	prefix := "simrun: "
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		fmt.Fprintln(os.Stderr, prefix+reports.Printable(strings.ReplaceAll(line, "\t", "  ")))
		prefix = "  "
	}
	if runaway := (*runner.Runaway)(nil); errors.As(err, &runaway) {
		fmt.Fprintln(os.Stderr, "  If the scenario is meant to be this large, raise --max-run-time or --max-heap, or lower --workers.")
		return exitNoVerdict
	}
	return exitBadInput
}

func newRootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "simrun",
		Short: "Find out whether your RocketMQ transactional messages can lose an order",
		Long: `simrun runs your listener, your consumer and your broker.conf against a simulated RocketMQ
and MySQL, under faults, and tells the shortest story in which an order is lost, invented or
applied twice.

Exit codes: 0 as expected; 1 a violation, or an expected one not found; 2 bad input;
3 no verdict can be vouched for.`,
		Example: `  simrun run documented     # six cases that were measured on a real broker
  simrun init shop          # write shop/scenario.yaml, to edit
  simrun run shop           # search it for bugs`,
		Version:       release(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee %s --help", err, c.CommandPath())
	})
	root.AddCommand(
		newRunCommand(),
		newReplayCommand(),
		newListCommand(),
		newInitCommand(),
		newPlotCommand(),
		newCompareCommand(),
		newMergeCommand(),
		newConfCommand(),
		newVersionCommand(),
	)
	return root
}

// attend begins a sweep that a person may be watching. The context ends at the
// first Ctrl-C or SIGTERM, and a second one kills the process. Calling end takes
// the progress bar away; signals stay caught, so that the reports get written.
func attend(r *runner.Runner) (_ context.Context, end func()) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, showProgress(r)
}
