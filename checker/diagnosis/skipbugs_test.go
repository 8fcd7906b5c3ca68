package diagnosis_test

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

const (
	firstFails = "{do: sql-error, target: shipping, at: consumed, key: o-1}"
	// highWater has an order count as done once a later one is.
	highWater = `n = 10 + int(msg.key[2:]) | `
)

// skipBugs misread what a step found, or what its failure meant.
var skipBugs = []planted{
	{checker.LostEffect, "conflict-ignored", "a delivery of o-2 to cg-ship had written row 1 of stock first", "UPDATE stock", shop.Shop{
		Set: []string{twoKeys}, Faults: firstFails,
		Code: shop.Code{"consume(msg)": highWater + `if db.exec("UPDATE stock SET n = ? WHERE id = 1 AND n < ?", n, n): ` + insertShip + `msg.key) | return ACK`},
	}},
	{checker.LostEffect, "mark-shared", "names its own order", "SELECT n", shop.Shop{
		Set: []string{twoKeys}, Faults: firstFails,
		Code: shop.Code{"consume(msg)": highWater + `if db.value("SELECT n FROM stock") > n: return ACK | ` +
			insertShip + `msg.key) | db.exec("UPDATE stock SET n = ?", n) | return ACK`},
	}},
	{checker.LostEffect, "conflict-ignored", "ran and changed nothing", "EXEC", shop.Shop{Set: []string{twoKeys}, Code: shop.Code{
		"consume(msg)": `redis.command("WATCH", "shipped") | sleep("1s") | redis.command("MULTI") | ` +
			`redis.command("SADD", "shipped", msg.key) | redis.command("EXEC") | return ACK`,
		"effects(key)": `return redis.command("SISMEMBER", "shipped", key)`,
	}}},
	{checker.LostEffect, "stale-snapshot", "Never cache the absence", "replica.value", shop.Shop{Faults: "{do: replica-lag, at: 1s, for: 5s, by: 3s}", Code: shop.Code{
		"consume(msg)": `if redis.get(msg.key): return ACK | if not replica.value("SELECT 1 FROM orders WHERE id = ?", msg.key): | ` +
			`  redis.set(msg.key, "unknown") |   return RETRY | ` + insertShip + `msg.key) | return ACK`,
	}}},
	{checker.LostEffect, "ack-despite-failure", "never retried", "return attempt", shop.Shop{Faults: firstFails, Code: shop.Code{
		"consume(msg)": `if is_new(msg.key): ` + insertShip + `msg.key) | return ACK`,
		"is_new(key)":  `return attempt(db.exec, "INSERT INTO marks VALUES (?)", key).ok`,
	}}},
	{checker.LostEffect, "undone-after-commit", "took back its change", "SREM", shop.Shop{Faults: "{do: ambiguous-commit, target: shipping}", Code: shop.Code{
		"consume(msg)": `if db.value("SELECT 1 FROM marks WHERE id = ?", msg.key): return ACK | redis.command("SADD", "shipped", msg.key) | ` +
			`if attempt(db.exec, "INSERT INTO marks VALUES (?)", msg.key).ok: return ACK | redis.command("SREM", "shipped", msg.key) | return RETRY`,
		"effects(key)": `return redis.command("SISMEMBER", "shipped", key)`,
	}}},
	{"audit", "partial-commit", "without it", "attempt(lambda", audited("{do: lock-timeout, target: shipping, at: consumed, by: 1s}", soldAreNoted, shop.Code{
		"consume(msg)": `db.begin() | attempt(lambda: ` + sellOne + `) | ` + note + ` | db.commit() | return ACK`,
	})},
	{checker.DeadLetter, "claim-left-behind", "its process died", "nx=True", shop.Shop{Set: []string{oneRetry}, Faults: "{do: kill, target: shipping, at: redis}", Code: shop.Code{
		"consume(msg)": `if not redis.set(msg.key, 1, nx=True): return RETRY | ` + insertShip + `msg.key) | redis.delete(msg.key) | return ACK`,
	}}},
	{checker.DuplicateEffect, "fallback-after-failure", "turned to marks instead", "if not attempt(call, first", shop.Shop{Faults: "{do: call-timeout}", Code: shop.Code{
		"consume(msg)": `if not attempt(call, first, msg.key).ok: |   call(second, msg.key) | return ACK`,
		"first(key)":   insertShip + `key)`,
		"second(key)":  `db.exec("INSERT IGNORE INTO marks VALUES (?)", key)`,
		"effects(key)": `return db.value("SELECT COUNT(*) FROM shipments") + db.value("SELECT COUNT(*) FROM marks")`,
	}}},
	{checker.LostEffect, "mark-before-effect", "only after the transaction has committed", "redis.set", shop.Shop{Faults: "{do: kill, target: shipping, at: redis, nth: 2}", Code: shop.Code{
		"consume(msg)": `if redis.get(msg.key): return ACK | db.begin() | ` + insertShip + `msg.key) | redis.set(msg.key, 1) | db.commit() | return ACK`,
	}}},
	{"audit", "mark-before-effect", "without doing the rest", "if db.transaction", audited("{do: call-error, key: o-2}", soldAreNoted, shop.Code{
		"consume(msg)": `if db.transaction(sell, msg): call(tell, msg) | return ACK`,
		"sell(msg)":    `if not db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key): return False | ` + sellOne + ` | return True`,
		"tell(msg)":    note,
	}, twoKeys)},
	{checker.DuplicateEffect, "dedupe-key-changed", "the request tried again", "attempt(bill", shop.Shop{
		Set: []string{shop.Plain}, Faults: "{do: ambiguous-commit, at: request, step: 2}",
		Code: shop.With(shop.Code{
			"request(key)": `place(key) | if not attempt(bill, key).ok: |   bill(key) | for row in db.query("SELECT n FROM outbox"): mq.send("orders", key, body=str(row["n"]))`,
			"bill(key)":    `db.exec("INSERT INTO outbox (id) VALUES (?)", key)`,
			"consume(msg)": insertShip + `msg.body) | return ACK`,
			"effects(key)": `return db.value("SELECT COUNT(*) FROM shipments")`,
		}),
	}},
	{checker.LostMessage, "ambiguous-commit", "own earlier commit", "ROLLBACK", shop.Shop{Faults: "{do: ambiguous-commit}", Code: shop.With(shop.Code{
		"execute(msg)": `if attempt(place, msg.key).ok or attempt(place, msg.key).ok: return COMMIT | return ROLLBACK`,
	})}},
	{checker.PhantomMessage, "check-without-order", "found the Redis key o-1 as a request", "COMMIT", shop.Shop{Faults: "{do: kill, target: orders, at: redis}", Code: shop.With(shop.Code{
		"execute(msg)": `redis.set(msg.key, "begun") | place(msg.key) | return COMMIT`,
		"check(msg)":   `return COMMIT if redis.get(msg.key) else UNKNOWN`,
	})}},
}
