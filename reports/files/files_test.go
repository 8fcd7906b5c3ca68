package files_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/reports/files"
	"github.com/rmqsim/rmqsim/reports/plot"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
)

func TestAPlotReplacesOnlyAPlot(t *testing.T) {
	var r search.Runner
	jobs, err := r.Load([]string{"documented/1-commit"}, scenarios.Options{})
	require.NoError(t, err)
	run, err := r.Replay(jobs[0], 1)
	require.NoError(t, err)
	dir, subjects := t.TempDir(), []files.Subject{{Run: run}}
	written, err := files.Plots(dir, subjects)
	require.NoError(t, err)
	marked, err := os.ReadFile(written[1])
	require.NoError(t, err)
	_, err = png.Decode(bytes.NewReader(marked))
	require.NoError(t, err)

	var nearlyBlank bytes.Buffer
	require.NoError(t, png.Encode(&nearlyBlank, image.NewYCbCr(image.Rect(0, 0, 1560, 10), image.YCbCrSubsampleRatio444)))
	for _, firstRelease := range [][]byte{bytes.Replace(marked, []byte(plot.PNGMark), nil, 1), nearlyBlank.Bytes()} {
		require.NoError(t, os.WriteFile(written[1], firstRelease, 0o600))
		require.NoError(t, os.Remove(written[0]))
		_, err = files.Plots(dir, subjects)
		require.NoError(t, err)
	}

	var other bytes.Buffer
	require.NoError(t, png.Encode(&other, image.NewGray(image.Rect(0, 0, 1560, 10))))
	require.NoError(t, os.WriteFile(written[1], other.Bytes(), 0o600))
	_, err = files.Plots(dir, subjects)
	require.ErrorContains(t, err, "is not a plot that simrun wrote")
	kept, err := os.ReadFile(written[1])
	require.NoError(t, err)
	assert.Equal(t, other.Bytes(), kept)
}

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
