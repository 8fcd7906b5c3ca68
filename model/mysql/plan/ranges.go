package plan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/rmqsim/rmqsim/model/mysql/value"
)

// maxRanges bounds the combinations of several IN lists. Past it, as in MySQL,
// the index is not used.
const maxRanges = 1 << 17

// Range is the keys from Low up to, but not including, High.
type Range struct {
	Low, High []byte
	Equality  bool // all of its keys begin with Low
	Unique    bool // at most one live record has such a key
}

// Ranges are the parts of an index to read, in key order and without overlap.
// Its memory is reused from one statement to the next.
type Ranges struct {
	List []Range
	// Values holds the values searched for, if the path is a Point.
	Values []value.Value

	keys []byte
	key  []byte
}

var everything = Range{High: []byte{value.KeyEnd}}

// Clear empties the list.
func (r *Ranges) Clear() { r.List, r.Values, r.keys = r.List[:0], r.Values[:0], r.keys[:0] }

// AddKey adds the range of the keys that begin with key.
func (r *Ranges) AddKey(key []byte, unique bool) {
	high := r.keep(key, true)
	r.List = append(r.List, Range{})
	added := &r.List[len(r.List)-1]
	added.Low, added.High, added.Equality, added.Unique = high[:len(key)], high, true, unique
}

// keep copies a key. If past is set, the copy sorts after all keys that begin with it.
func (r *Ranges) keep(key []byte, past bool) []byte {
	start := len(r.keys)
	r.keys = append(r.keys, key...)
	if past {
		r.keys = append(r.keys, value.KeyEnd)
	}
	return r.keys[start:]
}

// Compute finds the ranges of a path for the current arguments and rows. It
// reports false if their types rule out the index.
func (r *Ranges) Compute(env *Env, p *Path) bool {
	r.Clear()
	if p.Whole {
		r.List = append(r.List, everything)
		return true
	}
	for i := range p.alternatives {
		r.key = r.key[:0]
		if !r.expand(env, p, &p.alternatives[i], 0, p.uniqueParts > 0) {
			return false
		}
	}
	r.Sort()
	return true
}

// expand adds the ranges for each combination of values of the equalities from depth on.
func (r *Ranges) expand(env *Env, p *Path, s *search, depth int, unique bool) bool {
	if depth == len(s.equalities) {
		if len(s.bounds) > 0 {
			return r.addBounded(env, p, &p.parts[depth], s.bounds)
		}
		r.AddKey(r.key, unique && depth == p.uniqueParts)
		return len(r.List) <= maxRanges
	}
	c, part, start := &s.equalities[depth], &p.parts[depth], len(r.key)
	if c.kind == isNull {
		r.key = part.appendKey(r.key, value.Null)
		return p.table.Columns[c.column].NotNull || r.expand(env, p, s, depth+1, false)
	}
	for _, e := range c.values {
		v := e(env)
		if v.IsNull() && c.kind == equalsOneOf {
			continue
		}
		probe, ok := p.probe(env, c.column, v)
		if !ok || v.IsNull() {
			return false
		}
		if p.Point {
			r.Values = append(r.Values, probe)
		}
		if r.key = part.appendKey(r.key[:start], probe); !r.expand(env, p, s, depth+1, unique) {
			return false
		}
	}
	return true
}

func (r *Ranges) addBounded(env *Env, p *Path, part *Part, bounds []condition) bool {
	start := len(r.key)
	found := Range{Low: r.keep(r.key, false), High: r.keep(r.key, true)}
	if !p.table.Columns[part.Column].NotNull {
		r.narrow(&found, part, start, greater, value.Null)
	}
	for _, c := range bounds {
		v := c.values[0](env)
		if v.IsNull() {
			return true
		}
		probe, ok := p.probe(env, c.column, v)
		switch {
		case !ok:
			return false
		case c.kind == bounded:
			r.narrow(&found, part, start, c.bound, probe)
		case !r.narrowToPrefix(&found, part, start, v.Text()):
			return false
		}
	}
	if bytes.Compare(found.Low, found.High) < 0 {
		r.List = append(r.List, p.recognizeEquality(found, part))
	}
	return true
}

func (p *Path) probe(env *Env, column int, v value.Value) (value.Value, bool) {
	t := &p.table.Columns[column].Type
	return t.Probe(env.ToStored(t, v))
}

// recognizeEquality treats BETWEEN x AND x as = x.
func (p *Path) recognizeEquality(r Range, last *Part) Range {
	r.Equality = len(r.High) == len(r.Low)+1 && bytes.HasPrefix(r.High, r.Low) && r.High[len(r.Low)] == value.KeyEnd
	r.Unique = r.Equality && p.uniqueParts > 0 && last == &p.parts[p.uniqueParts-1]
	return r
}

func (r *Ranges) narrow(found *Range, part *Part, start int, bound outcomes, v value.Value) {
	if part.Descending {
		bound = bound.mirrored()
	}
	r.key = part.appendKey(r.key[:start], v)
	if bound&greater != 0 {
		found.raiseLow(r.keep(r.key, bound&equal == 0))
	} else {
		found.lowerHigh(r.keep(r.key, bound&equal != 0))
	}
}

func (r *Ranges) narrowToPrefix(found *Range, part *Part, start int, pattern string) bool {
	end := strings.IndexAny(pattern+"%", `%_\`)
	r.key = part.Collation.AppendPrefixKey(r.key[:start], pattern[:end])
	found.lowerHigh(r.keep(r.key, true))
	found.raiseLow(r.keep(append(r.key, 0), false)) // the key of the prefix itself
	return end > 0
}

func (r *Range) raiseLow(low []byte) {
	if bytes.Compare(low, r.Low) > 0 {
		r.Low = low
	}
}

func (r *Range) lowerHigh(high []byte) {
	if bytes.Compare(high, r.High) < 0 {
		r.High = high
	}
}

// Sort puts the ranges in order, and merges those that overlap.
func (r *Ranges) Sort() {
	if len(r.List) < 2 {
		return
	}
	slices.SortFunc(r.List, func(a, b Range) int { return bytes.Compare(a.Low, b.Low) })
	merged := r.List[:1]
	for _, next := range r.List[1:] {
		last := &merged[len(merged)-1]
		switch {
		case bytes.Compare(next.Low, last.High) > 0, bytes.Equal(next.Low, last.High) && next.Equality:
			merged = append(merged, next)
		case bytes.Compare(next.High, last.High) > 0:
			*last = Range{Low: last.Low, High: next.High}
		}
	}
	r.List = merged
}
