// Package scenarios reads the scenario format: it finds files, folders and
// built-in names, applies --set, checks everything that can be checked before a
// run, and returns a Scenario. docs/reference/scenarios.md describes the format.
//
// An error in a file's content is an *app.Mistake, with the file and the line.
package scenarios

import (
	"time"

	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/history"
)

// Scenario is an application, its deployment, its faults and what is expected of
// it. It is valid, and is shared, unchanged, by all workers.
type Scenario struct {
	Name  string
	About string
	Spec  *app.Spec
	// NewApplication makes the application of one worker.
	NewApplication func() app.Application
	// Statements has the file:line of each that a history can have reached. See app.Covered.
	Statements []string
	Faults     faults.Policy
	UsesChance bool // the application asks the seed for chances of its own

	Expect      []Expectation // violations that must be found
	Allow       []string      // kinds of violation that are tolerated
	AllowCauses []Expectation // and those that are with one cause only
	Counts      []Count
	Limits      []Limit
	Measured    []Measurement

	// Notices are what the verdict must say of the input, a sentence each: settings
	// that have no effect, and settings that are not modelled.
	Notices []string
	// Input is a hash of the content, the same wherever the file lies and however
	// it was saved.
	Input string
	// Resolved and Editable are nil for a scenario that is built around Go code.
	Resolved *Resolved
	Editable *Editable
}

// Expectation is a violation that must be found. An empty Cause matches any.
type Expectation struct {
	Kind  string
	Cause string
}

// Count says that every run has exactly N such events for Key.
type Count struct {
	Key   string
	Event history.Kind
	N     int
}

// Figure is something that operators watch, by its name under `limits`.
type Figure string

// The figures that a scenario can limit.
const (
	LatencyP50      Figure = "latency_p50" // from commit to delivery, over all seeds
	LatencyP99      Figure = "latency_p99"
	LatencyMax      Figure = "latency_max"
	Repeats         Figure = "repeats" // this and the rest: in any one run
	Checks          Figure = "checks"
	Discards        Figure = "discards"
	DeadLetters     Figure = "dead_letters"
	AppendsPerOrder Figure = "appends_per_order"
	PendingHalves   Figure = "pending_halves"
)

// IsLatency reports whether the figure is a time, and not a count.
func (f Figure) IsLatency() bool { return f == LatencyP50 || f == LatencyP99 || f == LatencyMax }

// Limit is the most that a figure may be: nanoseconds for a latency, or else a count.
type Limit struct {
	Figure Figure
	Max    int64
}

// Measurement is a time that was measured on the real system: the Nth Event of
// Key came Elapsed after the first From. Events that carry no key, such as start
// and kill, match whatever Key is.
type Measurement struct {
	Event   history.Kind
	Key     string
	Nth     int // from 1
	From    history.Kind
	Elapsed time.Duration
}

// Options change a scenario as it is loaded.
type Options struct {
	Set        []string // PATH=VALUE, applied in order
	BrokerConf []string // servers' files and folders of them, which win over the scenario and lose to Set
	// Date, unless it is zero, is that of a scenario that has no timing.date.
	Date time.Time
}
