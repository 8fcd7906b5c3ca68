package config

// This file flattens Spring's YAML.

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rmqsim/rmqsim/internal/yamltree"
)

var (
	// mavenToken is a value such as @project.version@, which the build fills in and which is not YAML until then.
	mavenToken = regexp.MustCompile(`([:-] +)@([\w.-]+)@`)
	// bracketKey is the key of a map entry such as [a.b], which Spring's parser takes with no quotes.
	bracketKey = regexp.MustCompile(`(?m)^([ -]*)(\[[^\]"\\\n]*\])( *:)`)
	// lastTag ends its line, and the parser would give it the next key for its value.
	lastTag  = regexp.MustCompile(`(?m)([:-] +)!\S*( +#.*| *)$`)
	control  = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`)
	fraction = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9][0-9_]*(\.[0-9_]*)?)$`)
)

func readSpringYAML(name string, data []byte) ([]document, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !utf8.Valid(data) {
		return nil, fmt.Errorf("%s: Spring cannot read this YAML: it is not UTF-8; save it as UTF-8", name)
	}
	text := mavenToken.ReplaceAllString(strings.ReplaceAll(string(data), "\r\n", "\n"), "$1$${$2}")
	text = lastTag.ReplaceAllString(bracketKey.ReplaceAllString(text, `$1"$2"$3`), "$1")
	if at := control.FindStringIndex(text); at != nil {
		return nil, errorAt(name, 1+strings.Count(text[:at[0]], "\n"), "Spring cannot read this YAML: control characters are not allowed")
	}
	bodies, err := yamltree.Documents(text, maxNesting, maxEntries, parser.AllowDuplicateMapKey())
	if bad, ok := errors.AsType[*yamltree.Error](err); ok {
		return nil, errorAt(name, bad.Line, "%s", bad.Cause)
	}
	flat := flattener{file: name, anchors: map[string]ast.Node{}, targets: map[*ast.AliasNode]ast.Node{}}
	var documents []document
	for _, body := range bodies {
		ast.Walk(&flat, body)
		if err := flat.add("", yamltree.Line(body), body, 0); err != nil {
			return nil, err
		}
		documents, flat.current = append(documents, flat.current), nil
	}
	return documents, nil
}

type flattener struct {
	file    string
	current document
	entries int // in all documents
	bytes   int // likewise
	anchors map[string]ast.Node
	targets map[*ast.AliasNode]ast.Node
}

// Visit ties each alias to the last anchor of its name above it.
func (f *flattener) Visit(node ast.Node) ast.Visitor {
	switch node := node.(type) {
	case *ast.AnchorNode:
		f.anchors[node.Name.GetToken().Value] = node.Value
	case *ast.AliasNode:
		f.targets[node] = f.anchors[node.Value.GetToken().Value]
	}
	return f
}

// add appends the properties under key to the current document.
func (f *flattener) add(key string, line int, node ast.Node, depth int) error {
	p := property{key: key, name: relaxed(key), line: line}
	p.value, p.numeric = scalar(node)
	f.entries++
	f.bytes += len(key) + len(p.value)
	switch {
	case f.entries > maxEntries:
		return errorAt(f.file, line, "%w", errTooManyEntries)
	case depth > maxNesting:
		return errorAt(f.file, line, "YAML may be nested at most %d deep", maxNesting)
	case f.bytes > maxFlatSize:
		return errorAt(f.file, line, "YAML may expand to at most %d MiB of keys and values", maxFlatSize>>20)
	}
	switch node := bare(node).(type) {
	case *ast.AliasNode:
		if f.targets[node] == nil { // not named: it may be a password
			return errorAt(f.file, line, "Spring cannot read this YAML: a value starts with * and names no anchor; put it in quotes")
		}
		return f.add(key, line, f.targets[node], depth+1)
	case *ast.MappingNode:
		return f.addMapping(key, node.Values, depth+1)
	case *ast.MappingValueNode:
		return f.addMapping(key, []*ast.MappingValueNode{node}, depth+1)
	case *ast.SequenceNode:
		return f.addList(key, node, depth+1)
	}
	f.current = append(f.current, p)
	return nil
}

// bare takes off a node's anchor and tag, and the ? of a key.
func bare(node ast.Node) ast.Node {
	switch node := node.(type) {
	case *ast.AnchorNode:
		return bare(node.Value)
	case *ast.TagNode:
		return bare(node.Value)
	case *ast.MappingKeyNode:
		return bare(node.Value)
	}
	return node
}

func (f *flattener) addList(key string, list *ast.SequenceNode, depth int) error {
	for i, item := range list.Values {
		if err := f.add(fmt.Sprintf("%s[%d]", key, i), yamltree.Line(item), item, depth); err != nil {
			return err
		}
	}
	return nil
}

// addMapping adds what << merges in first, so that the mapping's own keys win.
func (f *flattener) addMapping(section string, entries []*ast.MappingValueNode, depth int) error {
	before := len(f.current)
	if err := f.addMerged(section, entries, depth); err != nil {
		return err
	}
	for i := before; i < len(f.current); i++ {
		f.current[i].merged = true
	}
	seen := map[string]int{}
	for _, entry := range entries {
		if entry.Key.IsMergeKey() {
			continue
		}
		key, line := bare(entry.Key).GetToken().Value, yamltree.Line(entry.Key)
		if first, twice := seen[key]; twice {
			return errorAt(f.file, line, "the application would not start: this key is already on line %d", first)
		}
		seen[key] = line
		if err := f.add(strings.TrimPrefix(section+"."+key, "."), line, entry.Value, depth); err != nil {
			return err
		}
	}
	return nil
}

func (f *flattener) addMerged(section string, entries []*ast.MappingValueNode, depth int) error {
	for _, entry := range entries {
		if !entry.Key.IsMergeKey() {
			continue
		}
		sources := []ast.Node{entry.Value}
		if list, ok := entry.Value.(*ast.SequenceNode); ok {
			sources = list.Values
		}
		for _, source := range slices.Backward(sources) {
			if err := f.add(section, yamltree.Line(source), source, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

// scalar returns a value as YAML 1.1 has it, where 010 is eight. A fraction is cut
// off, as Spring does for an int.
func scalar(node ast.Node) (text string, numeric bool) {
	switch value := bare(node).(type) {
	case nil, *ast.NullNode, *ast.AliasNode, *ast.MappingNode, *ast.MappingValueNode, *ast.SequenceNode:
		return "", false
	case *ast.LiteralNode:
		return value.Value.Value, false
	}
	t := bare(node).GetToken()
	if tag, ok := node.(*ast.TagNode); ok && tag.Start.Value == "!!str" || t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType {
		return t.Value, false
	}
	if n, err := strconv.ParseInt(strings.ReplaceAll(t.Value, "_", ""), 0, 64); err == nil && t.Value[0] != '_' {
		return strconv.FormatInt(n, 10), true
	}
	if fraction.MatchString(t.Value) {
		whole, _, _ := strings.Cut(t.Value, ".")
		return whole, true
	}
	return t.Value, false
}
