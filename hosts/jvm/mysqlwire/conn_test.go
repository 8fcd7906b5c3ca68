package mysqlwire_test

import (
	"bytes"
	"context"
	"database/sql"
	"io"
	"math"
	"net"
	"strings"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/hosts/jvm/mysqlwire"
	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/model/mysql"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

const tables = `
CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, code VARCHAR(8) NOT NULL UNIQUE, paid TINYINT(1) DEFAULT 0);
CREATE TABLE kinds (i INT, u BIGINT UNSIGNED, d DECIMAL(8,2), f DOUBLE, t TEXT, b BLOB, at DATETIME(3), day DATE, clock TIME, bits BIT(9), j JSON);`

// world is a simulation that takes no time, and lists the statements that reach it.
type world struct {
	db         *mysql.Database
	server     *mysqlwire.Server
	statements []string
	failure    error  // of the next statement
	meanwhile  func() // happens while a statement waits
	outsideRun bool
}

func newWorld(t require.TestingT) *world {
	schema, err := mysql.ParseSchema(app.DefaultDate, mysql.Dump{SQL: tables})
	require.NoError(t, err)
	return &world{db: mysql.NewDatabase(schema, mysql.Options{}), server: mysqlwire.NewServer(schema, "")}
}

func (w *world) Open(app.Server) app.Session { return session{w, w.db.Open()} }
func (w *world) Adopt(app.Session)           {}

type session struct {
	*world
	engine *mysql.Session
}

func (s session) Configure(v mysql.Variables) { s.engine.SetVariables(v) }
func (s session) Release()                    { s.engine.Close() }

func (s session) Exec(sql string, args []mysql.Value) (result *mysql.Result, err error) {
	if s.meanwhile != nil {
		s.meanwhile()
	}
	if s.statements = append(s.statements, sql); s.failure != nil {
		return nil, s.failure
	}
	st, err := s.db.Prepare(sql)
	if err == nil {
		s.engine.Exec(st, args, func(r *mysql.Result, failure error) { result, err = r, failure })
	}
	return result, err
}

// client is a real driver on one connection. What it writes arrives in pieces.
type client struct {
	net.Conn
	*world
	t       require.TestingT
	sql     *sql.Conn
	conn    *mysqlwire.Conn
	piece   int
	written []byte
	replies bytes.Buffer
	err     error
}

type testOrFuzz interface {
	require.TestingT
	Cleanup(func())
}

func (w *world) connect(t testOrFuzz, options string) *client {
	c := w.logIn(t, options)
	c.conn.Mark()
	return c
}

// logIn leaves the connection to be set up further.
func (w *world) logIn(t testOrFuzz, options string) *client {
	c := &client{world: w, t: t, piece: math.MaxInt}
	config, err := driver.ParseDSN("anybody:secret@/shop?" + options)
	require.NoError(t, err)
	config.Logger = &driver.NopLogger{}
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		conn, greeting := w.server.Connect()
		c.conn = conn
		c.replies.Write(greeting)
		return c, nil
	}
	connector, err := driver.NewConnector(config)
	require.NoError(t, err)
	db := sql.OpenDB(connector)
	c.sql, err = db.Conn(context.Background())
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = c.sql.Close(), db.Close() })
	return c
}

func (c *client) Write(p []byte) (int, error) {
	c.written = append(c.written, p...)
	var thread mysqlwire.Thread
	if !c.outsideRun {
		thread = c.world
	}
	for rest := p; len(rest) > 0 && c.err == nil; rest = rest[min(c.piece, len(rest)):] {
		var reply []byte
		reply, c.err = c.conn.Serve(thread, rest[:min(c.piece, len(rest))])
		c.replies.Write(reply)
	}
	return len(p), nil
}

func (c *client) Read(p []byte) (int, error) {
	if c.err != nil {
		return 0, io.EOF
	}
	return c.replies.Read(p)
}

func (c *client) Close() error {
	c.conn.Close()
	return nil
}

func (c *client) try(statement string, args ...any) error {
	_, err := c.sql.ExecContext(context.Background(), statement, args...)
	return err
}

func (c *client) exec(statements ...string) (last sql.Result) {
	for _, statement := range statements {
		var err error
		last, err = c.sql.ExecContext(context.Background(), statement)
		require.NoError(c.t, err, "%s: %v", statement, c.err)
	}
	return last
}

func (c *client) value(query string, args ...any) (text string) {
	require.NoError(c.t, c.sql.QueryRowContext(context.Background(), query, args...).Scan(&text), "%s: %v", query, c.err)
	return text
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestEachTypeComesBackInBothProtocols(t *testing.T) {
	c := newWorld(t).connect(t, "")
	at := time.Date(2030, 5, 6, 7, 8, 9, 123e6, time.UTC)
	require.NoError(t, c.try("INSERT INTO kinds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		-7, uint64(math.MaxUint64), "12.50", 0.25, "订单", []byte{0, 255}, at, "2030-05-06", "-30:01:02", 257, `{"a": 1}`))
	c.exec("INSERT INTO kinds () VALUES ()")
	want := []string{"-7", "18446744073709551615", "12.50", "0.25", "订单", "\x00\xff", "2030-05-06 07:08:09.123", "2030-05-06", "-30:01:02", "\x01\x01", `{"a": 1}`}
	for query, args := range map[string][]any{"SELECT * FROM kinds": nil, "SELECT * FROM kinds LIMIT ?": {2}} {
		rows := must(c.sql.QueryContext(t.Context(), query, args...))
		var names []string
		cells, into := make([]sql.NullString, len(want)), []any{}
		for i, column := range must(rows.ColumnTypes()) {
			names, into = append(names, column.DatabaseTypeName()), append(into, &cells[i])
		}
		assert.Equal(t, "INT,UNSIGNED BIGINT,DECIMAL,DOUBLE,TEXT,BLOB,DATETIME,DATE,TIME,BIT,JSON", strings.Join(names, ","))
		require.True(t, rows.Next())
		require.NoError(t, rows.Scan(into...))
		for i := range want {
			assert.Equal(t, want[i], cells[i].String, query)
		}
		require.True(t, rows.Next())
		require.NoError(t, rows.Scan(into...))
		assert.Equal(t, make([]sql.NullString, len(want)), cells)
		require.NoError(t, rows.Close())
	}
}

func TestAnErrorHasItsCodeAndStateAndLeavesTheConnectionOpen(t *testing.T) {
	c := newWorld(t).connect(t, "")
	c.exec("INSERT INTO orders (code) VALUES ('a')")
	for statement, want := range map[string]string{
		"INSERT INTO orders (code) VALUES ('a')":         "Error 1062 (23000): Duplicate entry 'a'",
		"INSERT INTO orders (code) VALUES ('123456789')": "Error 1406 (22001)",
		"INSERT INTO kinds (j) VALUES ('{')":             "Error 3140 (22032)",
	} {
		require.ErrorContains(t, c.try(statement), want)
	}
	assert.Equal(t, "1", c.value("SELECT COUNT(*) FROM orders"))
}

func TestKeysAndCountsAreThoseThatTheClientAskedFor(t *testing.T) {
	for options, unchanged := range map[string]int64{"": 0, "clientFoundRows=true": 2} {
		c := newWorld(t).connect(t, options)
		inserted := c.exec("INSERT INTO orders (code) VALUES ('a')", "INSERT INTO orders (code) VALUES ('b'), ('c')")
		assert.EqualValues(t, 2, must(inserted.LastInsertId()))
		assert.Equal(t, "2", c.value("SELECT @@identity"))
		assert.Equal(t, unchanged, must(c.exec("UPDATE orders SET paid = 0 WHERE id > 1").RowsAffected()))
	}
}

func TestTheSimulationSeesTransactionsAndNoSettings(t *testing.T) {
	const read = "SELECT * FROM orders"
	for sent, seen := range map[string]string{
		"SET autocommit=0;R;COMMIT;SET autocommit=1":                           "BEGIN;R;COMMIT",
		"SET autocommit=0;R;ROLLBACK;R;SET autocommit=1;R":                     "BEGIN;R;ROLLBACK;BEGIN;R;COMMIT;R",
		"SET autocommit=0;SET SESSION TRANSACTION READ ONLY;R;COMMIT;COMMIT":   "BEGIN;ROLLBACK;BEGIN;R;COMMIT",
		"SET autocommit=0;R;TRUNCATE kinds;R":                                  "BEGIN;R;TRUNCATE kinds;BEGIN;R",
		"USE `shop`;SELECT @@autocommit;SHOW WARNINGS;SELECT NOW()":            "SELECT NOW()",
		"START TRANSACTION;R;SET autocommit=0;SET sql_select_limit=1;R;COMMIT": "START TRANSACTION;R;R;COMMIT",
	} {
		c := newWorld(t).connect(t, "")

		for statement := range strings.SplitSeq(sent, ";") {
			if statement == "R" {
				statement = read
			}
			c.exec(statement)
		}
		assert.Equal(t, seen, strings.ReplaceAll(strings.Join(c.statements, ";"), read, "R"), sent)
	}
}

func TestVariablesOutlastAReleaseButNotAReset(t *testing.T) {
	const insert = "INSERT INTO orders (code) VALUES ('a')"
	c := newWorld(t).connect(t, "time_zone='%2B08:00'")
	c.exec("SET SESSION TRANSACTION READ ONLY", "SELECT 1")
	c.conn.Release()
	require.ErrorContains(t, c.try(insert), "Error 1792 (25006)")
	prepared := must(c.sql.PrepareContext(t.Context(), insert))

	c.db.Reset()
	c.conn.Reset()
	assert.EqualValues(t, 1, must(must(prepared.Exec()).RowsAffected()))
	assert.Equal(t, "2030-01-01 08:00:00", c.value("SELECT NOW()"))
}

func TestAPoolsSettingsOutlastAFirstLeaseThatSendsNothing(t *testing.T) {
	c := newWorld(t).logIn(t, "transaction_isolation='READ-COMMITTED'")
	c.conn.Release()
	c.conn.Reset()
	c.conn.Mark()
	assert.Equal(t, "READ-COMMITTED", c.value("SELECT @@transaction_isolation"))
}

func TestSetTransactionHoldsForOneTransaction(t *testing.T) {
	w := newWorld(t)
	reader, writer := w.connect(t, ""), w.connect(t, "")
	writer.exec("SET autocommit=0", "INSERT INTO orders (code) VALUES ('a')")
	reader.exec("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "SET autocommit=0")
	assert.Equal(t, "1", reader.value("SELECT COUNT(*) FROM orders"))
	reader.exec("COMMIT")
	assert.Equal(t, "0", reader.value("SELECT COUNT(*) FROM orders"))
}

func TestAReleaseRollsBack(t *testing.T) {
	c := newWorld(t).connect(t, "")
	c.exec("SET autocommit=0", "INSERT INTO orders (code) VALUES ('a')")
	c.conn.Release()
	assert.Equal(t, "0", c.value("SELECT COUNT(*) FROM orders"))
}

func TestABatchStopsAtItsFirstError(t *testing.T) {
	c := newWorld(t).connect(t, "multiStatements=true")
	err := c.try("INSERT INTO orders (code) VALUES ('a;'); INSERT INTO orders (code) VALUES ('a;'); INSERT INTO orders (code) VALUES ('b');")
	require.ErrorContains(t, err, "1062")
	assert.Equal(t, "a;", c.value("SELECT GROUP_CONCAT(code) FROM orders;"))
}

func TestATableThatTheRunMadeCanBePreparedFor(t *testing.T) {
	c := newWorld(t).connect(t, "")
	c.exec("CREATE TABLE later (id INT)", "INSERT INTO later VALUES (4)")
	assert.Equal(t, "4", c.value("SELECT id FROM later WHERE id > ?", 3))
}

func TestWhatIsNotMySQLsOwnErrorClosesTheConnection(t *testing.T) {
	for _, failure := range []error{app.ErrRefused, app.ErrKilled} {
		c := newWorld(t).connect(t, "")
		c.failure = failure
		require.ErrorIs(t, c.try("SET autocommit=0"), driver.ErrInvalidConn)
		require.ErrorIs(t, c.err, failure)
		_, err := c.conn.Serve(c.world, nil)
		require.ErrorIs(t, err, failure)
	}
	c := newWorld(t).connect(t, "")
	require.Error(t, c.try("SELECT nothing FROM orders WHERE id = ?", 1))
	var mistake *mysql.Mistake
	require.ErrorAs(t, c.err, &mistake)
	assert.Contains(t, mistake.Cause, "unknown column nothing")
}

func TestOutsideARunOnlyTheDataIsOutOfReach(t *testing.T) {
	w := newWorld(t)
	w.outsideRun = true
	c := w.connect(t, "autocommit=0")
	require.NoError(t, c.sql.PingContext(t.Context()))
	assert.Equal(t, "1", c.value("SELECT 1"))
	assert.Equal(t, "3", c.value("SELECT COUNT(*) FROM information_schema.columns WHERE table_name = 'orders'"))
	require.Error(t, c.try("DELETE FROM orders"))
	require.ErrorIs(t, c.err, mysqlwire.ErrNoThread)
}

func TestTextSurvivesHoweverItsBytesArrive(t *testing.T) {
	w := newWorld(t)
	rapid.Check(t, func(t *rapid.T) {
		c := w.connect(t, rapid.SampledFrom([]string{"", "interpolateParams=true", "maxAllowedPacket=512"}).Draw(t, "options"))
		c.piece = rapid.IntRange(1, 40).Draw(t, "piece")
		text := rapid.StringN(0, 300, 400).Draw(t, "text")
		assert.Equal(t, text, c.value("SELECT ?", text))
	})
}

func TestAConnectionMayBeClosedWhileItsStatementWaits(t *testing.T) {
	w := newWorld(t)
	c := w.connect(t, "")
	w.meanwhile, w.failure = c.conn.Close, app.ErrKilled

	require.Error(t, c.try("DELETE FROM orders"))
	assert.ErrorIs(t, c.err, app.ErrConnection)
}
