package document

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Limits on a document, far above what a scenario needs.
const (
	maxDepth     = 32
	maxEntries   = 10_000 // keys and list items, as written
	maxKeyLength = 1000
	maxValues    = 100_000 // with each alias expanded
)

// Parse reads one YAML document, with its aliases and merge keys expanded.
func Parse(file, text string) (*Node, error) {
	return (&builder{file: file, numbered: true}).parse(text)
}

type builder struct {
	file     string
	numbered bool // false for a flag's value, which has no lines
	anchors  map[string]*Node
	values   int
}

func (b *builder) at(t *token.Token) *Node {
	n := &Node{File: b.file}
	if b.numbered {
		n.Line = 1
		if t != nil {
			n.Line = max(t.Position.Line, 1)
		}
	}
	n.textLine = n.Line
	return n
}

func (b *builder) parse(text string) (*Node, error) {
	file, err := b.syntaxTree(text)
	if err != nil {
		return nil, err
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, b.at(doc.Body.GetToken()).Errorf("a second YAML document begins here, and a file holds one")
		}
		body = doc.Body
	}
	if body == nil {
		return b.at(nil), nil
	}
	b.anchors = map[string]*Node{}
	return b.build(body, 0)
}

func (b *builder) syntaxTree(text string) (file *ast.File, err error) {
	defer func() {
		if recover() != nil { // the library does, on some malformed input
			err = b.at(nil).Errorf("this is not valid YAML")
		}
	}()
	tokens := lexer.Tokenize(text)
	if err := b.checkSize(tokens); err != nil {
		return nil, err
	}
	file, err = parser.Parse(tokens, 0)
	if bad, ok := errors.AsType[yaml.Error](err); ok {
		at := b.at(bad.GetToken())
		return nil, at.Errorf("this is not valid YAML: %s%s", quotation.ReplaceAllString(bad.GetMessage(), "this"), likelyCause(text, at.Line, bad.GetMessage()))
	} else if err != nil {
		return nil, b.at(nil).Errorf("this is not valid YAML")
	}
	return file, nil
}

// quotation is a piece of the file in one of the parser's messages. It may be of a password.
var quotation = regexp.MustCompile(`"(\\.|[^"\\])+"`)

// likelyCause looks for the usual slips on a line that the parser refused.
func likelyCause(text string, line int, refusal string) string {
	lines := strings.Split(text, "\n")
	switch code, _, _ := strings.Cut(lines[min(max(line-1, 0), len(lines)-1)], " #"); {
	case strings.Contains(refusal, "mapping value is not allowed") && strings.Count(code, ": ") > 1:
		return `; a text that holds ": " needs quotes`
	case strings.ContainsAny(code, "\u00a0\u3000"):
		return "; the line has a no-break or full-width space, which YAML does not take for a space"
	case strings.ContainsAny(code, "：，"):
		return "; the line has a full-width colon or comma, which YAML takes for text"
	}
	return ""
}

// checkSize comes before the parser, whose time grows with the square of a
// document's depth and of its number of entries.
func (b *builder) checkSize(tokens token.Tokens) error {
	var brackets, dashes, entries, line int
	for i, t := range tokens {
		if t.Position.Line != line {
			line, dashes = t.Position.Line, 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
			entries++
		case token.MappingValueType, token.CollectEntryType:
			entries++
		}
		switch {
		case brackets+dashes > maxDepth:
			return tooDeep(b.at(t))
		case entries > maxEntries:
			return b.at(t).Errorf("the YAML is over the limit of %d keys and list items", maxEntries)
		case t.NextType() == token.MappingValueType && len(t.Value) > maxKeyLength:
			return b.at(t).Errorf("a key is over the limit of %d bytes", maxKeyLength)
		case i > maxValues:
			return tooLarge(b.at(t))
		}
	}
	return nil
}

func tooDeep(n *Node) error {
	return n.Errorf("the YAML is nested over the limit of %d levels", maxDepth)
}

func tooLarge(n *Node) error {
	return n.Errorf("the YAML, with its aliases expanded, is over the limit of %d values", maxValues)
}

func (b *builder) count(n *Node, depth int) error {
	b.values += 1 + len(n.Text)/64
	switch {
	case depth > maxDepth:
		return tooDeep(n)
	case b.values > maxValues:
		return tooLarge(n)
	}
	return nil
}

func (b *builder) build(source ast.Node, depth int) (n *Node, err error) {
	n = b.at(source.GetToken())
	if err := b.count(n, depth); err != nil {
		return nil, err
	}
	switch source := source.(type) {
	case *ast.NullNode:
	case *ast.MappingNode:
		err = b.fillMap(n, source, depth)
	case *ast.SequenceNode:
		err = b.fillList(n, source, depth)
	case *ast.AnchorNode:
		n, err = b.build(source.Value, depth)
		b.anchors[source.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		if b.anchors[name] == nil {
			return nil, n.Errorf("a value begins with * and names no anchor above it: put it in quotes")
		}
		return b.copy(b.anchors[name], depth)
	case *ast.TagNode:
		err = n.Errorf("YAML tags, which begin with !, are not used here: remove it, or quote the text")
	case *ast.LiteralNode:
		n.Kind, n.Style, n.Text = Scalar, Literal, source.Value.Value
		if strings.HasPrefix(source.Start.Value, ">") {
			n.Style = Folded
		}
		n.textLine++
	case ast.ScalarNode:
		n.Kind, n.Text = Scalar, source.GetToken().Value
	default:
		err = n.Errorf("this YAML is not a plain key, list or value")
	}
	return n, err
}

// copy expands an alias, so that --set changes only the place that it names.
func (b *builder) copy(original *Node, depth int) (*Node, error) {
	n := *original
	n.Children = make([]*Node, len(original.Children))
	err := b.count(&n, depth)
	for i := 0; i < len(n.Children) && err == nil; i++ {
		n.Children[i], err = b.copy(original.Children[i], depth+1)
	}
	return &n, err
}

func (b *builder) fillList(n *Node, source *ast.SequenceNode, depth int) error {
	n.Kind = List
	for _, value := range source.Values {
		item, err := b.build(value, depth+1)
		if err != nil {
			return err
		}
		n.Children = append(n.Children, item)
	}
	return nil
}

func (b *builder) fillMap(n *Node, source *ast.MappingNode, depth int) error {
	n.Kind = Map
	var merged []*Node
	seen := map[string]bool{}
	for _, entry := range source.Values {
		value, err := b.entry(entry, depth)
		switch {
		case err != nil:
			return err
		case entry.Key.IsMergeKey():
			merged = append(merged, value.Items()...)
		case seen[value.Key]:
			return value.Errorf("%s is given twice", shownKey(value.Key))
		default:
			seen[value.Key] = true
			n.Children = append(n.Children, value)
		}
	}
	return n.merge(merged, seen)
}

func (n *Node) merge(sources []*Node, seen map[string]bool) error {
	for _, source := range sources {
		if source.Kind != Map {
			return source.Errorf("<< needs keys and values, not %s", source.describe())
		}
		for _, value := range source.Children {
			if !seen[value.Key] {
				seen[value.Key] = true
				n.Children = append(n.Children, value)
			}
		}
	}
	return nil
}

// entry returns a map's value, placed at its key.
func (b *builder) entry(entry *ast.MappingValueNode, depth int) (*Node, error) {
	key, err := b.build(entry.Key, depth)
	if err != nil {
		return nil, err
	}
	if key.Kind != Scalar {
		return nil, key.Errorf("a key must be a word, not %s", key.describe())
	}
	value, err := b.build(entry.Value, depth+1)
	if err != nil {
		return nil, err
	}
	value.Line = key.Line
	value.name(key.Text)
	return value, nil
}

// name gives a value its key, which the items of a list share.
func (n *Node) name(key string) {
	n.Key = key
	if n.Kind == List {
		for _, item := range n.Children {
			item.name(key)
		}
	}
}
