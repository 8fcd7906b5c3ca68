package plan

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

var (
	quotedOrComment = regexp.MustCompile(`(?s)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|` + "`[^`]*`" + `|(?:--\s|#)[^\n]*|/\*[^!].*?\*/`)
	fullWidthMarks  = map[rune]string{'，': ",", '；': ";", '（': "(", '）': ")"}
)

// fullWidthMistake blames a full-width mark in the word at which the parser stopped, or in
// the one before it: MySQL reads such a mark as part of a name. It returns nil if there is none.
func fullWidthMistake(sql string, stop int) error {
	const space = " \t\r\n"
	code := quotedOrComment.ReplaceAllStringFunc(sql, func(text string) string { return strings.Repeat(" ", len(text)) })
	from := strings.LastIndexAny(strings.TrimRight(code[:stop], space), space) + 1
	to := stop + strings.IndexAny(code[stop:]+" ", space)
	i := strings.IndexFunc(code[from:to], func(r rune) bool { return fullWidthMarks[r] != "" })
	if i < 0 {
		return nil
	}
	mark, _ := utf8.DecodeRuneInString(code[from+i:])
	return &value.Mistake{
		Line:  1 + strings.Count(sql[:from+i], "\n"),
		Cause: fmt.Sprintf(`SQL syntax error: "%c" is a full-width mark: write %q`, mark, fullWidthMarks[mark]),
	}
}
