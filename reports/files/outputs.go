package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gofrs/flock"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/page"
	"github.com/rmqsim/rmqsim/search/result"
)

const (
	resultName = "result.json"
	reportName = "report.html"
	unfinished = "the run has not finished: it is still going, or was killed, or met an error"
	refused    = "an error came before any result"
	unmerged   = "shards have run here since, and simrun merge has not joined them"
)

// Outputs is where the verdict of a suite goes. From Claim until Publish those files
// say that the run has not finished, so however it ends, they show no earlier pass.
type Outputs struct {
	Dir   string
	JUnit string        // or empty
	Shard *result.Shard // or nil
	// Inputs are the results that are being merged. One may be the folder's own,
	// and is then not withdrawn, or it would be lost before it is read.
	Inputs []string

	locks []*flock.Flock
}

// Claim keeps other runs out of the folder, but for other shards, and withdraws earlier
// verdicts. It withdraws all that it can even if it fails. Call Release either way.
func (o *Outputs) Claim() error {
	stopped := o.stopped(unfinished)
	var junitErr error
	if o.JUnit != "" {
		if junitErr = junitFile.check(o.JUnit); junitErr == nil && holdsData(o.JUnit) {
			junitErr = o.writeJUnit(stopped)
		}
	}
	if err := o.lock(); err != nil {
		return errors.Join(junitErr, err)
	}
	failures := []error{junitErr}
	if holdsData(o.resultPath()) && !o.isInput(o.resultPath()) {
		failures = append(failures, writeResult(o.resultPath(), stopped))
	}
	if holdsData(o.Report()) {
		failures = append(failures, o.writeReport(stopped))
	}
	if whole := filepath.Join(o.Dir, resultName); o.Shard != nil && holdsData(whole) && resultFile.check(whole) == nil {
		failures = append(failures, writeResult(whole, (&Outputs{}).stopped(unmerged)))
	}
	return errors.Join(failures...)
}

// Begin makes the files that Claim did not find, so that a long sweep does not
// learn at its end that it cannot.
func (o *Outputs) Begin() error { return o.writeAll(o.stopped(unfinished)) }

// Refuse has the files give the error that kept a command or a test from any result.
func (o *Outputs) Refuse(message string) error {
	stopped := o.stopped(refused)
	stopped.Error = message
	return o.writeAll(stopped)
}

func (o *Outputs) writeAll(stopped *result.Suite) error {
	for _, file := range []struct {
		path  string
		write func(*result.Suite) error
	}{
		{o.resultPath(), func(s *result.Suite) error { return writeResult(o.resultPath(), s) }},
		{o.Report(), o.writeReport},
		{o.JUnit, o.writeJUnit},
	} {
		if file.path == "" || isStream(file.path) || o.isInput(file.path) {
			continue
		}
		if err := file.write(stopped); err != nil {
			return err
		}
	}
	return nil
}

// Publish writes a suite to each place, even if another place fails. A finding that
// has a run and a failure file gets a page beside that file.
func (o *Outputs) Publish(suite *result.Suite) error {
	var failures []error
	for f := range suite.Findings() {
		failures = append(failures, findingPage(o.Dir, f))
	}
	failures = append(failures, writeResult(o.resultPath(), suite), o.writeReport(suite))
	switch head, _ := headOf(o.JUnit); {
	case o.JUnit == "":
	case suite.Verdict() != result.Fail && junitFailures.MatchString(head):
		failures = append(failures, fmt.Errorf("another run has written its failures to %s, and they stay: give each run its own --junit", o.JUnit))
	default:
		failures = append(failures, o.writeJUnit(suite))
	}
	return errors.Join(failures...)
}

var junitFailures = regexp.MustCompile(`<testsuites name="simrun" tests="\d+" failures="[1-9]`)

// Release lets other runs have the folder.
func (o *Outputs) Release() {
	for _, lock := range o.locks {
		_ = lock.Close() // it ends with the process anyway
	}
}

// Report is the path of the report.
func (o *Outputs) Report() string { return filepath.Join(o.Dir, reportName) }

func (o *Outputs) resultPath() string {
	if o.Shard == nil {
		return filepath.Join(o.Dir, resultName)
	}
	return o.shardPath(o.Shard.Index)
}

func (o *Outputs) shardPath(index int) string {
	return filepath.Join(o.Dir, fmt.Sprintf("shard-%d-of-%d.json", index, o.Shard.Of))
}

func (o *Outputs) stopped(why string) *result.Suite {
	return &result.Suite{Format: result.Format, Shard: o.Shard, Stopped: why, Scenarios: []*result.Scenario{}}
}

func holdsData(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || info.Size() > 0 && !isStream(path))
}

func (o *Outputs) isInput(path string) bool {
	return slices.ContainsFunc(o.Inputs, func(input string) bool { return sameFile(input, path) })
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func writeResult(path string, suite *result.Suite) error {
	return resultFile.write(path, func(w io.Writer) error { return reports.JSON(w, suite) })
}

func (o *Outputs) writeJUnit(suite *result.Suite) error {
	return junitFile.write(o.JUnit, func(w io.Writer) error { return reports.JUnit(w, suite) })
}

// writeReport shows the worst of the shards that share the folder, which take turns at it.
func (o *Outputs) writeReport(suite *result.Suite) error {
	if o.Shard != nil {
		turn := o.newLock(reportName)
		if err := turn.Lock(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		defer turn.Close() //nolint:errcheck // it ends with the process anyway
		suite = o.worstShard(suite)
	}
	return reportPage.write(o.Report(), func(w io.Writer) error { return page.Suite(w, suite, os.DirFS(o.Dir)) })
}

var severity = map[result.Verdict]int{result.Inconclusive: 1, result.Fail: 2}

func (o *Outputs) worstShard(own *result.Suite) *result.Suite {
	worst := own
	for index := 1; index <= o.Shard.Of && worst.Verdict() != result.Fail; index++ {
		other, err := result.Read(o.shardPath(index))
		if err == nil && index != o.Shard.Index && sameInputs(own, other) && severity[other.Verdict()] > severity[worst.Verdict()] {
			worst = other
		}
	}
	return worst
}

// sameInputs compares the scenarios that both suites have got to.
func sameInputs(a, b *result.Suite) bool {
	for i := range min(len(a.Scenarios), len(b.Scenarios)) {
		if a.Scenarios[i].Input != b.Scenarios[i].Input {
			return false
		}
	}
	return true
}

// lock takes the folder alone for a whole run. A shard shares it, and takes its own file alone.
func (o *Outputs) lock() error {
	if err := Prepare(o.Dir); err != nil {
		return err
	}
	folder := o.newLock(resultName)
	o.locks = []*flock.Flock{folder}
	attempts := []func() (bool, error){folder.TryLock}
	if o.Shard != nil {
		own := o.newLock(filepath.Base(o.resultPath()))
		o.locks, attempts = append(o.locks, own), []func() (bool, error){folder.TryRLock, own.TryLock}
	}
	for _, attempt := range attempts {
		switch locked, err := attempt(); {
		case errors.Is(err, errors.ErrUnsupported): // as in a browser, or on some network file systems
		case err != nil:
			return fmt.Errorf("cannot lock %s: %w", o.Dir, err)
		case !locked:
			return fmt.Errorf("another run is writing to %s, and one verdict would hide the other: give each run its own output folder", o.Dir)
		}
	}
	return nil
}

// newLock names a file that stays, since to remove it would let two runs lock two files of one name.
func (o *Outputs) newLock(name string) *flock.Flock {
	return flock.New(filepath.Join(o.Dir, "."+name+".lock"), flock.SetPermissions(0o666))
}
