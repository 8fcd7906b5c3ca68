package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/model/internal/shop"
)

func TestOnlyAFailoverLosesWhatRedisHasAcknowledged(t *testing.T) {
	const consume = `redis.set("old", 1)
sleep("5s")
redis.command("SADD", "new", msg.key)
print(attempt(redis.get, "old").error)
sleep("3s")
print(redis.command("KEYS", "*"))
return ACK`
	for fault, want := range map[string]string{
		"kill, target: redis": `["new", "old"]`, "restart, target: redis": `["new", "old"]`,
		"redis-failover, by: 1s": `["old"]`, "redis-failover, by: 1m": `[]`,
	} {
		r := shop.Shop{Consume: consume, Faults: []string{"{do: " + fault + ", at: redis, nth: 2, restart: 2s}"}}.Run(t)
		assert.Equal(t, []string{"redis: connection refused", want}, r.Texts(history.Print, shop.Text), fault)
	}
}

func TestAnOrderThatOnlyRedisHasIsJudged(t *testing.T) {
	for write, read := range map[string]string{
		`"SET", "o:" + k, 1`: `"GET", "o:" + key`, `"HSET", "o", k, 1`: `"hget", "o", key`,
		`"SADD", "o", "id:" + k`: `"SISMEMBER", "o", "id:" + key`, `"ZADD", "o", 1, k`: `"ZSCORE", "o", key`,
	} {
		r := shop.Shop{
			Execute: "redis.command(\"SELECT\", 2)\nfor k in [msg.key, \"unsent\"]: redis.command(" + write + ")\nreturn COMMIT",
			More:    "def placed(key): return redis.command(\"SELECT\", 2) and bool(redis.command(" + read + "))",
			Set:     []string{"services.shipping.consumer.owed=placed"},
		}.Run(t)
		assert.Equal(t, []string{"o-1", "unsent"}, r.Texts(history.FinalOwed, func(e history.Event) history.Name { return e.Key }), read)
	}
}

func TestATransactionDoesNotOutliveItsConnection(t *testing.T) {
	const consume = `redis.command("MULTI")
redis.command("INCR", "n")
sleep("2s")
print(attempt(redis.command, "EXEC").error, redis.get("n"))
return ACK`
	for fault, want := range map[string]string{
		"{do: kill, target: redis, at: redis, nth: 2}": "redis: connection reset None",
		"{do: redis-error, at: redis, nth: 2}":         "redis: connection refused None",
		"{do: redis-timeout, at: redis, nth: 2}":       "redis: command timed out 1",
	} {
		r := shop.Shop{Consume: consume, Faults: []string{fault}}.Run(t)
		assert.Equal(t, []string{want}, r.Texts(history.Print, shop.Text), fault)
	}
}

func TestACommandsEventNamesItsKeyAndSaysWhetherItWrote(t *testing.T) {
	r := shop.Shop{Consume: `for line in ["sadd s a", "SADD s a", "MULTI", "GET x", "LPUSH l a", "EXEC"]:
    redis.command(*line.split())
redis.command("EVAL", "redis.call('set', KEYS[2], redis.call('scard', KEYS[1]))", 2, "s", "n")
return ACK`}.Run(t)
	var events []string
	for seq, e := range r.Events {
		if e.Kind == history.Redis {
			events = append(events, r.Describe(history.Seq(seq)))
		}
	}
	assert.Equal(t, []string{
		"runs Redis SADD s, which writes", "runs Redis SADD s", "runs Redis MULTI", "runs Redis GET x", "runs Redis LPUSH l",
		"runs Redis EXEC l, which writes", "runs Redis EVAL n, which writes",
	}, events)
}
