package repair_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.starlark.net/syntax"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/search/repair"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

// function has " | " between the lines of its body.
func function(body string) string {
	return "def f():\n  " + strings.ReplaceAll(body, " | ", "\n  ") + "\n"
}

func editsOf(script, schema string) []*repair.Edit {
	return repair.Edits(&scenarios.Editable{
		Script: scenarios.Code{Line: 1, Text: script}, Globals: []string{"f"}, Schema: []scenarios.Code{{Line: 1, Text: schema}},
	})
}

func textsOf(edits []*repair.Edit) (texts []string) {
	for _, e := range edits {
		texts = append(texts, e.Code.Text)
	}
	return texts
}

var mends = [][2]string{
	{`for x in y: |   break`, `for x in y: |   continue`},
	{`for x in y: |   return ACK`, `for x in y: |   continue`},
	{`n += 5 | g()`, `g()`},
	{`g("订单", rows[0] + 1)`, `g("订单", rows[0])`},
	{`if a[0] < b[1]: g()`, `if a[0] <= b[1]: g()`},
	{`if a >= b: g()`, `if float(a) >= float(b): g()`},
	{`label = memory["label"]`, `label = dict(memory["label"])`},
	{`if not n: g()`, `if n == None: g()`},
	{`if x in (1, 2): g()`, `if x in (1,): g()`},
	{`if a: return 1 | if b: return 2`, `if b: return 2 | if a: return 1`},
	{`if db.exec("x") == 0: |   return | g()`, `db.exec("x") | g()`},
	{`db.exec("UPDATE t SET a = 1") | g()`, `if db.exec("UPDATE t SET a = 1") == 0: |     return | g()`},
	{`db.transaction(g, 1, new=True)`, `db.transaction(g, 1)`},
	{`f(1)`, `db.transaction(f, 1)`},
	{`f()`, `redis.atomic(f)`},
	{`replica.value(Q)`, `db.value(Q)`},
	{`db.value("""SELECT a FROM t""")`, `db.value("""SELECT a FROM t FOR UPDATE""")`},
	{`db.query("SELECT a FROM t LIMIT ? OFFSET ?", n, m[0])`, `db.query("SELECT a FROM t LIMIT ?", n)`},
	{`g("SELECT 1 FROM t WHERE a = 1 AND b = 2 OR c IN (3, 4) LIMIT 1")`, `g("SELECT 1 FROM t WHERE a = 1 AND (b = 2 OR c IN (3, 4)) LIMIT 1")`},
	{`g("SELECT 1 FROM t WHERE a <> 'x'")`, `g("SELECT 1 FROM t WHERE NOT (a <=> 'x')")`},
	{`g("UPDATE t SET v = MAX(v, 2), a = v, b = 1 WHERE c")`, `g("UPDATE t SET a = v, b = 1, v = MAX(v, 2) WHERE c")`},
	{`g("INSERT t VALUES (?) ON DUPLICATE KEY UPDATE a = ?", x, y)`, `g("INSERT t VALUES (?) ON DUPLICATE KEY UPDATE a = a", x)`},
	{`g("ON DUPLICATE KEY UPDATE a = IF(? > v, 1, a), v = ?")`, `g("ON DUPLICATE KEY UPDATE a = IF(? > v, 1, a), v = GREATEST(v, ?)")`},
	{`g("if fresh then")`, `g("if fresh == 1 then")`},
	{`g("if seen >= ARGV[1] then")`, `g("if tonumber(seen) >= tonumber(ARGV[1]) then")`},
}

func TestEachMendOfAScriptIsListed(t *testing.T) {
	for _, mend := range mends {
		assert.Contains(t, textsOf(editsOf(function(mend[0]), "")), function(mend[1]))
	}
}

func TestEachMendOfASchemaIsListed(t *testing.T) {
	for columns, mended := range map[string]string{
		"a TEXT, UNIQUE KEY k (a(4))": "a TEXT, UNIQUE KEY k (a)",
		"`a` CHAR(4) PRIMARY KEY":     "`a` CHAR(4) COLLATE utf8mb4_bin PRIMARY KEY",
		"a VARCHAR(4)":                "a VARCHAR(191)",
		"a DATETIME":                  "a DATETIME(6)",
	} {
		assert.Contains(t, textsOf(editsOf("", "CREATE TABLE t ("+columns+");\n")), "CREATE TABLE t ("+mended+");\n")
	}
}

func TestWhatIsUnsafeToEditIsLeftAlone(t *testing.T) {
	for _, body := range []string{
		`while i < 9: |   i += 1 |   break`,
		`if g(): n += 1`,
		`n += 1; g()`,
		`while True: |   pad = pad + pad |   n += 1 |   if n == 3: break`,
		`while True: |   pad *= 2 |   n += 1 |   if n == 3: break`,
	} {
		assert.Empty(t, textsOf(editsOf(function(body), "")), body)
	}
}

func TestAPatchAppliedToItsLinesGivesTheEditedCode(t *testing.T) {
	words := rapid.SampledFrom(strings.Fields("SELECT FROM UPDATE SET KEY WHERE AND OR LIMIT OFFSET ( ) , = < ? a 'b' 订单"))
	rapid.Check(t, func(t *rapid.T) {
		var body []string
		for _, mend := range rapid.SliceOfN(rapid.SampledFrom(mends), 0, 4).Draw(t, "statements") {
			body = append(body, mend[0])
		}
		script := function(strings.Join(append(body, `g("`+strings.Join(rapid.SliceOf(words).Draw(t, "sql"), " ")+`", x)`), " | "))
		for _, e := range editsOf(script, "") {
			lines, at := strings.Split(script, "\n"), e.Patch.Line-1
			require.Equal(t, e.Patch.Old, lines[at:at+len(e.Patch.Old)])
			require.Equal(t, e.Code.Text, strings.Join(slices.Replace(lines, at, at+len(e.Patch.Old), e.Patch.New...), "\n"))
		}
	})
}

func FuzzEdits(f *testing.F) {
	for _, mend := range mends {
		f.Add(function(mend[0]), "CREATE TABLE t (a CHAR(4), b INT, UNIQUE KEY (a(2)));")
	}
	f.Fuzz(func(t *testing.T, script, schema string) {
		if _, err := new(syntax.FileOptions).Parse("", script+"\n", 0); err != nil || strings.Contains(script, "\r") || strings.ToValidUTF8(script, "") != script {
			t.Skip("no scenario has such a script")
		}
		for _, e := range editsOf(script+"\n", schema) {
			assert.Contains(t, script+"\n"+schema, strings.Join(e.Patch.Old, "\n"))
		}
	})
}
