package diagnosis_test

import (
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

const (
	oneRetry     = "services.shipping.consumers=[{group: cg-ship, topic: orders, maxReconsumeTimes: 1}]"
	killAtCommit = "{do: kill, target: orders, at: local-commit}"
	oldClient    = "services.orders.client_version=4.9"
	shipIfCached = `redis.get("rates") | db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key) | return ACK`
)

const logLine = `db.exec("INSERT INTO log VALUES (?, ?)", now(), msg.key) | `

// reportingBy is a relay that marks a row whose send failed, beside a job that only reads.
func reportingBy(query string) shop.Shop {
	s := relayed(busyForLong, forEachNew+`  attempt(lambda: `+sendRow+`) |   `+setState+`"sent", row["id"])`, sweepEvery)
	s.Code["sweep()"] = `db.query("` + query + `")`
	return s
}

// lookalikes resemble a cause that is not theirs.
var lookalikes = []planted{
	// A fence would not help a check that reads nothing.
	{checker.LostMessage, "blind-check", "ran no query", "memory", shop.Shop{Faults: shop.LoseEnd, Code: shop.With(shop.Code{
		"execute(msg)": slowExecute, "check(msg)": `return COMMIT if msg.key in memory else ROLLBACK`,
	})}},
	// A job that only reports is no reconciler, no relay, and takes nothing back.
	{checker.LostMessage, "commit-then-send", "the send failed", "mq.send", shop.Shop{
		Set: []string{shop.Plain, sweepEvery, briefly}, Faults: busyForLong, Schema: moreColumns,
		Code: shop.Code{"request(key)": placeByName + ` | mq.send("orders", key)`, "execute(msg)": "", "sweep()": `db.query("SELECT id FROM orders WHERE tries > ?", 5)`},
	}},
	{checker.LostMessage, "outbox-skipped", "failed to send it", "UPDATE", reportingBy("SELECT COUNT(*) FROM orders")},
	{checker.LostMessage, "outbox-skipped", "failed to send it", "UPDATE", reportingBy("SELECT id FROM orders WHERE claimed IS NOT NULL")},
	// The key of a log's row is no mark.
	{checker.DuplicateEffect, "no-dedupe", "applied it both times", "INTO outbox", shop.Shop{
		Set: []string{shop.Plain}, Schema: "CREATE TABLE log (at INT PRIMARY KEY, id VARCHAR(32));",
		Code: inOutbox(shop.Code{"request(key)": sendAgainLater, "consume(msg)": logLine + note + ` | return ACK`}),
	}},
	// A table that is altered while the run goes on.
	{checker.DuplicateEffect, "no-dedupe", "applied it both times", "INTO outbox", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": `db.exec("ALTER TABLE outbox ADD remark INT") | ` + sendAgainLater, "consume(msg)": note + ` | return ACK`,
	})}},
	// The mark is not what the listener goes by.
	{checker.DeadLetter, "poison-message", "never accepted it", "RETRY", shop.Shop{Code: shop.Code{"consume(msg)": `redis.set(msg.key, 1, nx=True) | return RETRY`}}},
	{checker.DeadLetter, "consume-timeout", "No delivery was refused", "consumeTimeout", shop.Shop{
		Set: []string{oneRetry}, Code: shop.Code{"consume(msg)": `sleep("50m") | return ACK`},
	}},
	// The listener has one transaction, whose commit was reported as failed.
	{checker.PhantomMessage, "check-without-order", "answered COMMIT", "COMMIT", shop.Shop{Faults: "{do: ambiguous-commit}", Code: fenced(shop.Code{
		"execute(msg)": `db.exec("INSERT INTO orders VALUES (?, 'declined')", msg.key) | return ROLLBACK`,
		"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM orders WHERE id = ?", msg.key) else UNKNOWN`,
	})}},
	// A send that an outage fails does not make its message poison.
	{checker.DeadLetter, "outage-outlasts-retries", "Faults failed the listener", "maxReconsumeTimes", shop.Shop{
		Set:    []string{oneRetry, "services.shipping.producer={group: pg-ship, topic: shipped, transactional: false}"},
		Faults: "{do: partition, target: shipping, at: consumed, for: 21s}",
		Code:   shop.Code{"consume(msg)": `mq.send("shipped", msg.key) | return ACK`},
	}},
	// A Redis command that fails is no outage, unless a fault made it.
	{checker.DeadLetter, "poison-message", "NOSCRIPT", "EVALSHA", shop.Shop{Code: shop.Code{"consume(msg)": `redis.command("EVALSHA", "0" * 40, 0) | return ACK`}}},
	{checker.DeadLetter, "outage-outlasts-retries", "this plan has no dead-letter", "maxReconsumeTimes", shop.Shop{
		Set: []string{oneRetry}, Faults: "{do: kill, target: redis, at: consumed, restart: 2m}", Code: shop.Code{"consume(msg)": shipIfCached},
	}},
	{checker.DeadLetter, "outage-outlasts-retries", "retries ran out", "maxReconsumeTimes", shop.Shop{
		Set: []string{oneRetry}, Faults: "{do: redis-error, target: shipping, at: 1s, for: 2m}", Code: shop.Code{"consume(msg)": shipIfCached},
	}},
	// More retries only bring another violation.
	{checker.DeadLetter, "outage-outlasts-retries", "this plan still fails", "maxReconsumeTimes", shop.Shop{
		Set: []string{oneRetry}, Faults: "{do: kill, target: mysql, at: consumed, restart: 2m}", Code: shop.Code{"consume(msg)": `owed(msg.key) | return ACK`},
	}},
	{checker.LostMessage, "late-listener", "no listener yet", "late_listener", shop.Shop{
		Set: []string{"services.orders.producer.late_listener=true"}, Faults: killAtCommit,
	}},
	{checker.LostMessage, "idle-successor", "upgrade the Java client", "", shop.Shop{
		Set: []string{oldClient, "services.orders.producer.declares_topic=false", "broker.autoCreateTopicEnable=false"}, Faults: killAtCommit,
	}},
	// The marks do have the key in them.
	{checker.DuplicateEffect, "dedupe-key-changed", "the order and the step alone", "UNIX_TIMESTAMP", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": sendAgainLater,
		"consume(msg)": `if db.exec("INSERT IGNORE INTO marks VALUES (CONCAT(UNIX_TIMESTAMP(), ?))", msg.key): ` + note + ` | return ACK`,
	})}},
	// Another order's member of a set is not this one's mark.
	{checker.LostEffect, "ack-without-effect", "committed nothing", "ACK", shop.Shop{Set: []string{"workload.requests=2"}, Code: recorded(shop.Code{
		"consume(msg)": `if redis.command("SISMEMBER", "seen", msg.key) or msg.key == "o-2": return ACK | redis.command("SADD", "seen", msg.key) | ` + ship + ` | return ACK`,
	})}},
	{checker.LostEffect, "mark-before-effect", "it failed", "SADD", shop.Shop{
		Set: []string{"workload.requests=3"}, Faults: "{do: redis-timeout, key: o-2}",
		Code: recorded(shop.Code{"consume(msg)": `if redis.command("SADD", "seen", msg.key): ` + ship + ` | return ACK`}),
	}},
	// The work was committed with its mark, and the ground truth miscounts it.
	{checker.LostEffect, "ack-without-effect", "ground truth", "ACK", shop.Shop{Faults: "{do: kill, target: shipping, at: db-commit}", Code: shop.Code{
		"consume(msg)": `db.transaction(ship, msg) | return ACK`,
		"ship(msg)":    `if db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key): ` + note,
		"effects(key)": `return db.value("SELECT COUNT(*) FROM outbox WHERE id = ?", key + "?")`,
	}}},
	{checker.DuplicateEffect, "upsert-found-row", "counted 1 row", "DUPLICATE", shop.Shop{Set: []string{shop.Plain}, Code: inOutbox(shop.Code{
		"request(key)": sendAgainLater,
		"consume(msg)": `if db.exec("INSERT INTO marks VALUES (?) ON DUPLICATE KEY UPDATE id = id", msg.key): ` + note + ` | return ACK`,
	})}},
	// A lease that runs out is a guard all the same.
	{checker.DuplicateEffect, "claim-expired", "taken again, 10s later", "INTO outbox", shop.Shop{
		Set: []string{shop.Plain}, Schema: "CREATE TABLE leases (id VARCHAR(32) PRIMARY KEY, ends INT DEFAULT 0);",
		Code: inOutbox(shop.Code{
			"request(key)": `db.exec("INSERT INTO leases (id) VALUES (?)", key) | ` + sendAgainLater,
			"consume(msg)": `t = db.value("SELECT UNIX_TIMESTAMP()") | ` +
				`if not db.exec("UPDATE leases SET ends = ? WHERE id = ? AND ends < ?", t + 5, msg.key, t): return RETRY | sleep("20s") | ` + note + ` | return ACK`,
		}),
	}},
	{checker.LostMessage, "broken-fence", "without looking again", "INSERT IGNORE", shop.Shop{Faults: shop.LoseEnd, Code: shop.With(shop.Code{
		"execute(msg)": `db.begin() | place(msg.key) | sleep("6s") | db.commit() | return UNKNOWN`,
		"check(msg)":   `if owed(msg.key): return COMMIT | db.exec("INSERT IGNORE INTO orders VALUES (?, 'aborted')", msg.key) | return ROLLBACK`,
	})}},
	{checker.LostMessage, "shared-producer-group", "It asked south", "group", shop.Shop{
		Schema: "CREATE DATABASE south; USE south; CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY);",
		Set: []string{
			"services.orders.database=app", "services.shipping.database=app",
			"services.south={database: south, producer: {group: pg-order, topic: orders, declares_topic: true}}",
		},
		Faults: "{do: kill, target: orders, at: local-commit, restart: 1m}",
		Code: shop.Code{
			"check(msg)": `return COMMIT if db.value("SELECT 1 FROM orders WHERE id = ?", msg.key) else ROLLBACK`,
			"owed(key)":  `return db.value("SELECT 1 FROM app.orders WHERE id = ?", key) != None`,
		},
	}},
	// The job that works through the rows is no relay: it never sends.
	{checker.LostMessage, "never-sent", "Nothing was ever sent", "INSERT", shop.Shop{Set: []string{shop.Plain, relayEvery, briefly}, Code: shop.With(shop.Code{
		"request(key)": `place(key)`,
		"relay()": `for row in db.query("SELECT id, state FROM orders WHERE state <> 'done'"): | ` +
			`  db.exec("UPDATE orders SET state = ? WHERE id = ?", "begun" if row["state"] == "new" else "done", row["id"])`,
	})}},
	{checker.DuplicateEffect, "repeat-without-redelivery", "and went on", "marks", shop.Shop{Set: []string{sweepEvery, briefly}, Code: inOutbox(shop.Code{
		"consume(msg)": `if db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key): ` + note + ` | return ACK`,
		"sweep()": `if effects("o-1") != 1: return | db.exec("INSERT IGNORE INTO marks VALUES (?)", "o-1") | ` +
			`db.exec("INSERT INTO outbox (id) VALUES (?)", "o-1")`,
	})}},
	// The process that skips is not the first that failed, but it did fail too.
	{checker.LostEffect, "retry-skipped", "went by its memory", "ACK", shop.Shop{
		Faults: "{do: sql-error, target: shipping, at: consumed, times: 2}, {do: kill, target: shipping, at: 8s}",
		Code:   shop.Code{"consume(msg)": `if msg.key in memory: return ACK | memory[msg.key] = 1 | ` + shop.UsualCode["consume(msg)"]},
	}},
	{checker.DuplicateEffect, "mark-overwritten", "the job sweep wrote over that", "'new' WHERE", shop.Shop{Set: []string{shop.Plain, sweepEvery, briefly}, Code: inOutbox(shop.Code{
		"request(key)": sendOnce + ` | sleep("30s") | mq.send("orders", key)`,
		"consume(msg)": `if db.exec("UPDATE orders SET state = 'done' WHERE id = ? AND state = 'new'", msg.key): ` + note + ` | return ACK`,
		"sweep()":      `db.exec("UPDATE orders SET state = 'new' WHERE state = 'done'")`,
	})}},
	// The job has no mark or cursor. It stopped trying as the row grew old.
	{checker.LostMessage, "aged-out", "only if placed were more recent", "SELECT id", shop.Shop{
		Set: []string{shop.Plain, relayEvery, briefly}, Faults: "{do: broker-busy, at: 1s, for: 1m}", Schema: moreColumns,
		Code: shop.Code{
			"request(key)": placeByName,
			"execute(msg)": "",
			"relay()":      `for row in db.query("SELECT id FROM orders WHERE placed > NOW() - INTERVAL 20 SECOND"): mq.send("orders", row["id"])`,
		},
	}},
	// The job did send this key, with the tag that had replaced the first.
	{checker.LostMessage, "outbox-skipped", "wrote over row o-1 of orders before the job had sent it", "'paid'", shop.Shop{Set: []string{shop.Plain, relayEvery, briefly}, Code: shop.With(shop.Code{
		"request(key)": `place(key) | db.exec("UPDATE orders SET state = 'paid' WHERE id = ?", key)`,
		"relay()":      `for row in db.query("SELECT id, state FROM orders"): mq.send("orders", row["id"], tag=row["state"])`,
		"owed(key)":    `return ["new", "paid"] if db.value("SELECT 1 FROM orders WHERE id = ?", key) else []`,
		"effects(key)": `return {"paid": db.value("SELECT COUNT(*) FROM shipments WHERE id = ?", key)}`,
	})}},
	// The callee does dedupe.
	{checker.DuplicateEffect, "late-call", "the same key on every attempt", "call(ship", shop.Shop{Faults: slowCall, Code: shop.Code{
		"consume(msg)": `if not effects(msg.key): call(ship, "%s/%d" % (msg.key, redis.incr("labels"))) | return ACK`,
		"ship(label)":  `db.exec("INSERT IGNORE INTO shipments VALUES (?)", label)`,
		"effects(key)": countShipments,
	}}},
	// The second UPDATE passed its condition with a newer value, and is no repeat of the first.
	{"stamped", "unknown", "no known mistake fits", "", shop.Shop{
		Set: []string{"invariants=[stamped]"}, Faults: "{do: kill, target: shipping, at: consume-answer}",
		Code: shop.Code{
			"consume(msg)": `n = 10 + redis.incr("n") | db.exec("UPDATE stock SET n = ? WHERE n < ?", n, n) | ` + shop.UsualCode["consume(msg)"],
			"stamped()":    `return db.value("SELECT n FROM stock") < 12`,
		},
	}},
	// A version that orders raise in turn is no mark, even if it is compared wrongly.
	{"newest", "unknown", "no known mistake fits", "", shop.Shop{Set: []string{"workload.requests=10", "invariants=[newest]", "services.shipping.consumers=[{group: cg-ship, topic: orders, effects: none}]"}, Code: shop.Code{
		"consume(msg)": `redis.atomic(advance, msg.key[2:]) | return ACK`,
		"advance(n)":   `if n > (redis.get("version") or ""): redis.set("version", n)`,
		"newest()":     `return int(redis.get("version") or 0) == db.value("SELECT COUNT(*) FROM orders")`,
	}}},
	// The lost order has a cause, but it is not why the invariant fails.
	{"few", "unknown", "fails with no faults too", "", shop.Shop{Set: []string{"workload.requests=2", "invariants=[few]"}, Faults: "{do: ambiguous-commit, key: o-2}", Code: shop.With(shop.Code{
		"execute(msg)": `return COMMIT if attempt(place, msg.key).ok else ROLLBACK`,
		"few()":        `return db.value("SELECT COUNT(*) FROM orders") < 2`,
	})}},
	// A checkpoint that follows its part of the work is not early. The retry resumes one too far.
	{checker.LostEffect, "unknown", "did a part of the work, wrote row o-1 of orders after it", "SELECT tries", shop.Shop{Schema: moreColumns, Faults: "{do: kill, target: shipping, at: db-commit, nth: 2}", Code: shop.Code{
		"consume(msg)": `done = db.value("SELECT tries FROM orders WHERE id = ?", msg.key) | for part in range(done + int(done > 0), 2): | ` +
			`  db.exec("INSERT IGNORE INTO shipments VALUES (?)", "%s/%d" % (msg.key, part)) |   db.exec("UPDATE orders SET tries = ? WHERE id = ?", part + 1, msg.key) | return ACK`,
		"execute(msg)": `key = msg.key | ` + placeByName + ` | return COMMIT`,
		"effects(key)": `return db.value("SELECT COUNT(*) FROM shipments WHERE id = ?", key + "/1")`,
	}}},
	// A listener that leaves the decision to the check has turned nothing down.
	{checker.PhantomMessage, "check-without-order", "It had found row o-1 of orders", "COMMIT", shop.Shop{Code: fenced(shop.Code{
		"execute(msg)": `db.begin() | db.exec("INSERT INTO orders VALUES (?, 'unpaid')", msg.key) | db.value("SELECT n FROM stock") | db.commit() | return UNKNOWN`,
		"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM orders WHERE id = ?", msg.key) else UNKNOWN`,
	})}},
	// The write that clears a time is no claim that lacks one.
	{checker.LostMessage, "outbox-skipped", "only once the work is done", "NULL", relayed("{do: kill, target: orders, at: sent}",
		`for row in db.query("SELECT id FROM orders WHERE placed <= NOW()"): |   db.exec("UPDATE orders SET placed = NULL WHERE id = ?", row["id"]) |   `+sendRow)},
	// The statement drops the case, and no collation does.
	{checker.LostEffect, "mark-shared", "took its own message for done", "LOWER", func() shop.Shop {
		s := markedBy("VARBINARY(32)", "AB, Ab")
		s.Code["ship(key)"] = strings.Replace(s.Code["ship(key)"], "(?)", "(LOWER(?))", 1)
		return s
	}()},
	// An offset of 0 passes over nothing.
	{checker.LostEffect, "ack-without-effect", "leaves a part of its work out", "", shop.Shop{Schema: "INSERT INTO marks VALUES ('a'), ('b');", Code: shop.Code{
		"consume(msg)": `for _ in range(2): db.exec("DELETE FROM marks WHERE id = ?", db.value("SELECT id FROM marks WHERE id <> ? LIMIT 0, 1", msg.key)) | return ACK`,
	}}},
	// The check's own fence is not the row that misled it.
	{checker.PhantomMessage, "check-without-order", "matched several rows, among them row o-1/a of marks", "LIKE", shop.Shop{Code: shop.With(shop.Code{
		"request(key)": `mq.send_in_transaction("orders", key, tag="a") | mq.send_in_transaction("orders", key, tag="b")`,
		"execute(msg)": `if msg.tag == "b": return UNKNOWN | db.exec("INSERT INTO marks VALUES (?)", msg.key + "/a") | return COMMIT`,
		"check(msg)": `db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key + "/no") | ` +
			`return COMMIT if db.value("SELECT id FROM marks WHERE id LIKE ?", msg.key + "/%").endswith("a") else ROLLBACK`,
		"owed(key)":    `return ["a"] if db.value("SELECT 1 FROM marks WHERE id = ?", key + "/a") else []`,
		"effects(key)": `return {"a": db.value("SELECT COUNT(*) FROM shipments WHERE id = ?", key)}`,
	})}},
	// The second script takes back what the first did, and does not repeat it.
	{"counted", "unknown", "no known mistake fits", "", shop.Shop{Set: []string{shop.Plain, "invariants=[counted]"}, Code: shop.With(shop.Code{
		"request(key)": sendAgainLater,
		"consume(msg)": `redis.atomic(add, -1 if effects(msg.key) else 1) | ` + shop.UsualCode["consume(msg)"],
		"add(n)":       `redis.incr("shipped", n)`,
		"counted()":    `return int(redis.get("shipped") or 0) == effects("o-1")`,
	})}},
	// The effect is counted and is there, though the delivery changed nothing that the invariant reads.
	{"shown", "unknown", "no known mistake fits", "", shop.Shop{Set: []string{"workload.requests=2", "invariants=[shown]"}, Code: shop.Code{
		"consume(msg)": `db.exec("UPDATE stock SET n = 1 WHERE id = 1 AND n = 10") | ` + shop.UsualCode["consume(msg)"],
		"shown()":      `return db.value("SELECT n FROM stock") % 10 == db.value("SELECT COUNT(*) FROM orders")`,
	}}},
}
