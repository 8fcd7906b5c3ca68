package model_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/draw"
)

const ms = time.Millisecond

// shop is an order service that is safe, for tests to change one thing in. Its
// one request comes at 3 s, and the broker scans at 15 s and every 30 s after.
type shop struct {
	request, execute, check, consume string // the functions' bodies
	more                             string // further functions
	set                              []string
	faults                           []string
}

func (s shop) yaml() string {
	function := func(head, body string) string {
		return "  def " + head + ":\n      " + strings.ReplaceAll(body, "\n", "\n      ") + "\n"
	}
	return `
broker: {transactionCheckInterval: 30000}
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY);
  CREATE TABLE shipments (id VARCHAR(32) PRIMARY KEY);
services:
  orders:
    producer: {group: pg, topic: t, declares_topic: true}
  shipping:
    consumer: {group: cg, topic: t}
workload: {service: orders, requests: 1, start: 3s}
timing: {scan_phase: 15s, op_phase: 1ms}
faults: {random: none, script: [` + strings.Join(s.faults, ", ") + `]}
app: |
` + function("request(key)", cmp.Or(s.request, `mq.send_in_transaction("t", key)`)) +
		function("execute(msg)", cmp.Or(s.execute, "db.exec(\"INSERT INTO orders VALUES (?)\", msg.key)\nreturn COMMIT")) +
		function("check(msg)", cmp.Or(s.check, "return COMMIT if owed(msg.key) else ROLLBACK")) +
		function("consume(msg)", cmp.Or(s.consume, "db.exec(\"INSERT IGNORE INTO shipments VALUES (?)\", msg.key)\nreturn ACK")) +
		function("owed(key)", `return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None`) +
		function("effects(key)", `return db.value("SELECT COUNT(*) FROM shipments WHERE id = ?", key)`) +
		"  " + strings.ReplaceAll(s.more, "\n", "\n  ") + "\n"
}

// plainSend is a request that commits an order and sends a plain message.
func plainSend(options string) string {
	return "db.exec(\"INSERT INTO orders VALUES (?)\", key)\nmq.send(\"t\", key" + options + ")"
}

func (s shop) run(t *testing.T) run {
	t.Helper()
	scenario, err := scenarios.Parse("shop.yaml", []byte(s.yaml()), scenarios.Options{Set: s.set})
	require.NoError(t, err)
	return runSeed(t, scenario, 1)
}

func load(t *testing.T, name string, set ...string) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Load(name, scenarios.Options{Set: set})
	require.NoError(t, err)
	return scenario
}

// run is a finished run.
type run struct {
	*history.History
	steps int64
}

func runSeed(t *testing.T, scenario *scenarios.Scenario, seed uint64) run {
	t.Helper()
	c := cluster.New(scenario.Spec, scenario.NewApplication())
	defer c.Close()
	plan := draw.Plan(scenario.Spec, &scenario.Faults, seed)
	h, err := c.Run(&plan, cluster.Options{Explain: true, Holds: checker.New().TruthHolds})
	require.NoError(t, err)
	r := run{h, c.Steps()}
	t.Cleanup(func() {
		for seq := 0; t.Failed() && seq < min(len(h.Events), 200); seq++ {
			t.Log(h.Events[seq].At, h.Text(h.Events[seq].Actor), h.Describe(history.Seq(seq)))
		}
	})
	return r
}

func (r run) all(kind history.Kind) []history.Event {
	var events []history.Event
	for _, e := range r.Events {
		if e.Kind == kind {
			events = append(events, e)
		}
	}
	return events
}

func (r run) count(kind history.Kind) int { return len(r.all(kind)) }

// texts lists one field of the events of a kind.
func (r run) texts(kind history.Kind, field func(history.Event) history.Name) []string {
	var texts []string
	for _, e := range r.all(kind) {
		texts = append(texts, r.Text(field(e)))
	}
	return texts
}

func actor(e history.Event) history.Name { return e.Actor }
func key(e history.Event) history.Name   { return e.Key }
func text(e history.Event) history.Name  { return e.Label() }

func (r run) violations() []string {
	var kinds []string
	for _, v := range checker.New().Judge(r.History).Violations {
		kinds = append(kinds, string(v.Kind))
	}
	return kinds
}

// assertTimes checks that the events of a kind came at those times, or up to slack later.
func (r run) assertTimes(t *testing.T, kind history.Kind, slack time.Duration, want ...time.Duration) {
	t.Helper()
	events := r.all(kind)
	require.Len(t, events, len(want), kind.String())
	for i, e := range events {
		assert.True(t, want[i] <= e.At && e.At <= want[i]+slack, "%s %d came at %s, not at %s", kind, i+1, e.At, want[i])
	}
}
