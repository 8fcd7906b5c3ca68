package suite

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/search"
)

const progressEvery = 30 * time.Second

// showProgress tells a slow test from one that hangs, until it is stopped.
func showProgress(w io.Writer, test string, seeds search.Seeds, runs *atomic.Int64) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	ahead := "it has " + prose.Counted(seeds.Count, "seed")
	if seeds.Depth > 0 {
		ahead += fmt.Sprintf(", and thousands of further runs for depth %d", seeds.Depth)
	}
	go func() {
		began := time.Now()
		for ticks := time.Tick(progressEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				_, _ = fmt.Fprintf(w, "rmqsim: %s is at run %d after %v; %s\n", test, runs.Load(), time.Since(began).Round(time.Second), ahead)
			}
		}
	}()
	return stop
}
