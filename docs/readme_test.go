package docs_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An outline is what a translation leaves as it is.
type outline struct {
	headings               int
	blocks, links, figures []string
}

var figure = regexp.MustCompile(`\d+([.,]\d+)*`)

// outlineOf leaves out the page's link to its twin.
func outlineOf(t *testing.T, name, twin string) outline {
	p, err := readPage(filepath.Join(root, name))
	require.NoError(t, err)
	require.Contains(t, p.links, twin)
	o := outline{
		headings: len(p.anchors),
		links:    slices.DeleteFunc(p.links, func(link string) bool { return link == twin }),
		figures:  figure.FindAllString(string(p.source), -1),
	}
	slices.Sort(o.figures)
	for _, b := range p.blocks {
		o.blocks = append(o.blocks, b.text())
	}
	return o
}

func TestTheChineseReadmeIsInStep(t *testing.T) {
	assert.Equal(t, outlineOf(t, "README.md", "README.zh.md"), outlineOf(t, "README.zh.md", "README.md"))
}
