package mysqlwire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/hosts/jvm/mysqlwire"
)

// comesTrue serves what is foreseen with no thread, and returns how many exchanges that was.
func comesTrue(t *testing.T, conn *mysqlwire.Conn) int {
	foreseen := conn.Foresee()
	for range foreseen {
		require.NoError(t, conn.ServeForeseen())
	}
	return len(foreseen)
}

func TestAConnectionIsForeseenToBeSetUpAsTheLastWas(t *testing.T) {
	w := newWorld(t)
	first, _ := w.server.Connect()
	defer first.Close()
	assert.Empty(t, first.Foresee())

	w.connect(t, "transaction_isolation='READ-COMMITTED'").exec("SELECT * FROM orders")
	next, _ := w.server.Connect()
	defer next.Close()
	assert.Equal(t, 2, comesTrue(t, next), "the login and the SET")
}

func TestAutocommitIsForeseenOnlyWhereItCommitsNothing(t *testing.T) {
	c := newWorld(t).connect(t, "")
	for _, statement := range []string{"SELECT * FROM orders", "SET autocommit=0", "INSERT INTO orders (code) VALUES ('a')"} {
		c.exec(statement)
		assert.Empty(t, c.conn.Foresee(), statement)
	}
	c.exec("COMMIT")
	assert.Equal(t, 1, comesTrue(t, c.conn))
	assert.Equal(t, "1", c.value("SELECT @@autocommit"))
}

func TestAReplyThatWasForeseenWronglyIsAnError(t *testing.T) {
	w := newWorld(t)
	w.connect(t, "").exec("SELECT * FROM orders")
	next, _ := w.server.Connect()
	defer next.Close()
	next.Foresee()[0].Reply = []byte("another")
	assert.ErrorContains(t, next.ServeForeseen(), `with "another", and it answered`)
}

func TestAStatementThatGoesByChanceIsNotForeseen(t *testing.T) {
	w := newWorld(t)
	first := w.logIn(t, "")
	first.outsideRun = true
	first.exec("SELECT 1", "SELECT UUID()", "SELECT 2")
	first.conn.Mark()
	next, _ := w.server.Connect()
	defer next.Close()
	assert.Equal(t, 2, comesTrue(t, next), "the login and the first")
}
