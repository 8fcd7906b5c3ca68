package config

// This file finds the bindings of a Spring Cloud Stream application that use RocketMQ.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// binding is one input or output.
type binding struct {
	name   string // as written
	id     string // as it stands in relaxed names
	binder string // the relaxed name of its binder, if it names one
	roles  []role
	unsure bool // only the code says which of the two roles it has
}

// bindingOf returns the binding that p is a key of.
func bindingOf(p property) (binding, bool) {
	at := bindingName.FindStringSubmatchIndex(p.name)
	if at == nil {
		return binding{}, false
	}
	if dot := strings.IndexByte(p.name[at[2]:at[3]], '.'); dot >= 0 && !strings.Contains(p.key, "[") {
		at[3] = at[2] + dot
	}
	parts := strings.Split(strings.ReplaceAll(p.key, "[", "."), ".")
	written := parts[strings.Count(p.name[:at[2]], ".") : strings.Count(p.name[:at[3]], ".")+1]
	return binding{name: printable(strings.Trim(strings.Join(written, "."), ".]")), id: p.name[at[2]:at[3]]}, true
}

// rocketMQBindings returns them in the file's order. One that names no binder is
// RocketMQ's if the file speaks of that binder at all.
func rocketMQBindings(env *environment, hasBinder bool) []binding {
	var bindings []binding
	index := map[string]int{}
	for _, p := range env.inOrder() {
		b, ok := bindingOf(p)
		if !ok {
			continue
		}
		if _, seen := index[b.id]; !seen {
			index[b.id], bindings = len(bindings), append(bindings, b)
		}
		if k, ok := streamKeyAt(p.name); ok && !slices.Contains(bindings[index[b.id]].roles, k.role) {
			bindings[index[b.id]].roles = append(bindings[index[b.id]].roles, k.role)
		}
	}
	for i := range bindings {
		b := &bindings[i]
		b.binder = cmp.Or(env.word(streamRoot+"bindings."+b.id+".binder"), env.word(streamRoot+"default.binder"), env.word(streamRoot+"defaultbinder"))
		b.settleRoles(env)
	}
	return slices.DeleteFunc(bindings, func(b binding) bool {
		if b.binder == "" {
			return !hasBinder
		}
		return cmp.Or(env.word(streamRoot+"binders."+b.binder+".type"), b.binder) != "rocketmq"
	})
}

var (
	// functionBinding is the name that Spring gives to a function's argument or result.
	functionBinding = regexp.MustCompile(`-(in|out)-\d+$`)
	inputName       = regexp.MustCompile(`(?i)input|consum|sink|subscri|receiv|(^|[-_])(in|sub)$`)
	outputName      = regexp.MustCompile(`(?i)output|produce|publish|sender|(^|[-_])(out|pub)$`)
)

// settleRoles goes by a function's name, then by the keys that are set, and then by
// what such bindings are usually called.
func (b *binding) settleRoles(env *environment) {
	_, hasGroup := env.properties[binderRoot+"bindings."+b.id+".producer.group"]
	switch function, in, out := functionBinding.FindStringSubmatch(b.name), inputName.MatchString(b.name), outputName.MatchString(b.name); {
	case function != nil && function[1] == "in":
		b.roles = []role{consuming}
	case function != nil:
		b.roles = []role{producing}
	case len(b.roles) > 0:
	case hasGroup, out && !in:
		b.roles = []role{producing}
	case in && !out:
		b.roles = []role{consuming}
	default:
		b.roles, b.unsure = []role{producing, consuming}, true
	}
}

// find returns the property that sets k for b: its own, or else the default of all bindings.
func (b *binding) find(env *environment, k streamKey) (property, bool) {
	roots := []string{k.root}
	if b.binder != "" && k.root == binderRoot {
		roots = []string{streamRoot + "binders." + b.binder + ".environment." + k.root, k.root}
	}
	for _, scope := range []string{"bindings." + b.id, "default"} {
		for _, root := range roots {
			if p, set := env.properties[root+scope+"."+string(k.role)+"."+relaxed(k.path)]; set {
				return p, true
			}
		}
	}
	return property{}, false
}
