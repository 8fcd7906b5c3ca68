package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rmqsim/rmqsim/scenarios/document"
	_ "github.com/rmqsim/rmqsim/sim/seeded"
)

func parse(t require.TestingT, text string) *document.Node {
	root, err := document.Parse("f.yaml", text)
	require.NoError(t, err, text)
	return root
}

func TestValuesKnowTheirLines(t *testing.T) {
	root := parse(t, "# 注释\n\na: |\n\n  one\n\n  two\n\n\nb:\n  - x\n  - {c: 4.90,\n     d: 'y'}\ne:\n  below\nf: \"one\n  two\"\ng: 1\n")
	assert.Equal(t, 4, root.Get("a").TextLine())
	assert.Equal(t, "\none\n\ntwo\n", root.Get("a").Text)
	assert.Equal(t, 10, root.Get("b").Line)
	second := root.Get("b").Items()[1]
	assert.Equal(t, "4.90", second.Get("c").Text)
	assert.Equal(t, 13, second.Get("d").Line)
	assert.Equal(t, 15, root.Get("e").TextLine())
	assert.Equal(t, 18, root.Get("g").Line)
}

func TestAliasesAreCopies(t *testing.T) {
	root := parse(t, "a: &base {x: 1, y: 2}\nb: *base\nc:\n  y: 3\n  <<: *base\n")
	require.NoError(t, root.Set("b.x=9"))
	assert.Equal(t, "a: {x: 1, y: 2}\nb: {x: 9, y: 2}\nc: {y: 3, x: 1}\n", root.String())
}

func TestRefusals(t *testing.T) {
	var bomb, wide, deep strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 12; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for i := range 20_000 {
		fmt.Fprintf(&wide, "k%d: 1\n", i)
	}
	for i := range 100 {
		deep.WriteString(strings.Repeat(" ", i) + "a:\n")
	}
	for name, c := range map[string]struct{ text, want string }{
		"alias bomb":     {bomb.String(), "limit of 100000 values"},
		"many keys":      {wide.String(), "f.yaml:10001: the YAML is over the limit of 10000 keys"},
		"many items":     {"a:\n" + strings.Repeat("-\n", 20_000), "limit of 10000 keys and list items"},
		"long key":       {strings.Repeat("k", 2000) + ": 1", "limit of 1000 bytes"},
		"brackets":       {"a: " + strings.Repeat("[", 50_000), "limit of 32 levels"},
		"dashes":         {strings.Repeat("- ", 50_000), "limit of 32 levels"},
		"indents":        {deep.String(), "limit of 32 levels"},
		"own alias":      {"a: &a [*a]", "f.yaml:1: a value begins with * and names no anchor"},
		"twice":          {"a: 1\nb: 2\na: 3", "f.yaml:3: "},
		"two documents":  {"a: 1\n---\nb: 2", "f.yaml:3: a second YAML document"},
		"tag":            {"a: !include x", "f.yaml:1: YAML tags"},
		"colon":          {"a: b: c", "needs quotes"},
		"no-break space": {"x: 1\na:\u00a0b\n\nc: 1", "the line has a no-break"},
		"wide colon":     {"x: 1\na：b\nc: 1", "full-width colon"},
		"tab":            {"a:\n\tb: 1", "f.yaml:2: this is not valid YAML"},
	} {
		_, err := document.Parse("f.yaml", c.text)
		assert.ErrorContains(t, err, c.want, name)
	}
}

func TestSet(t *testing.T) {
	const text = "a: 1\none: [{x: 1}]\ntwo: [p, q]\n"
	for assignment, want := range map[string]string{
		"a=1s 5s # no":   `a: "1s 5s # no"`,
		" a = 2 ":        "a: 2\n",
		"b.c.d=x":        "b:\n  c: {d: x}",
		"a=[x, {y: 2}]":  "a:\n  - x\n  - {y: 2}",
		"one.x=2":        "- {x: 2}",
		"one[0].x=3":     "- {x: 3}",
		"two.1=r":        "two: [p, r]",
		"two.0=":         "two: [q]",
		"two.x=1":        "--set two.x=1: two is a list of 2",
		"two.2=1":        "needs an index below that",
		"a.b=1":          `a is "1", which has no b`,
		"missing=":       "there is no missing to remove",
		"a":              "write PATH=VALUE",
		"a..b=1":         "write PATH=VALUE",
		"a=[unfinished ": "--set a=[unfinished : this is not valid YAML",
	} {
		root := parse(t, text)
		if err := root.Set(assignment); err != nil {
			assert.ErrorContains(t, err, want)
		} else {
			assert.Contains(t, root.String(), want, assignment)
		}
	}
}

func awkwardText() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"a", "null", "订单", " ", "  ", "\t", "\n", "\n\n", "\r", "#", ": ", "- ", "|", "'", `"`, `\`, "---", "...", "<<", "*", "{", "\u00a0", "\u2028", "\x01", "😀", "1", "~", "%",
	})
	return rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces"), "") + rapid.SampledFrom([]string{"", "\n", "z\n"}).Draw(t, "end")
	})
}

func TestAnyTextSurvivesBeingWrittenAndEmbedded(t *testing.T) {
	type file struct {
		Inner struct{ Text string }
		After int
	}
	rapid.Check(t, func(t *rapid.T) {
		key, text := "k"+awkwardText().Draw(t, "key"), awkwardText().Draw(t, "text")
		list := &document.Node{Kind: document.List, Key: "list", Children: []*document.Node{document.NewScalar("", text)}}
		root := &document.Node{Kind: document.Map, Children: []*document.Node{document.NewScalar(key, text), list}}

		var written, read file
		written.Inner.Text, written.After = root.String(), 1
		data, err := yaml.Marshal(written)
		require.NoError(t, err)
		require.NoError(t, yaml.Unmarshal(data, &read), string(data))
		require.Equal(t, written, read, string(data))

		again := parse(t, read.Inner.Text)
		require.Equal(t, key, again.Children[0].Key)
		require.Equal(t, text, again.Children[0].Text)
		require.Equal(t, text, again.Get("list").Items()[0].Text)
	})
}
