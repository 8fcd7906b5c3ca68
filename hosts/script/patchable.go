package script

import (
	"maps"
	"slices"

	"github.com/rmqsim/rmqsim/model/app"
)

// maxEditedSteps stops a loop that an edit has made endless, before it has filled the memory.
const maxEditedSteps = 100_000

// Edited compiles another text of the script.
func (p *Program) Edited(source Source) (*Program, error) {
	edited, err := Compile(source, p.schema)
	if err == nil {
		edited.edited = true
	}
	return edited, err
}

// Patchable lists the globals that the processes use and the ground truth does not. It leaves out wrappers, whose other callers may need them as they are.
func (p *Program) Patchable(spec *app.Spec, bindings *Bindings) []string {
	deployed, judging := map[string]bool{}, map[string]bool{}
	for _, function := range bindings.handlers(spec) {
		p.outline.reaches(function, "", deployed)
	}
	truth := slices.Clone(spec.Invariants)
	for _, service := range bindings.Services {
		for _, c := range service.Consumers {
			truth = append(truth, c.Owed, c.Effects, c.Keys)
		}
	}
	for _, function := range truth {
		p.outline.reaches(function, "", judging)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(deployed)), func(name string) bool {
		return judging[name] || slices.Contains(p.outline.wrappers, p.outline.functions[name])
	})
}
