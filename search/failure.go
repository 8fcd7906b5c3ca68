package search

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/faults"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/scenarios/document"
	"github.com/rmqsim/rmqsim/search/result"
)

const (
	failureFormat = 2
	failureHeader = `# A failure that simrun found.
#   simrun replay FILE   shows it again, and needs no other file
#   simrun run FILE      tries its plan on the scenario as it is today
`
	guestFailureHeader = "# A failure that a test found. Commit it: that test now tries this plan first.\n"
)

// formatOneDate is when every run of the first release began.
var formatOneDate = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Failure is the content of a failure file.
type Failure struct {
	Format    int       `yaml:"format"`
	Violation Violation `yaml:"violation"`
	// Date is when the run began. A file of format 1 does not say.
	Date time.Time `yaml:"date"`
	// Plan holds the seed too.
	Plan faults.Plan `yaml:"plan"`
	// Digest is that of the history which the plan gave.
	Digest result.Digest `yaml:"digest"`
	// Scenario is nil for a scenario that is built around Go code.
	Scenario *scenarios.Resolved `yaml:"scenario,omitempty"`
}

// Violation is what went wrong in a Failure.
type Violation struct {
	Kind  checker.Kind    `yaml:"kind"`
	Cause diagnosis.Cause `yaml:"cause"`
	// Withdrawn is the cause that the run suggests, if a commoner finding overshadowed it or its patch lies elsewhere.
	Withdrawn diagnosis.Cause `yaml:"withdrawn,omitempty"`
	Key       string          `yaml:"key,omitempty"`
	Story     string          `yaml:"story"`
	// Patch is the edit with which its search passed, if one was found.
	Patch *diagnosis.Patch `yaml:"patch,omitempty"`
}

// retell changes the diagnoses of a run as the sweep changed those of its finding.
func (v *Violation) retell(o *outcome, diagnoses []diagnosis.Diagnosis) {
	suggested := class{v.Kind, cmp.Or(v.Withdrawn, v.Cause)}
	for i, found := range o.verdict.Violations {
		if (class{found.Kind, o.causes[i]}) == suggested {
			o.causes[i] = v.Cause
		}
	}
	for i := range diagnoses {
		switch d := &diagnoses[i]; {
		case classOf(d) != suggested:
		case v.Patch != nil:
			d.Amend(v.Patch, v.Cause)
		case v.Withdrawn != "":
			d.Withdraw()
		}
	}
}

var (
	planKey   = regexp.MustCompile(`(?m)^plan *:`)
	formatKey = regexp.MustCompile(`(?m)^format *: *(\d{1,9})\b`)
)

// isFailure tells a failure file from a scenario, even if it was renamed.
func isFailure(path string, data []byte) bool {
	return strings.HasSuffix(path, result.FailureEnding) || planKey.Match(data) && formatKey.Match(data)
}

// ParseFailure reads a failure file of this or an earlier release.
func ParseFailure(path string, data []byte) (*Failure, error) {
	// The version comes first, since a later format may have keys that this one lacks.
	if found := formatKey.FindSubmatch(data); found != nil {
		if format, _ := strconv.Atoi(string(found[1])); format > failureFormat {
			return nil, fmt.Errorf("%s: a newer simrun wrote it, in format %d; this one reads up to %d", path, format, failureFormat)
		}
	}
	if _, err := document.Parse(path, string(data)); err != nil { // for its limits on nesting and aliases
		return nil, err
	}
	var failure Failure
	if err := yaml.UnmarshalWithOptions(data, &failure, yaml.Strict()); err != nil {
		var located yaml.Error
		if errors.As(err, &located) && located.GetToken() != nil {
			return nil, &app.Mistake{File: path, Line: located.GetToken().Position.Line, Cause: located.GetMessage()}
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if failure.Format < 1 || failure.Format > failureFormat || failure.Violation.Kind == "" || !planKey.Match(data) {
		return nil, fmt.Errorf("%s: a failure file needs format: %d, a violation and a plan", path, failureFormat)
	}
	if failure.Format == 1 && failure.Date.IsZero() {
		failure.Date = formatOneDate
	}
	if failure.Date = failure.Date.UTC(); !scenarios.CanBeginOn(failure.Date) {
		return nil, fmt.Errorf("%s: a failure file needs the date of its run, such as 2030-01-01", path)
	}
	return &failure, nil
}

// Bounds on a plan that was read, far above anything drawn.
const (
	longestTiming = 366 * 24 * time.Hour
	mostJitter    = 1000
)

const mendPlan = "If that was renamed, rename it in the file too; if it is gone, delete the file"

// Fits says why the plan cannot be applied to that deployment, if it cannot.
func (f *Failure) Fits(spec *app.Spec) error {
	for i := range f.Plan.Faults {
		if err := f.Plan.Faults[i].Validate(spec); err != nil {
			return fmt.Errorf("fault %d of the plan: %w. %s", i+1, err, mendPlan)
		}
	}
	t := f.Plan.Timing
	for _, d := range []time.Duration{t.ScanPhase, t.OpPhase, t.Network, t.SQL, t.Call, t.Flush, f.Plan.Linger, f.Plan.Pace, f.Plan.Horizon} {
		if d < 0 || d > longestTiming {
			return errors.New("the plan's timing, linger, pace and horizon must be from 0s to 366 days")
		}
	}
	if t.Jitter < 0 || t.Jitter > mostJitter {
		return fmt.Errorf("the plan's jitter must be from 0 to %d", mostJitter)
	}
	requested := map[string]bool{}
	for _, key := range workloadKeys(spec) {
		requested[key] = true
	}
	for _, key := range f.Plan.Only {
		if !requested[key] {
			return fmt.Errorf("the plan needs the key %q, which the workload does not request. %s", key, mendPlan)
		}
	}
	return nil
}

// workloadKeys lists each key that is requested, once.
func workloadKeys(spec *app.Spec) (keys []string) {
	seen := map[string]bool{}
	for _, load := range spec.Workload {
		for _, key := range load.Keys {
			if !seen[key] {
				seen[key] = true
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// marshal leaves to the encoder only those texts that it is sure to keep.
func (f *Failure) marshal() ([]byte, error) {
	body, err := yaml.MarshalWithOptions(f, yaml.IndentSequence(true), yaml.CustomMarshaler(func(text string) ([]byte, error) {
		if plainText.MatchString(text) {
			return yaml.Marshal(text)
		}
		return []byte(strconv.Quote(text)), nil
	}))
	if err != nil || f.Scenario == nil || !blockText.MatchString(f.Scenario.Text) {
		return body, err
	}
	// The scenario's text comes last, and a person wants to read it line by line.
	body = append(body[:bytes.LastIndex(body, []byte("\n  text: "))], "\n  text: |\n"...)
	for line := range strings.Lines(f.Scenario.Text) {
		if line != "\n" {
			body = append(body, "    "...)
		}
		body = append(body, line...)
	}
	return body, nil
}

var (
	plainText = regexp.MustCompile(`^\pL[\pL\pN ,./=_-]*$`)
	blockText = regexp.MustCompile(`^\pL[\pL\pM\pN\pP\pS\p{Zs}\t\n]*\S\n$`)
)

// write stores f in dir and returns its path. The name ends in a hash of the
// content, so one failure never takes the place of another, and in a number too if a
// person has changed the file of that name.
func (f *Failure) write(dir, scenario string) (string, error) {
	body, err := f.marshal()
	if err != nil {
		return "", err
	}
	header := failureHeader
	if f.Scenario == nil {
		header = guestFailureHeader
	}
	return result.WriteFailure(filepath.Join(dir, result.FailureName(scenario, f.Violation.Kind, body)), header+string(body))
}
