package redis

import (
	"regexp"
	"strings"

	"github.com/yuin/gopher-lua/pm"
)

// longestPattern bounds the depth of backtracking.
const longestPattern = 10_000

// itemSyntax is a mark of a capture, a back reference, a balanced pair, or a class and its quantifier.
var itemSyntax = regexp.MustCompile(`(?s)[()]|%[0-9]|%b..|(\[\^?\]?(?:%.|[^\]])*\]|%.|.)([*+?-]?)`)

// rehearsal goes through the steps of matching a Lua pattern, only to count them: gopher-lua's matcher cannot be stopped.
type rehearsal struct {
	*interpreter
	subject string
	items   []patternItem
	toEnd   bool
}

type patternItem struct {
	text, class, quantifier string
	holds                   map[byte]bool // what is known of the class
	at                      int           // where the match last reached it
	opens, closes           *patternItem  // the marks of the capture that it refers to
}

// rehearse takes the subject and the pattern from the stack, and counts the matches, up to a limit.
func (in *interpreter) rehearse(from, limit int) (matches int) {
	r, pattern := rehearsal{interpreter: in, subject: in.lua.CheckString(1)}, in.lua.CheckString(2)
	if len(pattern) > longestPattern {
		in.spend(&budget{refusal: "a Lua pattern has over 10,000 bytes"}, 1)
	}
	in.spend(&in.matching, len(pattern))
	pattern, anchored := strings.CutPrefix(pattern, "^")
	r.parse(pattern)
	for from <= len(r.subject) {
		end := r.match(r.items, from)
		if end >= 0 {
			matches++
		}
		if from = max(from+1, end); anchored || matches == limit {
			break
		}
	}
	return matches
}

func (r *rehearsal) parse(pattern string) {
	bytes := make([]rune, len(pattern)) // Lua knows nothing of UTF-8
	for i := range bytes {
		bytes[i] = rune(pattern[i])
	}
	parts := itemSyntax.FindAllStringSubmatch(string(bytes), -1)
	if r.toEnd = len(parts) > 0 && parts[len(parts)-1][0] == "$"; r.toEnd {
		parts = parts[:len(parts)-1]
	}
	r.items = make([]patternItem, len(parts))
	var captures, open []*patternItem
	for i, part := range parts {
		it := &r.items[i]
		*it = patternItem{text: asBytes(part[0]), class: asBytes(part[1]), quantifier: part[2], holds: map[byte]bool{}}
		switch {
		case it.text == "(":
			captures, open = append(captures, it), append(open, it)
		case it.text == ")" && len(open) > 0:
			open[len(open)-1].closes, open = it, open[:len(open)-1]
		case it.class == "" && len(it.text) == 2 && int(it.text[1]-'1') < len(captures):
			it.opens = captures[it.text[1]-'1']
			it.closes = it.opens.closes
		}
	}
}

func asBytes(runes string) string {
	var text []byte
	for _, r := range runes {
		text = append(text, byte(r&0xff))
	}
	return string(text)
}

// match returns where the items end if they begin at a place, or -1.
func (r *rehearsal) match(items []patternItem, at int) int {
	r.spend(&r.matching, 1)
	if at < 0 || len(items) == 0 && r.toEnd && at < len(r.subject) {
		return -1
	} else if len(items) == 0 {
		return at
	}
	it, rest := &items[0], items[1:]
	if it.at = at; it.class == "" {
		return r.match(rest, r.pastMark(it))
	}
	if it.quantifier == "-" {
		for ; ; at++ {
			if end := r.match(rest, at); end >= 0 || !r.fits(it, at) {
				return end
			}
		}
	}
	least, repeats := at, it.quantifier == "*" || it.quantifier == "+"
	if it.quantifier == "" || it.quantifier == "+" {
		least++
	}
	for (repeats || at == it.at) && r.fits(it, at) {
		at++
	}
	r.spend(&r.matching, at-it.at)
	for ; at >= least; at-- {
		if end := r.match(rest, at); end >= 0 {
			return end
		}
	}
	return -1
}

func (r *rehearsal) fits(it *patternItem, at int) bool {
	if at == len(r.subject) {
		return false
	}
	c := r.subject[at]
	if len(it.class) == 1 {
		return it.class == "." || it.class[0] == c
	}
	holds, known := it.holds[c]
	if !known {
		found, _ := pm.Find(it.class, []byte{c}, 0, 1) // the real match reports a malformed class
		holds = len(found) > 0
		it.holds[c] = holds
	}
	return holds
}

// pastMark returns where an item that is no class ends, or -1.
func (r *rehearsal) pastMark(it *patternItem) int {
	rest := r.subject[it.at:]
	switch {
	case len(it.text) == 1:
		return it.at
	case it.closes != nil:
		captured := r.subject[it.opens.at:it.closes.at]
		if r.spend(&r.matching, len(captured)/8); strings.HasPrefix(rest, captured) {
			return it.at + len(captured)
		}
	case it.text[1] == 'b' && strings.HasPrefix(rest, it.text[2:3]):
		for i, depth := 1, 1; i < len(rest); i++ {
			if r.spend(&r.matching, 1); rest[i] == it.text[3] {
				depth--
			}
			if depth == 0 {
				return it.at + i + 1
			} else if rest[i] == it.text[2] {
				depth++
			}
		}
	}
	return -1
}
