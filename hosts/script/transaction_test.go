package script_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

const transactional = `
def execute(msg):
    db.transaction(insert)
    return COMMIT
def doomed():
    attempt(db.transaction, broken)
    insert()
def persistent():
    attempt(insert)
    effect("mail", "k")
    attempt(insert)
def separate():
    attempt(lambda: db.transaction(broken, new=True))
    insert()
`

func TestTransactions(t *testing.T) {
	deadlock := &mysql.Error{Code: mysql.CodeDeadlock}
	for name, c := range map[string]struct {
		body     string
		failures map[int]error
		log, err string
	}{
		"commit":   {body: "db.transaction(insert)", log: "db1 BEGIN, db1 INSERT, db1 COMMIT"},
		"rollback": {body: "db.transaction(broken)", log: "db1 BEGIN, db1 ROLLBACK", err: "no"},
		"joining":  {body: "db.transaction(db.transaction, insert)", log: "db1 BEGIN, db1 INSERT, db1 COMMIT"},
		"an inner failure dooms the whole, and no later one": {
			body: "attempt(db.transaction, doomed).ok and fail()\ndb.transaction(insert)",
			log:  "db1 BEGIN, db1 INSERT, db1 ROLLBACK, db1 BEGIN, db1 INSERT, db1 COMMIT",
		},
		"a new one fails alone": {body: "db.transaction(separate)", log: "db1 BEGIN, db2 BEGIN, db2 ROLLBACK, db1 INSERT, db1 COMMIT"},
		"a failed commit": {
			body: "db.transaction(insert)", failures: map[int]error{3: app.ErrConnection},
			log: "db1 BEGIN, db1 INSERT, db1 COMMIT", err: "communications link failure",
		},
		"nothing runs after a broken connection until the transaction ends": {
			body: "attempt(db.transaction, persistent).ok and fail()\ninsert()", failures: map[int]error{2: app.ErrConnection},
			log: "db1 BEGIN, db1 INSERT, db2 INSERT",
		},
		"autocommit reconnects": {body: "persistent()", failures: map[int]error{1: app.ErrConnection}, log: "db1 INSERT, effect mail k, db2 INSERT"},
		"a deadlock begins anew": {
			body: "db.transaction(persistent)", failures: map[int]error{2: deadlock},
			log: "db1 BEGIN, db1 INSERT, db1 BEGIN, effect mail k, db1 INSERT, db1 COMMIT",
		},
		"a failed rollback keeps the first failure": {
			body: "db.transaction(broken)", failures: map[int]error{2: app.ErrConnection}, log: "db1 BEGIN, db1 ROLLBACK", err: "no",
		},
		"by hand":          {body: "db.rollback()\ndb.begin()\ndb.transaction(insert)\ndb.commit()", log: "db1 BEGIN, db1 INSERT, db1 COMMIT"},
		"by hand, doomed":  {body: "db.begin()\ndoomed()\ndb.commit()", log: "db1 BEGIN, db1 INSERT, db1 ROLLBACK", err: "rollback-only"},
		"by statement":     {body: "db.exec('START TRANSACTION')\ndb.transaction(insert)\ndb.exec('ROLLBACK')", log: "db1 START, db1 INSERT, db1 ROLLBACK"},
		"call is outside":  {body: "db.transaction(call, insert)", log: "db1 BEGIN, call insert, db2 INSERT, db1 COMMIT"},
		"so is a replica":  {body: "db.transaction(replica.value, 'SELECT 1')", log: "db1 BEGIN, replica2 SELECT, db1 COMMIT"},
		"execute, alone":   {body: "mq.send_in_transaction('paid', key)", log: "half by 2, db1 BEGIN, db1 INSERT, db1 COMMIT, end COMMIT"},
		"execute, joining": {body: "db.transaction(mq.send_in_transaction, 'created', key)", log: "db1 BEGIN, half by 1, db1 INSERT, end COMMIT, db1 COMMIT"},
	} {
		w := newWorld(c.failures)
		err := request(t, w, c.body, transactional)
		assert.Equal(t, c.log, w.log(), name)
		if c.err == "" {
			assert.NoError(t, err, name)
		} else if assert.ErrorContains(t, err, c.err, name) {
			assert.NotErrorAs(t, err, new(*app.Mistake), name)
		}
	}
}

func TestATransactionThatExecuteLeavesOpenEndsWithIt(t *testing.T) {
	w := newWorld(nil)
	require.NoError(t, request(t, w, "mq.send_in_transaction('created', key)\ninsert()", "def execute(msg):\n    db.begin()\n    broken()"))
	assert.Equal(t, "half by 1, db1 BEGIN, end UNKNOWN, db2 INSERT", w.log())
}

// Whatever failed before it, a kill is the last that a script does.
func TestNothingCatchesAKill(t *testing.T) {
	const body = `for _ in range(20):
    attempt(db.transaction, persistent)
    attempt(db.transaction, separate)
    attempt(call, db.transaction, doomed)
    attempt(redis.incr, "n")
    attempt(sleep, "1s")`
	rapid.Check(t, func(r *rapid.T) {
		kill := rapid.IntRange(1, 40).Draw(r, "kill")
		w := newWorld(rapid.MapOf(rapid.IntRange(1, 40), rapid.SampledFrom([]error{app.ErrConnection, &mysql.Error{Code: mysql.CodeDeadlock}})).Draw(r, "failures"))
		w.failures[kill], w.failures[kill+1] = app.ErrKilled, app.ErrKilled // an effect has no error to give
		require.Equal(r, app.ErrKilled, request(t, w, body, transactional))
		if w.steps[kill-1] == "effect mail k" {
			kill++
		}
		require.Len(r, w.steps, kill)
	})
}
