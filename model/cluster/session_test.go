package cluster_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestAKilledMySQLKeepsCommitsAndRollsBackTheRest(t *testing.T) {
	transaction := "db.begin()\ndb.exec(\"INSERT INTO orders VALUES (?)\", msg.key)\ndb.commit()\nreturn COMMIT"
	for at, deliveries := range map[string]int{"sql, nth: 2": 0, "local-commit": 1} {
		r := shop.Shop{Execute: transaction, Faults: []string{"{do: kill, target: mysql, at: " + at + "}"}}.Run(t)
		assert.Equal(t, history.Unknown, r.All(history.LocalAnswer)[0].Outcome, at)
		assert.Equal(t, deliveries, r.Count(history.Consumed), at)
		assert.Empty(t, r.Violations(), at)
	}
}

func TestAnEffectSharesTheFateOfItsTransaction(t *testing.T) {
	r := shop.Shop{
		Consume: "db.begin()\neffect(\"ship\", msg.key)\nsleep(\"1s\")\ndb.commit()\nreturn ACK",
		Faults:  []string{"{do: kill, target: shipping, at: consumed, after: 500ms}"},
	}.Run(t)
	assert.Equal(t, 2, r.Count(history.Consumed))
	assert.Equal(t, 1, r.Count(history.Effect))
}

func TestALockTimeoutUndoesOnlyItsStatement(t *testing.T) {
	r := shop.Shop{
		Execute: "db.begin()\ndb.exec(\"INSERT INTO orders VALUES (?)\", msg.key)\n" +
			"print(attempt(db.exec, \"INSERT INTO orders VALUES ('other')\").code)\ndb.commit()\nreturn COMMIT",
		Faults: []string{"{do: lock-timeout, at: sql, nth: 2, by: 2s}"},
	}.Run(t)
	assert.Equal(t, []string{"1205"}, r.Texts(history.Print, shop.Text))
	r.AssertTimes(t, history.LocalCommit, 10*ms, 5*time.Second)
	assert.Equal(t, 1, r.All(history.LocalCommit)[0].Rows())
}

// Connector/J counts the rows that an update matched, and go-sql-driver those that it changed.
func TestAServiceCountsRowsAsItsOwnDriver(t *testing.T) {
	const request = `db.exec("INSERT INTO orders VALUES (?)", key)
if db.exec("UPDATE orders SET id = id WHERE id = ?", key):
    mq.send("t", key)`
	for service, consumed := range map[string]int{"orders": 0, "shipping": 1} {
		r := shop.Shop{Request: request, Set: []string{"services." + service + ".client=go"}}.Run(t)
		assert.Equal(t, consumed, r.Count(history.Consumed), service)
	}
}

func TestAStatementThatIsUnderWayFinishesAfterItsClientDies(t *testing.T) {
	r := shop.Shop{
		Request: "if key == \"o-1\":\n    db.begin()\ndb.exec(\"REPLACE INTO orders VALUES ('row')\")\nsleep(\"5s\")",
		Set:     []string{"services.orders.instances=2", "workload.requests=2"},
		Faults:  []string{"{do: kill, target: orders/2, at: 4s}"},
	}.Run(t)
	r.AssertTimes(t, history.DBRollback, 50*ms, 8*time.Second)
	r.AssertTimes(t, history.DBCommit, 50*ms, 8*time.Second)
	assert.Equal(t, []string{"orders/2"}, r.Texts(history.DBCommit, shop.Actor))
}

func TestWhatTheCallerAndTheServerSeeOfAFaultyStatement(t *testing.T) {
	for fault, want := range map[string]struct {
		ok      string
		commits int
		ended   time.Duration
	}{
		"{do: sql-error}":                             {"False", 0, 3 * time.Second},
		"{do: ambiguous-commit}":                      {"False", 1, 3 * time.Second},
		"{do: slow-sql, by: 2s}":                      {"True", 1, 5 * time.Second},
		"{do: pause, target: mysql, at: 2s, for: 1h}": {"True", 1, time.Hour + 2*time.Second},
		"{do: kill, target: mysql, at: 2500ms}":       {"False", 0, 3 * time.Second},
	} {
		t.Run(fault, func(t *testing.T) {
			r := shop.Shop{
				Request: "print(attempt(db.exec, \"INSERT INTO orders VALUES (?)\", key).ok)\nsleep(\"1s\")\nprint(db.value(\"SELECT COUNT(*) FROM orders\"))",
				Faults:  []string{fault},
			}.Run(t)
			assert.Equal(t, []string{want.ok, strconv.Itoa(want.commits)}, r.Texts(history.Print, shop.Text), "the next statement has a new connection")
			r.AssertTimes(t, history.SQL, 50*ms, want.ended, want.ended+time.Second)
		})
	}
}

func TestTheNoteOfAStatementHasItsArgumentsAndItsFirstRowOrError(t *testing.T) {
	const insert = "attempt(db.exec, \"INSERT INTO orders VALUES (?)\", key)\n"
	r := shop.Shop{Request: insert + insert + `db.query("SELECT id, 7 FROM orders")`}.Run(t)
	var details []string
	for seq, e := range r.Events {
		if e.Kind == history.SQL {
			details = append(details, r.Notes[history.Seq(seq)].Detail)
		}
	}
	require.Len(t, details, 3)
	assert.Equal(t, "with o-1", details[0])
	assert.Regexp(t, "^with o-1; .*Duplicate entry", details[1])
	assert.Equal(t, "got o-1, 7", details[2])
	assert.Equal(t, 1062, r.All(history.SQL)[1].ErrorCode())
}
