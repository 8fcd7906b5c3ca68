// Package files names and writes the reports, pages and plots of a command.
package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/page"
	"github.com/rmqsim/rmqsim/scenarios/result"
)

// Prepare makes the folder and sees that it can be written to, so that a long
// sweep does not learn otherwise at its end.
func Prepare(dir string) error {
	err := os.MkdirAll(dir, 0o777)
	var probe string
	if err == nil {
		probe, err = os.MkdirTemp(dir, ".simrun-")
	}
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", dir, errors.Unwrap(err))
	}
	return os.Remove(probe)
}

// Suite writes a suite's result and pages, and returns the path of the report.
// A finding that has a run and a failure file gets a page beside that file.
func Suite(dir string, suite *result.Suite) (string, error) {
	var failures []error
	for _, scenario := range suite.Scenarios {
		for i := range scenario.Violations {
			failures = append(failures, findingPage(dir, &scenario.Violations[i]))
		}
	}
	name := "result.json"
	if shard := suite.Shard; shard != nil {
		name = fmt.Sprintf("shard-%d-of-%d.json", shard.Index, shard.Of)
	}
	report := filepath.Join(dir, "report.html")
	return report, errors.Join(append(failures,
		result.WriteFile(filepath.Join(dir, name), func(w io.Writer) error { return reports.JSON(w, suite) }),
		result.WriteFile(report, func(w io.Writer) error { return page.Suite(w, suite) }))...)
}

func findingPage(dir string, f *result.Finding) error {
	if f.Run == nil || f.File == "" {
		return nil
	}
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(f.File), ".yaml"), ".failure") + ".html"
	err := Page(filepath.Join(dir, name), f.Run, keyOf(f))
	if err == nil {
		f.Page = name
	}
	return err
}

// keyOf returns the key that a finding tells of, since its run may break other guarantees too.
func keyOf(f *result.Finding) string {
	for i := range f.Run.Diagnoses {
		if d := &f.Run.Diagnoses[i]; d.Kind == f.Kind && d.Cause == f.Cause && f.Run.HasKey(d.Key) {
			return d.Key
		}
	}
	return ""
}

// Page writes one run's page, which opens on key unless that is empty.
func Page(path string, run *result.Run, key string) error {
	return result.WriteFile(path, func(w io.Writer) error { return page.Run(w, run, key) })
}
