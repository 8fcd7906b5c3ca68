package plan

import (
	"encoding/json"
	"strings"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

var jsonFunctions = map[string]function{
	"json_extract":  {2, many, jsonType, jsonExtract},
	"json_unquote":  {1, 1, varcharType, jsonUnquote},
	"json_quote":    {1, 1, varcharType, ofText(func(s string) string { return encodeJSON(s) })},
	"json_valid":    {1, 1, bigintType, func(c call) value.Value { return value.Bool(json.Valid([]byte(c.text(0)))) }},
	"json_type":     {1, 1, varcharType, atPath(1, jsonTypeName)},
	"json_length":   {1, 2, bigintType, atPath(1, jsonLength)},
	"json_keys":     {1, 2, jsonType, atPath(1, jsonKeys)},
	"json_contains": {2, 3, bigintType, atPath(2, func(c call, doc document) value.Value { return value.Bool(containsJSON(doc, c.document(1))) })},
	"json_remove":   {2, many, jsonType, editing(edit{removes: true}, 1)},
}

// jsonBuilders take NULL for JSON's null.
var jsonBuilders = map[string]function{
	"json_object":  {0, many, jsonType, jsonObject},
	"json_array":   {0, many, jsonType, jsonArray},
	"json_set":     {3, many, jsonType, editing(edit{adds: true, replaces: true}, 2)},
	"json_insert":  {3, many, jsonType, editing(edit{adds: true}, 2)},
	"json_replace": {3, many, jsonType, editing(edit{replaces: true}, 2)},
}

var (
	errWildcard      = value.Errorf(3149, "In this situation, path expressions may not contain the * and ** tokens or an array range.")
	errArgumentCount = value.Errorf(1582, "Incorrect parameter count in the call to a JSON function")
)

// document reads an argument as JSON text.
func (c call) document(i int) document {
	doc, ok := decodeJSON(c.text(i))
	if !ok {
		c.env.Fail(value.Errorf(3141, "Invalid JSON text in argument %d to a JSON function.", i+1))
	}
	return doc
}

func (c call) member(i int) document { return toJSON(c.args[i], c.operands[i].typ) }

func (c call) path(i int) []leg {
	path, err := parsePath(c.text(i))
	c.env.Fail(err)
	return path
}

func (c call) json(doc document) value.Value {
	text := encodeJSON(doc)
	if c.tooLong(len(text)) {
		return value.Null
	}
	return value.Text(text)
}

func jsonExtract(c call) value.Value {
	var found array
	doc, several := c.document(0), len(c.args) > 2
	for i := 1; i < len(c.args); i++ {
		path := c.path(i)
		found, several = follow(found, doc, path), several || hasWildcard(path)
	}
	switch {
	case len(found) == 0:
		return value.Null
	case several:
		return c.json(found)
	}
	return c.json(found[0])
}

func jsonUnquote(c call) value.Value {
	s := c.text(0)
	if len(s) > 1 && s[0] == '"' && s[len(s)-1] == '"' {
		s, _ = c.document(0).(string)
	}
	return value.Text(s)
}

// atPath applies f to the document, or to the part of it that the optional argument i names.
func atPath(i int, f func(call, document) value.Value) func(call) value.Value {
	return func(c call) value.Value {
		var path []leg
		if i < len(c.args) {
			path = c.path(i)
		}
		switch found := follow(nil, c.document(0), path); {
		case hasWildcard(path):
			return c.env.Fail(errWildcard)
		case len(found) == 0:
			return value.Null
		default:
			return f(c, found[0])
		}
	}
}

func jsonTypeName(_ call, doc document) value.Value {
	switch n, isNumber := doc.(json.Number); {
	case !isNumber:
		return value.Text(jsonKind(doc))
	case strings.ContainsAny(n.String(), ".eE"):
		return value.Text("DOUBLE")
	}
	return value.Text("INTEGER")
}

func jsonLength(_ call, doc document) value.Value {
	switch d := doc.(type) {
	case object:
		return value.Int(int64(len(d)))
	case array:
		return value.Int(int64(len(d)))
	}
	return value.Int(1)
}

func jsonKeys(c call, doc document) value.Value {
	members, ok := doc.(object)
	if !ok {
		return value.Null
	}
	keys := array{}
	for _, key := range sortedKeys(members) {
		keys = append(keys, key)
	}
	return c.json(keys)
}

func jsonObject(c call) value.Value {
	if len(c.args)%2 != 0 {
		return c.env.Fail(errArgumentCount)
	}
	members := object{}
	for i := 0; i < len(c.args); i += 2 {
		if c.args[i].IsNull() {
			return c.env.Fail(value.Errorf(3158, "JSON documents may not contain NULL member names."))
		}
		members[c.text(i)] = c.member(i + 1)
	}
	return c.json(members)
}

func jsonArray(c call) value.Value {
	elements := array{}
	for i := range c.args {
		elements = append(elements, c.member(i))
	}
	return c.json(elements)
}

// editing makes an edit for each stride arguments after the document: a path, and perhaps a value.
func editing(e edit, stride int) func(call) value.Value {
	return func(c call) value.Value {
		switch {
		case (len(c.args)-1)%stride != 0:
			return c.env.Fail(errArgumentCount)
		case c.args[0].IsNull():
			return value.Null
		}
		doc := c.document(0)
		for i := 1; i < len(c.args); i += stride {
			if c.args[i].IsNull() {
				return value.Null
			}
			path := c.path(i)
			if hasWildcard(path) {
				return c.env.Fail(errWildcard)
			}
			doc = e.apply(doc, path, c.member(i+stride-1))
		}
		return c.json(doc)
	}
}

// isExtracted reports whether a JSON function has computed the operand.
func (o operand) isExtracted() bool { return o.typ.Code == jsonType.Code && o.table == nil }

// jsonComparison compares two values as JSON, so that "a" equals the text a.
func jsonComparison(o outcomes, left, right operand) Expr {
	return function{apply: func(c call) value.Value {
		return value.Bool(o&(1<<(compareJSON(c.member(0), c.member(1))+1)) != 0)
	}}.of([]operand{left, right}, true).Eval
}

// scalar returns a JSON number or string as an SQL one, to sort by or compute with.
func (o operand) scalar() operand {
	if !o.isExtracted() {
		return o
	}
	return function{returns: o.typ, apply: func(c call) value.Value {
		if _, ok := c.member(0).(json.Number); ok {
			return narrowed(c.args[0])
		}
		return jsonUnquote(c)
	}}.of([]operand{o}, true)
}
