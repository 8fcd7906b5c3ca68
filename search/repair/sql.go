package repair

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// SQL is edited as text, since a literal may hold only a part of a statement, and a patch should keep the user's spelling.

// rewrite replaces each match of a pattern, one at a time. Its with and why may name the pattern's groups.
type rewrite struct {
	pattern func() *regexp.Regexp // compiled at its first use, as most commands patch nothing
	swap
}

func rewriting(sort Sort, pattern, with, why string) rewrite {
	return rewrite{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?is)` + pattern) }), swap{sort, with, why}}
}

func (r rewrite) in(text string) (changes []change) {
	for _, match := range r.pattern().FindAllStringSubmatchIndex(text, -1) {
		expand := func(template string) string { return string(r.pattern().ExpandString(nil, template, text, match)) }
		changes = append(changes, change{span{match[0], match[1]}, r.sort, expand(r.with), expand(r.why)})
	}
	return changes
}

const operand = `([\w.]+(?:\([\w.]*\))?|\?)`

var statementRewrites = []rewrite{
	rewriting(MissingLock, `^(\s*SELECT\b.*\bFROM\b.*\S)`, "$1 FOR UPDATE", "This query takes no lock, so what it reads can be out of date by the time that the code acts on it."),
	rewriting(MissingLock, `\b(FOR SHARE|LOCK IN SHARE MODE)`, "FOR UPDATE", "A shared lock lets two transactions read the same thing, and both act on it."),
	rewriting(MissingLock, `\s+SKIP LOCKED`, "", "SKIP LOCKED takes a row that is locked for one that is not there."),
	rewriting(Slip, `\s+OFFSET\s+\?`, "", "The OFFSET grows while the rows that were handled drop out of the result, so others are skipped."),
	rewriting(Boundary, `\s+LIMIT\s+(\d+|\?)`, "", "Rows beyond the LIMIT are never reached."),
	rewriting(Overreach, `\bREPLACE INTO\b`, "INSERT IGNORE INTO", "REPLACE overwrites a row that has to stay."),
	rewriting(Boundary, operand+` (<|>) `+operand, "$1 $2= $3", "`$0` leaves out the case that both are equal."),
	rewriting(Boundary, operand+` (<|>)= `+operand, "$1 $2 $3", "`$0` takes in the case that both are equal."),
	rewriting(Slip, operand+` (?:<>|!=) ('[^']*'|[\w.?]+)`, "NOT ($1 <=> $2)", "`$0` does not hold where $1 is NULL."),
	rewriting(Slip, operand+` = NULL\b`, "$1 IS NULL", "`$0` never holds."),
	rewriting(Overreach, `'PX'`, "'EX'", "PX counts milliseconds, so this key expires a thousand times too soon."),
	rewriting(Slip, `\bif (\w+|redis\.call\([^()]*\)) then`, "if $1 == 1 then", "In Lua 0 is true, so `if $1` holds for both replies."),
	rewriting(Slip, `\bif not (\w+|redis\.call\([^()]*\)) then`, "if $1 == 0 then", "In Lua 0 is true, so `not $1` holds for neither reply."),
	rewriting(Slip, `(\w+(?:\[\d\])?) ([<>]=?) (ARGV\[\d\])`, "tonumber($1) $2 tonumber($3)", "Lua compares `$0` as strings, by which 10 comes before 9."),
}

func inSQL(text string) (changes []change) {
	for _, r := range statementRewrites {
		changes = append(changes, r.in(text)...)
	}
	t := tokenize(text)
	for i := range t.words {
		switch t.words[i] {
		case "OR":
			changes = append(changes, t.bracketing(i)...)
		case "SET", "UPDATE":
			changes = append(changes, t.inAssignments(i)...)
		}
	}
	return changes
}

// tokens is a text's, with its words in upper case.
type tokens struct {
	text  string
	words []string
	spans []span
}

var token = regexp.MustCompile(`'[^']*'|[\w.]+|\S`)

func tokenize(text string) tokens {
	t := tokens{text: text}
	for _, at := range token.FindAllStringIndex(text, -1) {
		t.words, t.spans = append(t.words, strings.ToUpper(text[at[0]:at[1]])), append(t.spans, span{at[0], at[1]})
	}
	return t
}

func (t tokens) word(i int) string {
	if i < 0 || i >= len(t.words) {
		return ""
	}
	return t.words[i]
}

// between is what stands between two tokens that are not neighbours.
func (t tokens) between(i, j int) span { return t.spans[i+1].to(t.spans[j-1]) }

var clauseWords = []string{",", "WHERE", "ON", "HAVING", "ORDER", "GROUP", "LIMIT", "FOR", "LOCK"}

// next is the nearest token in a direction that ends a clause or a bracket, or is one of those words. It steps over brackets.
func (t tokens) next(i, direction int, words ...string) int {
	for depth := 0; ; {
		i += direction
		switch word := t.word(i); {
		case word == "(":
			depth += direction
		case word == ")":
			depth -= direction
		case word == "" || depth == 0 && (slices.Contains(clauseWords, word) || slices.Contains(words, word)):
			return i
		}
		if depth < 0 {
			return i
		}
	}
}

// bracketing is for an OR that stands beside an AND.
func (t tokens) bracketing(or int) []change {
	before, after := t.next(or, -1, "AND"), t.next(or, 1, "AND")
	if t.word(before) != "AND" && t.word(after) != "AND" {
		return nil
	}
	either := t.between(before, after)
	return []change{either.replace(Slip, "("+either.of(t.text)+")", "AND binds tighter than OR, so it guards only one side of %s.", quote(either.of(t.text)))}
}

// inAssignments is for the list after the SET of an update, or the UPDATE of an upsert.
func (t tokens) inAssignments(i int) (changes []change) {
	var list []span
	var columns []string
	isUpsert := t.word(i-1) == "KEY"
	for more := true; more && t.word(i+2) == "=" && t.next(i, 1) > i+2; more = t.word(i) == "," {
		end := t.next(i, 1)
		list, columns, i = append(list, t.between(i, end)), append(columns, t.spans[i+1].of(t.text)), end
	}
	for n, this := range list {
		column := columns[n]
		if words := tokenize(this.of(t.text)).words; isUpsert && !slices.Contains(words, "+") && !slices.Contains(words, "-") { // a counter is meant to move
			changes = append(changes, this.replace(Overreach, column+" = "+column, "The upsert overwrites %s, which has to keep its first value.", quote(column)))
		}
		if _, value, _ := strings.Cut(this.of(t.text), "="); isUpsert && isCompared(t.text, column) {
			changes = append(changes, this.replace(Slip, column+" = GREATEST("+column+", "+strings.TrimSpace(value)+")",
				"The upsert goes by %s, and also lets an older message set it back.", quote(column)))
		}
		if n == len(list)-1 {
			break
		}
		gap, rest := span{this.end, list[n+1].start}, list[n+1].to(list[len(list)-1])
		if slices.Contains(tokenize(rest.of(t.text)).words, strings.ToUpper(column)) {
			changes = append(changes, this.to(rest).replace(Slip, rest.of(t.text)+gap.of(t.text)+this.of(t.text),
				"MySQL assigns from left to right, so what follows %s sees the new %s, and not the old.", quote(this.of(t.text)), quote(column)))
		}
	}
	return changes
}

func isCompared(sql, column string) bool {
	return regexp.MustCompile(`(?i)[<>]=? ?` + regexp.QuoteMeta(column) + `\b|\b` + regexp.QuoteMeta(column) + ` ?[<>]`).MatchString(sql)
}
