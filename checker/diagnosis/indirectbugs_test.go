package diagnosis_test

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

const (
	secondShelf = "INSERT INTO stock VALUES (2, 0);"
	putOne      = `db.exec("UPDATE stock SET n = n + 1 WHERE id = 1")`
)

// moving has a producer that takes a unit off one shelf, and a consumer that should put it on the other.
func moving(faults, put string, set ...string) shop.Shop {
	s := audited(faults, `db.value("SELECT SUM(n) FROM stock") == 10`, shop.Code{
		"execute(msg)": `db.begin() | place(msg.key) | ` + takeOne + ` | db.commit() | return COMMIT`,
		"consume(msg)": `db.transaction(put, msg.key) | return ACK`,
		"put(key)":     `if not db.exec("INSERT IGNORE INTO marks VALUES (?)", key): return | ` + put,
	}, set...)
	s.Schema = secondShelf
	return s
}

// indirectBugs show at another step than the one at fault.
var indirectBugs = []planted{
	{"audit", "partial-commit", "without it", "attempt", moving("{do: lock-timeout, target: shipping, at: consumed, step: 2}",
		`attempt(db.exec, "UPDATE stock SET n = n + 1 WHERE id = 2")`)},
	{"audit", "conflict-ignored", "found no row", "AND n = ?", moving("{do: stall, target: shipping, at: consumed, key: o-1, step: 4, by: 2s}",
		`n = db.value("SELECT n FROM stock WHERE id = 2") | db.exec("UPDATE stock SET n = ? WHERE id = 2 AND n = ?", n + 1, n)`, "workload.requests=3")},
	{"audit", "conflict-ignored", "For the next row", "if not", func() shop.Shop {
		s := audited("", `db.value("SELECT MAX(n) - MIN(n) FROM stock") == 9`, shop.Code{
			"consume(msg)": `db.transaction(take) | return ACK`,
			"take()":       `for shelf in [1, 2]: |   if not db.exec("UPDATE stock SET n = n - 1 WHERE id = ? AND n > 0", shelf): |     return`,
		}, twoKeys)
		s.Schema = "INSERT INTO stock VALUES (2, 1);"
		return s
	}()},
	{"audit", "stale-snapshot", "The message that it then sent", "COUNT(*) FROM orders", audited("{do: stall, target: orders, at: request, key: o-1, step: 4, by: 1s}",
		`db.value("SELECT COUNT(*) FROM shipments") <= 1`, shop.Code{
			"execute(msg)": `return COMMIT if db.transaction(grant, msg.key) else ROLLBACK`,
			"grant(key)": `db.value("SELECT COUNT(*) FROM marks") | db.value("SELECT n FROM stock WHERE id = 1 FOR UPDATE") | ` +
				`if db.value("SELECT COUNT(*) FROM orders"): return False | place(key) | return True`,
		}, twoKeys)},
	{"audit", "ambiguous-call", "never found that out", "if held else", audited(timeOut,
		`db.value("SELECT n FROM stock") + db.value("SELECT COUNT(*) FROM orders WHERE state = 'held'") == 10`, shop.Code{
			"consume(msg)": `held = attempt(call, hold).ok | db.exec("UPDATE orders SET state = ? WHERE id = ?", "held" if held else "refused", msg.key) | return ACK`,
			"hold()":       takeOne,
		})},
	{"audit", "lost-update", "a snapshot from before the lock", "n = db.value", audited("", stockAddsUp, shop.Code{
		"consume(msg)": `db.begin() | db.value("SELECT COUNT(*) FROM marks") | sleep("1s") | db.value("SELECT id FROM stock WHERE id = 1 FOR UPDATE") | ` +
			`n = db.value("SELECT n FROM stock WHERE id = 1") | db.exec("UPDATE stock SET n = ? WHERE id = 1", n - 1) | db.commit() | return ACK`,
	}, twoKeys)},
	{"audit", "lost-update", "read row o-1 of orders without", "'void'", audited("",
		`db.value("SELECT n FROM stock") + db.value("SELECT COUNT(*) FROM orders WHERE state = 'new'") == 10`, shop.Code{
			"execute(msg)": `db.begin() | place(msg.key) | ` + takeOne + ` | db.commit() | return COMMIT`,
			"consume(msg)": `sleep("3s") | db.begin() | if db.exec("UPDATE orders SET state = 'back' WHERE id = ? AND state = 'new'", msg.key): ` + putOne + ` | db.commit() | return ACK`,
			"sweep()": `for row in db.query("SELECT id FROM orders WHERE state = 'new'"): |   sleep("4s") |   db.begin() | ` +
				`  db.exec("UPDATE orders SET state = 'void' WHERE id = ?", row["id"]) |   ` + putOne + ` |   db.commit()`,
		}, sweepEvery, briefly)},
	{"audit", "lost-update", "made the query's condition false", "'void'", audited("",
		`db.value("SELECT n FROM stock") + db.value("SELECT COUNT(*) FROM shipments") <= 10`, shop.Code{
			"execute(msg)": `db.begin() | place(msg.key) | ` + takeOne + ` | db.commit() | return COMMIT`,
			"consume(msg)": `sleep("3s") | db.begin() | if db.exec("UPDATE orders SET state = 'sent' WHERE id = ? AND state = 'new'", msg.key): ` +
				`db.exec("INSERT INTO shipments VALUES (?)", msg.key) | db.commit() | return ACK`,
			"sweep()": `for row in db.query("SELECT id FROM orders WHERE state = 'new'"): |   sleep("4s") |   db.begin() | ` +
				`  db.exec("UPDATE orders SET state = 'void' WHERE id = ?", row["id"]) |   ` + putOne + ` |   db.commit()`,
		}, sweepEvery, briefly)},
	{"audit", "shared-field", "before the first read it back", `memory["key"] =`, audited("", `db.value("SELECT COUNT(*) FROM marks") == db.value("SELECT COUNT(*) FROM orders")`, shop.Code{
		"consume(msg)": `memory["key"] = msg.key | sleep("5s") | db.exec("INSERT IGNORE INTO marks VALUES (?)", memory["key"]) | return ACK`,
	}, twoKeys)},
	{checker.DuplicateEffect, "null-in-key", "the column part was NULL", "INSERT IGNORE INTO parts", shop.Shop{
		Faults: "{do: kill, target: shipping, at: db-commit}", Schema: "CREATE TABLE parts (id VARCHAR(32), part INT, UNIQUE KEY (id, part));",
		Code: shop.With(shop.Code{
			"consume(msg)": `db.exec("INSERT IGNORE INTO parts VALUES (?, NULL)", msg.key) | return ACK`,
			"effects(key)": `return db.value("SELECT COUNT(*) FROM parts WHERE id = ?", key)`,
		}),
	}},
	{checker.DuplicateEffect, "no-dedupe", "In Lua, 0", "EVAL", shop.Shop{Faults: "{do: kill, target: shipping, at: redis}", Code: shop.With(shop.Code{
		"consume(msg)": `redis.command("EVAL", "if redis.call('SADD', 'seen', ARGV[1]) then redis.call('INCR', 'n') end", 0, msg.key) | return ACK`,
		"effects(key)": `return int(redis.get("n") or 0)`,
	})}},
	{"audit", "late-call", "which was not there yet", "SELECT 1 FROM marks", audited("",
		`db.value("SELECT COUNT(*) FROM marks") == 0`, shop.Code{
			"consume(msg)": `sleep("9s") | call(hold, msg.key) | return ACK`,
			"hold(key)":    `db.exec("INSERT IGNORE INTO marks VALUES (?)", key)`,
			"release(key)": `if db.value("SELECT 1 FROM marks WHERE id = ? FOR UPDATE", key): db.exec("DELETE FROM marks WHERE id = ?", key)`,
			"sweep()": `for row in db.query("SELECT id FROM orders WHERE state = 'new'"): |   call(release, row["id"]) | ` +
				`  db.exec("UPDATE orders SET state = 'void' WHERE id = ?", row["id"])`,
		}, sweepEvery, briefly)},
	{checker.LostEffect, "mark-before-effect", "", "if not run(", shop.Shop{Faults: "{do: kill, target: shipping, at: db-commit}", Code: shop.With(shop.Code{
		"run(sql, key)": `return db.exec(sql, key)`,
		"consume(msg)":  `if not run("INSERT IGNORE INTO marks VALUES (?)", msg.key): return ACK | run("INSERT INTO shipments VALUES (?)", msg.key) | return ACK`,
	})}},
	{"audit", "mark-before-effect", "Make the write to shipments in the transaction of the mark", "if not db.transaction", audited("{do: kill, target: shipping, at: db-commit}",
		`db.value("SELECT n FROM stock") + db.value("SELECT COUNT(*) FROM shipments") == 10`, shop.Code{
			"consume(msg)": `if not db.transaction(take, msg.key): return ACK | ` + shipKey + ` | return ACK`,
			"take(key)":    `if not db.exec("INSERT IGNORE INTO marks VALUES (?)", key): return False | ` + takeOne + ` | return True`,
		})},
	{checker.DuplicateEffect, "mark-purged", "took away", "DELETE", shop.Shop{
		Set: []string{shop.Plain, sweepEvery, briefly}, Faults: "{do: stall, target: shipping, at: consumed, by: 20s}", Code: inOutbox(shop.Code{
			"request(key)": shop.ShipTwice,
			"consume(msg)": `db.transaction(work, msg) | return ACK`,
			"work(msg)":    markOnce + note,
			"sweep()":      `db.exec("DELETE FROM marks")`,
		}),
	}},
	{checker.LostEffect, "ack-despite-failure", "ackIndex", "return i", shop.Shop{
		Set: []string{"services.shipping.consumers=[{group: cg-ship, topic: orders, consumeMessageBatchMaxSize: 9}]"}, Faults: "{do: sql-error, target: shipping}",
		Code: shop.Code{"consume(msg)": "", "ship(msg)": shipKey, "consume(msgs)": `for i, msg in enumerate(msgs): |   if not attempt(ship, msg).ok: |     return i | return ACK`},
	}},
	{checker.LostEffect, "ack-despite-failure", "another message met a duplicate key", "return ACK", shop.Shop{Set: inOneBatch, Code: shop.With(shop.Code{
		"request(key)":  `place(key) | for _ in range(2): mq.send("orders", key, shard="all")`,
		"consume(msg)":  "",
		"consume(msgs)": `attempt(db.transaction, ship, msgs) | return ACK`,
		"ship(msgs)":    `for msg in msgs: db.exec("INSERT INTO shipments VALUES (?)", msg.key)`,
	})}},
	{checker.LostMessage, "ambiguous-commit", "asked the replica", "ROLLBACK", shop.Shop{
		Faults: "{do: ambiguous-commit}, {do: replica-lag, at: 1s, by: 1m, for: 1m}", Code: shop.With(shop.Code{
			"execute(msg)": `attempt(place, msg.key) | return COMMIT if replica.value("SELECT 1 FROM orders WHERE id = ?", msg.key) else ROLLBACK`,
		}),
	}},
	{checker.LostMessage, "rollback-despite-commit", "Answer UNKNOWN after a failure", "ROLLBACK", shop.Shop{Faults: "{do: redis-error}", Code: shop.With(shop.Code{
		"execute(msg)": `place(msg.key) | return COMMIT if attempt(redis.delete, "cached").ok else ROLLBACK`,
	})}},
	{checker.LostEffect, "ack-despite-failure", "Let the failure out of the transaction", "attempt", shop.Shop{Faults: "{do: lock-timeout, target: shipping, at: consumed, step: 2}", Code: shop.Code{
		"consume(msg)": `db.transaction(work, msg) | return ACK`,
		"work(msg)":    `if db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key): |   attempt(db.exec, "INSERT INTO shipments VALUES (?)", msg.key)`,
	}}},
	{checker.PhantomMessage, "check-without-order", "answer as the listener does", "SELECT 1 FROM orders", shop.Shop{Set: []string{twoKeys}, Faults: "{do: lose-end, key: o-1}", Code: shop.Code{
		"execute(msg)": `state = "declined" if msg.key == "o-1" else "new" | db.exec("INSERT INTO orders VALUES (?, ?)", msg.key, state) | return COMMIT if state == "new" else ROLLBACK`,
		"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM orders WHERE id = ?", msg.key) else UNKNOWN`,
		"owed(key)":    `return db.value("SELECT state FROM orders WHERE id = ?", key) == "new"`,
	}}},
	{checker.LostMessage, "broken-fence", "failed to write its row", "attempt", shop.Shop{Faults: shop.LoseEnd + ", {do: sql-error, at: check}", Code: shop.With(shop.Code{
		"execute(msg)": slowExecute,
		"check(msg)":   `attempt(db.exec, "INSERT INTO orders VALUES (?, 'aborted')", msg.key) | ` + shop.Racy,
	})}},
	{checker.LostEffect, "ack-without-effect", "went no further", "if not", shop.Shop{Set: inOneBatch, Code: shop.With(shop.Code{
		"request(key)":  `place(key) | for _ in range(2): mq.send("orders", key, shard="all")`,
		"consume(msgs)": `for msg in msgs: |   if not ` + shipKey + `: |     break | redis.incr("batches") | return ACK`, "consume(msg)": "",
	})}},
	{checker.DuplicateEffect, "check-then-act", "which stops nothing", "ON DUPLICATE", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": shop.ShipTwice,
		"consume(msg)": `if db.value("SELECT 1 FROM marks WHERE id = ?", msg.key): return ACK | sleep("1s") | db.transaction(work, msg) | return ACK`,
		"work(msg)":    `db.exec("INSERT INTO marks VALUES (?) ON DUPLICATE KEY UPDATE id = id", msg.key) | ` + note,
	})}},
	{"audit", "lost-update", "the very value that was read", "UPDATE stock", audited("", stockAddsUp, shop.Code{
		"consume(msg)": `n = db.value("SELECT n FROM stock WHERE id = 1") | sleep("1s") | db.exec("UPDATE stock SET n = ? WHERE id = 1 AND n > 0", n - 1) | return ACK`,
	}, twoKeys)},
	{checker.PhantomMessage, "rollback-despite-commit", "took that for a success", "INTO marks", refusing(shop.LoseEnd)},
	{checker.PhantomMessage, "rollback-despite-commit", "changed no row", "INTO marks", refusing("{do: kill, target: orders, at: local-commit}")},
}

// refusing commits the row that its check reads, even for an order that it turns down.
func refusing(faults string) shop.Shop {
	return shop.Shop{Faults: faults, Code: shop.With(shop.Code{
		"execute(msg)": `return COMMIT if db.transaction(buy, msg.key) else ROLLBACK`,
		"buy(key)":     `db.exec("INSERT INTO marks VALUES (?)", key) | if not db.exec("UPDATE stock SET n = n - 11 WHERE n >= 11"): return False | place(key) | return True`,
		"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM marks WHERE id = ?", msg.key) else UNKNOWN`,
	})}
}
