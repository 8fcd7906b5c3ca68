package diagnosis_test

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

// The applications here have a guard, a relay or a compensation, and the bug is in that.

const (
	sendAgainLater = sendOnce + ` | sleep("10s") | mq.send("orders", key)`
	relayEvery     = "services.orders.jobs=[{run: relay, every: 2s}]"
	countShipments = `return db.value("SELECT COUNT(*) FROM shipments WHERE id LIKE ?", key + "%")`
	moreColumns    = "ALTER TABLE orders ADD tries INT DEFAULT 0, ADD placed DATETIME DEFAULT CURRENT_TIMESTAMP;"
	placeByName    = `db.exec("INSERT INTO orders (id, state) VALUES (?, 'new')", key)`
	slowCall       = "{do: call-timeout, by: 1m}"
	sellOne        = `db.exec("UPDATE stock SET n = n - 1 WHERE id = 1")`
	soldAreNoted   = `db.value("SELECT n FROM stock") + db.value("SELECT COUNT(*) FROM outbox") == 10`
)

// markedBy is a consumer that keeps its marks in the table seen, for two orders.
func markedBy(column, keys string) shop.Shop {
	return shop.Shop{
		Set: []string{"workload={service: orders, keys: [" + keys + "]}"},
		Schema: "DROP TABLE orders, shipments; CREATE TABLE orders (id VARBINARY(32) PRIMARY KEY, state VARCHAR(16)); " +
			"CREATE TABLE shipments (id VARBINARY(32) PRIMARY KEY); CREATE TABLE seen (id " + column + " PRIMARY KEY);",
		Code: shop.Code{
			"consume(msg)": `db.transaction(ship, msg.key) | return ACK`,
			"ship(key)":    `if db.exec("INSERT IGNORE INTO seen VALUES (?)", key): db.exec("INSERT INTO shipments VALUES (?)", key)`,
		},
	}
}

var guardBugs = []planted{
	{checker.LostEffect, "mark-shared", `looked for "Ab" in seen.id, and found "AB"`, "the collation of seen.id", markedBy("VARCHAR(32)", "AB, Ab")},
	{checker.LostEffect, "mark-shared", `looked for "abc2" in seen.id, and found "abc"`, "the length of seen.id", markedBy("VARCHAR(3)", "abc1, abc2")},
	{checker.DuplicateEffect, "dedupe-key-changed", "stored in row O-1 of labels, and a delivery of O-1 to cg-ship replaced it", "INTO labels", shop.Shop{
		Set: []string{shop.Plain, "workload={service: orders, keys: [O-1]}"}, Schema: "CREATE TABLE labels (id VARCHAR(32) PRIMARY KEY, label VARCHAR(32));",
		Code: shop.With(shop.Code{
			"request(key)": sendAgainLater,
			"consume(msg)": `db.exec("INSERT INTO labels VALUES (?, ?) ON DUPLICATE KEY UPDATE label = VALUES(label)", msg.key, "%s/%d" % (msg.key, now())) | ` +
				`call(ship, db.value("SELECT label FROM labels WHERE id = ?", msg.key)) | return ACK`,
			"ship(label)":  `db.exec("INSERT IGNORE INTO shipments VALUES (?)", label)`,
			"effects(key)": countShipments,
		}),
	}},
	// The listener's answer is lost, so only what it committed shows that it turned the order down.
	{checker.PhantomMessage, "rollback-despite-commit", "on a path that does not make the message owed", "INTO marks", shop.Shop{Faults: "{do: ambiguous-commit}", Code: shop.With(shop.Code{
		"execute(msg)": `return COMMIT if db.transaction(sell, msg.key) else ROLLBACK`,
		"sell(key)":    `db.exec("INSERT INTO marks VALUES (?)", key) | if db.value("SELECT n FROM stock") < 11: return False | place(key) | return True`,
		"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM marks WHERE id = ?", msg.key) else ROLLBACK`,
	})}},
	{checker.DuplicateEffect, "effect-before-mark", "committed the effect in another transaction", "new=True", shop.Shop{Faults: "{do: kill, target: shipping, at: db-commit}", Code: inOutbox(shop.Code{
		"consume(msg)": `db.transaction(ship, msg) | return ACK`,
		"ship(msg)":    `if db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key): db.transaction(log, msg, new=True)`,
		"log(msg)":     note,
	})}},
	{checker.LostMessage, "outbox-skipped", "paged through orders by an offset", "OFFSET", shop.Shop{
		Set: []string{shop.Plain, "services.orders.jobs=[{run: relay, every: 20s}]", briefly, "workload.requests=2"},
		Code: shop.With(shop.Code{
			"request(key)": "place(key)",
			"execute(msg)": "",
			"relay()": `if not effects("o-1") and owed("o-2"): |   for page in range(2): |     for row in db.query("SELECT id FROM orders WHERE state = 'new' LIMIT 1 OFFSET ?", page): | ` +
				`      mq.send("orders", row["id"]) |       db.exec("UPDATE orders SET state = 'sent' WHERE id = ?", row["id"])`,
		}),
	}},
	// The order is a row that was there from the start.
	{checker.LostMessage, "aged-out", "only if placed were more recent", "SELECT id", shop.Shop{
		Set: []string{shop.Plain, sweepEvery, briefly}, Faults: busyForLong, Schema: moreColumns + "INSERT INTO orders (id) VALUES ('o-1');",
		Code: shop.Code{
			"request(key)": `db.exec("UPDATE orders SET state = 'new', placed = NOW() WHERE id = ?", key) | mq.send("orders", key)`,
			"execute(msg)": "",
			"sweep()":      `db.query("SELECT id FROM orders WHERE state = 'new' AND placed > NOW() - INTERVAL 20 SECOND")`,
			"owed(key)":    `return db.value("SELECT state FROM orders WHERE id = ?", key) == "new"`,
		},
	}},
	{checker.LostEffect, "mark-before-effect", "did a part of the work, row o-1/a of shipments", "if not", shop.Shop{Faults: "{do: ambiguous-commit, target: shipping}", Code: shop.Code{
		"consume(msg)": `for part in ["/a", "/b"]: |   if not db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key + part): break | return ACK`,
		"effects(key)": `return db.value("SELECT COUNT(*) FROM shipments WHERE id = ?", key + "/b")`,
	}}},
	{checker.LostEffect, "ack-without-effect", "paged through marks by an offset", "OFFSET", shop.Shop{Schema: "INSERT INTO marks VALUES ('a'), ('o-1');", Code: shop.Code{
		"consume(msg)": `for page in range(2): |   for row in db.query("SELECT id FROM marks WHERE id <> ? LIMIT 1 OFFSET ?", msg.key + "/", page): | ` +
			`    db.exec("INSERT IGNORE INTO shipments VALUES (?)", row["id"]) |     db.exec("DELETE FROM marks WHERE id = ?", row["id"]) | return ACK`,
	}}},
	{checker.LostEffect, "mark-shared", "differ in the column step, which the unique key of seen leaves out", "INTO seen", shop.Shop{
		Set: []string{shop.Plain}, Schema: "CREATE TABLE seen (id VARCHAR(32) PRIMARY KEY, step VARCHAR(8));",
		Code: shop.With(shop.Code{
			"request(key)": `place(key) | mq.send("orders", key, tag="a") | sleep("1s") | mq.send("orders", key, tag="b")`,
			"consume(msg)": `if db.exec("INSERT IGNORE INTO seen VALUES (?, ?)", msg.key, msg.tag): db.exec("INSERT INTO shipments VALUES (?)", msg.tag) | return ACK`,
			"owed(key)":    `return ["a", "b"] if db.value("SELECT 1 FROM orders WHERE id = ?", key) else []`,
			"effects(key)": `return {tag: db.value("SELECT COUNT(*) FROM shipments WHERE id = ?", tag) for tag in ["a", "b"]}`,
		}),
	}},
	// The retry does finish the work, so nothing is left half done.
	{"seated", "repeat-differed", "The repeat met that change, and wrote row o-1 of orders", "redis.atomic", shop.Shop{
		Set: []string{"invariants=[seated]"}, Faults: "{do: sql-error, at: consumed}",
		Code: shop.Code{
			"consume(msg)": `state = redis.atomic(seat, msg.key) | db.exec("UPDATE orders SET state = ? WHERE id = ?", state, msg.key) | ` + shop.UsualCode["consume(msg)"],
			"seat(key)":    `if redis.command("SCARD", "seats"): return "waiting" | redis.command("SADD", "seats", key) | return "seated"`,
			"seated()":     `return redis.command("SCARD", "seats") == db.value("SELECT COUNT(*) FROM orders WHERE state = 'seated'")`,
		},
	}},
	// The invariant reads the stock, and not the row that the cancellation missed.
	{"restocked", "late-call", "which was not there yet", "'free'", shop.Shop{
		Set: []string{"invariants=[restocked]", sweepEvery, briefly}, Schema: labelTables, Code: shop.Code{
			"consume(msg)": shipKey + ` | sleep("5s") | call(hold, msg.key) | return ACK`,
			"hold(key)":    `db.begin() | if db.exec("INSERT IGNORE INTO labels VALUES (?, 'held')", key): ` + sellOne + ` | db.commit()`,
			"free(key)":    `db.exec("UPDATE labels SET code = 'free' WHERE id = ?", key)`,
			"sweep()": `for row in db.query("SELECT id FROM shipments WHERE id NOT IN (SELECT id FROM marks)"): | ` +
				`  call(free, row["id"]) |   db.exec("INSERT INTO marks VALUES (?)", row["id"])`,
			"restocked()": `return db.value("SELECT n FROM stock") == 10`,
		},
	}},
	{checker.DuplicateEffect, "repeat-without-redelivery", "The condition of that query let the row through", "OR state", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": `place(key) | db.transaction(settle, key) | mq.send("orders", key)`,
		"consume(msg)": `if db.value("SELECT 1 FROM orders WHERE id = ? AND (state = 'new' OR state <> 'void')", msg.key): db.transaction(settle, msg.key) | return ACK`,
		"settle(key)":  `db.exec("UPDATE orders SET state = 'done' WHERE id = ?", key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key)`,
	})}},
	{checker.LostEffect, "deadlock-ignored", "with its write to shipments", "attempt", shop.Shop{Set: []string{"workload.requests=2"}, Schema: "INSERT INTO stock VALUES (2, 10);", Code: shop.Code{
		"consume(msg)": `db.transaction(take, msg.key, [1, 2] if msg.key == "o-1" else [2, 1]) | return ACK`,
		"take(key, ids)": `db.exec("INSERT IGNORE INTO shipments VALUES (?)", key) | for id in ids: |   sleep("1s") | ` +
			`  while not attempt(db.exec, "UPDATE stock SET n = n - 1 WHERE id = ?", id).ok: pass`,
	}}},
	// The relay's position is in a subquery.
	{checker.LostMessage, "outbox-skipped", "goes by a position in the column n", "SELECT n, id", shop.Shop{
		Set: []string{shop.Plain, relayEvery, briefly, "workload.requests=2"},
		Code: shop.With(shop.Code{
			"request(key)": `db.transaction(enter, key)`,
			"enter(key)":   `place(key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key) | if key == "o-1": sleep("5s")`,
			"execute(msg)": "",
			"relay()": `for row in db.query("SELECT n, id FROM outbox WHERE n > (SELECT n FROM stock) - 10"): | ` +
				`  mq.send("orders", row["id"]) |   db.exec("UPDATE stock SET n = ?", row["n"] + 10)`,
		}),
	}},
	// The stale query reads none of the invariant's rows.
	{"capped", "stale-snapshot", "a snapshot that its transaction had taken earlier", "FROM outbox", shop.Shop{
		Set: []string{"workload.requests=2", "invariants=[capped]"},
		Code: shop.Code{
			"consume(msg)": `db.transaction(grant, msg.key) | ` + shop.UsualCode["consume(msg)"],
			"grant(key)": `db.value("SELECT 1 FROM marks") | db.value("SELECT id FROM stock FOR UPDATE") | sleep("1s") | ` +
				`if db.value("SELECT COUNT(*) FROM outbox"): return | db.exec("INSERT INTO outbox (id) VALUES (?)", key) | ` + sellOne,
			"capped()": `return not db.value("SELECT 1 FROM stock WHERE n < 9")`,
		},
	}},
	{checker.DuplicateEffect, "dedupe-key-changed", `"o-1/1" once and "o-1/2"`, "call(ship", shop.Shop{Set: []string{shop.Plain}, Code: shop.With(shop.Code{
		"request(key)": sendAgainLater,
		"consume(msg)": `call(ship, "%s/%d" % (msg.key, redis.incr("labels"))) | return ACK`,
		"ship(label)":  `db.exec("INSERT IGNORE INTO shipments VALUES (?)", label)`,
		"effects(key)": countShipments,
	})}},
	{checker.DuplicateEffect, "mark-overwritten", "a request for o-1 wrote over that", "'edited'", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": sendOnce + ` | sleep("10s") | db.exec("UPDATE orders SET state = 'edited' WHERE id = ?", key) | mq.send("orders", key)`,
		"consume(msg)": `db.transaction(ship, msg) | return ACK`,
		"ship(msg)": `if db.value("SELECT state FROM orders WHERE id = ? FOR UPDATE", msg.key) == "shipped": return | ` +
			note + ` | db.exec("UPDATE orders SET state = 'shipped' WHERE id = ?", msg.key)`,
	})}},
	{checker.DuplicateEffect, "conflict-ignored", "found no row", "UPDATE orders", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": sendAgainLater,
		"consume(msg)": `db.transaction(ship, msg) | return ACK`,
		"ship(msg)":    `db.exec("UPDATE orders SET state = 'shipped' WHERE id = ? AND state = 'new'", msg.key) | ` + note,
	})}},
	{checker.DuplicateEffect, "mark-expired", "does not stop a slow holder", "redis.set", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": sendAgainLater,
		"consume(msg)": `if not redis.set(msg.key, 1, nx=True, ttl="5s"): return RETRY | ` +
			`if db.value("SELECT 1 FROM outbox WHERE id = ?", msg.key): return ACK | sleep("20s") | ` + note + ` | return ACK`,
	})}},
	// It does dedupe, by a name that changes, so no-dedupe would be false.
	{checker.DuplicateEffect, "dedupe-key-changed", "column id of marks", "INTO marks", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": sendAgainLater,
		"consume(msg)": `if db.exec("INSERT IGNORE INTO marks VALUES (?)", "%s/%d" % (msg.key, redis.incr("n"))): ` + note + ` | return ACK`,
	})}},
	{checker.DuplicateEffect, "late-call", "will not arrive yet", "call(ship", shop.Shop{Faults: slowCall, Code: inOutbox(shop.Code{
		"consume(msg)": `if not effects(msg.key): call(ship, msg.key) | return ACK`,
		"ship(key)":    `db.exec("INSERT INTO outbox (id) VALUES (?)", key)`,
	})}},
	{checker.LostMessage, "outbox-skipped", "attempts in the column tries. At 3", "SELECT id", shop.Shop{
		Set: []string{shop.Plain, relayEvery, briefly}, Faults: "{do: broker-busy, at: 1s, for: 1m}",
		Schema: moreColumns,
		Code: shop.Code{
			"request(key)": placeByName,
			"execute(msg)": "",
			"relay()": `for row in db.query("SELECT id FROM orders WHERE state = 'new' AND tries < 3"): | ` +
				`  db.exec("UPDATE orders SET tries = tries + 1 WHERE id = ?", row["id"]) |   mq.send("orders", row["id"]) | ` +
				`  db.exec("UPDATE orders SET state = 'sent' WHERE id = ?", row["id"])`,
		},
	}},
	{checker.LostMessage, "outbox-skipped", "each by its id", "UPDATE orders", shop.Shop{
		Set: []string{shop.Plain, relayEvery, briefly, "workload={service: orders, requests: 2, every: 4s}"},
		Code: shop.With(shop.Code{
			"request(key)": "place(key)",
			"relay()": `for row in db.query("SELECT id FROM orders WHERE state = 'new'"): |   mq.send("orders", row["id"]) |   sleep("5s") | ` +
				`  db.exec("UPDATE orders SET state = 'sent' WHERE state = 'new'")`,
		}),
	}},
	{checker.LostMessage, "outbox-skipped", "take back every claim", "'sending'", shop.Shop{
		Set: []string{shop.Plain, relayEvery, briefly, twoKeys}, Faults: "{do: kill, target: orders, at: sent, key: o-2}",
		Code: shop.With(shop.Code{
			"request(key)": "place(key)",
			"relay()": `for row in db.query("SELECT id FROM orders WHERE state = 'new'"): | ` +
				`  db.exec("UPDATE orders SET state = 'sending' WHERE id = ?", row["id"]) |   mq.send("orders", row["id"]) | ` +
				`  db.exec("UPDATE orders SET state = 'sent' WHERE id = ?", row["id"])`,
		}),
	}},
	{checker.LostMessage, "aged-out", "only if placed were more recent", "INTERVAL", shop.Shop{
		Set: []string{shop.Plain, sweepEvery, briefly}, Faults: "{do: broker-busy, at: 1s, for: 5s}, {do: kill, target: shipping, at: 1s, restart: 1m}",
		Schema: moreColumns,
		Code: shop.Code{
			"request(key)": placeByName + ` | mq.send("orders", key)`,
			"execute(msg)": "",
			"sweep()": `for row in db.query("SELECT id FROM orders WHERE placed > NOW() - INTERVAL 30 SECOND"): | ` +
				`  db.exec("INSERT IGNORE INTO shipments VALUES (?)", row["id"])`,
		},
	}},
	{checker.PhantomMessage, "outbox-outside-transaction", "without the order", "INSERT INTO outbox", shop.Shop{
		Set: []string{shop.Plain, relayEvery, briefly},
		Code: shop.With(shop.Code{
			"request(key)": `db.exec("INSERT INTO outbox (id) VALUES (?)", key) | db.begin() | place(key) | db.rollback()`,
			"relay()":      `for row in db.query("SELECT id FROM outbox"): |   mq.send("orders", row["id"]) |   db.exec("DELETE FROM outbox WHERE id = ?", row["id"])`,
		}),
	}},
	{checker.LostEffect, "job-skipped", "past this row", "n > ?", shop.Shop{Set: []string{sweepEvery, briefly, twoKeys}, Code: shop.Code{
		"consume(msg)": `db.begin() | ` + note + ` | if msg.key == "o-1": sleep("10s") | db.commit() | return ACK`,
		"sweep()": `for row in db.query("SELECT n, id FROM outbox WHERE n > ?", int(redis.get("cursor") or "0")): | ` +
			`  db.exec("INSERT IGNORE INTO shipments VALUES (?)", row["id"]) |   redis.set("cursor", row["n"])`,
	}}},
	{checker.LostMessage, "commit-then-send", "acknowledged without sending", "INSERT IGNORE INTO marks", shop.Shop{
		Set: []string{
			"services.shipping.producer={group: pg-ship, topic: parcels, transactional: false}",
			"services.mail={consumers: [{group: cg-mail, topic: parcels, consume: mail, owed: marked, effects: none}]}",
		},
		Faults: "{do: sql-error, target: shipping, at: consumed, step: 2}",
		Code: shop.Code{
			"consume(msg)": markOnce + `forward(msg.key) | return ACK`,
			"forward(key)": `db.exec("INSERT IGNORE INTO shipments VALUES (?)", key) | mq.send("parcels", key)`,
			"marked(key)":  `return db.value("SELECT 1 FROM marks WHERE id = ?", key) != None`,
			"mail(msg)":    "return ACK",
		},
	}},
	{checker.LostMessage, "ambiguous-commit", "never will be", "ROLLBACK", shop.Shop{Faults: "{do: call-timeout, at: local-begin, by: 20s}", Code: shop.With(shop.Code{
		"execute(msg)": `if attempt(call, place, msg.key).ok: return COMMIT | call(owed, msg.key) | return ROLLBACK`,
	})}},
	// The second try is rightly rolled back, and is not the one that committed.
	{checker.LostMessage, "unknown-forever", "UNKNOWN", "UNKNOWN", shop.Shop{Code: shop.With(shop.Code{
		"request(key)": `mq.send_in_transaction("orders", key, body="first") | mq.send_in_transaction("orders", key, body="second")`,
		"execute(msg)": `attempt(place, msg.key) | return UNKNOWN`,
		"check(msg)":   `if msg.body == "second": return ROLLBACK | return UNKNOWN`,
	})}},
	{"audit", "conflict-ignored", "found no row", "AND n = ?", audited("", soldAreNoted, shop.Code{
		"consume(msg)": `db.transaction(sell, msg) | return ACK`,
		"sell(msg)":    `n = db.value("SELECT n FROM stock") | sleep("1s") | db.exec("UPDATE stock SET n = n - 1 WHERE id = 1 AND n = ?", n) | ` + note,
	}, twoKeys)},
	{"audit", "late-call", "the late call is refused", "DELETE", audited(slowCall, `db.value("SELECT COUNT(*) FROM marks") == db.value("SELECT COUNT(*) FROM shipments")`, shop.Code{
		"consume(msg)": `if not attempt(call, reserve, msg.key).ok: call(cancel, msg.key) | else: db.exec("INSERT INTO shipments VALUES (?)", msg.key) | return ACK`,
		"reserve(key)": `db.exec("INSERT IGNORE INTO marks VALUES (?)", key)`,
		"cancel(key)":  `db.exec("DELETE FROM marks WHERE id = ?", key)`,
	})},
	{"audit", "undone-after-commit", "took back its change", "n + 1", audited("{do: ambiguous-commit, target: shipping, at: consumed, key: o-2, step: 2}", soldAreNoted, shop.Code{
		"consume(msg)": sellOne + ` | if not attempt(lambda: ` + note + `).ok: |   db.exec("UPDATE stock SET n = n + 1 WHERE id = 1") | return ACK`,
	}, twoKeys)},
	{"audit", "partial-commit", "again inside the same transaction", "attempt(sell", audited("{do: lock-timeout, target: shipping, at: consumed, step: 2, by: 1s}", soldAreNoted, shop.Code{
		"consume(msg)": `db.begin() | if not attempt(sell, msg).ok: sell(msg) | db.commit() | return ACK`,
		"sell(msg)":    sellOne + ` | ` + note,
	})},
	{"audit", "write-skew", "each read without the other's", "SELECT COUNT", audited("", `db.value("SELECT COUNT(*) FROM marks") < 2 or db.value("SELECT COUNT(*) FROM shipments") == 1`, shop.Code{
		"consume(msg)": `db.begin() | db.exec("INSERT INTO marks VALUES (?)", msg.key) | n = db.value("SELECT COUNT(*) FROM marks") | sleep("1s") | ` +
			`if n == 2: db.exec("INSERT INTO shipments VALUES ('both')") | db.commit() | return ACK`,
	}, twoKeys)},
}
