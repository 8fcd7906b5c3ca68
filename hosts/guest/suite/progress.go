package suite

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

const progressEvery = 30 * time.Second

// showProgress tells a slow test from one that hangs, until ctx ends.
func showProgress(ctx context.Context, w io.Writer, test string, runs *atomic.Int64) {
	began := time.Now()
	for ticks := time.Tick(progressEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			_, _ = fmt.Fprintf(w, "rmqsim: %s is at run %d after %v\n", test, runs.Load(), time.Since(began).Round(time.Second))
		}
	}
}
