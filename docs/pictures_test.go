package docs_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rmqsim/rmqsim/reports/plot/stamp"
)

// A picture is an image of a page, and the file that the page's commands left of which it is a copy or a screenshot.
type picture struct{ path, original string }

// pictures looks for the originals in the folder where the commands ended. A title may have wildcards.
func (p *page) pictures(t *testing.T, dir string) (all []picture) {
	for link, title := range p.plots {
		originals, _ := filepath.Glob(filepath.Join(dir, title))
		require.NotEmpty(t, originals, "%s: its commands leave no %s", p.path, title)
		all = append(all, picture{filepath.Join(filepath.Dir(p.path), link), originals[0]})
	}
	return all
}

// mark is what a current picture holds. Pixels depend on the machine, so a PNG has a digest
// of the text that it shows: that of the page, or of the plot's SVG.
func (p picture) mark(t *testing.T) []byte {
	source := p.original
	if plot, isPNG := strings.CutSuffix(source, ".png"); isPNG {
		source = plot + ".svg"
	}
	text, err := os.ReadFile(source)
	require.NoError(t, err)
	if filepath.Ext(p.path) != ".png" {
		return text
	}
	return stamp.Chunk("tEXt", fmt.Appendf(nil, "Comment\x00%x", sha256.Sum256(text)))
}

func (p picture) isCurrent(t *testing.T) bool {
	data, _ := os.ReadFile(p.path)
	return bytes.Contains(data, p.mark(t))
}

func (p picture) renew(t *testing.T) {
	from := p.original
	if filepath.Ext(from) == ".html" {
		from = screenshot(t, from)
	}
	data, err := os.ReadFile(from)
	require.NoError(t, err)
	if filepath.Ext(p.path) == ".png" {
		data = slices.Insert(data, stamp.PNGHeaderSize, p.mark(t)...)
	}
	require.NoError(t, os.WriteFile(p.path, data, 0o644))
}

func screenshot(t *testing.T, page string) (path string) {
	path = filepath.Join(t.TempDir(), "page.png")
	arguments := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
		"--user-data-dir=" + t.TempDir(), "--window-size=1280,1790", "--screenshot=" + path, "file://" + page,
	}
	if os.Geteuid() == 0 { // as root, it will not start otherwise
		arguments = append(arguments, "--no-sandbox")
	}
	out, err := exec.Command("chromium", arguments...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return path
}

func TestEveryPictureNamesItsOriginal(t *testing.T) {
	var titled []string
	for _, p := range pages(t) {
		for link := range p.plots {
			titled = append(titled, filepath.Join(filepath.Dir(p.path), link))
		}
	}
	all, _ := filepath.Glob(filepath.Join(root, "docs/img/*"))
	require.NotEmpty(t, all)
	assert.Subset(t, titled, all)
}

func TestAPictureGoesStaleWithItsOriginal(t *testing.T) {
	for _, format := range []string{".svg", ".png"} {
		dir := t.TempDir()
		p := picture{filepath.Join(dir, "copy"+format), filepath.Join(dir, "plot"+format)}
		require.NoError(t, os.WriteFile(p.original, make([]byte, 50), 0o644))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "plot.svg"), []byte("once"), 0o644))
		p.renew(t)
		assert.True(t, p.isCurrent(t))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "plot.svg"), []byte("twice"), 0o644))
		assert.False(t, p.isCurrent(t))
	}
}
