package config

// This file has the flat properties that both of Spring's formats become.

import (
	"strings"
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
