package launch_test

import (
	"encoding/json"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim"
	"github.com/rmqsim/rmqsim/hosts/golang/launch"
)

// What the builds do is tested in simtest/testdata/takeover, under simrun test.

const simtestTest = "package shop_test\n\nimport _ \"github.com/rmqsim/rmqsim/simtest\"\n"

func inModule(t *testing.T, files map[string]string) launch.Launcher {
	t.Chdir(t.TempDir())
	t.Setenv("GOWORK", "off")
	for path, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return launch.Launcher{Source: rmqsim.Source, Cache: t.TempDir(), Progress: io.Discard}
}

func TestBadInputIsNamed(t *testing.T) {
	_, err := inModule(t, nil).Command(nil)
	require.ErrorContains(t, err, "there is no go.mod")

	l := inModule(t, map[string]string{"go.mod": "module shop\n\ngo 1.21\n", "shop_test.go": "package shop\n"})
	for argument, want := range map[string]string{
		"-overlay=o.json": "-overlay cannot be given", "--cover": "-cover cannot be given", "-v": "no test in ./... imports", "./gone": "gone",
	} {
		_, err := l.Command([]string{argument})
		require.ErrorContains(t, err, want)
	}

	_, err = inModule(t, map[string]string{"go.mod": "module shop\n\ngo 1.21\n", "_rmqsim/shop_test.go": simtestTest + "\nfunc {\n"}).Command(nil)
	require.ErrorContains(t, err, "shop_test.go:5:")
}

func TestABuildEditsNothingAndIsKeptUntilAFileChanges(t *testing.T) {
	const module = "module shop\n\ngo 1.16\n"
	l := inModule(t, map[string]string{
		"go.mod": module, "unit/unit_test.go": "package unit\n", "orders/_rmqsim/shop_test.go": simtestTest,
	})
	command, err := l.Command([]string{"-run", "./Test", "-v", "-args", "./x"})
	require.NoError(t, err)
	assert.Equal(t, []string{"shop/orders/_rmqsim", "-run", "./Test", "-v", "-args", "./x"}, command.Args[len(command.Args)-6:])
	kept, err := os.ReadFile("go.mod")
	require.NoError(t, err)
	assert.Equal(t, module, string(kept))
	assert.NoFileExists(t, "go.sum")

	stored := filepath.Join(l.Cache, "files")
	require.NoError(t, os.RemoveAll(stored))
	_, err = l.Command(nil)
	require.NoError(t, err)
	assert.NoDirExists(t, stored, "nothing is prepared again")

	require.NoError(t, os.WriteFile("unit/unit_test.go", []byte(simtestTest), 0o600))
	command, err = l.Command(nil)
	require.NoError(t, err)
	assert.Contains(t, command.Args, "shop/unit")
}

func TestAnEditInAHiddenFolderIsSeen(t *testing.T) {
	l := inModule(t, map[string]string{
		"go.mod": "module shop\n", ".gen/table/table.go": "package table\n", "_rmqsim/shop_test.go": simtestTest + "import _ \"shop/.gen/table\"\n",
	})
	command, err := l.Command(nil)
	require.NoError(t, err)
	assert.Contains(t, command.Args, "-count=1")
	copies, _ := filepath.Glob(filepath.Join(l.Cache, "builds", "*", "go.mod"))
	require.Len(t, copies, 1)
	copied, _ := os.ReadFile(copies[0])
	assert.Contains(t, string(copied), "go 1.16\n", "as the go command takes a module with no such line")

	require.NoError(t, os.WriteFile(".gen/table/table.go", []byte("package table\n\nfunc {\n"), 0o600))
	_, err = l.Command(nil)
	assert.ErrorContains(t, err, "table.go:3:")
}

func TestAWorkspaceIsTestedWhole(t *testing.T) {
	l := inModule(t, map[string]string{
		"go.work":       "go 1.21\n\nuse ./orders\nuse ./orders/stock\n\nreplace github.com/rmqsim/rmqsim => ../clone\n",
		"orders/go.mod": "module orders\n\ngo 1.21\n", "orders/_rmqsim/shop_test.go": simtestTest,
		"orders/stock/go.mod": "module stock\n\ngo 1.21\n", "orders/stock/_rmqsim/shop_test.go": simtestTest,
	})
	t.Setenv("GOWORK", "")
	for _, dir := range []string{".", "orders"} {
		t.Chdir(dir)
		command, err := l.Command(nil)
		require.NoError(t, err)
		assert.Subset(t, command.Args, []string{"orders/_rmqsim", "stock/_rmqsim"})
	}
}

func TestARewrittenFileKeepsItsNameAndLinesForTheCompiler(t *testing.T) {
	for _, language := range []string{"1.16", "1.24"} {
		l := inModule(t, map[string]string{"go.mod": "module shop\n\ngo " + language + "\n", "_rmqsim/shop_test.go": "// A shop.\n" + simtestTest})
		_, err := l.Command(nil)
		require.NoError(t, err)
		overlays, _ := filepath.Glob(filepath.Join(l.Cache, "builds", "*", "overlay.json"))
		require.Len(t, overlays, 1)
		var overlay struct{ Replace map[string]string }
		text, _ := os.ReadFile(overlays[0])
		require.NoError(t, json.Unmarshal(text, &overlay))

		original, _ := filepath.Abs("_rmqsim/shop_test.go")
		set := token.NewFileSet()
		tree, err := parser.ParseFile(set, overlay.Replace[original], nil, 0)
		require.NoError(t, err)
		assert.Equal(t, original+":2:1", set.Position(tree.Package).String())
	}
}
