package config

// This file decides which of a Spring file's properties are in force, and what
// their placeholders stand for.

import (
	"cmp"
	"errors"
	"fmt"
	"go/build/constraint"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// environment is the properties in force, by their relaxed names.
type environment struct {
	properties map[string]property
	read       map[string]bool // the names that have been looked at
	expanded   int             // bytes of text so far, which bounds placeholders that multiply
}

// newEnvironment lays documents over each other, the last on top.
func newEnvironment(documents []document) *environment {
	env := &environment{properties: map[string]property{}, read: map[string]bool{}}
	for _, d := range documents {
		maps.Copy(env.properties, d.winners())
	}
	return env
}

// inOrder returns the properties as the file has them.
func (env *environment) inOrder() []property {
	return slices.SortedFunc(maps.Values(env.properties), func(a, b property) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.name, b.name))
	})
}

// first returns the first property whose relaxed name matches.
func (env *environment) first(name *regexp.Regexp) (property, bool) {
	for _, p := range env.inOrder() {
		if name.MatchString(p.name) {
			return p, true
		}
	}
	return property{}, false
}

// word returns a value that is itself a name, relaxed. It is empty if the file does not say.
func (env *environment) word(name string) string {
	env.read[name] = true
	text, _ := env.expand(env.properties[name].value, 0)
	return relaxed(text)
}

// winners resolves a document's duplicates. Of one spelling the last wins. Of
// several, the one that Spring documents wins, or else the first.
func (d document) winners() map[string]property {
	winners := map[string]property{}
	for _, p := range d {
		if rival, taken := winners[p.name]; !taken || rival.key == p.key || p.key == springKeys[p.name].key {
			winners[p.name] = p
		}
	}
	return winners
}

// listed returns the properties with one of those names, or with an index after it.
func (d document) listed(names ...string) document {
	return slices.DeleteFunc(slices.Clone(d), func(p property) bool {
		return !slices.Contains(names, p.name) && !slices.Contains(names, strings.TrimSuffix(strings.TrimRight(p.name, "0123456789"), "."))
	})
}

// conditions returns the properties that tie d to profiles.
func (d document) conditions() document {
	return d.listed("spring.config.activate.onprofile", "spring.profiles")
}

// activeDocuments returns the documents that apply. The file's own choice of
// profiles counts only if none is given.
func activeDocuments(file string, documents []document, given []string) ([]document, error) {
	plain := slices.DeleteFunc(slices.Clone(documents), func(d document) bool { return len(d.conditions()) > 0 })
	profiles, err := activeProfiles(file, plain, given)
	if err != nil {
		return nil, err
	}
	var active []document
	for _, d := range documents {
		applies, err := d.appliesTo(file, profiles)
		if err != nil {
			return nil, err
		}
		if applies {
			active = append(active, d)
		}
	}
	return active, nil
}

// profileSyntax turns Spring's profile expressions into Go's build constraints,
// which have the same grammar, and profile names into their tags.
var profileSyntax = strings.NewReplacer("&", "&&", "|", "||", ",", "||", "-", "_")

func (d document) appliesTo(file string, profiles map[string]bool) (bool, error) {
	conditions := d.conditions()
	for _, p := range conditions {
		expression, err := constraint.Parse("//go:build " + profileSyntax.Replace(p.value))
		if err != nil {
			return false, errorAt(file, p.line, "a profile condition may hold only names, commas, !, &, | and brackets")
		}
		if expression.Eval(func(name string) bool { return profiles[name] }) {
			return true, nil
		}
	}
	return len(conditions) == 0, nil
}

// activeProfiles returns the set of profiles, under the names that profileSyntax gives them.
func activeProfiles(file string, plain []document, given []string) (map[string]bool, error) {
	env := newEnvironment(plain)
	lists, err := env.profileLists(file)
	if err != nil {
		return nil, err
	}
	if len(given) == 0 {
		given = lists["active"]
	}
	pending := slices.Concat(given, lists["include"])
	if len(pending) == 0 {
		pending = lists["default"]
	}
	if len(pending) == 0 {
		pending = []string{"default"}
	}
	profiles := map[string]bool{}
	for i := 0; i < len(pending); i++ {
		if name := profileSyntax.Replace(pending[i]); !profiles[name] {
			profiles[name] = true
			pending = append(pending, lists["group."+relaxed(name)]...)
		}
	}
	return profiles, nil
}

// profileLists returns the names under each key of spring.profiles: "active", "group.prod" and so on.
func (env *environment) profileLists(file string) (map[string][]string, error) {
	lists := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(env.properties)) {
		list, ok := strings.CutPrefix(name, "spring.profiles.")
		if !ok {
			continue
		}
		p := env.properties[name]
		if strings.HasSuffix(p.key, "]") {
			list = list[:max(strings.LastIndexByte(list, '.'), 0)]
		}
		text, err := env.expand(p.value, 0)
		if err != nil && !errors.Is(err, errFromOutside) {
			return nil, errorAt(file, p.line, "%w", err)
		}
		lists[list] = append(lists[list], strings.Fields(strings.ReplaceAll(text, ",", " "))...)
	}
	return lists, nil
}

var (
	errFromOutside = errors.New("a placeholder has no value in this file")
	errEndless     = fmt.Errorf("placeholders name each other in a circle, nest over %d deep or expand to over %d MiB",
		maxNesting, maxFileSize>>20)
)

// expand replaces each ${name} and ${name:default} in text.
func (env *environment) expand(text string, depth int) (string, error) {
	if env.expanded += len(text) + 1; depth > maxNesting || env.expanded > maxFileSize {
		return "", errEndless
	}
	var out strings.Builder
	for {
		before, inside, after, found := cutPlaceholder(text)
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		name, value, known := strings.Cut(inside, ":")
		if p, set := env.properties[relaxed(name)]; set {
			value, known, env.read[p.name] = p.value, true, true
		}
		if !known {
			return "", errFromOutside
		}
		value, err := env.expand(value, depth+1)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = after
	}
}

func cutPlaceholder(text string) (before, inside, after string, found bool) {
	before, rest, _ := strings.Cut(text, "${")
	open := 1
	for i, c := range rest {
		switch c {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return before, rest[:i], rest[i+1:], true
			}
		}
	}
	return text, "", "", false
}
