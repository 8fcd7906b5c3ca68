package result_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/search/result"
)

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "result.json")
	writing := func(text string, failure error) func(io.Writer) error {
		return func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, failure)
		}
	}
	require.NoError(t, result.WriteFile(path, writing("old", nil)))

	err := result.WriteFile(path, writing(strings.Repeat("new", 100_000), errors.New("no space left")))

	require.EqualError(t, err, "cannot write "+path+": no space left")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(content))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestSlug(t *testing.T) {
	for text, want := range map[string]string{
		"documented/1-commit":         "documented-1-commit",
		"../../etc/passwd":            "etc-passwd",
		"</script>\x1b'订单\"":          "script-订单",
		"..":                          "unnamed",
		strings.Repeat("订", 50) + "a": strings.Repeat("订", 19) + "a",
	} {
		assert.Equal(t, want, result.Slug(text))
	}
}

// shard is one of three, each with ten seeds. Only the last two find anything.
func shard(index int) *result.Suite {
	s := &result.Scenario{Name: "shop", Input: "abc", FirstSeed: 1, AllSeeds: 30}
	s.Seeds, s.Digest, s.Figures.Owed, s.ShardTook = 10, 1<<63, 5, 500
	s.Terms.Expect = []result.Expectation{{Kind: checker.LostMessage}}
	if index > 1 {
		s.AddFinding(&result.Finding{Kind: checker.LostMessage, Seeds: 2, FirstSeed: uint64(20 - index), File: fmt.Sprint("from-", index)})
	}
	s.Judge(result.OneShard)
	return &result.Suite{Format: result.Format, Shard: &result.Shard{Index: index, Of: 3}, Scenarios: []*result.Scenario{s}}
}

func merge(t *testing.T, suites ...*result.Suite) (*result.Suite, error) {
	var paths []string
	for i, suite := range suites {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i, ".json")))
		require.NoError(t, result.WriteFile(paths[i], func(w io.Writer) error { return json.NewEncoder(w).Encode(suite) }))
	}
	return result.MergeFiles(paths...)
}

func TestMergeJudgesTheWholeAndKeepsTheLowestSeed(t *testing.T) {
	merged, err := merge(t, shard(2), shard(1), shard(3))
	require.NoError(t, err)
	s := merged.Scenarios[0]
	assert.Nil(t, merged.Shard)
	assert.Equal(t, result.AsExpected, s.Verdict)
	assert.Equal(t, result.Digest(1<<63), s.Digest)
	assert.Equal(t, "1.5s", s.Took.String())
	assert.Equal(t, []result.Finding{{Kind: checker.LostMessage, Standing: result.Expected, Seeds: 4, FirstSeed: 17, File: "from-3"}}, s.Violations)
}

func TestMergeRefusesWhatIsNotOneSweep(t *testing.T) {
	for want, spoil := range map[string]func(*result.Suite){
		"shard 1/3 is repeated":        func(s *result.Suite) { s.Shard.Index = 1 },
		"there is no shard 4/3":        func(s *result.Suite) { s.Shard.Index = 4 },
		"one of 4 shards":              func(s *result.Suite) { s.Shard.Of = 4 },
		"simrun v2 wrote it":           func(s *result.Suite) { s.Shard.Release = "v2" },
		"result of a whole run":        func(s *result.Suite) { s.Shard = nil },
		"did not finish":               func(s *result.Suite) { s.Stopped = "interrupted" },
		"a newer simrun wrote it":      func(s *result.Suite) { s.Format++ },
		"lacks a format or scenarios":  func(s *result.Suite) { s.Scenarios[0] = nil },
		"different scenarios":          func(s *result.Suite) { s.Scenarios[0].Name = "other" },
		"different input":              func(s *result.Suite) { s.Scenarios[0].Input = "def" },
		"ran with --seed 2 --seeds 30": func(s *result.Suite) { s.Scenarios[0].FirstSeed = 2 },
		"hold 29 seeds":                func(s *result.Suite) { s.Scenarios[0].Seeds-- },
	} {
		last := shard(3)
		spoil(last)
		_, err := merge(t, shard(1), shard(2), last)
		require.ErrorContains(t, err, want)
	}
	_, err := merge(t, shard(1), shard(3))
	require.ErrorContains(t, err, "shard 2/3 is missing")
}

func TestAResultOpensAsAShellMaySaveIt(t *testing.T) {
	text, err := json.Marshal(shard(1))
	require.NoError(t, err)
	utf16 := []byte{0xff, 0xfe}
	for _, b := range text {
		utf16 = append(utf16, b, 0)
	}
	for _, saved := range [][]byte{append([]byte("\ufeff"), text...), utf16} {
		path := filepath.Join(t.TempDir(), "shard.json")
		require.NoError(t, os.WriteFile(path, saved, 0o600))
		suite, err := result.Read(path)
		require.NoError(t, err)
		assert.Equal(t, shard(1), suite)
	}
}
