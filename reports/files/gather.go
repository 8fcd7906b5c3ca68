package files

// This file brings a finding's files into the report's folder, so that the folder can be moved alone.

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rmqsim/rmqsim/search/result"
)

// Gather copies the failure files and pages of merged findings from beside the Inputs.
// replay words the command for a failure file's new path. A file that is not there is left out.
func (o *Outputs) Gather(suite *result.Suite, replay func(file string) string) error {
	var failures []error
	for f := range suite.Findings() {
		if f.Page != "" {
			_, err := o.fetch(runPage, f.Page)
			failures = append(failures, err)
		}
		if f.File == "" {
			continue
		}
		path, err := o.fetch(failureFile, f.File)
		if failures = append(failures, err); path != "" && strings.HasPrefix(f.Replay, result.ReplayPrefix) {
			f.File, f.Replay = path, replay(path)
		}
	}
	return errors.Join(failures...)
}

// fetch returns where the file is in the folder, or "" if it was not found.
func (o *Outputs) fetch(k kind, file string) (path string, err error) {
	name := filepath.Base(file)
	path = filepath.Join(o.Dir, name)
	for _, input := range o.Inputs {
		if from := filepath.Join(filepath.Dir(input), name); k.holds(from) {
			err = k.copy(from, path)
			break
		}
	}
	if !k.holds(path) {
		return "", err
	}
	return filepath.ToSlash(path), err
}

// holds reports whether path is a file of this kind.
func (k kind) holds(path string) bool {
	head, _ := headOf(path)
	return head != "" && k.wrote(path, head)
}

// copy replaces nothing: the name has a hash of the failure, and a person may have edited the file.
func (k kind) copy(from, to string) error {
	if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
		return k.check(to)
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return k.write(to, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
