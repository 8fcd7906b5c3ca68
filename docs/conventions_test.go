package docs_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// follow acts out a page whose fences are written as three apostrophes, with a simrun that prints three
// paragraphs and exits with its first argument.
func follow(t *testing.T, markdown string) (*page, []command, error) {
	s := &shell{bin: t.TempDir(), dir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(s.bin, "simrun"), []byte("#!/bin/sh\n"+`printf 'a\n\nb\n\nc\n'; echo why >&2; exit $1`), 0o755))
	path := filepath.Join(s.dir, "page.md")
	require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(markdown, "'''", "```")), 0o644))
	p, err := readPage(path)
	require.NoError(t, err)
	stale, err := s.act(p)
	return p, stale, errors.Join(err, p.checkLinks(), p.checkExcerpts())
}

func TestWrongPagesFail(t *testing.T) {
	for markdown, want := range map[string]string{
		"'''sh\nsimrun 1\n'''":                             "page.md:2: simrun 1: exit code 1, not 0",
		"'''sh\ngo run ./cmd/simrun \\\n 0 # exits 1\n'''": "exit code 0, not 1",
		"'''sh\ncp gone here\nsimrun 0\n'''":               "cp gone here: exit code 1",
		"'''yaml\nschema: x.sql\nservices:\napp:\n'''":     "page.md:2: ",
		"'''text file=f\na\n'''\n'''diff file=f\n-b\n'''":  "f has these lines 0 times",
		"'''text from=go.mod\nmodule other\n'''":           "go.mod does not have these lines",
		"| a |\n|---|\n| ![](gone.png) |":                  "link gone.png",
		`<img src="gone.png">`:                             "link gone.png",
		"# `One`, two\n[a](#one-two) [b](page.md#three)":   "link page.md#three: no such heading",
	} {
		_, _, err := follow(t, markdown)
		assert.ErrorContains(t, err, want, markdown)
	}
}

func TestOnlySimrunIsRunAndItCanBeSkipped(t *testing.T) {
	_, stale, err := follow(t, "'''console\n$ false\n$ simrun 1 # needs Java\nx\n$ simrun 1 # takes minutes\n$ simrun 0\n'''")
	require.NoError(t, err)
	assert.Empty(t, stale)
}

func TestUpdateShowsRealOutput(t *testing.T) {
	const before = "'''console\n$ simrun 0\nx\n...\n$ simrun 0\n...\nx\n\ny\n'''\n- item\n  '''console\n  $ simrun 2 # exits 2\n  x\n  '''\n"
	const after = "'''console\n$ simrun 0\na\n...\n$ simrun 0\n...\nb\n\nc\n'''\n- item\n  '''console\n  $ simrun 2 # exits 2\n  a\n\n  b\n\n  c\n  why\n  '''\n"
	p, stale, err := follow(t, before)
	require.NoError(t, err)
	require.NoError(t, p.rewrite(stale))
	rewritten, err := os.ReadFile(p.path)
	require.NoError(t, err)
	assert.Equal(t, after, strings.ReplaceAll(string(rewritten), "```", "'''"))

	_, stale, err = follow(t, after)
	require.NoError(t, err)
	assert.Empty(t, stale)
}
