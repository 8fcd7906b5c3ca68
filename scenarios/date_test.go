package scenarios_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
)

func printed(t *testing.T, s *scenarios.Scenario) []string {
	h, _, err := sweep(t, s, 1)
	require.NoError(t, err)
	return texts(h, history.Print)
}

func TestRunsBeginOnTheDate(t *testing.T) {
	const body = `print(db.value("SELECT NOW()"), now() // 1000)`
	assert.Equal(t, []string{"2030-01-01 00:00:02 2"}, printed(t, oneRequest(t, body)))
	for date, want := range map[string]string{
		"2000-01-01": "2000-01-01 00:00:02", "2024-02-28 23:59:59": "2024-02-29 00:00:01",
		"2031-05-06T07:08:09": "2031-05-06 07:08:11", "2031-01-01T00:00:00+08:00": "2030-12-31 16:00:02",
	} {
		assert.Equal(t, []string{want + " 2"}, printed(t, reload(t, oneRequest(t, body, "timing.date="+date))), date)
	}
}

func TestADateThatCannotBeIsRefused(t *testing.T) {
	for _, date := range []string{"1999-12-31", "2200-01-01", "2023-02-29", "today", "2030"} {
		_, err := parse(minimal, "timing.date="+date)
		assert.ErrorContains(t, err, "write a day from 2000 to 2199", date)
	}
}

func TestDumpedRowsAreOverdueAndThoseMadeAtLoadAreNot(t *testing.T) {
	s := oneRequest(t, `print(db.query("SELECT id FROM bills WHERE issued < NOW() - INTERVAL 1 HOUR"))`,
		"schema=CREATE TABLE orders (id CHAR(9)); CREATE TABLE shipments (order_id CHAR(9)); "+
			"CREATE TABLE bills (id INT AUTO_INCREMENT KEY, issued TIMESTAMP DEFAULT NOW()); INSERT INTO bills VALUES (1, '2025-03-04'), (2, DEFAULT)",
		"preload={table: bills, rows: 2}")
	assert.Equal(t, []string{`[{"id": 1}]`}, printed(t, s))
}
