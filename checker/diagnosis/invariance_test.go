package diagnosis_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

// harmless is lines that have nothing to do with any bug. They catch their own failures.
var harmless = []string{
	`attempt(redis.get, "feature-flag")`,
	`attempt(redis.incr, "calls")`,
	`attempt(db.value, "SELECT 1")`,
	`attempt(db.value, "SELECT COUNT(*) FROM aside")`,
	`attempt(db.value, "SELECT what FROM aside WHERE n = 0")`,
	`attempt(db.exec, "INSERT INTO aside (what) VALUES ('step')")`,
	`print("here")`,
	`sleep("1ms")`,
}

var (
	listener  = regexp.MustCompile(`^\s*def (execute|check|consume|request|relay|sweep)\(`)
	tableName = regexp.MustCompile(`CREATE TABLE (\w+)`)
	helper    = regexp.MustCompile(`def (place|placed|cancel|cached_state|deduct_and_ship|reserve_stock|relay)\(`)
)

// addHarmless puts such lines before statements of a scenario's listeners.
func addHarmless(t *rapid.T, text string) string {
	var lines []string
	inListener := false
	for line := range strings.SplitSeq(text, "\n") {
		code := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(code, "def "), !strings.HasPrefix(line, " "):
			inListener = listener.MatchString(line)
		case inListener && code != "" && !strings.HasPrefix(code, "el") && !strings.HasPrefix(code, "#") && rapid.IntRange(0, 2).Draw(t, "add") == 2:
			lines = append(lines, strings.TrimSuffix(line, code)+rapid.SampledFrom(harmless).Draw(t, "line"))
		}
		lines = append(lines, line)
	}
	return strings.Replace(strings.Join(lines, "\n"), "schema: |\n", "schema: |\n  CREATE TABLE aside (n INT AUTO_INCREMENT PRIMARY KEY, what VARCHAR(8));\n", 1)
}

// rename gives a scenario's tables and helpers other names.
func rename(text string) string {
	for i, name := range tableName.FindAllStringSubmatch(text, -1) {
		text = regexp.MustCompile(`(TABLE|INTO|FROM|UPDATE|JOIN|table:) `+name[1]+`\b`).ReplaceAllString(text, fmt.Sprintf("$1 t%d", i))
	}
	for i, name := range helper.FindAllStringSubmatch(text, -1) {
		text = regexp.MustCompile(`([ (])`+name[1]+`([(,}])`).ReplaceAllString(text, fmt.Sprintf("${1}f%d${2}", i))
	}
	return text
}

func causesOf(t require.TestingT, text string, seeds search.Seeds) (causes []string) {
	scenario, err := scenarios.Parse("pitfall.yaml", []byte(text), scenarios.Options{})
	require.NoError(t, err)
	found, err := (&search.Runner{Workers: 1}).Count(context.Background(), &search.Job{Scenario: scenario}, seeds)
	require.NoError(t, err)
	for _, f := range found.Violations {
		if f.Standing == result.Expected {
			causes = append(causes, fmt.Sprintf("%s (%s)", f.Kind, f.Cause))
		}
	}
	return causes
}

func TestHarmlessEditsChangeNoCauseInTheLibrary(t *testing.T) {
	sources, err := scenarios.Find("pitfalls")
	require.NoError(t, err)
	texts, causes := make([]string, len(sources)), make([][]string, len(sources))
	for i, source := range sources {
		data, err := source.Read()
		require.NoError(t, err)
		texts[i] = string(data)
	}
	found := 0
	rapid.Check(t, func(t *rapid.T) {
		i := rapid.IntRange(0, len(sources)-1).Draw(t, "pitfall")
		if strings.Contains(texts[i], "preload") {
			t.Skip("each run of it is slow")
		}
		if causes[i] == nil {
			causes[i] = causesOf(t, texts[i], search.Seeds{First: 1, Count: 300})
		}
		text := rename(addHarmless(t, texts[i]))
		after := causesOf(t, text, search.Seeds{First: 1, Count: 30})
		require.Subset(t, causes[i], after, text)
		found += len(after)
	})
	require.Greater(t, found, 50, "most of the edited scenarios must still fail")
}

// A scripted fault may strike a harmless line, and so miss the bug. Those that wait for a step are left out.
func TestHarmlessEditsChangeNoCauseOrLineOfAPlantedBug(t *testing.T) {
	onStep := regexp.MustCompile(`sql-error|slow-sql|ambiguous-commit|redis|db-commit|local-commit`)
	bugs := slices.DeleteFunc(slices.Clone(allBugs), func(bug planted) bool {
		return onStep.MatchString(bug.variant.Faults) || bug.cause == "immunity-clock-race" || bug.cause == "check-backlog" // these hang on a millisecond
	})
	rapid.Check(t, func(r *rapid.T) {
		bug := bugs[rapid.IntRange(0, len(bugs)-1).Draw(r, "bug")]
		text := addHarmless(r, bug.variant.Text())
		scenario, err := scenarios.Parse("shop.yaml", []byte(text), scenarios.Options{Set: bug.variant.Set})
		require.NoError(r, err)
		run, err := new(search.Runner).Replay(&search.Job{Scenario: scenario}, 1)
		require.NoError(r, err)
		if !slices.ContainsFunc(run.Diagnoses, func(d diagnosis.Diagnosis) bool { return d.Kind == bug.kind }) {
			r.Skip("the race went the other way")
		}
		d := firstOfKind(r, run, bug.kind)
		require.Equal(r, bug.cause, d.Cause, "%s\n%s", d.Why, text)
		require.Contains(r, strings.Split("\n"+text, "\n")[d.Culprit().Line]+d.Setting, bug.blames, text)
	})
}
