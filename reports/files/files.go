// Package files names and writes the reports, pages and plots of a command. It
// replaces no file that it did not write.
package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/rmqsim/rmqsim/reports/page"
	"github.com/rmqsim/rmqsim/search/result"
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

// findingPage writes the page of a finding's run into dir, and sees that its failure file is there too.
func findingPage(dir string, f *result.Finding) error {
	if f.Run == nil || f.File == "" {
		return nil
	}
	failure, err := copyFailure(f.File, dir) // a test keeps it with its code
	if err != nil {
		return err
	}
	name := strings.TrimSuffix(filepath.Base(failure), result.FailureEnding) + ".html"
	shown := *f
	shown.File = failure
	err = runPage.write(filepath.Join(dir, name), func(w io.Writer) error { return page.Finding(w, &shown, reportName) })
	if err == nil {
		f.Page = name
	}
	return err
}

// CheckPage says why Page would refuse the path, if it would.
func CheckPage(path string) error { return runPage.check(path) }

// Page writes one run's page, which opens on key unless that is empty.
func Page(path string, run *result.Run, key string) error {
	return runPage.write(path, func(w io.Writer) error { return page.Run(w, run, key) })
}
