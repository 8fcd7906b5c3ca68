package diagnosis_test

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

const (
	shippedAddsUp = `db.value("SELECT SUM(n) FROM stock") + db.value("SELECT COUNT(*) FROM shipments") == 10`
	heldAddsUp    = `db.value("SELECT n FROM stock") + db.value("SELECT COUNT(*) FROM orders WHERE state = 'held'") == 10`
)

var inOneBatch = []string{"services.shipping.consumers=[{group: cg-ship, topic: orders, consumeMessageBatchMaxSize: 9}]", "services.shipping.starts_at=5s", shop.Plain, twoKeys}

func withSchema(schema string, s shop.Shop) shop.Shop {
	s.Schema = schema
	return s
}

// bystanders have, beside their bug, a harmless step that looks like another.
var bystanders = []planted{
	// It is meant to take only from the shelves that have some, and forgets the shipment.
	{"audit", "unknown", "no known mistake fits", "", withSchema(secondShelf, audited("", shippedAddsUp, shop.Code{
		"consume(msg)": `db.transaction(take) | return ACK`,
		"take()":       `for shelf in [1, 2]: db.exec("UPDATE stock SET n = n - 1 WHERE id = ? AND n > 0", shelf)`,
	}))},
	// The statement that finds nothing ends a loop over one row.
	{"audit", "unknown", "no known mistake fits", "", audited("", shippedAddsUp, shop.Code{
		"consume(msg)": `db.transaction(take) | return ACK`,
		"take()":       `for _ in range(9): |   if not db.exec("UPDATE stock SET n = n - 5 WHERE id = 1 AND n > 0"): break`,
	})},
	// The call was repeated, and failed again.
	{"audit", "ambiguous-call", "never found that out", "held", audited("{do: call-timeout}, {do: call-timeout, at: call, nth: 2}", heldAddsUp, shop.Code{
		"consume(msg)": `held = attempt(call, hold, msg.key).ok or attempt(call, hold, msg.key).ok | db.exec("UPDATE orders SET state = ? WHERE id = ?", "held" if held else "refused", msg.key) | return ACK`,
		"hold(key)":    `db.begin() | if db.exec("INSERT IGNORE INTO marks VALUES (?)", key): ` + takeOne + ` | db.commit()`,
	})},
	// The failure is not taken for a refusal: a job takes it up, the callee is asked, or the message is retried.
	{"audit", "unknown", "no known mistake fits", "", audited(timeOut, heldAddsUp, shop.Code{
		"consume(msg)": `held = attempt(call, hold).ok | db.exec("UPDATE orders SET state = ? WHERE id = ?", "held" if held else "unsure", msg.key) | return ACK`,
		"sweep()":      `db.exec("UPDATE orders SET state = 'hold' WHERE state = 'unsure'")`,
		"hold()":       takeOne,
	}, sweepEvery, briefly)},
	{"audit", "unknown", "no known mistake fits", "", audited(timeOut, heldAddsUp, shop.Code{
		"consume(msg)": `state = "held" | if not attempt(call, hold).ok: state = "HOLD" if call(status) else "refused" | db.exec("UPDATE orders SET state = ? WHERE id = ?", state, msg.key) | return ACK`,
		"status()":     `return db.value("SELECT n FROM stock") < 10`,
		"hold()":       takeOne,
	})},
	{"audit", "unknown", "no known mistake fits", "", audited(timeOut, heldAddsUp, shop.Code{
		"consume(msg)": `if msg.reconsume_times: return ACK | held = attempt(call, hold).ok | db.exec("UPDATE orders SET state = ? WHERE id = ?", "held" if held else "unsure", msg.key) | return ACK if held else RETRY`,
		"hold()":       takeOne,
	})},
	// The senders race harmlessly. No message is too many, a failure let it through, or the read decides nothing.
	{"audit", "unknown", "no known mistake fits", "", audited("{do: redis-error, target: shipping, key: o-2}", `db.value("SELECT COUNT(*) FROM outbox") <= 2`, shop.Code{
		"execute(msg)": `n = db.value("SELECT n FROM stock") | sleep("1s") | db.exec("UPDATE stock SET n = ?", n + int(msg.key[2:])) | place(msg.key) | return COMMIT`,
		"consume(msg)": `if not attempt(redis.get, "rates").ok: db.exec("INSERT INTO outbox (id) VALUES ('alert')") | ` + note + ` | return ACK`,
	}, twoKeys)},
	{"audit", "unknown", "no known mistake fits", "", audited("{do: redis-error, target: orders, key: o-3}", `db.value("SELECT COUNT(*) FROM shipments") <= 2`, shop.Code{
		"execute(msg)": `seats = attempt(redis.incr, "seats") | if seats.ok and seats.value > 2: return ROLLBACK | print(db.value("SELECT COUNT(*) FROM orders")) | sleep("1s") | place(msg.key) | return COMMIT`,
	}, "workload.requests=3")},
	{"audit", "unknown", "no known mistake fits", "", audited("{do: stall, target: orders, at: request, key: o-2, step: 3, by: 1s}", `db.value("SELECT COUNT(*) FROM shipments") <= 2`, shop.Code{
		"execute(msg)": `if memory.get("sold", 0) >= 2: return ROLLBACK | print(db.value("SELECT COUNT(*) FROM orders")) | place(msg.key) | memory["sold"] = memory.get("sold", 0) + 1 | return COMMIT`,
	}, "workload.requests=3")},
	// The invariant does not look at the column that the failed statement was to change.
	{"audit", "unknown", "no known mistake fits", "", audited("{do: lock-timeout, target: shipping, at: consumed, key: o-1, step: 2}, {do: redis-error, target: shipping, key: o-2}", `db.value("SELECT COUNT(*) FROM orders") == db.value("SELECT COUNT(*) FROM shipments")`, shop.Code{
		"consume(msg)": `db.begin() | ` + shipKey + ` | attempt(db.exec, "UPDATE orders SET state = 'seen' WHERE id = ?", msg.key) | db.commit() | if not attempt(redis.get, "rates").ok: db.exec("INSERT INTO shipments VALUES ('spare')") | return ACK`,
	}, twoKeys)},
	// The write that follows the failure is no part of its transaction.
	{"audit", "ack-despite-failure", "never retried", "ACK", audited("{do: lock-timeout, target: shipping, at: consumed, step: 1}", `db.value("SELECT SUM(n) FROM stock") == 10`, shop.Code{
		"execute(msg)": `db.begin() | place(msg.key) | ` + takeOne + ` | db.commit() | return COMMIT`,
		"consume(msg)": `db.begin() | attempt(db.exec, "UPDATE stock SET n = n + 1 WHERE id = 1") | db.commit() | ` + note + ` | return ACK`,
	})},
	// The repeat in the batch stops nothing.
	{checker.LostEffect, "ack-without-effect", "Apply every message", "ACK", shop.Shop{Set: inOneBatch, Code: shop.With(shop.Code{
		"request(key)":  `place(key) | for _ in range(int(key[2:])): mq.send("orders", key, shard="all")`,
		"consume(msgs)": `for msg in msgs[1:]: |   if not ` + shipKey + `: |     continue | return ACK`,
		"consume(msg)":  "",
	})}},
	{checker.LostEffect, "ack-despite-failure", "A step of the listener failed", "ACK", shop.Shop{Set: inOneBatch, Faults: "{do: sql-error, target: shipping, at: consumed, step: 2}", Code: shop.With(shop.Code{
		"request(key)":  `place(key) | mq.send("orders", key, shard="all") | if key == "o-2": mq.send("orders", "o-1", shard="all")`,
		"ship(msg)":     shipKey,
		"consume(msgs)": `for msg in msgs: attempt(ship, msg) | return ACK`,
		"consume(msg)":  "",
	})}},
	// The duplicate key is the message's own.
	{checker.LostEffect, "ack-without-effect", "Apply every message", "ACK", shop.Shop{Set: inOneBatch, Code: shop.With(shop.Code{
		"request(key)":  `place(key) | mq.send("orders", key, shard="all")`,
		"ship(msg)":     shipKey + ` | db.exec("INSERT INTO orders VALUES (?, 'shipped')", msg.key)`,
		"consume(msgs)": `for msg in msgs: attempt(db.transaction, ship, msg) | return ACK`,
		"consume(msg)":  "",
	})}},
	// The check's last condition is about something else.
	{checker.PhantomMessage, "check-without-order", "had read nothing", "return COMMIT", shop.Shop{Faults: "{do: sql-error, target: orders}", Code: fenced(shop.Code{
		"check(msg)": `if msg.tag == "refund": return UNKNOWN | return COMMIT`,
	})}},
	// The row that the check finds is a record of the refusal, or is written after it.
	{checker.PhantomMessage, "check-without-order", "row o-1 of verdicts", "FROM verdicts", shop.Shop{Faults: shop.LoseEnd, Schema: "CREATE TABLE verdicts (id VARCHAR(32) PRIMARY KEY, ok INT);", Code: fenced(shop.Code{
		"execute(msg)": `ok = db.exec("UPDATE stock SET n = n - 11 WHERE n >= 11") | db.exec("INSERT INTO verdicts VALUES (?, ?)", msg.key, ok) | if not ok: return ROLLBACK | place(msg.key) | return COMMIT`,
		"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM verdicts WHERE id = ?", msg.key) else UNKNOWN`,
	})}},
	{checker.PhantomMessage, "check-without-order", "row o-1 of marks", "FROM marks", shop.Shop{Faults: shop.LoseEnd, Code: fenced(shop.Code{
		"request(key)": `mq.send_in_transaction("orders", key) | db.exec("INSERT INTO marks VALUES (?)", key)`,
		"execute(msg)": `return ROLLBACK`,
		"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM marks WHERE id = ?", msg.key) else UNKNOWN`,
	})}},
	// The lock is on another row, and is older than the snapshot.
	{"audit", "lost-update", "read with FOR UPDATE", "UPDATE stock", audited("", stockAddsUp, shop.Code{
		"consume(msg)": `db.begin() | db.value("SELECT id FROM orders WHERE id = ? FOR UPDATE", msg.key) | db.value("SELECT COUNT(*) FROM marks") | sleep("1s") | ` +
			`n = db.value("SELECT n FROM stock WHERE id = 1") | db.exec("UPDATE stock SET n = ? WHERE id = 1", n - 1) | db.commit() | return ACK`,
	}, twoKeys)},
	// The update that is lost is of a row that the invariant does not read.
	{"audit", "unknown", "no known mistake fits", "", withSchema(secondShelf, audited("", `db.value("SELECT n FROM stock WHERE id = 1") >= 9`, shop.Code{
		"consume(msg)": `n = db.value("SELECT n FROM stock WHERE id = 2") | sleep("1s") | db.begin() | ` + takeOne + ` | db.exec("UPDATE stock SET n = ? WHERE id = 2", n + int(msg.key[2:])) | db.commit() | return ACK`,
	}, twoKeys))},
	// The replica is asked about something else.
	{checker.LostMessage, "ambiguous-commit", "took that for a rollback", "ROLLBACK", shop.Shop{Faults: "{do: ambiguous-commit}", Code: shop.With(shop.Code{
		"execute(msg)": `ok = attempt(place, msg.key).ok | print(replica.value("SELECT n FROM stock")) | return COMMIT if ok else ROLLBACK`,
	})}},
	// The job does finish the task, with a write that names no order.
	{"audit", "unknown", "no known mistake fits", "", withSchema("CREATE TABLE tasks (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16));", audited("{do: redis-error, target: shipping}", `db.value("SELECT n FROM stock") + db.value("SELECT COUNT(*) FROM tasks") == 10`, shop.Code{
		"consume(msg)": `db.exec("INSERT IGNORE INTO tasks VALUES (?, 'open')", msg.key) | if not attempt(redis.get, "rates").ok: db.exec("UPDATE stock SET n = 99") | return ACK`,
		"sweep()":      `for row in db.query("SELECT id FROM tasks WHERE state = 'open'"): |   db.exec("UPDATE tasks SET state = 'done' WHERE id = ?", row["id"]) |   db.exec("UPDATE stock SET n = n - 1")`,
	}, sweepEvery, briefly))},
	// The outermost branch only logs.
	{"audit", "mark-before-effect", "without doing the rest", "if not db.transaction", audited("{do: kill, target: shipping, at: db-commit}", shippedAddsUp, shop.Code{
		"consume(msg)": `fresh = work(msg) | if not fresh: print("repeat") | return ACK`,
		"work(msg)":    `if not db.transaction(take, msg.key): return False | ` + shipKey + ` | return True`,
		"take(key)":    `if not db.exec("INSERT IGNORE INTO marks VALUES (?)", key): return False | ` + takeOne + ` | return True`,
	})},
}
