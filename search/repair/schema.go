package repair

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/scenarios"
)

const identifier = "`?(\\w+)`?"

var schemaRewrites = []rewrite{
	rewriting(NarrowSchema, `([(,]\s*`+identifier+`)\((\d+)\)`, "$1", "This key covers only the first $3 characters of $2, so different values collide."),
	rewriting(NarrowSchema, `(`+identifier+`\s+(?:VAR)?CHAR\(\d+\))`, "$1 COLLATE utf8mb4_bin", "The collation of $2 ignores case and accents, so different values count as one."),
	rewriting(NarrowSchema, `(`+identifier+`)\s+(?:VAR)?CHAR\((\d{1,2})\)`, "$1 VARCHAR(191)", "$2 holds $3 characters, and is given longer values."),
	rewriting(NarrowSchema, `(`+identifier+`\s+(?:DATETIME|TIMESTAMP))([\s,)])`, "$1(6)$3", "$2 keeps only whole seconds."),
}

var (
	createTable = regexp.MustCompile(`(?is)\bCREATE TABLE\b[^;]*`)
	columnName  = regexp.MustCompile(`(?i)[(,]\s*` + identifier + `\s+(?:\w*INT|\w*CHAR|DATE|DECIMAL|BOOL|ENUM|TIMESTAMP)`)
	uniqueKey   = regexp.MustCompile(`(?i)\b(?:PRIMARY KEY|UNIQUE)(?: KEY| INDEX)?(?: \w+)? ?\(([^()]*)\)`)
)

// inSchema lists the edits of a schema's tables.
func inSchema(code scenarios.Code) (edits []*Edit) {
	for _, at := range createTable.FindAllStringIndex(code.Text, -1) {
		table := code.Text[at[0]:at[1]]
		changes := inUniqueKeys(table)
		for _, r := range schemaRewrites {
			changes = append(changes, r.in(table)...)
		}
		for _, c := range changes {
			c.start, c.end = c.start+at[0], c.end+at[0]
			edits = append(edits, editOf(code, c, c.span))
		}
	}
	return edits
}

func inUniqueKeys(table string) (changes []change) {
	for _, at := range uniqueKey.FindAllStringSubmatchIndex(table, -1) {
		list := span{at[2], at[3]}
		key, columns := quote(table[at[0]:at[1]]), strings.FieldsFunc(list.of(table), func(r rune) bool { return strings.ContainsRune(", `\n", r) })
		for _, column := range columnName.FindAllStringSubmatch(table, -1) {
			if !slices.Contains(columns, column[1]) {
				changes = append(changes, list.replace(NarrowSchema, list.of(table)+", "+column[1], "%s lacks %s, so rows that differ only in that collide.", key, column[1]))
			}
		}
	}
	return changes
}
