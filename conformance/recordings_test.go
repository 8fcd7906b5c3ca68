package conformance_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/conformance"
	"github.com/rmqsim/rmqsim/conformance/rig"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
)

var listSuite = sync.OnceValues(func() ([]conformance.Entry, error) { return conformance.Suite(".") })

func suite(t *testing.T) []conformance.Entry {
	entries, err := listSuite()
	require.NoError(t, err)
	return entries
}

func open(t *testing.T, entry conformance.Entry) (*conformance.Case, *conformance.Recording) {
	c, err := entry.Load()
	require.NoError(t, err)
	data, err := os.ReadFile(entry.Recording)
	require.NoError(t, err, "only a real run writes a recording: see docs/reference/cases.md")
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

// floorsFile has, for each recording, the fewest seeds that must agree with it.
const floorsFile = "floors.json"

var update = flag.Bool("update", false, "set each recording's floor to the number of seeds that now agree")

func readFloors(t *testing.T) (floors map[string]int) {
	data, err := os.ReadFile(floorsFile)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &floors))
	return floors
}

func fullName(entry conformance.Entry) string { return string(entry.Version) + "/" + entry.Name }

// differences is the part of the manual that names each recording with which no seed agrees.
func differences(t *testing.T) string {
	manual, err := os.ReadFile("../docs/reference/fidelity.md")
	require.NoError(t, err)
	_, section, found := strings.Cut(string(manual), "## Where the model differs")
	require.True(t, found)
	return section
}

func TestSimulatorDoesWhatTheRealStackDid(t *testing.T) {
	floors := readFloors(t)
	for _, entry := range suite(t) {
		name := fullName(entry)
		t.Run(name, func(t *testing.T) {
			c, recording := open(t, entry)
			require.Equal(t, conformance.Releases[entry.Version], recording.RocketMQ)
			today := *recording
			today.NoteSettings(rig.ServerSettings(c.Scenario.Spec))
			require.Equal(t, today, *recording, "the case has changed since it was recorded")

			comparison, err := c.Compare(recording.History)
			require.NoError(t, err)
			t.Log(comparison)
			if comparison.Agreeing == 0 {
				require.Contains(t, differences(t), "`"+name+"`", "no seed agrees, and the manual does not say why:\n%s", comparison.Table)
				require.Equal(t, comparison.Real, comparison.Simulated, "a difference must leave the verdict alone")
			} else {
				assert.NotContains(t, differences(t), "`"+name+"`", "the model agrees with it")
			}
			if *update {
				floors[name] = comparison.Agreeing
			}
			assert.GreaterOrEqual(t, comparison.Agreeing, floors[name], "fewer seeds agree than %s asks: see docs/reference/fidelity.md", floorsFile)
		})
	}
	if *update {
		data, err := json.MarshalIndent(floors, "", "  ")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(floorsFile, append(data, '\n'), 0o600))
	}
}

func TestEveryRecordingHasAFloor(t *testing.T) {
	var names []string
	for _, entry := range suite(t) {
		names = append(names, fullName(entry))
	}
	assert.ElementsMatch(t, names, slices.Collect(maps.Keys(readFloors(t))), "add one with: go test ./conformance -run Simulator -update")
}

// lockedCheck loads a case whose check waits for the local transaction's row lock. Once it is released, each of the
// two listeners takes as long as it is told to answer.
func lockedCheck(t *testing.T, local, check string) *conformance.Case {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	delays := fmt.Appendf(nil, "LOCAL, CHECK = %q, %q\n", local, check)
	script, err := os.ReadFile("testdata/locked-check.star")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "locked-check.star"), append(delays, script...), 0o600))
	c, err := conformance.Source{Path: filepath.Join(dir, "locked-check.yaml"), Seed: 1}.Load()
	require.NoError(t, err)
	return c
}

func simulate(t *testing.T, c *conformance.Case) *history.History {
	simulator := cluster.New(c.Scenario.Spec, c.Scenario.NewApplication())
	t.Cleanup(simulator.Close)
	h, err := simulator.Run(&c.Plan, cluster.Options{Holds: checker.New().TruthHolds})
	require.NoError(t, err)
	return h
}

func TestTwoThreadsOfAProcessMayAnswerInEitherOrderOnlyWithinMilliseconds(t *testing.T) {
	for name, c := range map[string]struct {
		realLead, simulatedLead string // of the check in the real run, and of the local transaction in the simulated ones
		oneThread, agrees       bool
	}{
		"a race in both runs":         {realLead: "4ms", simulatedLead: "4ms", agrees: true},
		"far apart in the real run":   {realLead: "100ms", simulatedLead: "4ms"},
		"far apart in the simulation": {realLead: "4ms", simulatedLead: "100ms"},
		"one thread":                  {realLead: "4ms", simulatedLead: "4ms", oneThread: true},
	} {
		recorded := simulate(t, lockedCheck(t, c.realLead, "0s"))
		local, check := first(recorded, history.LocalAnswer), first(recorded, history.CheckAnswer)
		require.Less(t, check.At, local.At)
		if c.oneThread {
			check.Thread = local.Thread
		}
		comparison, err := lockedCheck(t, "0s", c.simulatedLead).Compare(recorded)
		require.NoError(t, err)
		assert.Equal(t, c.agrees, comparison.Agreeing > 0, "%s: %v\n%s", name, comparison, comparison.Table)
	}
}

func TestComparisonCatchesEachSortOfDifference(t *testing.T) {
	changes := map[string]func(check *history.Event){
		"a later event":  func(e *history.Event) { e.At += 2 * conformance.Tolerance },
		"another count":  func(e *history.Event) { *e = e.WithChecks(e.Checks() + 1) },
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
	effects := first(recording.History, history.FinalEffects)
	*effects = effects.WithCount(2)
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
	for _, name := range []string{"found/racy-check", "found/no-dedupe", "found/ambiguous-commit", "found/fence-under-controller"} {
		c, recording := open(t, entryNamed(t, name))
		comparison, err := c.Compare(recording.History)
		require.NoError(t, err)
		assert.Contains(t, comparison.Real, c.Found, name)
		assert.Equal(t, comparison.Simulated, comparison.Real, name)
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
	manual, err := os.ReadFile("../docs/reference/cases.md")
	require.NoError(t, err)
	cells := map[string]string{}
	for _, entry := range suite(t) {
		_, recording := open(t, entry)
		if entry.Version == settings.V49 && cells[entry.Name] == "" {
			cells[entry.Name] = " - |"
		}
		cells[entry.Name] += " " + summary(recording.History) + " |"
	}
	for name, row := range cells {
		row = "| `" + name + "` |" + row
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
