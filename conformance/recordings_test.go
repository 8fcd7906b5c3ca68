package conformance_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/conformance"
	"github.com/rmqsim/rmqsim/conformance/rig"
	"github.com/rmqsim/rmqsim/model/history"
)

func suite(t *testing.T) []conformance.Entry {
	entries, err := conformance.Suite(".")
	require.NoError(t, err)
	return entries
}

func open(t *testing.T, entry conformance.Entry) (*conformance.Case, *conformance.Recording) {
	c, err := entry.Load()
	require.NoError(t, err)
	data, err := os.ReadFile(entry.Recording)
	require.NoError(t, err, "only a real run writes a recording: see docs/fidelity.md")
	recording, err := conformance.DecodeRecording(data, c.Scenario.Spec.Facts())
	require.NoError(t, err)
	return c, recording
}

func entryNamed(t *testing.T, name string) conformance.Entry {
	for _, entry := range suite(t) {
		if entry.Name == name {
			return entry
		}
	}
	require.Fail(t, "no such case", name)
	return conformance.Entry{}
}

func TestSimulatorDoesWhatTheRealStackDid(t *testing.T) {
	for _, entry := range suite(t) {
		t.Run(string(entry.Version)+"/"+entry.Name, func(t *testing.T) {
			c, recording := open(t, entry)
			require.Equal(t, conformance.Releases[entry.Version], recording.RocketMQ)
			require.Equal(t, rig.BrokerSettings(c.Scenario.Spec), recording.Broker, "the case has changed since it was recorded")

			comparison, err := c.Compare(recording.History)
			require.NoError(t, err)
			t.Log(comparison)
			if comparison.Agreeing == 0 {
				t.Errorf("%v\n%s", comparison, comparison.Table)
			}
		})
	}
}

func TestComparisonCatchesEachSortOfDifference(t *testing.T) {
	changes := map[string]func(check *history.Event){
		"a later event":  func(e *history.Event) { e.At += 2 * conformance.Tolerance },
		"another count":  func(e *history.Event) { e.Count++ },
		"a missing step": func(e *history.Event) { e.Kind = history.Print },
	}
	for name, change := range changes {
		c, recording := open(t, entryNamed(t, "cases/lost-end"))
		change(first(recording.History, history.Check))
		comparison, err := c.Compare(recording.History)
		require.NoError(t, err)
		assert.Zero(t, comparison.Agreeing, name)
		assert.Contains(t, comparison.Table, "\n! o-1", name)
	}
}

func TestComparisonCatchesAnotherVerdict(t *testing.T) {
	c, recording := open(t, entryNamed(t, "cases/lost-end"))
	first(recording.History, history.FinalEffects).Count = 2
	comparison, err := c.Compare(recording.History)
	require.NoError(t, err)
	assert.Zero(t, comparison.Agreeing)
	assert.Equal(t, []string{"duplicate-effect o-1"}, comparison.Real)
}

func TestComparisonTakesTheScanPhaseFromTheRealRun(t *testing.T) {
	c, recording := open(t, entryNamed(t, "cases/lost-end"))
	c.Plan.Timing.ScanPhase += 2 * time.Second
	comparison, err := c.Compare(recording.History)
	require.NoError(t, err)
	assert.Positive(t, comparison.Agreeing)
}

func first(h *history.History, kind history.Kind) *history.Event {
	for i := range h.Events {
		if h.Events[i].Kind == kind {
			return &h.Events[i]
		}
	}
	return nil
}

func TestRecordingsAreWrittenAsTheyAreRead(t *testing.T) {
	entry := entryNamed(t, "cases/retries-to-dlq")
	_, recording := open(t, entry)
	var written bytes.Buffer
	require.NoError(t, recording.Write(&written))
	stored, err := os.ReadFile(entry.Recording)
	require.NoError(t, err)
	assert.Equal(t, string(stored), written.String())
}

// A plan may rest on a race that a real run settles the other way, but these were seen to fail.
func TestFailuresThatTheSearchFoundHappenOnTheRealStack(t *testing.T) {
	for _, name := range []string{"found/racy-check", "found/no-dedupe", "found/ambiguous-commit"} {
		c, recording := open(t, entryNamed(t, name))
		comparison, err := c.Compare(recording.History)
		require.NoError(t, err)
		assert.Equal(t, []string{c.Found}, comparison.Real, name)
	}
}

// summary is a cell of the manual's table.
func summary(h *history.History) string {
	var counts [history.KindCount]int
	for _, e := range h.Events {
		counts[e.Kind]++
	}
	cell := fmt.Sprintf("%d / %d", counts[history.Check], counts[history.Consumed])
	for _, kind := range []history.Kind{history.Discard, history.DeadLetter} {
		if counts[kind] > 0 {
			cell += ", " + kind.String()
		}
	}
	return cell
}

func TestTheManualListsWhatEachRecordingShows(t *testing.T) {
	manual, err := os.ReadFile("../docs/fidelity.md")
	require.NoError(t, err)
	for versions := range slices.Chunk(suite(t), len(conformance.Releases)) {
		row := "| `" + versions[0].Name + "` |"
		for _, entry := range versions {
			_, recording := open(t, entry)
			row += " " + summary(recording.History) + " |"
		}
		assert.True(t, bytes.Contains(manual, []byte(row)), "no row begins: %s", row)
	}
}

func TestEveryRecordingHasACase(t *testing.T) {
	var expected []string
	for _, entry := range suite(t) {
		expected = append(expected, entry.Recording)
	}
	stored, err := filepath.Glob("recordings/*/*/*")
	require.NoError(t, err)
	assert.ElementsMatch(t, expected, stored)
}
