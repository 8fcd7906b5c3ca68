package checker_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/model/cluster"
	"github.com/rmqsim/rmqsim/model/history"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/draw"
)

// shop is a small application for the simulator. A test replaces parts of it to
// plant a bug.
type shop struct {
	set    []string // as with --set
	faults string   // the items of faults.script
	code   code     // functions that replace or join the usual ones
}

// code maps the signature of each function to its body, with " | " between lines.
type code map[string]string

var usualCode = code{
	"execute(msg)": `db.exec("INSERT INTO orders VALUES (?, 'new')", msg.key) | return COMMIT`,
	"check(msg)":   `return COMMIT if owed(msg.key) else UNKNOWN`,
	"consume(msg)": `db.exec("INSERT IGNORE INTO shipments VALUES (?)", msg.key) | return ACK`,
	"owed(key)":    `return db.value("SELECT 1 FROM orders WHERE id = ?", key) != None`,
	"effects(key)": `return db.value("SELECT COUNT(*) FROM shipments WHERE id = ?", key)`,
}

const shopText = `
broker: {transactionTimeOut: 3000, transactionCheckInterval: 3000, transactionCheckMax: 3, transactionOpBatchInterval: 100}
schema: |
  CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY, state VARCHAR(16));
  CREATE TABLE shipments (id VARCHAR(32) PRIMARY KEY);
  CREATE TABLE outbox (n INT AUTO_INCREMENT PRIMARY KEY, id VARCHAR(32));
services:
  orders:
    producer: {group: pg-order, topic: orders, declares_topic: true}
  shipping:
    consumers: [{group: cg-ship, topic: orders}]
workload: {service: orders, requests: 1, every: 200ms}
timing: {scan_phase: 1s}
faults: {random: none, script: [%s]}
app: |
%s`

// text is the scenario file. A function with an empty body is left out.
func (s shop) text() string {
	functions := maps.Clone(usualCode)
	maps.Copy(functions, s.code)
	var app strings.Builder
	for _, signature := range slices.Sorted(maps.Keys(functions)) {
		if body := functions[signature]; body != "" {
			fmt.Fprintf(&app, "  def %s:\n    %s\n", signature, strings.ReplaceAll(body, " | ", "\n    "))
		}
	}
	return fmt.Sprintf(shopText, s.faults, app.String())
}

// open returns a function that runs one seed of the shop.
func (s shop) open(t testing.TB, explain bool) func(seed uint64) *history.History {
	scenario, err := scenarios.Parse("shop.yaml", []byte(s.text()), scenarios.Options{Set: s.set})
	require.NoError(t, err)
	return stage(t, scenario, explain)
}

func stage(t testing.TB, scenario *scenarios.Scenario, explain bool) func(seed uint64) *history.History {
	c := cluster.New(scenario.Spec, scenario.NewApplication())
	t.Cleanup(c.Close)
	holds := checker.New().TruthHolds
	return func(seed uint64) *history.History {
		plan := draw.Plan(scenario.Spec, &scenario.Faults, seed)
		h, err := c.Run(&plan, cluster.Options{Explain: explain, Holds: holds})
		require.NoError(t, err)
		return h
	}
}

// line is the text of a line of the scenario file.
func (s shop) line(n int) string { return strings.Split(s.text(), "\n")[cmp.Or(n, 1)-1] }
