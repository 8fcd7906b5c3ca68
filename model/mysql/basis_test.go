package mysql_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/mysql"
	"github.com/rmqsim/rmqsim/model/mysql/mysqltest"
)

func (s *server) basisOf(sql string) (answer string, basis mysql.Basis) {
	st, err := s.Prepare(sql)
	require.NoError(s.t, err)
	result, err := s.Peek(st, nil, s.now)
	require.NoError(s.t, err)
	return mysqltest.Describe(result, nil), result.Basis
}

func TestABasisStandsUntilItsRowChanges(t *testing.T) {
	s := start(t, shop)
	s.client().do(takeStock)
	_, basis := s.basisOf(readStock)
	s.client().do("DELETE FROM stock WHERE sku = 'b'")
	open := s.in(takeStock)
	assert.True(t, basis.Stands())
	open.do("COMMIT")
	assert.False(t, basis.Stands())
}

func TestAPeekGetsTheSameResultWhileItsBasisStands(t *testing.T) {
	schema := parse(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v)); CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO t VALUES (1, 1);"+
		"CREATE TABLE line (id VARCHAR(9) PRIMARY KEY, u INT, FOREIGN KEY (u) REFERENCES u (id) ON DELETE SET NULL); INSERT INTO u VALUES (1);")
	queries := []string{
		"SELECT v FROM t WHERE id = #", "SELECT COUNT(*) FROM t WHERE id = # AND v = 2", "SELECT EXISTS (SELECT 1 FROM t WHERE id = #)",
		"SELECT v FROM t WHERE id IN (#, 3)", "SELECT v FROM t WHERE id >= #", "SELECT id FROM t WHERE v = #", "SELECT v FROM t WHERE id = # LIMIT 0",
		"SELECT NOW() FROM t WHERE id = #", "SELECT CURRENT_TIMESTAMP FROM t WHERE id = #", "SELECT RAND() FROM t WHERE id = #",
		"SELECT (SELECT COUNT(*) FROM u) FROM t WHERE id = #", "SELECT id FROM u UNION SELECT v FROM t WHERE id = #",
		"SELECT * FROM line WHERE id = 'k#'", "SELECT * FROM line WHERE id = 0",
	}
	changes := []string{
		"BEGIN", "COMMIT", "ROLLBACK", "INSERT INTO t VALUES (#, 1)", "REPLACE INTO t VALUES (#, 2)", "REPLACE INTO t VALUES (#, 3)",
		"UPDATE t SET v = v + 1 WHERE id = #", "UPDATE t SET id = 4 - id WHERE id = #", "DELETE FROM t WHERE id = #", "INSERT INTO u VALUES (#)", "TRUNCATE t",
		"SAVEPOINT s", "ROLLBACK TO s", "INSERT INTO t VALUES (#, 1) ON DUPLICATE KEY UPDATE v = v + 1", "ALTER TABLE t MODIFY v DECIMAL(9, 1)",
		"INSERT INTO line VALUES ('k#', 1)", "INSERT INTO line VALUES ('K#', 1)", "UPDATE line SET id = UPPER(id)", "DELETE FROM u",
	}
	type peeked struct {
		sql, answer string
		basis       mysql.Basis
	}
	rapid.Check(t, func(t *rapid.T) {
		draw := func(from []string) string {
			return strings.ReplaceAll(rapid.SampledFrom(from).Draw(t, "sql"), "#", rapid.SampledFrom([]string{"1", "2", "3"}).Draw(t, "id"))
		}
		s := startWith(t, schema, mysql.Options{})
		c := s.client()
		var all []peeked
		for range 30 {
			c.do(draw(changes))
			s.pass(time.Second)
			for _, p := range all {
				if p.basis.Stands() {
					require.Equal(t, p.answer, s.peek(p.sql), p.sql)
				}
			}
			p := peeked{sql: draw(queries)}
			p.answer, p.basis = s.basisOf(p.sql)
			all = append(all, p)
		}
	})
}
