package mysql_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/mysqltest"
)

func startTwo(t *testing.T) (s *server, east, west *mysql.Server) {
	const log = "CREATE TABLE log (id INT PRIMARY KEY)"
	schema, err := mysql.ParseSchema(mysqltest.Date, mysql.Dump{SQL: log, Database: "east"}, mysql.Dump{SQL: log, Database: "west"})
	require.NoError(t, err)
	s = startWith(t, schema, mysql.Options{})
	east, west = s.AddServer("east"), s.AddServer("west")
	east.Start(s)
	west.Start(s)
	return s, east, west
}

func (s *server) on(via *mysql.Server, session *mysql.Session) *client {
	return &client{Session: session, server: s, via: via}
}

func TestACrashEndsOnlyThatServersSessions(t *testing.T) {
	s, east, west := startTwo(t)
	a, b := s.on(east, east.Open()), s.on(west, west.Open())
	a.expect("BEGIN", "0 rows", "INSERT INTO log VALUES (1)", "1 rows")
	b.expect("BEGIN", "0 rows", "INSERT INTO log VALUES (1)", "1 rows", "INSERT INTO east.log VALUES (1)", waiting)
	east.Crash()
	b.got("1 rows")
	a.expect("COMMIT", "error 2006")
	b.do("COMMIT")
	assert.Equal(t, "1,1", s.peek("SELECT e.id, w.id FROM east.log e JOIN west.log w"))
}

func TestEachReplicaLagsOnItsOwn(t *testing.T) {
	s, east, west := startTwo(t)
	east.SetReplicaLag(time.Minute)
	s.client().expect("INSERT INTO east.log VALUES (1)", "1 rows", "INSERT INTO west.log VALUES (2)", "1 rows")
	behind := s.on(east, east.OpenReplica())
	behind.expect("SELECT * FROM log", "")
	s.on(west, west.OpenReplica()).expect("SELECT * FROM log", "2")
	s.pass(time.Minute)
	behind.expect("SELECT * FROM log", "1")
}

func TestAMigrationStaysInItsDatabase(t *testing.T) {
	s, east, west := startTwo(t)
	const columns = "SELECT TABLE_SCHEMA, COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_NAME = 'extra'"
	a, b := s.on(east, east.Open()), s.on(west, west.Open())
	a.expect("CREATE TABLE extra (a INT)", "0 rows", "DROP TABLE log", "0 rows")
	b.expect(columns, "", "CREATE TABLE extra (b INT)", "0 rows", columns, "west,b", "SHOW TABLES", "extra;log")
	st, err := s.Prepare("SELECT * FROM east.extra, log")
	require.NoError(t, err)
	assert.Equal(t, []string{"east.extra", "west.log"}, st.Tables)
	_, err = s.Prepare("DROP TABLE extra")
	assertMistake(t, err, 1, "say which")
}
