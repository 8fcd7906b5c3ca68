package lockstep

import (
	"context"
	"runtime/pprof"
	"unsafe"
)

// label tells whose work a goroutine does. A listener is handed no context, so the
// mark must be on the goroutine, and a profiler label is the only one that the
// goroutines it starts inherit. It is compared, and never looked into.
type label = unsafe.Pointer

// currentLabel has no public counterpart. The runtime promises to keep it
// (go.dev/issue/67401).
//
//go:linkname currentLabel runtime/pprof.runtime_getProfLabel
func currentLabel() label

// newLabel gives the calling goroutine a label that no other has.
func newLabel() label {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("rmqsim", "application")))
	return currentLabel()
}
