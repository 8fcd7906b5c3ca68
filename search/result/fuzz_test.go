package result_test

import (
	"bytes"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/reports"
	"github.com/rmqsim/rmqsim/reports/page"
	"github.com/rmqsim/rmqsim/search/result"
)

// reportsWhole requires each report of a suite, and returns the JSON.
func reportsWhole(t *testing.T, suite *result.Suite) []byte {
	var junit, saved bytes.Buffer
	require.NoError(t, reports.Terminal{}.Summary(io.Discard, suite))
	require.NoError(t, page.Suite(io.Discard, suite, fstest.MapFS{}))
	require.NoError(t, reports.JUnit(&junit, suite))
	require.NoError(t, xml.Unmarshal(junit.Bytes(), new(struct{})))
	require.NoError(t, reports.JSON(&saved, suite))
	return saved.Bytes()
}

// FuzzResultFile requires that a file is refused by its name, or else can be reported, saved and read again, alone or merged with a shard.
func FuzzResultFile(f *testing.F) {
	for _, name := range []string{"format-1.result.json", "format-1/shard-1-of-2.json"} {
		data, err := os.ReadFile(filepath.Join("../testdata", name))
		require.NoError(f, err)
		f.Add(data)
	}
	f.Add([]byte(`{"format": 1, "scenarios": [{"name": "订单", "verdict": "fail", "violations": [{"kind": "lost-message", "evidence": [{}]}],
		"exhaustive": {"depth": 2, "runs": 1, "planned": 2}, "rides_out": {"producer_outage_ms": 1}, "doubts": [{"kind": "panic"}]}]}`))
	path := filepath.Join(f.TempDir(), "shard.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		suite, err := result.Read(path)
		if err != nil {
			require.ErrorContains(t, err, path)
			return
		}
		saved := reportsWhole(t, suite)
		require.NoError(t, os.WriteFile(path, saved, 0o600))
		again, err := result.Read(path)
		require.NoError(t, err)
		require.Equal(t, string(saved), string(reportsWhole(t, again)))
		if merged, err := result.MergeFiles(path, "../testdata/format-1/shard-2-of-2.json"); err == nil {
			reportsWhole(t, merged)
		}
	})
}
