package config

// This file turns Spring's two formats into documents of flat properties.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// property is one key of a Spring file. Its value may be a password.
type property struct {
	key     string // as written, with its sections joined by dots
	name    string // as Spring binds it
	value   string
	line    int
	numeric bool // YAML made a number of it
	merged  bool // << brought it in, to be overridden at will
}

type document []property

// relaxed returns a key as Spring's binder compares it: parts of nothing but
// lower-case ASCII letters and digits.
func relaxed(key string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9', r == '.':
			return r
		case 'A' <= r && r <= 'Z':
			return r - 'A' + 'a'
		case r == '[':
			return '.'
		}
		return -1
	}, key)
}

func readSpringProperties(name string, data []byte) ([]document, error) {
	entries, err := readProperties(name, data)
	if err != nil {
		return nil, err
	}
	var documents []document
	for i, e := range entries {
		if isWide(e) {
			return nil, errorAt(name, e.line, "the file is UTF-16, or not text, and Spring cannot read it: save it as UTF-8")
		}
		if i == 0 || e.document != entries[i-1].document {
			documents = append(documents, nil)
		}
		last := &documents[len(documents)-1]
		*last = append(*last, property{key: e.key, name: relaxed(e.key), value: e.value, line: e.line})
	}
	return documents, nil
}

// mavenToken is a value such as @project.version@, which the build fills in and which is not YAML until then.
var mavenToken = regexp.MustCompile(`([:-] +)@([\w.-]+)@`)

// readSpringYAML uses the parser that, like Spring's, descends from libyaml, and
// whose errors do not quote the file.
func readSpringYAML(name string, data []byte) ([]document, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(mavenToken.ReplaceAll(data, []byte("$1$${$2}"))))
	flat := flattener{file: name}
	var documents []document
	for {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, syntaxError(name, err)
		}
		if err := flat.add("", root.Line, root.Content[0], 0); err != nil {
			return nil, err
		}
		documents, flat.current = append(documents, flat.current), nil
	}
}

func syntaxError(name string, err error) error {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(problem, "anchor"): // the parser names it, and it may be a password that starts with *
		problem = "a value starts with * and names no anchor; put it in quotes"
	case strings.Contains(problem, "UTF-8"):
		problem = "it is not UTF-8; save it as UTF-8"
	}
	return fmt.Errorf("%s: Spring cannot read this YAML: %s", name, problem)
}

type flattener struct {
	file    string
	current document
	entries int // in all documents
	bytes   int // likewise
}

// add appends the properties under key to the current document.
func (f *flattener) add(key string, line int, node *yaml.Node, depth int) error {
	f.entries++
	f.bytes += len(key) + len(node.Value)
	switch {
	case f.entries > maxEntries:
		return errorAt(f.file, line, "%w", errTooManyEntries)
	case depth > maxNesting:
		return errorAt(f.file, line, "YAML may be nested at most %d deep", maxNesting)
	case f.bytes > maxFlatSize:
		return errorAt(f.file, line, "YAML may expand to at most %d MiB of keys and values", maxFlatSize>>20)
	case node.Kind == yaml.AliasNode:
		return f.add(key, line, node.Alias, depth+1)
	case node.Kind == yaml.MappingNode:
		return f.addMapping(key, node, depth+1)
	case node.Kind == yaml.SequenceNode:
		return f.addList(key, node, depth+1)
	}
	p := property{key: key, name: relaxed(key), line: line}
	p.value, p.numeric = scalar(node)
	f.current = append(f.current, p)
	return nil
}

func (f *flattener) addList(key string, list *yaml.Node, depth int) error {
	for i, item := range list.Content {
		if err := f.add(fmt.Sprintf("%s[%d]", key, i), item.Line, item, depth); err != nil {
			return err
		}
	}
	return nil
}

// addMapping adds what << merges in first, so that the mapping's own keys win.
func (f *flattener) addMapping(section string, mapping *yaml.Node, depth int) error {
	before := len(f.current)
	if err := f.addMerged(section, mapping, depth); err != nil {
		return err
	}
	for i := before; i < len(f.current); i++ {
		f.current[i].merged = true
	}
	seen := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.Tag == "!!merge" {
			continue
		}
		if first, twice := seen[key.Value]; twice {
			return errorAt(f.file, key.Line, "the application would not start: this key is already on line %d", first)
		}
		seen[key.Value] = key.Line
		if err := f.add(strings.TrimPrefix(section+"."+key.Value, "."), key.Line, value, depth); err != nil {
			return err
		}
	}
	return nil
}

func (f *flattener) addMerged(section string, mapping *yaml.Node, depth int) error {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Tag != "!!merge" {
			continue
		}
		sources := mapping.Content[i+1 : i+2]
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		for _, source := range slices.Backward(sources) {
			if err := f.add(section, source.Line, source, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

// scalar returns a value as YAML 1.1 has it, where 010 is eight. A fraction is cut
// off, as Spring does for an int.
func scalar(node *yaml.Node) (text string, numeric bool) {
	var n int64
	switch {
	case node.Tag == "!!null":
		return "", false
	case node.Tag == "!!int" && node.Decode(&n) == nil:
		return strconv.FormatInt(n, 10), true
	case node.Tag == "!!float" && !strings.ContainsAny(node.Value, "eE"):
		whole, _, _ := strings.Cut(node.Value, ".")
		return whole, true
	}
	return node.Value, false
}
