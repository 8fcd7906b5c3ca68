package result

// This file names failure files. What they hold is the business of package search.

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rmqsim/rmqsim/checker"
)

// FailureEnding ends the name of each failure file that simrun writes.
const FailureEnding = ".failure.yaml"

// FailureName has a hash of the file's body, so that no failure replaces another.
func FailureName(scenario string, kind checker.Kind, body []byte) string {
	sum := sha256.Sum256(body)
	return fmt.Sprintf("%s-%s-%x%s", Slug(scenario), Slug(string(kind)), sum[:5], FailureEnding)
}

var failureName = regexp.MustCompile(`-[0-9a-f]{10}(-\d+)*` + regexp.QuoteMeta(FailureEnding) + `$`)

// IsFailureName tells a name that simrun gave from one that a person chose.
func IsFailureName(path string) bool { return failureName.MatchString(path) }

// WriteFailure writes a failure file and returns its path. If the wanted one holds
// something else, as after an edit, that stays and the new file gets a number.
func WriteFailure(wanted, text string) (string, error) {
	path := wanted
	for n := 2; holdsOther(path, text); n++ {
		path = fmt.Sprint(strings.TrimSuffix(wanted, FailureEnding), "-", n, FailureEnding)
	}
	return filepath.ToSlash(path), WriteFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func holdsOther(path, text string) bool {
	if _, err := os.Stat(path); err != nil {
		return false
	}
	held, err := os.ReadFile(path)
	unix := strings.NewReplacer("\r\n", "\n") // git may have changed the line ends
	return err != nil || unix.Replace(string(held)) != unix.Replace(text)
}
