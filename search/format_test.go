package search_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// The first release wrote the files in this folder, and they are never to be rewritten.
// merged.json is what it made of the two shards.
const formatOne = "testdata/format-1/"

func TestFailuresOfFormatOneReplayAsTheyWereFound(t *testing.T) {
	paths, _ := filepath.Glob(formatOne + "*" + result.FailureEnding)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			jobs, err := new(search.Runner).LoadRecorded([]string{path}, scenarios.Options{})
			require.NoError(t, err)
			assertWhole(t, path, jobs[0].Failure, yaml.Marshal, yaml.Unmarshal)

			run, err := new(search.Runner).Replay(jobs[0], 0)

			require.NoError(t, err)
			recorded := jobs[0].Failure.Violation
			assert.True(t, slices.ContainsFunc(run.Violations, func(f result.Finding) bool {
				return f.Kind == recorded.Kind && f.Cause == recorded.Cause
			}), "%+v is not among %+v", recorded, run.Violations)
		})
	}
}

func TestResultsOfFormatOneOpenWholeAndMerge(t *testing.T) {
	shards := []string{formatOne + "shard-2-of-2.json", formatOne + "shard-1-of-2.json"}
	for _, path := range append(shards, formatOne+"merged.json") {
		suite, err := result.Read(path)
		require.NoError(t, err)
		assertWhole(t, path, suite, json.Marshal, json.Unmarshal)
	}

	merged, err := result.MergeFiles(shards...)

	require.NoError(t, err)
	assertWhole(t, formatOne+"merged.json", merged, json.Marshal, json.Unmarshal)
}

// assertWhole checks that value, written again, has each value of the file. It may have more.
func assertWhole(t *testing.T, path string, value any, marshal func(any) ([]byte, error), unmarshal func([]byte, any) error) {
	t.Helper()
	leavesOf := func(data []byte, err error) map[string]any {
		require.NoError(t, err)
		var tree any
		require.NoError(t, unmarshal(data, &tree))
		leaves := map[string]any{}
		flatten(leaves, "", tree)
		return leaves
	}
	today := leavesOf(marshal(value))
	for at, stored := range leavesOf(os.ReadFile(path)) {
		assert.Equal(t, stored, today[at], "%s in %s", at, path)
	}
}

func flatten(leaves map[string]any, at string, tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, child := range tree {
			flatten(leaves, at+"."+key, child)
		}
	case []any:
		for i, child := range tree {
			flatten(leaves, fmt.Sprint(at, ".", i), child)
		}
	default:
		leaves[at] = tree
	}
}

func TestAFailureKeepsItsDateUnlessTheScenarioSetsOne(t *testing.T) {
	stored, err := os.ReadFile(formatOne + "cached-check-lost-message.failure.yaml")
	require.NoError(t, err)
	yearOf := func(header string, set ...string) (int, error) {
		path := filepath.Join(t.TempDir(), "f"+result.FailureEnding)
		require.NoError(t, os.WriteFile(path, bytes.Replace(stored, []byte("format: 1"), []byte(header), 1), 0o600))
		jobs, err := new(search.Runner).LoadRecorded([]string{path}, scenarios.Options{Set: set})
		if err != nil {
			return 0, err
		}
		return jobs[0].Scenario.Spec.Date.Year(), nil
	}
	for want, given := range map[int][]string{
		2000: {"format: 1"}, 2033: {"format: 2\ndate: 2033-01-01"}, 2024: {"format: 1", "timing.date=2024-01-01"},
	} {
		year, err := yearOf(given[0], given[1:]...)
		require.NoError(t, err)
		assert.Equal(t, want, year)
	}
	_, err = yearOf("format: 2")
	assert.ErrorContains(t, err, "needs the date of its run")
}
