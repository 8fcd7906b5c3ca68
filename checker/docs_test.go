package checker_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
)

// rowsUnder returns the table rows of a section of a reference page that start with a name in code.
func rowsUnder(t *testing.T, name, heading string) []string {
	page, err := os.ReadFile("../docs/reference/" + name)
	require.NoError(t, err)
	_, section, found := strings.Cut(string(page), "\n## "+heading+"\n")
	require.True(t, found, heading)
	section, _, _ = strings.Cut(section, "\n## ")
	var rows []string
	for line := range strings.SplitSeq(section, "\n") {
		if strings.HasPrefix(line, "| `") {
			rows = append(rows, line)
		}
	}
	return rows
}

func TestTheManualListsEveryKind(t *testing.T) {
	var listed []checker.Kind
	for _, row := range rowsUnder(t, "violations.md", "Kinds") {
		listed = append(listed, checker.Kind(strings.Split(row, "`")[1]))
	}
	assert.Equal(t, checker.Kinds(), listed)
}

func TestTheManualListsEveryCause(t *testing.T) {
	var want []string
	for _, c := range diagnosis.Causes() {
		want = append(want, fmt.Sprintf("| `%s` | %s | %s |", c, c.Summary(), c.Remedy()))
	}
	assert.ElementsMatch(t, want, rowsUnder(t, "causes.md", "Every cause"))
}

func TestTheManualListsEveryProbe(t *testing.T) {
	var want []string
	for _, p := range checker.Probes() {
		want = append(want, fmt.Sprintf("| `%s` | %s |", p, p.Summary()))
	}
	assert.Equal(t, want, rowsUnder(t, "violations.md", "Probes"))
}
