package mysql_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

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
	assert.Contains(t, c.do("SET time_zone = '+08:00'"), "setting time_zone to '+08:00' is not supported")
}

// The server that answers the scripts has these only as a component.
func TestDigestsAreThoseOfTheStandards(t *testing.T) {
	start(t, "").client().expect("SELECT MD5('abc'), SHA1('abc')", "900150983cd24fb0d6963f7d28e17f72,a9993e364706816aba3e25717850c26c9cd0d89d")
}
