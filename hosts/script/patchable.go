package script

import (
	"maps"
	"slices"

	"github.com/rmqsim/rmqsim/model/app"
)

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
