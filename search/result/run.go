package result

import (
	"slices"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/history"
)

// Run is one run, made to be explained.
type Run struct {
	// Scenario is the run judged as a sweep of one seed, FirstSeed: its name, about,
	// verdict, setup and figures, and a Finding for each kind and cause.
	Scenario
	// History has notes, and is the run's own to keep.
	History *history.History
	// Diagnoses explain the violations in the order that they show. Of many with
	// one kind and cause, only the first few are here.
	Diagnoses []diagnosis.Diagnosis
	// Plan is the faults, a line each. A Fault event's Count is an index into it.
	Plan     []string
	Unfired  []int  // indexes into Plan
	Timing   string // the phases and latencies, in a line
	Measured []Measurement
	Script   Script
	Replay   string // a shell command that repeats the run
	// Changed says that the run came from a failure file, and that its history is
	// no longer the recorded one.
	Changed bool
	// Recorded has the kind and the key of that file's violation.
	Recorded checker.Violation
}

// HasKey reports whether any event of the run has that key. Begin has the empty one.
func (r *Run) HasKey(key string) bool {
	name, known := r.History.Lookup(key)
	return known && slices.ContainsFunc(r.History.Events, func(e history.Event) bool { return e.Key == name })
}

// Measurement sets a time that was measured on the real system beside the
// simulated one. Both count from the event From.
type Measurement struct {
	Event     history.Kind
	Key       string
	From, At  history.Seq // At is 0 if the run has no such pair of events
	Real      time.Duration
	Simulated time.Duration
}

// Script is the application's source. It is empty for Go code.
type Script struct {
	File      string `json:"file"`       // as in a history.Note
	FirstLine int    `json:"first_line"` // the line of File at which Text begins
	Text      string `json:"text"`
}

// Line returns the text of that line of that file, or "" if it is not in the script.
func (s Script) Line(file string, line int) string {
	lines := strings.Split(s.Text, "\n")
	if i := line - s.FirstLine; file == s.File && i >= 0 && i < len(lines) {
		return lines[i]
	}
	return ""
}

// StepOf puts the event at seq into words.
func StepOf(h *history.History, seq history.Seq) Step {
	e := &h.Events[seq]
	return Step{At: Duration(e.At), Actor: h.Text(e.Actor), Event: e.Kind.String(), Text: h.Describe(seq)}
}

// Comparison is several scenarios, or one across settings, on the same seeds.
type Comparison struct {
	Format int `json:"format"`
	// Stopped says why the command ended before its work did, if it did.
	Stopped  string    `json:"stopped,omitempty"`
	Variants []Variant `json:"variants"`
}

// Sound reports whether every row is there, and has tried all that it set out to.
func (c *Comparison) Sound() bool {
	return c.Stopped == "" && !slices.ContainsFunc(c.Variants, func(v Variant) bool { return len(v.Reasons)+len(v.Doubts) > 0 })
}

// Variant is one row of a comparison. Its findings are counted and not explained.
type Variant struct {
	// Label tells it from the other rows, such as "transactionCheckMax=5".
	Label string   `json:"label"`
	Set   []string `json:"set,omitempty"`
	Scenario
}

// RatesCaveat goes with every comparison.
const RatesCaveat = "These rates hold under the injected faults, not in production."
