package search_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search"
)

// The consumer swallows the error of a database that is down.
const swallowing = `schema: |
  USE shop; CREATE TABLE log (id VARCHAR(9) PRIMARY KEY);
  USE points; CREATE TABLE log (id VARCHAR(9) PRIMARY KEY);
services:
  orders: {database: shop, producer: {group: pg, topic: t, declares_topic: true}}
  loyalty: {database: points, consumer: {group: cg, topic: t}}
workload: {requests: 2}
faults: {random: [kill]}
app: |
  def execute(msg):
      db.exec("INSERT INTO log VALUES (?)", msg.key)
      return COMMIT
  def check(msg): return COMMIT if owed(msg.key) else UNKNOWN
  def consume(msg):
      attempt(db.exec, "INSERT IGNORE INTO log VALUES (?)", msg.key)
      return ACK
  def owed(key): return db.value("SELECT 1 FROM shop.log WHERE id = ?", key) != None
  def effects(key): return db.value("SELECT COUNT(*) FROM points.log WHERE id = ?", key)
`

func TestTheSearchFailsAServicesOwnDatabase(t *testing.T) {
	s, err := scenarios.Parse("s.yaml", []byte(swallowing), scenarios.Options{})
	require.NoError(t, err)

	swept, err := new(search.Runner).Sweep(t.Context(), &search.Job{Scenario: s}, search.Seeds{First: 1, Count: 1, Depth: 1})

	require.NoError(t, err)
	found := swept.Violations
	require.Len(t, found, 1)
	assert.EqualValues(t, "lost-effect", found[0].Kind)
	require.Len(t, found[0].Plan, 1)
	assert.Contains(t, found[0].Plan[0], "kill mysql/points at")
}
