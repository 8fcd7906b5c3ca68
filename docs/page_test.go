package docs_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/rmqsim/rmqsim/scenarios"
)

// A page is what the tests need of a Markdown file.
type page struct {
	path    string
	source  []byte
	blocks  []block
	links   []string // of images too
	anchors []string
	plots   map[string]string // an image's link, and the file that it is a copy of
}

// A block is a fenced block that is not empty.
type block struct {
	language   string
	file, from string
	line       int // the index in the page of the first of lines
	lines      []string
}

func (b *block) text() string { return strings.Join(b.lines, "\n") + "\n" }

var htmlLink = regexp.MustCompile(`\b(?:src|href)="([^"]*)"`)

func readPage(path string) (*page, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p := &page{path: path, source: source, plots: map[string]string{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	return p, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			p.add(node)
		}
		return ast.WalkContinue, nil
	})
}

func (p *page) add(node ast.Node) {
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		if node.Info != nil && node.Lines().Len() > 0 {
			p.addBlock(node)
		}
	case *ast.Heading:
		p.addAnchor(string(node.Lines().Value(p.source)))
	case *ast.Link:
		p.links = append(p.links, string(node.Destination))
	case *ast.Image:
		p.links = append(p.links, string(node.Destination))
		if bytes.HasPrefix(node.Title, []byte(scenarios.DefaultOut+"/")) {
			p.plots[string(node.Destination)] = string(node.Title)
		}
	case *ast.HTMLBlock:
		p.addHTML(node.Lines())
	case *ast.RawHTML:
		p.addHTML(node.Segments)
	}
}

func (p *page) addHTML(html *text.Segments) {
	for _, match := range htmlLink.FindAllSubmatch(html.Value(p.source), -1) {
		p.links = append(p.links, string(match[1]))
	}
}

func (p *page) addBlock(node *ast.FencedCodeBlock) {
	b := block{
		language: string(node.Language(p.source)),
		line:     bytes.Count(p.source[:node.Lines().At(0).Start], []byte("\n")),
		lines:    splitLines(string(node.Lines().Value(p.source))),
	}
	for word := range strings.FieldsSeq(string(node.Info.Value(p.source))) {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "file":
			b.file = value
		case "from":
			b.from = value
		}
	}
	p.blocks = append(p.blocks, b)
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := name
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", name, n)
	}
	p.anchors = append(p.anchors, anchor)
}

func (p *page) at(line int) string { return fmt.Sprintf("%s:%d", p.path, line+1) }

func splitLines(text string) []string { return strings.Split(strings.TrimRight(text, "\n"), "\n") }

// rewrite makes the page show what the commands printed.
func (p *page) rewrite(stale []command) error {
	if len(stale) == 0 {
		return nil
	}
	lines := strings.Split(string(p.source), "\n")
	for _, c := range slices.Backward(stale) {
		indent, _, _ := strings.Cut(lines[c.line], "$")
		printed := slices.Clone(c.printed)
		for i, line := range printed {
			printed[i] = strings.TrimRight(indent+line, " ")
		}
		lines = slices.Replace(lines, c.shownAt, c.shownAt+len(c.shown), printed...)
	}
	return os.WriteFile(p.path, []byte(strings.Join(lines, "\n")), 0o644)
}

func (p *page) checkLinks() (all error) {
	for _, link := range p.links {
		if err := p.follow(link); err != nil {
			all = errors.Join(all, fmt.Errorf("%s: link %s: %w", p.path, link, err))
		}
	}
	return all
}

func (p *page) follow(link string) error {
	u, err := url.Parse(link)
	if err != nil || u.IsAbs() {
		return err
	}
	path := p.path
	if u.Path != "" {
		path = filepath.Join(filepath.Dir(p.path), u.Path)
	}
	if u.Fragment == "" || filepath.Ext(path) != ".md" {
		_, err := os.Stat(path)
		return err
	}
	target, err := readPage(path)
	if err == nil && !slices.Contains(target.anchors, u.Fragment) {
		return errors.New("no such heading")
	}
	return err
}

func (p *page) checkExcerpts() error {
	for _, b := range p.blocks {
		if b.from == "" {
			continue
		}
		whole, err := os.ReadFile(filepath.Join(root, b.from))
		if err != nil {
			return fmt.Errorf("%s: %w", p.at(b.line), err)
		}
		rest := unindented(string(whole))
		for part := range strings.SplitSeq(unindented(b.text()), "\n"+ellipsis+"\n") {
			var found bool
			if _, rest, found = strings.Cut(rest, strings.TrimSpace(part)); !found {
				return fmt.Errorf("%s: %s does not have these lines:\n%s", p.at(b.line), b.from, part)
			}
		}
	}
	return nil
}

var indentation = regexp.MustCompile(`(?m)^[ \t]+`)

func unindented(text string) string { return "\n" + indentation.ReplaceAllString(text, "") }
