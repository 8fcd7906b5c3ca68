// Package result holds what runs found, as plain data that reports print and
// that a result file stores.
//
// A result is made only of sums, maxima and lowest seeds. So it is the same
// however the seeds were spread over workers and shards, and in whatever order
// the parts were merged.
package result

import (
	"cmp"
	"fmt"
	"iter"
	"strconv"
	"time"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
)

// Format is the version of the result file that this release writes.
const Format = 1

// Suite is the result of one command.
type Suite struct {
	Format int `json:"format"`
	// Shard is set if this is one part of a sweep, still to be merged.
	Shard *Shard `json:"shard,omitempty"`
	// Stopped says why the command ended before its work did, if it did.
	Stopped string `json:"stopped,omitempty"`
	// StoppedIn is the scenario that was running then, Error the error if one ended it, and
	// NotRun the scenarios after it.
	StoppedIn string      `json:"stopped_in,omitempty"`
	Error     string      `json:"error,omitempty"`
	NotRun    []string    `json:"not_run,omitempty"`
	Scenarios []*Scenario `json:"scenarios"`
}

// Findings yields those of each scenario.
func (s *Suite) Findings() iter.Seq[*Finding] {
	return func(yield func(*Finding) bool) {
		for _, scenario := range s.Scenarios {
			for i := range scenario.Violations {
				if !yield(&scenario.Violations[i]) {
					return
				}
			}
		}
	}
}

// Shard is part Index (from 1) of Of.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
	// Release is that of the program, since two releases may simulate differently.
	Release string `json:"release,omitempty"`
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Of) }

// Scenario is what a sweep of one scenario found in Seeds seeds, counted from
// FirstSeed. A shard has run every Of-th of them.
type Scenario struct {
	Name    string  `json:"name"`
	About   string  `json:"about,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Reasons are the grounds of the verdict that are neither Violations nor
	// Doubts, a sentence each.
	Reasons   []string `json:"reasons,omitempty"`
	Input     string   `json:"input"`
	FirstSeed uint64   `json:"first_seed"`
	// AllSeeds, in a shard only, is how many seeds all the shards have together.
	AllSeeds int64 `json:"all_seeds,omitempty"`
	Tally
	// RidesOut is nil if no outage was found that parks an order.
	RidesOut *RidesOut `json:"rides_out,omitempty"`
	Setup    Setup     `json:"setup"`
	Terms    Terms     `json:"terms"`
	// Listing is the script, if it has Unreached lines to show.
	Listing *Script `json:"script,omitempty"`
	// Took is the real time of the sweep. It is not stored, as a result depends on no clock.
	Took time.Duration `json:"-"`
	// ShardTook is the same in a shard, which stores it for the merge.
	ShardTook Millis `json:"took_ms,omitempty"`
}

// RidesOut has the longest outages that park no order, where a longer one does.
type RidesOut struct {
	// Producer is of a producer or its database, while a half is open. The order is then discarded.
	Producer Millis `json:"producer_outage_ms,omitempty"`
	// Dependency is of what a consumer needs. The order is then in the dead-letter queue of Group.
	Dependency Millis `json:"dependency_outage_ms,omitempty"`
	Group      string `json:"group,omitempty"`
	// Others has the other groups that get dead letters in such an outage, or a longer one.
	Others []string `json:"other_groups,omitempty"`
}

// AnyOutage stands in a RidesOut for a sort of which even the briefest parks an order.
const AnyOutage Millis = 1

// Shortest is the outage that both sorts ride out.
func (r *RidesOut) Shortest() time.Duration {
	return min(cmp.Or(r.Producer, r.Dependency), cmp.Or(r.Dependency, r.Producer)).Duration()
}

// Millis is a time in milliseconds.
type Millis int64

// Duration is the same time.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Verdict is the judgement of a scenario or of a suite.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	AsExpected   Verdict = "expected" // the violations that had to be found were
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Setup is what was tried, and so what a verdict does and does not vouch for.
type Setup struct {
	RocketMQ  string   `json:"rocketmq"`
	Client    string   `json:"client"`
	Layout    string   `json:"layout,omitempty"` // in words, unless it is one broker alone
	Mix       string   `json:"mix"`              // of random faults: standard, harsh, chosen, none, RecordedMix or VariedMix
	Kinds     []string `json:"kinds,omitempty"`  // of a chosen mix
	Window    Duration `json:"window"`
	MaxOutage Duration `json:"max_outage"`
	// Longest is the longest outage that is drawn, if that is over MaxOutage.
	Longest Duration `json:"longest,omitempty"`
	// Script is the faults that every run was given, a line each.
	Script    []string `json:"script,omitempty"`
	ChecksOff []string `json:"checks_off,omitempty"`
	Notices   []string `json:"notices,omitempty"`
	// Failing has a sentence for each part of the application that fails with no fault.
	Failing []string `json:"failing,omitempty"`
}

// The mixes of runs whose faults come from a failure file.
const (
	RecordedMix = "recorded"
	VariedMix   = "varied" // the recorded plan, and plans near it
)

// Finding is the violations that have one kind and one cause. Its story is that of
// the run Told, after shrinking.
type Finding struct {
	Kind  checker.Kind    `json:"kind"`
	Cause diagnosis.Cause `json:"cause"`
	// Withdrawn is the cause that its runs suggest, if it is overshadowed or its Patch lies elsewhere.
	Withdrawn diagnosis.Cause `json:"withdrawn_cause,omitempty"`
	Group     string          `json:"group,omitempty"` // the consumer group in Story
	Standing  Standing        `json:"standing"`
	Seeds     int64           `json:"seeds"`
	// Enumerated counts the runs besides those seeds, and FirstEnumerated is the number of
	// the shallowest. If no seed shows it, so is FirstSeed.
	FirstEnumerated uint64 `json:"first_enumerated,omitempty"`
	Enumerated      int64  `json:"enumerated,omitempty"`
	FirstSeed       uint64 `json:"first_seed"`
	// OnlyPowerLoss says that a machine lost power in every run that shows it, the shrunk one too.
	OnlyPowerLoss bool `json:"only_power_loss,omitempty"`
	// NeedsOutage is how long the longest of its faults must last. It is nil if that was not measured.
	NeedsOutage *Millis `json:"needs_outage_ms,omitempty"`

	Faults   int      `json:"faults"`
	Unshrunk bool     `json:"unshrunk,omitempty"` // shrinking ran out of budget, so some faults may be needless
	File     string   `json:"file"`               // the failure file
	Page     string   `json:"page,omitempty"`     // the run's page, in the same folder as File and report.html
	Replay   string   `json:"replay"`             // a shell command
	Plan     []string `json:"plan,omitempty"`     // the faults, a line each
	Story    string   `json:"story"`              // what went wrong
	Why      string   `json:"why,omitempty"`      // how it came about
	Evidence []Step   `json:"evidence,omitempty"`
	Sides    []string `json:"sides,omitempty"`      // two calls of the evidence that ran at the same time
	Where    string   `json:"where,omitempty"`      // file:line of the application's code at fault
	Code     string   `json:"code,omitempty"`       // the text of that line
	Lines    []string `json:"lines,omitempty"`      // Where, and up to two others that take part
	Others   []Source `json:"other_code,omitempty"` // those others, with their text
	Setting  string   `json:"setting,omitempty"`
	Remedy   string   `json:"remedy,omitempty"`
	// Patch is an edit with which the search passes, if one was found.
	Patch *diagnosis.Patch `json:"patch,omitempty"`

	// Run is nil in a result that was read from a file.
	Run *Run `json:"-"`
}

// ReplayPrefix begins the Replay of a scenario's finding. That of a Go or Java test runs the test.
const ReplayPrefix = "simrun replay "

// Source is a line of the application.
type Source struct {
	Where string `json:"where"`
	Code  string `json:"code"`
}

// Suggested is the cause that its runs show, by which it is counted and judged.
func (f *Finding) Suggested() diagnosis.Cause { return cmp.Or(f.Withdrawn, f.Cause) }

// Told is the run to explain. An enumerated one has the shorter story.
func (f *Finding) Told() uint64 { return cmp.Or(f.FirstEnumerated, f.FirstSeed) }

// toldBefore reports whether f's story is to be kept rather than the other's.
func (f *Finding) toldBefore(other *Finding) bool {
	if (f.FirstEnumerated == 0) != (other.FirstEnumerated == 0) {
		return f.FirstEnumerated != 0
	}
	return f.Told() < other.Told()
}

// Kinds of finding that come from a scenario's own counts and limits.
const (
	WrongCount checker.Kind = "wrong-count" // its cause is the event's name
	OverLimit  checker.Kind = "over-limit"  // its cause is the figure's name
)

// Standing is what a scenario says of a violation.
type Standing string

// The standings. Only Unexpected fails a scenario.
const (
	Unexpected Standing = "unexpected"
	Expected   Standing = "expected"
	Allowed    Standing = "allowed"
)

// Step is one event of a history, in words.
type Step struct {
	At    Duration `json:"at"`
	Actor string   `json:"actor"`
	Event string   `json:"event"`
	Text  string   `json:"text"`
	Side  int      `json:"side,omitempty"` // 1 or 2 if it belongs to one of its finding's Sides
}

// Doubt is a reason why some runs prove nothing. Text and Replay are FirstSeed's.
type Doubt struct {
	Kind      DoubtKind `json:"kind"`
	Seeds     int64     `json:"seeds"`
	FirstSeed uint64    `json:"first_seed"`
	Text      string    `json:"text"` // may have several lines
	Replay    string    `json:"replay"`
}

// DoubtKind is a sort of Doubt.
type DoubtKind string

// The kinds of doubt.
const (
	NotRepeatable DoubtKind = "not-repeatable" // a second run of the seed had another history
	OutOfBudget   DoubtKind = "out-of-budget"  // a linearizability search gave up
	Panicked      DoubtKind = "panic"          // the simulator itself failed
	TooLong       DoubtKind = "too-long"       // a run passed the limit of events
)

// Duration is a time that is stored as text, such as "400ms".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText writes what String returns.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Digest is a hash of histories. It is stored as 16 hexadecimal digits, because
// many JSON readers round large numbers.
type Digest uint64

func (d Digest) String() string { return fmt.Sprintf("%016x", uint64(d)) }

// MarshalText writes what String returns.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (d *Digest) UnmarshalText(text []byte) error {
	parsed, err := strconv.ParseUint(string(text), 16, 64)
	if err != nil {
		return fmt.Errorf("%q is not a digest", text)
	}
	*d = Digest(parsed)
	return nil
}
