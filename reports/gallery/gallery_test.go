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
	"github.com/rmqsim/rmqsim/search/result"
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

func TestPlotsThatArePaintedTogetherAreListedInOrder(t *testing.T) {
	var r search.Runner
	jobs, err := r.Load([]string{"documented/1-commit", "documented/4a-idle-successor"}, scenarios.Options{Set: []string{"about=订单"}})
	require.NoError(t, err)
	var subjects []gallery.Subject
	for _, job := range jobs {
		run, err := r.Replay(job, 1)
		require.NoError(t, err)
		subjects = append(subjects, gallery.Subject{Run: run, Sweep: func() (*result.Scenario, error) { return &run.Scenario, nil }})
	}
	subjects[1].Sweep = func() (*result.Scenario, error) { return nil, assert.AnError }
	t.Chdir(t.TempDir())

	written, err := gallery.Plots(".", subjects)

	require.ErrorIs(t, err, assert.AnError)
	var want []string
	for _, name := range []string{"overview", "documented-1-commit", "documented-1-commit-latency", "documented-1-commit-backlog", "documented-4a-idle-successor"} {
		want = append(want, name+".svg", name+".png")
		assert.FileExists(t, name+".png")
	}
	assert.Equal(t, want, written)
}
