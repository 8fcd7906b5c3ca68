package scenarios_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	undoLog   = "DROP TABLE IF EXISTS undo_log; CREATE TABLE undo_log (id VARCHAR(9) PRIMARY KEY);\n"
	ordersSQL = undoLog + "CREATE TABLE orders (id VARCHAR(9) PRIMARY KEY);\n"
	pointsSQL = undoLog + "CREATE TABLE points (id VARCHAR(9) PRIMARY KEY);\n"

	// Each service writes the order's key to its own undo_log, which fails if they share one.
	twoServices = `schema: [orders.sql, points.sql]
services:
  shop: {database: orders, producer: {group: pg, topic: t}}
  loyalty: {database: points, consumer: {group: cg, topic: t}}
workload: {requests: 1}
faults: {random: none}
app: |
  def log(key):
      db.exec("INSERT INTO undo_log VALUES (?)", key)
      print(db.value("SELECT DATABASE()"), len(db.query("SHOW TABLES")))
  def execute(msg):
      log(msg.key)
      return COMMIT
  def check(msg): return COMMIT if owed(msg.key) else UNKNOWN
  def consume(msg):
      log(msg.key)
      return ACK
  def owed(key): return db.value("SELECT 1 FROM orders.undo_log WHERE id = ?", key) != None
  def effects(key): return db.value("SELECT COUNT(*) FROM points.undo_log WHERE id = ?", key)
`
)

func withDumps(t *testing.T) {
	inFolder(t, map[string]string{
		"orders.sql": ordersSQL, "points.sql": pointsSQL, "backup.sql": pointsSQL, "wrong.sql": "\n\nCREATE TABLE (",
		"renamed.sql": "USE mall;\n" + pointsSQL,
		"comma.sql":   "CREATE TABLE t (\n`a` INT DEFAULT 0，\n`b` INT)",
		"trigger.sql": "\n\nCREATE TRIGGER audit AFTER INSERT ON undo_log FOR EACH ROW DELETE FROM points;",
		"both.sql":    "CREATE DATABASE orders; USE orders;\n" + ordersSQL + "USE points;\n" + pointsSQL,
	})
}

func TestEachServiceHasItsOwnTables(t *testing.T) {
	withDumps(t)
	for _, schema := range []string{
		"[orders.sql, points.sql]", "both.sql", "[orders.sql, {database: points, sql: backup.sql}]", "[orders.sql, USE points, backup.sql]",
	} {
		s := mustParse(t, twoServices, "schema="+schema)
		recorded := reload(t, s)
		assert.Equal(t, s.Input, recorded.Input, schema)
		assert.Equal(t, []string{"orders 2", "points 2"}, printed(t, recorded), schema)
		_, found, err := sweep(t, s, 1)
		require.NoError(t, err)
		assert.Empty(t, found, schema)
	}
}

func TestTheOnlyDatabaseThatIsNamedTakesADumpWithoutUse(t *testing.T) {
	s := oneRequest(t, `print(db.value("SELECT DATABASE()"), db.value("SELECT COUNT(*) FROM shop.orders"))`, "services.orders.database=shop")
	assert.Equal(t, []string{"shop 0"}, printed(t, s))
}

func TestMistakesWithDatabasesAreLocated(t *testing.T) {
	withDumps(t)
	for change, want := range map[[2]string]string{
		{"random: none", "script: {do: kill, target: mysql/app}"}:   `:6: the target "mysql/app" is not`,
		{"points.sql]", "wrong.sql]"}:                               "wrong.sql:3: SQL syntax error",
		{"[orders.sql, points.sql]", "[]"}:                          ":1: schema needs SQL",
		{"points.sql]", "{database: points}]"}:                      ":1: schema needs the key sql",
		{"points.sql]", "{database: points, sql: renamed.sql}]"}:    "the schema puts it in orders and mall. A USE in a dump overrides",
		{"points.sql]", "comma.sql]"}:                               `comma.sql:2: SQL syntax error: "，" is a full-width mark`,
		{"points.sql]", "points.sql, trigger.sql]"}:                 "the trigger audit (line 3 of trigger.sql)",
		{"points.sql]", "backup.sql]"}:                              ":4: the schema has no database points (it has orders)",
		{"database: points", "database: a/b"}:                       `:4: a database cannot be named "a/b"`,
		{"undo_log VALUES", "undo_log (nope) VALUES"}:               ":9: db.exec: unknown column nope",
		{"INTO undo_log", "INTO points"}:                            "unknown table points (the database orders has undo_log, orders)",
		{"FROM orders.undo_log", "FROM undo_log"}:                   "table undo_log is in the databases orders and points: say which, as in points.undo_log",
		{"faults:", "preload: {table: undo_log, rows: 1}\nfaults:"}: ":6: table undo_log is in the databases",
	} {
		s, err := parse(strings.Replace(twoServices, change[0], change[1], 1))
		if err == nil {
			_, _, err = sweep(t, s, 1)
		}
		assert.ErrorContains(t, err, want, change)
	}
}

func TestPreloadTakesAFullName(t *testing.T) {
	withDumps(t)
	text := strings.Replace(twoServices, "SHOW TABLES", "SELECT * FROM undo_log", 1)
	s := mustParse(t, text, `preload={table: points.undo_log, rows: 5, columns: {id: "old-{n}"}}`)
	assert.Equal(t, []string{"orders 1", "points 6"}, printed(t, s))
}

func TestWhatRealProjectsHaveLoadsAndRuns(t *testing.T) {
	dump, err := os.ReadFile("testdata/project.sql")
	require.NoError(t, err)
	inFolder(t, map[string]string{"project.sql": string(dump)})
	for expression, want := range map[string]string{
		`db.value("SELECT deleted FROM coupon")`:                                       "0",
		`db.value("SELECT DATE_FORMAT(issued, '%m/%d') FROM coupon")`:                  "06/18",
		`db.value("SELECT SUM(n) FROM (SELECT COUNT(*) n FROM coupon GROUP BY id) c")`: "1",
		`len(db.query("SELECT id FROM coupon UNION SELECT 8"))`:                        "2",
		`db.exec("REPLACE INTO coupon (id) VALUES (7)")`:                               "2",
		`attempt(db.query, "SELECT 1 FROM coupon WHERE issued > ?", "").code`:          "1525",
		`attempt(db.exec, "INSERT INTO redemption VALUES (9)").code`:                   "1452",
		`db.value("SELECT COUNT(*) FROM archive.coupon_log")`:                          "1",
	} {
		assert.Equal(t, []string{want}, printed(t, oneRequest(t, "print("+expression+")", "schema=project.sql")), expression)
	}
}
