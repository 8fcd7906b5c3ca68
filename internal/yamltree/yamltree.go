// Package yamltree parses YAML into syntax trees, in bounded time and with errors
// that never quote the text.
package yamltree

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxKeyLength = 1000
	maxTokens    = 100_000
)

// Error says why a text was refused.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func errorAt(t *token.Token, format string, args ...any) *Error {
	return &Error{Line: lineOf(t), Cause: fmt.Sprintf(format, args...)}
}

// Line is where a node stands, counted from 1.
func Line(node ast.Node) int { return lineOf(node.GetToken()) }

func lineOf(t *token.Token) int {
	if t == nil {
		return 1
	}
	return max(t.Position.Line, 1)
}

// Documents returns the body of each document that has one. Its error is an *Error.
func Documents(text string, maxDepth, maxEntries int, options ...parser.Option) (bodies []ast.Node, err error) {
	defer func() {
		if recover() != nil { // the library does, on some malformed input
			err = errorAt(nil, "this is not valid YAML")
		}
	}()
	tokens := lexer.Tokenize(text)
	if err := checkSize(tokens, maxDepth, maxEntries); err != nil {
		return nil, err
	}
	restoreTabs(tokens)
	for _, part := range split(tokens) {
		file, err := parser.Parse(part, 0, options...)
		if err != nil {
			return nil, syntaxError(text, err)
		}
		for _, doc := range file.Docs {
			if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
				bodies = append(bodies, doc.Body)
			}
		}
	}
	return bodies, nil
}

// split cuts before each --- that follows no directive. Given them all at once, the
// parser drops whatever comes after an empty document.
func split(tokens token.Tokens) (parts []token.Tokens) {
	start, directive := 0, false
	for i, t := range tokens {
		switch {
		case t.Type == token.DirectiveType:
			directive = true
		case t.Type == token.DocumentHeaderType && directive:
			directive = false
		case t.Type == token.DocumentHeaderType && i > start:
			parts, start = append(parts, tokens[start:i]), i
		}
	}
	return append(parts, tokens[start:])
}

func syntaxError(text string, err error) *Error {
	bad, ok := errors.AsType[yaml.Error](err)
	if !ok {
		return errorAt(nil, "this is not valid YAML")
	}
	t, refusal := bad.GetToken(), bad.GetMessage()
	return errorAt(t, "this is not valid YAML: %s%s", quotation.ReplaceAllString(refusal, "this"), likelyCause(text, lineOf(t), refusal))
}

// quotation is a piece of the file in one of the parser's messages. It may be of a password.
var quotation = regexp.MustCompile(`"(\\.|[^"\\])+"`)

// likelyCause looks for the usual slips on a line that the parser refused.
func likelyCause(text string, line int, refusal string) string {
	lines := strings.Split(text, "\n")
	switch code, _, _ := strings.Cut(lines[min(max(line-1, 0), len(lines)-1)], " #"); {
	case strings.Contains(refusal, "mapping value is not allowed") && strings.Count(code, ": ") > 1:
		return `; a text that holds ": " needs quotes`
	case strings.HasPrefix(strings.TrimLeft(code, " "), "\t"):
		return "; the line is indented with a tab, and YAML takes only spaces"
	case strings.ContainsAny(code, "\u00a0\u3000"):
		return "; the line has a no-break or full-width space, which YAML does not take for a space"
	case strings.ContainsAny(code, "：，"):
		return "; the line has a full-width colon or comma, which YAML takes for text"
	}
	return ""
}

// checkSize comes before the parser, whose time grows with the square of a
// document's depth and of its number of entries.
func checkSize(tokens token.Tokens, maxDepth, maxEntries int) error {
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
		case token.MappingValueType, token.CollectEntryType, token.DocumentHeaderType:
			entries++
		}
		switch {
		case brackets+dashes > maxDepth:
			return errorAt(t, "the YAML is nested over the limit of %d levels", maxDepth)
		case entries > maxEntries:
			return errorAt(t, "the YAML is over the limit of %d keys and list items", maxEntries)
		case t.NextType() == token.MappingValueType && len(t.Value) > maxKeyLength:
			return errorAt(t, "a key is over the limit of %d bytes", maxKeyLength)
		case i > maxTokens:
			return errorAt(t, "the YAML is over the limit of %d values", maxTokens)
		}
	}
	return nil
}
