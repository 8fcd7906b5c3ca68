package mysql_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/model/mysql"
)

func TestRandomValuesComeFromTheSeed(t *testing.T) {
	draw := func(seed uint64) string {
		return startWith(t, parse(t, shop), mysql.Options{Random: rand.NewPCG(seed, 0).Uint64}).client().do("SELECT UUID(), RAND()")
	}
	first := draw(1)
	assert.Regexp(t, `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12},0\.\d+$`, first)
	assert.Equal(t, first, draw(1))
	assert.NotEqual(t, first, draw(2))
}

func TestAnInvalidDateAsAnArgumentIsAnErrorOnAnEmptyTable(t *testing.T) {
	c := start(t, "CREATE TABLE sale (made DATETIME)").client()
	assert.Equal(t, "error 1525", c.do("SELECT * FROM sale WHERE made >= ?", mysql.Text("")))
	assert.Empty(t, c.do("SELECT * FROM sale WHERE made >= ?", mysql.Null))
}

func TestSettingsThatWouldChangeAnswersAreRefused(t *testing.T) {
	c := start(t, "").client()
	assert.Contains(t, c.do("SET sql_mode = ''"), "setting sql_mode to '' is not supported")
	assert.Contains(t, c.do("SET time_zone = 'Europe/Paris'"), "the time zone 'Europe/Paris' is not supported")
}

// The server that answers the scripts has these only as a component.
func TestDigestsAreThoseOfTheStandards(t *testing.T) {
	start(t, "").client().expect("SELECT MD5('abc'), SHA1('abc')", "900150983cd24fb0d6963f7d28e17f72,a9993e364706816aba3e25717850c26c9cd0d89d")
}

func TestAFunctionAnswersAnyArgumentsTheSameWayTwice(t *testing.T) {
	names := strings.Fields(`CONCAT_WS FIELD ELT NULLIF GREATEST LEFT RIGHT SUBSTRING SUBSTRING_INDEX TRIM LPAD REPLACE REPEAT LOCATE
		FIND_IN_SET HEX UNHEX ABS ROUND TRUNCATE FLOOR CEIL POW SQRT DATE TIMESTAMP DATEDIFF DATE_FORMAT STR_TO_DATE UNIX_TIMESTAMP
		FROM_UNIXTIME HOUR TO_DAYS LAST_DAY ADDDATE JSON_EXTRACT JSON_UNQUOTE JSON_OBJECT JSON_ARRAY JSON_SET JSON_REMOVE JSON_CONTAINS JSON_KEYS`)
	values := []string{
		"NULL", "0", "-1", "3", "0.5", "9223372036854775807", "-9223372036854775808", "1e60", "''", "'订单'", "x'ff'", "NOW(6)",
		"'0000-01-01'", "'9999-12-31 23:59:59.9999999'", "'%Y%'", "'$'", "'$[1]'", "'$.a[0]'", `'{"a": [1e999]}'`, "'[]'", `'"'`,
		"CAST('{' AS JSON)",
	}
	s := start(t, "")
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range names {
			sql := "SELECT " + name + "(" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(values), 1, 3).Draw(t, name), ", ") + ")"
			if _, err := s.Prepare(sql); err == nil {
				c := s.client()
				first := c.do(sql)
				require.Equal(t, first, c.do(sql), sql)
				c.Close()
			}
		}
	})
}
