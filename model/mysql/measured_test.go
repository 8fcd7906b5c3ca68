package mysql_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/mysql"
)

// Each test here is a sequence that was run on MySQL 9.6.0.

const (
	insertOrder = "INSERT INTO orders VALUES ('o1', 'paid')"
	fenceOrder  = "INSERT IGNORE INTO orders VALUES ('o1', 'aborted')"
	readOrder   = "SELECT state FROM orders WHERE id = 'o1'"
	lockOrder   = readOrder + " FOR UPDATE"
	takeStock   = "UPDATE stock SET n = n - 1 WHERE sku = 'a'"
	readStock   = "SELECT n FROM stock WHERE sku = 'a'"
	countOrders = "SELECT COUNT(*) FROM orders"
)

func TestPlainReadMissesAnUncommittedRowAtOnce(t *testing.T) {
	s := start(t, shop)
	s.in(insertOrder)
	s.client().expect(readOrder, "")
}

func TestLockingReadWaitsForAnUncommittedRow(t *testing.T) {
	s := start(t, shop)
	a, b := s.in(insertOrder), s.client()
	b.expect(lockOrder, waiting)
	s.pass(time.Second)
	a.do("COMMIT")
	b.got("paid")
	assert.Equal(t, time.Second, b.result.Waited)
}

func TestLockingReadDoesNotStopALaterInsert(t *testing.T) {
	s := start(t, shop)
	a := s.in()
	s.client().expect(lockOrder, "")
	a.expect(insertOrder, "1 rows", "COMMIT", "0 rows", readOrder, "paid")
}

func TestDuplicateKeyLeavesTheTransactionAlive(t *testing.T) {
	s := start(t, shop)
	s.client().expect(fenceOrder, "1 rows")
	s.in().expect(insertOrder, "error 1062", takeStock, "1 rows", "COMMIT", "0 rows")
	s.client().expect(readStock, "9", readOrder, "aborted")
}

func TestInsertIgnoreWaitsForAnUncommittedRow(t *testing.T) {
	s := start(t, shop)
	a, b := s.in(insertOrder), s.client()
	b.expect(fenceOrder, waiting)
	a.do("COMMIT")
	b.got("0 rows")
}

func TestTwoGapLocksDeadlockTheirInserts(t *testing.T) {
	s := start(t, shop)
	a, b := s.in(lockOrder), s.in(lockOrder)
	a.expect(insertOrder, waiting)
	b.expect(insertOrder, "error 1213")
	a.got("1 rows")
	assert.False(t, b.InTransaction())
}

func TestRollbackUnderTwoWaitingInsertsDeadlocksThem(t *testing.T) {
	s := start(t, shop)
	a, b, c := s.in(insertOrder), s.in(), s.in()
	b.expect(insertOrder, waiting)
	c.expect(insertOrder, waiting)
	a.do("ROLLBACK")
	assert.ElementsMatch(t, []string{"1 rows", "error 1213"}, []string{b.answer, c.answer})
}

func TestLockWaitTimeoutUndoesOnlyTheStatement(t *testing.T) {
	s := start(t, shop)
	s.in(takeStock)
	b := s.in("SET innodb_lock_wait_timeout = 2", insertOrder)
	assert.Equal(t, "error 1205", b.timed(takeStock))
	assert.Equal(t, 2*time.Second, b.Waited())
	b.do("COMMIT")
	s.client().expect(readOrder, "paid", readStock, "10")
}

func TestSnapshotIsTakenAtTheFirstRead(t *testing.T) {
	s := start(t, shop)
	a, b := s.client(), s.in()
	a.do(insertOrder)
	b.expect(countOrders, "1")
	assert.False(t, b.result.Stale)
	a.do("INSERT INTO orders VALUES ('o2', 'paid')")
	b.expect(countOrders, "1")
	assert.True(t, b.result.Stale)
	b.expect(countOrders+" FOR SHARE", "2")
}

func TestKeysIgnoreCaseAndCountsAreOfChangedRows(t *testing.T) {
	const upsert = "INSERT INTO orders VALUES ('o1', 'sent') ON DUPLICATE KEY UPDATE state = VALUES(state)"
	for foundRows, unchanged := range map[bool]string{false: "0 rows", true: "1 rows"} {
		startWith(t, parse(t, shop), mysql.Options{FoundRows: foundRows}).client().expect(
			insertOrder, "1 rows",
			"INSERT INTO orders VALUES ('O1', 'paid')", "error 1062",
			"UPDATE orders SET state = 'paid' WHERE id = 'o1'", unchanged,
			upsert, "2 rows",
			upsert, unchanged)
	}
}

func TestUpdateWithoutAnIndexBlocksEveryInsert(t *testing.T) {
	s := start(t, shop)
	a, b := s.in("UPDATE orders SET state = 'sent' WHERE state = 'paid'"), s.client()
	b.expect(insertOrder, waiting)
	a.do("COMMIT")
	b.got("1 rows")
}
