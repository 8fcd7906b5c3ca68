package sqldiff

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everyType = `CREATE TABLE t (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, flag BOOLEAN, small SMALLINT, n INT NOT NULL,
	price DECIMAL(10,2), ratio DOUBLE, code CHAR(3), name VARCHAR(20) NOT NULL, raw VARBINARY(8), body TEXT, image MEDIUMBLOB,
	state ENUM('a','b'), tags JSON, day DATE, made DATETIME(3), seen TIMESTAMP NULL,
	bits BIT(9), took TIME(2), born YEAR, marks SET('a','b'))`

func TestColumnTypesAreTheRealServers(t *testing.T) {
	conn, db := realDatabase(t, 1)[0], model(t, everyType, 0)
	run(t, conn, everyType)
	for query, exactNulls := range map[string]bool{
		"SELECT * FROM t": true,
		"SELECT a.n, b.n AS other FROM t a LEFT JOIN t b ON a.id = b.n":                                             true,
		"SELECT COUNT(*), SUM(n), AVG(price), MAX(made), MIN(name), SUM(ratio) FROM t":                              true,
		"SELECT 1, 'a', 1.50, NULL, n + 1, n / 2, price * 2, ratio + 1, n > 1, NOW(3), CURDATE() FROM t":            false,
		"SELECT IFNULL(price, 0), CONCAT(name, n), day + INTERVAL 1 HOUR, CASE WHEN n THEN 'a' END, -n FROM t":      false,
		"SELECT (SELECT MAX(price) FROM t), @@autocommit, @@version, ROUND(price, 2), UNIX_TIMESTAMP() FROM t AS u": false,
	} {
		st, err := db.Prepare(query)
		require.NoError(t, err)
		rows, err := conn.QueryContext(t.Context(), query)
		require.NoError(t, err)
		types, err := rows.ColumnTypes()
		require.NoError(t, err)
		require.NoError(t, rows.Err())
		require.NoError(t, rows.Close())
		require.Len(t, st.Fields(), len(types))
		for i, field := range st.Fields() {
			assert.Equal(t, types[i].DatabaseTypeName(), field.TypeName(), field.Name)
			if nullable, _ := types[i].Nullable(); exactNulls || nullable {
				assert.Equal(t, nullable, field.Nullable(), field.Name)
			}
			if _, scale, ok := types[i].DecimalSize(); ok && scale < 31 {
				assert.EqualValues(t, scale, field.Decimals, field.Name)
			}
		}
	}
}
