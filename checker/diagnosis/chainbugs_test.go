package diagnosis_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/internal/shop"
)

const (
	sendMail     = `mq.send("mail", msg.key)`
	sendMailHalf = `mq.send_in_transaction("mail", msg.key)`
	busyForMail  = "{do: broker-busy, target: shipping, at: consumed, for: 5s}"
	shipFails    = "{do: sql-error, target: shipping, at: consumed}"
	broadcasting = "services.shipping.consumers.0.messageModel=BROADCASTING"
	drainEvery   = "services.shipping.jobs=[{run: drain, every: 5s}]"
	auditor      = "services.auditor={producer: {group: pg-audit, topic: mail, transactional: false}, " +
		"consumer: {group: cg-audit, topic: audit, consume: audit, owed: none, effects: none, may_idle: true}}"
)

// chained is mailing with other code and settings.
func chained(faults string, code shop.Code, set ...string) shop.Shop {
	s := mailing(faults)
	s.Set = append(s.Set, set...)
	maps.Copy(s.Code, code)
	return s
}

// mailingInTransaction passes the order on by a transactional send, whose check is right.
func mailingInTransaction(faults, consume, execute string) shop.Shop {
	return chained(faults, shop.Code{
		"consume(msg)": consume, "pack(msg)": execute, "packed(msg)": `return COMMIT if effects(msg.key) else ROLLBACK`,
	}, "services.shipping.producer={group: pg-ship, topic: mail, execute: pack, check: packed, declares_topic: true}")
}

// mailingFromMemory leaves the send to a job.
func mailingFromMemory(faults, drain string) shop.Shop {
	return chained(faults, shop.Code{
		"consume(msg)": shipKey + ` | memory.setdefault("due", []).append(msg.key) | return ACK`,
		"drain()":      `due = memory.get("due", []) | while due: |   ` + drain,
	}, drainEvery, briefly)
}

// redriving has a reader for the one dead letter of cg-ship, which takes only the tag "new".
func redriving(mends, redo string) shop.Shop {
	return shop.Shop{
		Faults: shipFails,
		Set: []string{
			auditor, "services.shipping.consumers=[{group: cg-ship, topic: orders, tags: new, maxReconsumeTimes: 0}]",
			`services.ops={producer: {group: pg-ops, topic: orders, transactional: false}, consumer: {group: cg-ops, topic: "%DLQ%cg-ship", consume: redo, mends: ` + mends + `}}`,
		},
		Code: shop.Code{"request(key)": `mq.send_in_transaction("orders", key, tag="new")`, "redo(msg)": redo + ` | return ACK`, "audit(msg)": "return ACK"},
	}
}

// deciding stores an outcome and passes it on as a tag. A retry would decide otherwise.
func deciding(faults, consume string, set ...string) shop.Shop {
	return chained(faults, shop.Code{
		"consume(msg)":  `outcome = "late" if msg.reconsume_times else "early" | ` + consume,
		"outcomes(key)": `return [row["state"] for row in db.query("SELECT state FROM orders WHERE id = ?", "for " + key)]`,
	}, append([]string{"services.shipping.consumers.0.effects=none", "services.mailer.consumers.0.owed=outcomes"}, set...)...)
}

// decidingForOne has a group that takes one of those outcomes, and lists no tags.
func decidingForOne(tag string) shop.Shop {
	s := deciding(busyForMail, storeOutcome+` | `+sendOutcome+` | return ACK`, "services.mailer.consumers.0.owed=wanted", "services.mailer.consumers.0.tags="+tag)
	s.Code["wanted(key)"] = `return outcomes(key) == ["` + tag + `"]`
	return s
}

const (
	storeOutcome = `db.exec("INSERT IGNORE INTO orders VALUES (?, ?)", "for " + msg.key, outcome)`
	sendOutcome  = `mq.send("mail", msg.key, tag=outcome)`
	unsureShip   = "{do: ambiguous-commit, target: shipping}"
)

// fencing passes the order on by a transactional send, whose listener has the effect and a row for its check.
func fencing(faults, guard, fence string) shop.Shop {
	s := mailingInTransaction(faults, guard+sendMailHalf+` | return ACK`, `db.begin() | db.exec("INSERT INTO marks VALUES (?)", `+fence+`) | `+note+` | db.commit() | return COMMIT`)
	s.Set, s.Code = append(s.Set, shop.Plain), shop.With(inOutbox(s.Code))
	s.Code["request(key)"] = shop.ShipTwice
	return s
}

// mailingOrLeaving sends as best it can and marks the order's row if it could. A job reads the recent rows that meet the condition.
func mailingOrLeaving(condition, then string) shop.Shop {
	s := chained("{do: broker-busy, target: shipping, at: consumed, for: 1s}", shop.Code{
		"consume(msg)": shipKey + ` | db.exec("INSERT IGNORE INTO letters (id) VALUES (?)", msg.key) | attempt(post, msg.key) | return ACK`,
		"post(key)":    `mq.send("mail", key) | db.exec("UPDATE letters SET sent = TRUE WHERE id = ?", key)`,
		"drain()":      `for row in db.query("SELECT id FROM letters WHERE ` + condition + ` AND at > NOW(3) - INTERVAL 1 SECOND"): ` + then,
	}, "services.shipping.jobs=[{run: drain, every: 30s}]", "settle=10m")
	s.Schema = " CREATE TABLE letters (id VARCHAR(32) PRIMARY KEY, sent BOOLEAN DEFAULT FALSE, at DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3));"
	return s
}

// chainBugs are in a consumer that passes the order on, or in the reader of its dead letters.
var chainBugs = []planted{
	{checker.LostMessage, "lost-upstream", "with no faults too: no label", "throw", mailingInTransaction("", sendMailHalf+` | return ACK`, `throw("no label") | return COMMIT`)},
	{checker.LostMessage, "lost-upstream", "answered ACK all the same", "return ACK", mailingInTransaction(shipFails, sendMailHalf+` | return ACK`, shipKey+` | return COMMIT`)},
	{checker.LostMessage, "unknown", "answered ROLLBACK, with no failure", "return ROLLBACK", mailingInTransaction("", sendMailHalf+` | return ACK`, `return ROLLBACK`)},
	{checker.LostMessage, "commit-then-send", "the listener answered ACK", "attempt", mailingInTransaction(busyForMail,
		`attempt(mq.send_in_transaction, "mail", msg.key) | return ACK`, shipKey+` | return COMMIT`)},
	{checker.LostMessage, "commit-then-send", "acknowledged without sending", "redis.set", mailingInTransaction(shipFails, markedForward, shipKey+` | return COMMIT`)},
	{checker.LostMessage, "commit-then-send", "acknowledged without sending", "redis.set", mailingInTransaction("{do: kill, target: shipping, at: half-sent, after: 100us}", markedForward, shipKey+` | return COMMIT`)},
	{checker.LostMessage, "lost-upstream", "with no faults too: no label", "throw", chained("", shop.Code{
		"consume(msg)": shipKey + ` | throw("no label") | ` + sendMail + ` | return ACK`,
	}, "services.shipping.consumers.0.maxReconsumeTimes=0")},

	{checker.LostMessage, "commit-then-send", "and so in memory", "return ACK", mailingFromMemory("{do: restart, target: shipping, at: consume-answer, after: 100ms}", `mq.send("mail", due[0]) |   due.pop(0)`)},
	{checker.LostMessage, "commit-then-send", "the send failed", "due.pop", mailingFromMemory("{do: broker-busy, target: shipping, at: consumed, for: 10s}", `mq.send("mail", due.pop(0))`)},

	{checker.LostMessage, "retry-skipped", "acknowledged without sending", "reconsume_times", mailingBy(shipFails, shipKey+` | if msg.reconsume_times: return ACK | `+sendMail+` | return ACK`)},
	{checker.LostMessage, "retry-skipped", "acknowledged without sending", "in memory", mailingBy(busyForMail,
		`if msg.key in memory: return ACK | `+shipKey+` | memory[msg.key] = True | `+sendMail+` | return ACK`)},
	// The consumer in the middle has no ground truth, and so no finding.
	{checker.LostMessage, "lost-upstream", "On the way to audit: One delivery wrote", "if db.exec", chained("{do: kill, target: shipping, at: db-commit}", shop.Code{
		"consume(msg)": `if ` + shipKey + `: mq.send("audit", msg.key) | return ACK`, "audit(msg)": sendMail + ` | return ACK`,
	}, auditor, "services.shipping.producer.topic=audit")},
	{checker.PhantomMessage, "unknown", "under the key mail-o-1", "mq.send", mailingBy("", shipKey+` | mq.send("mail", "mail-" + msg.key) | return ACK`)},

	{checker.LostMessage, "tag-changed", `sent the tag "late" instead`, "mq.send", deciding(unsureShip, storeOutcome+` | `+sendOutcome+` | return ACK`)},
	{checker.LostMessage, "tag-changed", `its outcome was "early"`, "mq.send", deciding(busyForMail, storeOutcome+` | `+sendOutcome+` | return ACK`)},
	{checker.PhantomMessage, "tag-changed", `sent the tag "late" instead`, "mq.send", deciding(unsureShip, storeOutcome+` | `+sendOutcome+` | return ACK`)},
	{checker.LostMessage, "tag-changed", `its outcome was "early"`, "mq.send", decidingForOne("early")},
	{checker.PhantomMessage, "tag-changed", `its outcome was "early"`, "mq.send", decidingForOne("late")},
	// The message that sets a tagged one off has no tag.
	{checker.LostMessage, "commit-then-send", "acknowledged without sending", "if db.exec", deciding(unsureShip, `if `+storeOutcome+`: `+sendOutcome+` | return ACK`)},
	{checker.PhantomMessage, "unknown", "what that step committed does not make it owed", "mq.send", deciding("", storeOutcome+` | mq.send("mail", msg.key, tag="late") | return ACK`)},

	{checker.DuplicateEffect, "check-then-act", "its row in outbox", "if effects", fencing("", `if effects(msg.key): return ACK | `, "msg.transaction_id")},
	{checker.DuplicateEffect, "no-dedupe", "applied it both times", "INTO outbox", fencing("", "", "msg.transaction_id")},
	{checker.DuplicateEffect, "dedupe-key-changed", "column id of marks", "marks", fencing("", "", `msg.key + ":" + msg.transaction_id[16:]`)},

	{checker.DeadLetter, "outage-outlasts-retries", "with delayLevelWhenNextConsume=0, this plan has no", "delayLevelWhenNextConsume", shop.Shop{
		Faults: shipFails, Set: []string{"services.shipping.consumers.0.delayLevelWhenNextConsume=-1"},
	}},
	{checker.LostMessage, "aged-out", "if at were more recent", "FROM letters", mailingOrLeaving("NOT sent", `post(row["id"])`)},
	{checker.LostMessage, "commit-then-send", "the listener answered ACK", "mq.send", mailingOrLeaving("TRUE", `print(row)`)},
	{checker.LostEffect, "send-then-commit", "That message led to a delivery of o-1 to cg-mail", "mq.send", chained("", shop.Code{
		"consume(msg)": sendMail + ` | sleep("1m") | ` + shipKey + ` | return ACK`,
		"mail(msg)":    `if effects(msg.key): db.exec("INSERT IGNORE INTO marks VALUES (?)", msg.key) | return ACK`,
		"mailed(key)":  `return db.value("SELECT COUNT(*) FROM marks WHERE id = ?", key)`,
	}, "services.mailer.consumers.0.effects=mailed")},
	{checker.LostMessage, "lost-upstream", "Mend the lost-effect in cg-ship", "", chained(shipFails, shop.Code{
		"consume(msg)": `if redis.set(msg.key, 1, nx=True): db.transaction(pack, msg) | return ACK`,
		"pack(msg)":    shipKey + ` | ` + note,
		"drain()":      `for row in db.query("SELECT id FROM outbox"): |   mq.send("mail", row["id"]) |   db.exec("DELETE FROM outbox WHERE id = ?", row["id"])`,
	}, drainEvery, briefly)},
	{checker.LostEffect, "broadcast-dropped", "CLUSTERING", "messageModel", shop.Shop{Faults: shipFails, Set: []string{broadcasting}}},
	{checker.LostEffect, "broadcast-dropped", "CLUSTERING", "throw", shop.Shop{Set: []string{broadcasting}, Code: shop.Code{"consume(msg)": `throw("no label")`}}},
	{checker.DeadLetter, "not-mended", "to audit, not to orders", "mq.send", redriving("true", `mq.send("audit", msg.key, tag=msg.tag)`)},
	{checker.DeadLetter, "not-mended", `another key, "new"`, "mq.send", redriving("true", `mq.send("orders", msg.tag, tag=msg.tag)`)},
	{checker.DeadLetter, "not-mended", `with the tag ""`, "mq.send", redriving("true", `mq.send("orders", msg.key)`)},
	{checker.DeadLetter, "not-mended", "to audit", "return ACK", redriving("true", note+` | mq.send("audit", msg.key)`)},
	{checker.DeadLetter, "outage-outlasts-retries", "cg-ops read it there and answered ACK. If that reader", "maxReconsumeTimes", redriving("false", `print(msg.key)`)},
}

const markedForward = `if not redis.set(msg.key, 1, nx=True): return ACK | return ACK if ` + sendMailHalf + `.state == COMMIT else RETRY`

// The write that makes a message owed is not at fault, and neither is a fault that came before a send which is never made.
func TestASendThatNoRunMakesHasNoLine(t *testing.T) {
	for name, c := range map[string]struct {
		variant shop.Shop
		says    string
	}{
		"no relay":              {mailingBy("", shipKey+` | `+note+` | return ACK`), "cg-ship was given it from orders, and answered ACK"},
		"no relay, and a fault": {mailingBy(unsureShip, shipKey+` | `+note+` | return ACK`), "cg-ship was given it from orders"},
		"another key":           {mailingBy("", shipKey+` | mq.send("mail", "mail-" + msg.key) | return ACK`), "sent mail-o-1 to mail"},
		"another topic": {chained("", shop.Code{
			"consume(msg)": shipKey + ` | mq.send("audit", msg.key) | return ACK`, "audit(msg)": "return ACK",
		}, auditor, "services.auditor.producer.topic=audit"), "sent o-1 to audit"},
		"no relay for a request": {shop.Shop{Set: []string{shop.Plain}, Code: shop.With(shop.Code{
			"request(key)": `db.begin() | place(key) | db.exec("INSERT INTO outbox (id) VALUES (?)", key) | db.commit()`,
		})}, "Nothing was ever sent"},
	} {
		t.Run(name, func(t *testing.T) {
			d := firstOfKind(t, c.variant.Replay(t, 1), checker.LostMessage)

			assert.EqualValues(t, "never-sent", d.Cause)
			assert.Contains(t, d.Why, c.says)
			assert.Empty(t, d.Lines)
		})
	}
}
