package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// document is a JSON value as encoding/json has it, with json.Number for numbers.
type document = any

type (
	object = map[string]document
	array  = []document
)

func decodeJSON(text string) (doc document, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid([]byte(text)) && decoder.Decode(&doc) == nil
	return doc, ok
}

// toJSON converts an SQL value. A text is a string, unless its type is JSON.
func toJSON(v value.Value, t FieldType) document {
	switch {
	case v.IsNull():
		return nil
	case t.Code == jsonType.Code:
		doc, _ := decodeJSON(v.Text())
		return doc
	case v.IsNumber():
		return json.Number(v.Text())
	case v.Kind() == value.KindDateTime:
		return v.RoundTime(6).Text()
	}
	return v.Text()
}

// sortedKeys returns an object's keys in MySQL's order: the shorter first.
func sortedKeys(o object) []string {
	keys := slices.Sorted(maps.Keys(o))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return keys
}

// encodeJSON spells a document as MySQL does.
func encodeJSON(doc document) string {
	var parts []string
	switch d := doc.(type) {
	case object:
		for _, key := range sortedKeys(d) {
			parts = append(parts, encodeJSON(key)+": "+encodeJSON(d[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case array:
		for _, element := range d {
			parts = append(parts, encodeJSON(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(doc); err != nil {
		panic(err) // it is a scalar that was decoded, or made by toJSON
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// compareJSON orders documents by their types, and then by their values.
func compareJSON(a, b document) int {
	if order := cmp.Compare(jsonRank(a), jsonRank(b)); order != 0 {
		return order
	}
	switch x := a.(type) {
	case json.Number:
		return value.Collation{}.Compare(narrowed(value.Text(x.String())), narrowed(value.Text(encodeJSON(b))))
	case string:
		y, _ := b.(string)
		return cmp.Compare(x, y)
	case array:
		y, _ := b.(array)
		return slices.CompareFunc(x, y, compareJSON)
	}
	return cmp.Compare(encodeJSON(a), encodeJSON(b))
}

func jsonRank(doc document) int {
	return slices.Index([]string{"NULL", "NUMBER", "STRING", "OBJECT", "ARRAY", "BOOLEAN"}, jsonKind(doc))
}

func jsonKind(doc document) string {
	switch doc.(type) {
	case json.Number:
		return "NUMBER"
	case string:
		return "STRING"
	case object:
		return "OBJECT"
	case array:
		return "ARRAY"
	case bool:
		return "BOOLEAN"
	}
	return "NULL"
}

// leg is one step of a path: to an object's member, or to an array's element.
type leg struct {
	key     string
	index   int
	inArray bool
	every   bool // .* or [*]
}

var legPattern = regexp.MustCompile(`^\s*(?:\.\s*(\*|[\pL_$][\pL\d_$]*|"(?:[^"\\]|\\.)*")|\[\s*(\*|\d{1,9})\s*\])\s*`)

func parsePath(text string) (path []leg, err error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "$")
	for ok && rest != "" {
		match := legPattern.FindStringSubmatch(rest)
		if ok = match != nil; !ok {
			break
		}
		l := leg{key: match[1], inArray: match[2] != "", every: match[1]+match[2] == "*"}
		if strings.HasPrefix(l.key, `"`) {
			ok = json.Unmarshal([]byte(l.key), &l.key) == nil
		}
		l.index, _ = strconv.Atoi(match[2])
		path, rest = append(path, l), rest[len(match[0]):]
	}
	switch {
	case ok:
		return path, nil
	case strings.Contains(rest, "**"), strings.Contains(rest, "last"), strings.Contains(rest, " to "):
		return nil, value.Mistakef("the JSON path %s is not supported", excerpt(text))
	}
	return nil, value.Errorf(3143, "Invalid JSON path expression.")
}

func hasWildcard(path []leg) bool {
	return slices.ContainsFunc(path, func(l leg) bool { return l.every })
}

// follow appends what the path leads to.
func follow(found array, doc document, path []leg) array {
	if len(path) == 0 {
		return append(found, doc)
	}
	l := path[0]
	members, _ := doc.(object)
	elements, isArray := doc.(array)
	if !isArray && !l.every {
		elements = array{doc}
	}
	for i, element := range elements {
		if l.inArray && (l.every || i == l.index) {
			found = follow(found, element, path[1:])
		}
	}
	for _, key := range sortedKeys(members) {
		if !l.inArray && (l.every || key == l.key) {
			found = follow(found, members[key], path[1:])
		}
	}
	return found
}

// edit says what may happen at the end of a path.
type edit struct{ adds, replaces, removes bool }

func (e edit) apply(doc document, path []leg, with document) document {
	if len(path) == 0 {
		if e.replaces {
			return with
		}
		return doc
	}
	l, last := path[0], len(path) == 1
	if l.inArray {
		return e.applyToElement(doc, path, with)
	}
	members, isObject := doc.(object)
	switch member, exists := members[l.key]; {
	case exists && last && e.removes:
		delete(members, l.key)
	case exists:
		members[l.key] = e.apply(member, path[1:], with)
	case isObject && last && e.adds:
		members[l.key] = with
	}
	return doc
}

func (e edit) applyToElement(doc document, path []leg, with document) document {
	elements, isArray := doc.(array)
	switch i, last := path[0].index, len(path) == 1; {
	case !isArray && i == 0:
		return e.apply(doc, path[1:], with)
	case !isArray && last && e.adds:
		return array{doc, with}
	case i < len(elements) && last && e.removes:
		return slices.Delete(elements, i, i+1)
	case i < len(elements):
		elements[i] = e.apply(elements[i], path[1:], with)
	case last && e.adds:
		return append(elements, with)
	}
	return doc
}

func containsJSON(target, candidate document) bool {
	switch t := target.(type) {
	case array:
		if all, ok := candidate.(array); ok {
			return !slices.ContainsFunc(all, func(one document) bool { return !containsJSON(t, one) })
		}
		return slices.ContainsFunc(t, func(element document) bool { return containsJSON(element, candidate) })
	case object:
		members, ok := candidate.(object)
		for key, member := range inOrder(members) {
			own, has := t[key]
			ok = ok && has && containsJSON(own, member)
		}
		return ok
	}
	return compareJSON(target, candidate) == 0
}
