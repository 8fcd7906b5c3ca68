package diagnosis_test

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

// The bugs here show only in what was read and written.

const (
	note       = `db.exec("INSERT INTO outbox (id) VALUES (?)", msg.key)`
	markOnce   = `if db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key): `
	fence      = `db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key) | return COMMIT if owed(msg.key) else ROLLBACK`
	owedIfNew  = `return db.value("SELECT state FROM orders WHERE id = ?", key) == "new"`
	sendOnce   = `place(key) | mq.send("orders", key)`
	sweepEvery = "services.shipping.jobs=[{run: sweep, every: 2s}]"
	briefly    = "settle=2m"
	ownNumber  = `k = "N" + key[2:] | `
	twoKeys    = "workload={service: orders, requests: 2, every: 100ms}"
)

// inOutbox has each effect be a row of a table with no unique key.
func inOutbox(c shop.Code) shop.Code {
	c["effects(key)"] = `return db.value("SELECT COUNT(*) FROM outbox WHERE id = ?", key)`
	return shop.With(c)
}

func fenced(c shop.Code) shop.Code {
	c["owed(key)"] = owedIfNew
	if c["check(msg)"] == "" {
		c["check(msg)"] = fence
	}
	return shop.With(c)
}

func sharing(check string) shop.Shop {
	return shop.Shop{
		Set:    []string{"workload.requests=4", "services.refunds={producer: {group: pg-order, topic: refunds, declares_topic: true, check: theirs}}"},
		Faults: "{do: kill, target: orders, at: 3s, restart: 1m}",
		Code:   shop.With(shop.Code{"execute(msg)": `place(msg.key) | return UNKNOWN`, "theirs(msg)": check}),
	}
}

var inTwoMessages = shop.Code{
	"request(key)": sendOnce + ` | sleep("5s") | db.exec("INSERT INTO marks VALUES (?)", key) | mq.send("orders", key, tag="paid")`,
	"consume(msg)": `db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key + msg.tag) | return ACK`,
	"effects(key)": `steps = ["", "paid"] if db.value("SELECT 1 FROM marks WHERE id = ?", key) else [""] | ` +
		`return {"step " + s: db.value("SELECT COUNT(*) FROM shipments WHERE id = ?", key + s) for s in steps}`,
}

var dataBugs = []planted{
	{checker.LostMessage, "shared-producer-group", "asked refunds about a message that orders had sent", "group", sharing("return ROLLBACK")},
	{checker.LostMessage, "shared-producer-group", "It asked orders2", "return ROLLBACK", shop.Shop{
		Set:    []string{"services.orders2={producer: {group: pg-order, topic: orders, declares_topic: true, check: theirs}}"},
		Faults: "{do: deploy, target: orders, with: orders2, at: 3s}",
		Code:   shop.With(shop.Code{"execute(msg)": `place(msg.key) | return UNKNOWN`, "theirs(msg)": "return ROLLBACK"}),
	}},
	{checker.LostEffect, "ack-without-effect", "committed nothing", "ACK", shop.Shop{ // its retry does try, by a send
		Set:    []string{"services.shipping.producer={group: pg-ship, topic: mail, transactional: false}"},
		Faults: "{do: broker-busy, target: shipping, at: consumed, for: 1s}",
		Code:   shop.Code{"consume(msg)": `if mq.send("mail", msg.key) and now() < 3000: db.exec("INSERT INTO shipments VALUES (?)", msg.key) | return ACK`},
	}},
	{checker.LostMessage, "shared-producer-group", "got UNKNOWN", "group", sharing("return UNKNOWN")},
	{checker.LostMessage, "broken-fence", "the job sweep deleted it", "DELETE", shop.Shop{
		Set: []string{sweepEvery, briefly}, Faults: shop.LoseEnd,
		Code: fenced(shop.Code{"execute(msg)": `sleep("10s") | place(msg.key) | return COMMIT`, "sweep()": `db.exec("DELETE FROM orders WHERE state = 'aborted'")`}),
	}},
	{checker.LostMessage, "broken-fence", "the local transaction wrote over it", "ON DUPLICATE", shop.Shop{Faults: shop.LoseEnd, Code: fenced(shop.Code{
		"execute(msg)": `sleep("6s") | db.exec("INSERT INTO orders VALUES (?, 'new') ON DUPLICATE KEY UPDATE state = 'new'", msg.key) | return COMMIT`,
	})}},
	{checker.LostMessage, "broken-fence", "committed all the same", "INSERT IGNORE INTO marks", shop.Shop{Faults: shop.LoseEnd, Code: shop.With(shop.Code{
		"execute(msg)": `sleep("6s") | db.begin() | db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key) | place(msg.key) | db.commit() | return COMMIT`,
		"check(msg)":   markOnce + `return ROLLBACK | return COMMIT`,
	})}},
	{checker.LostMessage, "broken-fence", "which the check goes by", "DELETE", shop.Shop{Set: []string{sweepEvery, briefly}, Faults: shop.LoseEnd, Code: shop.With(shop.Code{
		"execute(msg)": `db.begin() | ` + markOnce + `place(msg.key) | db.commit() | return COMMIT`,
		"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM marks WHERE id = ?", msg.key) else ROLLBACK`,
		"sweep()":      `db.exec("DELETE FROM marks")`,
	})}},
	{checker.DuplicateEffect, "effect-before-mark", "failed to write its mark", "outbox", shop.Shop{
		Faults: "{do: redis-error, at: db-commit, for: 1s}, {do: redis-error, at: db-commit, nth: 2, for: 1s}",
		Set:    []string{"services.shipping.consumers=[{group: cg-ship, topic: orders, maxReconsumeTimes: 1}]"},
		Code:   inOutbox(shop.Code{"consume(msg)": `if redis.get(msg.key): return ACK | ` + note + ` | redis.set(msg.key, 1) | return ACK`}),
	}},
	{checker.LostMessage, "stale-snapshot", "a snapshot", "state =", shop.Shop{Faults: shop.LoseEnd, Code: fenced(shop.Code{
		"execute(msg)": slowExecute,
		"check(msg)": `db.begin() | owed(msg.key) | sleep("1500ms") | db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key) | ` +
			`state = db.value("SELECT state FROM orders WHERE id = ?", msg.key) | db.commit() | return COMMIT if state == "new" else ROLLBACK`,
	})}},
	{checker.LostMessage, "clock-skew", "With true clocks", "now()", shop.Shop{
		Faults: shop.LoseEnd + ", {do: clock-skew, target: orders, at: 3s, for: 1m, by: 5m}",
		Code: shop.With(shop.Code{
			"execute(msg)": slowExecute,
			"check(msg)":   `if owed(msg.key): return COMMIT | old = now() - msg.born > 60000 | return ROLLBACK if old else UNKNOWN`,
		}),
	}},
	{checker.LostMessage, "racy-check", "before the local transaction committed", "ROLLBACK", shop.Shop{
		Faults: shop.LoseEnd + ", {do: clock-skew, target: orders, at: 3s, for: 1m, by: 5m}",
		Code:   shop.With(shop.Code{"execute(msg)": slowExecute, "check(msg)": "now() | " + shop.Racy}),
	}},
	{checker.LostMessage, "commit-then-send", "died before", "mq.send", shop.Shop{
		Set: []string{shop.Plain, "workload.requests=2", "workload.every=5s"}, Faults: "{do: kill, target: orders, at: db-commit}",
		Code: shop.With(shop.Code{"request(key)": ownNumber + `place(k) | mq.send("orders", k)`}),
	}},
	{checker.LostMessage, "commit-then-send", "the send failed", "mq.send", shop.Shop{
		Set: []string{shop.Plain}, Faults: "{do: broker-busy, for: 1m}",
		Code: shop.Code{"request(key)": ownNumber + `redis.set(k, 1) | mq.send("orders", k)`, "owed(key)": `return redis.get(key) != None`},
	}},
	{checker.EarlyMessage, "owed-by-consumer", "cg-ship itself", "owed", shop.Shop{Code: shop.Code{"owed(key)": `return effects(key) > 0`}}},
	{checker.PhantomEffect, "effect-by-job", "The job sweep", "SELECT id FROM orders", shop.Shop{Set: []string{sweepEvery, briefly}, Code: fenced(shop.Code{
		"request(key)": `db.exec("INSERT INTO orders VALUES (?, 'draft')", key)`,
		"sweep()":      `for row in db.query("SELECT id FROM orders"): |   db.exec("INSERT IGNORE INTO shipments VALUES (?)", row["id"])`,
	})}},

	{checker.LostEffect, "later-step-unsent", "the send failed", `tag="paid"`, shop.Shop{
		Set: []string{shop.Plain}, Faults: "{do: broker-busy, at: 4s, for: 1m}", Code: shop.With(inTwoMessages),
	}},
	{checker.LostEffect, "overwritten-effect", "then a request for o-1 wrote over it", "'expired'", shop.Shop{Set: []string{shop.Plain}, Code: shop.With(shop.Code{
		"request(key)": sendOnce + ` | sleep("1m") | db.exec("UPDATE orders SET state = 'expired' WHERE id = ?", key)`,
		"consume(msg)": `if redis.set(msg.key, 1, nx=True): db.exec("UPDATE orders SET state = 'done' WHERE id = ?", msg.key) | return ACK`,
		"effects(key)": `return db.value("SELECT COUNT(*) FROM orders WHERE id = ? AND state = 'done'", key)`,
	})}},
	{checker.LostEffect, "mark-shared", "written for the group cg-", "INSERT IGNORE INTO marks", shop.Shop{
		Set:  []string{"services.billing={consumer: {group: cg-bill, topic: orders, consume: bill, effects: none}}"},
		Code: inOutbox(shop.Code{"bill(msg)": markOnce + `pass | return ACK`, "consume(msg)": `sleep("1s") | ` + markOnce + note + ` | return ACK`}),
	}},
	// The INSERT only makes sure of a row. It is the UPDATE that skips.
	{checker.LostEffect, "ack-without-effect", "committed nothing", "ACK", shop.Shop{
		Set: []string{"services.billing={consumer: {group: cg-bill, topic: orders, consume: bill, effects: none}}"},
		Code: shop.Code{
			"bill(msg)": `db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key) | return ACK`,
			"consume(msg)": `sleep("1s") | db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key) | ` +
				`if db.exec("UPDATE marks SET id = 'done' WHERE id = ? AND id > 'p'", msg.key): db.exec("INSERT INTO shipments VALUES (?)", msg.key) | return ACK`,
		},
	}},
	{checker.LostEffect, "stale-snapshot", "on the primary", "replica.value", shop.Shop{
		Faults: "{do: replica-lag, at: 1s, for: 1m, by: 30s}",
		Code:   inOutbox(shop.Code{"consume(msg)": `if replica.value("SELECT 1 FROM orders WHERE id = ?", msg.key): ` + note + ` | return ACK`}),
	}},
	{checker.LostEffect, "steps-out-of-order", "before the older one had written it", "SELECT 1 FROM shipments", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": sendOnce + ` | mq.send("orders", key, tag="paid")`,
		"consume(msg)": `if msg.tag != "paid": |   sleep("1s") |   db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key) | ` +
			`elif db.value("SELECT 1 FROM shipments WHERE id = ?", msg.key): ` + note + ` | return ACK`,
	})}},

	{checker.DuplicateEffect, "two-groups-one-effect", "cg-new", "outbox", shop.Shop{
		Set: []string{"services.successor={consumer: {group: cg-new, topic: orders}}"}, Code: inOutbox(shop.Code{"consume(msg)": note + " | return ACK"}),
	}},
	{checker.DuplicateEffect, "dedupe-by-message-id", "sent it twice", "transaction_id", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": shop.ShipTwice,
		"consume(msg)": `if db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.transaction_id): |   ` + note + ` | return ACK`,
	})}},
	{checker.DuplicateEffect, "mark-purged", "the job sweep took away", "DELETE", shop.Shop{Set: []string{shop.Plain, sweepEvery, briefly}, Code: inOutbox(shop.Code{
		"request(key)": sendOnce + ` | sleep("10s") | mq.send("orders", key)`,
		"consume(msg)": markOnce + note + ` | return ACK`,
		"sweep()":      `db.exec("DELETE FROM marks")`,
	})}},
	{checker.DuplicateEffect, "repeat-without-redelivery", "job sweep", `row["id"]) # effect`, shop.Shop{Set: []string{sweepEvery, briefly}, Code: inOutbox(shop.Code{
		"consume(msg)": markOnce + note + ` | return ACK`,
		"sweep()": `for row in db.query("SELECT id FROM orders WHERE state = 'new'"): | ` +
			`  db.exec("INSERT INTO outbox (id) VALUES (?)", row["id"]) # effect |   db.exec("UPDATE orders SET state = 'done' WHERE id = ?", row["id"])`,
	})}},
	{checker.DuplicateEffect, "mark-expired", "A lock that is released", "redis.set", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": sendOnce + ` | sleep("1s") | mq.send("orders", key)`,
		"consume(msg)": `if not redis.set(msg.key, 1, nx=True): return RETRY | ` + note + ` | redis.delete(msg.key) | return ACK`,
	})}},
	{checker.DuplicateEffect, "no-dedupe", "Skip the effect when that row is there", "outbox", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": shop.ShipTwice, "consume(msg)": markOnce + `pass | ` + note + ` | return ACK`,
	})}},
	{checker.DuplicateEffect, "no-dedupe", "both times", "ON DUPLICATE", shop.Shop{Set: []string{shop.Plain}, Code: shop.With(shop.Code{
		"request(key)": shop.ShipTwice,
		"consume(msg)": `db.begin() | db.exec("INSERT INTO stock VALUES (?, 1) ON DUPLICATE KEY UPDATE n = n + 1", 1 + int(msg.key[2:])) | sleep("1s") | db.commit() | return ACK`,
		"effects(key)": `return db.value("SELECT n FROM stock WHERE id = ?", 1 + int(key[2:])) or 0`,
	})}},
	{checker.DuplicateEffect, "consume-timeout", "with consumeTimeout=30, this plan has no duplicate-effect", "consumeTimeout", shop.Shop{
		Code: recorded(shop.Code{"consume(msg)": `if msg.reconsume_times == 0: sleep("40m") | ` + ship + ` | return ACK`}),
	}},
	{checker.DuplicateEffect, "check-before-slow-execute", "while the listener was still running", "effect", shop.Shop{
		Code: noDedupe(shop.Code{"execute(msg)": `place(msg.key) | sleep("20s") | return COMMIT`}),
	}},
	{checker.LostMessage, "outage-outlasts-checks", "with transactionCheckMax=24, this plan has no lost-message", "transactionCheckMax", shop.Shop{
		Faults: "{do: kill, target: orders, at: local-commit, restart: 1m}",
	}},
	{checker.LostMessage, "idle-successor", "with the topic declared, this plan has no", "declares_topic", shop.Shop{
		Set: []string{"services.orders.producer.declares_topic=false"}, Faults: "{do: kill, target: orders, at: local-commit}",
	}},
	{checker.LostMessage, "idle-successor", "upgrade the Java client", "", shop.Shop{
		Set: []string{`rocketmq="4.9"`, "broker={transactionCheckMax: 3, autoCreateTopicEnable: false}"}, Faults: "{do: kill, target: orders, at: local-commit}",
	}},
	{checker.DeadLetter, "outage-outlasts-retries", "with maxReconsumeTimes=4, this plan has no", "maxReconsumeTimes", shop.Shop{
		Set:    []string{"services.shipping.consumers=[{group: cg-ship, topic: orders, maxReconsumeTimes: 1}]"},
		Faults: "{do: kill, target: mysql, at: consumed, restart: 2m}",
	}},
	{checker.PhantomMessage, "check-without-order", "can no longer succeed", "COMMIT", shop.Shop{
		Code: shop.With(shop.Code{"execute(msg)": `sleep("10s") | place(msg.key) | return ROLLBACK`, "check(msg)": "return COMMIT", "owed(key)": "return False"}),
	}},
	{checker.PhantomMessage, "check-without-order", "answer as the listener does", "COMMIT", shop.Shop{
		Set: []string{twoKeys}, Faults: "{do: lose-end, key: o-2}",
		Code: shop.With(shop.Code{"execute(msg)": `place(msg.key) | return ROLLBACK`, "check(msg)": "return COMMIT", "owed(key)": "return False"}),
	}},
	{checker.LostMessage, "idle-successor", "the Go client registers", "", shop.Shop{
		Set: []string{"client=go"}, Faults: "{do: kill, target: orders, at: local-commit}",
	}},
}

// audited is a shop that only an invariant judges.
func audited(faults, invariant string, c shop.Code, set ...string) shop.Shop {
	c["audit()"] = "return " + invariant
	set = append(set, "invariants=[audit]", "services.shipping.consumers=[{group: cg-ship, topic: orders, owed: none, effects: none}]")
	return shop.Shop{Set: set, Faults: faults, Code: shop.With(c)}
}

const (
	stockAddsUp = `db.value("SELECT n FROM stock") + db.value("SELECT COUNT(*) FROM orders") == 10`
	takeOne     = `db.exec("UPDATE stock SET n = n - 1 WHERE id = 1")`
)

var invariantBugs = []planted{
	{"audit", "lost-update", "without the change that a delivery of o-1", "UPDATE stock", audited("", stockAddsUp, shop.Code{
		"consume(msg)": `n = db.value("SELECT n FROM stock WHERE id = 1") | sleep("1s") | db.exec("UPDATE stock SET n = ? WHERE id = 1", n - 1) | return ACK`,
	}, twoKeys)},
	{"audit", "lost-update", "one command or one script", "redis.set", audited("", `int(redis.get("sold") or "0") == db.value("SELECT COUNT(*) FROM orders")`, shop.Code{
		"consume(msg)": `n = int(redis.get("sold") or "0") | sleep("1s") | redis.set("sold", n + 1) | return ACK`,
	}, twoKeys)},
	{"audit", "write-skew", "held no lock", "SELECT COUNT", audited("", `db.value("SELECT COUNT(*) FROM orders") <= 1`, shop.Code{
		"execute(msg)": `if db.value("SELECT COUNT(*) FROM orders"): return ROLLBACK | sleep("1s") | place(msg.key) | return COMMIT`,
	}, twoKeys)},
	{"audit", "stale-snapshot", "a replica", "replica.value", audited("{do: replica-lag, at: 1s, for: 1m, by: 30s}", `db.value("SELECT COUNT(*) FROM orders") <= 1`, shop.Code{
		"execute(msg)": `if replica.value("SELECT COUNT(*) FROM orders"): return ROLLBACK | place(msg.key) | return COMMIT`,
	}, twoKeys)},
	{"audit", "effect-outside-transaction", "rolled back", "redis.incr", audited("", `int(redis.get("sold") or "0") == db.value("SELECT COUNT(*) FROM orders")`, shop.Code{
		"execute(msg)": `db.begin() | redis.incr("sold") | place(msg.key) | db.rollback() | return ROLLBACK`,
	})},
	{"audit", "effect-outside-transaction", "its process died", "UPDATE stock", audited("{do: kill, target: orders, at: db-commit, key: o-2}", stockAddsUp, shop.Code{
		"request(key)": takeOne + ` | place(key)`,
	}, "workload={service: orders, requests: 4, every: 3s}", "services.orders.producer.topic=other")},
	{"audit", "no-dedupe", "made twice for o-2", "UPDATE stock", audited("{do: ambiguous-commit, target: shipping, key: o-2}", stockAddsUp, shop.Code{
		"consume(msg)": takeOne + ` | return ACK`,
	}, "workload={service: orders, requests: 5, every: 5s}")},
	{"audit", "ack-despite-failure", "never retried", "ACK", audited("{do: sql-error, target: shipping, key: o-2}", stockAddsUp, shop.Code{
		"consume(msg)": `attempt(db.exec, "UPDATE stock SET n = n - 1 WHERE id = 1") | return ACK`,
	}, "workload.requests=4")},
	{"audit", "blind-check", "never delivered", "ROLLBACK", audited("{do: lose-end, key: o-2}", stockAddsUp, shop.Code{
		"check(msg)": "return ROLLBACK", "consume(msg)": takeOne + ` | return ACK`,
	}, "workload.requests=4")},
	{"audit", "steps-out-of-order", "wrote over row o-1 of orders", "UPDATE", audited("", `db.value("SELECT COUNT(*) FROM orders WHERE state = 'first'") == 0`, shop.Code{
		"request(key)": `place(key) | mq.send("orders", key, tag="first") | mq.send("orders", key, tag="second")`,
		"consume(msg)": `if msg.tag == "first": sleep("1s") | db.exec("UPDATE orders SET state = ? WHERE id = ?", msg.tag, msg.key) | return ACK`,
	}, shop.Plain)},
	{"audit", "overwritten-effect", "wrote over it", "'cancelled'", audited("",
		`db.value("SELECT COUNT(*) FROM orders WHERE state = 'paid'") == db.value("SELECT COUNT(*) FROM marks")`, shop.Code{
			"request(key)": `place(key) | mq.send("orders", key, delay_level=2) | db.begin() | ` +
				`db.exec("UPDATE orders SET state = 'paid' WHERE id = ?", key) | db.exec("INSERT INTO marks VALUES (?)", key) | db.commit()`,
			"consume(msg)": `db.exec("UPDATE orders SET state = 'cancelled' WHERE id = ?", msg.key) | return ACK`,
		}, shop.Plain)},
	{"audit", diagnosis.UnknownCause, "held until a change by a request for o-2", "", audited("", `db.value("SELECT COUNT(*) FROM orders") <= 1`, shop.Code{}, twoKeys)},
	{"audit", diagnosis.UnknownCause, "no known mistake", "", audited("", `effects("o-1") == 0`, shop.Code{
		"execute(msg)": `sleep("4s") | place(msg.key) | return UNKNOWN`,
		"check(msg)":   `sleep("3s") | return COMMIT if owed(msg.key) else UNKNOWN`,
	})},
}
