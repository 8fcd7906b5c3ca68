// Command simrun runs RocketMQ transactional-message scenarios under faults.
// docs/reference/command.md describes it.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/scenarios/config"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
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

// The collector runs each time that the heap has grown by half, and sooner near its limit. The
// ballast spaces out collections while the live heap is tiny, as it is in most sweeps. Never
// touched, it takes no memory.
const (
	gcPercent  = 50
	ballastMiB = 128
)

// collectBelow keeps garbage from taking the heap to the watchdog's limit.
func collectBelow(heapMiB uint64) { debug.SetMemoryLimit(int64(heapMiB+ballastMiB) << 20) }

func main() {
	weight := make([]byte, ballastMiB<<20)
	debug.SetGCPercent(gcPercent)
	collectBelow(defaultWatchdog.HeapMiB)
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
	for line := range strings.SplitSeq(errorText(err), "\n") {
		fmt.Fprintln(os.Stderr, prefix+reports.Printable(strings.ReplaceAll(line, "\t", "  ")))
		prefix = "  "
	}
	if runaway := (*search.Runaway)(nil); errors.As(err, &runaway) {
		fmt.Fprintln(os.Stderr, "  If the scenario is meant to be this large, raise --max-run-time or --max-heap, or lower --workers.")
		return exitNoVerdict
	}
	return exitBadInput
}

// errorText hides any password in the arguments that the error repeats.
func errorText(err error) string {
	message := strings.TrimSpace(err.Error())
	for _, argument := range os.Args[1:] {
		if strings.HasPrefix(argument, "-") {
			_, argument, _ = strings.Cut(argument, "=")
		}
		shown := config.Conceal(argument)
		if shown != argument {
			message = strings.NewReplacer(strconv.Quote(argument), strconv.Quote(shown), argument, shown).Replace(message)
		}
	}
	return message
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
	root.SetFlagErrorFunc(flagError)
	root.AddCommand(
		newRunCommand(),
		newReplayCommand(),
		newTestCommand(),
		newListCommand(),
		newInitCommand(),
		newPlotCommand(),
		newCompareCommand(),
		newMergeCommand(),
		newConfCommand(),
		newVersionCommand(),
		newJVMCommand(),
	)
	for _, c := range root.Commands() {
		c.Flags().VisitAll(takeOnce)
	}
	return root
}
