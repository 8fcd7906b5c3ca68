// Command realrun runs scenarios on real RocketMQ and MySQL, and compares them with the simulator.
// docs/reference/fidelity.md describes it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/rmqsim/rmqsim/conformance/bridge"
)

// errDisagrees is exit code 1. Any other error is 2.
var errDisagrees = errors.New("the simulator and the real stack disagree")

// options are the flags that every subcommand has.
type options struct {
	cache string
	limit time.Duration
	logs  string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := newRoot().ExecuteContext(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	stop()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "realrun:", err)
	if errors.Is(err, errDisagrees) {
		os.Exit(1)
	}
	os.Exit(2)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use: "realrun", Short: "Run scenarios on real RocketMQ and MySQL",
		SilenceErrors: true, SilenceUsage: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	var o options
	userCache, _ := os.UserCacheDir()
	flags := root.PersistentFlags()
	flags.StringVar(&o.cache, "cache", filepath.Join(userCache, "rmqsim"), "the `folder` that keeps RocketMQ's jars between runs")
	flags.DurationVar(&o.limit, "limit", 15*time.Minute, "the real time after which a run is given up")
	flags.StringVar(&o.logs, "logs", "", "a `folder` in which to keep what the servers print, with a file for each run")
	root.AddCommand(newRunCommand(&o), newRecordCommand(&o), newSpeedCommand(&o), newInsideCommand(), &cobra.Command{
		Use: "go-client NAMESERVERS", Hidden: true, Args: cobra.ExactArgs(1),
		Run: func(_ *cobra.Command, args []string) { bridge.ServeGo(args[0], os.Stdin, os.Stdout) },
	})
	return root
}
