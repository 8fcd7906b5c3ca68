package mysql_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/mysql"
)

func preloaded(t testing.TB, extra string, rows int) *mysql.Schema {
	schema := parse(t, `CREATE TABLE log (id BIGINT AUTO_INCREMENT PRIMARY KEY, tx VARCHAR(16) NOT NULL, state INT DEFAULT 1);
		INSERT INTO log (tx) VALUES ('first');`+extra)
	require.NoError(t, schema.Preload("log", rows, map[string]string{"tx": "old-{n}"}))
	return schema
}

func TestAMissingIndexMakesALookupSlowAndAddingItCuresIt(t *testing.T) {
	const rows = 200_000
	for index, want := range map[string]time.Duration{"": rows * 2500, "CREATE INDEX tx ON log (tx)": 0} {
		c := startWith(t, preloaded(t, index, rows), mysql.DefaultOptions()).client()
		assert.Equal(t, "1 rows, id 200002", c.timed("INSERT INTO log (tx) VALUES ('new')"))
		for tx, id := range map[string]string{"OLD-123456": "123457", "new": "200002", "first": "1", "none": ""} {
			assert.Equal(t, id, c.timed("SELECT id FROM log WHERE tx = ?", mysql.Text(tx)))
			assert.InDelta(t, want, c.took, float64(time.Millisecond))
		}
	}
}

func TestRowsExamined(t *testing.T) {
	c := startWith(t, preloaded(t, "CREATE TABLE few (tx VARCHAR(16)); INSERT INTO few VALUES ('old-5'), ('a'), ('b')", 999), mysql.Options{}).client()
	for sql, want := range map[string]int64{
		"SELECT * FROM log WHERE id BETWEEN 5 AND 14":                                  10,
		"SELECT * FROM log WHERE tx = 'old-99'":                                        1000,
		"SELECT * FROM log WHERE tx = 'old-99' LIMIT 1":                                100,
		"SELECT * FROM log WHERE CONCAT(tx) = 'old-99' LIMIT 1":                        100,
		"SELECT * FROM log WHERE tx = 'old-99' ORDER BY id DESC LIMIT 1":               901,
		"SELECT * FROM few WHERE 5 = (SELECT MAX(id) - 995 FROM log)":                  4,
		"SELECT MAX(id) FROM log":                                                      1,
		"SELECT * FROM few LEFT JOIN log ON log.tx = few.tx":                           1003,
		"SELECT * FROM few WHERE NOT EXISTS (SELECT 1 FROM log WHERE log.tx = few.tx)": 1003,
	} {
		c.do(sql)
		assert.Equal(t, want, c.result.Examined, sql)
	}
}

func TestLockingScanOfALargeTableLocksAllOfIt(t *testing.T) {
	s := startWith(t, preloaded(t, "", 20_000), mysql.Options{})
	a, b, c := s.in("INSERT INTO log (tx) VALUES ('new')"), s.in(), s.client()
	b.expect("UPDATE log SET state = 2 WHERE tx IN ('new', 'old-7')", waiting)
	a.expect("INSERT INTO log (tx) VALUES ('new')", "1 rows, id 20003", "COMMIT", "0 rows")
	b.got("3 rows")
	c.expect("SELECT state FROM log WHERE id = 8", "1", "DELETE FROM log WHERE id = 500", waiting)
	b.do("COMMIT")
	c.got("1 rows")

	s.inReadCommitted("UPDATE log SET state = 3 WHERE tx = 'old-7'")
	c.expect("DELETE FROM log WHERE id = 501", "1 rows", "DELETE FROM log WHERE id = 8", waiting)
}

func TestNoWaitScanOfALargeTableFailsOnlyWhileARowIsLocked(t *testing.T) {
	const scan = "SELECT id FROM log WHERE tx = 'old-7' FOR UPDATE NOWAIT"
	s := startWith(t, preloaded(t, "", 20_000), mysql.Options{})
	a, b := s.in("DELETE FROM log WHERE id = 500"), s.client()
	b.expect(scan, "error 3572")
	a.do("COMMIT")
	b.expect(scan, "8")
}

func TestRunsShareAPreloadAndNotItsChanges(t *testing.T) {
	schema := preloaded(t, "", 1000)
	for range 4 {
		t.Run("worker", func(t *testing.T) {
			t.Parallel()
			startWith(t, schema, mysql.Options{}).client().expect(
				"SELECT id FROM log WHERE tx = 'old-7'", "8",
				"DELETE FROM log WHERE id < 500", "499 rows",
				"SELECT id FROM log WHERE tx = 'old-7'", "",
				"SELECT COUNT(*), MIN(id) FROM log", "502,500")
		})
	}
}

func TestWrongPreloadsAreRefusedAndChangeNothing(t *testing.T) {
	schema := parse(t, shop+"CREATE UNIQUE INDEX state ON orders (state)")
	for _, wrong := range []struct {
		table   string
		rows    int
		columns map[string]string
		cause   string
	}{
		{"nope", 1, nil, "no table nope"},
		{"orders", 1, map[string]string{"id": "{n}", "nope": "1"}, "no column nope"},
		{"orders", -1, nil, "0 to 10000000 rows"},
		{"orders", 1 << 30, nil, "0 to 10000000 rows"},
		{"orders", 2, map[string]string{"id": "same"}, "Duplicate entry 'same'"},
		{"orders", 2, map[string]string{"id": "{n}", "state": "same"}, "'orders.state'"},
		{"stock", 1, map[string]string{"sku": "A", "n": "1"}, "Duplicate entry"},
		{"stock", 1, map[string]string{"sku": "{n}"}, "'n' doesn't have a default"},
		{"stock", 20, map[string]string{"sku": "{n}", "n": "{n}00000000{n}"}, "row 3: Error 1264: Out of range"},
	} {
		assertMistake(t, schema.Preload(wrong.table, wrong.rows, wrong.columns), 1, wrong.cause)
	}
	assert.False(t, schema.Preloaded())
}
