package script_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A spread of nothing keeps a call from becoming a site, and changes nothing else.
func TestASiteDoesWhatItsCallWould(t *testing.T) {
	const functions = `def noted(x):
    print(x)
    return x
def pair(a, b):
    redis.set("other", noted("inner"))
    return a, b
def half_filled():
    return redis.set(noted("k"), broken())
def recursive(n):
    return n and db.transaction(pair, n, recursive(n - 1))`
	for _, call := range []string{
		`db.exec("INSERT INTO t VALUES (1)"`,
		`db.exec("INSERT INTO t VALUES (?), (?), (?)", noted(1), 2, noted(3)`,
		`db.exec("INSERT INTO t VALUES (?)", (1, 2)`,
		`db.transaction(pair, noted("a"), (1, 2)`,
		`db.transaction(pair, attempt(half_filled).error, recursive(3)`,
		`redis.atomic(lambda *args: args, key, 2`,
		`redis.set(ttl=noted("1s"), value=noted(1), key=noted(key)`,
		`mq.send("audit", noted(key), tag=noted("paid"), body="text"`,
		`mq.send("audit", key, delay_level=noted("soon")`,
	} {
		site, plain := newWorld(nil), newWorld(nil)
		err := request(t, site, "result = "+call+")\nprint(result)", functions)
		require.Equal(t, request(t, plain, "result = "+call+", **{})\nprint(result)", functions), err, call)
		assert.Equal(t, plain.printed, site.printed, call)
		assert.Equal(t, plain.log(), site.log(), call)
	}
}
