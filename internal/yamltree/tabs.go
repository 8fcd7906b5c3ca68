package yamltree

import (
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/token"
)

// lineBreaks is the end of one line of an unquoted text, up to the next line's first word.
var lineBreaks = regexp.MustCompile(`[ \t]*\n[ \t\n]*`)

// restoreTabs puts back the tabs that the lexer drops from inside unquoted text.
func restoreTabs(tokens token.Tokens) {
	for _, t := range tokens {
		written := strings.Trim(t.Origin, " \t\n")
		if t.Indicator != token.NotIndicator || t.Type == token.InvalidType || !strings.Contains(written, "\t") {
			continue
		}
		whole := lineBreaks.ReplaceAllStringFunc(written, fold)
		if whole != t.Value && strings.ReplaceAll(whole, "\t", "") == t.Value {
			t.Type, t.Value = token.StringType, whole
		}
	}
}

// fold makes a space of one line break, and takes the first off several.
func fold(gap string) string {
	if breaks := strings.Count(gap, "\n"); breaks > 1 {
		return strings.Repeat("\n", breaks-1)
	}
	return " "
}
