package files_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/search/result"
)

func TestAStoredResultIsWithdrawn(t *testing.T) {
	stored, err := os.ReadFile("../../search/testdata/format-1.result.json")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("result.json", stored, 0o600))
	outputs := files.Outputs{Dir: "."}
	defer outputs.Release()

	require.NoError(t, outputs.Claim())

	now, err := os.ReadFile("result.json")
	require.NoError(t, err)
	assert.Contains(t, string(now), "the run has not finished")
}

func TestAMergeCopiesOnlyFailureFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	const genuine = "shop-lost-message-0123456789.failure.yaml"
	var findings []result.Finding
	for _, name := range []string{"notes.yaml", genuine} {
		require.NoError(t, os.WriteFile(name, []byte("violation: of the policy\n"), 0o600))
		findings = append(findings, result.Finding{File: "../ci/" + name, Page: name})
	}
	outputs := files.Outputs{Dir: "merged", Inputs: []string{"shard-1-of-1.json"}}

	require.NoError(t, outputs.Gather(&result.Suite{Scenarios: []*result.Scenario{{Tally: result.Tally{Violations: findings}}}}, nil))

	copied, err := filepath.Glob("merged/*")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join("merged", genuine)}, copied)
}
