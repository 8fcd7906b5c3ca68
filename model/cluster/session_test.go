package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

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
	assert.EqualValues(t, 1, r.All(history.LocalCommit)[0].Rows())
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
