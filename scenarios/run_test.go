package scenarios_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/draw"
)

// sweep runs seeds from 1 in the simulated cluster, and returns the last history.
func sweep(t *testing.T, s *scenarios.Scenario, seeds uint64) (h *history.History, found map[checker.Kind]bool, err error) {
	c, judge := cluster.New(s.Spec, s.NewApplication()), checker.New()
	t.Cleanup(c.Close)
	found = map[checker.Kind]bool{}
	for seed := range seeds {
		plan := draw.Plan(s.Spec, &s.Faults, seed+1)
		if h, err = c.Run(&plan, cluster.Options{Explain: seeds == 1, Holds: judge.TruthHolds}); err != nil {
			return nil, nil, err
		}
		for _, v := range judge.Judge(h).Violations {
			found[v.Kind] = true
		}
	}
	return h, found, nil
}

func TestTheTemplateDoesWhatItsCommentSays(t *testing.T) {
	template, err := os.ReadFile("template.yaml")
	require.NoError(t, err)
	_, found, err := sweep(t, mustParse(t, string(template)), 200)
	require.NoError(t, err)
	assert.Empty(t, found)

	_, found, err = sweep(t, mustParse(t, strings.Replace(string(template), "return  # a repeated", "pass  #", 1)), 200)
	require.NoError(t, err)
	assert.Equal(t, map[checker.Kind]bool{checker.DuplicateEffect: true}, found)
}

// oneRequest is minimal with a body, from line 28, for request(key).
func oneRequest(t *testing.T, body string, set ...string) *scenarios.Scenario {
	text := minimal + "  def request(key):\n      " + strings.ReplaceAll(body, "\n", "\n      ")
	return mustParse(t, text, append([]string{"workload.requests=1", "faults.random=none"}, set...)...)
}

func texts(h *history.History, kind history.Kind) (all []string) {
	for _, e := range h.Events {
		if e.Kind == kind {
			all = append(all, h.Text(e.Label()))
		}
	}
	return all
}

func TestTransactionsAgainstTheSimulatedDatabase(t *testing.T) {
	h, _, err := sweep(t, oneRequest(t, `def place(name, then=lambda: None):
    db.exec("INSERT INTO orders VALUES (?)", name)
    effect(name, key)
    then()
def others():
    print(replica.value("SELECT COUNT(*) FROM orders"), call(db.value, "SELECT COUNT(*) FROM orders"))
    db.transaction(place, "separate", new=True)
    call(place, "remote")
    print(attempt(db.transaction, place, "outer").code)
print(attempt(db.transaction, place, "outer", others).error)
print([row["id"] for row in db.query("SELECT id FROM orders ORDER BY id")])
db.begin()
place("left open")`), 1)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"0 0", "1062", "transaction rolled back because it has been marked as rollback-only", `["remote", "separate"]`,
	}, texts(h, history.Print))
	assert.Equal(t, []string{"separate", "remote"}, texts(h, history.Effect))
}

func TestAnAmbiguousCommitFailsAndIsApplied(t *testing.T) {
	h, _, err := sweep(t, oneRequest(t, `print(attempt(db.transaction, db.exec, "INSERT INTO orders VALUES (?)", key).ok, owed(key))`,
		"faults.script=[{do: ambiguous-commit}]"), 1)
	require.NoError(t, err)
	assert.Equal(t, []string{"False True"}, texts(h, history.Print))
}

func TestEventsAreNotedWithTheScenariosLines(t *testing.T) {
	h, _, err := sweep(t, mustParse(t, minimal, "workload.requests=1", "faults.script=[{do: lose-end}]"), 1)
	require.NoError(t, err)
	lines := map[history.Kind]int{}
	for seq, note := range h.Notes {
		lines[h.Events[seq].Kind] = note.Line
	}
	assert.Equal(t, []int{13, 16, 20}, []int{lines[history.LocalAnswer], lines[history.CheckAnswer], lines[history.ConsumeAnswer]})
}

func TestEndlessLoopsEndWithTheirLine(t *testing.T) {
	for _, body := range []string{
		"pass", `sleep("0s")`, `sleep("1s")`, `sleep("1m")`, `db.value("SELECT 1")`, `redis.get("k")`, `call(len, "")`, `mq.send("created", key)`, `print("again")`,
	} {
		_, _, err := sweep(t, oneRequest(t, "while True: "+body), 1)
		assert.ErrorContains(t, err, "s.yaml:28: ", body)
	}
}
