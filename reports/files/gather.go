package files

// This file brings a finding's files into the report's folder, so that the folder can be moved alone.

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/search/result"
)

// Gather copies the failure files and pages of merged findings from beside the Inputs.
// replay words the command for a failure file's new path. A file that is not there is left out.
func (o *Outputs) Gather(suite *result.Suite, replay func(file string) string) error {
	var failures []error
	for f := range suite.Findings() {
		if from := o.find(runPage, f.Page); from != "" {
			failures = append(failures, copyPage(from, o.Dir))
		}
		if from := o.find(failureFile, f.File); from != "" && result.IsFailureName(from) {
			path, err := copyFailure(from, o.Dir)
			if failures = append(failures, err); err == nil && strings.HasPrefix(f.Replay, result.ReplayPrefix) {
				f.File, f.Replay = path, replay(path)
			}
		}
	}
	return errors.Join(failures...)
}

// find looks for a file of that kind and name beside the Inputs, and then in the folder. It may return "".
func (o *Outputs) find(k kind, file string) string {
	for _, beside := range append(slices.Clone(o.Inputs), o.Report()) {
		path := filepath.Join(filepath.Dir(beside), filepath.Base(file))
		if head, _ := headOf(path); head != "" && k.wrote(path, head) {
			return path
		}
	}
	return ""
}

func copyPage(from, dir string) error {
	to := filepath.Join(dir, filepath.Base(from))
	if sameFile(from, to) {
		return nil
	}
	page, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return runPage.write(to, func(w io.Writer) error {
		_, err := w.Write(page)
		return err
	})
}

// copyFailure returns the path of the copy, which has a number if a namesake differs.
func copyFailure(from, dir string) (string, error) {
	to := filepath.Join(dir, filepath.Base(from))
	if sameFile(from, to) {
		return filepath.ToSlash(to), nil
	}
	text, err := os.ReadFile(from)
	if err != nil {
		return "", err
	}
	return result.WriteFailure(to, string(text))
}
