package gallery_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/reports/gallery"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
)

func TestAPlotReplacesOnlyAPlot(t *testing.T) {
	var r search.Runner
	jobs, err := r.Load([]string{"documented/1-commit"}, scenarios.Options{})
	require.NoError(t, err)
	run, err := r.Replay(jobs[0], 1)
	require.NoError(t, err)
	dir, subjects := t.TempDir(), []gallery.Subject{{Run: run}}
	written, err := gallery.Plots(dir, subjects)
	require.NoError(t, err)
	marked, err := os.ReadFile(written[1])
	require.NoError(t, err)
	picture, err := png.Decode(bytes.NewReader(marked))
	require.NoError(t, err)

	var unmarked, nearlyBlank bytes.Buffer
	require.NoError(t, png.Encode(&unmarked, picture))
	require.NoError(t, png.Encode(&nearlyBlank, image.NewYCbCr(image.Rect(0, 0, 1560, 10), image.YCbCrSubsampleRatio444)))
	for _, firstRelease := range [][]byte{unmarked.Bytes(), nearlyBlank.Bytes()} {
		require.NoError(t, os.WriteFile(written[1], firstRelease, 0o600))
		require.NoError(t, os.Remove(written[0]))
		_, err = gallery.Plots(dir, subjects)
		require.NoError(t, err)
	}

	var other bytes.Buffer
	require.NoError(t, png.Encode(&other, image.NewGray(image.Rect(0, 0, 1560, 10))))
	require.NoError(t, os.WriteFile(written[1], other.Bytes(), 0o600))
	_, err = gallery.Plots(dir, subjects)
	require.ErrorContains(t, err, "is not a plot that simrun wrote")
	kept, err := os.ReadFile(written[1])
	require.NoError(t, err)
	assert.Equal(t, other.Bytes(), kept)
}
