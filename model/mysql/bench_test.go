package mysql_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/model/mysql"
)

type deaf struct{}

func (deaf) Read(*mysql.Session, mysql.RowImage)          {}
func (deaf) Ended(*mysql.Session, bool, []mysql.RowImage) {}

// runner returns a function that runs a statement with one argument, if it takes one.
func runner(b *testing.B, s *server, session **mysql.Session, sql string) func(mysql.Value) {
	st, err := s.Prepare(sql)
	require.NoError(b, err)
	done := func(_ *mysql.Result, err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	return func(arg mysql.Value) { (*session).Exec(st, []mysql.Value{arg}[:st.Params], done) }
}

// BenchmarkOrder is one order's five statements, in runs of so many orders.
func BenchmarkOrder(b *testing.B) {
	for _, orders := range []int{20, 1000, 100_000} {
		b.Run(fmt.Sprint(orders), func(b *testing.B) {
			s := startWith(b, parse(b, shop), mysql.Options{Observer: deaf{}})
			var session *mysql.Session
			var statements []func(mysql.Value)
			for _, sql := range []string{"BEGIN", "INSERT INTO orders VALUES (?, 'paid')", takeStock, "COMMIT", "SELECT state FROM orders WHERE id = ?"} {
				statements = append(statements, runner(b, s, &session, sql))
			}
			keys := make([]mysql.Value, orders)
			for i := range keys {
				keys[i] = mysql.Text(fmt.Sprint("o-", i+1))
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i%orders == 0 {
					s.Reset()
					s.Start(s)
					session = s.Open()
				}
				for _, run := range statements {
					run(keys[i%orders])
				}
			}
		})
	}
}

// BenchmarkMillionRows sets an unindexed lookup beside one by primary key.
func BenchmarkMillionRows(b *testing.B) {
	s := startWith(b, preloaded(b, "", 1_000_000), mysql.Options{Observer: deaf{}})
	session := s.Open()
	for _, sql := range []string{
		"SELECT tx FROM log WHERE id = ?", "SELECT id FROM log WHERE tx = CONCAT('old-', ?)", "UPDATE log SET state = 1 WHERE tx = CONCAT('old-', ?)",
	} {
		run := runner(b, s, &session, sql)
		run(mysql.Int(1))
		b.Run(sql, func(b *testing.B) {
			for i := int64(0); b.Loop(); i++ {
				run(mysql.Int(i % 1000 * 997))
			}
		})
	}
}

func BenchmarkPreloadMillionRows(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		preloaded(b, "CREATE INDEX tx ON log (tx)", 1_000_000)
	}
}
