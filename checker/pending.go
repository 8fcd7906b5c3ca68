// Package checker judges and explains histories.
package checker

import (
	"io"
	"time"

	"github.com/rmqsim/rmqsim/model/history"
)

// Checker judges one history after another and reuses its memory. Each worker
// needs its own.
type Checker struct{ verdict Verdict }

// New returns a Checker.
func New() *Checker { return &Checker{} }

// Judge checks every guarantee. The verdict is valid until the next call on c.
func (c *Checker) Judge(*history.History) *Verdict { return &c.verdict }

// TruthHolds reports whether the final ground truth shows no violation that more
// time could mend.
func (c *Checker) TruthHolds(*history.History) bool { return true }

// Cause is the stable id of a diagnosis. It is safe in a file name.
type Cause string

// UnknownCause is the cause of a violation that fits no diagnosis.
const UnknownCause Cause = "unknown"

// Causes lists every cause.
func Causes() []Cause { return nil }

// Summary is a line that says what the cause is.
func (c Cause) Summary() string { return "" }

// Remedy says what to change.
func (c Cause) Remedy() string { return "" }

// Diagnosis explains a violation to a person.
type Diagnosis struct {
	Violation
	Story    string        // what went wrong: "order o-7 is committed and was never delivered to cg-ship"
	Why      string        // how it came about, in a sentence or two
	Evidence []history.Seq // the few events that prove it, in order
	Faults   []history.Seq // the Fault events that had a part, in order
	File     string        // with Line, the application's code at fault, if the history has notes
	Line     int
	Setting  string // the setting at fault, if one is
	Remedy   string
}

// Explain diagnoses v, which Judge found in h or in an equal history.
func Explain(_ *history.History, v Violation) Diagnosis { return Diagnosis{Violation: v} }

// Visualize writes porcupine's HTML picture of a not-linearizable violation.
func Visualize(io.Writer, *history.History, Violation) error { return nil }

// Probe is a rare situation that a search should reach.
type Probe uint8

// ProbeCount is the number of probes, which count from 0.
const ProbeCount Probe = 1

// Probes lists them all.
func Probes() []Probe { return nil }

// String returns the probe's stable name.
func (p Probe) String() string { return "" }

// Summary is a line that says what the situation is.
func (p Probe) Summary() string { return "" }

// ProbeSet is the probes that a run reached. Sets are joined with |.
type ProbeSet uint64

// Has reports whether p is in s.
func (s ProbeSet) Has(p Probe) bool { return s&(1<<p) != 0 }

// Level is the backlog from At until the next Level.
type Level struct {
	At          time.Duration
	Halves      int // neither ended nor discarded
	Checks      int // sent to a producer and not yet started or dropped
	Undelivered int // keys that are consumable and not yet given to a group
}

// Backlog returns a Level for each instant at which the backlog changed.
func Backlog(*history.History) []Level { return nil }
