package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/rmqsim/rmqsim/search"
)

// hangUp is SIGHUP, which package syscall lacks for js/wasm.
const hangUp = syscall.Signal(1)

// beginSweep begins a sweep that a person may be watching. The context ends at the
// first Ctrl-C, SIGTERM or SIGHUP, and a second Ctrl-C or SIGTERM kills the process.
// Calling end takes the progress bar away; signals stay caught, so that the reports
// get written.
func beginSweep(r *search.Runner) (_ context.Context, end func()) {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if runtime.GOOS != "js" && !signal.Ignored(hangUp) { // as it is under nohup; js has no signals to ask about
		endings = append(endings, hangUp)
		signal.Notify(make(chan os.Signal, 1), hangUp) // a terminal that closes sends it twice
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	context.AfterFunc(ctx, stop)
	return ctx, showProgress(r)
}
