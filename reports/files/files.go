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

// CheckPage says why Page would refuse the path, if it would.
func CheckPage(path string) error { return runPage.check(path) }

// Page writes one run's page, which opens on key unless that is empty.
func Page(path string, run *result.Run, key string) error {
	return runPage.write(path, func(w io.Writer) error { return page.Run(w, run, key) })
}
