package diagnosis_test

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

const (
	slowExecute = `sleep("6s") | place(msg.key) | return COMMIT`
	manyChecks  = "broker.transactionCheckMax=15"
	ship        = `effect("ship", msg.key)`
)

// recorded has the consumer's effects counted by effect().
func recorded(c shop.Code) shop.Code {
	c["effects(key)"] = ""
	return shop.With(c)
}

// mailing is a shop whose consumer passes each new order on to a second topic.
func mailing(faults string) shop.Shop {
	return shop.Shop{
		Faults: faults,
		Set: []string{
			"services.shipping.producer={group: pg-ship, topic: mail, transactional: false}",
			"services.mailer={consumers: [{group: cg-mail, topic: mail, consume: mail, effects: none}]}",
		},
		Code: shop.Code{
			"consume(msg)": `if db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key): mq.send("mail", msg.key) | return ACK`,
			"mail(msg)":    `return ACK`,
		},
	}
}

func mailingBy(faults, consume string) shop.Shop {
	return chained(faults, shop.Code{"consume(msg)": consume})
}

// deadOnArrival is a chain whose first message fails once, and has no retry.
func deadOnArrival(code shop.Code, set string) shop.Shop {
	return chained(shipFails, code, "services.shipping.consumers.0.maxReconsumeTimes=0", set)
}

var producerBugs = []planted{
	{checker.LostMessage, "ambiguous-commit", "saw an error", "ROLLBACK", shop.Shop{
		Faults: "{do: ambiguous-commit}",
		Code:   shop.With(shop.Code{"execute(msg)": `if attempt(place, msg.key).ok: return COMMIT | return ROLLBACK`}),
	}},
	{checker.LostMessage, "ambiguous-commit", "saw an error", "ROLLBACK", shop.Shop{
		Faults: "{do: call-timeout, by: 10s}",
		Code:   shop.With(shop.Code{"execute(msg)": `if attempt(call, place, msg.key).ok: return COMMIT | return ROLLBACK`}),
	}},
	{checker.LostMessage, "ambiguous-commit", "saw an error", "ROLLBACK", shop.Shop{Faults: "{do: redis-timeout}", Code: shop.Code{
		"execute(msg)": `if attempt(redis.set, msg.key, "1").ok: return COMMIT | return ROLLBACK`,
		"check(msg)":   `return UNKNOWN`,
		"owed(key)":    `return redis.get(key) != None`,
	}}},
	{checker.LostMessage, "rollback-despite-commit", "earlier writes were committed", "ROLLBACK", shop.Shop{
		Code: shop.With(shop.Code{"execute(msg)": `place(msg.key) | attempt(place, msg.key) | return ROLLBACK`}),
	}},
	{checker.LostMessage, "rollback-despite-commit", "the caller of the send committed", "ROLLBACK", shop.Shop{
		Code: shop.With(shop.Code{"request(key)": `place(key) | mq.send_in_transaction("orders", key)`, "execute(msg)": "return ROLLBACK"}),
	}},
	{checker.LostMessage, "rollback-despite-commit", "the caller of the send committed", "ROLLBACK", shop.Shop{
		Code: shop.With(shop.Code{"request(key)": `mq.send_in_transaction("orders", key) | place(key)`, "execute(msg)": "return ROLLBACK"}),
	}},
	{checker.LostMessage, "error-means-rollback", "query failed", "ROLLBACK", shop.Shop{
		Faults: shop.LoseEnd + ", {do: sql-error, at: check}",
		Code:   shop.Code{"check(msg)": `if attempt(owed, msg.key).value: return COMMIT | return ROLLBACK`},
	}},
	{checker.LostMessage, "replica-check", "replica was behind", "replica.value", shop.Shop{
		Faults: shop.LoseEnd + ", {do: replica-lag, at: 1s, for: 1m, by: 30s}",
		Code:   shop.Code{"check(msg)": `found = replica.value("SELECT 1 FROM orders WHERE id = ?", msg.key) | return COMMIT if found else ROLLBACK`},
	}},
	{checker.LostMessage, "cached-check", "from Redis", "redis.get", shop.Shop{
		Faults: shop.LoseEnd,
		Code: shop.With(shop.Code{
			"execute(msg)": slowExecute,
			"check(msg)":   `if redis.get(msg.key): return ROLLBACK | if owed(msg.key): return COMMIT | redis.set(msg.key, "no", ttl="30s") | return UNKNOWN`,
		}),
	}},
	{checker.LostMessage, "racy-check", "the producer died", "ROLLBACK", shop.Shop{
		Faults: "{do: kill, target: orders, at: local-commit}", Code: shop.With(shop.Code{"execute(msg)": slowExecute, "check(msg)": shop.Racy}),
	}},
	{checker.LostMessage, "racy-check", "COMMIT was lost", "ROLLBACK", shop.Shop{
		Faults: shop.LoseEnd, Code: shop.With(shop.Code{"execute(msg)": slowExecute, "check(msg)": shop.Racy}),
	}},
	{"stock", "racy-check", "answered COMMIT without seeing", "COMMIT", shop.Shop{
		Set: []string{"invariants=[stock]"},
		Code: shop.With(shop.Code{
			"execute(msg)": `sleep("6s") | place(msg.key) | return ROLLBACK`,
			"check(msg)":   `return ROLLBACK if owed(msg.key) else COMMIT`,
			"stock()":      `return effects("o-1") == 0`,
		}),
	}},
	{"stock", diagnosis.UnknownCause, "never held", "", shop.Shop{Set: []string{"invariants=[stock]"}, Code: shop.With(shop.Code{
		"request(key)": `mq.send_in_transaction("orders", key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key)`,
		"execute(msg)": slowExecute, "check(msg)": shop.Fenced().Code["check(msg)"], "owed(key)": shop.Fenced().Code["owed(key)"],
		"stock()": `return False`,
	})}},
	{"stock", diagnosis.UnknownCause, "never held", "", shop.Shop{Set: []string{"invariants=[stock]"}, Code: shop.Code{"stock()": `return False`}}},
	{checker.LostMessage, "blind-check", "ran no query", "memory", shop.Shop{
		Faults: shop.LoseEnd, Code: shop.Code{"check(msg)": `return COMMIT if msg.key in memory else ROLLBACK`},
	}},
	{checker.LostMessage, "mutable-status", "changed after its commit", "ROLLBACK", shop.Shop{
		Faults: shop.LoseEnd,
		Code: shop.Code{
			"request(key)": `mq.send_in_transaction("orders", key) | db.exec("UPDATE orders SET state = 'cancelled' WHERE id = ?", key)`,
			"check(msg)":   `return COMMIT if db.value("SELECT state FROM orders WHERE id = ?", msg.key) == "new" else ROLLBACK`,
		},
	}},
	{checker.LostMessage, "wrong-check", "still answered ROLLBACK", "ROLLBACK", shop.Shop{
		Faults: shop.LoseEnd, Code: shop.Code{"check(msg)": `return COMMIT if owed(msg.transaction_id) else ROLLBACK`},
	}},
	{checker.LostMessage, "unknown-forever", "All 3 checks gave UNKNOWN", "memory", shop.Shop{
		Faults: shop.LoseEnd, Code: shop.Code{"check(msg)": `return COMMIT if msg.key in memory else UNKNOWN`},
	}},
	{checker.LostMessage, "outbox-skipped", "had moved past this row", "outbox", shop.Shop{
		Set: []string{shop.Plain, "workload.requests=2", "services.orders.jobs=[{run: relay, every: 1s}]"},
		Code: shop.With(shop.Code{
			"request(key)": `db.begin() | place(key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key) | if key == "o-1": sleep("3s") | db.commit()`,
			"relay()": `for row in db.query("SELECT n, id FROM outbox WHERE n > ? ORDER BY n", memory.get("n", 0)): | ` +
				`  mq.send("orders", row["id"]) |   memory["n"] = row["n"]`,
		}),
	}},
	{checker.LostMessage, "commit-then-send", "died before", "mq.send", shop.Shop{
		Set: []string{shop.Plain}, Faults: "{do: kill, target: orders, at: db-commit}",
		Code: shop.With(shop.Code{"request(key)": `place(key) | mq.send("orders", key)`}),
	}},
	{checker.LostMessage, "commit-then-send", "the send failed", "mq.send", shop.Shop{
		Set: []string{shop.Plain}, Faults: "{do: broker-busy, for: 1m}", Code: shop.With(shop.Code{"request(key)": `place(key) | mq.send("orders", key)`}),
	}},
	{checker.LostMessage, "commit-then-send", "saw an error", "mq.send", shop.Shop{
		Set: []string{shop.Plain}, Faults: "{do: ambiguous-commit}", Code: shop.With(shop.Code{"request(key)": `place(key) | mq.send("orders", key)`}),
	}},
	{checker.LostMessage, "commit-then-send", "its handler failed", "", shop.Shop{
		Set: []string{shop.Plain}, Code: shop.With(shop.Code{"request(key)": `place(key) | throw("no template") | mq.send("orders", key)`}),
	}},
	{checker.LostMessage, "outbox-skipped", "its process died before it had sent it", "UPDATE", shop.Shop{
		Set: []string{shop.Plain, "services.orders.jobs=[{run: relay, every: 1s}]"}, Faults: "{do: kill, target: orders, at: db-commit, nth: 2}",
		Code: shop.With(shop.Code{"request(key)": `place(key)`, "relay()": `for row in db.query("SELECT id FROM orders WHERE state = 'new'"): | ` +
			`  db.exec("UPDATE orders SET state = 'sent' WHERE id = ?", row["id"]) |   mq.send("orders", row["id"])`}),
	}},
	{checker.LostMessage, "lost-upstream", "never given", "", mailing("{do: kill, target: orders, at: local-commit, restart: 1m}")},
	{checker.LostMessage, "lost-upstream", "did not send it, and answered ACK", "ACK", mailingBy("{do: sql-error, target: shipping}",
		`if attempt(db.exec, "INSERT IGNORE INTO shipments VALUES (?)", msg.key): mq.send("mail", msg.key) | return ACK`)},
	{checker.LostMessage, "lost-upstream", "leave it for a job", "", deadOnArrival(shop.Code{
		"consume(msg)": `db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key) | return ACK`,
		"relay()":      `for row in db.query("SELECT id FROM shipments"): |   if row["id"] not in memory: memory[row["id"]] = mq.send("mail", row["id"])`,
	}, "services.shipping.jobs=[{run: relay, every: 1s}]")},
	{checker.LostMessage, "not-mended", "cg-ops read it there", "return ACK if", deadOnArrival(shop.Code{
		"redo(msg)": `db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key) | return ACK if msg.key else RETRY`,
	}, `services.ops={consumer: {group: cg-ops, topic: "%DLQ%cg-ship", consume: redo, mends: true}}`)},
	{checker.LostMessage, "lost-upstream", "never acknowledged", "", mailingBy("{do: broker-busy, target: shipping, at: db-commit, for: 5s}",
		`db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key) | if msg.reconsume_times == 0: mq.send("mail", msg.key) | else: throw("gone") | return ACK`)},
	{checker.LostMessage, "never-sent", "Nothing was ever sent", "if now()", mailingBy("{do: kill, target: orders, at: local-commit}",
		`db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key) | if now() < 3000: mq.send("mail", msg.key) | return ACK`)},
	{checker.LostMessage, "never-sent", "Nothing was ever sent", "", mailingBy("{do: sql-error, target: shipping}",
		`attempt(db.exec, "INSERT IGNORE INTO marks VALUES (?)", msg.key) | attempt(db.exec, "INSERT IGNORE INTO shipments VALUES (?)", msg.key) | if msg.tag == "vip": mq.send("mail", msg.key) | return ACK`)},
	{checker.LostMessage, "commit-then-send", "died before", `mq.send("orders"`, shop.Shop{
		Set:    []string{shop.Plain, undeclared, "services.auditor={consumers: [{group: cg-audit, topic: audit, consume: audit, effects: none, owed: either}]}"},
		Faults: noBroker + ", {do: kill, target: orders, at: db-commit}",
		Code: shop.With(shop.Code{
			"request(key)": `attempt(mq.send, "audit", key) | place(key) | mq.send("orders", key)`, "audit(msg)": "return ACK", "either(key)": "return None",
		}),
	}},
	{checker.LostMessage, "commit-then-send", "acknowledged without sending", "", mailing("{do: kill, target: shipping, at: db-commit}")},
	{checker.LostMessage, "never-sent", "Nothing was ever sent", "", shop.Shop{Code: shop.With(shop.Code{"request(key)": `place(key)`})}},

	{checker.PhantomMessage, "send-then-commit", "cannot be taken back", "mq.send", shop.Shop{
		Set: []string{shop.Plain}, Faults: "{do: sql-error, target: orders}", Code: shop.With(shop.Code{"request(key)": `mq.send("orders", key) | place(key)`}),
	}},
	{checker.EarlyMessage, "commit-before-commit", "before MySQL committed", "db.begin", shop.Shop{
		Code: shop.Code{"request(key)": `db.begin() | mq.send_in_transaction("orders", key) | sleep("1s") | db.commit()`},
	}},
	{checker.PhantomMessage, "commit-before-commit", "never were", "db.begin", shop.Shop{
		Code: shop.Code{"request(key)": `db.begin() | mq.send_in_transaction("orders", key) | db.rollback()`},
	}},
	{checker.LostEffect, "commit-before-commit", "before MySQL committed", "db.begin", shop.Shop{Code: recorded(shop.Code{
		"request(key)": `db.begin() | mq.send_in_transaction("orders", key) | sleep("1s") | db.commit()`,
		"consume(msg)": `if owed(msg.key): ` + ship + ` | return ACK`,
	})}},
	{checker.PhantomMessage, "commit-without-order", "failed", "COMMIT", shop.Shop{
		Faults: "{do: sql-error, target: orders}", Code: shop.With(shop.Code{"execute(msg)": `attempt(place, msg.key) | return COMMIT`}),
	}},
	{checker.PhantomMessage, "split-transaction", "had not finished", "outbox", shop.Shop{Faults: "{do: sql-error, at: local-commit}", Code: inTwoSteps}},
	{checker.PhantomMessage, "split-transaction", "had not finished", "outbox", shop.Shop{Faults: "{do: kill, target: orders, at: local-commit}", Code: inTwoSteps}},
	{checker.EarlyMessage, "split-transaction", "had not finished", "outbox", shop.Shop{Faults: "{do: slow-sql, at: local-commit, by: 8s}", Code: inTwoSteps}},
	{checker.PhantomMessage, "check-without-order", "orphan", "COMMIT", shop.Shop{
		Set: []string{"services.orders.producer.retryTimesWhenSendFailed=0", manyChecks}, Faults: "{do: lose-send-reply}", Code: shop.Code{"check(msg)": "return COMMIT"},
	}},
}

var inTwoSteps = shop.Code{
	"execute(msg)": `db.exec("INSERT INTO outbox (id) VALUES (?)", msg.key) | ` + shop.UsualCode["execute(msg)"],
	"check(msg)":   `return COMMIT if db.value("SELECT 1 FROM outbox WHERE id = ?", msg.key) else UNKNOWN`,
}

var brokerBugs = []planted{
	{checker.LostMessage, "idle-successor", "3 checks found no registered producer", "declares_topic", shop.Shop{
		Set: []string{"services.orders.producer.declares_topic=false"}, Faults: "{do: kill, target: orders, at: local-commit}",
	}},
	{checker.LostMessage, "outage-outlasts-checks", "3 checks found no producer", "transactionCheckMax", shop.Shop{
		Faults: "{do: kill, target: orders, at: local-commit, restart: 1m}",
	}},
	{checker.LostMessage, "outage-outlasts-checks", "3 checks hit a fault", "transactionCheckMax", shop.Shop{
		Faults: shop.LoseEnd + ", {do: kill, target: mysql, at: 3s, restart: 1m}",
	}},
	{checker.LostMessage, "outage-outlasts-checks", "lost its commit in a power loss", "transactionCheckMax", shop.Shop{
		Set:    []string{"broker.flushDiskType=SYNC_FLUSH"},
		Faults: "{do: power-loss, target: broker, at: committed}, {do: kill, target: orders, at: 3s, restart: 1m}",
	}},
	{checker.LostMessage, "check-backlog", "busy with earlier checks", "UNKNOWN", shop.Shop{
		Set: []string{"workload.requests=12", "services.orders.producer.checkRequestHoldMax=1"},
		Code: shop.With(shop.Code{
			"execute(msg)": `place(msg.key) | return UNKNOWN`, "check(msg)": `found = owed(msg.key) | sleep("5s") | return COMMIT if found else UNKNOWN`,
		}),
	}},
	{checker.LostMessage, "first-producer-only", "made first", "producers", shop.Shop{
		Set:    []string{"client=go", "services.orders={producers: [{group: pg-mail, topic: mail}, {group: pg-order, topic: orders}]}"},
		Faults: shop.LoseEnd, Code: shop.Code{"request(key)": `sleep("25s") | mq.send_in_transaction("orders", key, group="pg-order")`},
	}},
	{checker.LostMessage, "no-check-listener", "not transactional", "group", shop.Shop{
		Set:    []string{"services.mailer={producer: {group: pg-order, topic: orders, transactional: false, declares_topic: true}}"},
		Faults: "{do: kill, target: orders, at: local-commit, restart: 1m}",
	}},
	{checker.LostMessage, "immunity-outlasts-checks", "unchecked", "CHECK_IMMUNITY", shop.Shop{
		Faults: shop.LoseEnd, Code: shop.Code{"request(key)": `mq.send_in_transaction("orders", key, properties={"CHECK_IMMUNITY_TIME_IN_SECONDS": "60"})`},
	}},
	{checker.LostMessage, "immunity-clock-race", "no copy and no check", "immunity-clock-race", shop.Shop{
		Set: []string{"bugs.immunity-clock-race=true", "workload={service: orders, requests: 200, every: 100us, start: 2990ms}"},
		Code: shop.With(shop.Code{
			"request(key)": `mq.send_in_transaction("orders", key, properties={"CHECK_IMMUNITY_TIME_IN_SECONDS": "1"})`,
			"execute(msg)": `place(msg.key) | return UNKNOWN`,
		}),
	}},
	{checker.LostMessage, "delayed-half", "delay level 2", "delay_level", shop.Shop{
		Set: []string{"client=go"}, Code: shop.Code{"request(key)": `mq.send_in_transaction("orders", key, delay_level=2)`},
	}},
	{checker.LostEffect, "send-back-reply-ignored", "ignored the reply", "send-back-reply-ignored", shop.Shop{
		Set: []string{"client=go"}, Faults: "{do: broker-busy, target: shipping}", Code: shop.Code{"consume(msg)": "return RETRY"},
	}},
	{checker.LostMessage, "power-loss", "ASYNC_FLUSH", "flushDiskType", shop.Shop{Faults: "{do: power-loss, target: broker, at: local-begin}"}},
	{checker.NotLinearizable, "power-loss", "page cache", "flushDiskType", shop.Shop{Faults: "{do: power-loss, target: broker, at: local-begin}"}},
	{checker.LostMessage, "offset-reused", "already past it", "flushDiskType", shop.Shop{
		Set:    []string{shop.Plain, "workload=[{service: orders, requests: 8, every: 1ms}, {service: orders, keys: [a, b, c, d, e, f, g, h], every: 1s, start: 5s}]"},
		Code:   shop.With(shop.Code{"request(key)": `if attempt(mq.send, "orders", key).ok: place(key)`}),
		Faults: "{do: power-loss, target: broker, at: 3s}",
	}},
	{checker.EarlyMessage, "misdirected-end", "the late COMMIT for o-1 ended this one", "flushDiskType", shop.Shop{
		Set: []string{"workload.requests=2", "workload.every=2s"},
		Faults: "{do: power-loss, target: broker, at: local-begin, key: o-1, restart: 100ms}, " +
			"{do: slow-sql, at: local-begin, key: o-1, by: 3s}, {do: slow-sql, at: local-begin, key: o-2, by: 3s}",
	}},
	{checker.LostMessage, "mixed-subscriptions", "do not subscribe to orders alike", "group", shop.Shop{
		Set: []string{"workload.requests=8", "services.billing={consumer: {group: cg-ship, topic: orders, tags: other}}"},
	}},
	{checker.Unsettled, "mixed-subscriptions", "do not subscribe to orders alike", "group", shop.Shop{
		Set: []string{"workload.requests=8", "settle=5m", "services.billing={consumer: {group: cg-ship, topic: other, owed: none, effects: none}}"},
	}},
	{checker.LostMessage, "tag-not-subscribed", `"Paid"`, "tag=", shop.Shop{
		Set:  []string{"services.shipping.consumers=[{group: cg-ship, topic: orders, tags: paid || new}]"},
		Code: shop.Code{"request(key)": `mq.send_in_transaction("orders", key, tag="Paid")`},
	}},
	{checker.Unsettled, "still-pending", "cut off", "settle", shop.Shop{
		Set: []string{"settle=1m"}, Code: shop.Code{"consume(msg)": `sleep("1h") | return ACK`},
	}},
}

var setnxFirst = recorded(shop.Code{
	"consume(msg)": `if not redis.set(msg.key, "1", nx=True): return ACK | ` +
		`if attempt(work, msg.key).ok: return ACK | redis.delete(msg.key) | return RETRY`,
	"work(key)": `call(effect, "ship", key) | call(effect, "bill", key)`,
})

func noDedupe(c shop.Code) shop.Code {
	c["consume(msg)"] = ship + " | return ACK"
	return recorded(c)
}

var consumerBugs = []planted{
	{checker.PhantomEffect, "effect-before-commit", "nothing took it back", "call(", shop.Shop{Code: recorded(shop.Code{
		"execute(msg)": `call(effect, "ship", msg.key) | return ROLLBACK`, "consume(msg)": ship + " | return ACK",
	})}},
	{checker.PhantomEffect, "effect-by-job", "The job sweep", "effect(", shop.Shop{
		Set:  []string{"services.shipping.jobs=[{run: sweep, every: 10s}]"},
		Code: recorded(shop.Code{"execute(msg)": "return ROLLBACK", "consume(msg)": ship + " | return ACK", "sweep()": `if not memory: effect("ship", "o-1") | memory[1] = 1`}),
	}},
	{checker.LostEffect, "mark-before-effect", "its process died", "redis.set", shop.Shop{Faults: "{do: kill, target: shipping, at: redis}", Code: setnxFirst}},
	{checker.LostEffect, "mark-before-effect", "its process died", "redis.set", shop.Shop{
		Faults: "{do: redis-timeout}, {do: kill, target: shipping, at: consumed, after: 1s}", Code: setnxFirst,
	}},
	{checker.DuplicateEffect, "mark-removed-after-effect", "was retried", "redis.delete", shop.Shop{
		Faults: "{do: call-error, at: call-done}", Code: setnxFirst,
	}},
	{checker.LostEffect, "retry-skipped", "went by its memory", "ACK", shop.Shop{
		Faults: "{do: sql-error, target: shipping}",
		Code:   shop.Code{"consume(msg)": `if msg.key in memory: return ACK | memory[msg.key] = 1 | ` + shop.UsualCode["consume(msg)"]},
	}},
	{checker.LostEffect, "ack-despite-failure", "never retried", "ACK", shop.Shop{
		Faults: "{do: sql-error, target: shipping}",
		Code:   shop.Code{"consume(msg)": `attempt(db.exec, "INSERT INTO shipments VALUES (?)", msg.key) | return ACK`},
	}},
	{checker.LostEffect, "ack-without-effect", "committed nothing", "ACK", shop.Shop{Code: shop.Code{"consume(msg)": "return ACK"}}},
	{checker.DeadLetter, "poison-message", "17 times", "throw", shop.Shop{Code: shop.Code{"consume(msg)": `throw("bad address")`}}},
	{checker.DeadLetter, "outage-outlasts-retries", "retries ran out", "maxReconsumeTimes", shop.Shop{
		Set:    []string{"services.shipping.consumers=[{group: cg-ship, topic: orders, maxReconsumeTimes: 1}]"},
		Faults: "{do: kill, target: mysql, at: consumed, restart: 2m}",
	}},
	{checker.DuplicateEffect, "repeat-without-redelivery", "no redelivery", "effect", shop.Shop{
		Code: recorded(shop.Code{"consume(msg)": ship + " | " + ship + " | return ACK"}),
	}},
	{checker.DuplicateEffect, "check-then-act", "sent it twice", "SELECT", shop.Shop{Set: []string{shop.Plain}, Code: recorded(shop.Code{
		"request(key)": shop.ShipTwice,
		"consume(msg)": `if db.value("SELECT COUNT(*) FROM outbox WHERE id = ?", msg.key): return ACK | sleep("1s") | ` +
			ship + ` | db.exec("INSERT INTO outbox (id) VALUES (?)", msg.key) | return ACK`,
	})}},
	{checker.DuplicateEffect, "effect-before-mark", "its process died", "effect(", shop.Shop{
		Faults: "{do: kill, target: shipping, at: effect}",
		Code:   recorded(shop.Code{"consume(msg)": `if redis.get(msg.key): return ACK | ` + ship + ` | redis.set(msg.key, "1") | return ACK`}),
	}},
	{checker.DuplicateEffect, "redis-failover", "write to o-1", "redis.set", shop.Shop{
		Faults: "{do: redis-failover, at: redis, by: 1s}, {do: kill, target: shipping, at: consume-answer, restart: 2s}",
		Code:   recorded(shop.Code{"consume(msg)": `if redis.set(msg.key, "1", nx=True): ` + ship + ` | return ACK`}),
	}},
	{checker.LostEffect, "redis-failover", "write to shipped", "SADD", shop.Shop{
		Faults: "{do: redis-failover, at: consume-answer, by: 1s}",
		Code:   shop.Code{"consume(msg)": `redis.command("SADD", "shipped", msg.key) | return ACK`, "effects(key)": `return redis.command("SISMEMBER", "shipped", key)`},
	}},
	{checker.LostEffect, "mark-before-effect", "its process died", "SADD", shop.Shop{
		Set: []string{"workload.requests=3"}, Faults: "{do: kill, target: shipping, at: redis, key: o-2}",
		Code: recorded(shop.Code{"consume(msg)": `if redis.command("SADD", "seen", msg.key): ` + ship + ` | return ACK`}),
	}},
	{checker.DuplicateEffect, "effect-before-mark", "its process died", "effect(", shop.Shop{
		Set: []string{"workload.requests=3"}, Faults: "{do: kill, target: shipping, at: effect, key: o-2}",
		Code: recorded(shop.Code{"consume(msg)": `if redis.command("HGET", "seen", msg.key): return ACK | ` + ship + ` | redis.command("HSET", "seen", msg.key, 1) | return ACK`}),
	}},
	{checker.DuplicateEffect, "mark-expired", "had expired", "redis.set", shop.Shop{
		Faults: "{do: kill, target: shipping, at: consume-answer, restart: 20s}",
		Code:   recorded(shop.Code{"consume(msg)": `if redis.set(msg.key, "1", nx=True, ttl="10s"): ` + ship + ` | return ACK`}),
	}},
	{checker.DuplicateEffect, "delay-replay", "delay offset", "effect", shop.Shop{
		Set: []string{shop.Plain}, Faults: "{do: kill, target: broker, at: consume-answer}",
		Code: noDedupe(shop.Code{"request(key)": `place(key) | mq.send("orders", key, delay_level=1)`}),
	}},
	{checker.DuplicateEffect, "no-dedupe", "before its offset was saved", "effect", shop.Shop{
		Faults: "{do: kill, target: shipping, at: consume-answer}", Code: noDedupe(shop.Code{}),
	}},
	{checker.DuplicateEffect, "no-dedupe", "orphan half", "effect", shop.Shop{Faults: "{do: lose-send-reply}", Code: noDedupe(shop.Code{})}},
	{checker.DuplicateEffect, "no-dedupe", "after the scan had passed", "effect", shop.Shop{Code: noDedupe(shop.Code{"execute(msg)": slowExecute})}},
	{checker.DuplicateEffect, "no-dedupe", "had not been written", "effect", shop.Shop{
		Set: []string{"broker.transactionOpBatchInterval=20000"}, Code: noDedupe(shop.Code{}),
	}},
	{checker.DuplicateEffect, "no-dedupe", "broker went down", "effect", shop.Shop{
		Set: []string{manyChecks}, Faults: "{do: kill, target: broker, at: committed}", Code: noDedupe(shop.Code{}),
	}},
}
