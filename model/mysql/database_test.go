package mysql_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/mysqltest"
)

func (s *server) peek(sql string) string {
	st, err := s.Prepare(sql)
	require.NoError(s.t, err)
	return mysqltest.Describe(s.Peek(st, nil, s.now))
}

func TestCloseRollsBackEvenWhileWaiting(t *testing.T) {
	s := start(t, shop)
	a, b, c := s.in(takeStock), s.in(insertOrder), s.client()
	b.expect(takeStock, waiting)
	c.expect(lockOrder, waiting)
	b.Close()
	c.got("")
	a.do("COMMIT")
	s.pass(time.Hour)
	b.got(waiting)
	b.expect(readStock, "error 2006")
	c.expect(readStock, "9")
}

func TestCrashKeepsOnlyWhatWasCommitted(t *testing.T) {
	s := startWith(t, parse(t, shop), mysql.DefaultOptions())
	s.client().timed(insertOrder)
	a, b := s.in(takeStock), s.client()
	b.expect(takeStock, waiting)
	a.expect("COMMIT", waiting)
	s.Crash()
	s.timers = nil
	s.Start(s)
	a.expect(readStock, "error 2006")
	assert.Equal(t, "10", s.client().timed(readStock+" FOR UPDATE"))
	assert.Equal(t, "paid", s.peek(readOrder))
	b.got(waiting)
}

func TestCommitTakesEffectWhenItIsAnswered(t *testing.T) {
	s := startWith(t, parse(t, shop), mysql.Options{StatementCost: time.Millisecond, CommitCost: 4 * time.Millisecond})
	a := s.client()
	a.do(insertOrder)
	s.pass(5*time.Millisecond - 1)
	assert.Empty(t, s.peek(readOrder))
	s.pass(1)
	assert.Equal(t, "paid", s.peek(readOrder))
	a.got("1 rows")
}

func TestResetGoesBackToTheSchema(t *testing.T) {
	s := start(t, shop)
	s.client().expect("DELETE FROM stock WHERE sku = 'b'", "1 rows", "CREATE TABLE extra (id INT)", "0 rows")
	old := s.in(takeStock, insertOrder)
	s.Reset()
	s.Start(s)
	c := s.client()
	old.Close()
	c.expect("SELECT * FROM stock FOR UPDATE", "a,10;b,10", countOrders, "0")
	assert.Equal(t, 1, c.ID())
	_, err := s.Prepare("SELECT * FROM extra")
	assertMistake(t, err, 1, "unknown table extra")
}

func TestStatementOfTheSchemaRunsAfterACreateTable(t *testing.T) {
	schema := parse(t, shop)
	st, err := schema.Prepare(readStock)
	require.NoError(t, err)
	s := startWith(t, schema, mysql.Options{})
	s.client().do("CREATE TABLE extra (id INT)")
	assert.Equal(t, "10", mysqltest.Describe(s.Peek(st, nil, 0)))
}

func TestPeekReadsCommittedRowsThroughLocks(t *testing.T) {
	s := start(t, shop)
	s.in(takeStock)
	s.pass(90 * time.Second)
	assert.Equal(t, "10", s.peek(readStock+" FOR UPDATE"))
	assert.Equal(t, "2000-01-01 00:01:30", s.peek("SELECT NOW()"))
	assert.Contains(t, s.peek(takeStock), "only a SELECT")
}

func TestReplicaLagsAndNeverGoesBack(t *testing.T) {
	s := start(t, shop)
	primary, replica := s.client(), &client{Session: s.OpenReplica(), server: s}
	primary.do(takeStock)
	s.SetReplicaLag(2 * time.Second)
	replica.expect(readStock, "9", takeStock, "error 1290")
	primary.expect(insertOrder, "1 rows", "DELETE FROM stock", "2 rows")
	s.pass(2*time.Second - 1)
	replica.expect(readStock, "9", lockOrder, "")
	assert.True(t, replica.result.Stale)
	s.pass(1)
	replica.expect(readStock, "", readOrder, "paid")
	assert.False(t, replica.result.Stale)
}

// diary writes down what an observer is told. Contents are numbered as they first appear.
type diary struct {
	lines    []string
	contents map[uint64]int
}

func (d *diary) image(row mysql.RowImage) string {
	if _, ok := d.contents[row.Hash]; !ok {
		d.contents[row.Hash] = len(d.contents)
	}
	return fmt.Sprintf("%s/%s=%d", row.Table, row.Key, d.contents[row.Hash])
}

func (d *diary) Read(s *mysql.Session, row mysql.RowImage) {
	d.lines = append(d.lines, fmt.Sprint(s.ID(), " read ", d.image(row)))
}

func (d *diary) Ended(s *mysql.Session, committed bool, writes []mysql.RowImage) {
	line := fmt.Sprint(s.ID(), " committed ", committed)
	for _, row := range writes {
		line += " " + d.image(row)
	}
	d.lines = append(d.lines, line)
}

func TestObserverIsToldOfCurrentReadsAndOfEnds(t *testing.T) {
	d := &diary{contents: map[uint64]int{0: 0}}
	s := startWith(t, parse(t, shop), mysql.Options{Observer: d})
	a, b := s.in(readStock, insertOrder, lockOrder, takeStock, takeStock), s.client()
	b.do("SELECT 1 FROM orders WHERE id = 'O1'")
	a.do("COMMIT")
	b.expect(readOrder, "paid", readOrder+" AND 0", "", insertOrder, "error 1062", "DELETE FROM orders", "1 rows")
	s.peek(readStock)
	(&client{Session: s.OpenReplica(), server: s}).do(readStock)
	s.in(readStock+" FOR SHARE", insertOrder)
	s.Crash()
	assert.Equal(t, []string{
		"2 read orders/o1=0",
		"1 committed true orders/o1=1 stock/a=2",
		"2 read orders/o1=1",
		"2 committed false",
		"2 committed true orders/o1=0",
		"4 read stock/a=2",
		"4 committed false orders/o1=1",
	}, d.lines)
}

func TestObserverIsNotToldOfARowThatTheReaderHasDeleted(t *testing.T) {
	d := &diary{contents: map[uint64]int{}}
	startWith(t, parse(t, shop), mysql.Options{Observer: d}).in("DELETE FROM stock WHERE sku = 'a'", readStock+" FOR UPDATE")
	assert.Empty(t, d.lines)
}

func TestObserverIsToldOfSixteenRowsAtMost(t *testing.T) {
	d := &diary{contents: map[uint64]int{}}
	startWith(t, preloaded(t, "", 100), mysql.Options{Observer: d}).client().do("SELECT * FROM log")
	assert.Len(t, d.lines, 16)
}
