package document

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rmqsim/rmqsim/internal/prose"
	"github.com/rmqsim/rmqsim/scenarios/config"
)

// Longest bounds every time, so that sums of them cannot overflow.
const Longest = 366 * 24 * time.Hour

// Reader converts nodes and keeps the first error, so that its user can read a
// whole section and ask once. A method returns its fallback for a nil node, and
// for one that is wrong.
type Reader struct {
	Err error
	// Explain, if it returns a text, says why an unknown key is not taken.
	Explain func(key string) string
}

// Fail records an error at n, unless there is one already.
func (r *Reader) Fail(n *Node, format string, args ...any) {
	if r.Err == nil {
		r.Err = n.Errorf(format, args...)
	}
}

// Entries returns the values of a map.
func (r *Reader) Entries(n *Node) []*Node {
	if n == nil || n.Kind == Null {
		return nil
	}
	if n.Kind != Map {
		found := "a text" // which may be a whole file of some other format, passwords and all
		if n.Kind == List {
			found = n.describe()
		}
		r.Fail(n, "%s needs keys and values, not %s%s", n.Key, found, colonHint(n.Text))
		return nil
	}
	for _, entry := range n.Children {
		if hint := colonHint(entry.Key); hint != "" && entry.Kind == Null {
			r.Fail(entry, "%q has no value%s", config.Conceal(entry.Key), hint)
		}
	}
	return n.Children
}

func colonHint(text string) string {
	if strings.ContainsAny(text, ":=：") {
		return `; write "key: value", with an ASCII colon and a space`
	}
	return ""
}

// Only refuses every key of a map but those.
func (r *Reader) Only(n *Node, keys ...string) {
	for _, entry := range r.Entries(n) {
		if slices.Contains(keys, entry.Key) {
			continue
		}
		if why := r.Explain(entry.Key); why != "" {
			r.Fail(entry, "%s", why)
		}
		r.Fail(entry, "unknown key %q in %s%s", shownKey(entry.Key), n.Key, suggest(entry.Key, keys))
	}
}

// suggest names the nearest candidate, or else all of a few.
func suggest(word string, candidates []string) string {
	if hint := prose.Suggest(word, candidates); hint != "" || len(candidates) > 30 {
		return hint
	}
	return "; the choices are " + strings.Join(candidates, ", ")
}

// Need returns the value of a key that a map must have.
func (r *Reader) Need(n *Node, key string) *Node {
	value := n.Get(key)
	if value == nil {
		r.Fail(n, "%s needs the key %s", n.Key, key)
	}
	return value
}

func (r *Reader) scalar(n *Node, want string) (text string, given bool) {
	if n == nil {
		return "", false
	}
	if text = strings.TrimSpace(n.Text); text == "" {
		r.wrong(n, want)
	}
	return text, text != ""
}

func (r *Reader) wrong(n *Node, want string) {
	hint := ""
	if n.Kind == Map {
		hint = "; a text that holds a colon or braces needs quotes"
	}
	r.Fail(n, "%s needs %s, not %s%s", n.Key, want, n.describe(), hint)
}

// Text returns a scalar that is not empty, without the space around it.
func (r *Reader) Text(n *Node, fallback string) string {
	if text, given := r.scalar(n, "a value"); given {
		return text
	}
	return fallback
}

// Choice returns one of the choices.
func (r *Reader) Choice(n *Node, fallback string, choices ...string) string {
	text := r.Text(n, fallback)
	if n != nil && !slices.Contains(choices, text) {
		r.Fail(n, "%s cannot be %.60q%s", n.Key, config.Conceal(text), suggest(text, choices))
		return fallback
	}
	return text
}

// Bool returns true or false.
func (r *Reader) Bool(n *Node, fallback bool) bool {
	const want = "true or false"
	text, given := r.scalar(n, want)
	if value := strings.EqualFold(text, "true"); value || strings.EqualFold(text, "false") {
		return value
	}
	if given {
		r.wrong(n, want)
	}
	return fallback
}

// Int returns a whole number from least to most.
func (r *Reader) Int(n *Node, fallback, least, most int) int {
	text, given := r.scalar(n, "a whole number")
	if !given {
		return fallback
	}
	value, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil || value < least || value > most {
		r.wrong(n, "a whole number from "+strconv.Itoa(least)+" to the limit of "+strconv.Itoa(most))
		return fallback
	}
	return value
}

// Duration returns a time with its unit, from least to most.
func (r *Reader) Duration(n *Node, fallback, least, most time.Duration) time.Duration {
	const want = "a time with its unit, such as 200ms, 5s, 10m or 2h"
	text, given := r.scalar(n, want)
	if !given {
		return fallback
	}
	value, err := time.ParseDuration(text)
	switch {
	case err != nil:
		r.wrong(n, want)
	case value < least || value > most:
		r.wrong(n, "a time from "+least.String()+" to the limit of "+most.String())
	default:
		return value
	}
	return fallback
}
