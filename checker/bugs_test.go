package checker_test

import "github.com/rmqsim/rmqsim/checker"

const (
	loseEnd     = "{do: lose-end}"
	insertOrder = `db.exec("INSERT INTO orders VALUES (?, 'new')", key)`
	racy        = `return COMMIT if owed(msg.key) else ROLLBACK`
	slowExecute = `sleep("6s") | place(msg.key) | return COMMIT`
	manyChecks  = "broker.transactionCheckMax=15"
	plain       = "services.orders.producer.transactional=false"
	// shipTwice sends the order twice, close enough for the deliveries to overlap.
	shipTwice = `place(key) | mq.send("orders", key) | mq.send("orders", key)`
	ship      = `effect("ship", msg.key)`
)

// with adds what the usual code has no use for.
func with(c code) code {
	c["place(key)"] = insertOrder
	return c
}

// recorded has the consumer's effects counted by effect().
func recorded(c code) code {
	c["effects(key)"] = ""
	return with(c)
}

// mailing is a shop whose consumer passes each new order on to a second topic.
func mailing(faults string) shop {
	return shop{
		faults: faults,
		set: []string{
			"services.shipping.producer={group: pg-ship, topic: mail, transactional: false}",
			"services.mailer={consumers: [{group: cg-mail, topic: mail, consume: mail, effects: none}]}",
		},
		code: code{
			"consume(msg)": `if db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key): mq.send("mail", msg.key) | return ACK`,
			"mail(msg)":    `return ACK`,
		},
	}
}

var producerBugs = []planted{
	{checker.LostMessage, "ambiguous-commit", "saw an error", "ROLLBACK", shop{
		faults: "{do: ambiguous-commit}",
		code:   with(code{"execute(msg)": `if attempt(place, msg.key).ok: return COMMIT | return ROLLBACK`}),
	}},
	{checker.LostMessage, "ambiguous-commit", "saw an error", "ROLLBACK", shop{
		faults: "{do: call-timeout, by: 10s}",
		code:   with(code{"execute(msg)": `if attempt(call, place, msg.key).ok: return COMMIT | return ROLLBACK`}),
	}},
	{checker.LostMessage, "ambiguous-commit", "saw an error", "ROLLBACK", shop{faults: "{do: redis-timeout}", code: code{
		"execute(msg)": `if attempt(redis.set, msg.key, "1").ok: return COMMIT | return ROLLBACK`,
		"check(msg)":   `return UNKNOWN`,
		"owed(key)":    `return redis.get(key) != None`,
	}}},
	{checker.LostMessage, "rollback-despite-commit", "earlier writes were committed", "ROLLBACK", shop{
		code: with(code{"execute(msg)": `place(msg.key) | attempt(place, msg.key) | return ROLLBACK`}),
	}},
	{checker.LostMessage, "error-means-rollback", "query failed", "ROLLBACK", shop{
		faults: loseEnd + ", {do: sql-error, at: check}",
		code:   code{"check(msg)": `if attempt(owed, msg.key).value: return COMMIT | return ROLLBACK`},
	}},
	{checker.LostMessage, "replica-check", "replica was behind", "replica.value", shop{
		faults: loseEnd + ", {do: replica-lag, at: 1s, for: 1m, by: 30s}",
		code:   code{"check(msg)": `found = replica.value("SELECT 1 FROM orders WHERE id = ?", msg.key) | return COMMIT if found else ROLLBACK`},
	}},
	{checker.LostMessage, "cached-check", "cached", "redis.get", shop{
		faults: loseEnd,
		code: with(code{
			"execute(msg)": slowExecute,
			"check(msg)":   `if redis.get(msg.key): return ROLLBACK | if owed(msg.key): return COMMIT | redis.set(msg.key, "no", ttl="30s") | return UNKNOWN`,
		}),
	}},
	{checker.LostMessage, "racy-check", "the producer died", "ROLLBACK", shop{
		faults: "{do: kill, target: orders, at: local-commit}", code: with(code{"execute(msg)": slowExecute, "check(msg)": racy}),
	}},
	{checker.LostMessage, "racy-check", "COMMIT was lost", "ROLLBACK", shop{
		faults: loseEnd, code: with(code{"execute(msg)": slowExecute, "check(msg)": racy}),
	}},
	{"stock", "racy-check", "answered COMMIT before", "COMMIT", shop{
		set: []string{"invariants=[stock]"},
		code: with(code{
			"execute(msg)": `sleep("6s") | place(msg.key) | return ROLLBACK`,
			"check(msg)":   `return ROLLBACK if owed(msg.key) else COMMIT`,
			"stock()":      `return effects("o-1") == 0`,
		}),
	}},
	{"stock", checker.UnknownCause, "Only the application", "", shop{set: []string{"invariants=[stock]"}, code: with(code{
		"request(key)": `mq.send_in_transaction("orders", key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key)`,
		"execute(msg)": slowExecute, "check(msg)": fenced().code["check(msg)"], "owed(key)": fenced().code["owed(key)"],
		"stock()": `return False`,
	})}},
	{"stock", checker.UnknownCause, "Only the application", "", shop{set: []string{"invariants=[stock]"}, code: code{"stock()": `return False`}}},
	{checker.LostMessage, "blind-check", "ran no query", "memory", shop{
		faults: loseEnd, code: code{"check(msg)": `return COMMIT if msg.key in memory else ROLLBACK`},
	}},
	{checker.LostMessage, "mutable-status", "changed after its commit", "ROLLBACK", shop{
		faults: loseEnd,
		code: code{
			"request(key)": `mq.send_in_transaction("orders", key) | db.exec("UPDATE orders SET state = 'cancelled' WHERE id = ?", key)`,
			"check(msg)":   `return COMMIT if db.value("SELECT state FROM orders WHERE id = ?", msg.key) == "new" else ROLLBACK`,
		},
	}},
	{checker.LostMessage, "wrong-check", "still answered ROLLBACK", "ROLLBACK", shop{
		faults: loseEnd, code: code{"check(msg)": `return COMMIT if owed(msg.transaction_id) else ROLLBACK`},
	}},
	{checker.LostMessage, "unknown-forever", "All 3 checks gave UNKNOWN", "memory", shop{
		faults: loseEnd, code: code{"check(msg)": `return COMMIT if msg.key in memory else UNKNOWN`},
	}},
	{checker.LostMessage, "outbox-skipped", "not yet committed when the job relay sent o-2", "outbox", shop{
		set: []string{plain, "workload.requests=2", "services.orders.jobs=[{run: relay, every: 1s}]"},
		code: with(code{
			"request(key)": `db.begin() | place(key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key) | if key == "o-1": sleep("3s") | db.commit()`,
			"relay()": `for row in db.query("SELECT n, id FROM outbox WHERE n > ? ORDER BY n", memory.get("n", 0)): | ` +
				`  mq.send("orders", row["id"]) |   memory["n"] = row["n"]`,
		}),
	}},
	{checker.LostMessage, "commit-then-send", "died before", "", shop{
		set: []string{plain}, faults: "{do: kill, target: orders, at: db-commit}",
		code: with(code{"request(key)": `place(key) | mq.send("orders", key)`}),
	}},
	{checker.LostMessage, "commit-then-send", "the send failed", "mq.send", shop{
		set: []string{plain}, faults: "{do: broker-busy, for: 1m}", code: with(code{"request(key)": `place(key) | mq.send("orders", key)`}),
	}},
	{checker.LostMessage, "commit-then-send", "saw an error", "INSERT", shop{
		set: []string{plain}, faults: "{do: ambiguous-commit}", code: with(code{"request(key)": `place(key) | mq.send("orders", key)`}),
	}},
	{checker.LostMessage, "commit-then-send", "its handler failed", "", shop{
		set: []string{plain}, code: with(code{"request(key)": `place(key) | throw("no template") | mq.send("orders", key)`}),
	}},
	{checker.LostMessage, "outbox-skipped", "changed its row", "UPDATE", shop{
		set: []string{plain, "services.orders.jobs=[{run: relay, every: 1s}]"}, faults: "{do: kill, target: orders, at: db-commit, nth: 2}",
		code: with(code{"request(key)": `place(key)`, "relay()": `for row in db.query("SELECT id FROM orders WHERE state = 'new'"): | ` +
			`  db.exec("UPDATE orders SET state = 'sent' WHERE id = ?", row["id"]) |   mq.send("orders", row["id"])`}),
	}},
	{checker.LostMessage, "lost-upstream", "never given", "", mailing("{do: kill, target: orders, at: local-commit, restart: 1m}")},
	{checker.LostMessage, "commit-then-send", "shipping/1 died", "", mailing("{do: kill, target: shipping, at: db-commit}")},
	{checker.LostMessage, "never-sent", "Nothing was ever sent", "", shop{code: with(code{"request(key)": `place(key)`})}},

	{checker.PhantomMessage, "send-then-commit", "cannot be taken back", "mq.send", shop{
		set: []string{plain}, faults: "{do: sql-error, target: orders}", code: with(code{"request(key)": `mq.send("orders", key) | place(key)`}),
	}},
	{checker.EarlyMessage, "commit-before-commit", "before MySQL committed", "COMMIT", shop{
		code: code{"request(key)": `db.begin() | mq.send_in_transaction("orders", key) | sleep("1s") | db.commit()`},
	}},
	{checker.PhantomMessage, "commit-before-commit", "never were", "COMMIT", shop{
		code: code{"request(key)": `db.begin() | mq.send_in_transaction("orders", key) | db.rollback()`},
	}},
	{checker.LostEffect, "commit-before-commit", "before MySQL committed", "COMMIT", shop{code: recorded(code{
		"request(key)": `db.begin() | mq.send_in_transaction("orders", key) | sleep("1s") | db.commit()`,
		"consume(msg)": `if owed(msg.key): ` + ship + ` | return ACK`,
	})}},
	{checker.PhantomMessage, "commit-without-order", "failed", "COMMIT", shop{
		faults: "{do: sql-error, target: orders}", code: with(code{"execute(msg)": `attempt(place, msg.key) | return COMMIT`}),
	}},
	{checker.PhantomMessage, "split-transaction", "had not finished", "outbox", shop{faults: "{do: sql-error, at: local-commit}", code: inTwoSteps}},
	{checker.PhantomMessage, "split-transaction", "had not finished", "outbox", shop{faults: "{do: kill, target: orders, at: local-commit}", code: inTwoSteps}},
	{checker.EarlyMessage, "split-transaction", "had not finished", "outbox", shop{faults: "{do: slow-sql, at: local-commit, by: 8s}", code: inTwoSteps}},
	{checker.PhantomMessage, "check-without-order", "orphan", "COMMIT", shop{
		set: []string{"services.orders.producer.retryTimesWhenSendFailed=0", manyChecks}, faults: "{do: lose-send-reply}", code: code{"check(msg)": "return COMMIT"},
	}},
}

var inTwoSteps = code{
	"execute(msg)": `db.exec("INSERT INTO outbox (id) VALUES (?)", msg.key) | ` + usualCode["execute(msg)"],
	"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM outbox WHERE id = ?", msg.key) else UNKNOWN`,
}

var brokerBugs = []planted{
	{checker.LostMessage, "idle-successor", "3 checks found no registered producer", "declares_topic", shop{
		set: []string{"services.orders.producer.declares_topic=false"}, faults: "{do: kill, target: orders, at: local-commit}",
	}},
	{checker.LostMessage, "outage-outlasts-checks", "3 checks found no producer", "transactionCheckMax", shop{
		faults: "{do: kill, target: orders, at: local-commit, restart: 1m}",
	}},
	{checker.LostMessage, "outage-outlasts-checks", "3 checks hit a fault", "transactionCheckMax", shop{
		faults: loseEnd + ", {do: kill, target: mysql, at: 3s, restart: 1m}",
	}},
	{checker.LostMessage, "outage-outlasts-checks", "lost its commit in a power loss", "transactionCheckMax", shop{
		set:    []string{"broker.flushDiskType=SYNC_FLUSH"},
		faults: "{do: power-loss, target: broker, at: committed}, {do: kill, target: orders, at: 3s, restart: 1m}",
	}},
	{checker.LostMessage, "check-backlog", "busy with earlier checks", "UNKNOWN", shop{
		set: []string{"workload.requests=12", "services.orders.producer.checkRequestHoldMax=1"},
		code: with(code{
			"execute(msg)": `place(msg.key) | return UNKNOWN`, "check(msg)": `found = owed(msg.key) | sleep("5s") | return COMMIT if found else UNKNOWN`,
		}),
	}},
	{checker.LostMessage, "first-producer-only", "made first", "producers", shop{
		set:    []string{"client=go", "services.orders={producers: [{group: pg-mail, topic: mail}, {group: pg-order, topic: orders}]}"},
		faults: loseEnd, code: code{"request(key)": `sleep("25s") | mq.send_in_transaction("orders", key, group="pg-order")`},
	}},
	{checker.LostMessage, "no-check-listener", "not transactional", "group", shop{
		set:    []string{"services.mailer={producer: {group: pg-order, topic: orders, transactional: false, declares_topic: true}}"},
		faults: "{do: kill, target: orders, at: local-commit, restart: 1m}",
	}},
	{checker.LostMessage, "immunity-outlasts-checks", "unchecked", "CHECK_IMMUNITY", shop{
		faults: loseEnd, code: code{"request(key)": `mq.send_in_transaction("orders", key, properties={"CHECK_IMMUNITY_TIME_IN_SECONDS": "60"})`},
	}},
	{checker.LostMessage, "immunity-clock-race", "no copy and no check", "immunity-clock-race", shop{
		set: []string{"bugs.immunity-clock-race=true", "workload={service: orders, requests: 200, every: 100us, start: 2990ms}"},
		code: with(code{
			"request(key)": `mq.send_in_transaction("orders", key, properties={"CHECK_IMMUNITY_TIME_IN_SECONDS": "1"})`,
			"execute(msg)": `place(msg.key) | return UNKNOWN`,
		}),
	}},
	{checker.LostMessage, "delayed-half", "delay level 2", "delay_level", shop{
		set: []string{"client=go"}, code: code{"request(key)": `mq.send_in_transaction("orders", key, delay_level=2)`},
	}},
	{checker.LostEffect, "send-back-reply-ignored", "ignored the reply", "send-back-reply-ignored", shop{
		set: []string{"client=go"}, faults: "{do: broker-busy, target: shipping}", code: code{"consume(msg)": "return RETRY"},
	}},
	{checker.LostMessage, "power-loss", "ASYNC_FLUSH", "flushDiskType", shop{faults: "{do: power-loss, target: broker, at: local-begin}"}},
	{checker.NotLinearizable, "power-loss", "page cache", "flushDiskType", shop{faults: "{do: power-loss, target: broker, at: local-begin}"}},
	{checker.LostMessage, "offset-reused", "already past it", "flushDiskType", shop{
		set:    []string{plain, "workload=[{service: orders, requests: 8, every: 1ms}, {service: orders, keys: [a, b, c, d, e, f, g, h], every: 1s, start: 5s}]"},
		code:   with(code{"request(key)": `if attempt(mq.send, "orders", key).ok: place(key)`}),
		faults: "{do: power-loss, target: broker, at: 3s}",
	}},
	{checker.EarlyMessage, "misdirected-end", "the late COMMIT for o-1 ended this one", "flushDiskType", shop{
		set: []string{"workload.requests=2", "workload.every=2s"},
		faults: "{do: power-loss, target: broker, at: local-begin, key: o-1, restart: 100ms}, " +
			"{do: slow-sql, at: local-begin, key: o-1, by: 3s}, {do: slow-sql, at: local-begin, key: o-2, by: 3s}",
	}},
	{checker.LostMessage, "mixed-subscriptions", "do not subscribe to orders alike", "group", shop{
		set: []string{"workload.requests=8", "services.billing={consumer: {group: cg-ship, topic: orders, tags: other}}"},
	}},
	{checker.Unsettled, "mixed-subscriptions", "do not subscribe to orders alike", "group", shop{
		set: []string{"workload.requests=8", "settle=5m", "services.billing={consumer: {group: cg-ship, topic: other, owed: none, effects: none}}"},
	}},
	{checker.LostMessage, "tag-not-subscribed", `"Paid"`, "tag=", shop{
		set:  []string{"services.shipping.consumers=[{group: cg-ship, topic: orders, tags: paid || new}]"},
		code: code{"request(key)": `mq.send_in_transaction("orders", key, tag="Paid")`},
	}},
	{checker.Unsettled, "still-pending", "cut off", "settle", shop{
		set: []string{"settle=1m"}, code: code{"consume(msg)": `sleep("1h") | return ACK`},
	}},
}

var setnxFirst = recorded(code{
	"consume(msg)": `if not redis.set(msg.key, "1", nx=True): return ACK | ` +
		`if attempt(work, msg.key).ok: return ACK | redis.delete(msg.key) | return RETRY`,
	"work(key)": `call(effect, "ship", key) | call(effect, "bill", key)`,
})

func noDedupe(c code) code {
	c["consume(msg)"] = ship + " | return ACK"
	return recorded(c)
}

var consumerBugs = []planted{
	{checker.PhantomEffect, "effect-before-commit", "nothing took it back", "call(", shop{code: recorded(code{
		"execute(msg)": `call(effect, "ship", msg.key) | return ROLLBACK`, "consume(msg)": ship + " | return ACK",
	})}},
	{checker.PhantomEffect, "effect-by-job", "The job sweep", "effect(", shop{
		set:  []string{"services.shipping.jobs=[{run: sweep, every: 10s}]"},
		code: recorded(code{"execute(msg)": "return ROLLBACK", "consume(msg)": ship + " | return ACK", "sweep()": `if not memory: effect("ship", "o-1") | memory[1] = 1`}),
	}},
	{checker.LostEffect, "mark-before-effect", "its process died", "redis.set", shop{faults: "{do: kill, target: shipping, at: redis}", code: setnxFirst}},
	{checker.LostEffect, "mark-before-effect", "its process died", "redis.set", shop{
		faults: "{do: redis-timeout}, {do: kill, target: shipping, at: consumed, after: 1s}", code: setnxFirst,
	}},
	{checker.DuplicateEffect, "mark-removed-after-effect", "was retried", "redis.delete", shop{
		faults: "{do: call-error, at: call-done}", code: setnxFirst,
	}},
	{checker.LostEffect, "retry-skipped", "went by its memory", "ACK", shop{
		faults: "{do: sql-error, target: shipping}",
		code:   code{"consume(msg)": `if msg.key in memory: return ACK | memory[msg.key] = 1 | ` + usualCode["consume(msg)"]},
	}},
	{checker.LostEffect, "ack-despite-failure", "never retried", "ACK", shop{
		faults: "{do: sql-error, target: shipping}",
		code:   code{"consume(msg)": `attempt(db.exec, "INSERT INTO shipments VALUES (?)", msg.key) | return ACK`},
	}},
	{checker.LostEffect, "ack-without-effect", "committed nothing", "ACK", shop{code: code{"consume(msg)": "return ACK"}}},
	{checker.DeadLetter, "poison-message", "17 times", "throw", shop{code: code{"consume(msg)": `throw("bad address")`}}},
	{checker.DeadLetter, "outage-outlasts-retries", "retries ran out", "maxReconsumeTimes", shop{
		set:    []string{"services.shipping.consumers=[{group: cg-ship, topic: orders, maxReconsumeTimes: 1}]"},
		faults: "{do: kill, target: mysql, at: consumed, restart: 2m}",
	}},
	{checker.DuplicateEffect, "repeat-without-redelivery", "no redelivery", "effect", shop{
		code: recorded(code{"consume(msg)": ship + " | " + ship + " | return ACK"}),
	}},
	{checker.DuplicateEffect, "check-then-act", "sent it twice", "SELECT", shop{set: []string{plain}, code: recorded(code{
		"request(key)": shipTwice,
		"consume(msg)": `if db.value("SELECT COUNT(*) FROM outbox WHERE id = ?", msg.key): return ACK | sleep("1s") | ` +
			ship + ` | db.exec("INSERT INTO outbox (id) VALUES (?)", msg.key) | return ACK`,
	})}},
	{checker.DuplicateEffect, "effect-before-mark", "its process died", "redis.get", shop{
		faults: "{do: kill, target: shipping, at: effect}",
		code:   recorded(code{"consume(msg)": `if redis.get(msg.key): return ACK | ` + ship + ` | redis.set(msg.key, "1") | return ACK`}),
	}},
	{checker.DuplicateEffect, "mark-expired", "did not stop", "redis.set", shop{
		faults: "{do: kill, target: shipping, at: consume-answer, restart: 20s}",
		code:   recorded(code{"consume(msg)": `if redis.set(msg.key, "1", nx=True, ttl="10s"): ` + ship + ` | return ACK`}),
	}},
	{checker.DuplicateEffect, "delay-replay", "delay offset", "effect", shop{
		set: []string{plain}, faults: "{do: kill, target: broker, at: consume-answer}",
		code: noDedupe(code{"request(key)": `place(key) | mq.send("orders", key, delay_level=1)`}),
	}},
	{checker.DuplicateEffect, "no-dedupe", "before its offset was saved", "effect", shop{
		faults: "{do: kill, target: shipping, at: consume-answer}", code: noDedupe(code{}),
	}},
	{checker.DuplicateEffect, "no-dedupe", "orphan half", "effect", shop{faults: "{do: lose-send-reply}", code: noDedupe(code{})}},
	{checker.DuplicateEffect, "no-dedupe", "after the scan had passed", "effect", shop{code: noDedupe(code{"execute(msg)": slowExecute})}},
	{checker.DuplicateEffect, "no-dedupe", "had not been written", "effect", shop{
		set: []string{"broker.transactionOpBatchInterval=20000"}, code: noDedupe(code{}),
	}},
	{checker.DuplicateEffect, "no-dedupe", "broker went down", "effect", shop{
		set: []string{manyChecks}, faults: "{do: kill, target: broker, at: committed}", code: noDedupe(code{}),
	}},
}
