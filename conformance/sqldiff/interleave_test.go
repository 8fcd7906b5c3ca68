package sqldiff

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/conformance/mysqld"
	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/mysqltest"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

const (
	waiting = "waiting"
	// holdPurge keeps deleted records in place on both sides. The real purge runs
	// when it likes, and would change which records are there to be locked.
	holdPurge = "START TRANSACTION WITH CONSISTENT SNAPSHOT"
	// When one commit wakes two statements, the real server runs them in a race.
	// The model is run with each order, for the first few races.
	maxRaces = 4
	// The real statements may also overlap, which the model's never do. The
	// interleaving is then run again, up to so many times.
	tries = 10
	// patience is how long a wait must last before it counts, where the model
	// expects none: the real server looks for deadlocks in the background.
	patience = 250 * time.Millisecond
)

var minSteps = flag.Int("steps", 10, "the fewest statements in an interleaving; 1 shrinks a failure best")

func TestInterleavingsAgree(t *testing.T) { agree(t, drawInterleaving) }

func agree(t *testing.T, draw func(*rapid.T) interleaving) {
	r := newRig(t)
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		in := draw(t)
		var outcomes [][]turn
		for races := range 1 << maxRaces {
			outcomes = append(outcomes, simulate(t, in, races))
		}
		var report string
		for try := range tries {
			var followed int
			if followed, report = r.replay(t, in, outcomes); report == "" {
				seen["interleavings"]++
				seen["with a race won by the second"] += min(followed, 1)
				seen["run again"] += min(try, 1)
				tally(seen, outcomes[followed])
				return
			}
		}
		t.Fatalf("%s\n%s", in.schema, report)
	})
	t.Log("agreed:", seen)
}

func TestClaimsAboutLocksHoldOnTheRealServer(t *testing.T) {
	r := newRig(t)
	for _, claim := range mysqltest.Interleavings() {
		t.Run(claim.Claim, func(t *testing.T) {
			in := interleaving{table: "t, u, parent, child, part", schema: mysqltest.Schema, connections: mysqltest.Connections}
			for i := range in.connections {
				in.steps = append(in.steps, step{i, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"}, step{i, "BEGIN"})
			}
			for _, s := range claim.Steps {
				in.steps = append(in.steps, step{s.Connection, s.SQL})
			}
			// The closing commits are left out: they may wake two statements, which then race.
			turns := simulate(t, in, 0)[:len(in.steps)]
			var report string
			for range tries {
				if _, report = r.replay(t, in, [][]turn{turns}); report == "" {
					return
				}
			}
			t.Fatal(report)
		})
	}
}

func tally(seen map[string]int, turns []turn) {
	for _, turn := range turns {
		seen["statements"]++
		for i, answer := range turn.answers {
			if strings.HasPrefix(answer, "error") || answer == waiting && i == turn.connection {
				seen[answer]++
			}
		}
	}
}

// turn is a statement sent, and what each connection has to show once all are at rest.
type turn struct {
	connection int
	statement  *mysql.Statement
	answers    []string // "" for a connection that had nothing under way
}

func (t turn) String() string {
	return fmt.Sprintf("\n%c: %s -> %q", 'A'+t.connection, t.statement.SQL, t.answers)
}

// simulate runs an interleaving on the model, commits, and reads the table.
func simulate(t require.TestingT, in interleaving, races int) (turns []turn) {
	db := model(t, in.schema, races)
	prepare := func(sql string) *mysql.Statement {
		st, err := db.Prepare(sql)
		require.NoError(t, err, sql)
		return st
	}
	db.Open().Exec(prepare(holdPurge), nil, func(*mysql.Result, error) {})
	sessions, answers := make([]*mysql.Session, in.connections), make([]string, in.connections)
	for i := range sessions {
		sessions[i] = db.Open()
	}
	send := func(s step) {
		if answers[s.connection] == waiting {
			return
		}
		for i := range answers {
			if answers[i] != waiting {
				answers[i] = ""
			}
		}
		st := prepare(s.sql)
		answers[s.connection] = waiting
		sessions[s.connection].Exec(st, nil, func(result *mysql.Result, err error) { answers[s.connection] = describe(st, result, err) })
		turns = append(turns, turn{s.connection, st, slices.Clone(answers)})
	}
	for _, s := range in.steps {
		send(s)
	}
	for i := range in.connections * in.connections {
		if sessions[i%in.connections].InTransaction() {
			send(step{i % in.connections, "COMMIT"})
		}
	}
	require.NotContains(t, answers, waiting)
	send(step{0, "SELECT * FROM " + in.table})
	return turns
}

// rig is the real server's side.
type rig struct {
	monitor, holder *sql.Conn
	clients         []*realClient
}

type realClient struct {
	conn    *sql.Conn
	thread  int
	pending chan string // nil if it has nothing under way
}

func newRig(t *testing.T) *rig {
	conns := realDatabase(t, 2+mysqltest.Connections)
	r := &rig{monitor: conns[0], holder: conns[1]}
	for _, conn := range conns[2:] {
		c := &realClient{conn: conn}
		run(t, conn, "SET innodb_lock_wait_timeout = 5")
		require.NoError(t, conn.QueryRowContext(t.Context(), "SELECT PS_CURRENT_THREAD_ID()").Scan(&c.thread))
		r.clients = append(r.clients, c)
	}
	return r
}

// replay runs an interleaving on the real server, and returns which of the
// model's outcomes it had. If it had none, the report tells the story so far.
func (r *rig) replay(t require.TestingT, in interleaving, outcomes [][]turn) (followed int, report string) {
	run(t, r.monitor, in.schema)
	run(t, r.holder, holdPurge)
	defer r.clean(t, in.table)
	var story []turn
	for len(story) < len(outcomes[followed]) {
		expected := outcomes[followed][len(story)]
		r.clients[expected.connection].send(expected.statement)
		story = append(story, turn{expected.connection, expected.statement, r.settle(t, expected.answers)})
		followed = slices.IndexFunc(outcomes, func(turns []turn) bool {
			return slices.EqualFunc(turns[:min(len(turns), len(story))], story, func(a, b turn) bool { return slices.Equal(a.answers, b.answers) })
		})
		if followed < 0 {
			return 0, fmt.Sprintf("%v\nbut the model has %q\nthe real locks are:\n%s", story, expected.answers, r.locks(t))
		}
	}
	return followed, ""
}

func (c *realClient) send(st *mysql.Statement) {
	pending := make(chan string, 1)
	c.pending = pending
	go func() {
		result, err := mysqld.Exec(context.Background(), c.conn, st, nil)
		pending <- describe(st, result, err)
	}()
}

// settle lets each statement finish or block, those that are expected to finish first.
func (r *rig) settle(t require.TestingT, expected []string) []string {
	answers := make([]string, len(expected))
	for i, want := range expected {
		if want != waiting {
			answers[i] = r.await(t, r.clients[i], patience)
		}
	}
	for range 2 { // one that goes on may wake another
		for i, want := range expected {
			if want == waiting && (answers[i] == "" || answers[i] == waiting) {
				answers[i] = r.await(t, r.clients[i], 0)
			}
		}
	}
	return answers
}

// await returns a client's answer, or waiting once the server has shown it blocked for so long.
func (r *rig) await(t require.TestingT, c *realClient, long time.Duration) string {
	poll := max(long/10, time.Millisecond)
	for blockedFor := time.Duration(0); c.pending != nil; {
		select {
		case answer := <-c.pending:
			c.pending = nil
			return answer
		case <-time.After(poll):
		}
		if !r.isBlocked(t, c) {
			blockedFor = 0
		} else if blockedFor += poll; blockedFor > long {
			return waiting
		}
	}
	return ""
}

// isBlocked finds the client's transaction by its table lock. A record lock may
// bear the thread of another, who moved it.
func (r *rig) isBlocked(t require.TestingT, c *realClient) (blocked bool) {
	query := fmt.Sprintf(`SELECT EXISTS (SELECT 1 FROM performance_schema.data_locks GROUP BY ENGINE_TRANSACTION_ID
		HAVING SUM(LOCK_STATUS = 'WAITING') AND SUM(LOCK_TYPE = 'TABLE' AND THREAD_ID = %d))`, c.thread)
	require.NoError(t, r.monitor.QueryRowContext(context.Background(), query).Scan(&blocked))
	return blocked
}

func (r *rig) locks(t require.TestingT) string {
	const query = `SELECT GROUP_CONCAT(CONCAT_WS(' ', ENGINE_TRANSACTION_ID, INDEX_NAME, LOCK_MODE, LOCK_STATUS, LOCK_DATA) SEPARATOR '\n')
		FROM performance_schema.data_locks WHERE OBJECT_SCHEMA = DATABASE()`
	var locks sql.NullString
	require.NoError(t, r.monitor.QueryRowContext(context.Background(), query).Scan(&locks))
	return locks.String
}

// clean ends every transaction, which frees those who wait, and drops the table.
func (r *rig) clean(t require.TestingT, table string) {
	for busy := true; busy; {
		busy = false
		for _, c := range r.clients {
			if r.await(t, c, 0) == waiting {
				busy = true
			} else {
				run(t, c.conn, "ROLLBACK")
			}
		}
	}
	run(t, r.holder, "ROLLBACK; DROP TABLE "+table)
}
