// Package document holds a YAML file as a tree in which every value knows where
// it was written. It reads the tree within stated limits, changes it for --set,
// converts its values, and writes it out again.
package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/app"
	"github.com/rmqsim/rmqsim/scenarios/config"
)

// Kind is the shape of a Node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Style is how a scalar was written, as far as that bears on its lines.
type Style uint8

// The styles.
const (
	Inline  Style = iota
	Literal       // after "|": its lines are the file's, from the next one on
	Folded        // after ">"
)

// Node is one value. A nil Node is a value that was not given.
type Node struct {
	Kind     Kind
	Style    Style
	Key      string // its key, or for an item its list's key
	Text     string // a scalar as it was spelled, so 4.90 is not 4.9
	Children []*Node

	File string // or the flag that set it
	Line int    // 0 if a flag set it

	textLine int // where its text begins, which may be below its key
}

// NewScalar returns a scalar that no file holds.
func NewScalar(key, text string) *Node { return &Node{Kind: Scalar, Key: key, Text: text} }

// Get returns the value of a map's key, or nil.
func (n *Node) Get(key string) *Node {
	if i := n.index(key); i >= 0 {
		return n.Children[i]
	}
	return nil
}

// Put adds a value to a map, or replaces the one that has its key.
func (n *Node) Put(value *Node) {
	if i := n.index(value.Key); i >= 0 {
		n.Children[i] = value
	} else {
		n.Children = append(n.Children, value)
	}
}

func (n *Node) index(key string) int {
	if n == nil || n.Kind != Map {
		return -1
	}
	return slices.IndexFunc(n.Children, func(child *Node) bool { return child.Key == key })
}

// Is reports whether n is that scalar.
func (n *Node) Is(text string) bool { return n != nil && n.Kind == Scalar && n.Text == text }

// Items returns a list's items. Any other value is a list of one.
func (n *Node) Items() []*Node {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == List:
		return n.Children
	}
	return []*Node{n}
}

// FromFlag reports whether a flag set n, and not a file.
func (n *Node) FromFlag() bool { return n.Line == 0 }

// TextLine is the line on which a scalar's text begins.
func (n *Node) TextLine() int { return max(n.textLine, n.Line) }

// Errorf returns an error at n: an *app.Mistake, unless a flag set n.
func (n *Node) Errorf(format string, args ...any) error {
	cause := fmt.Sprintf(format, args...)
	if n.FromFlag() {
		return fmt.Errorf("%s: %s", n.File, cause)
	}
	return &app.Mistake{File: n.File, Line: n.Line, Cause: cause}
}

// describe names n's value in an error.
func (n *Node) describe() string {
	switch n.Kind {
	case Null:
		return "nothing"
	case List:
		return "a list"
	case Map:
		return "keys and values"
	default:
		return fmt.Sprintf("%.60q", config.Conceal(n.Text))
	}
}

// shownKey is as much of a key as an error may quote. Where a line of some other
// format was taken for a key, the rest is its value.
func shownKey(key string) string {
	if i := strings.IndexAny(key, "=:：＝"); i >= 0 {
		return key[:i] + "..."
	}
	return key
}
