package repair

import (
	"regexp"

	"github.com/rmqsim/rmqsim/scenarios"
)

const identifier = "`?(\\w+)`?"

var schemaRewrites = []rewrite{
	rewriting(NarrowSchema, `([(,]\s*`+identifier+`)\((\d+)\)`, "$1", "This key covers only the first $3 characters of $2, so different values collide."),
	rewriting(NarrowSchema, `(`+identifier+`\s+(?:VAR)?CHAR\(\d+\))`, "$1 COLLATE utf8mb4_bin", "The collation of $2 ignores case and accents, so different values count as one."),
	rewriting(NarrowSchema, `(`+identifier+`)\s+(?:VAR)?CHAR\((\d{1,2})\)`, "$1 VARCHAR(191)", "$2 holds $3 characters, and is given longer values."),
	rewriting(NarrowSchema, `(`+identifier+`\s+(?:DATETIME|TIMESTAMP))([\s,)])`, "$1(6)$3", "$2 keeps only whole seconds."),
}

var createTable = regexp.MustCompile(`(?is)\bCREATE TABLE\b[^;]*`)

// inSchema lists the edits of a schema's tables.
func inSchema(code scenarios.Code) (edits []*Edit) {
	for _, at := range createTable.FindAllStringIndex(code.Text, -1) {
		for _, r := range schemaRewrites {
			for _, c := range r.in(code.Text[at[0]:at[1]]) {
				c.start, c.end = c.start+at[0], c.end+at[0]
				edits = append(edits, editOf(code, c, c.span))
			}
		}
	}
	return edits
}
