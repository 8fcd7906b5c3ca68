package search_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
)

// Four orders are created, two of them paid, and two cancelled.
const stepsText = `schema: |
  CREATE TABLE steps (id VARCHAR(32), tag VARCHAR(16), done BOOLEAN NOT NULL, PRIMARY KEY (id, tag));
  CREATE TABLE seen (id VARCHAR(32), tag VARCHAR(16), PRIMARY KEY (id, tag));
  CREATE TABLE entries (n INT AUTO_INCREMENT PRIMARY KEY, id VARCHAR(32), name VARCHAR(16), KEY (id));
services:
  shop: {producer: {group: pg, topic: orders, declares_topic: true}}
  books: {consumer: {group: cg, topic: orders}}
workload:
  - {requests: 4, run: create}
  - {keys: [o-1, o-2], start: 10s, run: pay}
  - {keys: [o-2, o-3], start: 20s, run: cancel}
app: |
`

// steps is a correct design, for a test to change.
var steps = functions{
	"create(key)":        `step(key, "created")`,
	"pay(key)":           `step(key, "paid")`,
	"cancel(key)":        `step(key, "cancelled")`,
	"step(key, tag)":     `mq.send_in_transaction("orders", key, tag=tag)`,
	"store(key, tag)":    `db.exec("INSERT INTO steps VALUES (?, ?, TRUE)", key, tag)`,
	"execute(msg)":       `store(msg.key, msg.tag) | return COMMIT`,
	"check(msg)":         `db.exec("INSERT IGNORE INTO steps VALUES (?, ?, FALSE)", msg.key, msg.tag) | return COMMIT if msg.tag in done(msg.key) else ROLLBACK`,
	"done(key)":          `return [row["tag"] for row in db.query("SELECT tag FROM steps WHERE id = ? AND done", key)]`,
	"consume(msg)":       `db.transaction(once, msg.key, msg.tag) | return ACK`,
	"once(key, tag)":     `if db.exec("INSERT IGNORE INTO seen VALUES (?, ?)", key, tag): apply(key, tag)`,
	"apply(key, tag)":    `enter(key, tag)`,
	"enter(key, name)":   `db.exec("INSERT INTO entries (id, name) VALUES (?, ?)", key, name)`,
	"entries(key, name)": `return db.value("SELECT COUNT(*) FROM entries WHERE id = ? AND name = ?", key, name)`,
	"owed(key)":          `return done(key)`,
	"effects(key)":       `return {tag: entries(key, tag) for tag in ["created", "paid", "cancelled"]}`,
}

const (
	onlyPaid    = "services.books.consumer.tags=paid"
	oneOrder    = "workload=[{requests: 1, run: create}, {keys: [o-1], start: 10s, run: pay}]"
	catchUpJob  = "services.books.jobs=[{run: catch_up, every: 5m}]"
	stepByTag   = `if tag == "paid": %s | else: mq.send_in_transaction("orders", key, tag=tag)`
	consumePaid = `if msg.tag == "paid": %s | db.transaction(once, msg.key, msg.tag) | return ACK`
)

var (
	recordsTags = functions{"effects(key)": "", "apply(key, tag)": `effect(tag, key)`}
	recordsMail = functions{"effects(key)": "", "apply(key, tag)": `effect("mail", key)`}
	recordsOwn  = functions{"effects(key)": "", "apply(key, tag)": `effect("note of " + tag, key)`}
	countsRows  = functions{"effects(key)": `return {r["name"]: r["n"] for r in db.query("SELECT name, COUNT(*) AS n FROM entries WHERE id = ? GROUP BY name", key)}`}
	ownNames    = functions{
		"apply(key, tag)": `enter(key, tag) | if tag == "paid": enter(key, "invoice")`,
		"effects(key)":    `return {"invoice": entries(key, "invoice")} if "paid" in done(key) else {"any": db.value("SELECT LEAST(COUNT(*), 1) FROM entries WHERE id = ?", key)}`,
	}
	owedIfPaid  = functions{"owed(key)": `return ["paid"] if "paid" in done(key) else []`}
	oneCount    = functions{"effects(key)": `return entries(key, "paid")`}
	falseIfNone = functions{"owed(key)": `return done(key) or False`}
	catchesUp   = functions{"catch_up()": `for row in db.query("SELECT id, tag FROM steps WHERE done"): db.transaction(once, row["id"], row["tag"])`}

	paidUnsent    = functions{"step(key, tag)": fmt.Sprintf(stepByTag, `store(key, tag); key == "o-2" or attempt(mq.send, "orders", key, tag=tag)`)}
	paidSentFirst = functions{"step(key, tag)": fmt.Sprintf(stepByTag, `mq.send("orders", key, tag=tag); sleep("1s"); store(key, tag)`)}
	allSentFirst  = functions{"step(key, tag)": `mq.send("orders", key, tag=tag) | sleep("1s") | store(key, tag)`}
	paidUnstored  = functions{"execute(msg)": `if msg.tag != "paid": store(msg.key, msg.tag) | return COMMIT`}
	paidRefused   = functions{"consume(msg)": fmt.Sprintf(consumePaid, "return RETRY")}
	paidSkipped   = functions{"consume(msg)": fmt.Sprintf(consumePaid, "return ACK")}
	paidUnmarked  = functions{"consume(msg)": fmt.Sprintf(consumePaid, "apply(msg.key, msg.tag); return ACK")}
)

// tagCase is a verdictCase whose story names the message with that tag.
type tagCase struct {
	verdictCase
	tag string
}

func passing(set []string, code ...functions) tagCase {
	return tagCase{verdictCase: verdictCase{set: set, code: code}}
}

func mending(set []string, code ...functions) tagCase {
	return tagCase{verdictCase: verdictCase{set: append(set, catchUpJob, "settle=2h"), code: append(code, paidUnsent, catchesUp), mends: true}}
}

func finding(kind, tag string, set []string, code ...functions) tagCase {
	return tagCase{verdictCase{finds: kind, set: set, code: code}, tag}
}

func set(changes ...string) []string { return changes }

var tagCases = map[string]tagCase{
	"the design as it is":            passing(nil),
	"counts only of what is there":   passing(nil, countsRows),
	"effects of the whole order":     passing(nil, ownNames),
	"False for no message":           passing(nil, falseIfNone),
	"recorded by tag":                passing(nil, recordsTags),
	"one recorded name for each tag": passing(nil, recordsMail),
	"effects that are not counted":   passing(set("services.books.consumer.effects=none")),
	"a filter":                       passing(set(onlyPaid), owedIfPaid),
	"a filter and one count":         passing(set(onlyPaid), owedIfPaid, oneCount),
	"two filters and one effects function": passing(
		set(onlyPaid, `services.audit={consumer: {group: ca, topic: orders, tags: "created || cancelled", owed: others}}`),
		owedIfPaid, functions{"others(key)": `return [tag for tag in done(key) if tag != "paid"]`}),
	"an effect named like a tag that the group does not take": passing(set(onlyPaid), owedIfPaid, functions{
		"apply(key, tag)": `enter(key, "created")`, "effects(key)": `return {"created": entries(key, "created")}`}),
	"a consumer that applies each step it finds": passing(set(oneOrder), recordsTags, functions{
		"consume(msg)": `if msg.tag == "created" and msg.reconsume_times < 2: return RETRY | ` +
			`for tag in done(msg.key): db.transaction(once, msg.key, tag) | return ACK`}),
	"a count that starts at 1 for a step that is not due": passing(nil, functions{
		"effects(key)": `return {tag: int(tag not in done(key) or entries(key, tag) > 0) for tag in ["created", "paid", "cancelled"]}`}),
	"an order that is purged at the end": passing(set(noFaults), functions{
		"cancel(key)": `db.exec("DELETE FROM steps WHERE id = ?", key)`}, falseIfNone),
	"None while a step is under way": passing(set(noFaults), allSentFirst, functions{
		"owed(key)": `return None if now() < 60000 else done(key)`, "cancel(key)": `step(key, "cancelled") | sleep("1m")`}),

	"a job that applies a lost step":     mending(nil),
	"the same, with one count":           mending(set(onlyPaid), owedIfPaid, oneCount),
	"the same, recorded by tag":          mending(nil, recordsTags),
	"the same, recorded by its own name": mending(set(noFaults), recordsOwn),
	"the same, with one name for all":    mending(nil, recordsMail),
	"the same, before any is delivered":  mending(set(noFaults, "workload=[{requests: 2, run: create}, {keys: [o-2], run: pay}, {keys: [o-1], start: 20m, run: pay}]"), recordsOwn),
	"a lost step":                        finding("lost-message", "paid", set(noFaults), paidUnsent),
	"a lost step, recorded":              finding("lost-message", "paid", set(noFaults), paidUnsent, recordsTags),
	"a lost step, with no effects":       finding("lost-message", "paid", set(noFaults, "services.books.consumer.effects=none"), paidUnsent),
	"a step that the filter leaves out":  finding("lost-message", "cancelled", set(noFaults, "services.books.consumer.tags=created || paid")),
	"a check that looks at the order alone": finding("phantom-message", "", nil, functions{
		"check(msg)": `db.exec("INSERT IGNORE INTO steps VALUES (?, ?, FALSE)", msg.key, msg.tag) | return COMMIT if msg.tag in done(msg.key) or "created" in done(msg.key) else ROLLBACK`}),
	"a phantom step":               finding("phantom-message", "paid", set(noFaults), paidUnstored),
	"an early step":                finding("early-message", "paid", set(noFaults), paidSentFirst),
	"an early step, after False":   finding("early-message", "created", set(noFaults, "workload=[{requests: 1, run: create}]"), allSentFirst, falseIfNone),
	"a step that is skipped":       finding("lost-effect", "paid", set(noFaults), paidSkipped),
	"the same, with no count":      finding("lost-effect", "paid", set(noFaults), paidSkipped, countsRows),
	"the same, recorded":           finding("lost-effect", "paid", set(noFaults), paidSkipped, recordsMail),
	"a mark for the whole order":   finding("lost-effect", "", set(noFaults), functions{"once(key, tag)": `if db.exec("INSERT IGNORE INTO seen VALUES (?, '')", key): apply(key, tag)`}),
	"a dead step":                  finding("dead-letter", "paid", set(noFaults), paidRefused),
	"a dead step, with one count":  finding("dead-letter", "paid", set(noFaults, onlyPaid), paidRefused, owedIfPaid, oneCount),
	"a doubled step":               finding("duplicate-effect", "paid", nil, paidUnmarked),
	"a doubled step, recorded":     finding("duplicate-effect", "paid", nil, paidUnmarked, recordsMail),
	"a step that the next repeats": finding("duplicate-effect", "created", set(noFaults), recordsTags, functions{"consume(msg)": fmt.Sprintf(consumePaid, `apply(msg.key, "created")`)}),
	"a step applied unasked": finding("phantom-effect", "cancelled", set(noFaults), functions{
		"consume(msg)": fmt.Sprintf(consumePaid, `db.transaction(once, msg.key, "cancelled")`)}),
	"a count that is no tag, beside tags": finding("phantom-effect", "invoice", set(noFaults), ownNames, functions{
		"effects(key)": `return {name: entries(key, name) for name in ["created", "paid", "cancelled", "invoice"]}`}),
	"an effect of the whole order, skipped": finding("lost-effect", "", set(noFaults, oneOrder), ownNames, paidSkipped),
	"an effect of the whole order, dead":    finding("dead-letter", "paid", set(noFaults), ownNames, paidRefused),
	"a job that repeats a recorded step": finding("duplicate-effect", "paid", set(noFaults, catchUpJob), recordsOwn, functions{
		"catch_up()": `if "paid" in done("o-1") and db.exec("INSERT IGNORE INTO seen VALUES ('job', '')"): apply("o-1", "paid")`}),

	"counts of what the producer writes": {verdictCase: verdictCase{because: "counted before it is given a key", code: with(functions{
		"effects(key)": `return {tag: int(tag in done(key)) for tag in ["created", "paid", "cancelled"]}`})}},
}

func TestOrdersWithSeveralMessages(t *testing.T) {
	for name, c := range tagCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, f := range c.check(t, "steps.yaml", withApp(stepsText, steps, c.code)) {
				if c.tag != "" {
					assert.Contains(t, f.Story, fmt.Sprintf("the %q message", c.tag))
				}
			}
		})
	}
}

func TestOneCountForSeveralTagsIsAMistake(t *testing.T) {
	scenario, err := scenarios.Parse("steps.yaml", []byte(withApp(stepsText, steps, with(oneCount))), scenarios.Options{})
	require.NoError(t, err)

	_, err = new(search.Runner).Sweep(t.Context(), &search.Job{Scenario: scenario}, search.Seeds{First: 1, Count: 1})

	assert.ErrorContains(t, err, "return a count for each tag")
}
