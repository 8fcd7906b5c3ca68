// Package docs_test holds every Markdown page of the repository to the product.
//
// A page is acted out from top to bottom in a temporary folder of its own, which starts with
// copies of examples and scenarios/library. What a fenced block means is in its first line:
//
//	sh               a command on each line
//	console          commands after "$ ", each followed by what it prints
//	yaml file=NAME   is written to that file; so is a block in any other language
//	diff file=NAME   is applied to that file; "@@" parts one change from the next
//	go from=PATH     must be in that file of the repository, indentation aside; "..." leaves lines out
//	yaml             must load, if it has the keys schema, services and app
//
// A block of commands is run if it calls simrun, also as ./simrun or "go run ./cmd/simrun". Its
// cat, cd, cp, ls and mkdir are then run too, and no other program is. A comment after a command
// may say "# exits 1", in place of 0. One that begins "# needs" or "# takes" skips the command,
// as one must that takes over 30 seconds of CPU.
//
// The output shown is standard output, and after exit code 2 also standard error. If none is
// shown, none is checked. With "..." as the last or first line, only the first or last paragraphs
// are shown. To fill in output, put any line under the command and run
//
//	go test ./docs -update
//
// An image's title names the plot or the page in simrun-out that it shows, as the page's commands leave
// it. The image must be current, and -update renews it, with Chromium if it is of a page.
package docs_test

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/scenarios"
)

var update = flag.Bool("update", false, "rewrite the output that pages show from real runs")

const root = ".."

// pages reads every page. Its walk also shows go test's cache each file that simrun is built from.
func pages(t *testing.T) (all []*page) {
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == scenarios.DefaultOut):
			return fs.SkipDir
		case filepath.Ext(path) == ".md":
			p, err := readPage(path)
			all = append(all, p)
			return err
		}
		return nil
	}))
	require.NotEmpty(t, all)
	return all
}

func eachPage(t *testing.T, test func(*testing.T, *page)) {
	for _, p := range pages(t) {
		t.Run(strings.ReplaceAll(strings.TrimPrefix(filepath.ToSlash(p.path), root+"/"), "/", "-"), func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

func TestCommands(t *testing.T) {
	bin := t.TempDir()
	out, err := exec.Command("go", "build", "-C", root, "-o", bin, "./cmd/simrun").CombinedOutput()
	require.NoError(t, err, "%s", out)

	eachPage(t, func(t *testing.T, p *page) {
		s := &shell{bin: bin, dir: t.TempDir()}
		for _, folder := range []string{"examples", "scenarios/library"} {
			require.NoError(t, os.CopyFS(filepath.Join(s.dir, folder), os.DirFS(filepath.Join(root, folder))))
		}
		stale, err := s.act(p)
		require.NoError(t, err)
		for _, picture := range p.pictures(t, s.dir) {
			if *update && !picture.isCurrent(t) {
				picture.renew(t)
			}
			assert.True(t, picture.isCurrent(t), "%s is out of date. Run go test ./docs -update, and look at it", picture.path)
		}
		if *update {
			require.NoError(t, p.rewrite(stale))
			return
		}
		for _, c := range stale {
			assert.Equal(t, strings.Join(c.shown, "\n"), strings.Join(c.printed, "\n"),
				"%s: the command prints something else. Run go test ./docs -update, and check the text around it", p.at(c.line))
		}
	})
}

func TestExcerpts(t *testing.T) {
	eachPage(t, func(t *testing.T, p *page) { assert.NoError(t, p.checkExcerpts()) })
}

func TestLinks(t *testing.T) {
	eachPage(t, func(t *testing.T, p *page) { assert.NoError(t, p.checkLinks()) })
}
