package sqldiff

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// family is a table, and the statements drawn for it. In a pattern, {where} and
// {row} are drawn from its lists and the other words in braces from small
// domains, so that statements collide.
type family struct {
	table      string
	definition string
	seeds      []string
	row        string
	covered    string // what its secondary indexes all hold
	// A condition may begin with the index that the model uses for it. On tables
	// this small the real optimizer would scan, so it is given that as a hint.
	conditions  []string
	assignments []string
	upserts     []string
}

var families = []family{
	{
		table: "orders", definition: "id VARCHAR(8) PRIMARY KEY, v INT",
		seeds: []string{"('o2', 0)", "('o4', 1)", "('o6', 0)"},
		row:   "({text}, {v})",
		conditions: []string{
			"id = {text}", "id = {text}", "id IN ({text}, {text})", "id {cmp} {text}", "id = {text} AND v = {v}", "v = {v}",
			"id BETWEEN {text} AND {text}", "id {cmp} {text} AND v = {v}", "v = {v} ORDER BY id LIMIT 1",
		},
		assignments: []string{"v = v + 1", "v = {v}", "id = {text}"},
		upserts:     []string{"v = VALUES(v)", "id = id", "v = v + 1"},
	},
	{
		table: "items", definition: "id INT PRIMARY KEY, u INT, k INT, v INT, UNIQUE KEY u (u), KEY k (k)",
		seeds: []string{"(2, 2, 2, 0)", "(4, 4, 2, 1)", "(6, 6, 5, 0)", "(7, NULL, NULL, 1)"},
		row:   "({n}, {nullable}, {nullable}, {v})", covered: "id",
		conditions: []string{
			"id = {n}", "id = {n}", "id {cmp} {n}", "id > {n} AND id <= {n}", "id = {n} OR id = {n}", "v = {v}",
			"u: u = {n}", "u: u = {n}", "u: u IN ({n}, {n})", "u: u {cmp} {n}", "u: u IS NULL",
			"k: k = {n}", "k: k = {n}", "k: k = {n} AND v = {v}", "k: k {cmp} {n}", "k: k >= {n} ORDER BY k LIMIT 1",
			"id {cmp} {n} ORDER BY id DESC LIMIT 2", "k: k <= {n} ORDER BY k DESC LIMIT 1",
		},
		assignments: []string{"v = v + 1", "v = {v}", "u = {nullable}", "k = {nullable}", "k = k + 1", "id = {n}"},
		upserts:     []string{"v = VALUES(v)", "id = id", "k = VALUES(k)", "u = {n}"},
	},
	{
		table: "outbox", definition: "id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(8) NOT NULL, v INT, UNIQUE KEY name (name)",
		seeds: []string{"(2, 'o2', 0)", "(3, 'o5', 1)"},
		row:   "({id}, {text}, {v})", covered: "id",
		conditions:  []string{"id = {n}", "name: name = {text}", "name: name = {text}", "name: name = {text} AND v = {v}", "v = {v}"},
		assignments: []string{"v = v + 1", "v = {v}", "name = {text}"},
		upserts:     []string{"v = VALUES(v)", "id = id"},
	},
	{
		table: "lines_", definition: "a INT, b INT, v INT, PRIMARY KEY (a, b)",
		seeds:       []string{"(0, 2, 0)", "(1, 2, 1)", "(1, 5, 0)", "(2, 4, 0)"},
		row:         "({v}, {n}, {v})",
		conditions:  []string{"a = {v} AND b = {n}", "a = {v}", "a = {v} AND b {cmp} {n}", "a = {v} AND v = {v}", "b = {n}"},
		assignments: []string{"v = v + 1", "v = {v}", "b = {n}"},
		upserts:     []string{"v = VALUES(v)"},
	},
	{
		table: "log", definition: "k INT, v INT, KEY k (k)",
		seeds: []string{"(2, 0)", "(5, 1)", "(5, 0)"},
		row:   "({n}, {v})", covered: "k",
		conditions:  []string{"k: k = {n}", "k: k {cmp} {n}", "v = {v}"},
		assignments: []string{"v = v + 1", "k = {n}"},
		upserts:     []string{"v = VALUES(v)"},
	},
}

var domains = map[string][]string{
	"n":        {"1", "2", "3", "4", "5", "6", "7"},
	"nullable": {"1", "2", "3", "4", "5", "6", "NULL"},
	// Never above the counter: whether a refused id moves it depends on the server's table cache.
	"id":   {"NULL", "NULL", "NULL", "1", "3"},
	"v":    {"0", "1", "2"},
	"text": {"'o1'", "'o2'", "'O2'", "'o3'", "'o4'", "'o5'", "'o6'"},
	"cmp":  {"<", "<=", ">", ">="},
	"lock": {"FOR UPDATE", "FOR UPDATE", "FOR SHARE", "LOCK IN SHARE MODE", "FOR UPDATE NOWAIT", "FOR UPDATE SKIP LOCKED"},
}

var levels = []string{"REPEATABLE READ", "READ COMMITTED", "REPEATABLE READ", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "READ UNCOMMITTED"}

var patterns = []string{
	"INSERT INTO {table} VALUES {row}",
	"INSERT INTO {table} VALUES {row}",
	"UPDATE {hint} {table} SET {assignment} WHERE {where}",
	"SELECT {hint} * FROM {table} WHERE {where} {lock}",
	"SELECT {hint} * FROM {table} WHERE {where}",
	"DELETE {hint} FROM {table} WHERE {where}",
	"COMMIT",
	"INSERT IGNORE INTO {table} VALUES {row}",
	"UPDATE {hint} {table} SET {assignment} WHERE {where}",
	"SELECT {hint} * FROM {table} WHERE {where} {lock}",
	"BEGIN",
	"ROLLBACK",
	"INSERT INTO {table} VALUES {row} ON DUPLICATE KEY UPDATE {upsert}",
	"INSERT INTO {table} VALUES {row}, {row}",
	"INSERT IGNORE INTO {table} VALUES {row}, {row}",
	"SELECT COUNT(*), SUM(v) FROM {table}",
	"SELECT {hint} {covered} FROM {table} WHERE {where} {lock}",
	"REPLACE INTO {table} VALUES {row}",
	"REPLACE INTO {table} VALUES {row}, {row}",
	"SAVEPOINT s",
	"ROLLBACK TO SAVEPOINT s",
}

// interleaving is a schema and what its connections send, in order. A step for
// a connection that is still waiting is left out when it is run.
type interleaving struct {
	table       string
	schema      string
	connections int
	steps       []step
}

type step struct {
	connection int
	sql        string
}

func drawInterleaving(t *rapid.T) interleaving {
	f := rapid.SampledFrom(families).Draw(t, "table")
	in := interleaving{table: f.table}
	in.schema = fmt.Sprintf("CREATE TABLE %s (%s) AUTO_INCREMENT = 4;", f.table, f.definition)
	if seeds := f.seeds[rapid.IntRange(0, len(f.seeds)).Draw(t, "rows left out"):]; len(seeds) > 0 {
		in.schema += fmt.Sprintf(" INSERT INTO %s VALUES %s;", f.table, strings.Join(seeds, ", "))
	}
	in.drawSteps(t, f.draw)
	return in
}

func (in *interleaving) drawSteps(t *rapid.T, statement func(*rapid.T) string) {
	in.connections = rapid.IntRange(2, 3).Draw(t, "connections")
	for i := range in.connections {
		level := rapid.SampledFrom(levels).Draw(t, "isolation")
		in.steps = append(in.steps, step{i, "SET SESSION TRANSACTION ISOLATION LEVEL " + level}, step{i, "BEGIN"})
	}
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
		return step{rapid.IntRange(0, in.connections-1).Draw(t, "connection"), statement(t)}
	}), *minSteps, 30)
	in.steps = append(in.steps, steps.Draw(t, "steps")...)
}

func (f family) draw(t *rapid.T) string {
	pick := func(from []string) string { return rapid.SampledFrom(from).Draw(t, "choice") }
	sql, hint, covered := pick(patterns), "", "*"
	for {
		before, rest, found := strings.Cut(sql, "{")
		if !found {
			return strings.Join(strings.Fields(strings.NewReplacer("<hint>", hint, "<covered>", covered).Replace(sql)), " ")
		}
		word, after, _ := strings.Cut(rest, "}")
		var text string
		switch word {
		case "table":
			text = f.table
		case "hint":
			text = "<hint>"
		case "row":
			text = f.row
		case "covered":
			text = "<covered>"
		case "assignment":
			text = pick(f.assignments)
		case "upsert":
			text = pick(f.upserts)
		case "where":
			text, hint, covered = f.where(pick(f.conditions))
		default:
			text = pick(domains[word])
		}
		sql = before + text + after
	}
}

// where splits a condition from its index, and returns the hint for that index
// and the columns that a query may take from the index alone. It may do so only
// for an equality: for a range the real optimizer would read the whole index.
func (f family) where(entry string) (condition, hint, covered string) {
	index, condition, secondary := strings.Cut(entry, ": ")
	if !secondary {
		index, condition = "PRIMARY", entry
	}
	if secondary || strings.Contains(f.definition, index) {
		hint = fmt.Sprintf("/*+ INDEX(%s %s) */", f.table, index)
	}
	if strings.HasPrefix(condition, index+" = ") {
		return condition, hint, f.covered
	}
	return condition, hint, "*"
}
