package search_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

var patchSeeds = search.Seeds{First: 1, Count: 20, Depth: 1}

func patched(t *testing.T, text string, set ...string) *result.Scenario {
	s, err := (&search.Runner{Patch: true, Out: t.TempDir()}).Sweep(t.Context(), loadText(t, text, set...), patchSeeds)
	require.NoError(t, err)
	require.NotEmpty(t, s.Violations)
	return s
}

// brokenOff takes the mark of its first step for that of both.
var brokenOff = bookingsWith(functions{
	"consume(msg)":    `for step in ["a", "b"]: |   if not db.transaction(take, msg.key, step): |     break | return ACK`,
	"issue(key)":      "",
	"take(key, step)": `if not db.exec("INSERT IGNORE INTO seen VALUES (?)", key + step): return False | if step == "b": ticket(key) | return True`,
})

func TestAPatchNamesTheLineAndMendsTheScenario(t *testing.T) {
	for name, c := range map[string]struct {
		text      string
		cause     diagnosis.Cause
		code, why string
	}{
		"a slip takes the place of the cause": {text: brokenOff, cause: diagnosis.LogicError, code: "break", why: "`break` leaves the loop"},
		"a key that covers a prefix": {
			text:  strings.Replace(bookingsWith(), "seen (id VARCHAR(32) PRIMARY KEY)", "seen (id VARCHAR(32), UNIQUE KEY (id(2)))", 1),
			cause: "mark-shared", code: "CREATE TABLE seen (id VARCHAR(32), UNIQUE KEY (id(2)));", why: "only the first 2 characters of id",
		},
		"the mistake behind a cause moves its line": {
			text:  bookingsWith(functions{"consume(msg)": `issue(msg.key) | return ACK`}),
			cause: "mark-before-effect", code: "issue(msg.key)", why: "have to be one transaction",
		},
		"a safeguard leaves the diagnosis alone": {
			text:  bookingsWith(functions{"execute(msg)": `if attempt(book, msg.key).ok: return COMMIT | return ROLLBACK`}),
			cause: "ambiguous-commit", code: "return ROLLBACK", why: "took that for a rollback",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := patched(t, c.text).Violations[0]
			require.NotNil(t, f.Patch)
			assert.Equal(t, c.cause, f.Cause)
			assert.Equal(t, c.code, f.Code)
			assert.Contains(t, f.Why, c.why)

			lines := strings.Split(c.text, "\n")
			require.Equal(t, "  "+f.Patch.Old[0], lines[f.Patch.Line-1])
			lines[f.Patch.Line-1] = "  " + f.Patch.New[0]
			s, err := new(search.Runner).Count(t.Context(), loadText(t, strings.Join(lines, "\n")), patchSeeds)
			require.NoError(t, err)
			assert.Equal(t, result.Pass, s.Verdict)
			assert.Equal(t, s.Seeds+s.Exhaustive.Runs, f.Patch.Runs)
		})
	}
}

func TestAPatchIsNotOffered(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		set  []string
	}{
		"of the ground truth":       {text: bookingsWith(functions{"effects(key)": `return db.value("SELECT COUNT(*) FROM tickets WHERE booking = ?", key) + 1`})},
		"while another bug remains": {text: strings.Replace(brokenOff, ", declares_topic: true", "", 1)},
		"that would miss a limit":   {text: brokenOff, set: []string{"limits={latency_p99: 1ms}"}},
		"that makes a loop endless": {text: bookingsWith(functions{
			"consume(msg)": `n, parts = 0, [] | while True: |   parts.append(msg.key * 2000) |   n += 1 |   if n == 3: break | ticket(msg.key) | return ACK`,
		})},
		"that leaves the invariant nothing to look at": {
			text: bookingsWith(functions{
				"book(key)": `db.exec("INSERT INTO bookings (id, state) VALUES (?, 'made')", key) | db.exec("INSERT IGNORE INTO numbers VALUES (0)") | ` +
					`if key == "o-1": db.exec("UPDATE numbers SET n = ? WHERE n = 0", len("") + 1)`,
				"few()": `return not db.query("SELECT n FROM numbers WHERE n > 0")`,
			}),
			set: []string{"invariants=[few]"},
		},
		"against the remedy":   {text: bookingsWith(functions{"check(msg)": `return COMMIT if owed(msg.key) else ROLLBACK`, "book(key)": `sleep("70s") | ` + bookings["book(key)"]})},
		"for what is expected": {text: brokenOff, set: []string{"expect=[lost-effect]"}},
		"that switches a feature off": {
			text: bookingsWith(functions{
				"consume(msg)": `db.transaction(issue, msg.key) | if len(msg.key) >= 3: db.exec("INSERT INTO numbers SELECT COUNT(*) FROM numbers") | return ACK`,
				"few()":        `return db.value("SELECT COUNT(*) FROM numbers") < 3`,
			}),
			set: []string{"invariants=[few]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, f := range patched(t, c.text, c.set...).Violations {
				assert.Nil(t, f.Patch)
			}
		})
	}
}

func TestAPatchedFindingIsTheSameEverywhere(t *testing.T) {
	whole := patched(t, brokenOff)
	f := whole.Violations[0]
	require.Equal(t, diagnosis.Cause("mark-before-effect"), f.Withdrawn)

	t.Run("in its replay", func(t *testing.T) {
		run, err := new(search.Runner).Replay(load(t, f.File), 0)
		require.NoError(t, err)
		again := run.Violations[0]
		assert.Equal(t, []any{f.Cause, f.Why, f.Where, f.Patch}, []any{again.Cause, again.Why, again.Where, again.Patch})
	})
	t.Run("after a merge", func(t *testing.T) {
		merged := mergedShards(t, &search.Runner{Patch: true}, loadText(t, brokenOff), patchSeeds)
		require.Equal(t, causesIn(whole), causesIn(merged))
		assert.Equal(t, f.Patch.New, merged.Violations[0].Patch.New)
		assert.Equal(t, f.Seeds, merged.Violations[0].Seeds)
	})
}
