package search_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

func loadText(t *testing.T, text string, set ...string) *search.Job {
	path := filepath.Join(t.TempDir(), "bookings.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return load(t, path, set...)
}

func causesIn(s *result.Scenario) (causes []diagnosis.Cause) {
	for _, f := range s.Violations {
		causes = append(causes, f.Cause)
	}
	return causes
}

func mergedShards(t *testing.T, r *search.Runner, job *search.Job, seeds search.Seeds) *result.Scenario {
	var paths []string
	for index := range 2 {
		seeds.Shard = &result.Shard{Index: index + 1, Of: 2}
		suite, err := r.Run(t.Context(), []*search.Job{job}, seeds)
		require.NoError(t, err)
		data, err := json.Marshal(suite)
		require.NoError(t, err)
		paths = append(paths, filepath.Join(t.TempDir(), "result.json"))
		require.NoError(t, os.WriteFile(paths[index], data, 0o666))
	}
	merged, err := result.MergeFiles(paths...)
	require.NoError(t, err)
	return merged.Scenarios[0]
}

const batches = "services.printer.consumer.consumeMessageBatchMaxSize=8"

func TestAFailureInTheMiddleOfABatchIsFound(t *testing.T) {
	accepting := func(index string) string {
		return bookingsWith(functions{
			"consume(msg)": `for i, m in enumerate(msg): |   if not attempt(db.transaction, issue, m.key).ok: |     if not i: return RETRY |     return ` + index + ` | return ACK`,
		})
	}
	for name, seeds := range map[string]search.Seeds{"enumerated": {First: 1, Count: 1, Depth: 1}, "drawn": {First: 1, Count: 300}} {
		t.Run(name, func(t *testing.T) {
			s, err := new(search.Runner).Sweep(t.Context(), loadText(t, accepting("i"), batches, "workload.requests=20"), seeds)
			require.NoError(t, err)
			require.Equal(t, []diagnosis.Cause{"ack-despite-failure"}, causesIn(s))
			assert.Equal(t, "return i", s.Violations[0].Code)

			s, err = new(search.Runner).Count(t.Context(), loadText(t, accepting("i - 1"), batches, "workload.requests=20"), seeds)
			require.NoError(t, err)
			assert.Equal(t, result.Pass, s.Verdict)
		})
	}
}

// One fault shows the mark that is set too early. Two make it look like a listener that does nothing.
var markedEarly = bookingsWith(functions{
	"consume(msg)":  `if msg.key not in memory: db.transaction(remember, msg.key) | return ACK`,
	"remember(key)": `issue(key) | memory[key] = True`,
})

func TestARareVariantOfACommonBugGetsNoCause(t *testing.T) {
	seeds := search.Seeds{First: 1, Count: 50, Depth: 2}
	r := &search.Runner{Out: t.TempDir()}
	job := loadText(t, markedEarly, "workload.requests=1")
	whole, err := r.Sweep(t.Context(), job, seeds)
	require.NoError(t, err)

	require.ElementsMatch(t, []diagnosis.Cause{"retry-skipped", diagnosis.UnknownCause}, causesIn(whole))
	rare := whole.Violations[slices.Index(causesIn(whole), diagnosis.UnknownCause)]
	assert.Equal(t, diagnosis.WithdrawnWhy, rare.Why)
	assert.NotEmpty(t, rare.Evidence)
	assert.Empty(t, rare.Lines)

	t.Run("nor in its replay", func(t *testing.T) {
		run, err := r.Replay(load(t, rare.File), 0)
		require.NoError(t, err)
		assert.Equal(t, []diagnosis.Cause{diagnosis.UnknownCause}, causesIn(&run.Scenario))
	})
	t.Run("nor after a merge", func(t *testing.T) {
		assert.Equal(t, causesIn(whole), causesIn(mergedShards(t, r, job, seeds)))
	})
	t.Run("until the common one is allowed", func(t *testing.T) {
		s, err := r.Sweep(t.Context(), loadText(t, markedEarly, "workload.requests=1", "allow=[{kind: lost-effect, cause: retry-skipped}]"), seeds)
		require.NoError(t, err)
		assert.Contains(t, causesIn(s), rare.Withdrawn)
	})
}

func TestADuplicateKeyThatUndoesAWholeBatchIsNamed(t *testing.T) {
	text := bookingsWith(functions{
		"consume(msg)": `r = attempt(db.transaction, issue, [m.key for m in msg]) | return ACK if r.ok or r.code == 1062 else RETRY`,
		"issue(key)":   `for k in key: |   db.exec("INSERT INTO seen VALUES (?)", k) |   ticket(k)`,
	})
	s, err := new(search.Runner).Sweep(t.Context(), loadText(t, text, batches, "workload.requests=20"), search.Seeds{First: 1, Count: 1, Depth: 1})
	require.NoError(t, err)
	require.Contains(t, causesIn(s), diagnosis.Cause("ack-despite-failure"))
	assert.Contains(t, s.Violations[slices.Index(causesIn(s), "ack-despite-failure")].Why, "took the whole batch for a repeat")
}

func TestFaultsThatOnlyAnEarlierOneMakesMatterAreEnumerated(t *testing.T) {
	for cause, code := range map[diagnosis.Cause]functions{
		"ack-despite-failure": {
			"ticket(key)": `for _ in range(5): |   r = attempt(db.exec, "INSERT INTO tickets (booking) VALUES (?)", key) |   if r.ok: return |   if r.code != 1205: throw(r.error)`,
		},
		"replica-check": {
			"check(msg)": `db.exec("INSERT IGNORE INTO bookings (id, state) VALUES (?, 'void')", msg.key) | r = attempt(owed, msg.key) | ` +
				`return COMMIT if (r.value if r.ok else replica.value("SELECT state FROM bookings WHERE id = ?", msg.key) == "made") else ROLLBACK`,
		},
	} {
		t.Run(string(cause), func(t *testing.T) {
			s, err := new(search.Runner).Count(t.Context(), loadText(t, bookingsWith(code), "workload.requests=1"), search.Seeds{First: 1, Count: 1, Depth: 2})
			require.NoError(t, err)
			assert.Equal(t, []diagnosis.Cause{cause}, causesIn(s))
		})
	}
}

func TestATagThatIsNotSubscribedToIsBlamedOnTheSubscription(t *testing.T) {
	text := strings.Replace(bookingsWith(), "topic: booked}}\nworkload", "topic: booked, tags: paid}}\nworkload", 1)
	r := &search.Runner{Out: t.TempDir()}
	f := sweep(t, r, loadText(t, text, "faults.random=none"), 1).Violations[0]
	assert.Equal(t, diagnosis.Cause("tag-not-subscribed"), f.Cause)
	assert.Equal(t, "bookings.yaml:8", filepath.Base(f.Where))
	assert.Contains(t, f.Code, "tags: ")

	run, err := r.Replay(load(t, f.File), 0)
	require.NoError(t, err)
	assert.Equal(t, f.Where, run.Violations[0].Where)
}

func TestADeepRecursionThatMayRunMayAlsoBeExplained(t *testing.T) {
	text := bookingsWith(functions{
		"consume(msg)":   `nested(700, msg.key) | return ACK`,
		"nested(n, key)": `if n: return db.transaction(nested, n - 1, key) | for _ in range(2000): pass | ticket(key) | ticket(key)`,
	})
	s := sweep(t, new(search.Runner), loadText(t, text, "faults.random=none", "workload.requests=1"), 1)
	assert.Equal(t, []diagnosis.Cause{"repeat-without-redelivery"}, causesIn(s))
}

func TestAKnownBugThatNeedsNoFaultHidesNoOther(t *testing.T) {
	text := bookingsWith(functions{"consume(msg)": `return ACK`, "execute(msg)": `if attempt(book, msg.key).ok: return COMMIT | return ROLLBACK`})
	for _, key := range []string{"allow", "expect"} {
		job := loadText(t, text, key+"=[{kind: lost-effect, cause: ack-without-effect}]")
		s, err := new(search.Runner).Count(t.Context(), job, search.Seeds{First: 1, Count: 1, Depth: 1})
		require.NoError(t, err)
		require.Contains(t, causesIn(s), diagnosis.Cause("ambiguous-commit"))
		assert.Positive(t, s.Violations[slices.Index(causesIn(s), "ambiguous-commit")].Enumerated)
	}
}
