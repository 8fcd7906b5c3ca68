package diagnosis_test

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

const (
	timeOut     = "{do: call-timeout}"
	labelTables = "CREATE TABLE labels (id VARCHAR(64) PRIMARY KEY, code VARCHAR(64)); CREATE TABLE parcels (id VARCHAR(32) PRIMARY KEY, code VARCHAR(64));"
	shipKey     = insertShip + `msg.key)`
)

// labelled has a remote printer, and an invariant that its labels agree with the parcels.
func labelled(faults, consume string) shop.Shop {
	return shop.Shop{Set: []string{"invariants=[agree]"}, Schema: labelTables, Faults: faults, Code: shop.Code{
		"consume(msg)":     consume + ` | db.exec("INSERT IGNORE INTO parcels VALUES (?, ?)", msg.key, code) | ` + shipKey + ` | return ACK`,
		"label(key, code)": `return db.exec("INSERT IGNORE INTO labels VALUES (?, ?)", key, code) == 1`,
		"agree()":          `return not db.value("SELECT COUNT(*) FROM labels l JOIN parcels p ON p.id = l.id WHERE p.code <> l.code")`,
	}}
}

// repeatBugs show when a step is tried again, or comes late.
var repeatBugs = []planted{
	{"agree", "repeat-differed", "which labels did not take", "now()", labelled(timeOut, `code = "L%d" % now() | call(label, msg.key, code)`)},
	{"agree", "repeat-differed", "as if the step had been refused", `if printed else`, labelled(timeOut,
		`printed = call(label, msg.key, "ok") | code = "ok" if printed else "void"`)},
	{"on_hold", "late-repeat", "undid that change", "n = 0", shop.Shop{
		Set: []string{"invariants=[on_hold]", sweepEvery, briefly}, Faults: "{do: kill, target: shipping, at: consume-answer}",
		Code: shop.Code{
			"consume(msg)": `db.exec("UPDATE stock SET n = 0 WHERE id = 1") | ` + shipKey + ` | sleep("3s") | return ACK`,
			"hold()":       `if db.exec("INSERT IGNORE INTO marks SELECT id FROM shipments"): db.exec("UPDATE stock SET n = 1 WHERE id = 1")`,
			"sweep()":      `db.transaction(hold)`,
			"on_hold()":    `return db.value("SELECT n FROM stock") == 1 or not db.value("SELECT COUNT(*) FROM marks")`,
		},
	}},
	{checker.DuplicateEffect, "dedupe-key-changed", "then rolled back", "UUID()", shop.Shop{Schema: labelTables, Faults: timeOut, Code: shop.Code{
		"consume(msg)": `db.transaction(work, msg.key) | return ACK`,
		"work(key)": `db.exec("INSERT IGNORE INTO parcels VALUES (?, UUID())", key) | ` +
			`call(label, db.value("SELECT code FROM parcels WHERE id = ?", key), key)`,
		"label(ref, key)": `db.exec("INSERT IGNORE INTO labels VALUES (?, ?)", ref, key)`,
		"effects(key)":    `return db.value("SELECT COUNT(*) FROM labels WHERE code = ?", key)`,
	}}},
	{checker.DuplicateEffect, "late-call", "Repeat the very same call", "if not call(known", shop.Shop{Schema: labelTables, Faults: slowCall, Code: shop.Code{
		"consume(msg)":    `if not attempt(call, label, "a", msg.key).ok: |   if not call(known, "a"): |     call(label, "b", msg.key) | return ACK`,
		"label(ref, key)": `db.exec("INSERT IGNORE INTO labels VALUES (?, ?)", ref, key)`,
		"known(ref)":      `return db.value("SELECT 1 FROM labels WHERE id = ?", ref)`,
		"effects(key)":    `return db.value("SELECT COUNT(*) FROM labels WHERE code = ?", key)`,
	}}},
	{"released", "late-call", "which was not there yet", "UPDATE labels", shop.Shop{
		Set: []string{"invariants=[released]", sweepEvery, briefly}, Schema: labelTables, Code: shop.Code{
			"consume(msg)": shipKey + ` | sleep("5s") | call(hold, msg.key) | return ACK`,
			"hold(key)":    `db.exec("INSERT IGNORE INTO labels VALUES (?, 'held')", key)`,
			"free(key)":    `db.exec("UPDATE labels SET code = 'free' WHERE id = ?", key)`,
			"sweep()": `for row in db.query("SELECT id FROM shipments WHERE id NOT IN (SELECT id FROM marks)"): | ` +
				`  call(free, row["id"]) |   db.exec("INSERT INTO marks VALUES (?)", row["id"])`,
			"released()": `return not db.value("SELECT COUNT(*) FROM labels l JOIN marks m ON m.id = l.id WHERE l.code = 'held'")`,
		},
	}},
	{checker.LostEffect, "mark-before-effect", "only that the work has begun", "return ACK", shop.Shop{Faults: "{do: kill, target: shipping, at: redis}", Code: shop.Code{
		"consume(msg)": `if not redis.set(msg.key, 1, nx=True, ttl="10m"): return ACK | ` + shipKey + ` | redis.delete(msg.key) | return ACK`,
	}}},
	{"audit", "steps-out-of-order", "strictly greater", "UPDATE stock", audited("{do: stall, target: shipping, at: consumed, key: o-1, by: 5s}",
		`db.value("SELECT n FROM stock") == 2`, shop.Code{"consume(msg)": `db.exec("UPDATE stock SET n = ? WHERE id = 1", int(msg.key[2:])) | return ACK`}, twoKeys)},
	{checker.LostEffect, "undone-after-commit", "met the same row", "call(void", shop.Shop{Schema: labelTables, Faults: "{do: sql-error, target: shipping, at: consumed}", Code: shop.Code{
		"consume(msg)": `call(label, msg.key) | if attempt(db.exec, "INSERT IGNORE INTO marks VALUES (?)", msg.key).ok: return ACK | call(void, msg.key) | return RETRY`,
		"label(key)":   `db.exec("INSERT IGNORE INTO labels VALUES (?, 'ok')", key)`,
		"void(key)":    `db.exec("UPDATE labels SET code = 'void' WHERE id = ?", key)`,
		"effects(key)": `return db.value("SELECT COUNT(*) FROM labels WHERE id = ? AND code = 'ok'", key)`,
	}}},
	{checker.LostEffect, "mark-before-effect", "Another saw the mark", "INTO marks", shop.Shop{Faults: "{do: kill, target: shipping, at: db-commit, restart: 10s}", Code: shop.Code{
		"consume(msg)": `if now() > 5000 and db.value("SELECT 1 FROM marks WHERE id = ?", msg.key): return ACK | ` +
			`db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key) | ` + shipKey + ` | return ACK`,
	}}},
	{checker.DuplicateEffect, "mark-expired", "as long as the effect itself", "ttl=", shop.Shop{Set: []string{shop.Plain}, Code: shop.With(shop.Code{
		"request(key)": sendAgainLater,
		"consume(msg)": `redis.atomic(once, msg.key) | return ACK`,
		"once(key)":    `if redis.set("seen:" + key, 1, nx=True, ttl="1ms"): |   redis.incr(key)`,
		"effects(key)": `return int(redis.get(key) or "0")`,
	})}},
	{checker.LostEffect, "mark-before-effect", "Store nothing", "redis.set", shop.Shop{Faults: "{do: sql-error, target: shipping, at: consumed}", Code: shop.Code{
		"consume(msg)": `if redis.get("known:" + msg.key) == "no": return ACK | r = attempt(db.value, "SELECT 1 FROM orders WHERE id = ?", msg.key) | ` +
			`redis.set("known:" + msg.key, "yes" if r.ok else "no") | if not r.ok: return RETRY | ` + shipKey + ` | return ACK`,
	}}},
	{checker.LostEffect, "ack-despite-failure", "answered ACK", "r.code not in", shop.Shop{Faults: "{do: lock-timeout, target: shipping, at: consumed}", Code: shop.Code{
		"consume(msg)": `ship(msg.key) | return ACK`,
		"ship(key)":    `r = attempt(db.exec, "INSERT INTO shipments VALUES (?)", key) | if not r.ok and r.code not in [1062, 1205]: |   throw(r.error)`,
	}}},
	{checker.DuplicateEffect, "mark-removed-after-effect", "Never delete the mark", "DELETE", shop.Shop{Faults: "{do: ambiguous-commit, target: shipping, at: consumed}", Code: inOutbox(shop.Code{
		"consume(msg)": `if attempt(db.transaction, work, msg).ok: return ACK | db.exec("DELETE FROM marks WHERE id = ?", msg.key) | return RETRY`,
		"work(msg)":    markOnce + note,
	})}},
	{checker.DuplicateEffect, "mark-purged", "dropped it from there", "LTRIM", shop.Shop{Set: []string{shop.Plain, twoKeys}, Code: shop.With(shop.Code{
		"request(key)": sendAgainLater,
		"consume(msg)": `redis.atomic(once, msg.key) | return ACK`,
		"once(key)": `if key in redis.command("LRANGE", "recent", 0, -1): return | redis.command("LPUSH", "recent", key) | ` +
			`redis.command("LTRIM", "recent", 0, 0) | redis.incr(key)`,
		"effects(key)": `return int(redis.get(key) or "0")`,
	})}},
	{"audit", "lost-update", "read again, but not that value", "n = db.value", audited("", stockAddsUp, shop.Code{
		"consume(msg)": `n = db.value("SELECT n FROM stock WHERE id = 1") | sleep("1s") | db.begin() | db.value("SELECT id FROM stock WHERE id = 1 FOR UPDATE") | ` +
			`db.exec("UPDATE stock SET n = ? WHERE id = 1", n - 1) | db.commit() | return ACK`,
	}, twoKeys)},
	{checker.DuplicateEffect, "dedupe-key-changed", `"o-1-0" once`, "reconsume_times", shop.Shop{Faults: timeOut, Code: inOutbox(shop.Code{
		"consume(msg)":     `call(ship, token(msg), msg) | return ACK`,
		"token(msg)":       `return "%s-%d" % (msg.key, msg.reconsume_times)`,
		"ship(token, msg)": `db.begin() | if db.exec("INSERT IGNORE INTO marks VALUES (?)", token): ` + note + ` | db.commit()`,
	})}},
	{checker.LostEffect, "ack-without-effect", "went no further", "if not fresh", shop.Shop{
		Set: []string{"services.shipping.consumers=[{group: cg-ship, topic: orders, consumeMessageBatchMaxSize: 9}]", "services.shipping.starts_at=5s", shop.Plain, twoKeys},
		Code: shop.With(shop.Code{
			"request(key)":  `place(key) | for _ in range(2): mq.send("orders", key, shard="all")`,
			"consume(msgs)": `for msg in msgs: |   fresh = ` + shipKey + ` |   if not fresh: |     break | return ACK`, "consume(msg)": "",
		}),
	}},
	{"audit", "effect-outside-transaction", "was told that this had failed", "INTO marks", audited("{do: ambiguous-commit, target: shipping, at: job}",
		`db.value("SELECT n FROM stock") + db.value("SELECT COUNT(*) FROM marks") == 10`, shop.Code{
			"sweep()": `if db.exec("INSERT IGNORE INTO marks VALUES ('swept')"): |   ` + takeOne,
		}, sweepEvery, briefly)},
	{checker.LostMessage, "unconfirmed-send", "mark the row as sent only once", "async", shop.Shop{
		Set: []string{shop.Plain, briefly, "services.orders.producer.declares_topic=false", "services.orders.jobs=[{run: relay, every: 2s}]"}, Faults: "{do: kill, target: broker, at: db-commit, restart: 10s}",
		Code: shop.With(shop.Code{
			"request(key)": `db.begin() | place(key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key) | db.commit()`,
			"relay()":      `for row in db.query("SELECT id FROM outbox"): |   mq.send("orders", row["id"], mode="async") |   db.exec("DELETE FROM outbox WHERE id = ?", row["id"])`,
		}),
	}},
	{checker.PhantomMessage, "lost-update", "was owed when it was committed", "'void'", shop.Shop{
		Set: []string{"services.shipping.jobs=[{run: sweep, every: 500ms}]", briefly}, Faults: "{do: lose-end}",
		Code: fenced(shop.Code{
			"request(key)": `db.exec("INSERT INTO orders VALUES (?, 'open')", key) | sleep("1s") | mq.send_in_transaction("orders", key)`,
			"execute(msg)": `return COMMIT if db.exec("UPDATE orders SET state = 'new' WHERE id = ? AND state = 'open'", msg.key) else ROLLBACK`,
			"check(msg)":   `return COMMIT`,
			"sweep()":      `for row in db.query("SELECT id FROM orders WHERE state = 'open'"): |   sleep("1500ms") |   db.exec("UPDATE orders SET state = 'void' WHERE id = ?", row["id"])`,
		}),
	}},
	{checker.PhantomMessage, "check-without-order", "the memory of a process", "in memory", shop.Shop{Faults: "{do: sql-error, target: orders}", Code: fenced(shop.Code{
		"execute(msg)": `memory[msg.key] = True | place(msg.key) | return COMMIT`,
		"check(msg)":   `if msg.key in memory: |   return COMMIT | ` + fence,
	})}},
	{"audit", "job-skipped", "Nothing put it back", "'taken'", func() shop.Shop {
		s := audited("{do: call-error}", `db.value("SELECT COUNT(*) FROM tasks WHERE state <> 'done'") == 0`, shop.Code{
			"consume(msg)": `db.exec("INSERT IGNORE INTO tasks VALUES (?, 'open')", msg.key) | return ACK`,
			"ship(key)":    insertShip + "key)",
			"sweep()": `for row in db.query("SELECT id FROM tasks WHERE state = 'open'"): |   db.exec("UPDATE tasks SET state = 'taken' WHERE id = ?", row["id"]) | ` +
				`  call(ship, row["id"]) |   db.exec("UPDATE tasks SET state = 'done' WHERE id = ?", row["id"])`,
		}, sweepEvery, briefly)
		s.Schema = "CREATE TABLE tasks (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16));"
		return s
	}()},
}
