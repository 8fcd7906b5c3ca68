package document

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// String writes a map as YAML that Parse reads back to the same values. Scalars
// have no types here, so it can leave 5.5 and true as they were spelled, and keep
// scripts readable, which the library's encoder does not promise.
func (n *Node) String() string {
	var out strings.Builder
	n.writeBlock(&out, "")
	return out.String()
}

func (n *Node) writeBlock(out *strings.Builder, indent string) {
	for _, child := range n.Children {
		if n.Kind == List {
			out.WriteString(indent + "-")
		} else {
			out.WriteString(indent + inline(child.Key) + ":")
		}
		switch {
		case child.Kind == Scalar && fitsLiteral(child.Text):
			out.WriteString(" " + literal(child.Text, indent+"  "))
		case slices.ContainsFunc(child.Children, func(c *Node) bool { return c.Kind > Scalar || strings.Contains(c.Text, "\n") }):
			out.WriteString("\n")
			child.writeBlock(out, indent+"  ")
		default:
			out.WriteString(" " + child.flow() + "\n")
		}
	}
}

func (n *Node) flow() string {
	parts := make([]string, len(n.Children))
	for i, child := range n.Children {
		if parts[i] = child.flow(); n.Kind == Map {
			parts[i] = inline(child.Key) + ": " + parts[i]
		}
	}
	switch n.Kind {
	case Null:
		return "null"
	case List:
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return inline(n.Text)
	}
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_./-]*$`)

func inline(text string) string {
	if plainWord.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// fitsLiteral reports whether "|" keeps every character of text.
func fitsLiteral(text string) bool {
	unusual := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }
	return strings.TrimSpace(text)+"\n" == text && text != "\n" &&
		!strings.ContainsFunc(text, unusual) && !strings.Contains(text, " \n") && !strings.Contains(text, "\t\n")
}

func literal(text, indent string) string {
	var out strings.Builder
	out.WriteString("|\n")
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString(indent)
		}
		out.WriteString(line)
	}
	return out.String()
}
