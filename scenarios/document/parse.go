package document

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/rmqsim/rmqsim/internal/yamltree"
)

// Limits on a document, far above what a scenario needs.
const (
	maxDepth   = 32
	maxEntries = 10_000  // keys and list items, as written
	maxValues  = 100_000 // with each alias expanded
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

func (b *builder) at(source ast.Node) *Node { return b.onLine(yamltree.Line(source)) }

func (b *builder) onLine(line int) *Node {
	n := &Node{File: b.file}
	if b.numbered {
		n.Line = line
	}
	n.textLine = n.Line
	return n
}

func (b *builder) parse(text string) (*Node, error) {
	bodies, err := yamltree.Documents(text, maxDepth, maxEntries)
	if bad, ok := errors.AsType[*yamltree.Error](err); ok {
		return nil, b.onLine(bad.Line).Errorf("%s", bad.Cause)
	}
	switch {
	case len(bodies) == 0:
		return b.onLine(1), nil
	case len(bodies) > 1:
		return nil, b.at(bodies[1]).Errorf("a second YAML document begins here, and a file holds one")
	}
	b.anchors = map[string]*Node{}
	return b.build(bodies[0], 0)
}

func tooDeep(n *Node) error {
	return n.Errorf("the YAML is nested over the limit of %d levels", maxDepth)
}

func tooLarge(n *Node) error {
	return n.Errorf("the YAML, with its aliases expanded, is over the limit of %d values", maxValues)
}

func (b *builder) count(n *Node, depth int) error {
	b.values++
	switch {
	case depth > maxDepth:
		return tooDeep(n)
	case b.values > maxValues:
		return tooLarge(n)
	}
	return nil
}

func (b *builder) build(source ast.Node, depth int) (n *Node, err error) {
	n = b.at(source)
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
	b.values += len(n.Text) / 64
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
