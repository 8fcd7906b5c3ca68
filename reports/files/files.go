// Package files names and writes the reports, pages and plots of a command.
package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rmqsim/rmqsim/reports"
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
func Suite(dir string, suite *result.Suite) (string, error) {
	name := "result.json"
	if shard := suite.Shard; shard != nil {
		name = fmt.Sprintf("shard-%d-of-%d.json", shard.Index, shard.Of)
	}
	path := filepath.Join(dir, name)
	return path, result.WriteFile(path, func(w io.Writer) error { return reports.JSON(w, suite) })
}

var errPending = errors.New("pages and plots are not written yet")

// Page writes one run's page.
func Page(string, *result.Run) error { return errPending }

// Plots draws runs, and returns the paths that it wrote.
func Plots(string, []*result.Run) ([]string, error) { return nil, errPending }

// Comparison draws a comparison, and returns the paths that it wrote.
func Comparison(string, *result.Comparison) ([]string, error) { return nil, errPending }
