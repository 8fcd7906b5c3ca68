// Package harness is what stands around a system under test, simulated or real: the
// workload, the ground truth, and the rule for when a run is over.
package harness

import (
	"time"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// System is one run of the system under test.
type System interface {
	Now() time.Duration
	After(d time.Duration, fn func())
	Record(history.Event) history.Seq
	// Abort ends the run with no verdict.
	Abort(error)
	// Submit gives a request to an instance of a service, or reports that it is not ready.
	Submit(service, instance int, r Request) bool
}

// Setup is what one run consists of.
type Setup struct {
	System  System
	History *history.History
	// State is what is committed now. Initial, if not nil, gives what the run began with.
	State   State
	Initial func() State
	// Only, if not empty, is the keys of the workload that are requested.
	Only []string
	// Linger is how long background work goes on once the run has come to rest, with at
	// least Pace between two runs of a job.
	Linger, Pace time.Duration
	// Holds, if set, is shown the final ground truth of a run that has background work.
	// While it reports false the run goes on, so that a reconciler gets its chance.
	Holds func(*history.History) bool
	// Patience, if set, is how long it goes on so. Otherwise that is until the Deadline.
	Patience time.Duration
	// Guest is nil, unless the application keeps timers and state of its own.
	Guest Guest
}

// Guest is an application whose background work the system cannot see.
type Guest interface {
	// Period is the longest that it is known to wait before it acts unasked.
	Period() time.Duration
}

// Harness serves one run after another, and reuses its memory.
type Harness struct {
	Setup
	spec        *app.Spec
	application app.Application

	chosen chosen
	workload
	truth
	settling
}

// New returns a harness for that deployment of the application.
func New(spec *app.Spec, application app.Application) *Harness {
	h := &Harness{spec: spec, application: application}
	h.addCount = func(name string, n int) { h.counts = append(h.counts, effectCount{name, n}) }
	for _, judged := range spec.Judged() {
		h.groups = append(h.groups, watchedGroup{Judged: judged})
	}
	return h
}

// Begin starts the workload of a run.
func (h *Harness) Begin(setup Setup) {
	h.Setup = setup
	h.resetTruth()
	h.resetSettling()
	h.startWorkload()
}
