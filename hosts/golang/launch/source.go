package launch

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/version"
	"regexp"
	"slices"
	"strings"
)

// source is a Go file that is being edited. What is in it keeps its line.
type source struct {
	path  string
	text  []byte
	tree  *ast.File
	file  *token.File
	edits []edit
	tail  strings.Builder
}

// edit puts text in the place of a range, which may be empty.
type edit struct {
	from, to token.Pos
	text     string
}

func parseSource(set *token.FileSet, path string, text []byte, mode parser.Mode) (*source, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	tree, err := parser.ParseFile(set, path, text, mode)
	if err != nil {
		return nil, err
	}
	return &source{path: path, text: text, tree: tree, file: set.File(tree.Package)}, nil
}

func (s *source) insert(at token.Pos, text string) { s.edits = append(s.edits, edit{at, at, text}) }

func (s *source) replace(n ast.Node, text string) {
	if s.file.Line(n.Pos()) != s.file.Line(n.End()) {
		text += s.lineDirective(n.End())
	}
	s.edits = append(s.edits, edit{n.Pos(), n.End(), text})
}

func (s *source) addImport(name, path string) {
	s.insert(s.tree.Name.End(), fmt.Sprintf("; import %s %q", name, path))
}

// lineDirective says that what follows it stands at pos.
func (s *source) lineDirective(pos token.Pos) string {
	where := s.file.Position(pos)
	return fmt.Sprintf("/*line %s:%d:%d*/", where.Filename, where.Line, max(where.Column, 1))
}

// quote is the edited text of n, to stand elsewhere.
func (s *source) quote(n ast.Node) string {
	return s.lineDirective(n.Pos()) + s.render(n.Pos(), n.End())
}

// render applies the edits within a range, but for those inside another.
func (s *source) render(from, to token.Pos) string {
	slices.SortStableFunc(s.edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	for _, e := range s.edits {
		if from <= e.from && e.to <= to {
			out.Write(s.text[s.file.Offset(from):s.file.Offset(e.from)])
			out.WriteString(e.text)
			from = e.to
		}
	}
	out.Write(s.text[s.file.Offset(from):s.file.Offset(to)])
	return out.String()
}

func (s *source) edited() bool { return len(s.edits)+s.tail.Len() > 0 }

// oldestLanguage is the oldest that a file can ask for. It means by each program what older ones do.
const oldestLanguage = "go1.21"

var buildLine = regexp.MustCompile(`(?m)^//go:build .*$`)

// bytes is the whole file, under its own name for the compiler's messages. It has been chosen for this build, so if a language is
// given, that can take the place of its constraints.
func (s *source) bytes(language string) []byte {
	text := s.render(s.tree.FileStart, s.tree.FileEnd) + "\n" + s.tail.String()
	if language == "" {
		return fmt.Appendf(nil, "//line %s:1:1\n%s", s.path, text)
	}
	if version.Compare(s.tree.GoVersion, language) > 0 {
		language = s.tree.GoVersion
	}
	head := s.file.Offset(s.tree.Package)
	return fmt.Appendf(nil, "//go:build %s\n\n//line %s:1:1\n%s%s", language, s.path, buildLine.ReplaceAllString(text[:head], "//"), text[head:])
}

// languageOf is what a file must ask for to have the language of its module, and generics.
func languageOf(m *module) string {
	if language := version.Lang("go" + m.GoVersion); version.Compare(language, oldestLanguage) > 0 {
		return language
	}
	return oldestLanguage
}
