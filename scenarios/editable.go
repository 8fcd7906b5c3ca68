package scenarios

import (
	"github.com/rmqsim/rmqsim/hosts/script"
)

// Code is a script or a schema, and where it stands.
type Code = script.Source

// Editable is the code of a scenario that a patch may change.
type Editable struct {
	Script  Code
	Globals []string // of the script, less those that the ground truth uses
	Schema  []Code   // empty if it is slow to load
	// With returns the scenario as it would be with one of those edited. That has no Input or Resolved of its own.
	With func(edited Code) (*Scenario, error)
}

// mostEditableSchema is in bytes, for all its files together.
const mostEditableSchema = 32 << 10

// editable keeps of the loader only what it takes to load the same text again.
func (l *loader) editable(s *Scenario, file, text string) *Editable {
	source, options, recorded, bindings := l.source, l.options, l.recorded, l.bindings
	options.Date = s.Spec.Date
	original := l.program.(*script.Program)
	e := &Editable{Script: l.script, Globals: original.Patchable(s.Spec, &bindings)}
	size := 0
	for _, d := range l.dumps {
		e.Schema, size = append(e.Schema, d.Source), size+len(d.Text)
	}
	if size > mostEditableSchema || len(l.preloads) > 0 {
		e.Schema = nil
	}
	e.With = func(edited Code) (*Scenario, error) {
		if !isAt(e.Script, edited) {
			again := newLoader(source, options)
			again.recorded, again.edited = recorded, edited
			return again.load(file, text)
		}
		program, err := original.Edited(edited)
		if err != nil {
			return nil, err
		}
		changed := *s
		changed.adopt(program, &bindings)
		return &changed, nil
	}
	return e
}

func isAt(a, b Code) bool { return a.File == b.File && a.Line == b.Line }
