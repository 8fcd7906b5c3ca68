package diagnosis

import (
	"slices"
)

// The causes that only a Patch shows. No history does, so they are not among Causes.
const (
	LogicError  Cause = "logic-error"
	SchemaError Cause = "schema-error"
	NotAtomic   Cause = "not-atomic"
	MissingLock Cause = "missing-lock"
)

var patchSummaries = map[Cause]string{
	LogicError:  "A small edit of the script's logic makes the search pass",
	SchemaError: "The schema takes different values for one",
	NotAtomic:   "The search passes once some steps are one transaction or one Redis script",
	MissingLock: "The search passes once a query takes a lock",
}

// IsOfPatch reports whether c is one of those.
func (c Cause) IsOfPatch() bool { return patchSummaries[c] != "" }

// IsVague reports whether a cause tells little more than the violation does, or is one that is
// left over when none of the others fits.
func (c Cause) IsVague() bool {
	return c == UnknownCause || slices.Contains([]*rule{ackWithoutEffect, neverSent, laterStepUnsent}, c.rule())
}

// IsOfKeys reports whether a cause already tells of two values that are taken for one.
func (c Cause) IsOfKeys() bool { return c == markShared.cause }

// Patch is a small edit of the application, with which the search that had failed passes.
type Patch struct {
	File string   `json:"file" yaml:"file"`
	Line int      `json:"line" yaml:"line"` // of the first of Old
	Old  []string `json:"old"  yaml:"old"`
	New  []string `json:"new"  yaml:"new"`
	// From and To are the lines of the statement that it changes.
	From int `json:"from" yaml:"from"`
	To   int `json:"to"   yaml:"to"`
	// AtFault says that the mistake is in that statement, and that the patch does not just make up for it.
	AtFault bool `json:"at_fault" yaml:"at_fault"`
	// Why says what is wrong there. It is empty if any diagnosis that the patch suits does so.
	Why string `json:"why" yaml:"why"`
	// Runs is how many it was tested with.
	Runs int64 `json:"runs" yaml:"runs"`
}

// Changes reports whether the line is part of the patched statement.
func (p *Patch) Changes(l Line) bool { return l.File == p.File && p.From <= l.Line && l.Line <= p.To }

// Equal reports whether the other, which may be nil, makes the same edit.
func (p *Patch) Equal(other *Patch) bool {
	return other != nil && p.File == other.File && p.Line == other.Line && slices.Equal(p.Old, other.Old) && slices.Equal(p.New, other.New)
}

// Amend adds a patch. With another cause than its own, only the evidence stays.
func (d *Diagnosis) Amend(p *Patch, cause Cause) {
	line := Line{p.File, max(p.From, min(p.Line, p.To))}
	d.Patch = p
	switch {
	case cause != d.Cause:
		d.Cause, d.Why, d.Lines, d.Setting, d.Remedy = cause, p.Why, []Line{line}, "", ""
	case p.AtFault:
		if !p.Changes(d.Culprit()) { // the remedy was for that line
			d.Lines, d.Remedy = slices.Insert(slices.DeleteFunc(d.Lines, p.Changes), 0, line), ""
		}
		d.Why, d.Lines = d.Why+" "+p.Why, d.Lines[:min(len(d.Lines), mostLines)]
	}
}
