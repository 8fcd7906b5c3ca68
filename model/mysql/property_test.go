package mysql_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/mysql"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

const items = "CREATE TABLE items (id INT PRIMARY KEY, u INT NOT NULL UNIQUE, k INT NOT NULL, v INT NOT NULL, KEY (k))"

var itemColumns = [...]string{"id", "u", "k", "v"}

// serial is the trivial model: the table as a map, and no concurrency.
type serial map[int]item

type item [len(itemColumns)]int

type filter struct {
	sql     string
	matches func(item) bool
}

func drawFilter(t *rapid.T) filter {
	column, a, b := rapid.IntRange(0, 3).Draw(t, "column"), drawCell(t), drawCell(t)
	name := itemColumns[column]
	filters := []filter{
		{fmt.Sprintf("%s = %d", name, a), func(it item) bool { return it[column] == a }},
		{fmt.Sprintf("%s < %d", name, a), func(it item) bool { return it[column] < a }},
		{fmt.Sprintf("%s IN (%d, %d)", name, a, b), func(it item) bool { return it[column] == a || it[column] == b }},
		{fmt.Sprintf("%s BETWEEN %d AND %d", name, a, b), func(it item) bool { return a <= it[column] && it[column] <= b }},
		{fmt.Sprintf("%s <= %d AND v = %d", name, a, b), func(it item) bool { return it[column] <= a && it[3] == b }},
	}
	return filters[rapid.IntRange(0, len(filters)-1).Draw(t, "filter")]
}

func drawCell(t *rapid.T) int { return rapid.IntRange(0, 9).Draw(t, "cell") }

func (m serial) where(f filter) (found []item) {
	for _, id := range slices.Sorted(maps.Keys(m)) {
		if f.matches(m[id]) {
			found = append(found, m[id])
		}
	}
	return found
}

func (m serial) insert(it item) bool {
	for _, other := range m {
		if other[0] == it[0] || other[1] == it[1] {
			return false
		}
	}
	m[it[0]] = it
	return true
}

// write draws a statement, and returns it with its answer and the table that it leaves.
func (m serial) write(t *rapid.T) (sql, answer string, next serial) {
	next, changed := maps.Clone(m), 0
	switch f := drawFilter(t); rapid.IntRange(0, 3).Draw(t, "write") {
	case 0:
		sql = "DELETE FROM items WHERE " + f.sql
		for _, it := range m.where(f) {
			delete(next, it[0])
			changed++
		}
	case 1:
		column, to := rapid.IntRange(0, 3).Draw(t, "column"), drawCell(t)
		sql = fmt.Sprintf("UPDATE items SET %s = %d WHERE %s", itemColumns[column], to, f.sql)
		for _, it := range m.where(f) {
			if it[column] != to {
				changed++
			}
			delete(next, it[0])
			if it[column] = to; !next.insert(it) {
				return sql, "error 1062", m
			}
		}
	default:
		it := item{drawCell(t), drawCell(t), drawCell(t), drawCell(t)}
		sql, changed = fmt.Sprintf("INSERT INTO items VALUES (%d, %d, %d, %d)", it[0], it[1], it[2], it[3]), 1
		if !next.insert(it) {
			return sql, "error 1062", m
		}
	}
	return sql, fmt.Sprint(changed, " rows"), next
}

// read draws a query, and returns it with its answer.
func (m serial) read(t *rapid.T) (sql, answer string) {
	f, column := drawFilter(t), rapid.IntRange(0, 2).Draw(t, "order")
	found := m.where(f)
	slices.SortStableFunc(found, func(a, b item) int { return a[column] - b[column] })
	direction, limit := rapid.SampledFrom([]string{"ASC", "DESC"}).Draw(t, "direction"), rapid.SampledFrom([]int{100, 1, 2}).Draw(t, "limit")
	if direction == "DESC" {
		slices.Reverse(found)
	}
	var rows []string
	for _, it := range found[:min(limit, len(found))] {
		rows = append(rows, fmt.Sprintf("%d,%d,%d,%d", it[0], it[1], it[2], it[3]))
	}
	sql = fmt.Sprintf("SELECT * FROM items WHERE %s ORDER BY %s %s, id %[3]s LIMIT %d", f.sql, itemColumns[column], direction, limit)
	return sql, strings.Join(rows, ";")
}

// itemDatabases are an empty table, a small preloaded one, and one large enough
// to be read through finders. All runs of a property share them, through Reset.
func itemDatabases(t *testing.T, options mysql.Options) func(*rapid.T) (*server, serial) {
	sizes := []int{0, 5, 80}
	var databases []*mysql.Database
	for _, rows := range sizes {
		schema := parse(t, items)
		require.NoError(t, schema.Preload("items", rows, map[string]string{"id": "{n}", "u": "{n}", "k": "3", "v": "{n}"}))
		databases = append(databases, mysql.NewDatabase(schema, options))
	}
	return func(t *rapid.T) (*server, serial) {
		i, m := rapid.IntRange(0, len(sizes)-1).Draw(t, "size"), serial{}
		for n := 1; n <= sizes[i]; n++ {
			m[n] = item{n, n, 3, n}
		}
		s := &server{Database: databases[i], t: t}
		s.Reset()
		s.Start(s)
		return s, m
	}
}

func TestOneWriterAgreesWithTheSerialModel(t *testing.T) {
	fresh := itemDatabases(t, mysql.Options{})
	rapid.Check(t, func(t *rapid.T) {
		s, committed := fresh(t)
		writer, reader := s.in("SAVEPOINT s"), s.in("START TRANSACTION WITH CONSISTENT SNAPSHOT")
		current, saved, snapshot := committed, committed, committed
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				sql, answer, next := current.write(t)
				writer.expect(sql, answer)
				current = next
			},
			"commit": func(*rapid.T) {
				version := s.Version()
				writer.expect("BEGIN", "0 rows", "SAVEPOINT s", "0 rows")
				require.Equal(t, !maps.Equal(committed, current), s.Version() != version)
				committed, saved = current, current
			},
			"savepoint": func(t *rapid.T) {
				if rapid.Bool().Draw(t, "back") {
					writer.expect("ROLLBACK TO s", "0 rows")
					current = saved
				} else {
					writer.expect("SAVEPOINT s", "0 rows")
					saved = current
				}
			},
			"disconnect": func(t *rapid.T) {
				if rapid.Bool().Draw(t, "writer") {
					writer.Close()
					writer, current, saved = s.in("SAVEPOINT s"), committed, committed
				}
				reader.Close()
				reader, snapshot = s.in("START TRANSACTION WITH CONSISTENT SNAPSHOT"), committed
			},
			"": func(t *rapid.T) {
				sql, answer := current.read(t)
				writer.expect(sql+" FOR UPDATE", answer)
				reader.expect(snapshot.read(t))
				s.client().expect(committed.read(t))
			},
		})
	})
}

// registers follows each row through the observer's reports.
type registers struct {
	t    require.TestingT
	rows map[string]uint64
}

func (r *registers) Read(_ *mysql.Session, row mysql.RowImage) {
	if known, ok := r.rows[row.Key]; ok {
		require.Equal(r.t, known, row.Hash, "row %s", row.Key)
	}
	r.rows[row.Key] = row.Hash
}

func (r *registers) Ended(_ *mysql.Session, committed bool, writes []mysql.RowImage) {
	for i := 0; committed && i < len(writes); i++ {
		r.rows[writes[i].Key] = writes[i].Hash
	}
}

func TestOverlappingTransactionsKeepIndexesAndReportsTrue(t *testing.T) {
	observer := &registers{}
	fresh := itemDatabases(t, mysql.Options{Observer: observer})
	rapid.Check(t, func(t *rapid.T) {
		s, m := fresh(t)
		*observer = registers{t: t, rows: map[string]uint64{}}
		clients := []*client{s.in(), s.in(), s.in("COMMIT", "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN"), s.client()}
		s.SetReplicaLag(time.Duration(rapid.IntRange(0, 1).Draw(t, "lag")) * 30 * time.Second)
		for range rapid.IntRange(20, 80).Draw(t, "steps") {
			i := rapid.IntRange(0, len(clients)-1).Draw(t, "client")
			switch action := rapid.IntRange(0, 12).Draw(t, "action"); {
			case action == 12:
				clients[i].Close()
				clients[i] = s.in()
			case action == 11:
				s.pass(20 * time.Second)
			case clients[i].answer != waiting:
				clients[i].do(drawStatement(t, m, action))
			}
		}
		for _, c := range clients {
			c.Close()
		}
		c := s.client()
		all := c.do("SELECT * FROM items WHERE id >= 0 FOR UPDATE")
		require.NotEqual(t, waiting, all)
		for _, by := range itemColumns[1:] {
			c.expect(fmt.Sprintf("SELECT * FROM items WHERE %s >= 0 ORDER BY id", by), all)
		}
	})
}

func drawStatement(t *rapid.T, m serial, action int) (sql string) {
	switch {
	case action < 6:
		if sql, _, _ = m.write(t); action == 0 && strings.HasPrefix(sql, "INSERT") {
			sql += " ON DUPLICATE KEY UPDATE k = VALUES(k)"
		}
		return sql
	case action < 9:
		sql, _ = m.read(t)
		return sql + rapid.SampledFrom([]string{"", " FOR UPDATE", " FOR SHARE", " FOR UPDATE SKIP LOCKED"}).Draw(t, "lock")
	}
	return rapid.SampledFrom([]string{"BEGIN", "COMMIT", "ROLLBACK"}).Draw(t, "control")
}
