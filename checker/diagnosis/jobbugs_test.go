package diagnosis_test

import (
	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

const (
	forEachNew  = `for row in db.query("SELECT id FROM orders WHERE state = 'new'"): | `
	setState    = `db.exec("UPDATE orders SET state = ? WHERE id = ?", `
	sendRow     = `mq.send("orders", row["id"])`
	busyForLong = "{do: broker-busy, at: 1s, for: 1m}"
	noBroker    = "{do: kill, target: broker, at: 100ms, restart: 1m}"
	undeclared  = "services.orders.producer.declares_topic=false"
	insertShip  = `db.exec("INSERT IGNORE INTO shipments VALUES (?)", `
)

func relayed(faults, relay string, set ...string) shop.Shop {
	return shop.Shop{
		Set: append([]string{shop.Plain, relayEvery, briefly}, set...), Faults: faults, Schema: moreColumns + " ALTER TABLE orders ADD claimed DATETIME;",
		Code: shop.Code{"request(key)": placeByName, "execute(msg)": "", "relay()": relay},
	}
}

// drained is a shop whose consumer leaves the work in a Redis list.
func drained(faults, sweep string) shop.Shop {
	return shop.Shop{Set: []string{sweepEvery, briefly}, Faults: faults, Code: shop.Code{
		"consume(msg)": `redis.command("RPUSH", "todo", msg.key) | return ACK`, "sweep()": sweep,
	}}
}

// jobBugs leave an order where no job finds it.
var jobBugs = []planted{
	// One query finds both the new rows and the old claims.
	{checker.LostMessage, "outbox-skipped", "its claimed is NULL", "'sending' WHERE", relayed("{do: kill, target: orders, at: sent}",
		`for row in db.query("SELECT id FROM orders WHERE state = 'new' OR state = 'sending' AND claimed < NOW()"): | `+
			`  db.exec("UPDATE orders SET state = 'sending' WHERE id = ?", row["id"]) |   `+sendRow+` |   `+setState+`"sent", row["id"])`)},
	{checker.LostMessage, "outbox-skipped", "its claimed is NULL", "'sending' WHERE", relayed("{do: kill, target: orders, at: sent}",
		`db.exec("UPDATE orders SET state = 'new' WHERE state = 'sending' AND claimed < NOW()") | `+forEachNew+
			`  db.exec("UPDATE orders SET state = 'sending' WHERE id = ?", row["id"]) |   `+sendRow+` |   `+setState+`"sent", row["id"])`)},
	{checker.LostMessage, "outbox-skipped", "left its claimed as it was", "'new' WHERE", relayed("{do: kill, target: orders, at: sent}",
		`db.exec("UPDATE orders SET state = 'new' WHERE state = 'sending' AND claimed < NOW()") | `+
			`for row in db.query("SELECT id FROM orders WHERE state = 'new' AND claimed IS NULL"): | `+
			`  db.exec("UPDATE orders SET state = 'sending', claimed = NOW() WHERE id = ?", row["id"]) |   `+sendRow+` |   `+setState+`"sent", row["id"])`)},
	{checker.LostMessage, "outbox-skipped", "had sent 1 message, and with one statement took 2 rows", "UPDATE", relayed("{do: kill, target: orders, at: sent, key: o-2}",
		`sleep("3s") | `+forEachNew+`  `+sendRow+` |   db.exec("UPDATE orders SET state = 'sent'")`, twoKeys)},
	{checker.LostMessage, "outbox-skipped", "failed to send it, and then took it out", "UPDATE", relayed(busyForLong,
		forEachNew+`  attempt(lambda: `+sendRow+`) |   `+setState+`"sent", row["id"])`)},
	{checker.LostMessage, "outbox-skipped", "The send failed, and the job relay moved its position", "mq.send", shop.Shop{
		Set: []string{shop.Plain, relayEvery, briefly}, Faults: busyForLong,
		Code: shop.With(shop.Code{
			"request(key)": `place(key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key)`,
			"relay()":      `for row in db.query("SELECT n, id FROM outbox WHERE n > ?", memory.get("n", 0)): |   memory["n"] = row["n"] |   ` + sendRow,
		}),
	}},
	{checker.LostMessage, "outbox-skipped", "on a path that does not send it", `"done"`, relayed(busyForLong,
		`for row in db.query("SELECT id, state FROM orders WHERE state <> 'done'"): |   if row["state"] == "new": |     `+
			setState+`"begun", row["id"]) |     `+sendRow+` |   `+setState+`"done", row["id"])`)},
	{checker.LostMessage, "stale-snapshot", "a replica that was behind", "replica.value", relayed("{do: replica-lag, at: 1s, for: 1m, by: 30s}",
		forEachNew+`  if replica.value("SELECT 1 FROM orders WHERE id = ?", row["id"]): `+sendRow+` |   `+setState+`"sent", row["id"])`)},
	{checker.LostMessage, "commit-then-send", "the job had nothing to send", "INTO outbox", shop.Shop{
		Set: []string{shop.Plain, relayEvery, briefly}, Faults: "{do: kill, target: orders, at: db-commit}",
		Code: shop.With(shop.Code{
			"request(key)": `place(key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key)`,
			"relay()":      `for row in db.query("SELECT id FROM outbox"): |   ` + sendRow + ` |   db.exec("DELETE FROM outbox WHERE id = ?", row["id"])`,
		}),
	}},
	{checker.LostMessage, "partial-commit", "committed the order without it", "attempt(db.exec", shop.Shop{
		Set: []string{shop.Plain, relayEvery, briefly}, Faults: "{do: lock-timeout, at: request, step: 2, by: 1s}",
		Code: shop.With(shop.Code{
			"request(key)": `db.begin() | place(key) | attempt(db.exec, "INSERT INTO outbox (id) VALUES (?)", key) | db.commit()`,
			"relay()":      `for row in db.query("SELECT id FROM outbox"): |   ` + sendRow + ` |   db.exec("DELETE FROM outbox WHERE id = ?", row["id"])`,
		}),
	}},
	{checker.LostEffect, "ack-without-effect", "leaves the work to the job sweep", "ACK", shop.Shop{
		Set: []string{"services.shipping.jobs=[{run: sweep, every: 20s}]", briefly}, Faults: "{do: restart, target: shipping, at: consume-answer}",
		Code: shop.Code{"consume(msg)": `memory[msg.key] = 1 | return ACK`, "sweep()": `for key in memory: ` + insertShip + `key)`},
	}},
	// With no route, a send makes no attempt.
	{checker.LostMessage, "outbox-skipped", "failed before it had sent it", "UPDATE", relayed(noBroker, forEachNew+`  `+setState+`"sent", row["id"]) |   `+sendRow, undeclared)},
	{checker.LostMessage, "commit-then-send", "failed with no route info", "mq.send", shop.Shop{
		Set: []string{shop.Plain, undeclared}, Faults: noBroker, Code: shop.With(shop.Code{"request(key)": `place(key) | attempt(mq.send, "orders", key)`}),
	}},
	// The query still finds the row, so what keeps the job from it is in the code.
	{checker.LostMessage, "unknown", "waited in orders for a job that never sent it", "SELECT id", relayed(busyForLong,
		forEachNew+`  if row["id"] in memory: continue |   memory[row["id"]] = 1 |   `+sendRow+` |   `+setState+`"sent", row["id"])`)},
	{checker.LostEffect, "job-skipped", "failed before it had applied it", "LPOP", drained("{do: sql-error, target: shipping}",
		`key = redis.command("LPOP", "todo") | if key: `+insertShip+`key)`)},
	{checker.LostEffect, "job-skipped", "failed to apply it, and then took it out", "LREM", drained("{do: sql-error, target: shipping}",
		`for key in redis.command("LRANGE", "todo", 0, -1): |   attempt(lambda: `+insertShip+`key)) |   redis.command("LREM", "todo", 1, key)`)},
	{checker.DuplicateEffect, "repeat-without-redelivery", "worked on the order at once", "UPDATE orders", shop.Shop{
		Set: []string{sweepEvery, briefly, "services.shipping.instances=2"},
		Code: inOutbox(shop.Code{
			"consume(msg)": setState + `"due", msg.key) | return ACK`,
			"sweep()": `for row in db.query("SELECT id FROM orders WHERE state = 'due'"): |   sleep("3s") |   db.begin() |   ` + setState + `"done", row["id"]) | ` +
				`  db.exec("INSERT INTO outbox (id) VALUES (?)", row["id"]) |   db.commit()`,
		}),
	}},
}
