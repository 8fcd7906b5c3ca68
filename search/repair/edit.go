// Package repair lists small edits of a script or a schema, each of which undoes a common
// mistake. It only proposes them: the search tests each by running it.
package repair

import (
	"fmt"
	"strings"

	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/scenarios"
)

// Edit is one candidate.
type Edit struct {
	Sort Sort
	// Code is the whole script or schema, as edited.
	Code  scenarios.Code
	Patch diagnosis.Patch
}

// Edits lists those of a scenario.
func Edits(code *scenarios.Editable) []*Edit {
	edits := inScript(code.Script, code.Globals)
	for _, schema := range code.Schema {
		edits = append(edits, inSchema(schema)...)
	}
	return edits
}

// span is a part of a text, in bytes.
type span struct{ start, end int }

// change replaces a span. Its why says what is wrong there, if the change turns out to mend the bug.
type change struct {
	span
	sort      Sort
	text, why string
}

func (s span) replace(sort Sort, text, why string, args ...any) change {
	return change{s, sort, text, fmt.Sprintf(why, args...)}
}

func (s span) of(text string) string { return text[s.start:s.end] }

func (s span) to(other span) span { return span{s.start, other.end} }

func (c change) applyTo(text string) string { return text[:c.start] + c.text + text[c.end:] }

// editOf makes a change in the statement that has those lines.
func editOf(code scenarios.Code, c change, statement span) *Edit {
	before := code.Text
	code.Text = c.applyTo(before)
	old, edited := strings.Split(before, "\n"), strings.Split(code.Text, "\n")
	line := code.Line
	for len(old) > 0 && len(edited) > 0 && old[0] == edited[0] {
		old, edited, line = old[1:], edited[1:], line+1
	}
	for len(old) > 0 && len(edited) > 0 && old[len(old)-1] == edited[len(edited)-1] {
		old, edited = old[:len(old)-1], edited[:len(edited)-1]
	}
	lineAt := func(offset int) int { return code.Line + strings.Count(before[:offset], "\n") }
	return &Edit{c.sort, code, diagnosis.Patch{
		File: code.File, Line: line, Old: old, New: edited, Why: c.why, From: lineAt(statement.start), To: lineAt(statement.end), AtFault: c.sort < MissingLock,
	}}
}

// longestQuote is in characters.
const longestQuote = 60

// quote is code, to stand in a sentence.
func quote(code string) string {
	runes := []rune(strings.Join(strings.Fields(code), " "))
	if len(runes) > longestQuote {
		runes = append(runes[:longestQuote-1], '…')
	}
	return "`" + string(runes) + "`"
}
