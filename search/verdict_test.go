package search_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
	"github.com/rmqsim/rmqsim/search/result"
)

// functions maps signatures to bodies, with " | " between lines. An empty body leaves one out.
type functions map[string]string

// bookings is a correct design, for a test to change.
var bookings = functions{
	"execute(msg)": `book(msg.key) | return COMMIT`,
	"book(key)":    `db.exec("INSERT INTO bookings (id, state) VALUES (?, 'made')", key)`,
	"check(msg)":   `db.exec("INSERT IGNORE INTO bookings (id, state) VALUES (?, 'void')", msg.key) | return COMMIT if owed(msg.key) else ROLLBACK`,
	"consume(msg)": `db.transaction(issue, msg.key) | return ACK`,
	"issue(key)":   `if db.exec("INSERT IGNORE INTO seen VALUES (?)", key): ticket(key)`,
	"ticket(key)":  `db.exec("INSERT INTO tickets (booking) VALUES (?)", key)`,
	"owed(key)":    `return db.value("SELECT state FROM bookings WHERE id = ?", key) == "made"`,
	"effects(key)": `return db.value("SELECT COUNT(*) FROM tickets WHERE booking = ?", key)`,
}

const bookingsText = `schema: |
  CREATE TABLE bookings (id VARCHAR(32) PRIMARY KEY, state VARCHAR(8) NOT NULL, at DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP);
  CREATE TABLE seen (id VARCHAR(32) PRIMARY KEY);
  CREATE TABLE tickets (n INT AUTO_INCREMENT PRIMARY KEY, booking VARCHAR(32), KEY (booking));
  CREATE TABLE numbers (n INT PRIMARY KEY);
services:
  desk: {producer: {group: pg, topic: booked, declares_topic: true}}
  printer: {consumer: {group: cg, topic: booked}}
workload: {requests: 6}
app: |
`

func bookingsWith(changes ...functions) string { return withApp(bookingsText, bookings, changes) }

// withApp appends the functions of a design, as changed, to the text of its scenario.
func withApp(text string, design functions, changes []functions) string {
	all := maps.Clone(design)
	for _, change := range changes {
		maps.Copy(all, change)
	}
	for _, signature := range slices.Sorted(maps.Keys(all)) {
		if body := all[signature]; body != "" {
			text += fmt.Sprintf("  def %s:\n    %s\n", signature, strings.ReplaceAll(body, " | ", "\n    "))
		}
	}
	return text
}

const (
	plainSends = "services.desk.producer.transactional=false"
	nightly    = "services.printer.jobs=[{run: nightly, every: 5m}]"
	noFaults   = "faults.random=none"
	overdue    = `for b in db.query("SELECT id FROM bookings WHERE %s AND at < NOW() - INTERVAL %d MINUTE"): %s`
	booked     = `db.value("SELECT 1 FROM bookings WHERE id = ?", key)`
	secondHalf = "services.mailer={consumer: {group: cm, topic: booked, %s}}"
)

var (
	bestEffort = functions{"request(key)": `book(key) | attempt(mq.send, "booked", key)`}
	recording  = functions{"effects(key)": "", "ticket(key)": `effect("ticket", key)`}
	reconciler = functions{"nightly()": fmt.Sprintf(overdue, "state = 'made'", 0, `db.transaction(issue, b["id"])`)}
	// ownNumbers has keys such as B7 for the row 7, which no column holds.
	ownNumbers = functions{
		"request(key)": `db.exec("INSERT INTO numbers VALUES (?)", int(key[2:])) | mq.send("booked", "B" + key[2:])`,
		"owed(key)":    `return key[0] == "B" and db.value("SELECT 1 FROM numbers WHERE n = ?", int(key[1:])) != None`,
	}
	listsKeys = functions{"keys()": `return ["B%d" % row["n"] for row in db.query("SELECT n FROM numbers")]`}
	soldOut   = functions{"book(key)": `db.exec("INSERT INTO numbers VALUES (1)") | ` + bookings["book(key)"]}
)

// verdictCase wants a pass, unless it names a violation or a reason for no verdict.
type verdictCase struct {
	code           []functions
	set            []string
	finds, because string
	blames         string // a part of the line at fault
	mends          bool
}

func with(code ...functions) []functions { return code }

// owedLater has orders that are never sent, and not owed when they are first looked at.
func owedLater(change, condition string) verdictCase {
	return verdictCase{finds: "lost-message", set: []string{plainSends, noFaults}, code: with(functions{
		"request(key)": `book(key) | sleep("1m") | ` + change,
		"owed(key)":    "return " + condition,
	})}
}

var verdictCases = map[string]verdictCase{
	"the design as it is": {},

	"an effect for an own key that is never sent or owed": {finds: "phantom-effect", set: []string{noFaults}, code: with(functions{
		"execute(msg)": `book(msg.key) | db.exec("INSERT INTO bookings (id, state) VALUES (?, 'void')", "B" + msg.key) | ticket("B" + msg.key) | return COMMIT`})},
	"an unsent key that only Redis has": {finds: "lost-message", set: []string{plainSends, noFaults}, code: with(functions{
		"request(key)": `redis.set("made:B" + key, 1) | if key != "o-3": mq.send("booked", "B" + key)`,
		"owed(key)":    `return redis.get("made:" + key) != None`})},
	"an effect that a handler supplies, beside a job that mends nothing": {finds: "lost-message", set: []string{plainSends, noFaults, nightly}, code: with(functions{
		"request(key)": `book(key) | issue(key) if key == "o-3" else mq.send("booked", key)`,
		"nightly()":    `db.exec("INSERT IGNORE INTO numbers VALUES (1)")`})},
	"a job whose only statement always fails": {because: "runs of the job nightly fail", set: []string{noFaults, nightly}, code: with(functions{
		"nightly()": `attempt(db.exec, "INSERT INTO numbers VALUES (1), (1)")`})},
	"a quick job with a late bug": {finds: "duplicate-effect", set: []string{noFaults, "services.printer.jobs=[{run: nightly, every: 50ms}]"}, code: with(functions{
		"nightly()": fmt.Sprintf(overdue, "1 = (SELECT COUNT(*) FROM tickets WHERE booking = bookings.id)", 300, `ticket(b["id"])`)})},

	"an order that its row makes owed later": owedLater(`db.exec("UPDATE bookings SET state = 'late' WHERE id = ?", key)`, `db.value("SELECT state FROM bookings WHERE id = ?", key) == "late"`),
	"one that another table does":            owedLater(`db.exec("INSERT INTO seen VALUES (?)", key)`, `db.value("SELECT COUNT(*) FROM seen WHERE id = ?", key) == `+booked),
	"one that Redis does":                    owedLater(`redis.set(key, 1)`, `int(redis.get(key) != None) == `+booked),
	"one that the clock does":                owedLater(`pass`, `int(now() > 30000) == `+booked),

	"an own key that is never sent": {finds: "lost-message", set: []string{plainSends, noFaults}, code: with(functions{
		"request(key)": `book("B" + key) | if key != "o-3": mq.send("booked", "B" + key)`})},
	"a second order of one request that is never sent": {finds: "lost-message", set: []string{noFaults}, code: with(functions{
		"execute(msg)": `book(msg.key) | book(msg.key + "-return") | return COMMIT`})},
	"an integer key that is never sent": {finds: "lost-message", set: []string{plainSends, noFaults}, code: with(functions{
		"request(key)": `db.exec("INSERT INTO numbers VALUES (?)", int(key[2:]) + 100) | if key != "o-3": mq.send("booked", str(int(key[2:]) + 100))`,
		"owed(key)":    `return key.isdigit() and db.value("SELECT 1 FROM numbers WHERE n = ?", int(key)) != None`})},
	"a value that is no key, where everything is owed": {set: []string{noFaults}, code: with(functions{
		"execute(msg)": `book(msg.key) | book("audit " + msg.key) | return COMMIT`, "owed(key)": "return True"})},
	"a value on which owed fails": {set: []string{noFaults}, code: with(functions{
		"execute(msg)": `book(msg.key) | book("audit " + msg.key) | return COMMIT`,
		"owed(key)":    `return int(key[2:]) > 0 and db.value("SELECT 1 FROM bookings WHERE id = ?", key) != None`})},
	"keys that nothing accounts for": {because: "write a keys function", set: []string{plainSends, noFaults}, code: with(ownNumbers)},
	"the same, listed":               {set: []string{plainSends, noFaults}, code: with(ownNumbers, listsKeys)},
	"the same, waived":               {set: []string{plainSends, noFaults, "services.printer.consumer.keys=none"}, code: with(ownNumbers)},
	"a listed key that is never sent": {finds: "lost-message", set: []string{plainSends, noFaults}, code: with(ownNumbers, listsKeys, functions{
		"request(key)": `db.exec("INSERT INTO numbers VALUES (?)", int(key[2:])) | if key != "o-3": mq.send("booked", "B" + key[2:])`})},

	"an effect before the commit": {finds: "phantom-effect", blames: "call(", code: with(functions{
		"execute(msg)": `call(db.transaction, issue, msg.key) | book(msg.key) | return COMMIT`})},
	"a recorded effect before the commit": {finds: "phantom-effect", set: []string{"workload.requests=1"}, code: with(recording, functions{
		"execute(msg)": `call(db.transaction, issue, msg.key) | book(msg.key) | return COMMIT`})},
	"a job that serves void bookings": {finds: "phantom-effect", blames: "SELECT id FROM bookings", set: []string{nightly}, code: with(functions{
		"nightly()": fmt.Sprintf(overdue, "TRUE", 2, `db.transaction(issue, b["id"])`)})},
	"a tolerated phantom message that is applied": {finds: "phantom-effect", set: []string{plainSends, "allow=[phantom-message, early-message]"},
		code: with(functions{"request(key)": `mq.send("booked", key) | book(key)`})},
	"an effect that counts for a key with no order": {code: with(functions{
		"issue(key)":   `db.exec("INSERT IGNORE INTO seen VALUES (?)", key)`,
		"effects(key)": `return int(not owed(key) or db.value("SELECT 1 FROM seen WHERE id = ?", key) != None)`})},
	"two groups that share the orders and one effects function": {
		set: []string{"services.printer.consumer.tags=odd", "services.printer.consumer.owed=odd", fmt.Sprintf(secondHalf, "tags: even, owed: even")},
		code: with(functions{
			"request(key)": `mq.send_in_transaction("booked", key, tag=["even", "odd"][int(key[2:]) % 2])`,
			"odd(key)":     `return owed(key) and int(key[2:]) % 2 == 1`, "even(key)": `return owed(key) and int(key[2:]) % 2 == 0`})},
	"an order that a job serves and that is cancelled later": {
		set:  []string{plainSends, nightly, "workload=[{requests: 6}, {keys: [o-2, o-3], start: 30m, run: cancel, exact: true}]"},
		code: with(bestEffort, reconciler, functions{"cancel(key)": `db.exec("UPDATE bookings SET state = 'void' WHERE id = ?", key)`}), mends: true},

	"a job that repeats the effect after four hours": {finds: "duplicate-effect", set: []string{nightly, noFaults}, code: with(functions{
		"nightly()": fmt.Sprintf(overdue, "state = 'made'", 240, `ticket(b["id"])`)})},
	"a delayed consumer that swallows errors": {finds: "lost-effect", set: []string{plainSends}, code: with(functions{
		"request(key)": `mq.send("booked", key, delay_level=17) | book(key)`, "owed(key)": bookings["owed(key)"] + " or None",
		"consume(msg)": `attempt(db.transaction, issue, msg.key) | return ACK`})},
	"a late retry that swallows errors": {finds: "lost-effect", set: []string{"workload.requests=1", "faults.random=[sql-error]"}, code: with(functions{
		"consume(msg)": `if msg.reconsume_times < 5: return RETRY | attempt(db.transaction, issue, msg.key) | return ACK`})},
	"a late job whose two writes are not atomic": {finds: "all_printed", set: []string{nightly, "invariants=[all_printed]"}, code: with(functions{
		"nightly()":     fmt.Sprintf(overdue, "state = 'made'", 30, `archive(int(b["id"][2:]))`),
		"archive(n)":    `if db.exec("INSERT IGNORE INTO numbers VALUES (?)", n): db.exec("INSERT INTO numbers VALUES (?)", -n)`,
		"all_printed()": `return db.value("SELECT COALESCE(SUM(n), 0) FROM numbers") == 0`})},

	"a reconciler that applies what was lost": {mends: true, set: []string{plainSends, nightly}, code: with(bestEffort, reconciler)},
	"the same with recorded effects and one request": {mends: true, set: []string{plainSends, nightly, "workload.requests=1"},
		code: with(bestEffort, reconciler, recording)},
	"a reconciler that does nothing": {finds: "lost-message", set: []string{plainSends, nightly}, code: with(bestEffort, functions{"nightly()": "pass"})},
	"a reconciler that applies half": {finds: "lost-message", set: []string{plainSends, nightly}, code: with(bestEffort, reconciler, recording, functions{
		"consume(msg)": `db.transaction(both, msg.key) | return ACK`,
		"both(key)":    `issue(key) | if db.exec("INSERT IGNORE INTO seen VALUES (?)", "mail " + key): effect("mail", key)`})},

	"no named effect at all": {finds: "lost-effect", code: with(functions{"effects(key)": "return {}"})},
	"effect() twice beside an effects function": {finds: "duplicate-effect", code: with(functions{
		"consume(msg)": `db.transaction(issue, msg.key) | call(effect, "charge", msg.key) | return ACK`})},
	"effect() twice outside any consumer": {finds: "duplicate-effect", set: []string{noFaults}, code: with(functions{
		"execute(msg)": `effect("charge", msg.key) | effect("charge", msg.key) | book(msg.key) | return COMMIT`})},
	"effects that the producer writes": {because: "counted before it is given a key", code: with(functions{"effects(key)": "return int(owed(key))"})},

	"a group that is never owed":  {because: "cm on booked was never owed", set: []string{fmt.Sprintf(secondHalf, "tags: other, owed: never")}, code: with(functions{"never(key)": "return False"})},
	"a group that is never given": {because: "cm on booked was never given", set: []string{fmt.Sprintf(secondHalf, "tags: other, owed: none")}},
	"the same, intended":          {set: []string{fmt.Sprintf(secondHalf, "tags: other, owed: none, may_idle: true")}},
	"a group whose every key a job mends": {because: "never given a message", set: []string{plainSends, nightly}, mends: true,
		code: with(reconciler, functions{"request(key)": "book(key)"})},
	"a listener that never accepts":   {because: "never accepted", set: []string{"allow=[dead-letter]", noFaults}, code: with(functions{"consume(msg)": "return RETRY"})},
	"a chosen fault that cannot fire": {because: "never fired: redis-error", set: []string{"faults.random=[kill, redis-error]"}},
	"a replica that nobody reads":     {because: "never fired: replica-lag", set: []string{"faults.random=[replica-lag]"}},

	"most requests fail":  {because: "5 of 6 requests to desk fail with no fault, most often at bookings.yaml:12: Error 1062", code: with(soldOut)},
	"the same, intended ": {set: []string{"workload.may_fail=true"}, code: with(soldOut)},
	"most requests give up after an error": {because: "5 of 6 requests", code: with(soldOut, functions{
		"execute(msg)": `return COMMIT if attempt(book, msg.key).ok else ROLLBACK`})},
	"a request that is repeated and caught": {set: []string{"workload=[{requests: 2}, {keys: [o-1, o-2], start: 1m}]"}, code: with(functions{
		"execute(msg)": `done = attempt(book, msg.key) | return COMMIT if done.ok else UNKNOWN`})},
	"a job that always fails": {because: "runs of the job nightly fail with no fault", set: []string{nightly}, code: with(functions{"nightly()": `throw("no")`})},
	"a job that fails once it has work": {because: "runs of the job nightly", set: []string{nightly}, code: with(functions{
		"nightly()": fmt.Sprintf(overdue, "TRUE", 60, `attempt(db.exec, "INSERT INTO numbers VALUES (NULL)")`)})},
	"a job that may fail":         {set: []string{nightly, "services.printer.jobs.0.may_fail=true"}, code: with(functions{"nightly()": `throw("no")`})},
	"a start function that fails": {because: "the start function of desk", set: []string{"services.desk.start=boot"}, code: with(functions{"boot()": `throw("no")`})},

	"an invariant and no consumer": {set: []string{"services.printer=", "invariants=[few]"}, code: with(functions{"few()": `return db.value("SELECT COUNT(*) FROM bookings") <= 6`})},
	"an invariant and no work": {because: "no run changed anything", set: []string{"services.printer=", "invariants=[few]"},
		code: with(functions{"few()": "return True", "request(key)": "pass"})},
	"no consumer and no invariant": {because: "nothing is checked", set: []string{"services.printer="}},
}

func TestVerdicts(t *testing.T) {
	for name, c := range verdictCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.check(t, "bookings.yaml", bookingsWith(c.code...))
		})
	}
}

// check sweeps the scenario, and returns what it found that was not expected.
func (c verdictCase) check(t *testing.T, file, text string) []result.Finding {
	scenario, err := scenarios.Parse(file, []byte(text), scenarios.Options{Set: c.set})
	require.NoError(t, err)

	s, err := (&search.Runner{Workers: 1}).Sweep(context.Background(), &search.Job{Scenario: scenario}, search.Seeds{First: 1, Count: 300})

	require.NoError(t, err)
	unexpected := slices.DeleteFunc(s.Violations, func(f result.Finding) bool { return f.Standing != result.Unexpected })
	switch {
	case c.finds != "":
		require.Equal(t, result.Fail, s.Verdict, s.Reasons)
		for _, f := range unexpected {
			assert.EqualValues(t, c.finds, f.Kind)
		}
		assert.Contains(t, unexpected[0].Code, c.blames)
	case c.because != "":
		assert.Equal(t, result.Inconclusive, s.Verdict)
		assert.Contains(t, strings.Join(s.Reasons, "\n"), c.because)
	default:
		assert.Equal(t, result.Pass, s.Verdict, "%v %+v", s.Reasons, unexpected)
	}
	if c.finds == "" {
		assert.Equal(t, c.mends, s.Figures.Mended > 0)
	}
	return unexpected
}

func TestARegressionTestPassesOnlyOnceItsViolationIsGone(t *testing.T) {
	swallows := functions{"issue(key)": `if attempt(db.exec, "INSERT INTO seen VALUES (?)", key).ok: ticket(key)`}
	padded := func(statements int) functions {
		return functions{"consume(msg)": strings.Repeat(`db.exec("UPDATE bookings SET state = state WHERE id = ?", msg.key) | `, statements) + bookings["consume(msg)"]}
	}
	otherBug := functions{"issue(key)": "ticket(key)"}
	dir := t.TempDir()
	path, r := filepath.Join(dir, "bookings.yaml"), &search.Runner{Out: filepath.Join(dir, "out")}
	run := func(name string, code ...functions) *result.Scenario {
		require.NoError(t, os.WriteFile(path, []byte(bookingsWith(code...)), 0o666))
		jobs, err := r.Load([]string{name}, scenarios.Options{})
		require.NoError(t, err)
		s, err := r.Sweep(context.Background(), jobs[0], search.Seeds{First: 1})
		require.NoError(t, err)
		return s
	}
	failure := run(path, swallows).Violations[0].File

	assert.EqualValues(t, 1, run(failure, swallows).Seeds, "its own plan is enough")
	for _, statements := range []int{1, 2, 7} {
		s := run(failure, swallows, padded(statements))
		require.Equal(t, result.Fail, s.Verdict, "after %d statements", statements)
		assert.EqualValues(t, "lost-effect", s.Violations[0].Kind)
	}
	assert.Equal(t, result.Pass, run(failure, padded(2)).Verdict)
	assert.Equal(t, result.Pass, run(failure, otherBug).Verdict, "another bug is for the scenario's own sweep")
	assert.Equal(t, result.Inconclusive, run(failure, swallows, soldOut, functions{"book(key)": `throw("broken")`}).Verdict)
}
