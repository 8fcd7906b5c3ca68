package mysql_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/mysqltest"
)

const shop = `
CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16));
CREATE TABLE stock (sku VARCHAR(32) PRIMARY KEY, n INT NOT NULL);
INSERT INTO stock VALUES ('a', 10), ('b', 10);`

const waiting = "waiting"

// server is a database on a clock that the test moves.
type server struct {
	*mysql.Database
	t      require.TestingT
	now    time.Duration
	timers []timer
}

type timer struct {
	at time.Duration
	fn func()
}

func parse(t require.TestingT, sql string) *mysql.Schema {
	schema, err := mysql.ParseSchema(mysqltest.Date, mysql.Dump{SQL: sql})
	require.NoError(t, err)
	return schema
}

func start(t testing.TB, sql string) *server { return startWith(t, parse(t, sql), mysql.Options{}) }

func startWith(t require.TestingT, schema *mysql.Schema, options mysql.Options) *server {
	s := &server{Database: mysql.NewDatabase(schema, options), t: t}
	s.Start(s)
	return s
}

func (s *server) Now() time.Duration { return s.now }

func (s *server) After(d time.Duration, fn func()) {
	i := slices.IndexFunc(s.timers, func(t timer) bool { return t.at > s.now+d })
	if i < 0 {
		i = len(s.timers)
	}
	s.timers = slices.Insert(s.timers, i, timer{s.now + d, fn})
}

func (s *server) pass(d time.Duration) {
	end := s.now + d
	for len(s.timers) > 0 && s.timers[0].at <= end {
		next := s.timers[0]
		s.timers, s.now = s.timers[1:], next.at
		next.fn()
	}
	s.now = end
}

// client is a session, with its last answer as text.
type client struct {
	*mysql.Session
	server *server
	via    *mysql.Server // nil for the one that sees all databases
	answer string
	result mysql.Result
	took   time.Duration
}

func (s *server) client() *client { return &client{Session: s.Open(), server: s} }

// in returns a client that has begun a transaction and run some statements.
func (s *server) in(statements ...string) *client {
	c := s.client()
	for _, sql := range append([]string{"BEGIN"}, statements...) {
		answer := c.timed(sql)
		require.False(s.t, answer == waiting || strings.HasPrefix(answer, "error"), "%s: %s", sql, answer)
	}
	return c
}

// do sends a statement and returns the answer so far: rows as "a,1;b,2", "2 rows", "error 1062" or "waiting".
func (c *client) do(sql string, args ...mysql.Value) string {
	st, err := cmp.Or(c.via, c.server.Server).Prepare(sql)
	require.NoError(c.server.t, err, sql)
	began := c.server.now
	c.answer = waiting
	c.Exec(st, args, func(result *mysql.Result, err error) {
		c.answer, c.took = mysqltest.Describe(result, err), c.server.now-began
		if err == nil {
			c.result = *result
		}
	})
	return c.answer
}

// timed is do, after up to ten virtual seconds.
func (c *client) timed(sql string, args ...mysql.Value) string {
	if c.do(sql, args...) == waiting {
		c.server.pass(10 * time.Second)
	}
	return c.answer
}

// expect runs pairs of a statement and its answer.
func (c *client) expect(pairs ...string) {
	if t, ok := c.server.t.(testing.TB); ok {
		t.Helper()
	}
	for i := 0; i < len(pairs); i += 2 {
		require.Equal(c.server.t, pairs[i+1], c.do(pairs[i]), pairs[i])
	}
}

// got checks the answer to a statement that had to wait.
func (c *client) got(want string) {
	if t, ok := c.server.t.(testing.TB); ok {
		t.Helper()
	}
	require.Equal(c.server.t, want, c.answer)
}
