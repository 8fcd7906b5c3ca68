package scenarios_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/rmqsim/rmqsim/model/rocketmq/settings"
	"github.com/rmqsim/rmqsim/scenarios"
	"github.com/rmqsim/rmqsim/scenarios/config"
)

func TestFind(t *testing.T) {
	inFolder(t, map[string]string{
		"mine/b.yaml": "", "mine/a.yml": "", "mine/deep/c.yaml": "", "mine/notes.txt": "", "mine/.git/d.yaml": "",
		"mine/simrun-out/e.yaml": "", "pitfalls/racy-check.yaml": "", "safe/notes.txt": "", "empty/notes.txt": "",
	})
	found, err := scenarios.Find("mine", "./mine/b", "pitfalls/racy-check", "safe/fence")
	require.NoError(t, err)
	assert.Equal(t, []scenarios.Source{
		{Path: "mine/a.yml"}, {Path: "mine/b.yaml"}, {Path: "mine/deep/c.yaml"}, {Path: "pitfalls/racy-check.yaml"},
		{Path: "safe/fence", Builtin: true},
	}, found)
	assert.Equal(t, "mine/a", found[0].Name())

	found, err = scenarios.Find("safe")
	require.NoError(t, err)
	assert.Contains(t, found, scenarios.Source{Path: "safe/fence", Builtin: true})

	for name, want := range map[string]string{
		"empty": "holds no .yaml", "safe/fense": `did you mean "safe/fence"?`, "fence": `"safe/fence"`, "mine": "holds 3 scenarios",
	} {
		_, err := scenarios.FindOne(name)
		assert.ErrorContains(t, err, want)
	}
}

func TestAFolderMayHoldSpringFilesButNoMistypedScenario(t *testing.T) {
	for _, c := range []struct {
		name, text string
		passedOver bool
	}{
		{"application.yml", "spring:\n  application: {name: shop}\napp:\n  title: x\nservices:\n  pay: y\n", true},
		{"application-dev.yaml", "server:\n  port: 80\n", true},
		{"bootstrap.yml", "", true},
		{"mq.yml", "\ufeffrocketmq:\r\n  name-server: a:1\r\n", true},
		{"nacos.yml", "# \xb6\xa9\xb5\xa5\nspring.application.name: shop\n", true},
		{"compose.yml", "version: 3\n", false},
		{"shop.yaml", "", false},
		{"shop.yaml", "rocketmq:\nshema: a.sql\nservice: {}\n", false},
		{"shop.yaml", "spring: true\nschema: a.sql\nservces: {}\n", false},
		{"application.yml", "rocketmq: 5.5\nservces: {}\n", false},
		{"application.yml", "app: a.star\n", false},
		{"application.yml", "  schema: a.sql\n  services: {}\n", false},
		{"application.yml", "{\n  \"services\": {}\n}\n", false},
	} {
		inFolder(t, map[string]string{"mine/a.yaml": "", "mine/" + c.name: c.text})
		found, err := scenarios.Find("mine")
		require.NoError(t, err)
		assert.Equal(t, c.passedOver, len(found) == 1, "%s: %q", c.name, c.text)
		_, err = scenarios.Load("mine/"+c.name, scenarios.Options{})
		assert.Error(t, err, "named outright")
	}
}

// reload takes a scenario through a failure file.
func reload(t testing.TB, s *scenarios.Scenario) *scenarios.Scenario {
	var file struct{ Scenario *scenarios.Resolved }
	file.Scenario = s.Resolved
	data, err := yaml.Marshal(file)
	require.NoError(t, err)
	file.Scenario = nil
	require.NoError(t, yaml.Unmarshal(data, &file), string(data))
	again, err := file.Scenario.Load(scenarios.Options{})
	require.NoError(t, err, string(data))
	return again
}

func assertSame(t testing.TB, want, got *scenarios.Scenario) {
	assert.Equal(t, want.Input, got.Input)
	assert.Equal(t, want.Name, got.Name)
	assert.Equal(t, want.Notices, got.Notices)
	assert.Equal(t, want.Resolved.Text, got.Resolved.Text)
	assert.Equal(t, want.Resolved.ScriptLine, got.Resolved.ScriptLine)
}

func TestEveryBuiltinLoadsAndResolves(t *testing.T) {
	sources, err := scenarios.Find()
	require.NoError(t, err)
	require.NotEmpty(t, sources)
	for _, source := range sources {
		s, err := source.Load(scenarios.Options{})
		require.NoError(t, err)
		assert.NotEmpty(t, s.About, s.Name)
		assertSame(t, s, reload(t, s))
	}
}

func TestResolvedNeedsNoOtherFile(t *testing.T) {
	inFolder(t, map[string]string{
		"a/s.yaml": "schema: t.sql\napp: app.star\nbroker: {conf: b.conf, syncFlushTimeout: 7}\n" + services,
		"a/t.sql":  schema, "a/app.star": "\n\n" + script,
		"a/b.conf": "transactionCheckMax=4\nsyncFlushTimeout=8\ntransactionTimeout=1\nbrokerPermission=4\nsecretKey=hunter2\n",
	})
	s, err := scenarios.Load("a/s.yaml", scenarios.Options{Set: []string{"workload.requests=3"}})
	require.NoError(t, err)
	assert.Equal(t, 4, s.Spec.Broker.TransactionCheckMax)
	assert.Equal(t, settings.Millis(7), s.Spec.Broker.SyncFlushTimeout)
	notices := strings.Join(s.Notices, "\n")
	for _, want := range []string{"transactionTimeOut", "brokerPermission", "syncFlushTimeout=7 from the scenario wins over 8 from a/b.conf"} {
		assert.Contains(t, notices, want)
	}
	assert.NotContains(t, notices+s.Resolved.Text, "hunter2")

	current, err := s.Resolved.LoadCurrent(scenarios.Options{})
	require.NoError(t, err)
	assertSame(t, s, current)

	require.NoError(t, os.RemoveAll("a"))
	again := reload(t, s)
	assertSame(t, s, again)
	file, line, text := again.Resolved.Script()
	assert.Equal(t, []any{"a/app.star", 3, script}, []any{file, line, text})
	_, err = s.Resolved.LoadCurrent(scenarios.Options{})
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestInputIsTheSameHoweverTheFileWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(full)
	require.NoError(t, err)
	clean := mustParse(t, full)
	for name, text := range map[string]string{
		"BOM":              "\ufeff" + full,
		"UTF-16":           utf16,
		"CRLF":             strings.ReplaceAll(full, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(full, "\n", "\r"),
		"trailing spaces":  strings.ReplaceAll(full, "\n", "  \n"),
		"trailing tabs":    strings.ReplaceAll(full, "\n", "\t\n"),
		"blank lines":      strings.ReplaceAll(full, "\n", "\n\n"),
		"no final newline": strings.TrimSpace(full),
		"comments":         "# 订单服务：测试\n" + strings.ReplaceAll(full, "}\n", "} # 注释\n"),
		"document marks":   "%YAML 1.2\n---\n" + full + "...\n",
		"indented":         " " + strings.ReplaceAll(full, "\n", "\n "),
		"other spellings":  strings.NewReplacer("4.9", `"4.9"`, "true", "True", "1h", "60m").Replace(full),
	} {
		s, err := scenarios.Parse("elsewhere/x.yml", []byte(text), scenarios.Options{})
		if assert.NoError(t, err, name) {
			assert.Equal(t, clean.Input, s.Input, name)
		}
	}
}

func TestInputChangesWithTheContent(t *testing.T) {
	inputs := map[string]bool{mustParse(t, full).Input: true}
	for _, change := range [][2]string{
		{"rows: 1000", "rows: 999"}, {"VARCHAR(32)", "VARCHAR(33)"}, {"chance(5)", "chance(6)"}, {"Max: 3", "Max: 4"},
		{"group: cg,", "group: cg, consume: notify,"}, {"400ms", "401ms"}, {"checks: 7", "checks: 8"}, {"007", "7"},
	} {
		input := mustParse(t, strings.Replace(full, change[0], change[1], 1)).Input
		assert.False(t, inputs[input], change[1])
		inputs[input] = true
	}
}

func TestUnreadableFiles(t *testing.T) {
	inFolder(t, map[string]string{
		"gbk.yaml": "about: x\n# \xb6\xa9\xb5\xa5\n", "huge.yaml": strings.Repeat("#", 1<<20+1), "empty.yaml": "", "list.yaml": "- a\n",
	})
	for name, want := range map[string]string{
		"gbk": "gbk.yaml:2: this line is not UTF-8", "huge": "at most 1 MiB", "empty": "empty.yaml:1: the scenario needs the key schema",
		"list": "list.yaml:1: the scenario needs keys and values",
	} {
		_, err := scenarios.Load(name, scenarios.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestInit(t *testing.T) {
	inFolder(t, map[string]string{"s.yaml": "schema: t.sql\n" + services + block("app", script), "t.sql": schema})
	for dir, from := range map[string]string{"new/template": "", "builtin": "safe/fence", "parts": "s"} {
		path, err := scenarios.Init(dir, from)
		require.NoError(t, err)
		written, err := scenarios.Load(path, scenarios.Options{})
		require.NoError(t, err)
		if from != "" {
			original, err := scenarios.Load(from, scenarios.Options{})
			require.NoError(t, err)
			assert.Equal(t, original.Input, written.Input)
		}
		_, err = scenarios.Init(dir, "pitfalls/racy-check")
		require.ErrorContains(t, err, "never overwrites")
		kept, err := scenarios.Load(path, scenarios.Options{})
		require.NoError(t, err)
		assert.Equal(t, written.Input, kept.Input)
	}
}

func TestTheManual(t *testing.T) {
	page, err := os.ReadFile("../docs/reference/scenarios.md")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	mustParse(t, examples[0][1])
	orders, shipments, _ := strings.Cut(schema, "\n")
	inFolder(t, map[string]string{"orders.sql": orders, "backup.sql": shipments})
	for _, fragment := range examples[1:] {
		if strings.HasPrefix(fragment[1], "schema:") {
			mustParse(t, fragment[1]+block("app", script))
		} else {
			mustParse(t, minimal+fragment[1])
		}
	}
	for _, flag := range regexp.MustCompile("\\| `--set '?(.*?)'?`").FindAllStringSubmatch(string(page), -1) {
		if !strings.HasSuffix(flag[1], ".star") {
			mustParse(t, examples[0][1], flag[1])
		}
	}
	for _, key := range config.Keys[settings.Bugs]() {
		assert.Contains(t, string(page), "`"+key+"`")
	}
}
