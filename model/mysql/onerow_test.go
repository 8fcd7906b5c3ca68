package mysql_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/mysql/plan"
)

func TestQueriesThatAlwaysGiveARow(t *testing.T) {
	for query, want := range map[string]bool{
		"select count(*) from orders where id = ?":                          true,
		"SELECT COUNT(*) FROM group_orders WHERE id = ?":                    true,
		"SELECT COUNT(*) FROM orders WHERE id = ? AND state = 'having fun'": true,
		"SELECT IFNULL(SUM(amount), 0) FROM orders WHERE id = ?":            true,
		"SELECT 1, AVG(amount) FROM orders":                                 true,
		"/* paid */ SELECT COUNT(1) > 0 FROM orders WHERE id = ?":           true,
		"SELECT COUNT(*) FROM (SELECT id FROM orders GROUP BY id) o":        true,
		"SELECT EXISTS (SELECT 1 FROM orders WHERE id = ?)":                 true,
		"SELECT NOT EXISTS (SELECT 1 FROM refunds WHERE id = ?) FROM DUAL":  true,
		"SELECT (SELECT paid FROM orders WHERE id = ?)":                     true,

		"SELECT 1 FROM orders WHERE id = ?":                                              false,
		"SELECT EXISTS (SELECT 1 FROM refunds WHERE id = o.id) FROM orders o":            false,
		"SELECT EXISTS (SELECT 1 FROM refunds) WHERE (SELECT MIN(stock) FROM items) < 0": false,
		"SELECT (SELECT COUNT(*) FROM refunds) FROM orders WHERE id = ?":                 false,
		"SELECT COUNT(*) FROM orders WHERE id = ? GROUP BY id":                           false,
		"SELECT SUM(amount) FROM ledger HAVING SUM(amount) <> 0":                         false,
		"SELECT * FROM (SELECT COUNT(*) n FROM orders) o WHERE n > 1":                    false,
		"SELECT ?": false,
		"SELEC":    false,
		"":         false,
	} {
		assert.Equal(t, want, plan.AlwaysHasRow(query), query)
	}
}
